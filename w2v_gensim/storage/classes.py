"""Converts models between this package's classes and gensim's, which are the ones saved."""

import copy
from collections.abc import Iterator
from typing import Any

from gensim.utils import SaveLoad

# The attribute that records the name of a user's subclass.
_SUBCLASS_ATTRIBUTE = "__subclass"


def copy_model(model: Any) -> Any:
    """Return a copy that shares the arrays, which gensim can modify while `model` is in use."""
    duplicate = copy.copy(model)
    for name, nested in get_nested_models(duplicate).items():
        vars(duplicate)[name] = copy_model(nested)
    return duplicate


def get_nested_models(model: Any) -> dict[str, Any]:
    """Return the attributes that gensim saves and loads recursively, such as `wv`."""
    return {name: value for name, value in vars(model).items() if isinstance(value, SaveLoad)}


def convert_to_gensim(model: Any, mixin: type) -> Any:
    """Give `model` and its nested models gensim's classes, where they are instances of `mixin`."""
    for nested in get_nested_models(model).values():
        convert_to_gensim(nested, mixin)
    cls = type(model)
    if issubclass(cls, mixin):
        if not _is_package_class(cls):
            vars(model)[_SUBCLASS_ATTRIBUTE] = _get_qualified_name(cls)
        model.__class__ = _get_gensim_base(cls)
    return model


def restore_class(model: Any, preferred: type, mixin: type) -> None:
    """Undo `convert_to_gensim`. Other subclasses of gensim's classes keep their class.

    A user's subclass is restored if this process has defined it. Nothing is imported for it.
    """
    name = vars(model).pop(_SUBCLASS_ATTRIBUTE, None)
    matches = [cls for cls in _iter_subclasses(mixin) if _get_qualified_name(cls) == name]
    # A notebook may have defined the subclass several times.
    for cls in (*reversed(matches), preferred, *filter(_is_package_class, mixin.__subclasses__())):
        if type(model) is _get_gensim_base(cls):
            model.__class__ = cls
            for nested in get_nested_models(model).values():
                restore_class(nested, preferred, mixin)
            return


def _get_gensim_base(cls: type) -> type:
    return next(base for base in cls.__mro__ if base.__module__.startswith("gensim."))


def _is_package_class(cls: type) -> bool:
    return cls.__module__.startswith("w2v_gensim.")


def _get_qualified_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def _iter_subclasses(cls: type) -> Iterator[type]:
    subclass: type
    for subclass in cls.__subclasses__():
        yield subclass
        yield from _iter_subclasses(subclass)
