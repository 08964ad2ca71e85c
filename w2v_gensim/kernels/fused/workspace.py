"""The buffers of each shard. Rows are zero-padded from D to `width`, a multiple of `LANES`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ...vectors.arrays import Array
from ..arguments import TILE_SIZE, Parameter, StepConfig, Tables
from .microkernels import BLOCK_ROWS
from .pointers import CACHE_LINE_BYTES, CACHE_LINE_FLOATS, Pointer
from .simd import LANES

# A band holds a value for each center and each offset in its window, by diagonals: the pair of
# center i and span position t is at [t - i, i]. A block of rows also reads this many diagonals on
# either side, which hold zeros.
BAND_MARGIN = (BLOCK_ROWS - 1) * TILE_SIZE

BUCKETS_PER_KEY = 2


class Dimensions(NamedTuple):
    """The sizes that are fixed for a call."""

    vector_size: int
    width: int
    candidate_count: int
    is_full_softmax: bool  # Whether the candidates are all words, and then padding.
    word_count: int
    path_length: int
    tile_count: int
    tile_use_count: int  # At least the uses of rows in a tile.
    entry_count: int  # More than the distinct rows in a step.
    slot_count: int  # More than the distinct rows of a shard in a step, plus 1.
    lock_stride: int  # 0 where the input rows share one lock, and otherwise 1.


class Workspace(NamedTuple):
    """Arrays with one row per shard, which the kernel sees as pointers to one shard's row."""

    # One tile. The d_ prefix marks the gradient of the loss.
    rows: Pointer  # [T] the vocabulary row of each span position
    sentences: Pointer  # [T] its sentence number
    inputs: Pointer  # [T, width]
    d_inputs: Pointer
    outputs: Pointer  # [T, width] the targets, or a Huffman path's nodes
    d_outputs: Pointer
    hidden: Pointer  # [L, width] CBOW's context vectors
    d_hidden: Pointer
    hidden_transposed: Pointer  # [width, L]
    candidates: Pointer  # [K, width], and then their gradient
    bias: Pointer  # [T + K]
    logits: Pointer  # [K, L], or [2r + 1, P]; and then their gradient
    pair_weights: Pointer  # a band
    d_scores: Pointer  # a band
    has_context: Pointer  # [L] 1 for a center whose window holds a token, and otherwise 0
    nodes: Pointer  # [P] the rows of a Huffman path
    signs: Pointer  # [P] 1 for code 0, -1 for code 1, and 0 for padding
    gradient_order: Pointer  # [T + K + P] indices of gradient rows
    prefetch_queue: Pointer  # The rows to prefetch.
    next_use: Pointer  # [1] the index in `Plan.destinations` of the next gradient
    zeros: Pointer  # [width]
    owned_entries: Pointer  # [entry_count] those that this shard updates in a step
    totals: Pointer  # [2] the loss, and the weight of its predictions


class Plan(NamedTuple):
    """Arrays with one row per planned step, as in `planning`. They start uninitialized."""

    first_uses: Pointer  # [tiles + 1] the index of each tile's first use
    # [uses] 0 for a single use, and otherwise the slot, negated at its first use.
    destinations: Pointer
    prefetches: Pointer  # Queue entries for the rows and slots that are probably not in cache.
    prefetch_bounds: Pointer  # [tiles, 2] each tile's range in `prefetches`
    previous_slots: Pointer  # [all slots] the same row's slot in an earlier shard, or 0
    # An entry for each row that has slots.
    summed_row_count: Pointer  # [1]
    keys: Pointer  # 4 * row + the parameter's index
    last_slots: Pointer
    owners: Pointer  # The shard that updates the row.
    # Used only while planning.
    buckets: Pointer  # A hash table of entries, where 0 is empty.
    last_uses: Pointer  # by entry
    addresses: Pointer  # [3] of each parameter's weights


class StepContext(NamedTuple):
    """What one shard works with in one step. Its arrays are pointers."""

    workspace: Workspace
    plan: Plan
    slots: Pointer  # [shard_count * slot_count, width] summed gradients
    dimensions: Dimensions
    config: StepConfig
    parameters: tuple[Parameter, ...]
    tables: Tables
    batches: Any  # `Batches`
    learning_rate: float


