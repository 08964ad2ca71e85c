"""The examples, and the code in the README, run and show what they say."""

import json
import re
import runpy
import shlex
import sys

import gensim
import numpy as np
import pytest
from gensim.test.utils import lee_corpus_list
from helpers import ROOT, compute_purity, make_model, make_topic_corpus, run_torchrun, write_corpus
from model2vec import StaticModel

from w2v_gensim.cli import main

load = gensim.models.KeyedVectors.load_word2vec_format


@pytest.fixture
def example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def rename_words(sentences, names):
    return [[names.get(word, word) for word in sentence] for sentence in sentences]


def test_demo(example, tmp_path):
    output = example("demo.py")
    assert re.search("three: .*(two|four|five)", output)
    assert re.search("january: .*(february|december|march)", output)
    assert "three" in load("out/demo.bin", binary=True)
    assert "australia" in example("demo.py", write_corpus(tmp_path / "lee", lee_corpus_list))


def test_bible(example, tmp_path):
    text = rename_words(make_topic_corpus(), {"a1": "jesus", "a2": "christ"})
    output = example("bible.py", write_corpus(tmp_path / "bible", text))
    assert len(re.findall("jesus: .*christ|christ: .*jesus", output)) == 4
    for name, size in (("cbow", 50), ("skipgram", 100)):
        text, binary = load(f"out/bible_{name}.txt"), load(f"out/bible_{name}.bin", binary=True)
        assert text.vectors.shape == (60, size)
        assert (text.vectors == binary.vectors).all()


def test_torch_loop(example):
    assert re.search("israeli: .*(palestinian|gaza|israel)", example("torch_loop.py"))


def test_baskets(example):
    assert "same aisle: 100%" in example("baskets.py")


def test_compare_corpora(example, tmp_path):
    first = write_corpus(tmp_path / "first", make_topic_corpus(3000))
    swapped = rename_words(make_topic_corpus(3000, seed=1), {"a1": "b1", "b1": "a1"})
    output = example("compare_corpora.py", first, write_corpus(tmp_path / "second", swapped))
    assert {line.split()[0] for line in output.splitlines()[:2]} == {"a1", "b1"}


def test_workflow(example, tmp_path):
    make_model(make_topic_corpus(topics="abcd")).wv.save_word2vec_format(tmp_path / "general.txt")
    records = [
        {"text": ", ".join([*sentence, f"new{sentence[0][0]}"]).upper(), "label": sentence[0][0]}
        for sentence in make_topic_corpus(300, "abc", seed=1)
    ]
    (tmp_path / "documents.jsonl").write_text("\n".join(map(json.dumps, records)))
    output = example("workflow.py", "documents.jsonl", "general.txt")
    assert "accuracy: 100%" in output
    assert "Wrote 43 words" in output
    encoded = StaticModel.from_pretrained("out/embedding").encode(["NewA", "A1, a2!", "B1, b2!"])
    _, same_topic, other_topic = encoded @ encoded[0] / np.linalg.norm(encoded, axis=1)
    assert same_topic > other_topic


def test_distributed(tmp_path):
    corpus = write_corpus(tmp_path / "text", make_topic_corpus(2000))
    result = run_torchrun(ROOT / "examples" / "distributed.py", corpus, tmp_path / "v.bin")
    assert result.stdout == "2 ranks trained 60 words\n"
    assert compute_purity(load(tmp_path / "v.bin", binary=True)) == 1


def read_code_blocks(language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)


def test_the_readmes_python(example, tmp_path, capsys):
    reviews = (json.dumps({"text": " ".join(story)}) for story in lee_corpus_list[:30])
    (tmp_path / "reviews.jsonl").write_text("\n".join(reviews))
    exec("\n".join(read_code_blocks("python")), {})
    assert "palestinian" in capsys.readouterr().out
    assert (tmp_path / "my-model" / "tokenizer.json").exists()


def test_the_readmes_commands(example, tmp_path, capsys):
    names = {"a1": "Jesus,", "a2": "Christ.", "b1": "king"}
    write_corpus(tmp_path / "bible.txt", rename_words(make_topic_corpus(2000), names))
    lines = [line for block in read_code_blocks("sh") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("w2v-gensim")]
    assert [main(command[1:]) for command in commands] == [0, 0, 0]
    assert "christ" in capsys.readouterr().out
    assert (tmp_path / "map.png").exists()


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page, target)
