"""`save` and `load` in gensim's own format, for this package's subclasses of gensim's classes."""

import logging
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterable
from typing import IO, Any

from gensim.models import word2vec
from gensim.utils import PICKLE_PROTOCOL, SaveLoad

from ..errors import UserError
from .archives import open_single_member
from .atomic import Transaction, atomic_write, wait_for_commit
from .classes import convert_to_gensim, copy_model, get_nested_models, restore_class
from .locations import Location, get_display_name, get_local_path, get_location_name, redact_urls
from .side_files import find_side_file, read_array
from .signatures import HEAD_BYTES, TruncatedFileError, check_file_type, is_pickle
from .staging import TOKEN_PATTERN
from .unpickling import InvalidPickleError, make_untrusted_error, read_pickle

logger = logging.getLogger(__name__)

# The attributes in which gensim records what a save kept out of the pickle.
_ARRAYS, _SPARSE, _NESTED, _IGNORED = "__numpys", "__scipys", "__recursive_saveloads", "__ignoreds"


class ModelTypeError(UserError, AttributeError):
    """A pickle contains another type than the class that loads it expects."""


class SaveLoadMixin:
    """Saves atomically and loads without running code. It precedes a gensim class among the bases.

    The pickle contains an instance of that gensim class, so it opens without this package.
    """

    def save(
        self: Any,
        fname_or_handle: Location,
        separately: Iterable[str] | None = None,
        sep_limit: int = 10 * 1024**2,
        ignore: Iterable[str] = frozenset(),
        pickle_protocol: int = PICKLE_PROTOCOL,
    ) -> None:
        """Save in gensim's format. A failed or interrupted save to a local path loses nothing.

        Args:
            fname_or_handle: A path, a URL or an open binary file. A suffix such as `.gz` selects
                the compression.
            separately: The names of the arrays to store in side files, which `load` can
                memory-map. URLs, open files and files that cannot be replaced get no side files.
            sep_limit: If `separately` is None, arrays of this many elements go to side files.
            ignore: The names of attributes to omit. They load as None.
            pickle_protocol: The version of the pickle protocol.

        Raises:
            OSError: A file cannot be written.
        """
        self.add_lifecycle_event("saving", fname_or_handle=get_display_name(fname_or_handle))
        model, ignore = copy_model(self), frozenset(ignore)
        _remove_save_metadata(model)

        def write_pickle(file: IO[bytes]) -> None:
            pickle.dump(convert_to_gensim(model, SaveLoadMixin), file, pickle_protocol)

        def omit_ignored_attributes() -> None:
            model._save_specials("", [], sys.maxsize, ignore, pickle_protocol, False, None)

        path = get_local_path(fname_or_handle)
        if path is None:
            # An open file otherwise gets every attribute, for a plain `pickle.load`.
            if get_location_name(fname_or_handle) or ignore:
                omit_ignored_attributes()
            with atomic_write(fname_or_handle) as file:
                write_pickle(file)
            return

        compress, join_suffix = SaveLoad._adapt_by_suffix(path)
        with Transaction(path) as transaction:
            if transaction.supports_side_files:
                model._save_specials(
                    "",
                    None if separately is None else list(separately),
                    sep_limit,
                    ignore,
                    pickle_protocol,
                    compress,
                    lambda *parts: _stage_side_file(transaction, path, join_suffix(*parts)),
                )
            else:
                logger.info("%s is written in place, so it gets no side files", path)
                omit_ignored_attributes()
            with transaction.open() as file:
                write_pickle(file)
                if transaction.has_side_files:  # Unpickling stops before the token.
                    file.write(transaction.token.encode())

    @classmethod
    def load(
        cls,
        fname: Location,
        mmap: str | None = None,
        *,
        trusted: bool = False,
        rethrow: bool = False,
    ) -> Any:
        """Load what this package or gensim saved.

        Args:
            fname: A path, a URL or an open binary file.
            mmap: A mode of `numpy.memmap`, such as `"r"`, to map side files instead of reading.
            trusted: Whether to unpickle objects that are not part of an ordinary model. They can
                run any code.
            rethrow: Accepted as in gensim, and ignored.

        Returns:
            The model. FastText, Doc2Vec and Poincare models keep gensim's classes.

        Raises:
            pickle.UnpicklingError: The file is no pickle, is corrupt, or needs `trusted`.
            EOFError: The file is empty or truncated.
            AttributeError: The file contains another type of object.
            ValueError: The file has an unsupported type, or a side file is corrupt.
            OSError: The file or a side file cannot be read.
        """
        path = get_local_path(fname)
        while True:
            # If another save commits meanwhile, the side files may be newer than the pickle.
            version = _get_file_version(path)
            try:
                model = _read_model(cls, fname, mmap, trusted)
            except (UserError, OSError):
                if path:
                    wait_for_commit(path)
                if version == _get_file_version(path):
                    raise
            else:
                if version == _get_file_version(path):
                    model.add_lifecycle_event("loaded", fname=get_display_name(fname))
                    return model


