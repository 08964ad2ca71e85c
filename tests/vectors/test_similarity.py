import numpy as np
import pytest
import torch
from gensim.models import KeyedVectors as GensimKeyedVectors
from vectors.vectors_helpers import fill_vectors

from w2v_gensim.vectors import CosineSimilarity


@pytest.fixture
def gensim_kv():
    vectors = np.random.default_rng(0).normal(size=(300, 12))
    return fill_vectors(GensimKeyedVectors, [f"w{row}" for row in range(300)], vectors)


def test_synonyms_are_the_word_and_then_what_gensim_finds(gensim_kv):
    similarity = CosineSimilarity.from_keyed_vectors(gensim_kv)
    words = gensim_kv.index_to_key[::7]
    for word, actual in zip(words, similarity.get_synonyms(iter(words), topK=6), strict=True):
        expected = [(word, 1.0), *gensim_kv.most_similar(word, topn=5)]
        assert [pair[0] for pair in actual] == [pair[0] for pair in expected]
        assert dict(actual) == pytest.approx(dict(expected), abs=1e-6)
        assert dict(similarity.get_synonym(word, 6)) == pytest.approx(dict(actual), abs=1e-6)
    assert similarity.get_synonyms([]) == []


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        lambda rows: np.array(rows) * 1e30,
        lambda rows: np.array(rows, np.float32) * 1e-30,
        lambda rows: torch.tensor(rows, requires_grad=True),
        lambda rows: torch.tensor(rows, dtype=torch.bfloat16),
        lambda rows: torch.nn.Embedding.from_pretrained(torch.tensor(rows)),
    ],
)
def test_any_matrix_at_any_scale(convert):
    matrix = convert([[2.0, 0.0], [3.0, 4.0], [0.0, 0.0], [-1.0, 0.0]])
    before = repr(matrix)
    similarity = CosineSimilarity(matrix, dict(enumerate("abcd")), {"a": 0, "b": 1, "c": 2, "d": 3})
    actual = similarity.get_synonym("a")
    assert [word for word, _ in actual] == list("abcd")
    assert [cosine for _, cosine in actual] == pytest.approx([1, 0.6, 0, -1])
    assert repr(matrix) == before


def test_invalid_arguments_are_named(gensim_kv):
    similarity = CosineSimilarity.from_keyed_vectors(gensim_kv)
    with pytest.raises(KeyError, match=r"'nope' not present.*spelling"):
        similarity.get_synonyms(["w1", "nope"])
    with pytest.raises(TypeError, match="list of words"):
        similarity.get_synonyms("w1")
    for topn in (0, -1, 2.5):
        with pytest.raises(ValueError, match="topK"):
            similarity.get_synonym("w1", topn)
    with pytest.raises(ValueError, match="order of the arguments"):
        CosineSimilarity(np.eye(1), {"a": 0}, {0: "a"})
    with pytest.raises(ValueError, match="one row per word"):
        CosineSimilarity(np.ones(3), ["a"], {"a": 0})
    with pytest.raises(ValueError, match="word_to_idx_dict"):
        CosineSimilarity(np.eye(1), ["a"], {"a": -1})
    with pytest.raises(ValueError, match="Row 1"):
        CosineSimilarity([[1], [np.nan]], ["a", "b"], {"a": 0, "b": 1})


@pytest.mark.parametrize(
    "restrict_vocab",
    [20, {"w250", "w7", "w1", "w99", "unknown"}, []],
    ids=lambda value: type(value).__name__,
)
def test_restrict_vocab_filters_the_full_ranking(gensim_kv, restrict_vocab):
    similarity = CosineSimilarity.from_keyed_vectors(gensim_kv)
    allowed = gensim_kv.index_to_key[:20] if restrict_vocab == 20 else restrict_vocab
    for query in ("w1", "w30"):
        expected = [word for word, _ in similarity.get_synonym(query, 300) if word in allowed]
        actual = similarity.get_synonym(query, 3, restrict_vocab)
        assert [word for word, _ in actual] == expected[:3]
