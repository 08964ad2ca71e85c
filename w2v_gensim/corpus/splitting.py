"""Splits text into token blocks on a thread pool, with NumPy and pyarrow.

Threads split text at ASCII whitespace into pieces, and dictionary-encode them without creating
Python strings. Only the distinct pieces of a block become strings, and only those that might not
be exactly one token go through `str.split` or `tokenize`.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .blocks import Segment, TokenBlock, WordIndex
from .sentences import Word
from .strings import view_values
from .tokenization import pretokenize, tokenize

TASK_CHARS = 2_000_000  # text per task: larger hash tables fall out of the cache
MAX_DICTIONARY_BYTES = 1 << 26  # of all tasks of a block
MAX_THREADS = 8  # each holds about 20 MB, and more would wait for the serial steps


class _SplitText(NamedTuple):
    dictionary: Any  # Arrow array of the distinct pieces, in order of first appearance
    indices: NDArray[np.int32]  # piece -> index into `dictionary`
    line_breaks: NDArray[np.intp]  # newline -> number of pieces before it


class _Expansion(NamedTuple):
    """The tokens of piece `i` are `word_indices[offsets[i] : offsets[i + 1]]`."""

    offsets: NDArray[np.intp]
    word_indices: NDArray[np.int32]


def split_chunks(
    chunks: Iterable[str], *, tokenized: bool, workers: int, block_tokens: int
) -> Iterator[TokenBlock]:
    """Yield the tokens of a text in blocks. Each line that has tokens is a sentence.

    Args:
        chunks: The text, cut between words.
        tokenized: Whether to split as `str.split` does, instead of as `tokenize` does.
        workers: The maximum number of threads.
        block_tokens: The approximate number of tokens per block.
    """
    thread_count = min(max(workers, 1), MAX_THREADS)
    executor = ThreadPoolExecutor(thread_count, "w2v-gensim-reader")
    parts: list[_SplitText] = []
    is_line_start = True

    def make_segment(indices: NDArray[np.int32], line_breaks: NDArray[np.intp]) -> Segment:
        nonlocal is_line_start
        starts = np.insert(line_breaks, 0, 0) if is_line_start else line_breaks
        is_line_start = len(starts) > 0 and starts[-1] == len(indices)
        return Segment(indices, starts[np.diff(starts, append=len(indices)) > 0])

    def flush_parts() -> TokenBlock:
        words, merged_parts = _merge_parts(parts, tokenized, executor)
        parts.clear()
        return TokenBlock(words, [make_segment(*part) for part in merged_parts])

    try:
        split_text = partial(_split_text, tokenized=tokenized)
        for part in _map_lazily(executor, split_text, _join_chunks(chunks), 2 * thread_count - 1):
            parts.append(part)
            if (
                sum(len(part.indices) + len(part.line_breaks) for part in parts) >= block_tokens
                or sum(part.dictionary.nbytes for part in parts) >= MAX_DICTIONARY_BYTES
            ):
                yield flush_parts()
        if parts:
            yield flush_parts()
    finally:
        executor.shutdown(cancel_futures=True)
        pa.default_memory_pool().release_unused()


def _join_chunks(chunks: Iterable[str]) -> Iterator[str]:
    """Concatenate chunks to at least `TASK_CHARS` characters, and pad them with spaces."""
    pending, char_count = [" "], 0
    for chunk in chunks:
        pending.append(chunk)
        char_count += len(chunk)
        if char_count >= TASK_CHARS:
            yield "".join([*pending, " "])
            pending, char_count = [" "], 0
    yield "".join([*pending, " "])


def _map_lazily[T, R](
    executor: Executor, function: Callable[[T], R], items: Iterable[T], max_pending: int
) -> Iterator[R]:
    """Like `executor.map`, but with at most `max_pending` items in memory."""
    futures: deque[Future[R]] = deque()
    for item in items:
        futures.append(executor.submit(function, item))
        if len(futures) >= max_pending:
            yield futures.popleft().result()
    while futures:
        yield futures.popleft().result()


def _split_text(text: str, tokenized: bool) -> _SplitText:
    """Split a text that starts and ends with a space."""
    data = np.frombuffer(text.encode() if tokenized else pretokenize(text), np.uint8)
    # `str.split` separates at bytes 9 to 13 and 28 to 32. The subtraction wraps around.
    is_space = (data - 9 <= 4) | (data - 28 <= 4)
    offsets = np.flatnonzero(is_space[1:] != is_space[:-1])  # into data[1:]
    if not len(offsets):
        offsets = np.zeros(1, np.intp)
    # The offsets delimit pieces and whitespace in turn. Marking every second string as null gives
    # an Arrow array of the pieces without a copy, several times as fast as Arrow's own split.
    validity = b"\x55" * (len(offsets) // 8 + 1)
    buffers = list(map(pa.py_buffer, (validity, offsets.astype(np.int64, copy=False), data[1:])))
    strings = pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)
    pieces = strings.dictionary_encode()
    line_breaks = offsets.searchsorted(np.flatnonzero(data == ord("\n"))) // 2
    return _SplitText(
        pieces.dictionary, view_values(pieces.indices, np.int32)[::2].copy(), line_breaks
    )


def _merge_parts(
    parts: list[_SplitText], tokenized: bool, executor: Executor
) -> tuple[list[Word], Iterator[tuple[NDArray[np.int32], NDArray[np.intp]]]]:
    """Return the distinct tokens of `parts`, and each part's token indices and line breaks."""
    merged = pa.concat_arrays([part.dictionary for part in parts]).dictionary_encode()
    bounds = np.cumsum([len(part.dictionary) for part in parts])
    mappings = np.split(view_values(merged.indices, np.int32), bounds[:-1])
    words, expansion = _tokenize_pieces(merged.dictionary, tokenized)
    return words, executor.map(partial(_remap_part, expansion=expansion), parts, mappings)


def _tokenize_pieces(dictionary: Any, tokenized: bool) -> tuple[list[Word], _Expansion | None]:
    """Return the distinct tokens of the pieces, and None if each piece is exactly one token."""
    split: Callable[[str], list[str]] = str.split if tokenized else tokenize
    predicate = pc.string_is_ascii if tokenized else pc.ascii_is_alnum
    is_token = view_values(predicate(dictionary).cast(pa.uint8()), np.bool_)
    pieces = dictionary.to_pylist()
    if all(split(pieces[i]) == [pieces[i]] for i in np.flatnonzero(~is_token).tolist()):
        return pieces, None
    lengths = np.ones(len(pieces), np.intp)

    def iter_tokens() -> Iterator[str]:
        for index, is_single in enumerate(is_token.tolist()):
            if is_single:
                yield pieces[index]
            else:
                tokens = split(pieces[index])
                lengths[index] = len(tokens)
                yield from tokens

    word_index = WordIndex()
    word_indices = word_index.assign_ids(iter_tokens())
    return list(word_index), _Expansion(np.concatenate([[0], lengths.cumsum()]), word_indices)


def _remap_part(
    part: _SplitText, mapping: NDArray[np.int32], expansion: _Expansion | None
) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """Return a part's token indices in the block, and its line breaks counted in tokens."""
    if expansion is None:
        return mapping.take(part.indices, out=part.indices), part.line_breaks
    sources = expansion.offsets[mapping]
    lengths = (expansion.offsets[mapping + 1] - sources).take(part.indices)
    targets = np.concatenate([[0], lengths.cumsum()])
    positions = (sources.take(part.indices) - targets[:-1]).repeat(lengths)
    positions += np.arange(len(positions))
    return expansion.word_indices.take(positions), targets[part.line_breaks]
