"""Fine-tuning vectors that were trained elsewhere."""

import gensim
import numpy as np
import pytest
from helpers import (
    FunctionCallback,
    assert_same_model,
    make_model,
    make_topic_corpus,
    parametrize_model_options,
    train_model,
    write_corpus,
)

from w2v_gensim import KeyedVectors, Word2Vec
from w2v_gensim.cli import main

NEW_WORDS = ["a0", "b0"]
DOMAIN = [*make_topic_corpus(600, "abc", seed=1), ["a1", "rare"]]


@pytest.fixture(scope="module")
def vectors(topics):
    stock = make_model(topics, gensim.models.Word2Vec, workers=1, epochs=20, sg=1).wv
    words = [word for word in stock.index_to_key if word not in NEW_WORDS]
    return KeyedVectors.from_torch(stock[words], words)


def compute_cosines(wv, vectors):
    return (wv.get_normed_vectors()[: len(vectors)] * vectors.get_normed_vectors()).sum(1)


@parametrize_model_options
def test_known_words_barely_move_and_new_words_join_their_topic(kind, vectors):
    original = vectors.vectors.copy()
    model = Word2Vec.from_pretrained(vectors, iter(DOMAIN), sample=0, **kind)
    assert model.wv.index_to_key[:58] == vectors.index_to_key
    assert sorted(model.wv.index_to_key[58:]) == NEW_WORDS
    is_changed = (model.wv.vectors[:58] != original).any(1)
    assert is_changed.tolist() == [word[0] in "abc" for word in vectors.index_to_key]
    assert compute_cosines(model.wv, vectors).min() > 0.9
    assert [model.wv.most_similar(word)[0][0][0] for word in NEW_WORDS] == ["a", "b"]
    assert (model.train_count, len(model.loss_history)) == (1, 5)
    np.testing.assert_array_equal(vectors.vectors, original)


def test_a_predicted_word_takes_smaller_steps_than_a_known_one(vectors):
    model = Word2Vec.from_pretrained(vectors, DOMAIN, sample=0, alpha=1e-6, min_alpha=0, epochs=1)
    accumulators = model.torch_state["squares"]["inputs"]
    assert accumulators[58:].min() > 8 * accumulators[:58].max()


def test_lockf_sets_how_far_a_word_moves_toward_a_new_sense(vectors):
    sentences = [["d1" if word == "a1" else word for word in sentence] for sentence in DOMAIN]
    models = [
        Word2Vec.from_pretrained(vectors, sentences, lockf=f, sample=0, sg=1) for f in (0, 0.1, 1)
    ]
    assert models[0].wv.vectors[:58].tobytes() == vectors.vectors.tobytes()
    frozen, slow, full = (model.wv.similarity("d1", "a2") for model in models)
    assert frozen + 0.01 < slow < full - 0.05


def test_paths_checkpoints_and_the_command_give_the_same_model(vectors, tmp_path, monkeypatch):
    def interrupt(model):
        raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    expected = Word2Vec.from_pretrained(vectors, DOMAIN, lockf=0.5, workers=1)
    vectors.save_word2vec_format("v.bin", binary=True)
    options = {"corpus_file": write_corpus(tmp_path / "text", DOMAIN), "lockf": 0.5, "workers": 1}
    callbacks = [FunctionCallback(epoch_end=interrupt)]
    with pytest.raises(KeyboardInterrupt):
        Word2Vec.from_pretrained("v.bin", checkpoint="c", callbacks=callbacks, **options)
    assert_same_model(Word2Vec.from_pretrained("v.bin", checkpoint="c", **options), expected)
    command = "train text --from v.bin --lockf 0.5 --workers 1 -q -o o.model"
    assert main(command.split()) == 0
    actual = Word2Vec.load("o.model")
    assert train_model(actual, DOMAIN) == train_model(expected, DOMAIN)
    assert_same_model(actual, expected)


def test_a_corpus_without_known_words_still_learns(vectors):
    model = Word2Vec.from_pretrained(vectors, make_topic_corpus(300, "xy"), sample=0)
    assert model.wv.vectors[:58].tobytes() == vectors.vectors.tobytes()
    assert model.wv.similarity("x1", "x2") > 0.5 > model.wv.similarity("x1", "y1")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"lockf": 2}, ValueError, "lockf=2"),
        ({"vector_size": 3}, ValueError, "vector_size=3"),
        ({"vectors": KeyedVectors(3)}, ValueError, "no keys"),
        ({"vectors": np.ones((2, 2))}, TypeError, "KeyedVectors or a path"),
        ({"sentences": None}, TypeError, "corpus_file"),
        ({"sentences": []}, RuntimeError, "empty"),
    ],
)
def test_invalid_arguments(vectors, options, error, message):
    with pytest.raises(error, match=message):
        Word2Vec.from_pretrained(**{"vectors": vectors, "sentences": DOMAIN} | options)


