"""Builds the trainer's inputs from a model, and checks the rows that a corpus touches."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from ..corpus.encoded import EncodedCorpus
from ..errors import Argument, InvalidValueError
from ..kernels.arguments import INPUTS
from ..training.config import TrainingConfig
from ..training.distributed import Communicator
from ..training.provenance import compute_signatures, find_pretrained_rows, find_replaced_rows
from ..training.sampling import TrainingCorpus, measure_longest_sentence
from ..training.state import ParameterArrays, TrainingState, are_rows_finite, bind_parameters
from ..training.trainer import Trainer
from ..vectors.arrays import Array
from .base import ModelBase
from .matrices import (
    MATRIX_ATTRIBUTES,
    ensure_accumulators,
    ensure_pretrained_mask,
    ensure_signatures,
    ensure_writable,
    get_locks,
    get_matrix,
    get_matrix_names,
)
from .settings import MAX_WINDOW
from .vocabulary_tables import get_counts, get_keep_probabilities, get_tables

logger = logging.getLogger(__name__)

MAX_WINDOW_WITHOUT_SCAN = 16  # Up to here, measuring the sentences would cost more than it saves.


def create_trainer(
    model: ModelBase,
    config: TrainingConfig,
    encoded: EncodedCorpus,
    device: torch.device,
    communicator: Communicator,
) -> Trainer:
    """Return a trainer for `encoded`. With cached tables, its cost does not depend on V."""
    ids = np.flatnonzero((encoded.rows >= 0) & (encoded.counts > 0))
    ids = ids[np.argsort(encoded.rows[ids])]
    rows = encoded.rows[ids].astype(np.int64)
    statistics = (
        encoded.counts[ids],
        get_counts(model.wv, rows),
        get_keep_probabilities(model, rows),
    )
    corpus = TrainingCorpus(
        encoded.codes, encoded.sentence_count, ids, len(encoded.rows), rows, *statistics
    )
    radius = resolve_radius(config.window, encoded.codes)
    return Trainer(config, get_tables(model, config, rows), corpus, radius, device, communicator)


def resolve_radius(window: int, codes: Array) -> int:
    """Return a bound, at most `window`, on the distance between a center and its context.

    Raises:
        ValueError: A window would reach further than `MAX_WINDOW`.
    """
    if window <= MAX_WINDOW_WITHOUT_SCAN:
        return window
    longest = measure_longest_sentence(codes)
    if min(window, longest - 1) > MAX_WINDOW:
        raise InvalidValueError(
            Argument("window", window),
            f" on a sentence of {longest:,} tokens exceeds the limit of {MAX_WINDOW:,} context "
            "tokens on each side. Pass a smaller window, or split the sentence.",
        )
    return max(min(window, longest - 1), 1)


@contextmanager
def bind_state(
    model: ModelBase, trainer: Trainer, device: torch.device, communicator: Communicator
) -> Iterator[TrainingState]:
    """Yield rank 0's state on `device`. However the block ends, the model is current.

    On the CPU, the block may train only the input rows of the trainer's corpus. Another device
    copies whole matrices in any case, so there it may train any row.
    """
    rows = trainer.corpus.rows if device.type == "cpu" else np.arange(len(model.wv))
    arrays = _prepare_arrays(model, trainer, rows)
    stored = communicator.broadcast_object(model.torch_state["pretrained"])
    model.torch_state["pretrained"] = stored
    names = enumerate(MATRIX_ATTRIBUTES)
    masks = {index: ensure_pretrained_mask(model, name) for index, name in names if name in stored}
    try:
        with bind_parameters(arrays, device) as parameters:
            for weights, accumulators, _ in parameters:
                communicator.broadcast(weights)
                communicator.broadcast(accumulators)
            yield TrainingState(parameters, masks)
    finally:
        ensure_signatures(model)[rows] = compute_signatures(arrays[INPUTS].weights, rows)


def _reset_replaced_rows(model: ModelBase, rows: Array) -> None:
    """Delete the optimizer state of those of the input `rows` that were overwritten."""
    weights, signatures = get_matrix(model, "inputs"), ensure_signatures(model)
    replaced = find_replaced_rows(weights, signatures, rows)
    if not len(replaced):
        return
    if 2 * len(replaced) > len(rows):
        replaced = find_replaced_rows(weights, signatures, np.arange(len(weights)))
    logger.info("resetting the optimizer state of %i overwritten vectors", len(replaced))
    ensure_accumulators(model, "inputs")[replaced] = signatures[replaced] = 0
    if "inputs" in model.torch_state["pretrained"]:
        ensure_pretrained_mask(model, "inputs")[replaced] = False
    if 2 * len(replaced) > len(weights):  # The other matrices may be from another model too.
        for name in get_matrix_names(model)[1:]:
            model.torch_state["squares"].pop(name, None)
            model.torch_state["pretrained"].pop(name, None)


def _prepare_arrays(model: ModelBase, trainer: Trainer, rows: Array) -> list[ParameterArrays]:
    """Return the step's three parameters, ready to be trained in place.

    Raises:
        ValueError: A row or a lock of the corpus's words is invalid.
    """
    names, arrays = get_matrix_names(model), []
    unlocked, locks = np.ones(1, np.float32), get_locks(model, trainer.corpus.rows)
    check_finite(model, trainer.corpus.rows)
    _reset_replaced_rows(model, rows)
    for name in MATRIX_ATTRIBUTES:
        if name not in names:
            empty = np.zeros((0, model.wv.vector_size), np.float32)
            arrays.append(ParameterArrays(empty, np.zeros(0, np.float32), unlocked))
            continue
        has_state = len(model.torch_state["squares"].get(name, ())) == len(model.wv)
        weights, accumulators = ensure_writable(model, name), ensure_accumulators(model, name)
        arrays.append(
            ParameterArrays(weights, accumulators, locks if name == "inputs" else unlocked)
        )
        # Candidates and nodes are not among the corpus's rows, so new state is set for all rows.
        checked_rows = rows if has_state else np.arange(len(weights))
        if len(pretrained_rows := find_pretrained_rows(weights, accumulators, checked_rows)):
            accumulators[pretrained_rows] = trainer.hyperparameters.pretrained_accumulator
            ensure_pretrained_mask(model, name)[pretrained_rows] = True
    return arrays


def check_finite(model: ModelBase, rows: Array | None) -> None:
    """Raise `ValueError` if `rows` of a matrix, or any rows for None, hold NaN or infinity."""
    for name in get_matrix_names(model):
        if not are_rows_finite(get_matrix(model, name), rows):
            raise InvalidValueError(
                f"{MATRIX_ATTRIBUTES[name]} holds NaN or infinity. Replace those rows."
            )
