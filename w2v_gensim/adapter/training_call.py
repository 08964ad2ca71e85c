"""One call of `train`: its epochs, callbacks and checkpoints."""

import logging
import math
import warnings
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch

from ..corpus.encoded import EncodedCorpus
from ..corpus.files import FilePath
from ..corpus.sources import CorpusSource
from ..errors import InvalidStateError, UserError
from ..jit import watch_compilation
from ..training.checkpoint import Checkpoint, TrainingProgress, read_checkpoint, write_checkpoint
from ..training.devices import configure_torch, resolve_device
from ..training.distributed import Communicator, DistributedCommunicator
from ..training.divergence import check_divergence
from ..training.hyperparameters import scale_alpha
from ..training.progress import ProgressReporter
from ..training.state import TrainingState
from ..training.trainer import Trainer
from .base import ModelBase
from .checkpoints import (
    STARTING_WEIGHTS,
    compute_digest,
    compute_fingerprint,
    create_checkpoint,
    restore_checkpoint,
)
from .matrices import get_matrix
from .settings import build_config
from .trainer_setup import bind_state, check_finite, create_trainer

logger = logging.getLogger(__name__)

# For each model whose last call stopped after writing a checkpoint: that call's fingerprint.
_interrupted: WeakKeyDictionary[ModelBase, dict[str, Any]] = WeakKeyDictionary()


class CallOptions(NamedTuple):
    """The validated arguments of `Word2Vec.train`."""

    epochs: int
    start_alpha: float | None
    end_alpha: float | None
    compute_loss: bool
    callbacks: Sequence[Any]
    checkpoint: FilePath | None
    report_delay: float


def resolve_hardware(model: ModelBase) -> tuple[torch.device, Communicator]:
    """Return the device and the ranks that the model's settings select, or raise."""
    device = resolve_device(model.device, model.distributed)
    return device, DistributedCommunicator(device) if model.distributed else Communicator()


