"""Sums gradients by row within each shard, and then applies row-wise Adagrad across the shards."""

import math

import numpy as np

from ...jit import jit, jit_inline
from ..arguments import INPUTS, Parameter
from .pointers import Pointer, get_address, prefetch_for_write
from .prefetching import FOR_WRITE, prefetch_row
from .simd import LANES, broadcast, load, load_partial, store, store_partial, sum_lanes
from .workspace import StepContext

PREFETCH_DISTANCE = 8  # rows


@jit_inline
def apply_update(
    context: StepContext, parameter: Parameter, lock_stride: int, row: int, gradient: Pointer
) -> None:
    """Update one row of `parameter` by its summed gradient."""
    size, squares = context.dimensions.vector_size, broadcast(0.0)
    for j in range(0, size, LANES):
        squares = squares + load(gradient, j) * load(gradient, j)
    squared_norm, lock = sum_lanes(squares), parameter.locks[row * lock_stride]
    if not (0 < squared_norm < math.inf and lock > 0):
        return
    accumulator = parameter.accumulators[row] + squared_norm
    parameter.accumulators[row] = accumulator
    epsilon = np.float32(context.config.epsilon)
    scale = -lock * context.learning_rate / math.sqrt(accumulator + epsilon)
    weights, whole = parameter.weights + row * size, size - size % LANES
    for j in range(0, whole, LANES):
        store(weights, j, load(weights, j) + load(gradient, j) * scale)
    if whole < size:
        rest = load_partial(weights, whole, size - whole) + load(gradient, whole) * scale
        store_partial(weights, whole, size - whole, rest)


@jit
def accumulate_gradients(
    context: StepContext, index: int, rows: Pointer, gradients: Pointer, row_count: int
) -> None:
    """Send the gradients of the next `row_count` uses, which are `rows` of parameter `index`, to
    their destinations."""
    workspace, width, parameter = (
        context.workspace,
        context.dimensions.width,
        context.parameters[index],
    )
    destinations = context.plan.destinations + workspace.next_use[0]
    workspace.next_use[0] += row_count
    # Without a branch, list the rows with a single use from the front and the others from the back.
    order, single_count = workspace.gradient_order, 0
    for i in range(row_count):
        order[single_count] = order[row_count - 1 - i + single_count] = i
        single_count += destinations[i] == 0
    for n in range(single_count):
        prefetch_for_write(get_address(parameter.accumulators + rows[order[n]]))
    for n in range(row_count - 1, single_count - 1, -1):
        slot, gradient = destinations[order[n]], gradients + order[n] * width
        # The first gradient of a slot is added to zeros.
        target = context.slots + abs(slot) * width
        source = target if slot > 0 else workspace.zeros
        for j in range(0, width, LANES):
            store(target, j, load(source, j) + load(gradient, j))
    lock_stride = context.dimensions.lock_stride * (index == INPUTS)
    for n in range(single_count):
        apply_update(
            context, parameter, lock_stride, rows[order[n]] + 0, gradients + order[n] * width
        )


@jit
def update_rows(context: StepContext, shard: int) -> None:
    """Update the rows that `shard` owns, from the slots of all shards, in a fixed order."""
    workspace, plan, dimensions = context.workspace, context.plan, context.dimensions
    entries, count = workspace.owned_entries, 0
    for entry in range(plan.summed_row_count[0]):
        entries[count] = entry
        count += plan.owners[entry] == shard

    size, width, total = dimensions.vector_size, dimensions.width, workspace.d_hidden
    for i in range(-PREFETCH_DISTANCE, count):
        if i + PREFETCH_DISTANCE < count:
            entry = entries[i + PREFETCH_DISTANCE]
            key, slot = plan.keys[entry], plan.last_slots[entry]
            parameter, row = context.parameters[key & 3], key >> 2
            prefetch_for_write(get_address(parameter.accumulators + row))
            prefetch_row(get_address(parameter.weights + row * size) + FOR_WRITE, 4 * size)
            while slot:
                prefetch_row(get_address(context.slots + slot * width), 4 * width)
                slot = plan.previous_slots[slot]
        if i >= 0:
            key, slot = plan.keys[entries[i]], plan.last_slots[entries[i]]
            gradient = context.slots + slot * width
            while plan.previous_slots[slot]:
                slot = plan.previous_slots[slot]
                addend = context.slots + slot * width
                for j in range(0, width, LANES):
                    store(total, j, load(gradient, j) + load(addend, j))
                gradient = total
            lock_stride = dimensions.lock_stride * (key & 3 == INPUTS)
            apply_update(context, context.parameters[key & 3], lock_stride, key >> 2, gradient)
