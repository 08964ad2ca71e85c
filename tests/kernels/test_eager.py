"""The torch implementation, against autograd on textbook formulas and a plain optimizer."""

import copy
from collections import Counter

import pytest
import torch
from step_cases import (
    FUSED_OBJECTIVES,
    assert_results_close,
    make_case,
    parametrize_architecture,
)
from torch.nn.functional import logsigmoid
from torch.utils._python_dispatch import TorchDispatchMode

from w2v_gensim import SkipgramSoftmax
from w2v_gensim.kernels.arguments import Parameter, StepConfig
from w2v_gensim.kernels.eager import full_softmax, step
from w2v_gensim.kernels.eager.optimizer import Gradient, apply_gradients

MODELS = [(name, skip_gram) for name in FUSED_OBJECTIVES for skip_gram in (False, True)]
MODELS.append(("softmax", False))


def iter_windows(case, tile_indices):
    """Yield each center's tile, its row, and the rows and weights of its context."""
    codes, window = case.batches.codes.tolist(), case.config.window
    sentences = (case.batches.codes & 1).cumsum(0).tolist()
    for tile in tile_indices:
        offset, length, _ = case.batches.tiles[tile].tolist()
        for i in range(offset, offset + length):
            span = range(max(i - window, 0), min(i + window + 1, len(codes)))
            if context := [j for j in span if j != i and sentences[j] == sentences[i]]:
                weights = torch.tensor([(window - abs(i - j) + 1) / window for j in context])
                weights = weights if case.config.shrink_windows else torch.ones_like(weights)
                yield tile, codes[i] >> 1, [codes[j] >> 1 for j in context], weights


def compute_loss(case, matrices, tile_indices):
    (inputs, outputs, nodes), (bias, paths), config = matrices, case.tables, case.config
    loss, total_weight = 0, 0
    for tile, center, context, weights in iter_windows(case, tile_indices):
        if config.skip_gram:
            hidden, targets, path_hidden = inputs[center], context, inputs[context]
        else:
            hidden = weights @ inputs[context] / (weights.sum() if config.average_context else 1)
            targets, path_hidden, weights = [center], hidden[None], torch.ones(1)
        candidates, scores = case.batches.candidates[tile], outputs @ hidden
        total_weight += weights.sum()
        if config.negative:
            noise = config.negative * logsigmoid(-scores[candidates]).mean()
            loss -= weights @ (logsigmoid(scores[targets]) + noise)
        elif len(candidates):
            logits = scores + bias
            partitions = torch.logaddexp(logits[targets], logits[candidates].logsumexp(0))
            loss -= weights @ (logits[targets] - partitions)
        elif len(bias):
            loss -= weights @ (scores + bias).log_softmax(0)[targets]
        if len(paths):
            path = paths[center][paths[center] >= 0]
            signs = 1 - 2 * (path & 1)
            loss -= weights @ logsigmoid(path_hidden @ nodes[path >> 1].T * signs).sum(1)
    return loss, total_weight


def apply_adagrad(parameter, gradient, learning_rate, config):
    weights, accumulators, locks = parameter
    for row, lock in enumerate(locks.expand(len(weights))):
        if lock:
            accumulators[row] += gradient[row] @ gradient[row]
            update = learning_rate * gradient[row] / (accumulators[row] + config.epsilon).sqrt()
            weights[row] -= lock * update


def run_autograd(case):
    parameters, totals = copy.deepcopy(case.parameters), torch.zeros(2)
    steps = torch.arange(len(case.batches.tiles)).split(case.config.tiles_per_step)
    for tile_indices, learning_rate in zip(steps, case.batches.learning_rates, strict=True):
        matrices = [p.weights.clone().requires_grad_() for p in parameters]
        loss, weight = compute_loss(case, matrices, tile_indices)
        totals += torch.stack([loss.detach(), weight])
        gradients = torch.autograd.grad(loss, matrices, materialize_grads=True)
        for parameter, gradient in zip(parameters, gradients, strict=True):
            apply_adagrad(parameter, gradient, learning_rate, case.config)
    return totals, parameters


@pytest.mark.parametrize(("objective", "skip_gram"), MODELS)
@pytest.mark.parametrize(
    "options",
    [{}, {"shrink_windows": False, "average_context": False, "word_count": 700, "window": 20}],
    ids=["dense", "sparse"],
)
def test_steps_equal_autograd(device, objective, skip_gram, options, monkeypatch):
    monkeypatch.setattr(full_softmax, "CPU_BLOCK_LOGITS", 1)
    case = make_case(objective, skip_gram, token_count=200, tiles_per_step=3, **options)
    expected = run_autograd(case)
    assert (expected[1][0].weights - case.parameters[0].weights).abs().max() > 0.1
    assert_results_close(case.to(device).run(), expected)


