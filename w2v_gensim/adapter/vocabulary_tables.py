"""Reads counts, subsampling probabilities, the bias and Huffman paths from a model's vocabulary."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..corpus import huffman
from ..corpus.vocabulary import ALWAYS_KEPT, compute_keep_probabilities
from ..training.config import TrainingConfig
from ..training.tables import ObjectiveTables, VocabularyStatistics, build_tables
from ..vectors import KeyedVectors
from ..vectors.arrays import Array
from .base import ModelBase
from .matrices import pad_rows

ALL_ROWS = slice(None)


class _CachedTables(NamedTuple):
    settings: tuple[Any, ...]
    sources: list[Any]  # The arrays that the tables derive from, compared by identity.
    vocabulary: VocabularyStatistics
    tables: ObjectiveTables


# It is outside the models, so that it is never saved or copied with one.
_cache: WeakKeyDictionary[ModelBase, _CachedTables] = WeakKeyDictionary()


def get_counts(wv: KeyedVectors, rows: Array | slice = ALL_ROWS) -> Array:
    """Return the float64 count of each of `rows`, or 1 where it has none."""
    counts = pad_rows(np.asarray(wv.expandos.get("count", ())), len(wv))[rows].astype(np.float64)
    return np.where(counts > 0, counts, 1)


def get_keep_probabilities(model: ModelBase, rows: Array | slice = ALL_ROWS) -> Array:
    """Return the probability that a token of each of `rows` survives subsampling."""
    if "sample_int" not in model.wv.expandos:
        return compute_keep_probabilities(get_counts(model.wv), model.sample)[rows]
    probabilities = pad_rows(model.wv.expandos["sample_int"], len(model.wv))[rows] / ALWAYS_KEPT
    return np.where(probabilities > 0, probabilities.clip(max=1), 1)  # `add_vectors` leaves a 0.


def get_bias(model: ModelBase) -> Array:
    """Return the softmax's bias on text that is not subsampled: log frequency, or a module's."""
    counts, module_bias = get_counts(model.wv), model.torch_state["bias"]
    bias = np.log(counts / counts.sum())
    if module_bias is not None and len(module_bias) <= len(bias):
        bias += np.mean(module_bias - bias[: len(module_bias)])
        bias[: len(module_bias)] = module_bias
    return bias.astype(np.float32)


def rebuild_paths(wv: KeyedVectors) -> None:
    """Give every word its path in a new Huffman tree."""
    wv.expandos["code"], wv.expandos["point"] = huffman.build_tree(wv.expandos["count"])


def ensure_paths(wv: KeyedVectors) -> None:
    """Give a Huffman path to each word that has none, without moving trained nodes."""
    wv.allocate_vecattrs()
    codes = wv.expandos.get("code", ())
    old_count = len(codes)
    while old_count and isinstance(codes[old_count - 1], int):  # gensim pads with 0.
        old_count -= 1
    if not old_count:
        rebuild_paths(wv)
    elif old_count < len(wv):
        counts, codes, points = (wv.expandos[name] for name in ("count", "code", "point"))
        huffman.extend_tree(counts, codes, points, old_count)


def invalidate_tables(model: ModelBase) -> None:
    """Make the next call rebuild the model's tables."""
    _cache.pop(model, None)


def get_tables(model: ModelBase, config: TrainingConfig, rows: Array) -> ObjectiveTables:
    """Return the objective's tables, from the cache unless the vocabulary or settings changed.

    An edit in place is noticed where it concerns `rows`, so the check does not depend on V.
    """
    wv, cached = model.wv, _cache.get(model)
    settings = config.objective, config.ns_exponent, model.sample, len(wv)

    def get_sources() -> list[Any]:
        return [*map(wv.expandos.get, ("count", "sample_int", "code")), model.torch_state["bias"]]

    if (
        cached is not None
        and cached.settings == settings
        and all(a is b for a, b in zip(cached.sources, get_sources(), strict=True))
        and (cached.vocabulary.counts[rows] == get_counts(wv, rows)).all()
        and (
            cached.vocabulary.keep_probabilities[rows] == get_keep_probabilities(model, rows)
        ).all()
    ):
        return cached.tables
    paths = np.zeros((0, 0), np.int32)
    if config.objective.has_nodes:
        ensure_paths(wv)
        paths = huffman.build_path_matrix(wv.expandos["code"], wv.expandos["point"])
    columns = get_counts(wv), get_keep_probabilities(model), get_bias(model)
    vocabulary = VocabularyStatistics(*columns, paths)
    tables = build_tables(vocabulary, config.objective, config.ns_exponent)
    _cache[model] = _CachedTables(settings, get_sources(), vocabulary, tables)
    return tables
