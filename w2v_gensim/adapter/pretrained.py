"""Starts a model from word vectors that have no output matrix and no counts."""

import os
from collections.abc import Mapping
from itertools import repeat
from typing import Any

import numpy as np
from gensim.models import keyedvectors

from ..corpus.sentences import Word
from ..corpus.sources import CorpusSource
from ..corpus.vocabulary import TrimRule, select_words
from ..errors import Argument, InvalidTypeError, InvalidValueError
from ..vectors.arrays import Array
from ..vectors.loading import load_vectors_file
from .base import get_objective
from .matrices import (
    ensure_accumulators,
    ensure_pretrained_mask,
    ensure_signatures,
    get_matrix_names,
)
from .vocabulary import VocabularyModel, compute_thresholds, set_vocabulary

# Small steps keep the output rows of a small corpus from fitting noise.
FIT_ALPHA, FIT_EPOCHS = 0.002, 2
# Relative to a known word's. A predicted vector already reflects all of the word's occurrences.
PREDICTED_STEP_SIZE = 0.25


def resolve_vectors(vectors: object, vector_size: int | None) -> Any:
    """Return the `KeyedVectors` that `vectors` is or names, which must match any `vector_size`."""
    loaded = load_vectors_file(vectors) if isinstance(vectors, str | os.PathLike) else vectors
    result = getattr(loaded, "wv", loaded)
    if not isinstance(result, keyedvectors.KeyedVectors):
        raise InvalidTypeError(
            Argument("vectors"), f" must be KeyedVectors or a path, not a {type(result).__name__}."
        )
    if not result.key_to_index:
        raise InvalidValueError(Argument("vectors"), " has no keys.")
    if vector_size not in (None, result.vector_size):
        raise InvalidValueError(
            Argument("vector_size", vector_size),
            f" differs from the {result.vector_size} dimensions of the vectors. Omit it.",
        )
    return result


def initialize_from_vectors(
    model: VocabularyModel,
    vectors: Any,
    source: CorpusSource,
    lockf: float,
    trim_rule: TrimRule | None,
) -> None:
    """Give an empty model the keys of `vectors` and the new words of `source`, and fit its outputs.

    The pretrained rows come first and in their order, with a `vectors_lockf` of `lockf`.
    """
    keys, weights = list(vectors.key_to_index), vectors.vectors
    if len(keys) != len(weights):  # Some rows were allocated and never filled.
        weights = weights[list(vectors.key_to_index.values())]
    else:
        keys = list(vectors.index_to_key)
    model.corpus_total_words, model.corpus_count = model.scan_vocab(source, trim_rule=trim_rule)
    raw_counts, model.raw_vocab = model.raw_vocab, {}
    new_counts = {word: n for word, n in raw_counts.items() if word not in vectors.key_to_index}
    new = select_words(new_counts, model.min_count, model.max_final_vocab, trim_rule)
    order = np.argsort(-new.counts, kind="stable")
    counts = np.concatenate([estimate_counts(keys, raw_counts), new.counts[order]])
    words = keys + [new.words[index] for index in order]
    set_vocabulary(model.wv, words, counts, compute_thresholds(counts, model.sample))
    new_weights = keyedvectors.prep_vectors((len(new.words), model.vector_size), seed=model.seed)
    model.wv.vectors = np.concatenate([weights, new_weights], dtype=np.float32)
    model.init_weights()
    model._build_gensim_tables()

    _fit_outputs(model, source)
    _initialize_new_words(model, len(keys))
    model.wv.vectors_lockf = np.ones(len(words), np.float32)
    model.wv.vectors_lockf[: len(keys)] = lockf


def _fit_outputs(model: VocabularyModel, source: CorpusSource) -> None:
    """Train with frozen inputs, and then reset everything that records the call."""
    progress, checkpoint = model.progress, model.checkpoint
    model.wv.vectors_lockf, model.progress, model.checkpoint = np.zeros(1, np.float32), False, None
    alphas = {"start_alpha": min(FIT_ALPHA, model.alpha), "end_alpha": 0}
    model.train(source, total_examples=model.corpus_count, epochs=FIT_EPOCHS, **alphas)
    model.progress, model.checkpoint = progress, checkpoint
    model.train_count, model.loss_history, model.min_alpha_yet_reached = 0, [], model.alpha
    for name in get_matrix_names(model)[1:]:  # Without optimizer state, they count as pretrained.
        ensure_accumulators(model, name)[:] = 0


def _initialize_new_words(model: VocabularyModel, known_count: int) -> None:
    """Predict each new word's vector from its output row, as the known words' are related.

    Full-size steps from a random start would instead fit the noise in the output rows.
    """
    vectors, counts = model.wv.vectors, model.wv.expandos["count"]
    rows = np.flatnonzero(counts[:known_count] >= max(model.min_count, 1))
    rows = rows[vectors[rows].any(1)]
    if len(rows):
        features = model.syn1neg if get_objective(model).has_outputs else vectors[:, :0]
        norms = np.linalg.norm(vectors[rows], axis=1, keepdims=True)
        targets = vectors[rows] / norms
        directions = predict_by_regression(features[rows], targets, features[known_count:])
        lengths = np.linalg.norm(directions, axis=1, keepdims=True).clip(min=1e-9)
        vectors[known_count:] = directions * (np.median(norms) / lengths)
    if len(rows) and get_objective(model).has_outputs:  # Otherwise only the mean was predicted.
        accumulators = ensure_accumulators(model, "inputs")
        accumulators[known_count:] = accumulators[rows].max() / PREDICTED_STEP_SIZE**2
        ensure_pretrained_mask(model, "inputs")[known_count:] = True
        ensure_signatures(model)[known_count:] = 0  # Those are of the random vectors.


def predict_by_regression(features: Array, targets: Array, new_features: Array) -> Array:
    """Fit a ridge regression from the rows of `features` to `targets`, and apply it."""
    feature_mean, target_mean = features.mean(0, np.float64), targets.mean(0, np.float64)
    centered, size = features - feature_mean, features.shape[1]
    gram = centered.T @ centered
    # The penalty is worth as many rows of average variance as there are features.
    gram += np.eye(size) * (np.trace(gram) / len(features) + 1e-9)
    coefficients = np.linalg.solve(gram, centered.T @ (targets - target_mean))
    return (new_features - feature_mean) @ coefficients + target_mean


def estimate_counts(keys: list[Word], raw_counts: Mapping[Word, int]) -> Array:
    """Return each key's count in the corpus, or an estimate below 1 where it is absent.

    By Good-Turing, the absent keys together weigh as much as those seen once. By Zipf's law, they
    share that in inverse proportion to their rank.
    """
    counts = np.fromiter(map(raw_counts.get, keys, repeat(0)), np.float64, len(keys))
    absent_rows = np.flatnonzero(counts == 0)
    weights = 1 / (absent_rows + 1.0)
    counts[absent_rows] = (weights * max((counts == 1).sum(), 1) / weights.sum()).clip(max=0.99)
    return counts
