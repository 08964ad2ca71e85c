"""The model's NumPy matrices, which are the source of truth, with their accumulators and locks.

Users and stock gensim may replace, edit or grow them at any time, so each use checks them first.
"""

from typing import Any

import numpy as np

from ..errors import InvalidStateError, InvalidValueError
from ..vectors.arrays import Array
from .base import ModelBase, get_objective

# The attribute of each matrix, by its name in saved files, in the order of the step's parameters.
MATRIX_ATTRIBUTES = {"inputs": "vectors", "outputs": "syn1neg", "nodes": "syn1"}


def pad_rows(array: Array, row_count: int, fill: float = 0) -> Array:
    """Return `array`, with rows of `fill` appended if it has fewer than `row_count`."""
    if len(array) >= row_count:
        return array
    padding = [(0, row_count - len(array))] + [(0, 0)] * (array.ndim - 1)
    return np.pad(array, padding, constant_values=fill)


def get_matrix_names(model: ModelBase) -> list[str]:
    """Return the names of the matrices that the model's objective trains."""
    objective = get_objective(model)
    return ["inputs"] + ["outputs"] * objective.has_outputs + ["nodes"] * objective.has_nodes


def _get_owner(model: ModelBase, name: str) -> Any:
    return model.wv if name == "inputs" else model


def get_matrix(model: ModelBase, name: str) -> Array:
    """Return a matrix in C order and float32, with a row for every word.

    Raises:
        RuntimeError: The model lacks it.
        ValueError: It has another shape.
    """
    attribute, shape = MATRIX_ATTRIBUTES[name], (len(model.wv), model.wv.vector_size)
    stored = getattr(_get_owner(model, name), attribute, None)
    if stored is None:
        raise InvalidStateError(
            f"The model has no {attribute}. Call build_vocab, load a whole model, or start from "
            "vectors with Word2Vec.from_pretrained."
        )
    matrix = np.require(stored, np.float32, ["C", "A"])
    if name != "inputs" and matrix.ndim == 2:  # `wv.add_vectors` adds input rows only.
        matrix = pad_rows(matrix, shape[0])
    if matrix.shape != shape:
        raise InvalidValueError(f"{attribute} must have the shape {shape}, not {matrix.shape}.")
    return matrix


def ensure_writable(model: ModelBase, name: str) -> Array:
    """Return a matrix to change in place. A read-only one, as under mmap="r", is first copied."""
    matrix = np.require(get_matrix(model, name), requirements="W")
    setattr(_get_owner(model, name), MATRIX_ATTRIBUTES[name], matrix)
    return matrix


def ensure_accumulators(model: ModelBase, name: str) -> Array:
    """Return a matrix's writable accumulators, with zeros for the rows that had none."""
    return _ensure_row_state(model.torch_state["squares"], name, len(model.wv), np.float32)


def ensure_pretrained_mask(model: ModelBase, name: str) -> Array:
    """Return the writable booleans that mark a matrix's rows that were trained elsewhere."""
    return _ensure_row_state(model.torch_state["pretrained"], name, len(model.wv), np.bool_)


def ensure_signatures(model: ModelBase) -> Array:
    """Return the writable signature of each input row as training left it, or 0."""
    return _ensure_row_state(model.torch_state["signatures"], "inputs", len(model.wv), np.uint64)


def _ensure_row_state(state: dict[str, Array], name: str, row_count: int, dtype: type) -> Array:
    if name not in state or len(state[name]) > row_count:
        state[name] = np.zeros(row_count, dtype)
    state[name] = np.require(pad_rows(state[name], row_count), dtype, ["C", "W"])
    return state[name]


def get_locks(model: ModelBase, rows: Array | slice) -> Array:
    """Return `wv.vectors_lockf` as one float32 for all words, or one for each.

    Raises:
        ValueError: The lock of one of `rows` is negative or not finite.
    """
    locks = np.require(getattr(model.wv, "vectors_lockf", 1), np.float32, ["C", "W"]).ravel()
    if len(locks) > 1:
        locks = pad_rows(locks, len(model.wv), 1)[: len(model.wv)]
    checked = locks[rows] if len(locks) > 1 else locks
    if not (len(locks) and ((checked >= 0) & (checked < np.inf)).all()):
        raise InvalidValueError(
            "wv.vectors_lockf must hold finite non-negative numbers: one, or one for each word."
        )
    return locks
