"""The regularizer, which takes one step on a corpus's rows at least once in each epoch."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..kernels.arguments import INPUTS, NODES, OUTPUTS, Parameter
from ..parallel import map_in_threads
from ..vectors.arrays import Array
from .devices import get_block_rows, to_device
from .hyperparameters import Hyperparameters
from .sampling import TrainingCorpus
from .state import TrainingState

MAX_PRETRAINED_FRACTION = 0.05  # of the input rows. With more, no row gets the rarity offset.


class Penalties(NamedTuple):
    """The strengths for n rows of one matrix, or of the inputs and the outputs."""

    rows: Array  # [n] int64
    # [matrices, n]: the fraction of a row's count that the epoch holds, so that many small calls
    # regularize as much as one large call. It is 0 for a row that was trained elsewhere.
    count_fractions: Array
    weight_decays: Array  # [n]
    offsets: Array | None  # [n] for column 0 of the first matrix
    tie: float


def regularize(
    state: TrainingState,
    corpus: TrainingCorpus,
    paths: Array,
    hyperparameters: Hyperparameters,
    learning_rate: float,
    thread_count: int,
) -> None:
    """Regularize the rows of the corpus's words, and the nodes on their Huffman `paths`."""
    parameters, counts = state.parameters, corpus.counts * corpus.keep_probabilities
    indices = [index for index in (INPUTS, OUTPUTS) if len(parameters[index].weights)]
    count_fractions = np.minimum(corpus.occurrences / corpus.counts, 1)
    # In pretrained vectors, column 0 is a learned dimension.
    pretrained_count = np.count_nonzero(state.pretrained_masks.get(INPUTS, False))
    is_pretrained = pretrained_count > MAX_PRETRAINED_FRACTION * len(parameters[INPUTS].weights)
    has_offset = hyperparameters.rarity_offset and not is_pretrained
    offsets = hyperparameters.get_rarity_offsets(counts) if has_offset else None
    groups = [(indices, corpus.rows, counts, count_fractions, offsets, hyperparameters.tie)]
    if len(paths):
        entries = paths[corpus.rows]
        nodes, inverse = np.unique(entries[entries >= 0] >> 1, return_inverse=True)
        words = np.nonzero(entries >= 0)[0]
        totals, present = (
            np.bincount(inverse, v[words]) for v in (counts, counts * count_fractions)
        )
        groups.append(([NODES], nodes.astype(np.int64), totals, present / totals, None, 0))

    for indices, rows, counts, count_fractions, offsets, tie in groups:
        count_fractions = np.tile(count_fractions.astype(np.float32), (len(indices), 1))
        for matrix_fractions, index in zip(count_fractions, indices, strict=True):
            if index in state.pretrained_masks:
                matrix_fractions[state.pretrained_masks[index][rows]] = 0
        penalties = Penalties(
            rows, count_fractions, hyperparameters.get_weight_decays(counts), offsets, tie
        )
        group = [parameters[index] for index in indices]
        apply_penalties(group, penalties, learning_rate, hyperparameters.epsilon, thread_count)


def apply_penalties(
    parameters: list[Parameter],
    penalties: Penalties,
    learning_rate: float,
    epsilon: float,
    thread_count: int,
) -> None:
    """Apply weight decay, the tie between two matrices and the rarity offset, in place.

    The penalties follow their gradient flow at each row's own learning rate, so they cannot
    overshoot. A locked row keeps its bits, and an untrained row only gets the offset.
    """
    weights, _, locks = parameters[0]

    @torch.inference_mode()  # The mode is per thread, and the caller's tensors may be from it.
    def apply_block(block: slice) -> None:
        def load(array: Array) -> Tensor:
            return to_device(array[..., block], weights.device)

        rows, decays = load(penalties.rows), load(penalties.weight_decays)
        values = [parameter.weights.index_select(0, rows) for parameter in parameters]
        accumulators = torch.stack([p.accumulators.index_select(0, rows) for p in parameters])
        is_trained, count_fractions = accumulators > 0, load(penalties.count_fractions).clone()
        is_tied = (count_fractions * is_trained).all(0)  # A locked row is still a target.
        count_fractions[0] *= (locks.index_select(0, rows) if len(locks) > 1 else locks).clamp(
            max=1
        )
        rates = (
            accumulators.add_(epsilon).rsqrt_().mul_(count_fractions * is_trained * -learning_rate)
        )
        # A row moves `tie_fractions` of the way to the other matrix's, and is scaled by `factors`.
        tie_fractions = (rates * (2 * penalties.tie)).expm1_().mul_(is_tied * -0.5)[..., None]
        factors = rates.mul_(decays).exp_()[..., None]
        for index, parameter in enumerate(parameters):
            result = (
                values[index].lerp(values[index - 1], tie_fractions[index]).mul_(factors[index])
            )
            if index == 0 and penalties.offsets is not None:
                # The bound by the row's norm keeps the offset from dominating a small vector.
                bounds = torch.linalg.vector_norm(result[:, 1:], dim=1).mul_(0.5).clamp_(max=1)
                offsets = bounds.where(is_trained[0], 1).mul_(load(penalties.offsets))
                result[:, 0].lerp_(offsets, count_fractions[0])
            result = result.where(count_fractions[index, :, None] > 0, values[index])
            parameter.weights.index_copy_(0, rows, result)

    size = get_block_rows(weights)
    blocks = [slice(start, start + size) for start in range(0, len(penalties.rows), size)]
    map_in_threads(apply_block, blocks, thread_count)
