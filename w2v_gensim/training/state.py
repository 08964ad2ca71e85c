"""The arrays that training changes, and their tensors on a device."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch

from ..kernels.arguments import Parameter
from ..vectors.arrays import Array
from .devices import to_device


class ParameterArrays(NamedTuple):
    """The writable float32 arrays of a `Parameter`."""

    weights: Array
    accumulators: Array
    locks: Array


class TrainingState(NamedTuple):
    """What an epoch changes, and which of its rows were trained elsewhere."""

    parameters: list[Parameter]  # inputs, outputs and nodes
    pretrained_masks: dict[int, Array]  # [V] booleans, by the index of a matrix with such rows


@contextmanager
def bind_parameters(
    arrays: list[ParameterArrays], device: torch.device
) -> Iterator[list[Parameter]]:
    """Yield the tensors of `arrays` on `device`. However the block ends, the arrays are current."""
    parameters = [Parameter(*(to_device(array, device) for array in group)) for group in arrays]
    try:
        yield parameters
    finally:
        for group, parameter in zip(arrays, parameters, strict=True):
            if not parameter.weights.is_cpu:
                torch.from_numpy(group.weights).copy_(parameter.weights)
                torch.from_numpy(group.accumulators).copy_(parameter.accumulators)


def are_rows_finite(weights: Array, rows: Array | None) -> bool:
    """Return whether `rows` of `weights`, or all rows for None, hold no NaN or infinity."""
    values = weights if rows is None or 2 * len(rows) > len(weights) else weights[rows]
    return bool(np.isfinite([values.min(initial=0), values.max(initial=0)]).all())
