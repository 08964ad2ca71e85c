"""Checks everything that the kernel's raw pointers rely on, before it runs."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...vectors.arrays import Array
from ..arguments import (
    CANDIDATE_MULTIPLE,
    INPUTS,
    NODES,
    OUTPUTS,
    TILE_SIZE,
    Batches,
    Parameter,
    StepConfig,
    Tables,
)

MAX_ROWS = 1 << 29  # A row's int32 key is 4 * row + the parameter's index.


def convert_arguments(
    parameters: list[Parameter], tables: Tables, batches: Batches, config: StepConfig
) -> tuple[Any, Any, Any]:
    """Return `parameters`, `tables` and `batches` with NumPy views in place of the tensors.

    Raises:
        ValueError: A tensor has the wrong shape, dtype or layout, or an index is out of range.
    """
    row_count, vector_size = parameters[INPUTS].weights.shape
    (tile_count, candidate_count), path_length = batches.candidates.shape, tables.paths.shape[1]
    counts = row_count, vector_size, config.window, config.tiles_per_step, config.shard_count
    if min(counts) < 1 or row_count >= MAX_ROWS or len(parameters) != 3:
        raise ValueError(f"Invalid {config} for {len(parameters)} parameters of {counts[:2]}.")
    if candidate_count % CANDIDATE_MULTIPLE or not (candidate_count or path_length):
        raise ValueError(f"candidates must have a multiple of {CANDIDATE_MULTIPLE} columns.")

    arrays = []
    is_used = {INPUTS: True, OUTPUTS: candidate_count > 0, NODES: path_length > 0}
    for index, (weights, accumulators, locks) in enumerate(parameters):
        rows = row_count * is_used[index]
        lock_count = rows if index == INPUTS and locks.numel() > 1 else 1
        weights_array = _view("weights", weights, torch.float32, rows, vector_size)
        accumulators_array = _view("accumulators", accumulators, torch.float32, rows)
        locks_array = _view("locks", locks, torch.float32, lock_count)
        arrays.append(Parameter(weights_array, accumulators_array, locks_array))
    is_softmax = candidate_count > 0 and config.negative == 0
    bias = _view("bias", tables.bias, torch.float32, row_count * is_softmax)
    paths = _view("paths", tables.paths, torch.int32, row_count * is_used[NODES], path_length)
    codes = _view("codes", batches.codes, torch.int32, batches.codes.numel())
    tiles = _view("tiles", batches.tiles, torch.int32, tile_count, 3)
    candidates = _view("candidates", batches.candidates, torch.int32, tile_count, candidate_count)
    step_count = -(-tile_count // config.tiles_per_step)
    rates = _view("learning_rates", batches.learning_rates, torch.float32, step_count)

    _check_range("codes", codes, 0, 2 * row_count - 1)
    _check_range("candidates", candidates, 0, row_count - 1)
    if path_length:  # Only the paths that a short call can reach.
        reachable = paths[codes >> 1] if len(codes) < row_count else paths
        _check_range("paths", reachable, -1, 2 * row_count - 1)
    offsets, center_counts, radii = tiles.astype(np.int64).T
    _check_range("The center counts of tiles", center_counts, 1, TILE_SIZE)
    _check_range("The radii of tiles", radii, 0, config.window)
    spans = np.concatenate([offsets - radii, offsets + center_counts + radii])
    _check_range("The spans of tiles", spans, 0, len(codes))
    return tuple(arrays), Tables(bias, paths), Batches(codes, tiles, candidates, rates)


def _view(name: str, tensor: Tensor, dtype: torch.dtype, *shape: int) -> Any:
    if not (tensor.dtype == dtype and tensor.shape == shape and tensor.is_contiguous()):
        raise ValueError(
            f"{name} must be a contiguous {dtype} tensor of shape {shape}, not a {tensor.dtype} "
            f"tensor of shape {tuple(tensor.shape)} with strides {tensor.stride()}."
        )
    return tensor.numpy()


def _check_range(name: str, values: Array, low: int, high: int) -> None:
    if values.size and not low <= values.min() <= values.max() <= high:
        raise ValueError(
            f"{name} must be from {low} to {high}, not {values.min()} to {values.max()}."
        )
