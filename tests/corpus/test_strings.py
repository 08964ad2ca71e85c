"""Strings encoded by pyarrow against plain Python."""

from collections import Counter
from itertools import chain

import numpy as np
import pytest

from w2v_gensim.corpus import blocks
from w2v_gensim.corpus.sentences import BATCH_TOKENS
from w2v_gensim.corpus.sources import CorpusSource

WORDS = ["a", "", " ", "a b", "\n", "é", "😀", "\ud83d", "\ud83d\ude00", "\ufeff", "long" * 50]


def make_sentences():
    random = np.random.default_rng(0)
    lengths = random.integers(0, 9, BATCH_TOKENS)
    return [[WORDS[i] for i in random.integers(len(WORDS), size=length)] for length in lengths]


@pytest.mark.parametrize("block_bytes", [1, 200_000, blocks.MAX_JOINED_BYTES])
@pytest.mark.parametrize("position", [0, 5000, BATCH_TOKENS])
@pytest.mark.parametrize("token", ["plain", "a\0", "\0", b"a", 7, np.str_("subclass")])
def test_any_token_keeps_its_value_and_type(token, position, block_bytes, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_JOINED_BYTES", block_bytes)
    sentences = make_sentences()
    sentences.insert(position, ["a", token])
    source, expected = CorpusSource(iter(sentences)), Counter(chain.from_iterable(sentences))
    counts, token_count, sentence_count = source.count_words(workers=1)
    assert list(counts.items()) == list(expected.items())
    assert list(map(type, counts)) == list(map(type, expected))
    assert (token_count, sentence_count) == (expected.total(), len(sentences))
    assert list(source) == list(filter(None, sentences))


def test_many_empty_sentences_are_counted():
    assert CorpusSource([[]] * 3 * BATCH_TOKENS).count_words(workers=1) == ({}, 0, 3 * BATCH_TOKENS)


def test_an_invalid_token_after_strings_names_its_sentence():
    with pytest.raises(TypeError, match=f"sentence {BATCH_TOKENS} .* holds None"):
        CorpusSource([*make_sentences(), [None]]).count_words(workers=1)
