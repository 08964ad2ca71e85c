"""An unpickler that builds the parts of word vector models, and nothing else."""

import importlib.util
import pickle
import sys
from typing import IO, Any

import numpy as np
from gensim.models import keyedvectors, word2vec
from gensim.utils import SaveLoad

from ..errors import Argument, UserError
from .locations import Location, get_display_name, open_binary, translate_read_errors
from .signatures import TruncatedFileError

# Values, and functions that only build values.
_VALUE_GLOBALS = {
    "builtins": "bool bytearray bytes complex dict float frozenset hash int list object range set "
    "slice str tuple",
    "collections": "Counter OrderedDict defaultdict deque",
    "datetime": "date datetime time timedelta timezone",
    "gensim.utils": "call_on_class_only",
    "numpy": "dtype float16 float32 float64",
    "numpy._core.multiarray": "scalar",
    "numpy._core.numeric": "_frombuffer",
    "numpy.random": "__RandomState_ctor",
    "numpy.random._mt19937": "MT19937",
    "numpy.random._pcg64": "PCG64",
    "numpy.random._pickle": "__bit_generator_ctor __generator_ctor __randomstate_ctor",
    "numpy.random.bit_generator": "SeedSequence __pyx_unpickle_SeedSequence",
}

# The modules whose models, and the vocabulary entries of older models, may be restored.
_MODEL_MODULES = {
    "gensim.models.doc2vec",
    "gensim.models.fasttext",
    "gensim.models.keyedvectors",
    "gensim.models.poincare",
    "gensim.models.word2vec",
    "w2v_gensim.model",
    "w2v_gensim.vectors.keyed_vectors",
}
_VOCABULARY_CLASSES = {"CompatVocab", "Doctag", "Vocab"}

_PYTHON_2_MODULES = {"__builtin__": "builtins", "copy_reg": "copyreg"}
_PYTHON_2_TYPES = {"long": "int", "unicode": "str", "xrange": "range"}


class InvalidPickleError(UserError, pickle.UnpicklingError):
    """A pickle is corrupt, or names an object that is unavailable or not trusted."""


def make_untrusted_error(name: str, content: str) -> InvalidPickleError:
    """Return the error for the file `name`, whose `content` loads only with `trusted=True`."""
    return InvalidPickleError(
        f"{name} contains {content}, which is not part of an ordinary model and could run code "
        "when loaded. If you trust the file's source, pass ",
        Argument("trusted", True),
        ".",
    )


def unpickle(source: Location, *, trusted: bool = False) -> Any:
    """Read one pickle of plain values, NumPy arrays and gensim's word vector models.

    Args:
        source: A path, a URL or an open binary file.
        trusted: Whether to import and run anything else that the pickle names.

    Raises:
        InvalidPickleError: The pickle is corrupt, or names something untrusted or unavailable.
        TruncatedFileError: The file ends before the pickle does.
    """
    with open_binary(source) as file:
        return read_pickle(file, get_display_name(source), trusted=trusted)


def read_pickle(file: IO[bytes], name: str, *, trusted: bool, expects_model: bool = False) -> Any:
    """`unpickle` for an open file called `name`. `expects_model` only affects error messages."""
    unpickler = _Unpickler(file, name) if trusted else _RestrictedUnpickler(file, name)
    unpickler.expects_model = expects_model
    try:
        with translate_read_errors(name):
            try:
                return unpickler.load()
            except EOFError as error:
                raise TruncatedFileError(f"{name} is truncated: {error}") from error
    except (UserError, OSError, MemoryError):
        raise
    except Exception as error:  # Corrupt opcodes can raise any type.
        raise InvalidPickleError(f"Cannot unpickle {name}: {error}") from error


class _Unpickler(pickle.Unpickler):
    """Explains a missing class or module."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        super().__init__(file, encoding="latin1")  # This reads the arrays of Python 2.
        self.file_name = name
        self.expects_model = False

    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(module, name)
        except (ImportError, AttributeError) as error:
            raise self.make_missing_error(module, name) from error

    def make_missing_error(self, module: str, name: str) -> InvalidPickleError:
        problem = f"{self.file_name} needs {module}.{name}, which"
        if module.startswith("gensim."):
            return InvalidPickleError(
                f"{problem} gensim has removed. Open the file in the gensim version that saved "
                "it, or in 3.8.3, and export the vectors with save_word2vec_format."
            )
        return InvalidPickleError(f"{problem} is not installed or not defined in this process.")


class _RestrictedUnpickler(_Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module in _PYTHON_2_MODULES:
            module, name = _PYTHON_2_MODULES[module], _PYTHON_2_TYPES.get(name, name)
        current_module = module.replace("numpy.core.", "numpy._core.")
        match current_module, name:
            # Called directly, these two would open files and read raw memory. An array's pickle
            # only passes one to _reconstruct, and then fills the empty array that it returns.
            case "numpy", "ndarray" | "memmap":
                return None
            case "numpy._core.multiarray", "_reconstruct":
                return lambda *_: np.empty(0)
            case "_codecs", "encode":  # Bytes, before protocol 3.
                return lambda text, _: text.encode("latin1")
            case "copyreg", "_reconstructor":  # Instances, before protocol 2.
                return lambda cls, *_: cls()
        if name in _VALUE_GLOBALS.get(current_module, "").split():
            return super().find_class(module, name)
        if module in _MODEL_MODULES and name.isidentifier():
            cls = super().find_class(module, name)
            if isinstance(cls, type) and (issubclass(cls, SaveLoad) or name in _VOCABULARY_CLASSES):
                self.expects_model = False
                return _make_allocator(cls)
        raise self._make_refusal(module, name)

    def _make_refusal(self, module: str, name: str) -> InvalidPickleError:
        """Advise `trusted=True` unless that is known to fail. Nothing but gensim is imported."""
        if not _is_available(module, name):
            return self.make_missing_error(module, name)
        # The first class that a pickle names is that of its root object.
        if self.expects_model:
            cls = vars(sys.modules[module]).get(name) if module in sys.modules else None
            model_types = (keyedvectors.KeyedVectors, word2vec.Word2Vec)
            if cls and not (isinstance(cls, type) and issubclass(cls, model_types)):
                return InvalidPickleError(
                    f"{self.file_name} contains {module}.{name}, not a word vector model."
                )
        return make_untrusted_error(self.file_name, f"{module}.{name}")


def _is_available(module: str, name: str) -> bool:
    """Return False if `module.name` is known not to exist."""
    if module in sys.modules:
        # A module's __getattr__ may provide the name, but calling it could import other modules.
        return not vars(sys.modules[module]).keys().isdisjoint({name.split(".")[0], "__getattr__"})
    try:  # find_spec imports the parents of a submodule.
        package = module if module.startswith("gensim.") else module.split(".")[0]
        return package in sys.modules or importlib.util.find_spec(package) is not None
    except ImportError:
        return False


def _make_allocator(cls: type) -> type:
    """Return a proxy that allocates instances, so that a pickle cannot call or alter `cls`."""
    return type(cls.__name__, (), {"__new__": lambda *_: object.__new__(cls)})
