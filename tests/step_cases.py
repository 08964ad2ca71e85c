"""Random arguments of the training step."""

import copy
from typing import NamedTuple

import numpy as np
import pytest
import torch

from w2v_gensim.corpus import huffman
from w2v_gensim.kernels.arguments import TILE_SIZE, Batches, Parameter, StepConfig, Tables
from w2v_gensim.kernels.operator import train_steps

FUSED_OBJECTIVES = ["sampled_softmax", "negative", "hierarchical", "both"]
parametrize_architecture = pytest.mark.parametrize("skip_gram", [False, True], ids=["cbow", "sg"])


class StepCase(NamedTuple):
    parameters: list[Parameter]
    tables: Tables
    batches: Batches
    config: StepConfig

    def run(self, fused=False):
        """Return the totals and the parameters after training a copy."""
        parameters = copy.deepcopy(self.parameters)
        return train_steps(parameters, *self[1:], fused), parameters

    def to(self, device):
        parameters = [Parameter(*(tensor.to(device) for tensor in p)) for p in self.parameters]
        codes, tiles, candidates, rates = self.batches
        batches = Batches(codes.to(device), tiles, candidates.to(device), rates)
        tables = Tables(*(tensor.to(device) for tensor in self.tables))
        return StepCase(parameters, tables, batches, self.config)


def make_case(
    objective,
    skip_gram,
    word_count=40,
    vector_size=7,
    token_count=500,
    sentence_length=8,
    candidate_count=8,
    scale=0.3,
    seed=0,
    **config,
):
    """Zipf-distributed text in shuffled tiles of any length, random weights and random locks."""
    random = np.random.default_rng(seed)
    defaults = {"window": 3, "shrink_windows": True, "average_context": not skip_gram}
    defaults |= {"epsilon": 1.0, "tiles_per_step": 4, "shard_count": 1}
    negative = 3 * (objective in ("negative", "both"))
    config = StepConfig(skip_gram=skip_gram, negative=negative, **defaults | config)

    rows = (word_count ** random.random(token_count)).astype(int) % word_count
    is_start = random.random(token_count) < 1 / sentence_length
    is_start[0] = True
    radius = min(config.window, np.diff([*np.flatnonzero(is_start), token_count]).max() - 1)
    codes = np.pad(2 * rows + is_start, radius + 1, constant_values=1)
    ends = np.cumsum(random.choice([1, 5, 17, 63, *[TILE_SIZE] * 4], token_count))
    bounds = np.r_[0, ends[ends < token_count], token_count]
    tiles = np.c_[bounds[:-1] + radius + 1, np.diff(bounds), np.full(len(bounds) - 1, radius)]
    candidate_count *= objective not in ("softmax", "hierarchical")
    candidates = random.integers(word_count, size=(len(tiles), candidate_count))
    rates = np.linspace(0.5, 0.1, -(-len(tiles) // config.tiles_per_step))

    def to_floats(array):
        return torch.tensor(array, dtype=torch.float32)

    def to_integers(array):
        return torch.tensor(np.ascontiguousarray(array), dtype=torch.int32)

    has_nodes, paths = objective in ("hierarchical", "both"), np.zeros((0, 0))
    if has_nodes:
        paths = huffman.build_path_matrix(*huffman.build_tree(0.62 ** np.arange(word_count) * 1e4))
    bias = random.normal(size=word_count * objective.endswith("softmax"))
    parameters = [
        Parameter(
            to_floats(random.normal(scale=scale, size=(count, vector_size))),
            to_floats(random.exponential(size=count)),
            to_floats([1] if index else random.choice([0, 0.5, 1, 1, 1], count)),
        )
        for index, count in enumerate(word_count * np.r_[1, objective != "hierarchical", has_nodes])
    ]
    integers = map(to_integers, (codes, random.permutation(tiles), candidates))
    batches = Batches(*integers, to_floats(rates))
    return StepCase(parameters, Tables(to_floats(bias), to_integers(paths)), batches, config)


def assert_results_close(actual, expected):
    """Compare two results of `StepCase.run`: the totals, weights and accumulators."""
    torch.testing.assert_close(actual, expected, rtol=2e-4, atol=2e-5, check_device=False)
