from itertools import combinations

import numpy as np
import pytest
from helpers import make_model

from w2v_gensim import KeyedVectors
from w2v_gensim.plot import Figure, plot_loss, plot_neighbours


@pytest.fixture
def ax():
    return Figure(figsize=(8, 6)).add_subplot()


def test_neighbors_cluster_and_labels_do_not_overlap(topics, ax):
    plot_neighbours(make_model(topics), ["a1", "b1", "c1"], topn=9, ax=ax)
    ax.figure.draw_without_rendering()
    labels = [label for label in ax.texts if label.get_text()]
    assert len(labels) == 30
    for first, second in combinations(labels, 2):
        assert not first.get_window_extent().overlaps(second.get_window_extent())
    centers = {label.get_text()[0]: np.array(label.xy) for label in labels[:3]}
    for label in labels:
        assert min(centers, key=lambda c: np.hypot(*centers[c] - label.xy)) == label.get_text()[0]


def test_labels_are_not_parsed_as_markup(ax):
    words = ["$x$", "$\\nonsense{$", "_a", "<b>", 7]
    plot_neighbours(KeyedVectors.from_torch(np.eye(5), words), ["$x$"], ax=ax)
    ax.figure.draw_without_rendering()
    assert {label.get_text() for label in ax.texts} - {""} == set(map(str, words))
    assert not ax.texts[0].get_parse_math()


def test_loss_curve(topics, ax):
    model = make_model(topics)
    (line,) = plot_loss(model, ax).lines
    assert line.get_xydata().tolist() == [list(pair) for pair in enumerate(model.loss_history, 1)]
    with pytest.raises(ValueError, match="Train"):
        plot_loss(make_model())


def test_characters_without_a_font_give_one_warning(ax):
    words = ["\U0010fff0", "a\U0010fff1", "b"]  # Private use.
    with pytest.warns(UserWarning, match="No installed font") as warnings:  # noqa: PT031
        plot_neighbours(KeyedVectors.from_torch(np.eye(3), words), ["b"], ax=ax)
        ax.figure.draw_without_rendering()
    assert len(warnings) == 1
    assert {label.get_text() for label in ax.texts} - {""} == {r"\U0010fff0", r"a\U0010fff1", "b"}
