"""The model's own API, and models that pass between this package and stock gensim."""

import copy
import inspect
import pickle
from pathlib import Path

import gensim
import numpy as np
import pytest
import torch
from helpers import (
    assert_same_model,
    compute_purity,
    make_model,
    make_topic_corpus,
    parametrize_model_options,
    run_python,
    train_model,
)

from w2v_gensim import CBOWSoftmax, CosineSimilarity, KeyedVectors, SkipgramSoftmax, Word2Vec
from w2v_gensim.adapter.settings import MAX_EXACT_SKIP_GRAM_WORDS

Stock = gensim.models.Word2Vec


@pytest.fixture(scope="module")
def model(topics):
    return make_model(topics, sample=0.01)


@pytest.mark.parametrize("method", ["__init__", "train", "score", "prepare_vocab", "scan_vocab"])
def test_signatures_are_gensims(method):
    def get_positional_parameters(cls):
        actual = inspect.signature(getattr(cls, method)).parameters.values()
        return [(p.name, p.default) for p in actual if p.kind is p.POSITIONAL_OR_KEYWORD]

    sentinels = {"negative": None, "ns_exponent": None}
    assert get_positional_parameters(Word2Vec) == [
        (n, sentinels.get(n, d)) for n, d in get_positional_parameters(Stock)
    ]


@pytest.mark.parametrize(
    ("options", "words", "expected"),
    [
        ({}, 10, ("softmax", 0, 5)),
        ({"fused": True}, 10, ("sampled_softmax", 0, 5)),
        ({"hs": 0}, 5000, ("sampled_softmax", 0, 5)),
        ({"negative": 5}, 10, ("negative", 0, 5)),
        ({"ns_exponent": -1}, 10, ("negative", 0, 5)),
        ({"hs": 1}, 10, ("hierarchical", 1, 5)),
        ({"hs": 1, "negative": 0}, 10, ("hierarchical", 1, 0)),
        ({"objective": "softmax", "hs": 1, "negative": 0}, 5000, ("softmax", 0, 5)),
        ({"objective": "hierarchical", "negative": 9}, 10, ("hierarchical", 1, 0)),
    ],
)
def test_the_choice_of_objective(options, words, expected):
    model = make_model([range(words)], epochs=1, **options)
    assert (model.objective, model.hs, model.negative) == expected


@pytest.mark.parametrize("has_vocabulary", [False, True])
@pytest.mark.parametrize(
    ("options", "assignment"),
    [
        ({}, {"negative": 15}),
        ({}, {"negative": 5}),
        ({}, {"ns_exponent": 0}),
        ({}, {"hs": 1}),
        ({}, {"objective": "hierarchical"}),
        ({"hs": 1, "negative": 0}, {"negative": 3}),
        ({"objective": "softmax"}, {"negative": 0, "hs": 1}),
        ({"objective": "negative"}, {"negative": 2}),
    ],
    ids=str,
)
def test_an_assignment_acts_as_the_constructors_argument(
    topics, options, assignment, has_vocabulary
):
    model, expected = make_model(**options), make_model(**options | assignment)
    expected.build_vocab(topics)
    if has_vocabulary:
        model.build_vocab(topics)
    for name, value in assignment.items():
        setattr(model, name, value)
    if not has_vocabulary:
        model.build_vocab(topics)
    assert train_model(model, topics) == train_model(expected, topics)
    np.testing.assert_array_equal(model.wv.vectors, expected.wv.vectors)
    for name in ("objective", "hs", "negative"):
        assert getattr(model, name) == getattr(expected, name)


def test_an_automatic_exact_softmax_may_be_outgrown(topics):
    model = make_model(topics, sg=1)
    new_sentences = [*topics, [f"n{index}" for index in range(MAX_EXACT_SKIP_GRAM_WORDS)]]
    model.build_vocab(new_sentences, update=True)
    train_model(model, new_sentences, epochs=1)
    assert model.objective == "sampled_softmax"
    assert model.wv.similarity("a1", "a2") > 0.5 > model.wv.similarity("a1", "b1")


def test_to_keyed_vectors(model, topics):
    inputs, outputs = model.wv.vectors, model.syn1neg
    expected = {"input": inputs, "output": outputs, "average": (inputs + outputs) / 2}
    for embedding, vectors in expected.items():
        kv = model.to_keyed_vectors(embedding)
        np.testing.assert_array_equal(kv.vectors, vectors)
        assert not np.shares_memory(kv.vectors, vectors)
        assert kv.index_to_key is not model.wv.index_to_key
        assert kv.get_vecattr("a1", "count") == model.wv.get_vecattr("a1", "count")
        unit = model.to_keyed_vectors(embedding, normalize=True).vectors
        np.testing.assert_allclose(unit, kv.get_normed_vectors(), rtol=1e-5)
    with pytest.raises(ValueError, match="average"):
        model.to_keyed_vectors("mean")
    with pytest.raises(RuntimeError, match="output vectors"):
        make_model(topics, hs=1, negative=0).to_keyed_vectors("average")


@pytest.mark.parametrize("binary", [False, True])
def test_stock_gensim_reads_the_export(model, tmp_path, binary):
    model.wv.save_word2vec_format(tmp_path / "v", binary=binary)
    stock = gensim.models.KeyedVectors.load_word2vec_format(tmp_path / "v", binary=binary)
    assert stock.index_to_key == model.wv.index_to_key
    np.testing.assert_array_equal(stock.vectors, model.wv.vectors)
    _, *ours = CosineSimilarity.from_keyed_vectors(model.wv).get_synonym("a1", 11)
    assert dict(ours) == pytest.approx(dict(stock.most_similar("a1")), abs=1e-5)


