"""The sampled and hierarchical losses, and their gradients in the hidden and output rows."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import embedding, softplus

from .optimizer import Gradient
from .windows import WindowBatch, from_band, to_band, to_windows


class Backpropagation(NamedTuple):
    """A summed loss and its gradients."""

    loss: Tensor
    d_hidden: Tensor
    d_outputs: list[Gradient]


def backpropagate_sampled(
    hidden: Tensor,
    batch: WindowBatch,
    outputs: Tensor,
    bias: Tensor,
    skip_gram: bool,
    negative: int,
) -> Backpropagation:
    """The sampled softmax, or negative sampling if `negative` is positive, for [B, L, D] `hidden`.

    Skip-gram's targets are the tokens in each window, and CBOW's are the centers.
    """
    candidate_rows = batch.candidates
    target_rows = batch.rows if skip_gram else batch.centers
    candidates, targets = embedding(candidate_rows, outputs), embedding(target_rows, outputs)
    logits = hidden @ candidates.mT  # [B, L, K]
    if skip_gram:
        weights, scores = batch.pair_weights, from_band(hidden @ targets.mT)
    else:
        weights, scores = batch.has_context, torch.linalg.vecdot(hidden, targets)[..., None]

    if negative:  # A candidate stands for negative / K examples of each prediction.
        margins = -scores
        negative_weights = weights.sum(2, keepdim=True) * (negative / logits.shape[2])
        loss, d_logits = (
            (softplus(logits) * negative_weights).sum(),
            logits.sigmoid() * negative_weights,
        )
        d_scores = -weights * margins.sigmoid()
    else:
        logits += bias[candidate_rows][:, None]
        margins = logits.logsumexp(2, keepdim=True) - scores - to_windows(bias[target_rows])
        d_scores = -weights * margins.sigmoid()
        loss, d_logits = hidden.new_zeros(()), logits.softmax(2) * -d_scores.sum(2, keepdim=True)
    loss += (softplus(margins) * weights).sum()

    d_hidden = d_logits @ candidates
    if skip_gram:
        band = to_band(d_scores)
        d_hidden, d_targets = d_hidden.baddbmm_(band, targets), band.mT @ hidden
    else:
        d_hidden, d_targets = d_hidden.addcmul_(d_scores, targets), d_scores * hidden
    d_outputs = [Gradient(target_rows, d_targets), Gradient(candidate_rows, d_logits.mT @ hidden)]
    return Backpropagation(loss, d_hidden, d_outputs)


def backpropagate_hierarchical(
    hidden: Tensor, weights: Tensor, targets: Tensor, nodes: Tensor, paths: Tensor
) -> Backpropagation:
    """The hierarchical softmax, where [B, L, n, D] `hidden` rows predict [B, L] `targets`.

    `weights` [B, L, n] are those of the predictions.
    """
    entries = paths[targets]  # [B, L, P]
    signs = (1 - 2 * (entries & 1)) * (entries >= 0)
    # Padding has no gradient. Sending it to different rows avoids contention on a GPU.
    node_rows = (entries >> 1).where(entries >= 0, targets[..., None])
    path_nodes = embedding(node_rows, nodes)
    margins = -signs[..., None, :] * (hidden @ path_nodes.mT)  # [B, L, n, P]
    signed_weights = signs[..., None, :] * weights[..., None]
    d_logits = -signed_weights * margins.sigmoid()
    loss = (softplus(margins) * signed_weights.abs()).sum()
    return Backpropagation(loss, d_logits @ path_nodes, [Gradient(node_rows, d_logits.mT @ hidden)])
