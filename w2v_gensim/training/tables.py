"""The constants that an objective derives from the vocabulary. They are reused between calls."""

from typing import NamedTuple

import numpy as np

from ..vectors.arrays import Array
from .config import Objective

CANDIDATE_EXPONENT = 0.75  # on the frequencies by which the sampled softmax draws
# Rounding to table entries changes a frequent word's probability by a few percent at most.
TABLE_ENTRIES_PER_WORD, MIN_TABLE_ENTRIES = 16, 1 << 14


class VocabularyStatistics(NamedTuple):
    """What training knows of each of the V words."""

    counts: Array
    keep_probabilities: Array  # that a token survives subsampling
    bias: Array  # of the softmax, for text that is not subsampled
    paths: Array  # [V, P] as in `kernels.arguments.Tables`, or [0, 0]


class ObjectiveTables(NamedTuple):
    """The tables of one objective. Those that it does not use are empty."""

    bias: Array  # [V] float32, corrected for subsampling and for candidate sampling
    unigram_table: Array  # int32 rows, each repeated in proportion to its probability of a draw
    log_draw_probabilities: Array  # [V] of the sampled softmax's candidates
    paths: Array
    word_count: int
    count_skew: float  # The mean count over the median, and at least 1.


def build_tables(
    vocabulary: VocabularyStatistics, objective: Objective, ns_exponent: float
) -> ObjectiveTables:
    """Derive the tables of `objective`, in time linear in the vocabulary's size."""
    bias, unigram_table, log_draws = np.zeros(0), np.zeros(0, np.int32), np.zeros(0)
    log_counts = np.log(vocabulary.counts)
    log_keep = np.log(vocabulary.keep_probabilities)
    if objective.is_softmax:
        bias = vocabulary.bias + log_keep
    if objective is Objective.SAMPLED_SOFTMAX:
        unigram_table, log_draws = _build_unigram_table(
            CANDIDATE_EXPONENT * (log_counts + log_keep)
        )
        bias -= log_draws  # the log-Q correction
    elif objective.has_negatives:
        unigram_table, _ = _build_unigram_table(ns_exponent * log_counts)
    skew = max(float(vocabulary.counts.mean() / np.median(vocabulary.counts)), 1)
    return ObjectiveTables(
        bias.astype(np.float32), unigram_table, log_draws, vocabulary.paths, len(log_counts), skew
    )


def _build_unigram_table(log_weights: Array) -> tuple[Array, Array]:
    """Return the table for unnormalized `log_weights`, and each row's log-probability in it."""
    weights = np.exp(log_weights - log_weights.max())
    size = max(TABLE_ENTRIES_PER_WORD * len(weights), MIN_TABLE_ENTRIES)
    repeats = np.rint(weights * (size / weights.sum())).clip(min=1).astype(np.int64)
    table = np.repeat(np.arange(len(repeats), dtype=np.int32), repeats)
    return table, np.log(repeats / len(table))
