"""The pyarrow reader against plain Python."""

import multiprocessing
import re
import sys
import threading
from collections import Counter
from itertools import chain, groupby

import numpy as np
import pytest
from gensim.models.word2vec import LineSentence
from hypothesis import example, given, settings
from hypothesis import strategies as st

from w2v_gensim import TextCorpus, tokenize
from w2v_gensim.corpus import sources, splitting, text
from w2v_gensim.corpus.sources import CorpusSource

WHITESPACE = "".join(filter(str.isspace, map(chr, range(sys.maxunicode + 1))))
seeded = settings(max_examples=120, derandomize=True, deadline=None, database=None)
texts = st.lists(
    st.sampled_from("ab  \n\n\r")
    | st.sampled_from(WHITESPACE)
    | st.sampled_from("A語É😀\0\b\x0e\x1b!'\u2019.:^`<=_\u03a3\u0338\u0301\xad\u200b\u200d\ufeff"),
    max_size=60,
).map("".join)
sizes = st.tuples(st.integers(1, 20), st.integers(1, 30), st.integers(1, 20), st.integers(1, 3))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("splitting") / "corpus.txt"


def write_lines(path, content):
    """Write `content` after a byte-order mark and a plain first line, and return its lines."""
    content = "a b\n" + content
    path.write_bytes(content.encode("utf-8-sig"))
    return re.split(r"\r\n|\r|\n", content)


def assert_reads(corpus, sentences, content, sizes):
    extra_chars, task_chars, block_tokens, workers = sizes
    expected = [sentence for sentence in sentences if sentence]
    expected_counts = Counter(chain.from_iterable(expected))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "READ_CHARS", max(map(len, ["a", *content.split()])) + extra_chars)
        patch.setattr(splitting, "TASK_CHARS", task_chars)
        patch.setattr(sources, "LARGE_BLOCK_TOKENS", block_tokens)
        assert list(corpus) == expected
        counts, token_count, sentence_count = corpus.count_words(workers=workers)
    assert list(counts.items()) == list(expected_counts.items())
    assert (token_count, sentence_count) == (expected_counts.total(), len(expected))
    assert list(corpus) == expected  # now decoded from the token ids


@seeded
@given(texts, sizes)
def test_corpus_file_splits_as_str_split(path, content, sizes):
    lines = write_lines(path, content)
    assert_reads(CorpusSource.resolve(None, path), map(str.split, lines), content, sizes)


@seeded
@given(texts, sizes)
@example("a\u03a3.a a.\u03a3 a:\u03a3^`a", (9, 9, 9, 1))
@example("a<\u0338b =\u0301\u0338", (9, 9, 9, 1))
def test_raw_text_splits_as_tokenize(path, content, sizes):
    lines = write_lines(path, content)
    assert_reads(CorpusSource(TextCorpus(path)), map(tokenize, lines), content, sizes)


@seeded
@given(texts, sizes)
def test_paragraphs_end_at_blank_lines(path, content, sizes):
    groups = groupby(write_lines(path, content), lambda line: not line.strip())
    paragraphs = [tokenize(" ".join(lines)) for _, lines in groups]
    assert_reads(CorpusSource(TextCorpus(path, paragraphs=True)), paragraphs, content, sizes)


@seeded
@given(texts, sizes, st.integers(1, 4), st.none() | st.integers(0, 6))
def test_line_sentence_applies_length_and_limit(path, content, sizes, length, limit):
    lines = [line.split() for line in write_lines(path, content)[:limit]]
    parts = [line[i : i + length] for line in lines for i in range(0, len(line), length)]
    assert_reads(CorpusSource(LineSentence(path, length, limit)), parts, content, sizes)


def test_every_character_separates_as_in_str_split(path):
    content = "a".join(map(chr, range(0x3100)))
    expected = [line.split() for line in write_lines(path, content)]
    assert list(CorpusSource.resolve(None, path)) == expected


def count_tokens(path):
    return CorpusSource.resolve(None, path).count_words(workers=2).token_count


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_reading_works_after_a_fork(path):
    path.write_text("fig plum\n" * 1000)
    assert count_tokens(path) == 2000
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_tokens, [path]).get(timeout=60) == 2000


@pytest.mark.parametrize("error_type", [KeyboardInterrupt, MemoryError])
def test_an_error_stops_reading_and_all_threads(path, monkeypatch, error_type):
    path.write_text("fig plum\n" * 1000)
    calls = []

    def fail(*args, **kwargs):
        calls.append(threading.current_thread())
        raise error_type

    monkeypatch.setattr(text, "READ_CHARS", 10)
    monkeypatch.setattr(splitting, "TASK_CHARS", 10)
    monkeypatch.setattr(splitting, "_split_text", fail)
    with pytest.raises(error_type):
        count_tokens(path)
    assert 1 <= len(calls) <= 4
    assert not any(thread.is_alive() for thread in calls)


def test_thread_count_does_not_change_the_codes(path, monkeypatch):
    words = np.random.default_rng(0).zipf(1.5, (2000, 10))
    np.savetxt(path, words, "%d")
    monkeypatch.setattr(splitting, "TASK_CHARS", 1000)
    monkeypatch.setattr(text, "READ_CHARS", 1000)
    key_to_index = {str(word): word for word in range(100)}
    for workers in (1, 5):
        corpus = CorpusSource.resolve(None, path).encode(key_to_index, workers=workers)
        expected_rows = np.where(words < 100, words, -1).ravel()
        np.testing.assert_array_equal(corpus.rows[corpus.codes >> 1], expected_rows)
        np.testing.assert_array_equal(np.flatnonzero(corpus.codes & 1), range(0, 20_000, 10))
