"""Decodes a batch of tiles, and weighs each of its center-context pairs."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from ..arguments import TILE_SIZE, Batches, StepConfig


class WindowBatch(NamedTuple):
    """One step's tiles. A window has W = 2r + 1 positions, with its center in the middle."""

    rows: Tensor  # [B, T] int64: the vocabulary row of each span position
    centers: Tensor  # [B, L] int64: the centers' rows
    pair_weights: Tensor  # [B, L, W]: zero for the center, across sentences and for padding
    has_context: Tensor  # [B, L, 1]: 1 for a center whose window holds a token, and otherwise 0
    candidates: Tensor  # [B, K] int64


def to_windows(span: Tensor) -> Tensor:
    """View [B, T] values as [B, L, W]: those in each center's window."""
    return span.unfold(1, span.shape[1] - TILE_SIZE + 1, 1)


def to_band(pairs: Tensor) -> Tensor:
    """Spread [B, L, W] values over banded [B, L, T] matrices of center and span position."""
    return _skew(pad(pairs, (0, TILE_SIZE)), pairs.shape[2] + TILE_SIZE - 1, -1)


def from_band(matrices: Tensor) -> Tensor:
    """View the band of contiguous [B, L, T] matrices as [B, L, W]."""
    return _skew(matrices, matrices.shape[2] - TILE_SIZE + 1, 1)


def _skew(matrices: Tensor, column_count: int, shift: int) -> Tensor:
    """A view whose row i starts `shift * i` columns to the right."""
    size = len(matrices), TILE_SIZE, column_count
    return matrices.as_strided(size, (matrices.stride(0), matrices.stride(1) + shift, 1))


def iter_window_batches(batches: Batches, config: StepConfig) -> Iterator[WindowBatch]:
    """Yield each step's windows, at the largest radius among its tiles."""
    codes, device = batches.codes, batches.codes.device
    tiles, candidates = batches.tiles.to(device, non_blocking=True), batches.candidates.long()
    center_indices = torch.arange(TILE_SIZE, device=device)

    @cache
    def get_geometry(radius: int) -> tuple[Tensor, Tensor]:
        distances = torch.arange(-radius, radius + 1, dtype=torch.float32, device=device).abs_()
        weights = 1 - (distances - 1) * (config.shrink_windows / config.window)
        return torch.arange(-radius, TILE_SIZE + radius, device=device), weights * distances.sign()

    radii = batches.tiles.numpy()[:, 2]
    for start in range(0, len(tiles), config.tiles_per_step):
        step = slice(start, start + config.tiles_per_step)
        radius = int(radii[step].max())
        span_offsets, weights = get_geometry(radius)
        span = codes[(tiles[step, :1] + span_offsets).clamp_(0, len(codes) - 1)]
        sentences = (span & 1).cumsum(1, dtype=torch.int32)
        own = sentences[:, radius : radius + TILE_SIZE].where(center_indices < tiles[step, 1:2], -1)
        pair_weights = ((to_windows(sentences) == own[..., None]) * weights).contiguous()
        totals, rows = pair_weights.sum(2, keepdim=True), span.long() >> 1
        if config.average_context:  # A window that holds any token holds one of weight 1.
            pair_weights /= totals.clamp(min=1)
        centers = rows[:, radius : radius + TILE_SIZE].contiguous()
        yield WindowBatch(rows, centers, pair_weights, totals.sign_(), candidates[step])
