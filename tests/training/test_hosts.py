"""Two gloo ranks in separate network namespaces: one is killed, and both resume."""

import os
import shutil
import signal
import subprocess
import sys

import pytest
from helpers import FunctionCallback, assert_same_model, make_model, make_topic_corpus

from w2v_gensim import Word2Vec

ADDRESSES = ["192.0.2.1", "192.0.2.2"]  # They exist only inside the test's own namespaces.


def run_rank(mode):
    import torch.distributed as dist

    dist.init_process_group("gloo")
    rank, sentences, epochs = dist.get_rank(), make_topic_corpus(2000, words=30), []

    def begin_epoch(model):
        epochs.append(len(model.loss_history))
        if (mode, rank, epochs[-1]) == ("kill", 1, 2):
            os.kill(os.getpid(), signal.SIGKILL)

    options = {"distributed": True, "workers": 1}
    callbacks = [FunctionCallback(epoch_begin=begin_epoch)]
    make_model(sentences, checkpoint="checkpoint", callbacks=callbacks, **options).save("resumed")
    make_model(sentences, **options).save("uninterrupted")
    print(*epochs)
    dist.destroy_process_group()


@pytest.fixture
def namespaces():
    def run_ip(arguments):
        return subprocess.run(["ip", *arguments.split()], capture_output=True).returncode == 0

    names = [f"w2v-test-{os.getpid()}-{rank}" for rank in range(2)]
    if not (shutil.which("ip") and run_ip(f"netns add {names[0]}")):
        pytest.skip("needs iproute2 and permission to create network namespaces")
    try:
        assert run_ip(f"netns add {names[1]}")
        assert run_ip(f"link add veth0 netns {names[0]} type veth peer veth0 netns {names[1]}")
        for name, address in zip(names, ADDRESSES, strict=True):
            for command in (
                f"address add {address}/30 dev veth0",
                "link set veth0 up",
                "link set lo up",
            ):
                assert run_ip(f"-n {name} {command}")
        yield names
    finally:
        for name in names:
            run_ip(f"netns delete {name}")


def run_job(namespaces, directory, mode):
    """Return each rank's exit status and output. The ranks share no directory."""
    variables = {"MASTER_ADDR": ADDRESSES[0], "MASTER_PORT": "29500", "WORLD_SIZE": "2"}
    variables |= {"GLOO_SOCKET_IFNAME": "veth0", "PYTHONPATH": os.pathsep.join(sys.path)}
    processes = []
    try:
        for rank, name in enumerate(namespaces):
            (directory / str(rank)).mkdir(exist_ok=True)
            command = ["ip", "netns", "exec", name, sys.executable, __file__, mode]
            options = {"cwd": directory / str(rank), "stdout": subprocess.PIPE, "text": True}
            environment = os.environ | variables | {"RANK": str(rank)}
            processes.append(subprocess.Popen(command, env=environment, **options))
        outputs = [process.communicate(timeout=120)[0] for process in processes]
        return [process.returncode for process in processes], outputs
    finally:
        for process in processes:
            process.kill()


def test_a_killed_rank_fails_the_job_and_the_same_job_resumes(namespaces, tmp_path):
    assert run_job(namespaces, tmp_path, "kill")[0] == [1, -signal.SIGKILL]
    assert [path.parent.name for path in tmp_path.glob("*/checkpoint")] == ["0"]
    assert run_job(namespaces, tmp_path, "resume") == ([0, 0], ["2 3 4\n"] * 2)
    expected = Word2Vec.load(tmp_path / "0" / "uninterrupted")
    for rank in "01":
        assert_same_model(Word2Vec.load(tmp_path / rank / "resumed"), expected)


if __name__ == "__main__":
    run_rank(sys.argv[1])
