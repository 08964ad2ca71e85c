import tracemalloc

import numpy as np
import pytest

from w2v_gensim.vectors import search


@pytest.mark.parametrize("tile", [16, 500, 2**20])
@pytest.mark.parametrize("count", [1, 7, 200, 999])
def test_search_equals_a_full_sort_ties_included(monkeypatch, tile, count):
    monkeypatch.setattr(search, "_TILE_SCORES", tile)
    rng = np.random.default_rng(count)
    vectors, queries = (rng.integers(-2, 3, (n, 5)).astype(np.float32) for n in (200, 23))
    products = queries @ vectors.T
    expected = np.argsort(-products, kind="stable")[:, :count]
    rows, scores = search.find_nearest(vectors, queries, count)
    np.testing.assert_array_equal(rows, expected)
    np.testing.assert_array_equal(scores, np.take_along_axis(products, expected, 1))


def test_search_does_not_hold_all_scores():
    vectors = np.random.default_rng(0).normal(size=(30_000, 4)).astype(np.float32)
    tracemalloc.start()
    search.find_nearest(vectors, vectors[:2000], 10)  # All the scores would take 240 MB.
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
