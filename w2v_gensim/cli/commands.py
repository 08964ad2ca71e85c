"""The commands that read vectors, and the table of all commands."""

import difflib
import json
import math
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..corpus.formats import get_format_suffix
from ..corpus.tokenization import fold, printable
from ..errors import InvalidValueError, UnknownKeyError
from ..storage import atomic_write
from ..vectors import KeyedVectors
from . import files
from .training import run_train

_MAX_SUGGESTION_CANDIDATES = 200_000
_IMAGE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def run_similar(options: Namespace) -> None:
    """Print the nearest neighbors of a sum of words."""
    kv = files.load_vectors(options)
    positive = [_resolve_key(kv, word) for word in options.words]
    negative = [_resolve_key(kv, word) for word in options.minus]
    with np.errstate(invalid="ignore"):
        neighbors = kv.most_similar(positive, negative, options.topn)
    neighbors = [(key, cosine) for key, cosine in neighbors if math.isfinite(cosine)]
    if options.json:
        print(json.dumps([{"word": str(key), "similarity": cosine} for key, cosine in neighbors]))
    else:
        for key, cosine in neighbors:
            print(f"{printable(key)}\t{cosine:.4f}")


def _resolve_key(kv: KeyedVectors, word: str) -> Any:
    """Return the key that matches `word` as typed, as `tokenize` spells it, or as an integer."""
    for key in (word, fold(word), int(word) if word.removeprefix("-").isdecimal() else word):
        if key in kv.key_to_index:
            return key
    keys = {fold(str(key)): key for key in reversed(kv.index_to_key[:_MAX_SUGGESTION_CANDIDATES])}
    suggestions = [repr(keys[match]) for match in difflib.get_close_matches(fold(word), keys)]
    hint = f" Did you mean {', '.join(suggestions)}?" if suggestions else ""
    raise UnknownKeyError(f"{word!r} is not in the vocabulary.{hint}")


def run_evaluate(options: Namespace) -> None:
    """Print the score and the coverage of each evaluation set."""
    from ..vectors import scores

    kv, pairs, analogies = files.load_vectors(options), options.pairs, options.analogies
    if not (pairs or analogies):
        pairs, analogies = scores.BUNDLED_PAIRS, scores.BUNDLED_ANALOGIES
    results = [scores.score_pairs(kv, path) for path in pairs]
    results += [scores.score_analogies(kv, path) for path in analogies]
    if options.json:
        print(json.dumps([result._asdict() for result in results]))
        return
    width = max(len(result.name) for result in results)
    for name, measure, score, covered, total in results:
        value = "none" if score is None else f"{score:.3f}"
        coverage = f"coverage {covered / total:.0%} ({covered:,} of {total:,})"
        print(f"{name:{width}}  {measure} {value:>6}  {coverage}")


def run_convert(options: Namespace) -> None:
    """Write vectors or a model in another format."""
    output_format = files.resolve_output_format(options)
    if output_format != "static-embedding":  # That output is a directory.
        files.check_output(options.output, [Path(options.vectors)])
    files.save_output(files.load_input(options), options.output, output_format, options.embedding)


def run_plot(options: Namespace) -> None:
    """Write a plot of words and their neighbors."""
    from ..plot import Figure, plot_neighbours

    suffix = get_format_suffix(options.output)
    if suffix not in _IMAGE_SUFFIXES:
        raise InvalidValueError(
            f"The format of {options.output} is unknown. "
            f"End its name in {', '.join(_IMAGE_SUFFIXES)}."
        )
    files.check_output(options.output, [Path(options.vectors)])
    kv = files.load_vectors(options)
    keys = [_resolve_key(kv, word) for word in options.words]
    scale = max(1, (len(keys) * (options.topn + 1) / 40) ** 0.5)  # Constant area per label.
    figure = Figure(figsize=(8 * scale, 6 * scale), dpi=150)
    plot_neighbours(kv, keys, options.topn, figure.add_axes((0.02, 0.02, 0.96, 0.96)))
    with atomic_write(options.output) as file:
        figure.savefig(file, format=suffix[1:])


COMMANDS: dict[str, Callable[[Namespace], None]] = {
    "train": run_train,
    "similar": run_similar,
    "evaluate": run_evaluate,
    "convert": run_convert,
    "plot": run_plot,
}
