"""Allocates the workspace of a call, and starts the kernel's threads."""

import numpy as np
import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from ...jit import ensure_compiled
from ...parallel import get_cpu_count, map_in_threads
from ..arguments import (
    CANDIDATE_MULTIPLE,
    INPUTS,
    TILE_SIZE,
    Batches,
    Parameter,
    StepConfig,
    Tables,
)
from .scheduler import run_thread
from .simd import LANES
from .validation import convert_arguments
from .workspace import (
    Dimensions,
    allocate_aligned,
    allocate_plans,
    allocate_slots,
    allocate_workspace,
    round_up,
)

# The plans and slots of the last call on each input matrix, with their sizes. Page faults on new
# ones would take a tenth of each call.
_step_buffers = WeakIdKeyDictionary()


def train_steps(
    parameters: list[Parameter], tables: Tables, batches: Batches, config: StepConfig
) -> Tensor:
    """Run the steps on up to `config.shard_count` threads. See `operator.train_steps`.

    Raises:
        ValueError: A tensor has the wrong shape, dtype or layout, or an index is out of range.
    """
    is_full_softmax = len(tables.bias) > 0 and batches.candidates.shape[1] == 0
    if is_full_softmax:
        rows = np.arange(round_up(len(tables.bias), CANDIDATE_MULTIPLE), dtype=np.int32)
        candidates = np.tile(rows % len(tables.bias), (len(batches.tiles), 1))
        batches = batches._replace(candidates=torch.from_numpy(candidates))
    arrays = convert_arguments(parameters, tables, batches, config)
    radius = int(arrays[2].tiles[:, 2].max(initial=0))
    (row_count, vector_size), shard_count = parameters[INPUTS].weights.shape, config.shard_count
    (tile_count, candidate_count), path_length = batches.candidates.shape, tables.paths.shape[1]

    step_tiles, span = min(config.tiles_per_step, tile_count), TILE_SIZE + 2 * radius
    tile_uses = span, (span + candidate_count) * bool(candidate_count), TILE_SIZE * path_length

    def count_distinct_rows(tile_count: int) -> int:
        return sum(min(tile_count * count, row_count) for count in tile_uses)

    dimensions = Dimensions(
        vector_size=vector_size,
        width=round_up(vector_size, LANES),
        candidate_count=candidate_count,
        is_full_softmax=is_full_softmax,
        word_count=row_count,
        path_length=path_length,
        tile_count=tile_count,
        tile_use_count=sum(tile_uses),
        entry_count=count_distinct_rows(step_tiles) + 1,
        slot_count=count_distinct_rows(-(-step_tiles // shard_count)) + 2,
        lock_stride=int(len(parameters[INPUTS].locks) > 1),
    )
    workspace = allocate_workspace(dimensions, radius, shard_count)
    sizes = dimensions._replace(tile_count=step_tiles), shard_count
    cached_sizes, buffers = _step_buffers.pop(parameters[INPUTS].weights, (None, None))
    if cached_sizes != sizes:
        buffers = allocate_plans(*sizes), allocate_slots(*sizes)
    counters = allocate_aligned(shard_count + 1, 1, np.int64)
    arguments = counters, workspace, *buffers, dimensions, config, *arrays
    ensure_compiled(run_thread, 0, *arguments)
    thread_count = min(shard_count, get_cpu_count())
    first_shards = [thread * shard_count // thread_count for thread in range(thread_count)]
    map_in_threads(lambda shard: run_thread(shard, *arguments), first_shards, thread_count)
    _step_buffers[parameters[INPUTS].weights] = sizes, buffers
    return torch.from_numpy(workspace.totals[:, :2].sum(0).astype(np.float32))
