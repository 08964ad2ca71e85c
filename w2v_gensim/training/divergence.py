"""Detects divergence from an epoch's loss."""

import math

import numpy as np

from ..errors import Argument, InvalidStateError
from .config import TrainingConfig
from .sampling import TrainingCorpus
from .tables import ObjectiveTables

MAX_LOSS_RATIO = 10  # of an epoch's mean loss to an untrained model's


def compute_untrained_loss(
    config: TrainingConfig, tables: ObjectiveTables, corpus: TrainingCorpus
) -> float:
    """Return about the mean loss per prediction of a model whose output rows are all zero."""
    loss = math.log(max(len(tables.bias), 2))
    if not config.objective.is_softmax:
        decision_count = (1.0 + config.negative) * config.objective.has_negatives
        if config.objective.has_nodes and len(corpus.rows):
            depths = (tables.paths[corpus.rows] >= 0).sum(1)
            decision_count += float(np.average(depths, weights=corpus.kept_counts))
        loss *= max(decision_count, 1)
    return float(loss)


def check_divergence(loss: float, untrained_loss: float) -> None:
    """Raise `RuntimeError` if an epoch's mean `loss` is NaN or far above `untrained_loss`."""
    if not loss <= MAX_LOSS_RATIO * untrained_loss:
        raise InvalidStateError(
            f"Training diverged: the mean loss is {loss:.3g}, against {untrained_loss:.3g} for an "
            "untrained model. Train a new model from smaller starting weights, or with a smaller ",
            *(Argument("alpha"), "."),
        )
