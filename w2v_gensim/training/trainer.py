"""Runs epochs: regularization, sampling, training steps and the synchronization of ranks."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..kernels.arguments import TILE_SIZE, Batches, StepConfig, Tables
from ..kernels.eager.full_softmax import count_pairs, train_on_counts
from ..kernels.operator import train_steps
from ..parallel import get_cpu_count
from .config import AUTO_EXACT_WORDS, Objective, TrainingConfig
from .devices import to_device
from .distributed import Communicator
from .divergence import compute_untrained_loss
from .hyperparameters import MIN_FIRST_EPOCH_MERGES, derive_hyperparameters
from .regularization import regularize
from .sampling import ChunkSampler, TokenChunk, TrainingCorpus
from .state import TrainingState
from .tables import ObjectiveTables

# Multiply-adds per thread in one call of the operator. It cannot be interrupted, so it stays short.
MAX_MULTIPLY_ADDS_PER_CALL = 6 * 10**9


class EpochResult(NamedTuple):
    """Totals over all ranks."""

    loss: float
    prediction_weight: float
    kept_token_count: int


class _Epoch(NamedTuple):
    epoch_index: int
    seed: int
    first_learning_rate: float
    last_learning_rate: float
    report_progress: Callable[[float], None]

    def get_learning_rate(self, fraction: float) -> float:
        return (1 - fraction) * self.first_learning_rate + fraction * self.last_learning_rate


class Trainer:
    """Trains on one corpus. Its methods run under `configure_torch(trainer.torch_thread_count)`."""

    def __init__(
        self,
        config: TrainingConfig,
        tables: ObjectiveTables,
        corpus: TrainingCorpus,
        radius: int,
        device: torch.device,
        communicator: Communicator,
    ) -> None:
        """`radius` is at least min(window, longest sentence - 1), and at most `config.window`."""
        self._config, self.corpus, self._radius = config, corpus, radius
        self._device, self._communicator = device, communicator
        self._paths = tables.paths
        self._tables = Tables(to_device(tables.bias, device), to_device(tables.paths, device))
        kept_token_count = float(corpus.kept_counts.sum())
        self._epoch_tokens = max(kept_token_count / communicator.rank_count, 1)
        sentence_length = kept_token_count / max(corpus.sentence_count, 1)
        self.hyperparameters = hyperparameters = derive_hyperparameters(
            config,
            self._epoch_tokens,
            sentence_length,
            tables,
            radius,
            device.type == "cpu",
            communicator.rank_count,
        )
        self._thread_count = min(config.workers, get_cpu_count())
        self._sampler = ChunkSampler(
            corpus,
            radius,
            tables.unigram_table,
            hyperparameters.candidate_count,
            hyperparameters.chunk_tokens,
            self._thread_count,
            hyperparameters.regularization_steps_per_epoch,
        )
        self._step_config = StepConfig(
            skip_gram=config.skip_gram,
            window=config.window,
            shrink_windows=config.shrink_windows,
            average_context=config.cbow_mean and not config.skip_gram,
            negative=config.negative_count,
            epsilon=hyperparameters.epsilon,
            tiles_per_step=hyperparameters.tiles_per_step,
            shard_count=hyperparameters.shard_count,
        )
        self.untrained_loss = compute_untrained_loss(config, tables, corpus)
        # Subtracting the log of each target's expected draws estimates the full softmax's loss.
        self._loss_offset = 0.0
        if len(tables.log_draw_probabilities) and len(corpus.rows):
            log_draws = tables.log_draw_probabilities[corpus.rows]
            mean = np.average(log_draws, weights=corpus.kept_counts)
            self._loss_offset = -float(mean) - math.log(hyperparameters.candidate_count + 1)
        # OpenMP's threads spin while they wait, so the default objective never starts them.
        is_single_threaded = config.fused or 0 < len(tables.bias) <= AUTO_EXACT_WORDS
        self.torch_thread_count = (
            1 if is_single_threaded or device.type != "cpu" else self._thread_count
        )
        if config.objective is not Objective.SOFTMAX:
            self.torch_thread_count = min(self.torch_thread_count, hyperparameters.shard_count)

    def train_epoch(
        self,
        state: TrainingState,
        epoch_index: int,
        seed: int,
        alpha_scales: tuple[float, float],
        report_progress: Callable[[float], None],
    ) -> EpochResult:
        """Train one epoch in place.

        Args:
            state: The parameters, on the trainer's device.
            epoch_index: The number of earlier epochs in the call.
            seed: The same on every rank, from 0 to 2 ** 62.
            alpha_scales: The factors on the learning rate at the start and the end of the epoch.
            report_progress: Called with the completed fraction of the epoch.
        """
        first, last = (scale * self.hyperparameters.learning_rate for scale in alpha_scales)
        epoch = _Epoch(epoch_index, seed, first, last, report_progress)
        train = self._train_on_counts if self._config.trains_on_counts else self._train_on_windows
        totals, kept_token_count = train(state, epoch)
        loss, weight = torch.stack(totals).cpu().double().sum(0).tolist() if totals else (0.0, 0.0)
        result = EpochResult(loss + self._loss_offset * weight, weight, kept_token_count)
        results = self._communicator.all_gather_object(result)
        return EpochResult(*map(sum, zip(*results, strict=True)))

    def _train_on_windows(self, state: TrainingState, epoch: _Epoch) -> tuple[list[Tensor], int]:
        """Return the totals of each operator call, and the number of kept tokens."""
        rank, rank_count = self._communicator.rank, self._communicator.rank_count
        sampler, totals, kept_token_count = self._sampler, [], 0
        if rank_count > 1 and epoch.epoch_index == 0:
            sampler = replace(sampler, min_chunk_count=MIN_FIRST_EPOCH_MERGES)
        chunk_count = sampler.count_chunks(rank_count)
        chunks = sampler.iter_chunks(epoch.seed, rank, rank_count)
        for index in self._iter_with_regularization_and_merge(state, epoch, chunk_count):
            chunk = next(chunks)
            kept_token_count += int(chunk.tiles[:, 1].sum())
            rates = (epoch.get_learning_rate(i / chunk_count) for i in (index, index + 1))
            for batches, fraction in self._split_chunk(chunk, *rates):
                arguments = state.parameters, self._tables, batches, self._step_config
                totals.append(train_steps(*arguments, self._config.fused))
                epoch.report_progress((index + fraction) / chunk_count)
        return totals, kept_token_count

    def _train_on_counts(self, state: TrainingState, epoch: _Epoch) -> tuple[list[Tensor], int]:
        """Count the epoch's pairs, and make passes over the counts. The totals are the last's."""
        rank, rank_count = self._communicator.rank, self._communicator.rank_count
        word_count, kept_token_count = len(self._tables.bias), 0
        counts = self._tables.bias.new_zeros(word_count, word_count)
        for chunk in self._sampler.iter_chunks(epoch.seed, rank, rank_count):
            kept_token_count += int(chunk.tiles[:, 1].sum())
            for batches, _ in self._split_chunk(chunk, 0, 0):
                count_pairs(counts, batches, self._step_config)
        # As many passes as cost what sampling the tokens would, and several steps in each.
        pass_count = int(min(max(100 * self._epoch_tokens / word_count**2, 1), 20))
        step_rows, rows = min(max(word_count // 8, 32), 256), self.corpus.rows
        random, totals = np.random.default_rng(epoch.seed), list[Tensor]()
        for index in self._iter_with_regularization_and_merge(state, epoch, pass_count):
            shuffled, totals = to_device(random.permutation(rows), self._device), []
            for start in range(0, len(rows), step_rows):
                fraction = (
                    index + min(start + step_rows / 2, len(rows) - 1) / len(rows)
                ) / pass_count
                block, rate = shuffled[start : start + step_rows], epoch.get_learning_rate(fraction)
                arguments = self._tables.bias, counts, block, rate, self._step_config
                totals.append(train_on_counts(state.parameters, *arguments))
                epoch.report_progress(fraction)
        return totals, kept_token_count

    def _iter_with_regularization_and_merge(
        self, state: TrainingState, epoch: _Epoch, count: int
    ) -> Iterator[int]:
        """Yield the indices of an epoch's `count` parts. Regularize before each group of them,
        and merge the ranks' changes after each part."""
        group_count = min(self.hyperparameters.regularization_steps_per_epoch, count)
        is_serial = self._device.type != "cpu" or self.torch_thread_count > 1
        thread_count = 1 if is_serial else self._thread_count
        for start, stop in pairwise(count * i // group_count for i in range(group_count + 1)):
            rate = epoch.get_learning_rate(start / count) * (stop - start) / count
            regularize(state, self.corpus, self._paths, self.hyperparameters, rate, thread_count)
            merges = [
                self._communicator.track_changes(p) for p in state.parameters if len(p.weights)
            ]
            for index in range(start, stop):
                yield index
                for merge in merges:
                    merge()

    def _split_chunk(
        self, chunk: TokenChunk, first_rate: float, last_rate: float
    ) -> Iterator[tuple[Batches, float]]:
        """Yield the batches of each operator call, and the fraction of `chunk` done after it."""
        tiles_per_step, path_length = self._step_config.tiles_per_step, self._tables.paths.shape[1]
        step_count = -(-len(chunk.tiles) // tiles_per_step)
        fractions = (np.arange(step_count) + 0.5) / max(step_count, 1)
        rates = (first_rate + (last_rate - first_rate) * fractions).astype(np.float32)
        pair_count = 2 * self._radius + 1
        node_count = path_length * (pair_count if self._config.skip_gram else 4)
        is_exact = self._config.fused and self._config.objective is Objective.SOFTMAX
        row_count = (
            (AUTO_EXACT_WORDS if is_exact else chunk.candidates.shape[1])
            + pair_count
            + node_count
            + 16
        )
        step_work = 3 * row_count * (self._config.vector_size + 32) * TILE_SIZE * tiles_per_step
        thread_count = min(self._thread_count, self._step_config.shard_count)
        call_steps = MAX_MULTIPLY_ADDS_PER_CALL * thread_count // step_work + 1
        codes, candidates = (to_device(a, self._device) for a in (chunk.codes, chunk.candidates))
        for start in range(0, step_count, call_steps):
            stop = min(start + call_steps, step_count)
            tiles = slice(start * tiles_per_step, stop * tiles_per_step)
            schedule = map(torch.from_numpy, (chunk.tiles[tiles], rates[start:stop]))
            yield (
                Batches(codes, next(schedule), candidates[tiles], next(schedule)),
                stop / step_count,
            )
