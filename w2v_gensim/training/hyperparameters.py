"""Derives the optimizer's settings from a call's configuration and the size of its corpus.

`benchmarks.scoreboard` and `benchmarks.sweep` measure the effect of each constant.
"""

import math
from typing import NamedTuple

import numpy as np

from ..kernels.arguments import TILE_SIZE
from ..vectors.arrays import Array
from .config import Objective, TrainingConfig
from .tables import ObjectiveTables

GENSIM_ALPHA = 0.025  # The `alpha` that selects the default learning rate.
LEARNING_RATE = 5.0
FULL_RATE_EPOCHS, FULL_RATE_DIMENSIONS = 10, 10
# Adagrad's. With less, each of a rare word's few gradients takes a full step, which adds noise.
EPSILON = 3.0
# Without weight decay, many epochs fit noise. The logistic objectives' gradients are weaker.
SOFTMAX_WEIGHT_DECAY, LOGISTIC_WEIGHT_DECAY = 0.4, 0.12
# The tie raises word similarity. In text, more of it makes collocates neighbors and loses syntax.
TIE, MAX_TIE = 0.5, 60
RARITY_OFFSET = 8.0
MIN_OFFSET_DIMENSIONS = 32  # With fewer, losing one to the offset lowers quality.
# Large steps, weak penalties and the offset serve the long tail of rare words in a large text,
# whose `count_skew` is this or more. Even counts, as in graph walks, score higher without them.
TEXT_SKEW, MAX_COUNT_UNIFORMITY = 5, 8
SMALL_VOCABULARY = 100  # With fewer words, there is little to overfit, and penalties only bias.

CANDIDATE_COUNT = 32  # per tile. 16 lower word similarity and analogies.
MAX_CANDIDATE_COUNT = 256
EXAMPLES_PER_CANDIDATE = 20  # The most negative examples of a tile that one candidate stands for.

CHUNK_TOKENS = 1 << 21
MERGE_TOKENS = 1 << 22  # Ranks merge after each chunk, and that costs as much as 200,000 tokens.
# Ranks that start from random vectors each find another basis, unless they merge often at first.
MIN_FIRST_EPOCH_MERGES = 8
MIN_REGULARIZATION_STEPS = 5  # in a call, if the corpus has as many pages.
MIN_STEP_COUNT = 12
CPU_BATCH_SIZES = (8192, 32768)  # The range of the bound, which grows with `workers`.
MAX_DEVICE_BATCH_SIZE = 1 << 17
MAX_BATCH_PAIRS = 1 << 21  # Bounds a step's memory and duration under wide windows.
MIN_SHARD_TILES = 8  # A thread with less work in a step mostly waits for the others.


class Hyperparameters(NamedTuple):
    """The settings of the optimizer, the regularizer and the batches."""

    learning_rate: float  # Adagrad's, and so also the bound on a row's movement in one step.
    epsilon: float  # Keeps a row's first steps from being the largest possible.
    weight_decay: float
    decay_growth: float  # A further factor on the weight decay of frequent rows.
    tie: float  # The penalty on the distance between a word's input and output rows.
    rarity_offset: float
    candidate_count: int
    tiles_per_step: int
    shard_count: int
    chunk_tokens: int
    regularization_steps_per_epoch: int

    @property
    def pretrained_accumulator(self) -> float:
        """The accumulator that gives a row gensim's learning rate."""
        return (self.learning_rate / GENSIM_ALPHA) ** 2

    def get_weight_decays(self, counts: Array) -> Array:
        """Return the penalty on each row. It grows like the noise in the row's gradient, with the
        square root of its count, but stays below the signal, which grows with the count. In text,
        it grows with the fourth root, and so is stronger below a count of 100."""
        exponent = 0.5 - 0.25 / self.decay_growth**2
        factors = np.minimum(10 * self.decay_growth * (counts / 100) ** exponent, counts / 2)
        return (self.weight_decay * factors).astype(np.float32)

    def get_rarity_offsets(self, counts: Array) -> Array:
        """Return each input row's value along a direction that rare words share. It keeps their
        noisy vectors out of the neighbors of frequent words."""
        return (self.rarity_offset / counts.clip(min=1) ** 0.75).astype(np.float32)


def scale_alpha(alpha: float, first_alpha: float) -> float:
    """Return the factor on the learning rate, in a schedule that began at `first_alpha`.

    gensim's default `alpha` is low, so programs often raise it. The default rate here is already
    high, so above gensim's default it follows only the sixth root of `alpha`.
    """
    return alpha / GENSIM_ALPHA / max(first_alpha / GENSIM_ALPHA, 1) ** (5 / 6)


