"""Row-wise Adagrad on the summed gradient of each row in a batch."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..arguments import Parameter, StepConfig


class Gradient(NamedTuple):
    """The gradient of some rows of a matrix. A row may appear many times."""

    rows: Tensor | None  # [...] int64, or None for every row in order
    values: Tensor  # [..., D]


def apply_gradients(
    parameter: Parameter, gradients: list[Gradient], learning_rate: float, config: StepConfig
) -> None:
    """Move each row by `-learning_rate * g / sqrt(accumulator + epsilon)` for its summed gradient.

    The accumulator includes `|g|**2`, so no row moves further than `learning_rate`, however often
    the batch repeats it. A locked row, or one with a zero or non-finite gradient, keeps its bits.
    """
    weights, accumulators, locks = parameter
    rows, sums = _sum_by_row(gradients, weights)
    if rows is not None and len(locks) > 1:
        locks = locks[rows]
    squared_norms = torch.linalg.vecdot(sums, sums).nan_to_num_(0, 0).mul_(locks > 0)
    if rows is None:
        totals = accumulators.add_(squared_norms)
    else:
        totals = accumulators.index_add_(0, rows, squared_norms)[rows]
    scales = (totals + config.epsilon).rsqrt_().mul_(locks * -learning_rate)
    # Only adding -0.0 preserves both zeros.
    updates = sums.mul_(scales[:, None]).masked_fill_(squared_norms[:, None] == 0, -0.0)
    if rows is None:
        weights += updates
    else:
        weights.index_add_(0, rows, updates)


def _sum_by_row(gradients: list[Gradient], weights: Tensor) -> tuple[Tensor | None, Tensor]:
    """Return rows and their summed gradients. All but one of a repeated row's sums are zero."""
    if gradients[0].rows is None:
        return gradients[0]
    all_rows = torch.cat([rows.flatten() for rows, _ in gradients if rows is not None])
    slots, is_dense = all_rows, len(weights) <= len(all_rows)
    if not is_dense:  # One of each row's entries represents it, so no size depends on the data.
        entries = torch.arange(len(all_rows), device=weights.device)
        slots = all_rows.new_empty(len(weights)).scatter_(0, all_rows, entries)[all_rows]
    sums = weights.new_zeros(min(len(weights), len(all_rows)), weights.shape[1])
    parts = [values.flatten(0, -2) for _, values in gradients]
    for part_slots, values in zip(slots.split(list(map(len, parts))), parts, strict=True):
        sums.index_add_(0, part_slots, values)
    return None if is_dense else all_rows, sums
