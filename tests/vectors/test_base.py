import copy
import pickle

import numpy as np
import pytest
from gensim.models import KeyedVectors as GensimKeyedVectors
from vectors.vectors_helpers import make_vectors

from w2v_gensim.vectors import (
    KeyedVectors,
)

pytestmark = pytest.mark.filterwarnings("ignore:Adding single vectors", "ignore:.*init_sims")


def test_unknown_words_say_what_to_check():
    kv = make_vectors(list("abc"))
    for query in (kv.__getitem__, kv.most_similar, lambda word: kv.to_torch([word])):
        with pytest.raises(KeyError, match=r"Key 'z' not present in vocabulary.*spelling"):
            query("z")


def test_no_attributes_beyond_gensims():
    kv = make_vectors(list("abc"))
    assert 1 in kv
    for duplicate in (kv, copy.deepcopy(kv), pickle.loads(pickle.dumps(kv))):
        assert type(duplicate) is KeyedVectors
        assert vars(duplicate).keys() == vars(GensimKeyedVectors(4)).keys()


@pytest.mark.parametrize("keys", [[7, 0, 30, 9], list(np.array([7, 0, 30, 9])), ["a", 0, 7, "b"]])
def test_an_integer_is_a_token_or_unknown_once_any_key_is_an_integer(keys):
    kv, string_keyed = make_vectors(keys), make_vectors(list(map(str, keys)), GensimKeyedVectors)
    np.testing.assert_array_equal(kv[7], string_keyed["7"])
    assert [token in kv for token in (0, 1, np.int64(2), 7)] == [True, False, False, True]
    for method in ("most_similar", "most_similar_cosmul"):
        actual = [(str(key), score) for key, score in getattr(kv, method)(7, topn=2)]
        assert actual == getattr(string_keyed, method)("7", topn=2)
    for query in (kv.__getitem__, kv.most_similar, kv.most_similar_cosmul):
        with pytest.raises(KeyError, match="'1' not present"):
            query(1)
    subset = kv.vectors_for_all([7, 1, 0, 7])
    assert subset.index_to_key == [7, 0]
    np.testing.assert_array_equal(subset.vectors, kv[[7, 0]])


def test_among_strings_an_integer_is_a_row_until_an_integer_key_is_added():
    kv = make_vectors(list("abc"))
    np.testing.assert_array_equal(kv[1], kv["b"])
    assert 3 not in kv
    kv[50] = np.ones(4)
    assert 1 not in kv


def intersect_file(kv, tmp_path):
    KeyedVectors.from_torch(np.full((1, 4), 9), ["b"]).save_word2vec_format(tmp_path / "v")
    kv.intersect_word2vec_format(tmp_path / "v")


def sort_by_count(kv, _):
    kv.expandos["count"] = np.arange(3)
    kv.sort_by_descending_frequency()


@pytest.mark.parametrize(
    "mutate",
    [
        lambda kv, _: kv.add_vector("d", np.full(4, 9)),
        lambda kv, _: kv.add_vectors(["d", "e"], np.full((2, 4), 9)),
        lambda kv, _: kv.add_vectors(["b"], np.full((1, 4), 9), replace=True),
        lambda kv, _: kv.__setitem__("b", np.full(4, 9)),
        intersect_file,
        sort_by_count,
    ],
)
def test_norms_are_never_stale(mutate, tmp_path):
    kv = make_vectors(list("abc"))
    before = kv.most_similar("a"), kv.vectors.tolist()
    mutate(kv, tmp_path)
    assert kv.vectors.tolist() != before[1]
    for word, cosine in kv.most_similar("a"):
        assert cosine == pytest.approx(kv.similarity("a", word), abs=1e-6)


def test_filling_a_preallocated_row_refreshes_norms():
    kv = KeyedVectors(2, count=2)
    assert kv.add_vector("a", [1, 0]) == 0
    kv.fill_norms()
    assert [kv.add_vector("b", [3, 4]), kv.add_vector("a", [5, 5])] == [1, 0]
    assert kv.most_similar("a") == [("b", pytest.approx(0.6))]


def test_add_vectors_keeps_keys_attributes_and_locks_aligned():
    kv = make_vectors(list("ab"))
    kv.expandos["count"], kv.vectors_lockf = np.array([5, 4]), np.zeros(2, np.float32)
    first = kv["a"].copy()
    kv.add_vectors(["c", "a", "c"], np.eye(3, 4), extras={"count": np.array([3, 2, 1])})
    assert kv.index_to_key == ["a", "b", "c"]
    np.testing.assert_array_equal(kv[["a", "c"]], [first, [1, 0, 0, 0]])
    assert kv.expandos["count"].tolist() == [5, 4, 3]
    assert kv.vectors_lockf.tolist() == [0, 0, 1]
    with pytest.raises(ValueError, match="4 numbers"):
        kv["d"] = np.ones(5)
    assert "d" not in kv


def test_norms_reset_during_their_computation_are_not_cached(monkeypatch):
    kv, compute_norm = make_vectors(list("abc")), np.linalg.norm

    def train_meanwhile(*args, **kwargs):
        monkeypatch.undo()
        norms = compute_norm(*args, **kwargs)
        kv.vectors *= 2
        kv.norms = None
        return norms

    monkeypatch.setattr(np.linalg, "norm", train_meanwhile)
    kv.fill_norms()
    np.testing.assert_allclose(np.linalg.norm(kv.get_normed_vectors(), axis=1), 1, rtol=1e-6)
