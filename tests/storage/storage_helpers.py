import os
import traceback

import numpy as np
import pytest
from gensim.test.utils import common_texts

from w2v_gensim import Word2Vec

requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")


def build_model(seed=1, texts=common_texts):
    """Return an untrained model whose key order and weights depend on `seed`."""
    model = Word2Vec(vector_size=4, min_count=1, seed=seed)
    model.build_vocab(texts[::-1] if seed % 2 else texts)
    model.syn1neg[:] = np.random.default_rng(seed).normal(size=model.syn1neg.shape)
    return model


def list_names(directory):
    return sorted(file.name for file in directory.iterdir())


def run_in_child(function):
    """Call `function` in a forked process, and return the exit code."""
    if not (pid := os.fork()):
        try:
            function()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
