"""Loads the next tile's rows while the current tile's products keep the arithmetic units busy."""

from ...jit import jit, jit_inline
from .pointers import CACHE_LINE_BYTES, Pointer, prefetch_for_read, prefetch_for_write
from .workspace import StepContext

# A queue starts with the range of its remaining entries and the bytes in a row.
NEXT, STOP, ROW_BYTES, FIRST_ENTRY = range(4)
FOR_WRITE = 1  # An entry is the address of a row, plus this if the row will be written.


@jit_inline
def prefetch_row(entry: int, size: int) -> None:
    """Start loading the `size` bytes at a queue's `entry`."""
    lines = range(entry & -CACHE_LINE_BYTES, (entry & ~FOR_WRITE) + size, CACHE_LINE_BYTES)
    if entry & FOR_WRITE:
        for line in lines:
            prefetch_for_write(line)
    else:
        for line in lines:
            prefetch_for_read(line)


@jit
def enqueue_tile(context: StepContext, tile: int) -> None:
    """Replace the queue's entries by those that the plan lists for the step's `tile`."""
    queue, plan = context.workspace.prefetch_queue, context.plan
    first, stop = plan.prefetch_bounds[2 * tile], plan.prefetch_bounds[2 * tile + 1]
    for i in range(stop - first):
        queue[FIRST_ENTRY + i] = plan.prefetches[first + i]
    queue[NEXT], queue[STOP] = FIRST_ENTRY, FIRST_ENTRY + stop - first
    queue[ROW_BYTES] = 4 * context.dimensions.vector_size


@jit_inline
def prefetch_from_queue(queue: Pointer, count: int) -> None:
    """Remove up to `count` entries, and start loading them."""
    first = queue[NEXT]
    queue[NEXT] = stop = min(first + count, queue[STOP])
    for index in range(first, stop):
        prefetch_row(queue[index], queue[ROW_BYTES])
