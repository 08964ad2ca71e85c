"""Exact nearest-neighbor search for many queries at once, in bounded memory."""

import numpy as np

from .arrays import Array

# Scores are computed a tile at a time: large enough for the matrix product to run at full speed,
# small enough (4 MB) to be still in cache when it is scanned.
_TILE_SCORES = 2**20
_TILE_QUERIES = 1024


def find_nearest(vectors: Array, queries: Array, count: int) -> tuple[Array, Array]:
    """Return the rows of `vectors` with the largest dot products per query, and the products.

    Both results are [queries, min(count, rows)], best first, with ties in row order. A NaN product
    is never chosen: where too few are left, the score is -inf.
    """
    count = min(count, len(vectors))
    rows = np.zeros((len(queries), count), np.intp)
    scores = np.full(rows.shape, -np.inf, np.float32)
    if count:
        block_size = max(1, min(_TILE_QUERIES, _TILE_SCORES // (8 * count)))
        for start in range(0, len(queries), block_size):
            block = slice(start, start + block_size)
            _search_block(vectors, queries[block], rows[block], scores[block])
    return rows, scores


def _search_block(vectors: Array, queries: Array, rows: Array, scores: Array) -> None:
    """Fill `rows` and `scores`.

    Selecting from every score would cost more than computing it. Instead each query has a
    threshold, its lowest result so far, and only the few scores above it are sorted.
    """
    count = rows.shape[1]
    width = min(len(vectors), max(count, _TILE_SCORES // len(queries)))
    buffer = np.empty(len(queries) * width, np.float32)
    candidates: list[tuple[Array, Array, Array]] = []
    candidate_count = 0
    for start in range(0, len(vectors), width):
        tile = vectors[start : start + width]
        products = buffer[: len(queries) * len(tile)]
        grid = np.matmul(queries, tile.T, out=products.reshape(len(queries), -1))
        if start == 0:
            threshold = np.fmax(-np.partition(-grid, count - 1)[:, count - 1 : count], -np.inf)
        hits = np.flatnonzero(grid >= threshold if start == 0 else grid > threshold)
        query, row = np.divmod(hits, len(tile))
        candidates.append((query, row + start, products[hits]))
        candidate_count += len(hits)
        if candidate_count > rows.size or start + width >= len(vectors):
            _merge_candidates(candidates, rows, scores)
            threshold, candidates, candidate_count = scores[:, -1:].copy(), [], 0


def _merge_candidates(
    candidates: list[tuple[Array, Array, Array]], rows: Array, scores: Array
) -> None:
    """Merge arrays of (query, row, score) into each query's best `rows` and `scores`."""
    queries, count = rows.shape
    current = (np.repeat(np.arange(queries), count), rows.ravel(), scores.ravel())
    query, row, score = map(np.concatenate, zip(current, *candidates, strict=True))
    # As 16-bit numbers, the queries get a radix sort.
    order = np.lexsort((-score, query.astype(np.uint16)))
    sizes = np.bincount(query)
    best = order[(np.cumsum(sizes) - sizes)[:, None] + np.arange(count)]
    rows[:], scores[:] = row[best], score[best]
