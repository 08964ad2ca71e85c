"""The softmax over the whole vocabulary, in blocks of logits that stay in cache."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.functional import embedding

from ..arguments import INPUTS, OUTPUTS, Batches, Parameter, StepConfig
from .objectives import Backpropagation
from .optimizer import Gradient, apply_gradients
from .windows import iter_window_batches, to_windows

CPU_BLOCK_LOGITS, DEVICE_BLOCK_LOGITS = 1 << 20, 1 << 26
MIN_BLOCK_ROWS = 64  # Amortizes reading the whole output matrix.
MIN_BFLOAT16_WORDS = 2048  # From here, bfloat16 saves more time than its conversions take.


def get_product_dtype(outputs: Tensor) -> torch.dtype:
    """Return bfloat16 for a large vocabulary on hardware that multiplies it, or else float32."""
    if len(outputs) < MIN_BFLOAT16_WORDS:
        return torch.float32
    if outputs.is_cuda:
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = outputs.is_cpu and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if is_native else torch.float32


def iter_log_probabilities(
    hidden: Tensor, outputs: Tensor, bias: Tensor
) -> Iterator[tuple[slice, Tensor]]:
    """Yield blocks of the rows of [n, D] `hidden`, each with its [rows, V] log-probabilities."""
    logit_count = CPU_BLOCK_LOGITS if hidden.is_cpu else DEVICE_BLOCK_LOGITS
    row_count = max(MIN_BLOCK_ROWS, logit_count // len(outputs))
    for start in range(0, len(hidden), row_count):
        block = slice(start, start + row_count)
        yield block, (hidden[block] @ outputs.T).float().add_(bias).log_softmax(1)


def backpropagate_full(
    hidden: Tensor, weights: Tensor, targets: Tensor | None, outputs: Tensor, bias: Tensor
) -> Backpropagation:
    """The softmax, where [n, D] `hidden` rows predict [n, 1] `targets` with [n, 1] `weights`.

    Without `targets`, `weights` are [n, V]: one for every word.
    """
    dtype = get_product_dtype(outputs)
    loss, d_hidden = hidden.new_zeros(()), torch.empty_like(hidden)
    d_outputs = torch.zeros_like(outputs)
    hidden, outputs = hidden.to(dtype), outputs.to(dtype)
    for block, logs in iter_log_probabilities(hidden, outputs, bias):
        block_weights = weights[block]
        loss -= (
            block_weights * (logs if targets is None else logs.gather(1, targets[block]))
        ).sum()
        d_logits = logs.exp_().mul_(block_weights.sum(1, keepdim=True))
        if targets is None:
            d_logits -= block_weights
        else:
            d_logits.scatter_add_(1, targets[block], -block_weights)
        d_logits = d_logits.to(dtype)
        d_hidden[block] = d_logits @ outputs
        d_outputs += d_logits.T @ hidden[block]
    return Backpropagation(loss, d_hidden, [Gradient(None, d_outputs)])


def count_pairs(counts: Tensor, batches: Batches, config: StepConfig) -> None:
    """Add the weight of each center-context pair in `batches` to the [V, V] `counts`."""
    for batch in iter_window_batches(batches, config):
        cells = to_windows(batch.rows) + batch.centers[..., None] * len(counts)
        counts.view(-1).scatter_add_(0, cells.flatten(), batch.pair_weights.flatten())


def train_on_counts(
    parameters: list[Parameter],
    bias: Tensor,
    counts: Tensor,
    rows: Tensor,
    learning_rate: float,
    config: StepConfig,
) -> Tensor:
    """Take one skip-gram step on all the pairs of the center words `rows`.

    Returns:
        The summed loss and the weight of its predictions.
    """
    inputs, outputs, weights = parameters[INPUTS], parameters[OUTPUTS], counts[rows]
    hidden = embedding(rows, inputs.weights)
    loss, d_hidden, d_outputs = backpropagate_full(hidden, weights, None, outputs.weights, bias)
    apply_gradients(inputs, [Gradient(rows, d_hidden)], learning_rate, config)
    apply_gradients(outputs, d_outputs, learning_rate, config)
    return torch.stack([loss, weights.sum()])
