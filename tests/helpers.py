import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from w2v_gensim import Word2Vec

ROOT = Path(__file__).parents[1]

OBJECTIVES = {
    "softmax": {"objective": "softmax"},
    "sampled_softmax": {"objective": "sampled_softmax"},
    "negative": {"negative": 5},
    "hierarchical": {"hs": 1, "negative": 0},
    "both": {"hs": 1, "negative": 5},
}
parametrize_model_options = pytest.mark.parametrize(
    "kind",
    [
        pytest.param({"sg": sg, **options}, id=f"{architecture}-{name}")
        for sg, architecture in enumerate(["cbow", "sg"])
        for name, options in OBJECTIVES.items()
    ],
)


def make_topic_corpus(sentences=600, topics="abcdef", words=10, seed=0):
    """Each sentence draws from one topic, which is the first letter of its words."""
    random = np.random.default_rng(seed)
    return [
        [f"{topic}{number}" for number in random.integers(words, size=8)]
        for topic in random.choice(list(topics), sentences)
    ]


def compute_purity(wv, topics=None):
    """The share of words' four nearest neighbors that are of their own topic."""
    words = [word for word in wv.index_to_key if topics is None or word[0] in topics]
    return np.mean(
        [[neighbor[0] == w[0] for neighbor, _ in wv.most_similar(w, topn=4)] for w in words]
    )


def make_model(sentences=None, cls=Word2Vec, **options):
    return cls(
        sentences, **{"vector_size": 16, "min_count": 1, "sample": 0, "workers": 2} | options
    )


def train_model(model, sentences, epochs=3, **options):
    return model.train(sentences, total_examples=1, epochs=epochs, **options)


def assert_same_model(actual, expected):
    assert actual.wv.index_to_key == expected.wv.index_to_key
    assert actual.wv.vectors.tobytes() == expected.wv.vectors.tobytes()
    for name in ("syn1neg", "syn1"):
        np.testing.assert_array_equal(getattr(actual, name, 0), getattr(expected, name, 0))


def write_corpus(path, sentences):
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences), "utf-8")
    return path


def run_python(*arguments, check=True, **options):
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=240, **options)
    assert result.returncode == 0 or not check, result.stderr
    return result


def run_torchrun(*arguments, **options):
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    return run_python(*launcher, "--nproc-per-node=2", *arguments, **options)


class FunctionCallback:
    """A callback made of functions of the model: `On(epoch_end=print)`."""

    def __init__(self, **handlers):
        self.handlers = handlers

    def __getattr__(self, event):
        return self.handlers.get(event.removeprefix("on_"), lambda model: None)