def compute_batch_size(token_count: float, negative: int, workers: int, is_cpu: bool) -> int:
    """Return the centers in a step, for a call that trains on `token_count` in all.

    A small corpus needs enough steps to learn, so the size grows with the square root. A GPU needs
    larger steps to outweigh the cost of launching their kernels. Negative sampling has no bias, so
    all rows share a direction whose curvature grows with `negative`, and that limits each step.
    """
    low, high = CPU_BATCH_SIZES
    limit = min(max(2048 * workers, low), high) if is_cpu else MAX_DEVICE_BATCH_SIZE
    size = (3 if is_cpu else 10) * math.sqrt(token_count) / max(negative / 3, 1)
    return int(min(size, token_count / MIN_STEP_COUNT, limit))


def derive_hyperparameters(
    config: TrainingConfig,
    epoch_tokens: float,
    sentence_length: float,
    tables: ObjectiveTables,
    radius: int,
    is_cpu: bool,
    rank_count: int,
) -> Hyperparameters:
    """Return the settings of a call.

    Args:
        config: The call's configuration.
        epoch_tokens: The tokens that one rank trains on in an epoch, after subsampling.
        sentence_length: The mean number of those tokens in a sentence.
        tables: The vocabulary's tables.
        radius: The largest distance between a center and its context.
        is_cpu: Whether the device is the CPU.
        rank_count: The number of processes that share the corpus.
    """
    # The total weight of a typical window.
    context_size: float = config.window + 1 if config.shrink_windows else 2 * config.window
    context_size = max(min(context_size, sentence_length - 1), 1)
    # Skip-gram's gradients sum that many predictions. Summing CBOW's context equals averaging it,
    # with both matrices multiplied by `scale`.
    prediction_count = context_size if config.skip_gram else 1
    scale = 1.0 if config.skip_gram or config.cbow_mean else math.sqrt(context_size)
    penalty_scale = math.sqrt(prediction_count) * scale**2
    penalty_scale *= min(math.sqrt(tables.word_count / SMALL_VOCABULARY), 1)
    count_uniformity = min(max(TEXT_SKEW / tables.count_skew, 1) ** 1.7, MAX_COUNT_UNIFORMITY)
    is_softmax, negative = config.objective.is_softmax, config.negative_count
    weight_decay = SOFTMAX_WEIGHT_DECAY if is_softmax else LOGISTIC_WEIGHT_DECAY
    tie = min(TIE / math.sqrt(prediction_count) + 8 * (count_uniformity - 1) ** 3, MAX_TIE)
    # Negative sampling learns a direction that rare words share by itself. Its gradients along that
    # direction grow with `negative` and inflate the accumulators, so it keeps a higher rate.
    has_offset = config.vector_size >= MIN_OFFSET_DIMENSIONS and not negative
    rate_divisor = count_uniformity
    if negative:  # A summed window also adds up its rows' steps along that direction.
        rate_divisor = math.sqrt(max(count_uniformity * min(5 / negative, 1), 1)) * min(scale**2, 2)
    # Large steps only add noise over many epochs, in few dimensions, or under two objectives.
    rate_divisor *= math.sqrt(
        max(config.epochs / FULL_RATE_EPOCHS, 1)
        * max(FULL_RATE_DIMENSIONS / config.vector_size, 1)
        * (config.objective.has_outputs + config.objective.has_nodes)
    )

    candidate_count = 0
    if config.objective is Objective.SAMPLED_SOFTMAX:
        candidate_count = CANDIDATE_COUNT
    elif config.objective.has_negatives:
        multiple = math.ceil(config.negative * TILE_SIZE / EXAMPLES_PER_CANDIDATE / CANDIDATE_COUNT)
        candidate_count = min(multiple * CANDIDATE_COUNT, MAX_CANDIDATE_COUNT)

    batch_size = compute_batch_size(epoch_tokens * config.epochs, negative, config.workers, is_cpu)
    tile_count = max(min(batch_size, MAX_BATCH_PAIRS // (2 * radius + 1)) // TILE_SIZE, 1)
    # An even number of shards also divides evenly over two cores, as for gensim's `workers=3`.
    shard_count = config.workers * (2 if config.workers % 2 and config.workers > 1 else 1)
    shard_count = min(shard_count, max(tile_count // (2 * MIN_SHARD_TILES) * 2, 1))
    return Hyperparameters(
        learning_rate=LEARNING_RATE / rate_divisor / scale,
        epsilon=EPSILON * prediction_count**2.5 * scale**2,
        weight_decay=weight_decay * penalty_scale,
        decay_growth=count_uniformity,
        tie=tie * penalty_scale * is_softmax,
        rarity_offset=RARITY_OFFSET / count_uniformity / scale * has_offset,
        candidate_count=candidate_count,
        tiles_per_step=tile_count - tile_count % shard_count,
        shard_count=shard_count,
        chunk_tokens=max(CHUNK_TOKENS if rank_count == 1 else MERGE_TOKENS, 64 * batch_size),
        regularization_steps_per_epoch=math.ceil(MIN_REGULARIZATION_STEPS / config.epochs),
    )
