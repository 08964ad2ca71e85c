"""Turns an encoded corpus into shuffled chunks of tiles, on the CPU and in parallel."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..jit import ensure_compiled
from ..kernels.arguments import TILE_SIZE
from ..parallel import map_in_threads
from ..vectors.arrays import Array
from .subsampling import SENTENCE_START, sample_pages

PAGE_TOKENS = 1 << 13  # The corpus is shuffled in pages, and then each chunk in tiles.
MIN_PAGES_PER_THREAD = 16  # Fewer take less time than starting a thread.
SCAN_TOKENS = 1 << 20


class TrainingCorpus(NamedTuple):
    """An encoded corpus, and what training needs of the n vocabulary rows that occur in it."""

    codes: Array  # int32: 2 * id, plus 1 at the start of a sentence
    sentence_count: int
    ids: Array  # [n] in the order of `rows`
    id_count: int
    rows: Array  # [n] ascending
    occurrences: Array  # [n] in this corpus
    counts: Array  # [n] in the vocabulary
    keep_probabilities: Array  # [n]

    @property
    def kept_counts(self) -> Array:
        """[n]: the expected occurrences after subsampling."""
        return self.occurrences * self.keep_probabilities


class TokenChunk(NamedTuple):
    """Subsampled tokens and their shuffled tiles, as in `kernels.arguments.Batches`."""

    codes: Array
    tiles: Array
    candidates: Array


def measure_longest_sentence(codes: Array) -> int:
    """Return the largest number of tokens in a sentence."""
    longest = last_start = 0
    for offset in range(0, len(codes), SCAN_TOKENS):
        starts = np.flatnonzero(codes[offset : offset + SCAN_TOKENS] & SENTENCE_START) + offset
        if len(starts):
            longest = max(longest, int(np.diff(starts, prepend=last_start).max()))
            last_start = int(starts[-1])
    return max(longest, len(codes) - last_start)


@dataclass(frozen=True)
class ChunkSampler:
    """Makes every kept token of a corpus a center once per epoch, with its whole window."""

    corpus: TrainingCorpus
    radius: int  # At least min(window, longest sentence - 1), and at most `window`.
    unigram_table: Array
    candidate_count: int
    chunk_tokens: int
    thread_count: int
    min_chunk_count: int = 1  # If there are as many pages.

    def count_chunks(self, rank_count: int) -> int:
        """Return the number of chunks in an epoch, which is the same for every rank."""
        share = -(-len(self.corpus.codes) // rank_count)
        return max(-(-share // self.chunk_tokens), min(self.min_chunk_count, share // PAGE_TOKENS))

    def iter_chunks(self, seed: int, rank: int = 0, rank_count: int = 1) -> Iterator[TokenChunk]:
        """Yield one rank's share of the epoch that `seed` defines."""
        corpus, random = self.corpus, np.random.default_rng(seed)
        lookup = np.zeros((corpus.id_count, 2), np.int64)
        lookup[corpus.ids, 0], lookup[corpus.ids, 1] = (
            corpus.rows,
            corpus.keep_probabilities * 2**32,
        )
        token_count, chunk_count = len(corpus.codes), self.count_chunks(rank_count)
        page_tokens = min(PAGE_TOKENS, -(-token_count // rank_count))
        starts = random.permutation(-(-token_count // page_tokens)) * page_tokens
        bounds = np.stack([starts, np.minimum(starts + page_tokens, token_count)], 1)
        for index in range(rank, chunk_count * rank_count, rank_count):
            pages = np.ascontiguousarray(bounds[index :: chunk_count * rank_count])
            yield self._sample_chunk(pages, page_tokens, lookup, seed, random)

    def _sample_chunk(
        self, pages: Array, page_tokens: int, lookup: Array, seed: int, random: np.random.Generator
    ) -> TokenChunk:
        shape = len(pages), -(-page_tokens // TILE_SIZE)
        page_size = page_tokens + 2 * self.radius + 2
        codes = np.full((len(pages), page_size), SENTENCE_START, np.int32)
        tiles = np.zeros((*shape, 3), np.int32)
        candidates = np.empty((*shape, self.candidate_count), np.int32)
        source = self.corpus.codes.view()
        source.flags.writeable = False  # Numba would compile writable arrays separately.

        constants = source, lookup, self.unigram_table, seed, self.radius, TILE_SIZE
        arrays = pages, codes, tiles, candidates
        ensure_compiled(sample_pages, *constants, *arrays)

        def sample(part: slice) -> None:
            sample_pages(*constants, *(array[part] for array in arrays))

        size = max(-(-len(pages) // self.thread_count), MIN_PAGES_PER_THREAD)
        parts = [slice(start, start + size) for start in range(0, len(pages), size)]
        map_in_threads(sample, parts, self.thread_count)
        tiles[:, :, 0] += np.arange(0, codes.size, page_size, dtype=np.int32)[:, None]
        order = random.permutation(np.flatnonzero(tiles[:, :, 1]))
        flattened = (a.reshape(shape[0] * shape[1], a.shape[2]) for a in (tiles, candidates))
        return TokenChunk(codes.ravel(), *(array.take(order, 0) for array in flattened))
