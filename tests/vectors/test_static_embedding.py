import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from model2vec import StaticModel
from tokenizers import Tokenizer
from vectors.vectors_helpers import make_vectors

from w2v_gensim.corpus.tokenization import tokenize
from w2v_gensim.errors import InvalidValueError, MissingDependencyError

TOKENS = ["fig", "don't", "οδος", "語", "café", "7"]
# tokenizers normalizes by the tables of Unicode 9, which lack later combining marks.
CHARACTERS = st.characters(codec="utf8", exclude_categories=["Cn"]).filter(
    lambda c: unicodedata.category(c)[0] != "M" or unicodedata.ucd_3_2_0.category(c) != "Cn"
) | st.sampled_from("aB7 .'\u2019\xad\u200c\u200d\u0301\u0345\u03a3\u0391\u0130語のカกิ_\n")


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("export") / "new" / "model"
    assert make_vectors(TOKENS).save_static_embedding(directory) == []
    return directory


@pytest.fixture(scope="module")
def tokenizer(directory):
    return Tokenizer.from_file(str(directory / "tokenizer.json"))


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(text=st.text(CHARACTERS, max_size=12))
@example(text="ΟΔΟΣ ΟΔΟΣ'Δ Σ ΔΣΣ Δ'Σ.")
@example(text="[UNK] DON\u2019T 'tis cafe\u0301 soft\xadhyphen")
def test_exported_tokenizer_splits_as_tokenize(tokenizer, text):
    pieces = tokenizer.pre_tokenizer.pre_tokenize_str(tokenizer.normalizer.normalize_str(text))
    assert [token for token, _ in pieces] == tokenize(text)


@pytest.mark.parametrize(
    "text",
    ["Fig, DON\u2019T: ΟΔΟΣ 語語 unknown CAFE\u0301 7", "fig " * 600 + "7 " * 600],
    ids=["scripts", "long"],
)
def test_model2vec_encodes_the_unnormalized_mean(directory, text):
    expected = make_vectors(TOKENS).get_mean_vector(tokenize(text), pre_normalize=False)
    actual = StaticModel.from_pretrained(directory).encode(text)
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_unknown_words_encode_as_zeros(directory, tokenizer):
    model = StaticModel.from_pretrained(directory)
    assert not model.encode(["", "unknown words"]).any()
    # sentence-transformers includes this row in the mean.
    assert not model.embedding[tokenizer.encode("unknown").ids].any()


def test_unreachable_keys_are_reported(tmp_path, caplog):
    kv = make_vectors(["Paris", 7, "7", "new_york", "fig"])
    assert kv.save_static_embedding(tmp_path) == ["Paris", "7", "new_york"]
    assert "omits 3 of 5 keys, such as 'Paris'" in caplog.text
    np.testing.assert_allclose(StaticModel.from_pretrained(tmp_path).encode("7"), kv[7])
    with pytest.raises(InvalidValueError, match="None of the 1 keys"):
        make_vectors(["Paris"]).save_static_embedding(tmp_path)


def test_missing_dependency_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "w2v_gensim.vectors.static_embedding", raising=False)
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(MissingDependencyError, match=r"\[export\]"):
        make_vectors(TOKENS).save_static_embedding(tmp_path)
