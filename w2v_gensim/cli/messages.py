"""Formats the library's errors in terms of the command's options."""

import shlex
from argparse import Action
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from ..errors import Argument, UserError


def format_error(error: Exception, actions: Mapping[str, Action]) -> str:
    """Return the message of `error` as one line.

    Args:
        error: The error.
        actions: The command's options by parameter name. After the first sentence, which states
            the problem, a sentence that names any other parameter is omitted.
    """
    if not isinstance(error, UserError):
        return " ".join(str(error).splitlines())
    problem, *hints = _split_sentences(error.parts)
    hints = [hint for hint in hints if all(isinstance(p, str) or p.name in actions for p in hint)]
    message = "".join(
        part if isinstance(part, str) else _format_argument(part, actions.get(part.name))
        for sentence in (problem, *hints)
        for part in sentence
    )
    return " ".join(message.splitlines()).rstrip()


def _split_sentences(parts: Iterable[str | Argument]) -> list[list[str | Argument]]:
    """Group `parts` into sentences, whose concatenation is the unchanged message."""
    sentences: list[list[str | Argument]] = [[]]
    for part in parts:
        if isinstance(part, Argument):
            sentences[-1].append(part)
            continue
        *endings, rest = part.split(". ")
        for ending in endings:
            sentences[-1].append(ending + ". ")
            sentences.append([])
        sentences[-1].append(rest)
    return sentences


def _format_argument(argument: Argument, action: Action | None) -> str:
    if action is None:
        return str(argument)
    option = next(name for name in action.option_strings if name.startswith("--"))
    value = argument.value
    if action.nargs == 0:  # A flag.
        return option if value else f"the arguments without {option}"
    if value is ...:
        return option
    return f"{option} {shlex.quote(str(int(value) if isinstance(value, bool) else value))}"


@contextmanager
def rename_arguments(**new_names: str) -> Iterator[None]:
    """Rename the parameters in the block's `UserError`, where two options share a library name."""
    try:
        yield
    except UserError as error:
        error.parts = tuple(
            part
            if isinstance(part, str)
            else Argument(new_names.get(part.name, part.name), part.value)
            for part in error.parts
        )
        raise
