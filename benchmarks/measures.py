"""Measures of vectors trained on real text."""

import math
import re
from functools import cache
from pathlib import Path

import numpy as np

from w2v_gensim.vectors import scores

from .corpora import TWIN_SUFFIX

# From Debian's liblingua-en-tagger-perl: each word's Penn Treebank tags, with their counts.
LEXICON = Path("/usr/share/perl5/Lingua/EN/Tagger/words.yml")
QUERY_COUNT, NEIGHBOR_COUNT, RARE_COUNT = 1000, 10, 10


def score_test_sets(wv) -> list[float]:
    """WordSim-353, SimLex-999 and Google's analogies."""
    results = [scores.score_pairs(wv, path) for path in scores.BUNDLED_PAIRS]
    results += [scores.score_analogies(wv, path) for path in scores.BUNDLED_ANALOGIES]
    return [math.nan if result.score is None else result.score for result in results]


def read_test_words() -> frozenset[str]:
    paths = *scores.BUNDLED_PAIRS, *scores.BUNDLED_ANALOGIES
    return frozenset(word for path in paths for word in Path(path).read_text().lower().split())


@cache
def read_tags() -> dict[str, str]:
    """Each lower-case word's most frequent tag."""
    entries = re.findall(r'(?m)^"?([a-z]+)"?: \{ (.*) \}', LEXICON.read_text())
    return {
        word: max(re.findall(r"(\w+): (\d+)", tags), key=lambda pair: int(pair[1]))[0]
        for word, tags in entries
    }


def score_neighbors(wv) -> dict[str, float]:
    """Among the nearest neighbors of the most frequent words: the share of tagged ones that have
    the query's tag, and the share that are rare."""
    rows = [row for row, key in enumerate(wv.index_to_key) if not key.endswith(TWIN_SUFFIX)]
    vectors, counts = wv.get_normed_vectors()[rows], wv.expandos["count"][rows]
    tags = np.array([read_tags().get(wv.index_to_key[row], "") for row in rows])
    cosines = vectors[:QUERY_COUNT] @ vectors.T
    np.fill_diagonal(cosines, -2)
    neighbors = np.argpartition(-cosines, NEIGHBOR_COUNT)[:, :NEIGHBOR_COUNT]
    query_tags, neighbor_tags = tags[: len(neighbors), None], tags[neighbors]
    is_tagged = (query_tags != "") & (neighbor_tags != "")
    return {
        "same tag": float((query_tags == neighbor_tags)[is_tagged].mean()),
        "rare": float((counts[neighbors] < RARE_COUNT).mean()),
    }


def score_tag_probe(wv, fold_count=5) -> float:
    """The cross-validated accuracy of a ridge classifier from a unit vector to its word's tag."""
    words = [word for word in wv.index_to_key if word in read_tags()]
    _, labels = np.unique([read_tags()[word] for word in words], return_inverse=True)
    features = np.c_[wv.get_normed_vectors()[list(map(wv.get_index, words))], np.ones(len(words))]
    folds, correct_count = np.arange(len(words)) % fold_count, 0
    for fold in range(fold_count):
        inputs, targets = features[folds != fold], np.eye(labels.max() + 1)[labels[folds != fold]]
        gram = inputs.T @ inputs + 0.1 * np.eye(inputs.shape[1])
        predictions = (features[folds == fold] @ np.linalg.solve(gram, inputs.T @ targets)).argmax(
            1
        )
        correct_count += (predictions == labels[folds == fold]).sum()
    return float(correct_count / len(words))
