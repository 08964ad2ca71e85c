"""Embedding matrices from NumPy or torch, without importing torch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InvalidValueError

type Array = NDArray[Any]


def copy_matrix(embedding: Any) -> Array:
    """Return a C-contiguous float32 copy of an array, a tensor or a module with a `weight`."""
    weight = getattr(embedding, "weight", embedding)
    if hasattr(weight, "detach"):
        weight = weight.detach().cpu().float().numpy()
    try:
        matrix = np.array(weight, dtype=np.float32, order="C")
    except ValueError as error:
        raise InvalidValueError(f"Pass a matrix of numbers: {error}") from error
    if matrix.ndim != 2:
        raise InvalidValueError(
            f"Pass a matrix with one row per word, not one of shape {matrix.shape}."
        )
    return matrix


def divide_by_norms(values: Array, norms: Any) -> Array:
    """Return `values / norms`, where a zero norm leaves the value, a zero, unchanged."""
    return values / np.where(norms == 0, np.ones_like(norms), norms)