@pytest.mark.parametrize("sg", [0, 1])
def test_intersected_vectors_are_not_regularized(vectors, topics, tmp_path, sg):
    model = make_model(sg=sg)
    model.build_vocab(topics)
    vectors.save_word2vec_format(tmp_path / "vectors.txt")
    model.wv.intersect_word2vec_format(tmp_path / "vectors.txt", lockf=1.0)
    train_model(model, topics, epochs=5)
    assert compute_cosines(model.wv.vectors_for_all(vectors.index_to_key), vectors).min() > 0.9
    assert [model.wv.most_similar(word)[0][0][0] for word in NEW_WORDS] == ["a", "b"]


def make_trained_model(topics, vectors, **options):
    """Return a model that has trained, and unrelated vectors for the keys of `vectors`."""
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(vectors.vector_size, 64)).T)[0]
    model = make_model(topics, vector_size=64, **options)
    return model, KeyedVectors.from_torch(vectors.vectors @ rotation.T, vectors.index_to_key)


@pytest.mark.parametrize("method", ["intersect", "item", "matrix", "saved"])
def test_vectors_assigned_to_a_trained_model_count_as_pretrained(vectors, topics, tmp_path, method):
    model, other = make_trained_model(topics, vectors)
    if method == "saved":
        model.save(tmp_path / "model")
        model = Word2Vec.load(tmp_path / "model")
    rows = list(map(model.wv.get_index, other.index_to_key))
    if method == "intersect":
        other.save_word2vec_format(tmp_path / "vectors.txt")
        model.wv.intersect_word2vec_format(tmp_path / "vectors.txt", lockf=1.0)
    elif method == "item":
        model.wv[other.index_to_key] = other.vectors
    else:
        model.wv.vectors = model.wv.vectors.copy()
        model.wv.vectors[rows] = other.vectors
    model.train(topics, total_examples=1, epochs=2, start_alpha=1e-7, end_alpha=1e-7)
    np.testing.assert_allclose(model.wv.vectors[rows], other.vectors, atol=1e-3)
    assert np.flatnonzero(model.torch_state["pretrained"]["inputs"]).tolist() == sorted(rows)


def test_one_replaced_row_leaves_the_offset_on_and_a_zeroed_one_is_not_pretrained(topics):
    model = make_model(topics, vector_size=64)
    model.wv["a1"] = model.wv["b1"]
    model.wv.vectors[:, 0] = 0
    train_model(model, topics, start_alpha=1e-7, end_alpha=1e-7)
    assert np.flatnonzero(model.wv.vectors[:, 0] < 1e-4).tolist() == [model.wv.get_index("a1")]
    model.wv["a1"] = np.zeros(64)
    train_model(model, topics)
    assert not model.torch_state["pretrained"]["inputs"].any()


@pytest.mark.parametrize(("hs", "attribute"), [(0, "syn1neg"), (1, "syn1")])
def test_a_whole_copied_model_trains_the_same_in_a_trained_and_a_new_object(topics, hs, attribute):
    options = {"hs": 1, "negative": 0} if hs else {}
    other = make_model(topics, vector_size=64, **options, seed=2)
    trained, new = (make_model(s, vector_size=64, **options) for s in (topics, None))
    new.build_vocab(topics)
    for model in trained, new:
        model.wv.vectors, model.random = other.wv.vectors.copy(), np.random.RandomState(0)
        setattr(model, attribute, getattr(other, attribute).copy())
        train_model(model, topics)
    np.testing.assert_array_equal(trained.wv.vectors, new.wv.vectors)


def test_a_model_saved_without_signatures_continues(topics, tmp_path):
    model, expected = make_model(topics), make_model(topics)
    del model.torch_state["signatures"]
    model.save(tmp_path / "model")
    model = Word2Vec.load(tmp_path / "model")
    assert train_model(model, topics) == train_model(expected, topics)
    assert_same_model(model, expected)


def test_scaled_or_slightly_edited_vectors_are_not_marked_pretrained(topics):
    model = make_model(topics, vector_size=64)
    model.wv.unit_normalize_all()
    model.wv.vectors += np.random.default_rng(0).normal(0, 0.003, model.wv.vectors.shape)
    train_model(model, topics, epochs=2)
    assert not model.torch_state["pretrained"]


def test_a_replaced_row_is_detected_in_the_epoch_that_first_holds_it(topics):
    class GrowingCorpus:
        pass_count = 0

        def __iter__(self):
            self.pass_count += 1
            return (s for s in topics if self.pass_count > 1 or "a1" not in s)

    model = make_model(topics, vector_size=64)
    model.wv["a1"] = expected = -model.wv["a1"]
    model.train(GrowingCorpus(), total_examples=1, epochs=2, start_alpha=1e-7, end_alpha=1e-7)
    np.testing.assert_allclose(model.wv["a1"], expected, atol=1e-3)