def round_up(value: int, multiple: int) -> int:
    return (value + multiple - 1) // multiple * multiple


def allocate_aligned(row_count: int, size: int, dtype: DTypeLike, is_zeroed: bool = True) -> Array:
    """Return `row_count` rows, each of at least `size` elements in its own cache lines."""
    size = round_up(size, CACHE_LINE_FLOATS)
    buffer = (np.zeros if is_zeroed else np.empty)(row_count * size + CACHE_LINE_BYTES, dtype)
    start = -buffer.__array_interface__["data"][0] % CACHE_LINE_BYTES // buffer.itemsize
    return buffer[start : start + row_count * size].reshape(row_count, size)


def allocate_workspace(dimensions: Dimensions, radius: int, shard_count: int) -> Workspace:
    """Allocate the buffers of `shard_count` shards, for windows of up to `radius`."""
    width, candidate_count = dimensions.width, dimensions.candidate_count
    path = round_up(dimensions.path_length, LANES)
    span = TILE_SIZE + 2 * radius + BLOCK_ROWS
    band = (2 * radius + 1) * TILE_SIZE + 2 * BAND_MARGIN
    floats = {
        "sentences": span,
        **dict.fromkeys(("inputs", "d_inputs"), span * width),
        **dict.fromkeys(("outputs", "d_outputs"), max(span, path) * width),
        **dict.fromkeys(("hidden", "d_hidden"), (TILE_SIZE + BLOCK_ROWS) * width),
        "hidden_transposed": width * TILE_SIZE,
        "candidates": candidate_count * width,
        "bias": span + candidate_count,
        "logits": max(candidate_count * TILE_SIZE, (2 * radius + BLOCK_ROWS) * path),
        **dict.fromkeys(("pair_weights", "d_scores"), band),
        "has_context": TILE_SIZE,
        "signs": path,
        "zeros": width,
    }
    integers = {
        "rows": span,
        "nodes": path,
        "gradient_order": span + candidate_count + path,
        "next_use": 1,
        "owned_entries": dimensions.entry_count,
    }
    groups = [
        (floats, np.float32),
        (integers, np.int32),
        ({"totals": 2}, np.float64),
        ({"prefetch_queue": 4 + 2 * dimensions.tile_use_count}, np.int64),
    ]
    return Workspace(**_allocate_groups(groups, shard_count, True))


def allocate_plans(dimensions: Dimensions, shard_count: int) -> Plan:
    """Allocate the plans of `shard_count` steps, each of up to `dimensions.tile_count` tiles."""
    step_tiles = dimensions.tile_count
    use_count = step_tiles * dimensions.tile_use_count
    by_entry = "keys", "last_slots", "owners", "last_uses"
    integers = {
        "first_uses": step_tiles + 1,
        "destinations": use_count,
        "prefetch_bounds": 2 * step_tiles,
        "previous_slots": shard_count * dimensions.slot_count,
        "summed_row_count": 1,
        "buckets": BUCKETS_PER_KEY * dimensions.entry_count,
        **dict.fromkeys(by_entry, dimensions.entry_count),
    }
    groups = [(integers, np.int32), ({"prefetches": 2 * use_count, "addresses": 3}, np.int64)]
    return Plan(**_allocate_groups(groups, shard_count, False))


def allocate_slots(dimensions: Dimensions, shard_count: int) -> Array:
    """Allocate `StepContext.slots`. Only the pages of the slots in use are ever touched."""
    size = shard_count * dimensions.slot_count * dimensions.width
    return allocate_aligned(1, size, np.float32, False)


def _allocate_groups(
    groups: Sequence[tuple[dict[str, int], DTypeLike]], row_count: int, is_zeroed: bool
) -> dict[str, Array]:
    return {
        name: allocate_aligned(row_count, size, dtype, is_zeroed)
        for sizes, dtype in groups
        for name, size in sizes.items()
    }
