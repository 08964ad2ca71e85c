import io
import pickle
import shutil

import pytest
from gensim.models import Word2Vec as GensimWord2Vec
from gensim.models.poincare import PoincareModel
from gensim.test.utils import common_texts
from vectors.vectors_helpers import assert_same_vectors, make_vectors

from w2v_gensim.errors import Argument, InvalidValueError
from w2v_gensim.vectors import KeyedVectors
from w2v_gensim.vectors.loading import load_vectors_file


@pytest.mark.parametrize("name", ["graph.emb", "v", "v.bin", "v.txt.gz"])
@pytest.mark.parametrize("size", [2, 300])
@pytest.mark.parametrize(
    "save",
    [
        KeyedVectors.save_word2vec_format,
        lambda kv, path: kv.save_word2vec_format(path, binary=True),
        lambda kv, path: kv.save_word2vec_format(path, write_header=False),
        lambda kv, path: kv.save(path, sep_limit=100),
    ],
    ids=["text", "binary", "glove", "pickle"],
)
def test_format_is_detected_from_the_content(tmp_path, name, size, save):
    kv = make_vectors(["語", "fig", "plum"], size=size)
    save(kv, tmp_path / name)
    assert_same_vectors(load_vectors_file(tmp_path / name), kv)


@pytest.mark.parametrize("archive_format", ["zip", "gztar"])
@pytest.mark.parametrize("method", ["save", "save_word2vec_format"])
def test_archive_with_one_member(tmp_path, archive_format, method):
    kv = make_vectors(["fig", "plum"], size=300)
    (tmp_path / "download").mkdir()
    getattr(kv, method)(tmp_path / "download" / "v")
    path = shutil.make_archive(tmp_path / "v", archive_format, tmp_path / "download")
    assert_same_vectors(load_vectors_file(path), kv)


def test_models_load_whole_from_an_open_file():
    file, model = io.BytesIO(), GensimWord2Vec(common_texts, min_count=1, vector_size=4)
    model.save(file)
    file.seek(0)
    assert_same_vectors(load_vectors_file(file).wv, model.wv)


def test_poincare_vectors_get_the_usual_queries(tmp_path):
    PoincareModel([("a", "b")], size=2, negative=1).kv.save(str(tmp_path / "v"))
    assert load_vectors_file(tmp_path / "v").most_similar(["a"], [])[0][0] == "b"


def test_options_reach_the_reader():
    file = io.BytesIO("7 1\né 2\nc 3\n".encode("utf-16"))
    loaded = load_vectors_file(file, encoding="utf-16", no_header=True, limit=2)
    assert loaded.index_to_key == ["7", "é"]
    assert load_vectors_file(io.BytesIO(b"1 1\na abcd"), format="binary").index_to_key == ["a"]


@pytest.mark.parametrize(
    ("content", "options", "argument"),
    [
        (b"1 1\na abcd", {}, Argument("format", "binary")),
        (b"1 1\na 1\n", {"format": "csv"}, Argument("format", "csv")),
        (b"1 2\na 0.12345 0.54321\n", {"format": "binary"}, Argument("format", "text")),
        (b"1 1\na \0\0\0\0", {"format": "text"}, Argument("format", "binary")),
        (pickle.dumps(None), {"format": "text"}, Argument("format", "pickle")),
        (pickle.dumps(None), {"limit": 1}, Argument("limit")),
    ],
)
def test_error_names_the_parameter(content, options, argument):
    with pytest.raises(InvalidValueError) as error:
        load_vectors_file(io.BytesIO(content), **options)
    assert argument in error.value.arguments


def test_malformed_text_is_not_read_as_binary():
    with pytest.raises(InvalidValueError, match="Line 2"):
        load_vectors_file(io.BytesIO("2 4\né 0,1234 0,5678\n語 0,1234 0,5678 0,9\n".encode()))
