"""Errors that a caller's input causes. Each subclasses the built-in type that gensim raises.

A message is a sequence of strings and `Argument`s. The library formats an argument as
`name=value`, and the command line as its own option, so neither rewrites message text.
"""

from collections.abc import Callable
from typing import Any, NamedTuple


class Argument(NamedTuple):
    """A parameter that a message names, with the value passed or suggested (`...` for none)."""

    name: str
    value: object = ...

    def __str__(self) -> str:
        return self.name if self.value is ... else f"{self.name}={self.value!r}"


class UserError(Exception):
    """An error in an argument, a file or the order of calls, as opposed to a bug.

    Args:
        parts: The message's strings and arguments, in order, with their own spacing.
    """

    def __init__(self, *parts: str | Argument) -> None:
        self.parts = parts
        super().__init__(self.format_message())

    @property
    def arguments(self) -> list[Argument]:
        """The parameters and values that the message names, in order."""
        return [part for part in self.parts if isinstance(part, Argument)]

    def format_message(self, format_argument: Callable[[Argument], str] = str) -> str:
        """Return the message, with each argument formatted by `format_argument`."""
        return "".join(p if isinstance(p, str) else format_argument(p) for p in self.parts)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.parts


class InvalidValueError(UserError, ValueError):
    """An argument, or the content of a file, has an invalid value."""


class InvalidTypeError(UserError, TypeError):
    """An argument, or an element of a corpus, has an invalid type."""


class InvalidStateError(UserError, RuntimeError):
    """The model or the process is not in a state that allows the call."""


class FileAccessError(UserError, OSError):
    """A file cannot be read or written."""


class MissingFileError(UserError, FileNotFoundError):
    """A file or directory does not exist."""


class UnknownKeyError(UserError, KeyError):
    """A key is not in the vocabulary."""


class MissingDependencyError(UserError, ImportError):
    """A feature needs an optional dependency that is not installed."""
