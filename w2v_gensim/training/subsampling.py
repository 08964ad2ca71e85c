"""Subsamples pages of an encoded corpus, cuts them into tiles and draws their candidates.

Every random choice is a hash of the seed and a position. Pages are therefore independent of each
other, and can still recover the context that lies beyond their ends.
"""

import numpy as np

from ..jit import jit, jit_entry_point
from ..vectors.arrays import Array

SENTENCE_START = 1  # The low bit of a code. Alone, it is also the code that pads a page.


@jit
def hash_counter(counter: int) -> int:
    """Return 32 random bits that depend only on `counter`: the high half of SplitMix64."""
    x = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(x >> np.uint64(32))  # type: ignore[return-value]


@jit
def subsample_range(
    out: Array, codes: Array, lookup: Array, seed: int, start: int, stop: int
) -> int:
    """Write the codes of the kept tokens in `[start, stop)` to `out`, and return their number."""
    count, pending_start = 0, 0
    for position in range(start, stop):
        code = codes[np.uint64(position)]
        row, threshold = lookup[np.uint64(code >> 1), 0], lookup[np.uint64(code >> 1), 1]
        pending_start |= code & SENTENCE_START
        out[np.uint64(count)] = 2 * row + pending_start
        is_kept = hash_counter(seed + position) < threshold
        count, pending_start = count + is_kept, pending_start & (not is_kept)
    out[count] = pending_start  # Whether the sentence ends after the last kept token.
    return count


@jit
def copy_context(
    out: Array, codes: Array, lookup: Array, seed: int, position: int, radius: int, step: int
) -> int:
    """Write up to `radius` kept tokens of one sentence to `out`, and return their number.

    The scan leaves from `position`, which is excluded, in the direction `step` of 1 or -1.
    """
    count = 0
    while count < radius and 0 <= position + step < len(codes):
        if codes[max(position, position + step)] & SENTENCE_START:
            break
        position += step
        token_id = codes[position] >> 1
        if hash_counter(seed + position) < lookup[token_id, 1]:
            out[count] = 2 * lookup[token_id, 0]
            count += 1
    return count


@jit
def measure_radius(codes: Array, start: int, stop: int, radius: int) -> int:
    """Return the longest distance, up to `radius`, within the sentences that touch a tile."""
    first, last = start, stop
    while start - first < radius and not codes[first] & SENTENCE_START:
        first -= 1
    while last - stop < radius and not codes[last] & SENTENCE_START:
        last += 1
    longest = distance = 0
    for position in range(first + 1, last):
        distance = 0 if codes[position] & SENTENCE_START else distance + 1
        longest = max(longest, distance)
        if longest >= radius:
            break
    return min(longest, radius)


@jit_entry_point
def sample_pages(
    codes: Array,
    lookup: Array,
    unigram_table: Array,
    seed: int,
    radius: int,
    tile_size: int,
    bounds: Array,
    out_codes: Array,
    out_tiles: Array,
    out_candidates: Array,
) -> None:
    """Process the pages `codes[bounds[p, 0] : bounds[p, 1]]`.

    Args:
        codes: The corpus: 2 * id, plus 1 at the start of a sentence.
        lookup: [ids, 2]: each id's row, and 2 ** 32 times the probability of keeping it.
        unigram_table: The rows to draw candidates from.
        seed: Of the epoch.
        radius: The largest distance in a window.
        tile_size: The centers in a full tile.
        bounds: [pages, 2].
        out_codes: [pages, size], filled with padding. A page's centers start at `radius + 1`.
        out_tiles: [pages, tiles, 3] zeros: the offset in the page, center count and radius.
        out_candidates: [pages, tiles, K]. Candidate k is from the k-th quantile, for less variance.
    """
    candidate_count = out_candidates.shape[2]
    for page in range(len(bounds)):
        (start, stop), out, first = bounds[page], out_codes[page], radius + 1
        end = first + subsample_range(out[first:], codes, lookup, seed, start, stop)
        if end == first:
            continue
        if not out[first] & SENTENCE_START:
            count = copy_context(out[first - 1 :: -1], codes, lookup, seed, start, radius, -1)
            out[first - count] |= SENTENCE_START
        if not out[end] & SENTENCE_START:
            count = copy_context(out[end:], codes, lookup, seed, stop - 1, radius, 1)
            out[end + count] = SENTENCE_START
        for offset in range(first, end, tile_size):
            tile, count = (offset - first) // tile_size, min(tile_size, end - offset)
            out_tiles[page, tile, 0], out_tiles[page, tile, 1] = offset, count
            out_tiles[page, tile, 2] = measure_radius(out, offset, offset + count, radius)
            counter = (start + offset - first) * candidate_count - seed
            for k in range(candidate_count):
                fraction = (k + hash_counter(counter + k) / 2**32) / candidate_count
                out_candidates[page, tile, k] = unigram_table[int(fraction * len(unigram_table))]
