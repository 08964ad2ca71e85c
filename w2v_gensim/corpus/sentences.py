"""Validates the caller's sentences and flattens them into batches of tokens."""

import logging
from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from ..errors import Argument, InvalidTypeError

logger = logging.getLogger(__name__)

# A word is any hashable value, as in gensim: strings and integers are the usual ones.
type Word = Hashable
type Sentences = Iterable[Collection[Any]]

# Small enough that a batch's strings are still in the cache when they are looked up.
BATCH_TOKENS = 1 << 13


class Batch(NamedTuple):
    """Consecutive tokens. Those before the first start continue the previous sentence."""

    tokens: list[Word]
    starts: list[int]


def read_sentences(sentences: Sentences, *, allow_strings: bool = False) -> Iterator[Batch]:
    """Iterate once. With `allow_strings`, a string is read as its characters, with a warning."""
    tokens: list[Word] = []
    starts: list[int] = []
    has_warned = False
    for index, sentence in enumerate(sentences):
        if type(sentence) is not list:
            if not (allow_strings and isinstance(sentence, str)):
                sentence = _convert_sentence(sentence, index)
            elif not has_warned:
                has_warned = True
                # Programs and gensim's own tests look for the first sentence of this warning.
                logger.warning(
                    "Each 'sentences' item should be a list of words (usually unicode strings). "
                    "Sentence %i is a string, so its characters are counted as words.",
                    index,
                )
        starts.append(len(tokens))
        tokens += sentence
        if len(tokens) >= BATCH_TOKENS or len(starts) >= BATCH_TOKENS:
            yield Batch(tokens, starts)
            tokens, starts = [], []
    yield Batch(tokens, starts)


def _convert_sentence(sentence: Any, index: int) -> Collection[Any]:
    if isinstance(sentence, str | bytes):
        raise InvalidTypeError(
            f"sentence {index} (counting from 0) is a string, {sentence[:40]!r}, not a list of "
            "tokens. Use text.split() to train on its words or list(text) on its characters; "
            "pass a file's path as ",
            Argument("corpus_file"),
            ".",
        )
    if hasattr(sentence, "tolist"):  # NumPy, pandas, torch: plain values hash faster
        sentence = sentence.tolist()
    if not isinstance(sentence, Collection):
        raise InvalidTypeError(
            f"sentence {index} (counting from 0) is {sentence!r:.60}, not a list of tokens. "
            "Drop missing values, and make each sentence a list, tuple or array."
        )
    return sentence


def join_sentences(batches: Iterable[Batch]) -> Iterator[list[Word]]:
    """Convert batches to one list of tokens per sentence."""
    sentence: list[Word] | None = None
    for tokens, starts in batches:
        ends = [*starts, len(tokens)]
        if sentence is not None:
            sentence += tokens[: ends[0]]
        for start, end in zip(starts, ends[1:], strict=True):
            if sentence is not None:
                yield sentence
            sentence = tokens[start:end]
    if sentence is not None:
        yield sentence
