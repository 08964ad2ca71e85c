"""The forward pass, backward pass and update of CBOW and skip-gram."""

from collections import defaultdict

import torch
from torch import Tensor
from torch.nn.functional import embedding

from ..arguments import INPUTS, NODES, OUTPUTS, Batches, Parameter, StepConfig, Tables
from .full_softmax import backpropagate_full
from .objectives import backpropagate_hierarchical, backpropagate_sampled
from .optimizer import Gradient, apply_gradients
from .windows import WindowBatch, iter_window_batches, to_band, to_windows


def train_steps(
    parameters: list[Parameter], tables: Tables, batches: Batches, config: StepConfig
) -> Tensor:
    """Run the steps with torch operations. See `operator.train_steps`."""
    totals = parameters[INPUTS].weights.new_zeros(2)
    backpropagate = _backpropagate_skip_gram if config.skip_gram else _backpropagate_cbow
    learning_rates = batches.learning_rates.numpy().tolist()
    for batch, rate in zip(iter_window_batches(batches, config), learning_rates, strict=True):
        gradients: defaultdict[int, list[Gradient]] = defaultdict(list)
        loss = backpropagate(gradients, batch, [p.weights for p in parameters], tables, config)
        weights = batch.pair_weights if config.skip_gram else batch.has_context
        totals += torch.stack([loss, weights.sum()])
        for index, parts in gradients.items():
            apply_gradients(parameters[index], parts, rate, config)
    return totals


def _backpropagate_cbow(
    gradients: defaultdict[int, list[Gradient]],
    batch: WindowBatch,
    weights: list[Tensor],
    tables: Tables,
    config: StepConfig,
) -> Tensor:
    """The weighted mean, or sum, of each window's input rows predicts its center."""
    band = to_band(batch.pair_weights)
    hidden = band @ embedding(batch.rows, weights[INPUTS])
    results = {}
    if batch.candidates.shape[1]:
        results[OUTPUTS] = backpropagate_sampled(
            hidden, batch, weights[OUTPUTS], tables.bias, False, config.negative
        )
    elif len(tables.bias):
        predictions = hidden.flatten(0, 1), batch.has_context.view(-1, 1)
        results[OUTPUTS] = backpropagate_full(
            *predictions, batch.centers.reshape(-1, 1), weights[OUTPUTS], tables.bias
        )
    if len(tables.paths):
        results[NODES] = backpropagate_hierarchical(
            hidden[:, :, None], batch.has_context, batch.centers, weights[NODES], tables.paths
        )
    (loss, d_hidden, _), *others = results.values()
    for other in others:
        loss, d_hidden = loss + other.loss, d_hidden + other.d_hidden.view_as(d_hidden)
    gradients.update({index: result.d_outputs for index, result in results.items()})
    gradients[INPUTS].append(Gradient(batch.rows, band.mT @ d_hidden.view_as(hidden)))
    return loss


def _backpropagate_skip_gram(
    gradients: defaultdict[int, list[Gradient]],
    batch: WindowBatch,
    weights: list[Tensor],
    tables: Tables,
    config: StepConfig,
) -> Tensor:
    """Each center's input row predicts every token in its window."""
    loss, results = weights[INPUTS].new_zeros(()), []
    if batch.candidates.shape[1]:
        hidden = embedding(batch.centers, weights[INPUTS])
        result = backpropagate_sampled(
            hidden, batch, weights[OUTPUTS], tables.bias, True, config.negative
        )
        results.append((OUTPUTS, batch.centers, result))
    if len(tables.paths):
        # Pairs are symmetric. With the center as the target, a window's predictions share a path.
        rows = to_windows(batch.rows).contiguous()
        hidden = embedding(rows, weights[INPUTS])
        result = backpropagate_hierarchical(
            hidden, batch.pair_weights, batch.centers, weights[NODES], tables.paths
        )
        results.append((NODES, rows, result))
    for index, rows, result in results:
        loss += result.loss
        gradients[index] += result.d_outputs
        gradients[INPUTS].append(Gradient(rows, result.d_hidden))
    return loss
