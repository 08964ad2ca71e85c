"""Builds an `EncodedCorpus` from token blocks, before or after there is a vocabulary."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import repeat
from typing import IO

import numpy as np
from numpy.typing import NDArray

from . import encoded
from .blocks import SMALL_BLOCK_TOKENS, Segment, TokenBlock, WordIndex, decode_segments
from .encoded import EncodedCorpus
from .sentences import Batch, Word


@dataclass(frozen=True)
class ScannedCorpus:
    """A corpus encoded without a vocabulary: `words[id]` is in order of first appearance."""

    corpus: EncodedCorpus
    words: list[Word]

    def apply_vocabulary(self, key_to_index: Mapping[Word, int]) -> EncodedCorpus:
        """Return the corpus with the vocabulary row of each id."""
        rows = map(key_to_index.get, self.words, repeat(-1))
        return replace(self.corpus, rows=np.fromiter(rows, np.int64, len(self.words)))

    def iter_batches(self) -> Iterator[Batch]:
        """Yield the tokens again, without empty sentences."""
        codes, size = self.corpus.codes, SMALL_BLOCK_TOKENS
        slices = (codes[start : start + size] for start in range(0, len(codes), size))
        segments = (Segment(part >> 1, np.flatnonzero(part & 1)) for part in slices)
        return decode_segments(self.words, segments)


def scan_blocks(blocks: Iterable[TokenBlock]) -> ScannedCorpus:
    """Encode a corpus and collect its words, in one pass."""
    first_words: list[Word] = []
    index = WordIndex()
    with _CodeWriter() as writer:
        for block in blocks:
            if not first_words:  # A corpus of one block needs no index.
                first_words = block.words
                writer.write(block, np.arange(len(first_words), dtype=np.int32))
            else:
                if not index:
                    index.assign_ids(first_words)
                writer.write(block, index.assign_ids(block.words))
            del block  # Free it before the next is read.
        words = list(index) or first_words
        return ScannedCorpus(writer.finish(np.full(len(words), -1)), words)


def encode_blocks(blocks: Iterable[TokenBlock], key_to_index: Mapping[Word, int]) -> EncodedCorpus:
    """Encode a corpus against a vocabulary. All unknown words share one id."""
    row_index = WordIndex()
    with _CodeWriter() as writer:
        for block in blocks:
            rows = map(key_to_index.get, block.words, repeat(-1))
            writer.write(block, row_index.assign_ids(rows, len(block.words)))
            del block
        return writer.finish(np.fromiter(row_index, np.int64, len(row_index)))


class _CodeWriter(ExitStack):
    """Accumulates codes in memory and, past `MEMORY_BYTES`, in a temporary file."""

    def __init__(self) -> None:
        super().__init__()
        self._arrays: list[NDArray[np.int32]] = []
        self._file: IO[bytes] | None = None
        self._counts = np.zeros(0, np.int64)
        self._token_count = self._sentence_count = 0

    def write(self, block: TokenBlock, ids: NDArray[np.int32]) -> None:
        """Append a block, in which `block.words[i]` has the id `ids[i]`."""
        self._sentence_count += block.sentence_count
        self._token_count += block.token_count
        if self._file is None and 4 * self._token_count > encoded.MEMORY_BYTES:
            # The file has no name, so nothing is left behind however the process ends.
            self._file = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self._file.writelines(codes.data for codes in self._arrays)
            self._arrays.clear()
        word_codes, word_counts = 2 * ids, np.zeros(len(ids), np.int64)
        for indices, starts in block.segments:
            np.add.at(word_counts, indices, 1)
            codes = word_codes.take(indices)
            codes[starts[starts < len(codes)]] |= 1
            if self._file:
                self._file.write(codes.data)
            else:
                self._arrays.append(codes)
        if (new_id_count := int(ids.max(initial=-1)) + 1 - len(self._counts)) > 0:
            self._counts = np.concatenate([self._counts, np.zeros(new_id_count, np.int64)])
        np.add.at(self._counts, ids, word_counts)

    def finish(self, rows: NDArray[np.int64]) -> EncodedCorpus:
        """Return the corpus written so far."""
        if self._file:
            self._file.flush()
            codes = np.asarray(np.memmap(self._file, np.int32, "r"))
        else:
            codes = np.concatenate([np.zeros(0, np.int32), *self._arrays])
        return EncodedCorpus(codes, self._sentence_count, self._counts, rows)
