import pytest
import torch
from helpers import make_topic_corpus

from w2v_gensim.training import hyperparameters


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    return torch.device(request.param)


@pytest.fixture(scope="session")
def topics():
    return make_topic_corpus()


@pytest.fixture
def large_batches(monkeypatch):
    """Give a small corpus the batches, and so the shards and threads, of a large one."""
    monkeypatch.setattr(hyperparameters, "compute_batch_size", lambda *_: 2048)
