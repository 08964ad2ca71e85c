"""Validates the words, or other keys, that callers pass."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from numbers import Integral
from typing import Any

import numpy as np

from ..errors import Argument, InvalidTypeError, UnknownKeyError
from .arrays import Array

INTEGER_TYPES = (int, np.integer)

type VocabularyRestriction = int | Iterable[Any] | None
"""The number of leading rows to search, the keys to search, or None for all."""


def make_unknown_key_error(key: Any) -> UnknownKeyError:
    """Return the error for a key that has no vector. It starts with gensim's message."""
    return UnknownKeyError(
        f"Key '{key}' not present in vocabulary. Check its spelling, case and type "
        f"({type(key).__name__}); a word rarer than ",
        Argument("min_count"),
        " gets no vector.",
    )


def key_list(words: Iterable[Any]) -> list[Any]:
    """Return a list of plain keys from any iterable, including an array or tensor of ids."""
    if isinstance(words, str):
        raise InvalidTypeError(f"Pass a list of words, such as [{words[:40]!r}], not a string.")
    if not isinstance(words, Iterable):
        raise InvalidTypeError(f"Pass a list of words, not {type(words).__name__}.")
    return words.tolist() if hasattr(words, "tolist") else list(words)


def find_duplicates(keys: Collection[Any]) -> list[Any]:
    """Return the keys that occur more than once."""
    if len(set(keys)) == len(keys):
        return []
    return [key for key, count in Counter(keys).items() if count > 1]


def select_rows(
    restrict_vocab: VocabularyRestriction, get_indices: Callable[[list[Any]], Array]
) -> slice | Array:
    """Return the ascending rows to search. `get_indices` gives -1 for a key to ignore."""
    if restrict_vocab is None or isinstance(restrict_vocab, Integral):
        return slice(restrict_vocab or None)
    if isinstance(restrict_vocab, str) or not isinstance(restrict_vocab, Iterable):
        raise InvalidTypeError(
            Argument("restrict_vocab", restrict_vocab),
            " is neither an integer nor a collection of keys.",
        )
    rows = np.sort(get_indices(key_list(restrict_vocab)))
    return rows[np.diff(rows, prepend=-1) > 0]  # Distinct and non-negative.
