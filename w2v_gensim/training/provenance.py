"""Detects rows that were trained elsewhere, or overwritten since training."""

from collections.abc import Callable

import numpy as np

from ..vectors.arrays import Array

SCANNED_ROWS = 1 << 12  # at a time, in bounded memory
SIGNATURE_BITS = 64
# An unrelated vector differs in half of its signs. Scaling or a small edit changes few or none.
MAX_CHANGED_SIGN_FRACTION = 0.25


def compute_signatures(weights: Array, rows: Array) -> Array:
    """Return a uint64 for each of `rows`: which of its first `SIGNATURE_BITS` elements are > 0."""

    def pack_signs(block: Array) -> Array:
        is_positive = np.zeros((len(block), SIGNATURE_BITS), bool)
        is_positive[:, : weights.shape[1]] = weights[block, :SIGNATURE_BITS] > 0
        return np.packbits(is_positive).view("<u8")

    return _map_blocks(pack_signs, rows)


def find_replaced_rows(weights: Array, signatures: Array, rows: Array) -> Array:
    """Return those of `rows` with a large Hamming distance from their nonzero signature."""
    rows = rows[signatures[rows] != 0]
    distances = np.bitwise_count(compute_signatures(weights, rows) ^ signatures[rows])
    return rows[distances > MAX_CHANGED_SIGN_FRACTION * min(weights.shape[1], SIGNATURE_BITS)]


def find_pretrained_rows(weights: Array, accumulators: Array, rows: Array) -> Array:
    """Return those of `rows` that have been trained, but have no optimizer state."""

    def is_trained(block: Array) -> Array:
        # gensim initializes each number to within 1 / D of zero. Column 0 may hold the offset.
        return (np.abs(weights[block, 1:]) > 1.001 / weights.shape[1]).any(1)

    rows = rows[accumulators[rows] == 0]
    return rows[_map_blocks(is_trained, rows)]


def _map_blocks(function: Callable[[Array], Array], rows: Array) -> Array:
    starts = range(0, max(len(rows), 1), SCANNED_ROWS)
    return np.concatenate([function(rows[start : start + SCANNED_ROWS]) for start in starts])
