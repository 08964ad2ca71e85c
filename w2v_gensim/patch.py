"""Puts this package's Word2Vec into libraries that build the model themselves."""

import inspect
from types import ModuleType
from typing import Any

import gensim.models
from gensim.models import word2vec

from .errors import InvalidTypeError, InvalidValueError
from .model import Word2Vec


class Patch:
    """An active patch. Leaving its `with` block, or `undo()`, reverts it."""

    def __init__(self, modules: list[ModuleType], replacement: type) -> None:
        self._originals = [(module, module.Word2Vec) for module in modules]
        for module in modules:
            vars(module)["Word2Vec"] = replacement

    def undo(self) -> None:
        """Restore each module's original `Word2Vec`."""
        while self._originals:
            module, original = self._originals.pop()
            vars(module)["Word2Vec"] = original

    def __enter__(self) -> "Patch":
        return self

    def __exit__(self, *_: object) -> None:
        self.undo()


def patch_gensim(*modules: ModuleType, **defaults: Any) -> Patch:
    """Make `gensim.models.Word2Vec`, and `Word2Vec` in each of `modules`, this package's class.

    Args:
        modules: Modules that have already imported `Word2Vec` from gensim.
        defaults: Constructor arguments, such as `device`, for calls that do not pass their own.

    Returns:
        The patch, which lasts until its `with` block ends or its `undo` is called.

    Raises:
        ValueError: A module has no `Word2Vec`, or is `gensim.models.word2vec` itself.
        TypeError: A default is not an argument of `Word2Vec`.
    """
    for module in modules:
        if module is word2vec:
            raise InvalidValueError(
                "gensim.models.word2vec must keep its own class, which saved models name. Pass the "
                "module that imports Word2Vec from it."
            )
        if not hasattr(module, "Word2Vec"):
            raise InvalidValueError(
                f"{module!r} has no Word2Vec. Pass the module that imports that name."
            )
    return Patch(
        [gensim.models, *modules], _create_class_with_defaults(defaults) if defaults else Word2Vec
    )


def _create_class_with_defaults(defaults: dict[str, Any]) -> type:
    signature = inspect.signature(Word2Vec)
    if unknown := defaults.keys() - signature.parameters.keys():
        raise InvalidTypeError(f"Word2Vec has no argument {min(unknown)!r} to give a default.")

    class DefaultsMetaclass(type):
        """Its class creates and matches plain `Word2Vec` instances, which can be pickled."""

        def __call__(cls, *args: Any, **kwargs: Any) -> Any:
            positional = signature.bind_partial(*args).arguments
            kwargs = {
                name: value for name, value in defaults.items() if name not in positional
            } | kwargs
            return (
                Word2Vec(*args, **kwargs) if cls is patched else super().__call__(*args, **kwargs)
            )

        def __instancecheck__(cls, model: Any) -> bool:
            return type.__instancecheck__(Word2Vec if cls is patched else cls, model)

    members = {"__module__": Word2Vec.__module__, "load": Word2Vec.load}
    patched = DefaultsMetaclass("Word2Vec", (Word2Vec,), members)
    return patched
