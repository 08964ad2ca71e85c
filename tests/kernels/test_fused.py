"""The fused kernel, against the torch implementation."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from helpers import ROOT
from step_cases import (
    FUSED_OBJECTIVES,
    assert_results_close,
    make_case,
    parametrize_architecture,
)

from w2v_gensim.kernels.arguments import Parameter
from w2v_gensim.kernels.fused import launcher, simd, workspace
from w2v_gensim.kernels.operator import train_steps

parametrize_objective = pytest.mark.parametrize("objective", FUSED_OBJECTIVES)
SHAPES = [
    {"vector_size": 1, "window": 1},
    {"vector_size": 7, "shard_count": 2, "shrink_windows": False, "average_context": False},
    {"vector_size": 100, "shard_count": 3, "window": 5, "word_count": 3000, "candidate_count": 32},
    {"vector_size": 301, "shard_count": 4, "tiles_per_step": 7, "scale": 0.1, "token_count": 300},
    {"vector_size": 16, "shard_count": 5, "window": 999, "candidate_count": 4},
    {
        "window": 999,
        "sentence_length": 10**6,
        "token_count": 1100,
        "vector_size": 3,
        "word_count": 5,
    },
    {"word_count": 1, "sentence_length": 2},
    {"sentence_length": 1},
]
parametrize_shape = pytest.mark.parametrize("shape", SHAPES, ids=map(str, range(len(SHAPES))))


@parametrize_architecture
@parametrize_objective
@parametrize_shape
def test_weights_and_loss_equal_torch(objective, skip_gram, shape):
    case = make_case(objective, skip_gram, **shape)
    assert_results_close(case.run(fused=True), case.run(fused=False))


@pytest.mark.parametrize("word_count", [2, 7, 128])
def test_full_softmax_weights_and_loss_equal_torch(word_count):
    case = make_case("softmax", False, word_count, vector_size=20, shard_count=2)
    assert_results_close(case.run(fused=True), case.run(fused=False))


@parametrize_architecture
@parametrize_objective
def test_large_logits_equal_torch(objective, skip_gram):
    case = make_case(objective, skip_gram, scale=6, tiles_per_step=100)
    (totals, parameters), expected = case.run(fused=True), case.run(fused=False)
    assert totals[0] / totals[1] > 20
    torch.testing.assert_close((totals, parameters), expected, rtol=1e-3, atol=1e-3)


@parametrize_architecture
@parametrize_objective
@pytest.mark.parametrize("fused", [False, True])
def test_nan_shows_in_the_loss_and_does_not_spread(objective, skip_gram, fused):
    case = make_case(objective, skip_gram)
    case.parameters[0].weights[3, 0] = torch.nan
    totals, parameters = case.run(fused)
    assert totals[0].isnan()
    assert sum(p.weights.isnan().sum() + p.accumulators.isnan().sum() for p in parameters) == 1


@parametrize_objective
def test_the_thread_count_changes_no_bit(objective, monkeypatch):
    case = make_case(objective, True, token_count=5000, tiles_per_step=10, shard_count=5)
    results = []
    for thread_count in range(1, 6):
        monkeypatch.setattr(launcher, "get_cpu_count", lambda count=thread_count: count)
        results.append(case.run(fused=True))
        torch.testing.assert_close(results[-1], results[0], rtol=0, atol=0)


@parametrize_architecture
@parametrize_objective
@parametrize_shape
def test_nothing_is_written_out_of_bounds(objective, skip_gram, shape, monkeypatch):
    """Each buffer has its exact size, between guard values. Float guards are NaN, so that reading
    one shows in the loss."""
    guard_size, guards = 4096, []

    def allocate_guarded(row_count, size, dtype, is_zeroed=True):
        fill = np.nan if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max
        buffer = np.full(row_count * size + 2 * guard_size, fill, dtype)
        guards.extend((part, part.copy()) for part in (buffer[:guard_size], buffer[-guard_size:]))
        buffer[guard_size:-guard_size] = 0 if is_zeroed else fill
        return buffer[guard_size:-guard_size].reshape(row_count, size)

    def copy_guarded(tensor):
        guarded = torch.from_numpy(allocate_guarded(1, tensor.numel(), np.float32))
        return guarded.view(tensor.shape).copy_(tensor)

    case = make_case(objective, skip_gram, **shape)
    expected = case.run(fused=True)
    parameters = [Parameter(*map(copy_guarded, parameter)) for parameter in case.parameters]
    monkeypatch.setattr(workspace, "allocate_aligned", allocate_guarded)
    totals = train_steps(parameters, *case[1:], True)
    assert len(guards) == 2 * (10 + len(workspace.Workspace._fields + workspace.Plan._fields))
    assert all(actual.tobytes() == original.tobytes() for actual, original in guards)
    torch.testing.assert_close((totals, parameters), expected, rtol=0, atol=0)


def set_first(value):
    return lambda tensor: tensor.flatten().index_fill(0, torch.tensor(0), value).view(tensor.shape)


@pytest.mark.parametrize(
    ("name", "corrupt"),
    [
        ("codes", set_first(80)),
        ("codes", set_first(-1)),
        ("codes", torch.Tensor.long),
        ("tiles", set_first(0)),
        ("tiles", set_first(2**31 - 1)),
        ("tiles", lambda tiles: tiles + torch.tensor([0, 64, 0], dtype=torch.int32)),
        ("tiles", lambda tiles: tiles * torch.tensor([1, 1, -1], dtype=torch.int32)),
        ("tiles", lambda tiles: tiles[1:]),
        ("candidates", set_first(40)),
        ("candidates", lambda candidates: candidates[:, :3]),
        ("learning_rates", lambda rates: rates[1:]),
        ("paths", set_first(80)),
        ("paths", lambda paths: paths[1:]),
        ("bias", lambda _: torch.zeros(3)),
        ("weights", torch.Tensor.double),
        ("weights", lambda weights: weights.T.contiguous().T),
        ("accumulators", lambda accumulators: accumulators[1:]),
        ("locks", lambda locks: locks[1:]),
    ],
)
def test_invalid_arguments_are_rejected_before_the_kernel_runs(name, corrupt, monkeypatch):
    monkeypatch.setattr(launcher, "run_thread", None)
    (inputs, *others), *groups, config = make_case("both", False)
    inputs, tables, batches = (
        group._replace(**{name: corrupt(getattr(group, name))}) if name in group._fields else group
        for group in (inputs, *groups)
    )
    with pytest.raises(ValueError, match=name):
        train_steps([inputs, *others], tables, batches, config, True)


OTHER_TARGET_SCRIPT = """
import sys
from unittest.mock import patch
import numba, pytest
lanes, features = int(sys.argv[1]), sys.argv[2]
with patch("numba.core.codegen.get_host_cpu_features", lambda: features):
    from w2v_gensim.kernels.fused import simd
assert simd.LANES == lanes
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", "-k", "equal_torch or bounds", sys.argv[3]]))
"""


def test_the_other_vector_width_and_a_generic_cpu(tmp_path):
    def run_tests(lanes, features, variables):
        variables |= {"NUMBA_CACHE_DIR": str(tmp_path / features), "OMP_NUM_THREADS": "1"}
        command = [sys.executable, "-c", OTHER_TARGET_SCRIPT, str(lanes), features, __file__]
        return subprocess.run(
            command, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True
        )

    other_width = (8, "+avx2", {}) if simd.LANES == 16 else (16, "+avx512f", {})
    targets = [other_width, (8, "generic", {"NUMBA_CPU_NAME": "generic"})]
    with ThreadPoolExecutor(2) as executor:
        for result in executor.map(lambda target: run_tests(*target), targets):
            assert result.returncode == 0, result.stdout + result.stderr
