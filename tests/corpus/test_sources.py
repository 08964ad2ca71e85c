"""Counting and encoding through `CorpusSource`."""

import hashlib
import tracemalloc

import gensim
import numpy as np
import pytest
from gensim.utils import RULE_DEFAULT, RULE_KEEP
from helpers import write_corpus

from w2v_gensim import TextCorpus
from w2v_gensim.corpus import blocks, encoded, sentences, sources, splitting, text
from w2v_gensim.corpus.sources import CorpusSource

SENTENCES = [list(map(str, row)) for row in np.random.default_rng(0).zipf(1.3, (2500, 10))]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(sentences, "BATCH_TOKENS", 100)
    monkeypatch.setattr(text, "READ_CHARS", 5000)
    monkeypatch.setattr(splitting, "TASK_CHARS", 5000)
    monkeypatch.setattr(sources, "SMALL_BLOCK_TOKENS", 1000)
    monkeypatch.setattr(sources, "LARGE_BLOCK_TOKENS", 3000)
    monkeypatch.setattr(blocks, "MAX_BLOCK_WORDS", 500)
    monkeypatch.setattr(encoded, "MEMORY_BYTES", 20_000)


def assert_encodes(source, expected_sentences, words):
    key_to_index = {word: row for row, word in enumerate(words)}
    corpus = source.encode(key_to_index, workers=2)
    expected_codes = [
        2 * key_to_index.get(word, -1) + (position == 0)
        for sentence in expected_sentences
        for position, word in enumerate(sentence)
    ]
    assert corpus.codes.dtype == np.int32
    assert (2 * corpus.rows[corpus.codes >> 1] + (corpus.codes & 1)).tolist() == expected_codes
    assert corpus.compute_digest() == hashlib.sha256(np.array(expected_codes)).hexdigest()
    assert corpus.counts.tolist() == np.bincount(corpus.codes >> 1).tolist()
    assert corpus.sentence_count == len(expected_sentences)
    known_rows = corpus.rows[corpus.rows >= 0]
    assert len(set(known_rows)) == len(known_rows)


@pytest.mark.parametrize("counts_first", [False, True])
def test_encode_gives_rows_and_sentence_starts(small_blocks, counts_first):
    corpus = [[], *SENTENCES, [], ["1"], []]
    source = CorpusSource(corpus)
    if counts_first:
        source.count_words(workers=1)
    assert_encodes(source, corpus, map(str, range(50, 0, -1)))


def test_a_small_corpus_has_few_ids_in_a_large_vocabulary():
    key_to_index = {word: word for word in range(100_000)}
    corpus = CorpusSource([[99_999, -5, 7, None, 7]]).encode(key_to_index, workers=2)
    assert (corpus.rows.tolist(), corpus.counts.tolist()) == ([99_999, -1, 7], [1, 2, 2])


def test_words_with_equal_hashes_stay_distinct():
    class CollidingString(str):
        def __hash__(self):
            return 0

    words = [CollidingString("fig"), CollidingString("plum"), -1, -2, (1, 2), "", "a b"]
    assert CorpusSource([words] * 2).count_words(workers=1).counts == dict.fromkeys(words, 2)


@pytest.mark.parametrize(
    "trim_rule", [None, lambda w, *_: RULE_KEEP if "77" in w else RULE_DEFAULT]
)
@pytest.mark.parametrize("kind", ["list", "generator", "file", "one-line file", "text corpus"])
def test_max_vocab_size_gives_gensims_counts(small_blocks, tmp_path, kind, trim_rule):
    corpus = [np.ravel(SENTENCES).tolist()] if kind == "one-line file" else SENTENCES
    path = write_corpus(tmp_path / "corpus", corpus)
    reference = gensim.models.Word2Vec(max_vocab_size=300)
    token_count, _ = reference.scan_vocab(corpus_file=str(path), trim_rule=trim_rule)
    iterable = {"list": corpus, "generator": iter(corpus), "text corpus": TextCorpus(path)}.get(
        kind
    )
    source = CorpusSource.resolve(iterable, None if iterable else path)
    result = source.count_words(workers=2, max_vocab_size=300, trim_rule=trim_rule)
    assert list(result.counts.items()) == list(reference.raw_vocab.items())
    assert result[1:] == (token_count, len(corpus))
    path.unlink()  # A static source is read only once.
    assert_encodes(source, corpus, result.counts)


@pytest.mark.parametrize("kind", ["generator", "one-line file"])
def test_max_vocab_size_bounds_memory(small_blocks, tmp_path, kind):
    corpus = ([f"word{i}-{j}" for j in range(50)] for i in range(2000))
    if kind == "generator":
        source = CorpusSource(corpus)
    else:
        (tmp_path / "line").write_text(" ".join(map(" ".join, corpus)))
        source = CorpusSource.resolve(None, tmp_path / "line")
    tracemalloc.start()
    source.count_words(workers=2, max_vocab_size=100)
    encoded_corpus = source.encode({"word7-7": 0}, workers=2)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert encoded_corpus.counts.tolist() == [99_999, 1]
    assert peak_bytes < 3_000_000  # The distinct words alone take 5 MB.


def test_max_vocab_size_keeps_tokens_that_compare_by_identity():
    words = [object(), lambda: None]
    source = CorpusSource(iter([words]))
    source.count_words(workers=1, max_vocab_size=10)
    assert_encodes(source, [words], words)
