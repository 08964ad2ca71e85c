"""The typed arguments of the training step, shared by its implementations."""

from typing import NamedTuple

from torch import Tensor

TILE_SIZE = 64
"""The centers in a full tile. They share one set of candidates, so scoring is a dense product."""

CANDIDATE_MULTIPLE = 4
"""The number of candidates in a tile is a multiple of this."""

INPUTS, OUTPUTS, NODES = range(3)
"""The indices of `wv.vectors`, `syn1neg` and `syn1` among the parameters."""


class Parameter(NamedTuple):
    """A matrix and its optimizer state, updated in place. An unused matrix has no rows."""

    weights: Tensor  # [V, D] float32
    accumulators: Tensor  # [V] float32: the sum of each row's squared gradient norms
    locks: Tensor  # [V], or [1] for all rows; float32 factors on the learning rate


class Batches(NamedTuple):
    """The input of consecutive steps. Each takes `tiles_per_step` tiles, and the last the rest."""

    codes: Tensor  # [N] int32: 2 * row, plus 1 at the start of a sentence
    # [tiles, 3] int32 on the CPU: the first center's index in `codes`, the number of centers, and
    # a radius within which all their windows end, by `window` or at a sentence boundary.
    tiles: Tensor
    candidates: Tensor  # [tiles, K] int32 output rows; K = 0 without a sampled objective
    learning_rates: Tensor  # [steps] float32 on the CPU


class Tables(NamedTuple):
    """Constants that the objectives derive from the vocabulary."""

    bias: Tensor  # [V] float32 added to the softmax's logits, or [0]
    paths: Tensor  # [V, P] int32: 2 * node + code, padded with -1; [0, 0] without a Huffman tree


class StepConfig(NamedTuple):
    """The scalar arguments."""

    skip_gram: bool
    window: int
    shrink_windows: bool  # Weigh distance d by (window - d + 1) / window, and not by 1.
    average_context: bool  # Normalize the weights of a window to sum to 1.
    negative: int  # Negative examples per prediction, or 0 for a softmax.
    epsilon: float  # Added to a row's accumulator.
    tiles_per_step: int
    shard_count: int  # Fixes the fused kernel's summation order, and bounds its threads.
