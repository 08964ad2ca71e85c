"""Two gloo processes on loopback."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier
from unittest.mock import Mock, patch

import pytest
import torch
import torch.distributed as dist
from helpers import (
    FunctionCallback,
    assert_same_model,
    compute_purity,
    make_model,
    make_topic_corpus,
    run_torchrun,
    train_model,
)

from w2v_gensim import Word2Vec
from w2v_gensim.kernels.arguments import Parameter
from w2v_gensim.training.devices import resolve_device
from w2v_gensim.training.distributed import merge_changes

MODEL_OPTIONS = [{}, {"sg": 1}, {"objective": "sampled_softmax", "seed": None}, {"hs": 1, "sg": 1}]


def run_rank():
    dist.init_process_group("gloo")
    rank, sentences = dist.get_rank(), make_topic_corpus(2000)
    make_model(sentences).save(f"alone{rank}")
    for index, options in enumerate(MODEL_OPTIONS):
        model = make_model(sentences, distributed=True, progress=index == 0, **options)
        assert train_model(model, sentences, epochs=1) == (16_000, 16_000)
        model.save(f"{index}_{rank}")

    def stop(model):
        dist.barrier()
        assert Path("checkpoint0").exists()
        raise StopIteration

    options = {"distributed": True, "checkpoint": f"checkpoint{rank}"}
    with pytest.raises(StopIteration):
        make_model(sentences, callbacks=[FunctionCallback(epoch_end=stop)], **options)
    assert not Path("checkpoint1").exists()
    assert_same_model(make_model(sentences, **options), make_model(sentences, distributed=True))

    with patch.object(dist, "get_backend_config", return_value="cuda:nccl"):
        with patch.object(dist, "new_group", wraps=dist.new_group) as new_group:
            models = [make_model(sentences, distributed=True) for _ in range(2)]
        new_group.assert_called_once_with(backend="gloo")
    assert_same_model(models[0], make_model(sentences, distributed=True))

    model = make_model(sentences, distributed=True, seed=None)
    if rank == 0:
        model.wv["a1"] = model.wv["b1"]
    train_model(model, sentences, epochs=20)
    model.save(f"{len(MODEL_OPTIONS)}_{rank}")

    with pytest.raises(ValueError, match=r"differ in their .*corpus"):
        make_model(sentences[rank:], distributed=True)
    with pytest.raises(ValueError, match="differ in their window"):
        make_model(sentences, window=3 + rank, distributed=True)
    with pytest.raises(ValueError, match="differ in their use of checkpoint"):
        make_model(sentences, distributed=True, checkpoint=None if rank else "checkpoint")
    Path(f"finished{rank}").touch()
    dist.barrier()
    make_model(
        sentences,
        distributed=True,
        callbacks=[FunctionCallback(epoch_end=lambda _: rank and os._exit(0))],
    )


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    directory = tmp_path_factory.mktemp("ranks")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    result = run_torchrun(__file__, cwd=directory, check=False, env=environment)
    assert len(list(directory.glob("finished*"))) == 2, result.stderr
    return directory, result


@pytest.mark.parametrize("index", range(len(MODEL_OPTIONS) + 1))
def test_every_rank_ends_with_the_same_good_model(job, index):
    first, second = (Word2Vec.load(job[0] / f"{index}_{rank}") for rank in range(2))
    assert_same_model(first, second)
    assert first.loss_history == second.loss_history
    assert compute_purity(first.wv) == 1


def test_a_process_group_alone_changes_nothing(job):
    assert_same_model(Word2Vec.load(job[0] / "alone1"), make_model(make_topic_corpus(2000)))


def test_one_rank_shows_progress(job):
    assert job[1].stderr.count("epoch 1/5") == 1


def test_a_rank_that_dies_fails_the_other(job):
    assert job[1].returncode != 0
    assert "[rank0]: RuntimeError" in job[1].stderr


def test_a_process_group_is_needed():
    with pytest.raises(RuntimeError, match="init_process_group"):
        make_model(distributed=True)


def test_the_merge_in_numbers():
    # Rows: unrelated changes, equal changes, one rank's change, opposite changes, and no change.
    changes = torch.tensor(
        [[[1.0, 0], [2, 0], [3, 4], [1, 1], [0, 0]], [[0, 1], [2, 0], [0, 0], [-1, -1], [0, 0]]]
    )
    barrier, tensors, shapes = Barrier(2), [None, None], []

    def merge(rank):
        def all_reduce(tensor):
            tensors[rank] = tensor.clone()
            shapes.append(tuple(tensor.shape))
            barrier.wait(60)
            tensor.copy_(sum(tensors))
            barrier.wait(60)
            return tensor

        baseline = Parameter(torch.ones(5, 2), torch.ones(5), None)
        parameter = Parameter(1 + changes[rank], 1 + changes[rank].square().sum(1), None)
        merge_changes(parameter, baseline, all_reduce)
        return parameter, baseline

    with ThreadPoolExecutor(2) as executor:
        results = [result for pair in executor.map(merge, range(2)) for result in pair]
    for weights, accumulators, _ in results:
        assert (weights - 1).tolist() == [[1, 1], [2, 0], [3, 4], [0, 0], [0, 0]]
        assert accumulators.tolist() == [3, 9, 26, 5, 1]
    assert set(shapes) == {(2, 5), (4, 2)}  # The unchanged row is not exchanged.


@pytest.mark.parametrize(
    ("name", "distributed", "gpu_count", "expected"),
    [
        ("cuda", True, 4, "cuda:2"),
        ("auto", True, 4, "cuda:2"),
        ("cuda", True, 1, "cuda:0"),
        ("cuda:3", True, 4, "cuda:3"),
        ("cuda", False, 4, "cuda:1"),
        ("cpu", True, 4, "cpu"),
    ],
)
def test_each_rank_allocates_only_on_its_own_gpu(
    monkeypatch, name, distributed, gpu_count, expected
):
    monkeypatch.setenv("LOCAL_RANK", "2")
    for function, result in {
        "is_available": True,
        "device_count": gpu_count,
        "current_device": 1,
    }.items():
        monkeypatch.setattr(torch.cuda, function, Mock(return_value=result))
    monkeypatch.setattr(torch, "zeros", Mock())
    assert str(resolve_device(name, distributed)) == expected
    assert {str(call.kwargs["device"]) for call in torch.zeros.call_args_list} <= {expected}


if __name__ == "__main__":
    run_rank()
