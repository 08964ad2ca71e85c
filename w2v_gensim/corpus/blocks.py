"""Dictionary-encoded blocks of tokens: what every reader produces and every encoder consumes."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Generator, Hashable, Iterable, Iterator
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InvalidTypeError
from .sentences import BATCH_TOKENS, Batch, Word, join_sentences
from .strings import encode_strings, join_strings

# Each block costs one Python lookup per distinct word, so large blocks are faster.
LARGE_BLOCK_TOKENS = 1 << 23
# For consumers that handle each token in Python, which large blocks do not speed up.
SMALL_BLOCK_TOKENS = 1 << 17
MAX_BLOCK_WORDS = 1 << 19
MAX_JOINED_BYTES = 1 << 23


class Segment(NamedTuple):
    """Consecutive tokens. Those before the first start continue the previous sentence."""

    indices: NDArray[np.int32]  # token -> index into the block's words
    starts: NDArray[np.intp]  # ascending; an empty sentence repeats the next start


class TokenBlock(NamedTuple):
    """Consecutive segments, and their distinct words in order of first appearance."""

    words: list[Word]
    segments: list[Segment]

    @property
    def token_count(self) -> int:
        return sum(len(segment.indices) for segment in self.segments)

    @property
    def sentence_count(self) -> int:
        return sum(len(segment.starts) for segment in self.segments)


class WordIndex(defaultdict[Word, int]):
    """Numbers hashable values from 0, in order of first appearance."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def assign_ids(self, words: Iterable[Word], word_count: int = -1) -> NDArray[np.int32]:
        """Return the id of each of `words`, adding those that are new."""
        return np.fromiter(map(self.__getitem__, words), np.int32, word_count)


class _CompactWordIndex(WordIndex):
    """Stores copies of strings, which are adjacent in memory and so cause fewer cache misses."""

    def __missing__(self, word: Word) -> int:
        index = self[(word + " ")[:-1] if type(word) is str else word] = len(self)
        return index


def index_batches(
    batches: Iterable[Batch], block_tokens: int, *, allow_missing: bool = False
) -> Iterator[TokenBlock]:
    """Dictionary-encode batches into blocks of about `block_tokens` tokens.

    Raises:
        InvalidTypeError: A token is unhashable or, unless `allow_missing`, None or NaN.
    """
    batches, sentence_count = yield from _index_strings(iter(batches), block_tokens)
    index, segments, token_count = _CompactWordIndex(), [], 0
    for batch in batches:
        known_count = len(index)
        try:
            indices = index.assign_ids(batch.tokens, len(batch.tokens))
        except TypeError:
            _reject_invalid_token(batch, sentence_count)
            raise
        if not allow_missing:
            new_words = list(islice(reversed(index), len(index) - known_count))
            if set(map(type, new_words)) - {str, int} and any(map(_is_missing, new_words)):
                _reject_invalid_token(batch, sentence_count)
        segments.append(Segment(indices, np.array(batch.starts, np.intp)))
        sentence_count += len(batch.starts)
        token_count += max(len(indices), len(batch.starts))
        if token_count >= block_tokens or len(index) >= MAX_BLOCK_WORDS:
            yield TokenBlock(list(index), segments)
            index, segments, token_count = _CompactWordIndex(), [], 0
    if segments:
        yield TokenBlock(list(index), segments)


def _index_strings(
    batches: Iterator[Batch], block_tokens: int
) -> Generator[TokenBlock, None, tuple[Iterable[Batch], int]]:
    """Encode the leading batches that hold only strings, in half the time of a `WordIndex`.

    Returns:
        The remaining batches, and the number of sentences before them.
    """
    data, starts, token_count, sentence_count = bytearray(), list[int](), 0, 0
    remaining: Iterable[Batch] = ()

    def flush_block() -> TokenBlock:
        words, indices = encode_strings(data)
        return TokenBlock(words, [Segment(indices, np.array(starts, np.intp))])

    for batch_index, batch in enumerate(batches):
        # A corpus of less than one batch is not worth importing pyarrow.
        is_small = batch_index == 0 and max(len(batch.tokens), len(batch.starts)) < BATCH_TOKENS
        if is_small or (joined := join_strings(batch.tokens, MAX_JOINED_BYTES)) is None:
            remaining = chain([batch], batches)
            break
        data += joined
        starts += [token_count + start for start in batch.starts]
        token_count += len(batch.tokens)
        sentence_count += len(batch.starts)
        if max(token_count, len(starts)) >= block_tokens or len(data) >= MAX_JOINED_BYTES:
            yield flush_block()
            data, starts, token_count = bytearray(), [], 0
    if data or starts:
        yield flush_block()
    return remaining, sentence_count


def _is_missing(token: object) -> bool:
    """Return whether `token` is None or differs from itself, as NaN, NaT and pandas' NA do."""
    is_equal = token == token
    return token is None or not (isinstance(is_equal, bool | np.bool_) and is_equal)


def _reject_invalid_token(batch: Batch, first_sentence_index: int) -> None:
    for position, token in enumerate(batch.tokens):
        if not isinstance(token, Hashable) or _is_missing(token):
            sentence_index = first_sentence_index + bisect_right(batch.starts, position) - 1
            raise InvalidTypeError(
                f"sentence {sentence_index} (counting from 0) holds {token!r:.60}, which cannot be "
                "a word. Make each sentence a flat list of strings or integers, with none missing."
            ) from None


def decode_segments(words: list[Word], segments: Iterable[Segment]) -> Iterator[Batch]:
    """Replace the indices of each segment by their words."""
    table = np.fromiter(words, object, len(words))
    for indices, starts in segments:
        yield Batch(table[indices].tolist(), starts.tolist())


def iter_sentences(blocks: Iterable[TokenBlock]) -> Iterator[list[Word]]:
    """Yield one list of tokens per sentence."""
    return join_sentences(batch for block in blocks for batch in decode_segments(*block))


def cut_sentences(blocks: Iterable[TokenBlock], max_length: int) -> Iterator[TokenBlock]:
    """Start a new sentence after every `max_length` tokens of a longer one."""
    last_start = 0  # of the unfinished sentence, relative to the current segment

    def cut_segment(segment: Segment) -> Segment:
        nonlocal last_start
        indices, starts = segment
        bounds = np.concatenate([[last_start], starts, [len(indices)]])
        cuts = [
            np.arange(bounds[index] + max_length, bounds[index + 1], max_length)
            for index in np.flatnonzero(np.diff(bounds) > max_length)
        ]
        if cuts:
            starts = np.sort(np.concatenate([starts, *cuts]))
        last_start = (starts[-1] if len(starts) else last_start) - len(indices)
        return Segment(indices, starts)

    return (TokenBlock(words, list(map(cut_segment, segments))) for words, segments in blocks)
