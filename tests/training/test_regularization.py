import math

import numpy as np
import pytest
import torch
from helpers import make_model, parametrize_model_options, train_model

from w2v_gensim.kernels.arguments import Parameter
from w2v_gensim.training import devices
from w2v_gensim.training.regularization import Penalties, apply_penalties


def make_parameters(accumulators=(15.0, 3.0), lock=1.0):
    """Row 1 is regularized. With `epsilon=1`, its learning rates are 1/4 and 1/2 of the base."""
    return [
        Parameter(
            torch.tensor([[9.0, 9], row]), torch.full((2,), accumulator), torch.tensor([lock])
        )
        for row, accumulator in zip(([-0.0, 1], [4.0, 3]), accumulators, strict=True)
    ]


def regularize_row(parameters, decay=0.0, tie=0.0, offset=None, shares=(1, 1)):
    offsets = None if offset is None else np.float32([offset])
    penalties = Penalties(
        np.array([1]), np.float32(shares)[:, None], np.float32([decay]), offsets, tie
    )
    apply_penalties(parameters, penalties, 2.0, 1.0, 1)
    assert all(parameter.weights[0].tolist() == [9, 9] for parameter in parameters)
    return np.array([parameter.weights[1].tolist() for parameter in parameters])


def test_weight_decay_in_numbers():
    actual = regularize_row(make_parameters(), decay=3, shares=(1, 0.5))
    np.testing.assert_allclose(actual, np.array([[0, 1], [4, 3]]) * math.exp(-1.5), rtol=1e-6)


def test_the_tie_in_numbers():
    first, second = (1 - math.exp(-1)) / 2, (1 - math.exp(-2)) / 2
    expected = [[4 * first, 1 + 2 * first], [4 - 4 * second, 3 - 2 * second]]
    np.testing.assert_allclose(regularize_row(make_parameters(), tie=1), expected, rtol=1e-6)
    np.testing.assert_allclose(regularize_row(make_parameters(), tie=1e9), [[2, 2], [2, 2]])


@pytest.mark.parametrize(
    ("accumulators", "shares"),
    [((15.0, 0.0), (1, 1)), ((15.0, 3.0), (0, 1))],
    ids=["untrained", "pretrained"],
)
def test_no_row_is_tied_to_an_untrained_or_pretrained_one(accumulators, shares):
    actual = regularize_row(make_parameters(accumulators), tie=5, shares=shares)
    assert actual.tolist() == [[0, 1], [4, 3]]


def test_the_offset_is_bounded_by_the_norm_and_does_not_accumulate():
    parameters = make_parameters()
    for _ in range(3):
        assert regularize_row(parameters, offset=3).tolist() == [[1.5, 1], [4, 3]]
    assert regularize_row(make_parameters((0.0, 0.0)), 9, 9, 3).tolist() == [[3, 1], [4, 3]]


def test_a_locked_row_keeps_its_bits():
    actual = regularize_row(make_parameters(lock=0.0), 3, 3, 3)
    assert actual[0].tobytes() == np.array([-0.0, 1]).tobytes()


@parametrize_model_options
def test_blocks_and_threads_change_nothing(kind, topics, monkeypatch):
    expected = make_model(topics, vector_size=32, **kind)
    monkeypatch.setattr(devices, "CPU_BLOCK_ELEMENTS", 200)
    actual = make_model(topics, vector_size=32, **kind)
    np.testing.assert_allclose(actual.wv.vectors, expected.wv.vectors, atol=1e-3)


def test_repeated_calls_keep_the_norms(topics):
    model = make_model(topics, vector_size=32)
    norms = np.linalg.norm(model.wv.vectors, axis=1)
    for _ in range(30):
        train_model(model, topics, epochs=1)
    np.testing.assert_allclose(np.linalg.norm(model.wv.vectors, axis=1), norms, rtol=0.3)
