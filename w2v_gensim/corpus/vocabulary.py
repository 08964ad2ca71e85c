"""Which words are kept, and how they are subsampled: gensim's rules, on whole arrays."""

from collections.abc import Callable, Mapping
from itertools import compress, repeat
from typing import Any, NamedTuple

import numpy as np
from gensim.utils import keep_vocab_item

from ..errors import InvalidValueError
from ..vectors.arrays import Array
from .sentences import Word

type TrimRule = Callable[[Any, int, int], int]

ALWAYS_KEPT = 2**32 - 1  # the `sample_int` of a word that is always kept


class Selection(NamedTuple):
    words: list[Word]  # in the order of the raw counts
    counts: Array
    min_count: int  # the effective one


def select_words(
    raw: Mapping[Word, int], min_count: int, max_words: int | None, trim_rule: TrimRule | None
) -> Selection:
    """Return the words of the `raw` counts that enter the vocabulary."""
    counts = np.array(list(raw.values()) or np.zeros(0, np.int64))
    if counts.dtype.kind not in "iuf" or not (counts >= 0).all():
        raise InvalidValueError("Every word's count must be a non-negative number.")
    if max_words is not None:
        # Words tied with the first one that does not fit are dropped too.
        threshold = np.sort(counts)[-1 - max_words].item() + 1 if max_words < len(counts) else 1
        min_count = max(min_count, threshold)
    kept = counts >= min_count
    if trim_rule is not None:
        kept[:] = list(
            map(keep_vocab_item, raw, raw.values(), repeat(min_count), repeat(trim_rule))
        )
    return Selection(list(compress(raw, kept.tolist())), counts[kept], min_count)


def compute_keep_probabilities(counts: Array, sample: float | None) -> Array:
    """Return the probability that a token of each word survives subsampling."""
    if not sample:
        return np.ones(len(counts))
    threshold = sample * counts.sum() if sample < 1 else int(sample * (3 + np.sqrt(5)) / 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.fmin((np.sqrt(counts / threshold) + 1) * (threshold / counts), 1)


def build_cumulative_table(counts: Array, exponent: float, domain: int) -> Array:
    """Return the table from which stock gensim draws negative examples."""
    totals = np.cumsum(np.where(counts > 0, counts, 1) ** float(exponent))
    return np.round(totals / totals[-1:] * domain).astype(np.uint32)
