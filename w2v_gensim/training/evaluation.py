"""The full softmax's likelihood of held-out text."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding

from ..kernels.arguments import TILE_SIZE, Batches, StepConfig
from ..kernels.eager.full_softmax import iter_log_probabilities
from ..kernels.eager.windows import iter_window_batches, to_band, to_windows
from ..vectors.arrays import Array
from .devices import to_device
from .subsampling import SENTENCE_START

BATCH_PAIRS = 1 << 20


def compute_token_losses(
    codes: Array,
    inputs: Tensor,
    outputs: Tensor,
    bias: Tensor,
    skip_gram: bool,
    radius: int,
    cbow_mean: bool,
) -> Array:
    """Return [2, N]: each center's negative log-likelihood, and its number of predictions.

    `codes` are 2 * row, plus 1 at the start of a sentence. Windows reach `radius` tokens.
    """
    offsets = np.arange(0, len(codes), TILE_SIZE)
    columns = (
        offsets + 1,
        np.minimum(len(codes) - offsets, TILE_SIZE),
        np.full_like(offsets, radius),
    )
    tiles = torch.from_numpy(np.stack(columns, 1).astype(np.int32))
    padded = to_device(np.pad(codes, 1, constant_values=SENTENCE_START), inputs.device)
    tiles_per_step = min(BATCH_PAIRS // (TILE_SIZE * (2 * radius + 1)) + 1, 16)
    average = cbow_mean and not skip_gram
    config = StepConfig(skip_gram, radius, False, average, 0, 0, tiles_per_step, 1)
    results = [inputs.new_zeros(2, 0)]
    for batch in iter_window_batches(Batches(padded, tiles, tiles[:, :0], tiles[:0]), config):
        if skip_gram:
            hidden, weights = embedding(batch.centers, inputs), batch.pair_weights
            targets = to_windows(batch.rows)
        else:
            hidden = to_band(batch.pair_weights) @ embedding(batch.rows, inputs)
            targets, weights = batch.centers[..., None], batch.has_context
        hidden, targets, weights = (tensor.flatten(0, 1) for tensor in (hidden, targets, weights))
        for block, logs in iter_log_probabilities(hidden, outputs, bias):
            losses = -(logs.gather(1, targets[block]) * weights[block]).sum(1)
            results.append(torch.stack([losses, weights[block].sum(1)]))
    return torch.cat(results, 1)[:, : len(codes)].cpu().numpy()