def _stage_side_file(transaction: Transaction, path: str, suffix: str) -> str:
    """Stage a side file beside the target of `path`, which may be a symbolic link."""
    target = f"{transaction.target}{suffix}"
    # gensim would pair an earlier side file beside the link with the new pickle.
    if os.path.realpath(path + suffix) != os.path.realpath(target):
        transaction.remove_on_commit(path + suffix)
    return str(transaction.stage_side_file(target, suffix))


def _remove_save_metadata(model: Any) -> None:
    """Remove gensim's records of an earlier save, and credentials in events that it loaded."""
    state = vars(model)
    for name in (_ARRAYS, _SPARSE, _NESTED, _IGNORED):
        state.pop(name, None)
    if events := state.get("lifecycle_events"):
        state["lifecycle_events"] = [
            {k: redact_urls(v) if isinstance(v, str) else v for k, v in event.items()}
            for event in events
        ]
    for nested in get_nested_models(model).values():
        _remove_save_metadata(nested)


def _get_file_version(path: str | None) -> tuple[int, int, int] | None:
    if path is None:
        return None
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns


def _read_model(cls: type, location: Location, mmap: str | None, trusted: bool) -> Any:
    with open_single_member(location) as (name, file):
        model = _read_model_pickle(file, name, trusted)
        trailer = file.read(HEAD_BYTES) if get_local_path(location) else b""
    token = trailer.decode() if re.fullmatch(TOKEN_PATTERN, trailer) else None
    expected_type = word2vec.Word2Vec if issubclass(cls, word2vec.Word2Vec) else SaveLoad
    if not isinstance(model, expected_type):
        raise ModelTypeError(
            f"{name} holds a {type(model).__name__}, which {cls.__name__}.load cannot open. "
            "Use the load method of the class that saved it."
        )
    compress, join_suffix = SaveLoad._adapt_by_suffix(name)

    def locate_side_file(*parts: str) -> str:
        source = get_location_name(location)
        if source is None:
            raise InvalidPickleError(f"{name} has side files, so it must be loaded by its path.")
        return find_side_file(source, join_suffix(*parts), token)

    _read_side_files(model, "", locate_side_file, name, mmap, trusted)
    restore_class(model, cls, SaveLoadMixin)
    model._load_specials("", mmap, compress, locate_side_file)
    return model


def _read_model_pickle(file: Any, name: str, trusted: bool) -> Any:
    """Unpickle an open file that has `peek`, after checking that it is a pickle."""
    head = file.peek(HEAD_BYTES)
    if not head:
        raise TruncatedFileError(f"{name} is empty.")
    check_file_type(head, name)
    if not is_pickle(head):
        raise InvalidPickleError(
            f"{name} is not a saved model: it starts with {head[:20]!r}. For the word2vec text "
            "and binary formats, use KeyedVectors.load_word2vec_format."
        )
    return read_pickle(file, name, trusted=trusted, expects_model=True)


def _read_side_files(
    model: Any, prefix: str, locate: Callable[..., str], name: str, mmap: str | None, trusted: bool
) -> None:
    """Read the arrays before gensim would, as it supports neither URLs nor `trusted`."""
    state = vars(model)
    for attribute in state.get(_ARRAYS, ()):
        state[attribute] = read_array(locate(prefix, attribute), mmap, trusted)
    state[_ARRAYS] = []
    if len(state.get(_SPARSE, ())) and not trusted:
        raise make_untrusted_error(name, "a sparse matrix pickled in a side file")
    for attribute in state.get(_NESTED, ()):
        nested = getattr(model, attribute)
        _read_side_files(nested, f"{prefix}.{attribute}", locate, name, mmap, trusted)
