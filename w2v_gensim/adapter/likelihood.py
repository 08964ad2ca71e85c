"""A softmax model's likelihood of text."""

from collections.abc import Iterable, Iterator
from itertools import repeat

import numpy as np

from ..corpus.sentences import Batch
from ..parallel import get_cpu_count
from ..training.devices import configure_torch, resolve_device, to_device
from ..training.evaluation import compute_token_losses
from ..vectors.arrays import Array
from .base import ModelBase
from .matrices import get_matrix
from .settings import get_worker_count
from .trainer_setup import resolve_radius
from .vocabulary_tables import get_bias


def iter_sentence_losses(model: ModelBase, batches: Iterable[Batch]) -> Iterator[Array]:
    """Yield [2, sentences] for each batch: negative log-likelihoods, and their prediction counts.

    Unknown words are dropped, nothing is subsampled, and every window has its full width.
    """
    device = resolve_device(model.device, model.distributed)
    thread_count = min(get_worker_count(model), get_cpu_count())
    arrays = get_matrix(model, "inputs"), get_matrix(model, "outputs"), get_bias(model)
    inputs, outputs, bias = (to_device(array, device) for array in arrays)
    for tokens, starts in batches:
        rows = np.fromiter(map(model.wv.key_to_index.get, tokens, repeat(-1)), np.int64)
        sentences = np.repeat(np.arange(len(starts)), np.diff([*starts, len(tokens)]))[rows >= 0]
        codes = (2 * rows[rows >= 0] + (np.diff(sentences, prepend=-1) > 0)).astype(np.int32)
        radius = resolve_radius(int(model.window), codes)
        with configure_torch(thread_count, device):
            losses = compute_token_losses(
                codes, inputs, outputs, bias, bool(model.sg), radius, bool(model.cbow_mean)
            )
        yield np.array([np.bincount(sentences, row, len(starts)) for row in losses])
