"""Dictionary-encodes many strings at once, without one Python lookup for each."""

from operator import countOf
from typing import Any

import numpy as np
from numpy.typing import NDArray

TERMINATOR = "\0"


def join_strings(tokens: list[Any], max_chars: int) -> bytes | None:
    """Return the terminated `tokens`, or None if they exceed `max_chars` or one is not a plain
    `str` without `TERMINATOR`."""
    if countOf(map(type, tokens), str) < len(tokens) or sum(map(len, tokens)) > max_chars:
        return None
    text = TERMINATOR.join([*tokens, ""])
    is_reversible = text.count(TERMINATOR) == len(tokens)
    return text.encode(errors="surrogatepass") if is_reversible else None


def encode_strings(joined: bytearray) -> tuple[list[Any], NDArray[np.int32]]:
    """Return the distinct strings of `joined` in order of appearance, and each token's index."""
    import pyarrow as pa

    is_start = np.concatenate([[True], np.frombuffer(joined, np.uint8) == ord(TERMINATOR)])
    offsets = np.flatnonzero(is_start).astype(np.int64, copy=False)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(joined)]
    encoded = pa.Array.from_buffers(
        pa.large_binary(), len(offsets) - 1, buffers
    ).dictionary_encode()
    data = memoryview(encoded.dictionary.buffers()[2] or b"")[
        : encoded.dictionary.total_values_length
    ]
    words = str(data, errors="surrogatepass").split(TERMINATOR)[:-1]
    pa.default_memory_pool().release_unused()
    return words, view_values(encoded.indices, np.int32)


def view_values[T: np.generic](array: Any, dtype: type[T]) -> NDArray[T]:
    """Return the values of an unsliced Arrow array. `to_numpy` would import pandas."""
    return np.frombuffer(array.buffers()[1] or b"", dtype, len(array))
