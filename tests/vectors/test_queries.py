import sys

import numpy as np
import pytest
from gensim.models import KeyedVectors as GensimKeyedVectors
from vectors.vectors_helpers import fill_vectors, make_vectors

from w2v_gensim.errors import InvalidTypeError, InvalidValueError
from w2v_gensim.vectors import KeyedVectors

pytestmark = pytest.mark.filterwarnings("ignore:.*init_sims", "error::RuntimeWarning")
parametrize_method = pytest.mark.parametrize("method", ["most_similar", "most_similar_cosmul"])

KEYS = [f"w{row}" for row in range(60)]


@pytest.fixture
def kv():
    return make_vectors(KEYS)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("most_similar", {"positive": "w1"}),
        (
            "most_similar",
            {"positive": [("w1", 0.3), 4, np.ones(4)], "negative": [("w2", -2), "w3"]},
        ),
        ("most_similar", {"positive": np.eye(4)[:2], "topn": 99}),
        ("most_similar", {"negative": "w1", "clip_start": 20, "clip_end": 40}),
        ("most_similar", {"positive": "w1", "clip_start": 20, "restrict_vocab": 7}),
        ("most_similar", {"positive": "w1", "topn": None, "restrict_vocab": 7}),
        ("most_similar", {"positive": "w1", "topn": 0}),
        ("most_similar_cosmul", {"positive": ["w1", "w2"], "negative": "w3"}),
        ("most_similar_cosmul", {"positive": "w1", "topn": None}),
        ("similar_by_vector", {"vector": np.ones(4, np.float32), "restrict_vocab": 0}),
        ("distances", {"word_or_vector": "w1"}),
        ("get_normed_vectors", {}),
    ],
)
def test_results_equal_gensims(kv, method, options):
    expected = getattr(make_vectors(KEYS, GensimKeyedVectors), method)(**options)
    np.testing.assert_equal(getattr(kv, method)(**options), expected)


@pytest.mark.parametrize("method", ["most_similar", "most_similar_cosmul", "similar_by_word"])
@pytest.mark.parametrize(
    ("restrict_vocab", "allowed"),
    [
        (9, KEYS[:9]),
        ({"w50", "w1", "w7", "unknown"}, ["w50", "w1", "w7"]),
        (KEYS[::-2] * 2, KEYS[::-2]),
        (np.array([0, 30]), ["w0", "w30"]),
        ([], []),
    ],
    ids=["count", "set", "duplicates", "row_indices", "empty"],
)
def test_restrict_vocab_filters_the_full_ranking(kv, method, restrict_vocab, allowed):
    query = getattr(kv, method)
    expected = [pair for pair in query("w1", topn=60) if pair[0] in allowed][:5]
    actual = query("w1", topn=5, restrict_vocab=restrict_vocab)
    assert list(dict(actual)) == list(dict(expected))
    assert dict(actual) == pytest.approx(dict(expected), abs=1e-6)


def test_restrict_vocab_takes_integer_keys():
    kv = make_vectors([70, 0, 30, 9])
    assert dict(kv.most_similar(70, restrict_vocab=[9, 1, 30])).keys() == {9, 30}


def test_invalid_restrict_vocab(kv):
    for value in ("w1", 2.5):
        with pytest.raises(InvalidTypeError, match="restrict_vocab"):
            kv.most_similar("w1", restrict_vocab=value)
    with pytest.raises(InvalidValueError, match="indexer"):
        kv.most_similar("w1", restrict_vocab=["w2"], indexer=object())


@parametrize_method
def test_zero_vector_is_no_neighbor_and_gives_no_nan(method):
    kv = fill_vectors(KeyedVectors, ["pad", "fig", "plum"], [[0, 0], [1, 0], [-1, 1]])
    query = getattr(kv, method)
    assert [key for key, _ in query("fig")] == ["plum"]
    assert query("fig", topn=None)[0] == 0
    assert np.isfinite([score for _, score in query("pad")]).tolist() == [True, True]


def test_zero_vector_stays_zero_when_normalized():
    kv = fill_vectors(KeyedVectors, ["pad", "fig"], [[0, 0], [2, 0]])
    assert kv.distances("fig").tolist() == [1, 0]
    assert kv.get_mean_vector(["pad", "fig"]).tolist() == [0.5, 0]
    assert kv.get_normed_vectors().tolist() == [[0, 0], [1, 0]]
    kv.unit_normalize_all()
    assert kv.vectors.tolist() == [[0, 0], [1, 0]]
    assert kv.most_similar("fig") == []


@pytest.mark.parametrize(
    "query",
    [
        lambda kv: kv.most_similar("w1"),
        lambda kv: kv.most_similar_cosmul("w1"),
        lambda kv: kv.doesnt_match(KEYS[:3]),
        lambda kv: kv.get_normed_vectors(),
        lambda kv: kv.get_mean_vectors([KEYS]),
    ],
)
def test_query_tolerates_a_reset_of_norms_between_any_two_lines(kv, query):
    def reset_norms(*_):
        kv.norms = None
        return reset_norms

    expected, previous_trace = query(kv), sys.gettrace()
    sys.settrace(reset_norms)
    try:
        actual = query(kv)
    finally:
        sys.settrace(previous_trace)
    np.testing.assert_equal(actual, expected)


@pytest.mark.parametrize("pre_normalize", [False, True])
@pytest.mark.parametrize("post_normalize", [False, True])
def test_mean_vectors_equal_gensims(kv, pre_normalize, post_normalize):
    rng = np.random.default_rng(0)
    tokens = np.array([*KEYS, *["unknown"] * 20, 3, 999], object)
    documents = [rng.choice(tokens, rng.integers(1, 6)).tolist() for _ in range(1100)]
    reference = make_vectors(KEYS, GensimKeyedVectors)
    expected = [
        reference.get_mean_vector(d, None, pre_normalize, post_normalize) for d in documents
    ]
    actual = kv.get_mean_vectors(map(iter, documents), pre_normalize, post_normalize)
    np.testing.assert_allclose(actual, np.array(expected), atol=1e-5, strict=True)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_mean_vectors_of_empty_input(dtype):
    kv = KeyedVectors._from_rows(["pad", "fig"], np.array([[0, 0], [0, 2]], dtype))
    assert kv.get_mean_vectors([]).shape == (0, 2)
    actual = kv.get_mean_vectors([[], ["unknown"], ["pad"], ["fig"], []], post_normalize=True)
    expected = np.array([[0, 0], [0, 0], [0, 0], [0, 1], [0, 0]], dtype)
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("document", ["w1 w2", None])
def test_mean_vectors_name_an_invalid_document(kv, document):
    with pytest.raises(InvalidTypeError, match="Element 1 of documents"):
        kv.get_mean_vectors([["w1"], document])