@pytest.mark.parametrize("cls", [CBOWSoftmax, SkipgramSoftmax])
@pytest.mark.parametrize("counts", [None, range(1, 61)])
def test_from_torch_and_back(cls, counts, model, topics, tmp_path):
    torch.manual_seed(0)
    module, words = cls(60, 16), sorted(model.wv.index_to_key)
    Word2Vec.from_torch(module, words, counts).save(tmp_path / "model")
    actual = Word2Vec.load(tmp_path / "model")
    assert actual.wv.index_to_key == words
    assert type(actual.to_torch()) is cls
    torch.testing.assert_close(actual.to_torch().state_dict(), module.state_dict())
    probabilities = module.syn1(module.syn0.weight[[1, 2]].mean(0)).softmax(0).tolist()
    predicted = actual.predict_output_word(words[1:3], topn=60)
    assert dict(predicted) == pytest.approx(dict(zip(words, probabilities, strict=True)), rel=1e-4)
    before = actual.perplexity(topics)
    actual.build_vocab([*topics, ["new", "a1"]], update=True)
    train_model(actual, topics)
    assert actual.perplexity(topics) < before / 2
    with pytest.raises(ValueError, match="59 words for 60 rows"):
        Word2Vec.from_torch(module, words[1:])


def test_what_an_objective_cannot_do_is_named(topics, model):
    negative = make_model(topics, negative=5)
    for method in (negative.perplexity, negative.score):
        with pytest.raises(RuntimeError, match="softmax objective"):
            method(topics)
    with pytest.raises(ValueError, match="two known words"):
        model.perplexity([["a1", "unknown"]])


@parametrize_model_options
def test_copies_train_on_to_the_same_bits(kind, topics, tmp_path):
    model = make_model(topics, **kind)
    model.save(tmp_path / "model")
    copies = [Word2Vec.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]
    for instance in [*copies, copy.deepcopy(model), model]:
        assert (type(instance), type(instance.wv)) == (Word2Vec, KeyedVectors)
        train_model(instance, topics)
        copies.append(instance)
    for instance in copies:
        assert_same_model(instance, model)


def test_stock_gensim_grows_and_trains_our_models_which_then_come_back(topics, tmp_path):
    new_sentences, kinds = make_topic_corpus(600, "xyz"), [{}, {"sg": 1}, {"hs": 1, "negative": 0}]
    for index, kind in enumerate(kinds):
        make_model(topics, **kind).save(tmp_path / f"{index}.model")
    (tmp_path / "text").write_bytes(pickle.dumps(topics + new_sentences))
    script = """
import pickle, sys
from gensim.models import Word2Vec
text = pickle.load(open("text", "rb"))
for name in ("0.model", "1.model", "2.model"):
    model = Word2Vec.load(name)
    print(model.wv.most_similar("a1")[0][0][0])
    model.build_vocab(text, update=True)
    model.train(text, total_examples=len(text), epochs=5)
    model.save(name)
assert not {"torch", "w2v_gensim"} & set(sys.modules)
"""
    assert run_python("-c", script, cwd=tmp_path).stdout.split() == ["a"] * 3
    for index in range(len(kinds)):
        model = Word2Vec.load(tmp_path / f"{index}.model")
        train_model(model, topics + new_sentences)
        assert (len(model.wv), compute_purity(model.wv)) == (90, 1)


@pytest.mark.parametrize("kind", [{}, {"sg": 1}, {"hs": 1, "negative": 0}], ids=str)
def test_a_stock_model_trains_on_without_forgetting(kind, topics, tmp_path):
    stock = make_model(topics, Stock, workers=1, epochs=20, **kind)
    stock.save(str(tmp_path / "model"))
    model = Word2Vec.load(tmp_path / "model")
    assert model.objective == ("hierarchical" if stock.hs else "negative")
    train_model(model, topics[:100], epochs=1)
    cosines = (model.wv.get_normed_vectors() * stock.wv.get_normed_vectors()).sum(1)
    assert 0.98 < cosines.min() < 1


def test_a_model_of_format_1_opens_whole(topics):
    model = Word2Vec.load(Path(__file__).parent / "data" / "format_1.model")
    assert (model.objective, len(model.loss_history), compute_purity(model.wv)) == ("softmax", 5, 1)
    assert model.torch_state["squares"]["inputs"].all()
    assert model.torch_state["pretrained"]["inputs"].all()  # The offset must not overwrite them.
    assert np.log(model.perplexity(topics)) == pytest.approx(model.loss_history[-1], abs=0.05)
    train_model(model, topics)
    assert compute_purity(model.wv) == 1


def test_a_plain_pickle_of_format_1_opens_whole(topics):
    model = pickle.loads((Path(__file__).parent / "data/format_1_hierarchical.pickle").read_bytes())
    assert (model.objective, model.hs, model.negative, model.fused) == ("hierarchical", 1, 5, None)
    assert model.torch_state["squares"].keys() == {"inputs", "outputs", "nodes"}
    train_model(model, topics)
    assert compute_purity(model.wv) == 1
    assert max(model.loss_history[5:]) < model.loss_history[0]  # It did not start again.


def test_a_later_format_is_refused(topics, tmp_path):
    model = make_model(topics)
    model.torch_state["version"] += 1
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="Upgrade"):
        Word2Vec.load(tmp_path / "model")


def test_loading_and_querying_a_model_import_neither_torch_nor_numba(model, tmp_path):
    model.save(tmp_path / "model")
    script = """
import sys
from w2v_gensim import Word2Vec
model = Word2Vec.load("model")
print(model.wv.most_similar("a1")[0][0][0], model.predict_output_word(["b1"])[0][0][0])
print(bool({"torch", "numba"} & set(sys.modules)))
"""
    assert run_python("-c", script, cwd=tmp_path).stdout.split() == ["a", "b", "False"]
