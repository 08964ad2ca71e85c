"""Plots words with their neighbors, and the loss curve, on matplotlib axes."""

import warnings
from collections.abc import Iterable
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .corpus.tokenization import printable
from .errors import Argument, InvalidValueError, MissingDependencyError
from .vectors.arrays import Array
from .vectors.keys import key_list

try:
    from matplotlib import font_manager, rcParams
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Annotation
    from matplotlib.ticker import MaxNLocator
except ImportError as error:
    raise MissingDependencyError("Plots need matplotlib: install w2v-gensim[plot].") from error

__all__ = ["Figure", "plot_loss", "plot_neighbours"]

# Each has enough contrast for text on white.
_COLORS = ("#1f5fa8", "#c2500a", "#1b7f3b", "#a3218f", "#7a5c00", "#00777f", "#b3202c", "#444444")
_MAX_LABELS = 1000


def plot_neighbours(
    vectors: Any, words: Iterable[Any], topn: int = 10, ax: Axes | None = None
) -> Axes:
    """Plot words and their nearest neighbors in two dimensions, with one color for each word.

    A character that no installed font has is drawn as an escape sequence, with one warning.

    Args:
        vectors: A `KeyedVectors`, or a model.
        words: The query words.
        topn: The number of neighbors of each.
        ax: The axes to draw on, or None for a new figure.

    Returns:
        The axes.

    Raises:
        KeyError: A word is unknown.
        ValueError: The plot would have no label, or more than 1,000.
    """
    kv, queries = getattr(vectors, "wv", vectors), list(dict.fromkeys(key_list(words)))
    if not isinstance(topn, Integral) or topn < 0:
        raise InvalidValueError(Argument("topn", topn), " is not a number of neighbors.")
    if not 0 < len(queries) * (min(topn, len(kv)) + 1) <= _MAX_LABELS:
        raise InvalidValueError(
            f"A plot has from 1 to {_MAX_LABELS} labels, not {len(queries)} words with ",
            *(Argument("topn", topn), " neighbors each."),
        )
    neighbors = [
        (cosine, group, neighbor)
        for group, word in enumerate(queries)
        for neighbor, cosine in kv.most_similar([word], topn=topn)
    ]
    groups = {word: group for group, word in enumerate(queries)}
    for _, group, neighbor in sorted(neighbors, key=lambda entry: -entry[0]):
        groups.setdefault(neighbor, group)
    points = _project_to_plane(np.nan_to_num([kv.get_vector(word, norm=True) for word in groups]))
    colors = [_COLORS[group % len(_COLORS)] for group in groups.values()]

    ax = ax or _create_axes()
    sizes = np.where(np.arange(len(groups)) < len(queries), 60, 16)
    ax.scatter(points[:, 0], points[:, 1], sizes, colors)
    ax.set(xticks=[], yticks=[])
    ax.margins(0.14, 0.08)
    texts = list(map(printable, groups))
    families, missing_glyphs = _select_fonts("".join(texts))
    if missing_glyphs:
        # matplotlib would draw identical boxes, and warn for each character.
        escapes = {code: ascii(chr(code))[1:-1] for code in missing_glyphs}
        texts = [text.translate(escapes) for text in texts]
        warnings.warn(
            f"No installed font has {len(escapes)} characters of the labels, such as "
            f"{chr(min(escapes))!r}, so they are drawn as escapes. Install a font for their "
            "script, such as Noto Sans, and delete matplotlib's font cache.",
            stacklevel=2,
        )
    style: dict[str, Any] = {"fontfamily": families, "parse_math": False, "usetex": False}
    style |= {"textcoords": "offset points", "fontsize": 11, "va": "center"}
    labels = [
        ax.annotate(text, tuple(point), (0, 0), color=color, **style)
        for text, point, color in zip(texts, points, colors, strict=True)
    ]
    for label in labels[: len(queries)]:
        label.set(fontweight="bold", fontsize=13)
    _position_labels(ax, labels, points)
    return ax


def plot_loss(model: Any, ax: Axes | None = None) -> Axes:
    """Plot the mean loss against the epoch.

    Args:
        model: A model, whose `loss_history` is plotted, or a list of losses.
        ax: The axes to draw on, or None for a new figure.

    Returns:
        The axes.

    Raises:
        ValueError: There is no loss.
    """
    losses = list(getattr(model, "loss_history", model))
    if not losses:
        raise InvalidValueError("There is no loss to plot. Train the model first.")
    ax = ax or _create_axes()
    ax.plot(range(1, len(losses) + 1), losses, marker="o", color=_COLORS[0])
    ax.set(xlabel="epoch", ylabel="mean loss per example")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return ax


def _create_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(8, 6))[1]


def _project_to_plane(vectors: Array) -> Array:
    """Return 2D points that approximate the distances: stress majorization, started from PCA."""
    left, scales, _ = np.linalg.svd(vectors - vectors.mean(0), full_matrices=False)
    points = np.pad(left * scales, ((0, 0), (0, 2)))[:, :2]
    target_distances = cdist(vectors, vectors)
    for _ in range(100):
        ratios = target_distances / cdist(points, points).clip(min=1e-6)
        points = (ratios.sum(1, keepdims=True) * points - ratios @ points) / len(points)
    return points


def _select_fonts(text: str) -> tuple[list[str], set[int]]:
    """Return the default and fallback font families for `text`, and the code points all lack."""
    families = list(rcParams["font.family"])
    default_font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    missing = set(map(ord, text)) - default_font.get_charmap().keys()
    for entry in font_manager.fontManager.ttflist:
        if missing and "Last Resort" not in entry.name:
            covered = missing & font_manager.get_font(entry.fname).get_charmap().keys()
            families += [entry.name] * bool(covered)
            missing -= covered
    return families, missing


def _position_labels(ax: Axes, labels: list[Annotation], points: Array) -> None:
    """Move each label to the nearest offset from its point with the least overlap."""
    ax.autoscale_view()
    pixels_per_point = ax.figure.dpi / 72
    anchors = ax.transData.transform(points) / pixels_per_point
    occupied = np.hstack([anchors - 3, anchors + 3])
    frame = np.divide(ax.bbox.extents, pixels_per_point)
    directions = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), *product((1, -1), repeat=2)])
    for label, anchor in zip(labels, anchors, strict=True):
        half_size = np.divide(label.get_window_extent().size, 2 * pixels_per_point) + 1
        offsets = np.vstack([directions * (half_size + gap) for gap in (4, 10, 18, 28, 42, 60)])
        boxes = np.hstack([anchor + offsets - half_size, anchor + offsets + half_size])
        visible_areas = _compute_overlaps(boxes, frame[None])[:, 0]
        best = int(np.argmin((_compute_overlaps(boxes, occupied).sum(1) - visible_areas).round()))
        label.set(position=tuple(offsets[best]), ha="center")
        occupied = np.vstack([occupied, boxes[best]])
        if best >= 2 * len(directions):  # A distant label gets a leader line.
            end = offsets[best] - directions[best % len(directions)] * half_size
            line = {"arrowstyle": "-", "color": label.get_color(), "linewidth": 0.5}
            ax.annotate("", label.xy, tuple(end), textcoords="offset points", arrowprops=line)


def _compute_overlaps(boxes: Array, others: Array) -> Array:
    """Return the [boxes, others] areas of intersection. A box is (left, bottom, right, top)."""
    upper = np.minimum(boxes[:, None, 2:], others[:, 2:])
    return (upper - np.maximum(boxes[:, None, :2], others[:, :2])).clip(min=0).prod(2)
