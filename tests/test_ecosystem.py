"""gensim's tools work on our models, and its other models work under the patch."""

import pickle
import types

import gensim.models
import numpy as np
import pytest
from gensim.models import Doc2Vec, FastText, Phrases, TranslationMatrix, word2vec
from gensim.models.doc2vec import TaggedDocument
from gensim.similarities import WordEmbeddingSimilarityIndex
from gensim.similarities.annoy import AnnoyIndexer
from helpers import compute_purity, make_model

from w2v_gensim import Word2Vec, patch_gensim


@pytest.fixture(scope="module")
def model(topics):
    return make_model(topics)


def test_similarity_index(model):
    results = WordEmbeddingSimilarityIndex(model.wv).most_similar("a1", topn=5)
    assert [word[0] for word, _ in results] == ["a"] * 5


def test_annoy(model):
    results = model.wv.most_similar([model.wv["a1"]], topn=5, indexer=AnnoyIndexer(model, 10))
    assert results[0][0] == "a1"
    assert {word[0] for word, _ in results} == {"a"}


def test_translation_matrix(model, topics):
    upper = make_model([[word.upper() for word in sentence] for sentence in topics], seed=2)
    pairs = [(word, word.upper()) for word in model.wv.index_to_key if word[1] != "0"]
    results = TranslationMatrix(model.wv, upper.wv, pairs).translate(["a0", "b0"], topn=1)
    assert [results[word][0][0] for word in ("a0", "b0")] == ["A", "B"]


def test_phrases(topics):
    text = [
        [*sentence, "new", "york"] if sentence[0][0] == "a" else sentence for sentence in topics
    ]
    model = make_model(Phrases(text, min_count=20, threshold=1)[text])
    assert model.wv.most_similar("new_york")[0][0][0] == "a"


@pytest.mark.parametrize("defaults", [{}, {"sg": 1, "window": 2}])
def test_the_patch(topics, defaults):
    library = types.ModuleType("library")
    library.Word2Vec = stock = word2vec.Word2Vec
    with patch_gensim(library, **defaults):
        assert library.Word2Vec is gensim.models.Word2Vec
        assert word2vec.Word2Vec is stock
        model = library.Word2Vec(topics, None, 16, 0.025, 4, sample=0)
        assert isinstance(model, library.Word2Vec)
        assert issubclass(library.Word2Vec, Word2Vec)
    assert library.Word2Vec is gensim.models.Word2Vec is stock
    assert type(pickle.loads(pickle.dumps(model))) is Word2Vec
    assert (model.sg, model.window, compute_purity(model.wv)) == (defaults.get("sg", 0), 4, 1)


def test_the_patch_as_a_plain_call():
    assert gensim.models.Word2Vec is word2vec.Word2Vec
    patch = patch_gensim()
    assert gensim.models.Word2Vec is Word2Vec
    patch.undo()
    for module in (word2vec, np):
        with pytest.raises(ValueError, match="Pass the module"):
            patch_gensim(module)
    with pytest.raises(TypeError, match="devise"):
        patch_gensim(devise="cpu")
    assert gensim.models.Word2Vec is word2vec.Word2Vec


@pytest.mark.parametrize("cls", [Doc2Vec, FastText])
def test_gensims_other_models_under_the_patch(cls, topics, tmp_path):
    tagged = [TaggedDocument(sentence, [sentence[0][0]]) for sentence in topics]
    text, options = (tagged, {}) if cls is Doc2Vec else (topics, {"bucket": 100, "max_n": 0})
    with patch_gensim(device="cpu"):
        make_model(text, cls, workers=1, epochs=20, **options).save(str(tmp_path / "model"))
        model = cls.load(str(tmp_path / "model"))
    assert type(model) is cls
    assert compute_purity(model.wv) > 0.9
