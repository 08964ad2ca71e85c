"""The vocabulary is gensim's."""

import gensim
import numpy as np
import pytest
from gensim.utils import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP
from helpers import assert_same_model, make_model, make_topic_corpus, train_model
from hypothesis import given, settings
from hypothesis import strategies as st

from w2v_gensim import Word2Vec

seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)
corpora = st.lists(st.lists(st.text("abc", min_size=1, max_size=3), max_size=30), max_size=15)


def apply_trim_rule(word, count, min_count):
    return {"a": RULE_KEEP, "b": RULE_DISCARD}.get(word[0], RULE_DEFAULT)


def get_vocabulary_table(model):
    wv = model.wv
    columns = [wv.expandos[name].tolist() for name in ("count", "sample_int") if len(wv)]
    return list(zip(wv.index_to_key, *columns, strict=True))


def compute_tree_cost(model):
    return sum(map(np.multiply, map(len, model.wv.expandos["code"]), model.wv.expandos["count"]))


@seeded
@given(
    corpora,
    st.fixed_dictionaries(
        {},
        optional={
            "min_count": st.integers(0, 3),
            "max_final_vocab": st.integers(0, 20),
            "max_vocab_size": st.integers(1, 20),
            "sample": st.sampled_from([0, 1e-5, 0.05, 1, 3]),
            "sorted_vocab": st.integers(0, 1),
            "null_word": st.integers(0, 1),
            "ns_exponent": st.sampled_from([-0.5, 0, 1]),
            "hs": st.integers(0, 1),
        },
    ),
    st.sampled_from([None, apply_trim_rule]),
    st.booleans(),
)
def test_equal_to_gensims(corpus, options, trim_rule, keep_raw_vocab):
    ours, stock = (
        cls(**{"vector_size": 2, "min_count": 1} | options)
        for cls in (Word2Vec, gensim.models.Word2Vec)
    )
    for model in (ours, stock):
        model.build_vocab(corpus, trim_rule=trim_rule, keep_raw_vocab=keep_raw_vocab)
    assert ours.wv.key_to_index == stock.wv.key_to_index
    if "sample_int" in stock.wv.expandos:
        assert get_vocabulary_table(ours) == get_vocabulary_table(stock)
    for name in ("raw_vocab", "corpus_count", "corpus_total_words", "effective_min_count"):
        assert getattr(ours, name) == getattr(stock, name)
    np.testing.assert_allclose(ours.cum_table, stock.cum_table, atol=1)
    np.testing.assert_array_equal(ours.wv.vectors, stock.wv.vectors)
    assert not len(ours.wv) or ours.estimate_memory() == stock.estimate_memory()
    if ours.hs and len(ours.wv):
        assert compute_tree_cost(ours) == compute_tree_cost(stock)


@seeded
@given(corpora.filter(any), st.lists(corpora, min_size=1, max_size=3))
def test_updates_follow_the_combined_corpus_and_keep_the_tree(first, updates):
    model = make_model(hs=1, sample=0.02)
    model.build_vocab(first)
    for update in updates:
        points = [point.tolist() for point in model.wv.expandos["point"]]
        model.build_vocab(update, update=True)
        for old, new in zip(points, model.wv.expandos["point"], strict=False):
            assert new[: len(old)].tolist() == old
    whole = make_model(cls=gensim.models.Word2Vec, sample=0.02)
    whole.build_vocab([sentence for corpus in (first, *updates) for sentence in corpus])
    assert sorted(get_vocabulary_table(model)) == sorted(get_vocabulary_table(whole))
    # Whatever instance node's odds, the words' probabilities add up to 1.
    odds = np.random.default_rng(0).random(len(model.syn1))
    paths = zip(model.wv.expandos["code"], model.wv.expandos["point"], strict=True)
    assert sum(abs(code - odds[point]).prod() for code, point in paths) == pytest.approx(1)


def test_frequencies_reports_and_dry_runs_equal_gensims():
    counts = {"a": 50, "b": 7, "c": 7, "d": 1}
    ours, stock = (cls(sample=0.1) for cls in (Word2Vec, gensim.models.Word2Vec))
    for model in (ours, stock):
        model.build_vocab_from_freq(counts, keep_raw_vocab=True, corpus_count=3)
    assert get_vocabulary_table(ours) == get_vocabulary_table(stock)
    assert ours.prepare_vocab(min_count=8, dry_run=True) == stock.prepare_vocab(
        min_count=8, dry_run=True
    )
    assert (len(ours.wv), ours.min_count, ours.corpus_count) == (3, 5, 3)


@pytest.mark.parametrize("options", [{}, {"hs": 1}])
def test_a_second_vocabulary_is_clean(options):
    first, second = make_topic_corpus(100), make_topic_corpus(100, "uvwxyz")
    model, fresh = make_model(first, **options), make_model(**options)
    model.random = np.random.RandomState(1)
    for instance in (model, fresh):
        instance.build_vocab(second)
        train_model(instance, second)
    assert_same_model(model, fresh)
    assert model.loss_history == fresh.loss_history


def test_an_update_needs_a_vocabulary():
    model = make_model()
    with pytest.raises(RuntimeError, match="without update"):
        model.build_vocab([["a"]], update=True)
    assert not len(model.wv)


def test_reset_from_shares_nothing(topics):
    other, model = make_model(topics), make_model(hs=1, negative=0)
    model.reset_from(other)
    assert get_vocabulary_table(model) == get_vocabulary_table(other)
    model.build_vocab([["new", "a1"]], update=True)
    assert train_model(model, topics) == (14400, 14400)
    assert len(other.wv.index_to_key) == len(other.wv.expandos["count"]) == 60