class TrainingCall:
    """Trains a model on a corpus, once."""

    def __init__(self, model: ModelBase, source: CorpusSource, options: CallOptions) -> None:
        self._model, self._source, self._options = model, source, options
        self._device, self._communicator = resolve_hardware(model)
        self._config = build_config(model, options.epochs, self._device.type)
        self._is_leader = self._communicator.rank == 0
        self._path = None if options.checkpoint is None else Path(options.checkpoint).expanduser()
        self._encoded: EncodedCorpus | None = None
        self._trainer: Trainer | None = None
        self._word_count = 0  # of the vocabulary that the trainer was built for
        self._start_values: dict[str, Any] = {}
        self._fingerprint: dict[str, Any] = {}
        self._progress = TrainingProgress(0)

    def run(self) -> tuple[int, int]:
        """Train, and return the numbers of effective and of raw words."""
        model, options = self._model, self._options
        # These decide how many collective operations a rank makes.
        collectives = {
            "use of checkpoint": bool(self._path),
            "device type": self._device.type,
            "type of corpus": self._source.is_static,
        }
        self._communicator.check_consistency(collectives)
        model.running_training_loss = 0.0
        self._notify_callbacks("on_train_begin")
        self._progress = self._start_or_resume()
        show, interval = (
            (model.progress, options.report_delay) if self._is_leader else (False, None)
        )
        reporter = ProgressReporter(show, options.epochs, self._progress.epoch_count, interval)
        # Without an observer, the weights stay on the device for all epochs.
        needs_epoch_sync = bool(options.callbacks or self._path)
        # Each pass over a corpus that is not static may hold different rows. See `bind_state`.
        needs_epoch_sync |= self._device.type == "cpu" and not self._source.is_static
        with closing(reporter), watch_compilation(reporter.announce):
            while (epoch := self._progress.epoch_count) < options.epochs:
                self._notify_callbacks("on_epoch_begin")
                self._train_until(epoch + 1 if needs_epoch_sync else options.epochs, reporter)
                # The epoch is complete even if a callback fails, and callbacks may change weights.
                self._save_checkpoint()
                self._notify_callbacks("on_epoch_end")
                if options.callbacks:
                    self._save_checkpoint()
        self._notify_callbacks_of_end()
        if self._path and self._is_leader:
            self._path.unlink(missing_ok=True)
        _interrupted.pop(model, None)
        return self._progress.kept_word_count, self._progress.raw_word_count

    def _notify_callbacks(self, event: str) -> None:
        for callback in self._options.callbacks:
            getattr(callback, event)(self._model)
            self._model.wv.norms = None

    def _notify_callbacks_of_end(self) -> None:
        self._model.train_count += 1
        try:
            self._notify_callbacks("on_train_end")
        except BaseException:  # The checkpoint remains, so the call can be repeated.
            self._model.train_count -= bool(self._path)
            raise

    def _start_or_resume(self) -> TrainingProgress:
        """Continue from the checkpoint if there is one, and otherwise draw the call's seed."""
        model, checkpoint = self._model, self._read_checkpoint()
        is_same_object = (
            checkpoint is not None and _interrupted.get(model) == checkpoint.fingerprint
        )
        # An interrupted object has already drawn for this call.
        seed = 0 if is_same_object else int.from_bytes(model.random.bytes(8), "big")
        if self._path or self._communicator.rank_count > 1:  # Before an epoch's callbacks run.
            self._start_values = {"alpha": self._get_alpha(0), "min_alpha": self._get_alpha(1)}
            if model.seed is not None and not is_same_object:
                self._start_values[STARTING_WEIGHTS] = compute_digest(get_matrix(model, "inputs"))
        if checkpoint is None or self._path is None:
            return TrainingProgress(self._communicator.broadcast_object(seed))
        encoded = self._read_corpus()
        if is_same_object and STARTING_WEIGHTS in checkpoint.fingerprint:
            self._fingerprint[STARTING_WEIGHTS] = checkpoint.fingerprint[STARTING_WEIGHTS]

        def is_corpus_varying() -> bool:
            is_static = self._source.is_static
            return not is_static and self._encode().compute_digest() != encoded.compute_digest()

        progress = restore_checkpoint(
            model, checkpoint, self._path, self._fingerprint, is_corpus_varying
        )
        _interrupted[model] = checkpoint.fingerprint
        logger.info("continuing from %s, after epoch %i", self._path, progress.epoch_count - 1)
        return progress

    def _read_checkpoint(self) -> Checkpoint | None:
        """Return rank 0's checkpoint, or raise its error, on every rank."""
        if self._path is None:
            return None
        result: Checkpoint | Exception | None = None
        try:
            result = read_checkpoint(self._path) if self._is_leader else None
        except (UserError, OSError) as error:
            result = error
        result = self._communicator.broadcast_object(result)
        if isinstance(result, Exception):
            raise result
        return result

    def _save_checkpoint(self) -> None:
        if self._path is None:
            return
        _interrupted[self._model] = self._fingerprint
        if self._is_leader:
            checkpoint = create_checkpoint(self._model, self._fingerprint, self._progress)
            write_checkpoint(self._path, checkpoint)

    def _encode(self) -> EncodedCorpus:
        return self._source.encode(self._model.wv.key_to_index, workers=self._config.workers)

    def _read_corpus(self) -> EncodedCorpus:
        """Return the corpus of the next epoch, after checking that all ranks have the same."""
        if self._encoded is not None and self._source.is_static:
            return self._encoded
        self._encoded = self._trainer = None  # Frees the last epoch's before the next is built.
        model, encoded = self._model, self._encode()
        if not len(encoded.codes):
            raise InvalidStateError(
                "The corpus is empty. An iterator or generator is empty once it has been read: "
                "pass a new one, a list, or an object whose __iter__ starts again."
            )
        is_distributed = self._communicator.rank_count > 1
        if not self._fingerprint and (self._path or is_distributed):
            self._fingerprint = compute_fingerprint(
                model,
                epochs=self._options.epochs,
                corpus=encoded.compute_digest(),
                **self._start_values,
            )
            self._communicator.check_consistency(self._fingerprint)
        elif is_distributed:
            self._communicator.check_consistency({"corpus": encoded.compute_digest()})
        self._encoded = encoded
        return encoded

    def _get_trainer(self) -> Trainer:
        """Return the trainer of the next epoch."""
        encoded = self._read_corpus()
        if self._trainer is None or self._word_count != len(self._model.wv):
            self._word_count = len(self._model.wv)
            arguments = self._config, encoded, self._device, self._communicator
            self._trainer = create_trainer(self._model, *arguments)
        return self._trainer

    def _get_alpha(self, fraction: float) -> float:
        """Return alpha after `fraction` of the call. A callback may change the model's values."""
        model, options = self._model, self._options
        start = model.alpha if options.start_alpha is None else options.start_alpha
        end = model.min_alpha if options.end_alpha is None else options.end_alpha
        return max(end, start - (start - end) * fraction)

    def _train_until(self, stop_epoch: int, reporter: ProgressReporter) -> None:
        start_time, trainer = perf_counter(), self._get_trainer()
        is_first = self._progress.epoch_count == 0
        if is_first and not len(trainer.corpus.rows):
            warnings.warn(
                "No word of this corpus is in the vocabulary, so nothing is trained. Tokenize it "
                "as the first was, or call build_vocab(corpus, update=True) first.",
                stacklevel=4,
            )
        communicator = self._communicator if is_first else Communicator()
        with bind_state(self._model, trainer, self._device, communicator) as state:
            while True:
                self._train_epoch(trainer, state, reporter)
                self._model.total_train_time += perf_counter() - start_time
                if self._progress.epoch_count == stop_epoch:
                    return
                del trainer  # It holds the last epoch's corpus.
                start_time, trainer = perf_counter(), self._get_trainer()

    def _train_epoch(
        self, trainer: Trainer, state: TrainingState, reporter: ProgressReporter
    ) -> None:
        model, (call_seed, epoch, kept_count, raw_count) = self._model, self._progress
        seed = int(np.random.SeedSequence([call_seed, epoch]).generate_state(1, np.uint64)[0]) >> 2
        alphas = [self._get_alpha(index / self._options.epochs) for index in (epoch, epoch + 1)]
        first, last = (scale_alpha(alpha, self._get_alpha(0)) for alpha in alphas)
        token_count = len(trainer.corpus.codes)
        reporter.begin_epoch(epoch, token_count)
        try:
            with configure_torch(trainer.torch_thread_count, self._device):
                result = trainer.train_epoch(state, epoch, seed, (first, last), reporter.update)
        finally:
            model.wv.norms = None

        mean_loss = result.loss / result.prediction_weight if result.prediction_weight else math.nan
        if not math.isfinite(
            result.loss
        ):  # The step skips non-finite gradients, so find the cause.
            check_finite(model, None)
        if result.prediction_weight:
            check_divergence(mean_loss, trainer.untrained_loss)
        model.loss_history.append(mean_loss)
        if self._options.compute_loss:
            model.running_training_loss += result.loss
        model.min_alpha_yet_reached = alphas[1]
        reporter.end_epoch(result.kept_token_count, mean_loss)
        self._progress = TrainingProgress(
            call_seed, epoch + 1, kept_count + result.kept_token_count, raw_count + token_count
        )
