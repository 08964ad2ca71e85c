import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors as GensimKeyedVectors
from gensim.test.utils import datapath
from safetensors.numpy import load_file

from w2v_gensim import KeyedVectors


def test_similar(run_command, model):
    expected = model.wv.most_similar(["a1", "b1"], ["b2"], topn=3)
    actual = json.loads(run_command("similar v.model A1 b1 --minus b2 -n 3 --json").out)
    assert [(entry["word"], entry["similarity"]) for entry in actual] == expected
    word, cosine = model.wv.most_similar("a1")[0]
    assert run_command("similar v.bin a1").out.splitlines()[0] == f"{word}\t{cosine:.4f}"


@pytest.mark.parametrize("name", ["graph.emb", "vectors", "wrong.bin", "wrong.txt"])
def test_any_suffix_is_read(run_command, name):
    run_command("convert v.bin v.txt")
    expected = run_command("similar v.bin a1").out
    for source, format in (("v.bin", "binary"), ("v.txt", "text"), ("v.model", "pickle")):
        shutil.copy(source, name)
        assert run_command(f"similar {name} a1").out == expected
        assert run_command(f"similar {name} a1 --format {format}").out == expected


def test_unicode_errors(run_command):
    Path("cut.txt").write_bytes(b"2 2\nfig 1 0\ncaf\xc3 1 0\n")
    assert "--unicode-errors" in run_command("similar cut.txt fig", 1).err
    assert run_command("similar cut.txt fig --unicode-errors ignore").out == "caf\t1.0000\n"


def test_control_characters_are_escaped(run_command):
    KeyedVectors.from_torch(np.ones((2, 2)), [7, "\x1b[2J語"]).save("odd.kv")
    assert run_command("similar odd.kv 7").out == "\\x1b[2J語\t1.0000\n"


def test_a_zero_vector_is_not_a_neighbor(run_command):
    Path("z.txt").write_text("3 2\na 0 0\nb 1 0\nc 0 1\n")
    assert json.loads(run_command("similar z.txt b --json").out) == [{"word": "c", "similarity": 0}]


def test_evaluate_gives_gensims_scores(run_command):
    path = datapath("pang_lee_polarity_fasttext.vec")
    reference = GensimKeyedVectors.load_word2vec_format(path, encoding="latin1")
    wordsim, _, analogies = json.loads(run_command(f"evaluate {path} --encoding latin1 --json").out)
    _, (spearman, _), missing_percent = reference.evaluate_word_pairs(datapath("wordsim353.tsv"))
    accuracy, _ = reference.evaluate_word_analogies(datapath("questions-words.txt"))
    assert wordsim["score"] == pytest.approx(spearman, abs=1e-4)
    assert 1 - wordsim["covered"] / wordsim["total"] == pytest.approx(missing_percent / 100)
    assert analogies["score"] == accuracy
    assert "none  coverage 0% (0 of 353)" in run_command("evaluate v.bin").out


@pytest.mark.parametrize("separator", ["\t", ",", ";", " "])
def test_evaluate_on_custom_pairs(run_command, separator):
    text = "\ufeffone two score\r\na1 a2 9.5\r\n\r\na1 b1 1\r\na1 zz 3\r\n".replace(" ", separator)
    Path("mine").write_bytes(text.encode())
    output = run_command("evaluate v.bin --pairs mine")
    assert output.out == "mine  spearman  1.000  coverage 67% (2 of 3)\n"


def test_convert_through_every_format(run_command, model):
    run_command("convert v.model a.bin.gz --embedding average")
    run_command("convert a.bin.gz a --format kv --input-format binary")
    run_command("convert a a.vec")
    run_command("convert v.model b.tsv --embedding average")
    expected = model.to_keyed_vectors("average")
    actual = GensimKeyedVectors.load_word2vec_format("a.vec")
    np.testing.assert_array_equal(actual.vectors, expected.vectors)
    np.testing.assert_array_equal(np.loadtxt("b.tsv", np.float32, delimiter="\t"), expected.vectors)
    assert Path("b_metadata.tsv").read_text().split() == expected.index_to_key


def test_convert_to_a_static_embedding(run_command, model):
    run_command("convert v.model export/ --format static-embedding")
    rows = json.loads(Path("export/tokenizer.json").read_text("utf-8"))["model"]["vocab"]
    embeddings = load_file("export/model.safetensors")["embeddings"]
    np.testing.assert_array_equal(embeddings[rows["a1"]], model.wv["a1"])


@pytest.mark.parametrize(("name", "signature"), [("m.png", b"\x89PNG"), ("m.svg", b"<?xml")])
def test_plot(run_command, name, signature):
    run_command(f"plot v.bin a1 b1 -o {name}")
    assert Path(name).read_bytes().startswith(signature)
