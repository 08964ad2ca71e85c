"""Writes the word2vec text and binary formats."""

from collections.abc import Sequence
from typing import IO, Any

import numpy as np
import orjson

from ..errors import InvalidValueError
from .arrays import Array
from .keys import find_duplicates

# How many components are formatted at a time. A block of this size stays in cache.
_BLOCK_NUMBERS = 2**15


def encode_keys(keys: Sequence[Any], prefix: str) -> list[bytes]:
    """Return each key as UTF-8 with a trailing space. Reject keys that gensim cannot read."""
    if not keys:
        return []
    names = list(map(str, keys))
    all_text = prefix + "".join(names)
    if " " in all_text or "\n" in all_text:
        name = next(prefix + name for name in names if {" ", "\n"} & set(prefix + name))
        raise InvalidValueError(
            f"The word2vec format cannot store the space or newline in the key {name!r}. "
            "Replace that character with '_', or use save(), which stores any key."
        )
    # Only keys of different types, such as 7 and "7", can have the same string.
    if len(set(map(type, keys))) > 1 and (duplicates := find_duplicates(names)):
        raise InvalidValueError(
            f"Two keys would both be written as {duplicates[0]!r}. Rename one, or use save()."
        )
    try:
        return (prefix + f" \n{prefix}".join(names) + " ").encode().split(b"\n")
    except UnicodeEncodeError as error:
        excerpt = error.object[max(error.start - 20, 0) : error.end]
        raise InvalidValueError(f"A key is not valid Unicode: {excerpt!r}. Use save().") from None


def write_rows(
    file: IO[bytes], keys: list[bytes], vectors: Array, order: Array, binary: bool
) -> None:
    """Write each encoded key, followed by the row of `vectors` that `order` gives for it."""
    block_rows = 1 + _BLOCK_NUMBERS // max(1, vectors.shape[1])
    for start in range(0, len(keys), block_rows):
        block = np.ascontiguousarray(vectors[order[start : start + block_rows]])
        parts = [b""] * (2 * len(block))
        parts[::2] = keys[start : start + block_rows]
        parts[1::2] = _format_binary_rows(block) if binary else _format_text_rows(block)
        file.write(b"".join(parts))


def _format_binary_rows(block: Array) -> list[bytes]:
    return block.astype("<f4", copy=False).view(f"V{4 * block.shape[1]}").ravel().tolist()


def _format_text_rows(block: Array) -> list[bytes]:
    if not np.isfinite(block).all():  # JSON cannot represent NaN and infinity.
        return [" ".join(map(str, row)).encode() + b"\n" for row in block]
    # Like str(), orjson gives the shortest digits that read back exactly, but ten times as fast.
    dumps, numpy = orjson.dumps, orjson.OPT_SERIALIZE_NUMPY
    return [dumps(row, option=numpy)[1:-1].replace(b",", b" ") + b"\n" for row in block]
