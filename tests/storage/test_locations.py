import functools
import http.server
import io
import logging
import threading
import traceback
import zipfile

import numpy as np
import pytest
from helpers import assert_same_model
from storage.storage_helpers import list_names

from w2v_gensim import KeyedVectors, Word2Vec
from w2v_gensim.errors import FileAccessError, InvalidTypeError, MissingDependencyError
from w2v_gensim.storage import open_binary, redact_url


@pytest.fixture
def base_url(tmp_path, monkeypatch):
    """Serve `tmp_path` to requests that have the credentials in the URL and its query."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if not (self.path.endswith("?token=SECRET") and self.headers["Authorization"]):
                self.send_error(403)
            elif self.path.startswith("/dropped"):
                self.send_response(200)
                self.send_header("Content-Length", "999")
                self.end_headers()
                self.wfile.write(b"9 1\na 1\n")
            else:
                super().do_GET()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(Handler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://user:SECRET@127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("https://user:p@ss@host:80/a@b/m.bin?sig=x@y", "https://host:80/a@b/m.bin"),
        ("https://host:80/a@b", "https://host:80/a@b"),
        ("s3://key:se/cret@bucket/m", "s3://bucket/m"),
        ("runs/a@b?c", "runs/a@b?c"),
        ("file:///a@b?c", "file:///a@b?c"),
    ],
)
def test_redact_url(name, expected):
    assert redact_url(name) == expected


@pytest.mark.parametrize("name", ["m", "m.gz"])
def test_model_with_side_files_loads_without_recording_credentials(
    model, tmp_path, base_url, caplog, name
):
    caplog.set_level(logging.INFO)
    model.save((tmp_path / name).as_uri(), sep_limit=0)
    loaded = Word2Vec.load(f"{base_url}/{name}?token=SECRET")
    assert_same_model(loaded, model)
    assert loaded.lifecycle_events[-1]["fname"].endswith(f"/{name}")
    assert "SECRET" not in str(loaded.lifecycle_events) + caplog.text


@pytest.mark.parametrize("name", ["v.txt", "v.txt.gz", "v.zip"])
def test_vectors_load_without_recording_credentials(model, tmp_path, base_url, caplog, name):
    caplog.set_level(logging.INFO)
    for suffix in ("", ".gz"):
        model.wv.save_word2vec_format(tmp_path / f"v.txt{suffix}")
    with zipfile.ZipFile(tmp_path / "v.zip", "w") as archive:
        archive.write(tmp_path / "v.txt", "v.txt")
    url = f"{base_url}/{name}?token=SECRET"
    loaded = KeyedVectors.load_word2vec_format(url)
    loaded.intersect_word2vec_format(url)
    np.testing.assert_array_equal(loaded.vectors, model.wv.vectors)
    assert "SECRET" not in str(loaded.lifecycle_events) + caplog.text


@pytest.mark.parametrize("name", ["absent", "dropped"])
def test_transport_error_has_no_credentials(base_url, name):
    url = f"{base_url}/{name}?token=SECRET"
    with pytest.raises(FileAccessError, match=f"Cannot access .*/{name}") as error:
        KeyedVectors.load_word2vec_format(url)
    assert "SECRET" not in "".join(traceback.format_exception(error.value))


def test_save_redacts_events_that_gensim_recorded(model, path):
    model.wv.add_lifecycle_event("loaded", msg="read from https://u:SECRET@host/m?k=SECRET again")
    model.save(path)
    assert b"SECRET" not in path.read_bytes()
    assert b"read from https://host/m again" in path.read_bytes()


def test_remote_stores(model, tmp_path, monkeypatch):
    monkeypatch.setattr("smart_open.open", lambda url, mode: (tmp_path / url[8:]).open(mode))
    model.save("store://one", sep_limit=0)
    assert list_names(tmp_path) == ["one"]
    assert_same_model(Word2Vec.load("store://one"), model)
    model.save(tmp_path / "many", sep_limit=0)
    assert_same_model(Word2Vec.load("store://many"), model)
    with pytest.raises(OSError, match="mmap=None"):
        Word2Vec.load("store://many", mmap="r")


def test_missing_transport_is_a_missing_dependency(monkeypatch):
    def raise_import_error(*_):
        raise ImportError("pip install smart_open[store]")

    monkeypatch.setattr("smart_open.open", raise_import_error)
    with pytest.raises(MissingDependencyError, match=r"smart_open\[store\]"):
        KeyedVectors.load("store://m")


@pytest.mark.parametrize("location", [None, io.StringIO()], ids=["none", "text"])
def test_invalid_location_type(location):
    with pytest.raises(InvalidTypeError, match="binary mode"), open_binary(location):
        pass