def test_counted_skip_gram_is_the_module_over_all_pairs(device):
    case = make_case("softmax", True, shrink_windows=False)
    windows = iter_windows(case, range(len(case.batches.tiles)))
    pairs = torch.tensor([(center, row) for _, center, context, _ in windows for row in context])
    module, expected = SkipgramSoftmax(40, 7), copy.deepcopy(case.parameters)
    state = {"syn0.weight": expected[0].weights, "syn1.weight": expected[1].weights}
    module.load_state_dict(state | {"syn1.bias": case.tables.bias})
    loss = module(*pairs.T) * len(pairs)
    loss.backward()
    for parameter, layer in zip(expected, (module.syn0, module.syn1), strict=False):
        apply_adagrad(parameter, layer.weight.grad, 0.5, case.config)

    parameters, tables, batches, config = case.to(device)
    counts, rows = torch.zeros(40, 40, device=device), torch.arange(40, device=device)
    full_softmax.count_pairs(counts, batches, config)
    totals = full_softmax.train_on_counts(parameters, tables.bias, counts, rows, 0.5, config)
    assert_results_close((totals, parameters), (torch.tensor([loss.item(), len(pairs)]), expected))


def test_bfloat16_products_stay_close(monkeypatch):
    case = make_case("softmax", False)
    expected = case.run()
    monkeypatch.setattr(full_softmax, "get_product_dtype", lambda _: torch.bfloat16)
    actual = case.run()
    torch.testing.assert_close(actual, expected, rtol=0.02, atol=0.01)
    assert not torch.equal(actual[1][0].weights, expected[1][0].weights)


@pytest.mark.parametrize("row_count", [5, 50], ids=["dense", "sparse"])
def test_the_update_in_numbers(row_count):
    locks = torch.ones(row_count)
    locks[2:4] = torch.tensor([0.5, 0])
    parameter = Parameter(torch.full((row_count, 2), -0.0), torch.full((row_count,), 6.0), locks)
    rows = torch.tensor([0, 0, 1, 2, 3, 4])
    values = torch.tensor([[1, 0], [2, 0], [0, 100], [3, 0], [3, 0], [torch.nan, 1]])
    config = StepConfig(False, 1, False, False, 0, 1.0, 1, 1)
    apply_gradients(parameter, [Gradient(rows, values)], 2.0, config)
    # Row 0 moves by 2 * 3 / sqrt(6 + 9 + 1). Row 1 moves by under 2. Row 2's lock halves it.
    expected = torch.tensor([[-1.5, 0], [0, -200 / 10_007**0.5], [-0.75, 0]])
    torch.testing.assert_close(parameter.weights[:3], expected)
    assert parameter.accumulators[:5].tolist() == [15, 10_006, 15, 6, 6]
    assert (parameter.weights[3:] == 0).all()
    assert parameter.weights[3:].signbit().all()


class PortabilityCheck(TorchDispatchMode):
    """Fails on float64, which MPS lacks, and on strided indices, which some kernels misread."""

    def __init__(self):
        super().__init__()
        self.calls = Counter()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        name = function.overloadpacket.__name__
        self.calls[name] += 1
        if name.startswith(("embedding", "_embedding", "index_add", "index_select", "index_copy")):
            indices = [a for a in args if isinstance(a, torch.Tensor) and not a.is_floating_point()]
            assert all(index.is_contiguous() for index in indices), name
        result = function(*args, **kwargs or {})
        assert getattr(result, "dtype", None) != torch.float64, name
        return result


@pytest.mark.parametrize(("objective", "skip_gram"), MODELS)
@pytest.mark.parametrize("word_count", [40, 5000])
def test_a_step_is_portable_and_never_synchronizes(objective, skip_gram, word_count):
    """On the meta device, reading a value, or a size that depends on one, raises."""
    case = make_case(objective, skip_gram, word_count).to("meta")
    with PortabilityCheck() as check:
        assert step.train_steps(*case).is_meta
    assert check.calls["index_add_"]
    assert case.parameters[0].weights._version > 0


def test_counting_is_portable_and_never_synchronizes():
    parameters, tables, batches, config = make_case("softmax", True).to("meta")
    counts, rows = torch.zeros(40, 40, device="meta"), torch.arange(8, device="meta")
    with PortabilityCheck():
        full_softmax.count_pairs(counts, batches, config)
        assert full_softmax.train_on_counts(
            parameters, tables.bias, counts, rows, 1, config
        ).is_meta


@parametrize_architecture
def test_the_operator_dispatches_other_devices_to_torch(skip_gram):
    assert make_case("negative", skip_gram).to("meta").run(fused=True)[0].is_meta
