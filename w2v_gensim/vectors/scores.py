"""Scores vectors on evaluation sets, and reports how much of each set they cover."""

import unicodedata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gensim.test.utils import datapath
from scipy.stats import spearmanr

from ..storage import Location, get_display_name
from .analogies import evaluate_analogies, index_first_occurrences
from .arrays import divide_by_norms
from .word_pairs import read_word_pairs

BUNDLED_PAIRS = [datapath("wordsim353.tsv"), datapath("simlex999.txt")]
BUNDLED_ANALOGIES = [datapath("questions-words.txt")]

_MAX_ROWS = 300_000  # gensim's default restrict_vocab.


class Score(NamedTuple):
    """The result on one evaluation set."""

    name: str
    measure: str
    score: float | None  # None if too few rows are covered.
    covered: int
    total: int


def score_pairs(kv: Any, path: Location) -> Score:
    """Return Spearman's correlation of cosines with a file's scores, ignoring case."""
    rows = index_first_occurrences([_normalize(str(key)) for key in kv.index_to_key[:_MAX_ROWS]])
    rows.pop("", None)
    pairs = read_word_pairs(path, _normalize, rows)
    covered = [pair for pair in pairs if pair.first in rows and pair.second in rows]
    first = kv.vectors[[rows[pair.first] for pair in covered]]
    second = kv.vectors[[rows[pair.second] for pair in covered]]
    norms = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    cosines = divide_by_norms((first * second).sum(1), norms)
    scores = [pair.score for pair in covered]
    is_defined = len(set(scores)) > 1 and np.ptp(cosines) > 0  # False for NaN too.
    correlation = float(spearmanr(cosines, scores)[0]) if is_defined else None
    return Score(_get_file_name(path), "spearman", correlation, len(covered), len(pairs))


def score_analogies(kv: Any, path: Location) -> Score:
    """Return the accuracy on the analogies whose four words are known, ignoring case."""
    result = evaluate_analogies(kv, path, _MAX_ROWS, _normalize, dummy4unknown=False)
    covered = len(result.sections[-1]["correct"]) + len(result.sections[-1]["incorrect"])
    accuracy = result.accuracy if covered else None
    return Score(_get_file_name(path), "accuracy", accuracy, covered, result.row_count)


def _normalize(text: str) -> str:
    return unicodedata.normalize("NFC", text.upper())


def _get_file_name(path: Location) -> str:
    return Path(get_display_name(path)).name
