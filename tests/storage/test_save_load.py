import gzip
import io
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import Doc2Vec, FastText, keyedvectors, word2vec
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.doc2vec import TaggedDocument
from gensim.models.poincare import PoincareModel
from gensim.test.utils import common_texts, datapath
from helpers import assert_same_model, make_model
from storage.storage_helpers import build_model, list_names, requires_posix

from w2v_gensim import KeyedVectors, Word2Vec
from w2v_gensim.errors import UserError
from w2v_gensim.storage import save_load


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2"])
@pytest.mark.parametrize("sep_limit", [0, 10**7])
def test_round_trip_here_and_in_gensim(model, tmp_path, suffix, sep_limit):
    path = tmp_path / f"m{suffix}"
    attributes = set(vars(model)), set(vars(model.wv))
    model.save(path, sep_limit=sep_limit)
    assert (set(vars(model)), set(vars(model.wv))) == attributes
    assert (type(model), type(model.wv)) == (Word2Vec, KeyedVectors)
    loaded = Word2Vec.load(path)
    assert (type(loaded), type(loaded.wv)) == (Word2Vec, KeyedVectors)
    assert_same_model(loaded, model)
    np.testing.assert_array_equal(loaded.cum_table, model.cum_table)
    assert_same_model(word2vec.Word2Vec.load(str(path)), model)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_pickle_protocol_loads_untrusted(path, protocol):
    gensim_model = word2vec.Word2Vec(common_texts, vector_size=4, min_count=1, hs=1)
    gensim_model.random = np.random.default_rng(0) if protocol > 1 else gensim_model.random
    gensim_model.save(str(path), pickle_protocol=protocol)
    assert_same_model(Word2Vec.load(path), gensim_model)


def test_side_files_have_gensims_names(tmp_path):
    for cls, directory in ((Word2Vec, tmp_path / "ours"), (word2vec.Word2Vec, tmp_path / "stock")):
        directory.mkdir()
        cls.save(build_model(), str(directory / "m"), sep_limit=0)
    assert "m.wv.vectors.npy" in list_names(tmp_path / "ours")
    assert list_names(tmp_path / "ours") == list_names(tmp_path / "stock")


def test_separately_and_ignore(model, path):
    model.scratch = threading.Lock()
    model.save(path, separately=["syn1neg"], ignore=["scratch"])
    assert list_names(path.parent) == ["m.model", "m.model.syn1neg.npy"]
    assert Word2Vec.load(path).scratch is None


