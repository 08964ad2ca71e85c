import io
import os
import pickle
import sys

import numpy as np
import pytest
import scipy.sparse
from gensim.models import word2vec
from gensim.test.utils import common_texts
from helpers import assert_same_model

from w2v_gensim import KeyedVectors, Word2Vec
from w2v_gensim.storage import unpickle


class PickledCall:
    def __init__(self, function, *args):
        self.call = function, args

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize("cls", [Word2Vec, KeyedVectors])
@pytest.mark.parametrize("payload_location", ["pickle", "array", "sparse"])
def test_code_runs_only_when_trusted(model, path, cls, payload_location):
    marker = path.with_name("ran")
    payload = PickledCall(os.mkdir, str(marker))
    if payload_location == "pickle":
        model.extra = payload
    elif payload_location == "array":
        model.wv.extra = np.array([payload])
    else:
        model.wv.extra = scipy.sparse.csr_matrix(np.eye(2))
        model.wv.extra.payload = payload
    model.save(path, sep_limit=0)
    with pytest.raises(pickle.UnpicklingError, match="trusted=True"):
        cls.load(path)
    assert not marker.exists()
    assert_same_model(cls.load(path, trusted=True), model)
    assert marker.exists()


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("builtins", "eval"),
        ("builtins", "getattr"),
        ("numpy", "load"),
        ("gensim.utils", "unpickle"),
        ("gensim.models.word2vec", "utils.unpickle"),
        ("gensim.models.word2vec", "LineSentence"),
        ("gensim.models.keyedvectors", "load_word2vec_format"),
    ],
)
def test_other_names_are_refused(module, name):
    with pytest.raises(pickle.UnpicklingError, match="trusted=True"):
        unpickle(io.BytesIO(f"\x80\x04c{module}\n{name}\n.".encode("latin1")))


def test_allowed_classes_cannot_be_called(path):
    path.write_bytes(b"original")
    with pytest.raises((TypeError, pickle.UnpicklingError)):
        unpickle(io.BytesIO(pickle.dumps(PickledCall(np.memmap, str(path), "u1", "w+", 0, 1))))
    assert path.read_bytes() == b"original"
    assert (
        vars(unpickle(io.BytesIO(pickle.dumps(PickledCall(word2vec.Word2Vec, common_texts))))) == {}
    )


@pytest.mark.parametrize("trusted", [False, True])
@pytest.mark.parametrize(
    ("module", "name", "message"),
    [
        ("gensim.models.deprecated.word2vec", "Word2Vec", "gensim has removed"),
        ("gensim.models.base_any2vec", "BaseAny2VecModel", "gensim has removed"),
        ("gensim.models.keyedvectors", "BaseKeyedVectors", "gensim has removed"),
        ("absent_package.module", "Model", "not installed"),
        ("__main__", "AbsentCallback", "not defined"),
    ],
)
def test_unavailable_class_does_not_advise_trust(module, name, message, trusted):
    with pytest.raises(pickle.UnpicklingError, match=message) as error:
        KeyedVectors.load(
            io.BytesIO(f"\x80\x04c{module}\n{name}\n.".encode("latin1")), trusted=trusted
        )
    assert "trusted" not in str(error.value)


def test_refusal_imports_nothing(tmp_path, monkeypatch):
    (tmp_path / "payload_package").mkdir()
    (tmp_path / "payload_package/__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(pickle.UnpicklingError, match="trusted=True"):
        KeyedVectors.load(io.BytesIO(b"\x80\x04cpayload_package.module\nModel\n."))
    assert "payload_package" not in sys.modules
