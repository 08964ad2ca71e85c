"""The textbook models as plain torch modules, and the readable definition of the mathematics."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from .errors import InvalidValueError


class _Softmax(nn.Module):
    def __init__(self, vocab_size: int, embedding_dim: int) -> None:
        """Create the input embedding `syn0` and the output layer `syn1`.

        Args:
            vocab_size: The number of words.
            embedding_dim: The number of dimensions.

        Raises:
            ValueError: An argument is below 1.
        """
        super().__init__()
        if vocab_size < 1 or embedding_dim < 1:
            raise InvalidValueError(
                f"vocab_size and embedding_dim must be 1 or more, not {vocab_size} and "
                f"{embedding_dim}."
            )
        self.syn0 = nn.Embedding(vocab_size, embedding_dim)  # W
        self.syn1 = nn.Linear(embedding_dim, vocab_size)  # W' and the bias

    def _compute_loss(self, hidden: Tensor, targets: Tensor) -> Tensor:
        return cross_entropy(self.syn1(hidden), _flatten_ids(targets).long())


class CBOWSoftmax(_Softmax):
    """Predicts a word from the mean of its context's rows."""

    def forward(self, context: Tensor, center: Tensor, mask: Tensor | None = None) -> Tensor:
        """Compute the loss of a batch.

        Args:
            context: [B, C] word ids.
            center: [B] or [B, 1] word ids.
            mask: [B, C], true or 1 where `context` holds a word. Other numbers weigh the mean.

        Returns:
            The mean negative log-likelihood of `center` given `context`.

        Raises:
            ValueError: A shape is wrong.
        """
        if context.ndim != 2:
            raise InvalidValueError(
                f"context must have the shape [B, C], not {list(context.shape)}."
            )
        if mask is None:
            return self._compute_loss(self.syn0(context).mean(1), center)
        rows = self.syn0(context.masked_fill(mask == 0, 0))  # Padding may be any number.
        weights = mask.to(rows.dtype)[:, :, None]
        sizes = weights.sum(1)
        return self._compute_loss(
            (rows * weights).sum(1) / torch.where(sizes > 0, sizes, 1), center
        )


class SkipgramSoftmax(_Softmax):
    """Predicts a word of the context from the center's row."""

    def forward(self, center: Tensor, context: Tensor) -> Tensor:
        """Compute the loss of a batch.

        Args:
            center: [B] or [B, 1] word ids.
            context: [B] or [B, 1] word ids.

        Returns:
            The mean negative log-likelihood of `context` given `center`.

        Raises:
            ValueError: A shape is wrong.
        """
        return self._compute_loss(self.syn0(_flatten_ids(center)), context)


def _flatten_ids(words: Tensor) -> Tensor:
    if words.ndim == 0 or words.shape[1:] not in ((), (1,)):
        raise InvalidValueError(
            f"Expected word ids of shape [B] or [B, 1], not {list(words.shape)}."
        )
    return words.reshape(-1)
