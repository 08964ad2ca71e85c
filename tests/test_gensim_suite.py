"""gensim's own Word2Vec tests, run on this package's class."""

import inspect
import tempfile
import types

import pytest
from gensim.models import word2vec
from gensim.test import test_word2vec as suite
from gensim.test.test_word2vec import (  # noqa: F401
    TestWMD,
    TestWord2VecModel,
    TestWord2VecScripts,
    TestWord2VecSentenceIterators,
)

from w2v_gensim import Word2Vec


@pytest.fixture(autouse=True)
def patch_suite(monkeypatch, tmp_path):
    """The suite finds our class in its `word2vec`, and gensim's kernels are out of reach."""
    module = types.ModuleType(word2vec.__name__)
    vars(module).update(vars(word2vec), Word2Vec=Word2Vec)
    monkeypatch.setattr(suite, "word2vec", module)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    # The only callers of the kernels. They run on the caller's thread, where failing is safe.
    for name, _ in inspect.getmembers(word2vec.Word2Vec):
        if name.startswith("_train_epoch"):
            monkeypatch.setattr(
                word2vec.Word2Vec, name, lambda *_, **__: pytest.fail("gensim trained")
            )


def test_gensims_kernels_would_be_noticed():
    assert suite.word2vec.Word2Vec is Word2Vec
    with pytest.raises(pytest.fail.Exception, match="gensim trained"):
        word2vec.Word2Vec([["a", "b"]], min_count=1)