def test_saved_files_need_neither_this_package_nor_torch(model, tmp_path):
    model.save(tmp_path / "words", sep_limit=0)
    model.wv.save(tmp_path / "vectors")
    integer_model = build_model(texts=[[70, 3, 1], [1, 70, 0]])
    integer_model.save(tmp_path / "numbers")
    script = """
import sys
from gensim.models import KeyedVectors, Word2Vec
print(Word2Vec.load("words").wv["human"], KeyedVectors.load("vectors")["human"])
print(Word2Vec.load("numbers").wv[70])
assert not {"torch", "w2v_gensim"} & set(sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.splitlines() == [
        f"{model.wv['human']} {model.wv['human']}",
        str(integer_model.wv[70]),
    ]
    assert_same_model(Word2Vec.load(tmp_path / "numbers"), integer_model)


@pytest.mark.parametrize(
    "name",
    [f"old_w2v_models/w2v_{version}.mdl" for version in ("1.0.0", "2.3.0", "3.2.0", "3.4.0")]
    + ["word2vec_old_sep", "model-from-gensim-3.8.0.w2v"],
)
def test_old_models_load_as_in_gensim(name):
    loaded, gensim_model = Word2Vec.load(datapath(name)), word2vec.Word2Vec.load(datapath(name))
    assert (type(loaded), type(loaded.wv)) == (Word2Vec, KeyedVectors)
    assert loaded.wv.key_to_index == gensim_model.wv.key_to_index
    np.testing.assert_array_equal(loaded.wv.vectors, gensim_model.wv.vectors)
    np.testing.assert_equal(loaded.wv.expandos["count"], gensim_model.wv.expandos["count"])


def test_integer_tokens_in_old_vectors_keep_their_own_counts(path):
    old = object.__new__(keyedvectors.KeyedVectors)
    vocab = {1: keyedvectors.Vocab(index=0, count=9), 5: keyedvectors.Vocab(index=1, count=2)}
    vars(old).update(vocab=vocab, index2word=[1, 5], syn0=np.eye(2, dtype=np.float32))
    path.write_bytes(pickle.dumps(old))
    loaded = KeyedVectors.load(path)
    assert [loaded.get_vecattr(token, "count") for token in (1, 5)] == [9, 2]


def test_overrides_apply_while_loading(model, path):
    class Subclass(Word2Vec):
        def _load_specials(self, *args):
            self.wv_type = type(self.wv)
            super()._load_specials(*args)

    model.save(path)
    assert Subclass.load(path).wv_type is KeyedVectors


def test_user_subclass_is_restored_and_opens_in_gensim(path):
    class CustomVectors(KeyedVectors):
        pass

    class CustomModel(Word2Vec):
        def train(self, corpus_iterable, **options):
            self.corpus = corpus_iterable
            return super().train(corpus_iterable, **options)

    model = CustomModel(common_texts, min_count=1, checkpoint=path.with_name("checkpoint"))
    assert model.corpus is common_texts
    model.wv.__class__ = CustomVectors
    model.save(path)
    loaded = Word2Vec.load(path)
    assert (type(loaded), type(loaded.wv)) == (CustomModel, CustomVectors)
    assert type(word2vec.Word2Vec.load(str(path))) is word2vec.Word2Vec


def test_other_models_keep_their_classes(model, path):
    FastText(common_texts, vector_size=4, min_count=1, bucket=10).save(str(path))
    assert type(Word2Vec.load(path)) is FastText
    assert Word2Vec.load(path).wv["unseen"].shape == (4,)
    Doc2Vec([TaggedDocument(["a"], [0])], vector_size=4, min_count=1).save(str(path))
    loaded = KeyedVectors.load(path)
    assert (type(loaded), type(loaded.dv)) == (Doc2Vec, keyedvectors.KeyedVectors)
    model.wv.save(path)
    with pytest.raises(AttributeError, match="holds a KeyedVectors"):
        Word2Vec.load(path)


def test_open_files(model, path):
    model.save(path, sep_limit=0)
    file = io.BytesIO()
    Word2Vec.load(path).save(file, sep_limit=0)
    plain = pickle.loads(file.getvalue())
    assert type(plain) is word2vec.Word2Vec
    np.testing.assert_array_equal(plain.cum_table, model.cum_table)
    assert_same_model(Word2Vec.load(io.BytesIO(file.getvalue())), model)


@requires_posix
def test_saving_over_mapped_files(model, path):
    model.save(path, sep_limit=0)
    mapped = Word2Vec.load(path, mmap="r")
    assert isinstance(mapped.wv.vectors, np.memmap)
    for sep_limit in (0, 10**7):
        mapped.save(path, sep_limit=sep_limit)
        assert_same_model(Word2Vec.load(path), model)
    build_model(seed=2).save(path, sep_limit=0)
    assert_same_model(mapped, model)


def test_saving_in_a_callback(path):
    class SaveCallback(CallbackAny2Vec):
        def on_epoch_end(self, model):
            model.save(path)

    model = make_model(common_texts, callbacks=[SaveCallback()])
    assert_same_model(model, make_model(common_texts))
    assert_same_model(Word2Vec.load(path), model)


def test_failed_save_leaves_only_the_previous_model(model, path):
    model.save(path, sep_limit=0)
    before = list_names(path.parent)
    unpicklable = build_model(seed=2)
    unpicklable.lock = threading.Lock()
    with pytest.raises(TypeError, match="pickle"):
        unpicklable.save(path, sep_limit=0)
    assert list_names(path.parent) == before
    assert_same_model(Word2Vec.load(path), model)
    del unpicklable.lock
    assert_same_model(unpicklable, build_model(seed=2))


def test_a_save_during_a_load_does_not_mix_models(model, path, monkeypatch):
    model.save(path, sep_limit=0)
    newer, read = build_model(seed=2), save_load.read_array

    def save_then_read(*args):
        monkeypatch.undo()
        newer.save(path, sep_limit=0)
        return read(*args)

    monkeypatch.setattr(save_load, "read_array", save_then_read)
    assert_same_model(Word2Vec.load(path), newer)


def test_missing_directory_error_names_the_given_path(model, tmp_path):
    with pytest.raises(FileNotFoundError) as error:
        model.save(tmp_path / "absent" / "m")
    assert error.value.filename == str(tmp_path / "absent" / "m")


def test_successive_loads_read_successive_models_from_one_file():
    file, models = io.BytesIO(), [build_model(seed) for seed in (1, 2)]
    for model in models:
        model.save(file)
    file.seek(0)
    for model in models:
        assert_same_model(Word2Vec.load(file), model)


def test_poincare_vectors_load_untrusted(path):
    expected = PoincareModel([("a", "b"), ("a", "c")], size=2, negative=1).kv
    expected.save(str(path))
    actual = KeyedVectors.load(path)
    assert type(actual) is type(expected)
    assert actual.distance("a", "b") == expected.distance("a", "b")


@requires_posix
def test_save_through_symlink_puts_side_files_beside_the_target(model, tmp_path):
    target, link = tmp_path / "v1", tmp_path / "latest"
    word2vec.Word2Vec.save(build_model(seed=2), str(link), sep_limit=0)
    link.rename(target)
    link.symlink_to("v1")
    model.save(link, sep_limit=0)
    for load in (Word2Vec.load, word2vec.Word2Vec.load):
        assert_same_model(load(str(target)), model)
    assert_same_model(Word2Vec.load(link), model)
    with pytest.raises(FileNotFoundError):
        word2vec.Word2Vec.load(str(link))


@requires_posix
def test_load_through_symlink_selects_the_side_files_of_the_last_save(model, tmp_path):
    target, link = tmp_path / "v1", tmp_path / "latest"
    link.symlink_to("v1")
    for save_path, saved in ((target, build_model(2)), (link, model), (target, build_model(3))):
        for file in tmp_path.iterdir():
            if file.exists():
                os.utime(file, (0, file.stat().st_mtime - 100))
        word2vec.Word2Vec.save(saved, str(save_path), sep_limit=0)
        assert_same_model(Word2Vec.load(link), saved)


@requires_posix
def test_hard_links_all_get_the_new_model(model, path):
    build_model(seed=2).save(path, sep_limit=0)
    mapped = Word2Vec.load(path, mmap="r")
    os.link(path, path.with_name("link"))
    model.save(path, sep_limit=0)
    for name in (path.name, "link"):
        assert_same_model(word2vec.Word2Vec.load(str(path.with_name(name))), model)
    assert_same_model(mapped, build_model(seed=2))


def test_concurrent_saves_and_loads_never_mix_models(path):
    models = [build_model(seed) for seed in range(2)]
    models[0].save(path, sep_limit=0)

    def save_repeatedly(model):
        for _ in range(15):
            model.save(path, sep_limit=0)

    with ThreadPoolExecutor(2) as pool:
        saves = [pool.submit(save_repeatedly, model) for model in models]
        is_finished = False
        while not is_finished:
            is_finished = all(save.done() for save in saves)
            loaded = Word2Vec.load(path)
            assert_same_model(loaded, models[loaded.seed])
    assert [save.result() for save in saves] == [None, None]


@pytest.mark.parametrize(
    ("content", "error_type", "message"),
    [
        (b"", EOFError, "is empty"),
        (b"1 2\nfig 1 2\n", pickle.UnpicklingError, "load_word2vec_format"),
        (b"cat 1 2\ndog 3 4\n", pickle.UnpicklingError, "load_word2vec_format"),
        (pickle.dumps(list(range(99)))[:50], pickle.UnpicklingError, "truncated"),
        (b"\x80\x04K\x01K\x01R.", pickle.UnpicklingError, "Cannot unpickle"),
        (pickle.dumps({}), AttributeError, "holds a dict"),
        (pickle.dumps(Dictionary()), pickle.UnpicklingError, "not a word vector model"),
        (gzip.compress(b"x", mtime=0), ValueError, "suffix .gz"),
        (b"\xba\x16\x4f\x2f\x0c", ValueError, "load_facebook_vectors"),
        (b"<!DOCTYPE html>", ValueError, "web page"),
        (b"version https://git-lfs.github.com/spec/v1", ValueError, "git lfs pull"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_load_error_names_the_cause(path, content, error_type, message):
    path.write_bytes(content)
    with pytest.raises(error_type, match=message) as error:
        Word2Vec.load(path)
    assert isinstance(error.value, UserError)
    assert "trusted" not in str(error.value)


@pytest.mark.parametrize(
    ("content", "message"), [(None, "is missing"), (b"", "corrupt"), (b"\x93NUMPY\x01", "Cannot")]
)
def test_side_file_error_names_the_file(model, path, content, message):
    model.save(path, sep_limit=0)
    side_file = Path(f"{path}.wv.vectors.npy")
    side_file.unlink()
    if content is not None:
        side_file.write_bytes(content)
    with pytest.raises(UserError, match=message) as error:
        Word2Vec.load(path)
    assert str(side_file) in str(error.value)
    assert "trusted" not in str(error.value)
