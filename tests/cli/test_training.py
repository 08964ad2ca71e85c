import gzip
import json
import os
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors as GensimKeyedVectors
from helpers import (
    assert_same_model,
    compute_purity,
    make_topic_corpus,
    run_torchrun,
    train_model,
    write_corpus,
)

from w2v_gensim import KeyedVectors, Word2Vec
from w2v_gensim.cli import files

load_text_vectors = GensimKeyedVectors.load_word2vec_format


def test_raw_text_trains_as_its_tokens_do(run_train, topics, model):
    lines = [f'"{", ".join(sentence).upper()}!"\r\n' for sentence in topics]
    Path("books/more").mkdir(parents=True)
    Path("books/.hidden").write_bytes(b"\xff")
    Path("books/a.txt").write_text("".join(lines[:100]), "utf-16")
    Path("books/more/b.gz").write_bytes(gzip.compress("".join(lines[100:]).encode("utf-16")))
    output = run_train("books -o v.txt --encoding utf-16")
    assert output.out == ""
    assert "epoch 5/5" in output.err
    assert "\r" not in output.err
    np.testing.assert_array_equal(load_text_vectors("v.txt").vectors, model.wv.vectors)


def test_field_and_paragraphs(run_train, topics, model):
    records = [{"body": "\n".join(sentence), "id": 1} for sentence in topics] + [{"id": 2}] * 3
    Path("d.jsonl").write_text("\n".join(map(json.dumps, records)))
    output = run_train("d.jsonl -o graph.emb --format text --field body --paragraphs")
    assert "Skipped 3 missing values of 'body'" in output.err
    np.testing.assert_array_equal(load_text_vectors("graph.emb").vectors, model.wv.vectors)


def test_phrases(run_train):
    Path("d.csv").write_text(
        "".join(f"a{i},b{i},c{i},New York,d{i},e{i},f{i}\n" for i in range(99))
    )
    run_train("d.csv -o v.kv --phrases --corpus-format text --epochs 1")
    assert KeyedVectors.load("v.kv").get_vecattr("new_york", "count") == 99


def test_tokenized_standard_input(run_train, monkeypatch):
    read_descriptor, write_descriptor = os.pipe()
    os.write(write_descriptor, b"Hello, World! World!")
    os.close(write_descriptor)
    with open(read_descriptor) as pipe:
        monkeypatch.setattr("sys.stdin", pipe)
        assert run_train("- -o v.vec -q --tokenized --max-vocab-size 9").err == ""
    assert load_text_vectors("v.vec").index_to_key == ["World!", "Hello,"]


def test_under_torchrun(run_command, model_options):
    line = f"-m w2v_gensim train text -o v.kv --sg 1 {model_options}"
    assert run_torchrun(*line.split()).stderr.count("Wrote 60 words") == 1
    assert compute_purity(KeyedVectors.load("v.kv")) == 1


def test_embedding(run_train, model):
    run_train("text -o a.bin.gz --embedding average --checkpoint c")
    expected = model.to_keyed_vectors("average").vectors
    np.testing.assert_array_equal(load_text_vectors("a.bin.gz", binary=True).vectors, expected)


def test_fused(run_train):
    run_train("text -o new.model --fused 0 --epochs 1")
    assert Word2Vec.load("new.model").fused is False


def test_a_saved_model_shows_no_progress_in_scripts(run_train, topics, capsys):
    run_train("text -o new.model")
    train_model(Word2Vec.load("new.model"), topics, epochs=1)
    assert "epoch" not in capsys.readouterr().err


def test_from_a_saved_model_updates_the_vocabulary_and_trains(run_command):
    sentences = make_topic_corpus(100, "axy")
    write_corpus(Path("more"), sentences)
    expected = Word2Vec.load("v.model")
    expected.build_vocab(sentences, update=True)
    train_model(expected, sentences, epochs=2)
    run_command("train more --from v.model -o v.model --epochs 2 --workers 2")
    assert len(expected.wv) == 80
    assert_same_model(Word2Vec.load("v.model"), expected)


def test_a_failed_write_resumes_from_a_checkpoint_beside_the_corpus(run_train, model):
    Path("books").mkdir()
    Path("text").rename("books/text")
    line = "books -o v.txt --checkpoint books/state"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "save_output", lambda *_: Path("no/such/file").read_bytes())
        run_train(line, 1)
    assert "epoch" not in run_train(line).err
    np.testing.assert_array_equal(load_text_vectors("v.txt").vectors, model.wv.vectors)
    assert not Path("books/state").exists()
