"""The weight of every pair in an epoch, against a brute-force count."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from w2v_gensim.kernels.arguments import Batches, StepConfig
from w2v_gensim.kernels.eager.full_softmax import count_pairs
from w2v_gensim.training import sampling
from w2v_gensim.training.config import Objective
from w2v_gensim.training.sampling import ChunkSampler, TrainingCorpus, measure_longest_sentence
from w2v_gensim.training.subsampling import sample_pages
from w2v_gensim.training.tables import VocabularyStatistics, build_tables

NO_CANDIDATES = np.zeros(0, np.int32), 0


def make_corpus(lengths, ids=None, keep_probabilities=None):
    """By default, every token is a word of its own."""
    ids = np.arange(sum(lengths)) if ids is None else ids
    codes = (2 * ids).astype(np.int32)
    codes[np.cumsum(lengths) - lengths] += 1
    counts = np.bincount(ids)
    keep = np.ones(len(counts)) if keep_probabilities is None else keep_probabilities
    rows = np.arange(len(counts))
    return TrainingCorpus(codes, len(lengths), rows, len(rows), rows, counts, counts, keep)


def compute_expected_weights(lengths, window, shrink, average):
    """Average over the widths that gensim draws from."""
    sentences = np.repeat(np.arange(len(lengths)), lengths)
    distances = abs(np.subtract.outer(*[np.arange(len(sentences))] * 2))
    distances[np.not_equal.outer(sentences, sentences)] = 0
    widths = np.arange(1, window + 1) if shrink else np.array([window])
    total = np.zeros(distances.shape)
    clipped = np.unique(widths.clip(max=max(lengths)), return_counts=True)
    for width, count in zip(*clipped, strict=True):
        total += count * ((distances > 0) & (distances <= width)) / len(widths)
    return total / total.sum(1, keepdims=True).clip(min=1e-9) if average else total


def sum_epoch_weights(corpus, window, shrink, average, chunk_tokens=10**6, rank_count=1):
    radius = min(window, measure_longest_sentence(corpus.codes))
    sampler = ChunkSampler(corpus, radius, *NO_CANDIDATES, chunk_tokens, 2)
    config = StepConfig(False, window, shrink, average, 0, 0, 1, 1)
    counts = torch.zeros(corpus.id_count, corpus.id_count)
    for rank in range(rank_count):
        chunks = list(sampler.iter_chunks(7, rank, rank_count))
        assert len(chunks) == sampler.count_chunks(rank_count)
        for chunk in chunks:
            count_pairs(counts, Batches(*map(torch.from_numpy, chunk), None), config)
    return counts.numpy()


@pytest.mark.parametrize("window", [1, 5, 999])
@pytest.mark.parametrize(("shrink", "average"), [(True, False), (True, True), (False, False)])
@pytest.mark.parametrize("lengths", [[300], [2] * 100, [1, 40, 3, 150, 2, 2, 70]], ids=len)
def test_pair_weights(window, shrink, average, lengths):
    actual = sum_epoch_weights(make_corpus(lengths), window, shrink, average)
    expected = compute_expected_weights(lengths, window, shrink, average)
    np.testing.assert_allclose(actual, expected, rtol=1e-4)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.integers(1, 90), min_size=1, max_size=8),
    st.tuples(st.sampled_from([1, 2, 7, 20, 100]), st.booleans(), st.booleans()),
    st.tuples(st.integers(3, 200), st.integers(1, 3)),
    st.integers(1, 150),
    st.sampled_from([1, 0.5, 0.05]),
)
def test_no_partition_changes_a_weight_and_dropped_words_go_before_windowing(
    lengths, window_options, partition, page_tokens, kept_share
):
    is_kept = np.random.default_rng(page_tokens).random(sum(lengths)) < kept_share
    corpus = make_corpus(lengths, keep_probabilities=is_kept.astype(float))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "PAGE_TOKENS", page_tokens)
        actual = sum_epoch_weights(corpus, *window_options, *partition)
    kept_lengths = np.add.reduceat(is_kept.astype(int), np.cumsum(lengths) - lengths)
    expected = np.zeros_like(actual)
    expected[np.ix_(is_kept, is_kept)] = compute_expected_weights(kept_lengths, *window_options)
    np.testing.assert_allclose(actual, expected, rtol=1e-4)


def test_neighboring_pages_agree_on_random_subsampling(monkeypatch):
    corpus = make_corpus([300, 5, 100], keep_probabilities=np.full(405, 0.5))
    expected = sum_epoch_weights(corpus, 4, True, False)
    monkeypatch.setattr(sampling, "PAGE_TOKENS", 7)
    np.testing.assert_array_equal(sum_epoch_weights(corpus, 4, True, False), expected)


def test_radii_follow_the_sentences_and_not_the_window():
    (chunk,) = ChunkSampler(
        make_corpus([2] * 1000 + [100]), 99, *NO_CANDIDATES, 10**6, 1
    ).iter_chunks(0)
    assert sorted(chunk.tiles[:, 2]) == [1] * 31 + [99] * 2


def test_tokens_are_kept_with_their_probabilities():
    probabilities = np.array([1, 0.5, 0.01, 0])
    corpus = make_corpus([200_000], np.arange(200_000) % 4, probabilities)
    ((codes, tiles, _),) = ChunkSampler(corpus, 5, *NO_CANDIDATES, 10**6, 2).iter_chunks(0)
    rows = np.concatenate([codes[offset : offset + count] >> 1 for offset, count, _ in tiles])
    shares = np.bincount(rows, minlength=4) / 50_000
    assert shares[0] == 1
    np.testing.assert_allclose(shares, probabilities, rtol=0.15)


@pytest.mark.parametrize(
    ("objective", "exponent"), [(Objective.SAMPLED_SOFTMAX, 0.75), (Objective.NEGATIVE, -0.5)]
)
def test_candidates_are_drawn_as_often_as_the_correction_says(objective, exponent):
    counts = np.arange(1.0, 24)
    statistics = VocabularyStatistics(counts, np.ones(23), np.zeros(23), np.zeros((0, 0)))
    tables = build_tables(statistics, objective, ns_exponent=-0.5)
    corpus = make_corpus([10**6], np.zeros(10**6, int))
    (chunk,) = ChunkSampler(corpus, 1, tables.unigram_table, 8, 10**6, 2).iter_chunks(0)
    shares = np.bincount(chunk.candidates.ravel()) / chunk.candidates.size
    np.testing.assert_allclose(shares, counts**exponent / sum(counts**exponent), rtol=0.1)
    if objective.is_softmax:
        np.testing.assert_allclose(shares, np.exp(-tables.bias), rtol=0.1)


@pytest.mark.parametrize("lengths", [[1], [3, 9, 2], [2, 2, 25], [25, 1]], ids=str)
def test_the_longest_sentence_spans_blocks(lengths, monkeypatch):
    monkeypatch.setattr(sampling, "SCAN_TOKENS", 4)
    assert measure_longest_sentence(make_corpus(lengths).codes) == max(lengths)


def test_positions_past_two_to_the_31(tmp_path):
    size = 2**31 + 1000
    codes = np.asarray(np.memmap(tmp_path / "sparse", np.int32, "w+", shape=size))
    codes[-3:] = [3, 4, 6]
    codes.flags.writeable = False
    lookup, bounds = np.c_[np.arange(4), np.full(4, 2**32)], np.array([[size - 2, size]])
    shapes = (1, 6), (1, 1, 3), (1, 1, 0)
    outputs = [np.ones(shape, np.int32) for shape in shapes]
    sample_pages(codes, lookup, NO_CANDIDATES[0], 0, 1, 64, bounds, *outputs)
    assert outputs[0].tolist() == [[1, 3, 4, 6, 1, 1]]
