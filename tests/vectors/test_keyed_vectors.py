import subprocess
import sys

import numpy as np
import pytest
import torch
from vectors.vectors_helpers import fill_vectors, make_vectors

from w2v_gensim.errors import InvalidValueError
from w2v_gensim.vectors import KeyedVectors


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
@pytest.mark.parametrize("whole_module", [True, False])
def test_from_torch_copies(dtype, whole_module):
    module = torch.nn.Embedding(3, 2, dtype=dtype)
    expected = module.weight.detach().float().numpy().copy()
    kv = KeyedVectors.from_torch(module if whole_module else module.weight, np.array(list("abc")))
    module.weight.data.zero_()
    np.testing.assert_array_equal(kv.vectors, expected, strict=True)
    assert kv.key_to_index == {"a": 0, "b": 1, "c": 2}
    assert type(kv.index_to_key[0]) is str


@pytest.mark.parametrize(
    ("words", "error", "message"),
    [
        (["a"], ValueError, "1 words for 2 rows"),
        (["a", "a"], ValueError, "'a' is in words more than once"),
        ("ab", TypeError, "list of words"),
        ({"b": 1, "a": 0}, TypeError, "row order"),
    ],
)
def test_from_torch_refuses_words_that_do_not_name_the_rows(words, error, message):
    with pytest.raises(error, match=message):
        KeyedVectors.from_torch(torch.eye(2), words)


def test_to_torch_copies_rows_in_the_given_order():
    kv = make_vectors(list("abc"))
    np.testing.assert_array_equal(kv.to_torch(["c", "a"]).weight.detach(), kv[["c", "a"]])
    full_embedding = kv.to_torch()
    np.testing.assert_array_equal(full_embedding.weight.detach(), kv.vectors)
    assert full_embedding.weight.requires_grad
    full_embedding.weight.data.zero_()
    assert kv.vectors.all()


def test_loading_and_querying_do_not_import_torch(tmp_path):
    make_vectors(list("abc")).save_word2vec_format(tmp_path / "v.txt")
    make_vectors(list("abc")).save(tmp_path / "v.kv")
    script = """
import sys
from w2v_gensim.vectors import CosineSimilarity, KeyedVectors
KeyedVectors.load("v.kv").most_similar("a")
CosineSimilarity.from_keyed_vectors(KeyedVectors.load_word2vec_format("v.txt")).get_synonym("a")
print("torch" in sys.modules or "numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"False"


@pytest.mark.parametrize("missing", ["zeros", "mean", "random"])
def test_to_torch_fills_rows_of_special_tokens(missing):
    kv = make_vectors(list("abc"))
    embedding = kv.to_torch(["<pad>", "<unk>", "c"], missing=missing, padding_idx=0)
    padding, unknown, known = embedding.weight.detach().numpy()
    np.testing.assert_array_equal([padding, known], [np.zeros(4), kv["c"]])
    assert np.allclose(unknown, 0) == (missing == "zeros")
    assert np.allclose(unknown, kv.vectors.mean(0)) == (missing == "mean")
    embedding(torch.arange(3)).sum().backward()
    assert embedding.weight.grad[:, 0].tolist() == [0, 1, 1]


def test_to_torch_random_rows_follow_the_vectors_and_torchs_seed():
    kv = fill_vectors(KeyedVectors, ["a", "b"], [[9, -0.1], [11, 0.1]])
    weights = []
    for _ in range(2):
        torch.manual_seed(0)
        weights.append(kv.to_torch(map(str, range(2000)), "random").weight.detach().numpy())
    np.testing.assert_array_equal(*weights)
    np.testing.assert_allclose(weights[0].mean(0), [10, 0], atol=0.1)
    np.testing.assert_allclose(weights[0].std(0), [1, 0.1], rtol=0.1)


def test_to_torch_orders_a_mapping_by_row():
    kv = make_vectors(list("abc"))
    embedding = kv.to_torch({"a": 1, "<pad>": 2, "c": 0}, padding_idx=-1)
    np.testing.assert_array_equal(embedding.weight.detach(), [kv["c"], kv["a"], np.zeros(4)])


@pytest.mark.parametrize("options", [{"missing": "skip"}, {"padding_idx": 1}, {"padding_idx": "a"}])
def test_to_torch_rejects_invalid_options(options):
    with pytest.raises(InvalidValueError) as error:
        make_vectors(["a"]).to_torch(**options)
    assert dict(error.value.arguments) == options
