"""Copies a model's state into a checkpoint and back, and identifies the call that wrote it."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import Argument, InvalidValueError
from ..training.checkpoint import Checkpoint, TrainingProgress
from .base import ModelBase
from .matrices import ensure_accumulators, ensure_writable, get_locks, get_matrix_names
from .vocabulary_tables import ALL_ROWS, get_counts, get_keep_probabilities

STARTING_WEIGHTS = "set of starting weights"

# The settings that ranks, or a checkpoint and the call that resumes it, must share.
_SHARED_SETTINGS = (
    *("vector_size", "window", "shrink_windows", "sg", "hs", "negative", "ns_exponent"),
    *("cbow_mean", "sample", "min_count", "seed", "objective", "train_count"),
)
_STATISTICS = ("loss_history", "running_training_loss", "min_alpha_yet_reached", "total_train_time")


def compute_digest(*parts: Any) -> str:
    """Return a digest of bytes and C-ordered arrays."""
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()


def compute_fingerprint(model: ModelBase, **call_values: Any) -> dict[str, Any]:
    """Return the plain values that identify a call: the model's, and `call_values`."""
    values = {name: getattr(model, name) for name in _SHARED_SETTINGS} | call_values
    keys = repr(model.wv.index_to_key).encode()
    values["vocabulary"] = compute_digest(keys, get_counts(model.wv), get_keep_probabilities(model))
    return {name: np.asarray(value).tolist() for name, value in values.items()}


def create_checkpoint(
    model: ModelBase, fingerprint: dict[str, Any], progress: TrainingProgress
) -> Checkpoint:
    """Return the model's state. It shares the model's arrays."""
    locks = get_locks(model, ALL_ROWS)
    matrices = {
        name: (
            ensure_writable(model, name),
            ensure_accumulators(model, name),
            locks if name == "inputs" else None,
        )
        for name in get_matrix_names(model)
    }
    key_reprs = list(map(repr, model.wv.index_to_key))
    statistics = {name: getattr(model, name) for name in _STATISTICS}
    return Checkpoint(
        fingerprint,
        tuple(progress),
        key_reprs,
        model.wv.expandos,
        matrices,
        statistics,
        model.torch_state["pretrained"],
        model.torch_state["signatures"],
    )


def restore_checkpoint(
    model: ModelBase,
    checkpoint: Checkpoint,
    path: Path,
    fingerprint: dict[str, Any],
    is_corpus_varying: Callable[[], bool],
) -> TrainingProgress:
    """Restore the model's state, and return the call's progress.

    A corpus that varies from pass to pass need only have the same words.

    Raises:
        ValueError: Another call wrote the checkpoint.
    """
    wv = model.wv
    keys = dict(zip(map(repr, wv.index_to_key), wv.index_to_key, strict=True))
    names = {name for name in fingerprint if checkpoint.fingerprint.get(name) != fingerprint[name]}
    if "corpus" in names and keys.keys() == set(checkpoint.key_reprs) and is_corpus_varying():
        names -= {"corpus", "vocabulary"}
    if names:
        raise InvalidValueError(
            Argument("checkpoint", str(path)),
            f" is from a call with another {', '.join(sorted(names))}. Repeat that call, or delete "
            "the file.",
        )
    wv.index_to_key, wv.expandos = [keys[key] for key in checkpoint.key_reprs], checkpoint.expandos
    wv.key_to_index = {key: row for row, key in enumerate(wv.index_to_key)}
    for name in get_matrix_names(model):
        weights, accumulators, locks = checkpoint.matrices[name]
        ensure_writable(model, name)[:], ensure_accumulators(model, name)[:] = weights, accumulators
        if locks is not None:
            wv.vectors_lockf = locks
    model.__dict__.update(checkpoint.statistics)
    model.torch_state["pretrained"] = checkpoint.pretrained_masks
    model.torch_state["signatures"] = checkpoint.signatures
    wv.norms = None
    return TrainingProgress(*checkpoint.progress)
