"""Decodes a tile, and weighs each of its center-context pairs."""

from typing import NamedTuple

from ...jit import jit, jit_inline
from ..arguments import TILE_SIZE, StepConfig
from .pointers import Pointer
from .simd import LANES, absolute, broadcast, load, maximum, store, sum_lanes, where_less
from .workspace import BAND_MARGIN, Dimensions, Workspace

# A band is also a strided matrix of [center, span position].
BAND_STRIDES = (1 - TILE_SIZE, TILE_SIZE)
TRANSPOSED_BAND_STRIDES = BAND_STRIDES[::-1]


class Tile(NamedTuple):
    """A row of `Batches.tiles`. Its first center is at span position `radius`."""

    offset: int
    center_count: int
    radius: int
    left_context_count: int  # Tokens before the first center, in its sentence.
    right_context_count: int  # Tokens after the last center, in its sentence.


@jit
def read_tile(codes: Pointer, entry: Pointer) -> Tile:
    offset, length, radius = entry[0] + 0, entry[1] + 0, entry[2] + 0  # As int64.
    before = after = 0
    while before < radius and not codes[offset - before] & 1:
        before += 1
    while after < radius and not codes[offset + length + after] & 1:
        after += 1
    return Tile(offset, length, radius, before, after)


@jit_inline
def _get_range(tile: Tile, with_context: bool) -> tuple[int, int]:
    before, after = tile.left_context_count * with_context, tile.right_context_count * with_context
    return tile.radius - before, before + tile.center_count + after


@jit_inline
def get_input_range(tile: Tile, config: StepConfig, dimensions: Dimensions) -> tuple[int, int]:
    """Return the first span position whose input row is used, and the number of them."""
    return _get_range(tile, not config.skip_gram or dimensions.path_length > 0)


@jit_inline
def get_target_range(tile: Tile, config: StepConfig) -> tuple[int, int]:
    """Return the first span position whose output row is used, and the number of them."""
    return _get_range(tile, config.skip_gram)


@jit
def clear_band_margins(band: Pointer, radius: int) -> None:
    """Zero the diagonals after `band`. Those before it are never written."""
    for j in range(0, BAND_MARGIN, LANES):
        store(band, (2 * radius + 1) * TILE_SIZE + j, broadcast(0.0))


@jit
def weigh_pairs(workspace: Workspace, config: StepConfig, codes: Pointer, tile: Tile) -> float:
    """Fill `rows`, `sentences`, `pair_weights` and `has_context`, and return the sum of the
    weights in the loss."""
    length, radius = tile.center_count, tile.radius
    span, sentences, sentence = codes + (tile.offset - radius), workspace.sentences, 0
    for t in range(length + 2 * radius):
        sentence += span[t] & 1
        workspace.rows[t], sentences[t] = span[t] >> 1, sentence

    for i in range(TILE_SIZE):
        workspace.has_context[i] = i < length
    band, prediction_weight = workspace.pair_weights + BAND_MARGIN, broadcast(0.0)
    slope = config.shrink_windows / config.window
    for i in range(0, TILE_SIZE, LANES):
        own, is_center = load(sentences, radius + i), load(workspace.has_context, i)
        total = broadcast(0.0)
        for j in range(2 * radius + 1):
            weight = is_center * ((1 - (abs(j - radius) - 1) * slope) * (j != radius))
            weight = where_less(absolute(load(sentences, i + j) - own), 0.5, weight, 0.0)
            store(band, j * TILE_SIZE + i, weight)
            total = total + weight
        # A window that holds any token holds an adjacent one, whose weight is 1.
        has_context = where_less(total, 0.5, 0.0, 1.0)
        store(workspace.has_context, i, has_context)
        prediction_weight = prediction_weight + (total if config.skip_gram else has_context)
        if config.average_context:
            scale = 1.0 / maximum(total, 1.0)
            for j in range(2 * radius + 1):
                store(band, j * TILE_SIZE + i, load(band, j * TILE_SIZE + i) * scale)
    clear_band_margins(band, radius)
    return sum_lanes(prediction_weight)
