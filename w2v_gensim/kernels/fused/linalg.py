"""Matrix routines on a shard's padded buffers."""

from ...jit import jit
from ..arguments import TILE_SIZE
from .microkernels import BLOCK_ROWS, BLOCK_VECTORS, multiply_block, transpose_block
from .pointers import Pointer
from .prefetching import prefetch_from_queue
from .simd import LANES, load, load_partial, store

# One queued row is prefetched for each this many vector multiply-adds per row of a block.
WORK_PER_PREFETCH = 64


@jit
def gather_rows(
    out: Pointer, weights: Pointer, rows: Pointer, row_count: int, vector_size: int, width: int
) -> None:
    """`out[:row_count] = weights[rows]`, padded with zeros from `vector_size` to `width`."""
    last = width - LANES
    for i in range(row_count):
        source, target = weights + rows[i] * vector_size, out + i * width
        for j in range(0, last, LANES):
            store(target, j, load(source, j) + 0.0)  # The sum keeps LLVM from calling memcpy.
        store(target, last, load_partial(source, last, vector_size - last))


@jit
def transpose_tile(out: Pointer, source: Pointer, center_count: int, width: int) -> None:
    """`out[width, TILE_SIZE] = source[center_count, width].T`, in whole blocks."""
    for i in range(0, center_count, LANES):
        for j in range(0, width, LANES):
            transpose_block(out + (j * TILE_SIZE + i), TILE_SIZE, source + (i * width + j), width)


@jit
def multiply(
    queue: Pointer,
    out: Pointer,
    left: Pointer,
    strides: tuple[int, int],
    right: Pointer,
    shape: tuple[int, int, int],
    band_limits: tuple[int, int],
    accumulate: bool,
) -> None:
    """`out[row_count, width] (+)= left[row_count, depth] @ right[depth, width]`, in whole blocks.

    `shape` is `(row_count, depth, width)`, and `strides` are those of `left`. With `band_limits` of
    `(below, above)`, `left[i, k]` is zero unless `i - below <= k <= i + above`. Rows from `queue`
    are prefetched between the blocks.
    """
    (row_count, depth, width), (below, above) = shape, band_limits
    for i in range(0, row_count, BLOCK_ROWS):
        first, stop = max(i - below, 0), min(i + BLOCK_ROWS + above, depth)
        block = left + (i * strides[0] + first * strides[1])
        j = 0
        while j < width:
            remaining = (width - j) // LANES
            # A last block of one vector would not hide the latency of its multiply-adds.
            count = min(remaining, BLOCK_VECTORS) - (remaining == BLOCK_VECTORS + 1)
            target, source = out + (i * width + j), right + (first * width + j)
            prefetch_from_queue(queue, 1 + (stop - first) * count // WORK_PER_PREFETCH)
            multiply_block(target, block, *strides, source, width, stop - first, count, accumulate)
            j += count * LANES
