"""Exit statuses, error messages and imports."""

import gzip
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import run_python

from w2v_gensim import __version__
from w2v_gensim.cli import files
from w2v_gensim.errors import Argument, InvalidValueError


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train nothing -o o.bin", 1, "no file or directory nothing"),
        ("train text -o no/o.bin", 1, "no directory no"),
        ("train text -o o.csv", 1, ".bin, .txt, .vec, .kv, .model, or pass --format."),
        ("train v.bin -o v.bin", 1, "also an input"),
        ("train v.bin -o o.bin", 1, "such as --encoding cp1252"),
        ("train text -o o.bin --encoding klingon", 1, "--encoding klingon"),
        ("train text -o o.bin --min-count 9999", 1, "--min-count 9999"),
        ("train text -o o.bin --window 0", 1, "--window 0"),
        ("train text -o o.bin --device cuda:99", 1, "--device cpu"),
        ("train text -o o.bin --checkpoint o.bin", 1, "--checkpoint and the output"),
        ("train text -o o.model --embedding output", 1, "Omit --embedding"),
        (
            "train text -o o.bin --objective hierarchical --embedding output",
            1,
            "--embedding output",
        ),
        ("train text -o o.bin --fused 1 --objective softmax", 1, "--fused 1 is not available"),
        ("train text -o o.bin --sg yes", 2, "--sg"),
        ("train cut.gz -o o.bin", 1, "Cannot read cut.gz"),
        ("train corrupt.txt.gz -o o.bin", 1, "Cannot read corrupt.txt.gz"),
        ("train corrupt.zst -o o.bin", 1, "corrupt.zst"),
        (
            "train d.csv -o o.bin",
            1,
            "'id', 'body'. Select the text with --field, or pass --corpus-",
        ),
        ("train d.csv -o o.bin --field text", 1, "--field text does not exist"),
        ("train text -o o.bin --lockf 0", 1, "--lockf applies only when --from"),
        ("train text -o o.bin --from v.model --sg 1", 1, "--sg does not apply"),
        ("train text -o o.bin --from v.model --window 0", 1, "--window 0"),
        ("train text -o v.bin --from v.bin", 1, "also an input"),
        ("train text -o o.bin --from v.model --input-format text", 1, "--input-format pickle"),
        ("similar v.bin a1x", 1, "Did you mean 'a1'"),
        ("similar runs/negative=5/v.bin a1", 1, "runs/negative=5/v.bin"),
        ("similar junk.txt a1", 1, "junk.txt"),
        ("similar junk.kv a1", 1, "junk.kv"),
        ("similar v.bin a1 --format text", 1, "--format binary"),
        ("similar corrupt.txt.gz a1", 1, "decompressing"),
        ("similar corrupt.zst a1", 1, "corrupt.zst"),
        ("similar dict.kv a1", 1, "holds a dict"),
        ("similar v.model a1 --limit 3", 1, "--limit is for"),
        ("similar v.bin a1 -n 0", 2, "not a positive integer"),
        ("evaluate v.bin --pairs text", 1, "of text"),
        ("evaluate v.bin --pairs v.bin", 1, "UTF-8"),
        ("convert v.bin o.model", 1, "only vectors"),
        ("convert v.bin text --format static-embedding", 1, "text"),
        ("plot v.bin a1 -o m.doc", 1, ".png"),
        ("", 2, "command"),
    ],
)
def test_a_user_error_is_one_line_and_changes_no_file(run_command, line, status, message):
    for name in ("junk.txt", "junk.kv", "corrupt.zst"):
        Path(name).write_text("not vectors\n")
    compressed = gzip.compress(Path("text").read_bytes())
    Path("cut.gz").write_bytes(compressed[:-50])
    Path("corrupt.txt.gz").write_bytes(compressed[:10] + b"\xff" * 50 + compressed[60:])
    Path("dict.kv").write_bytes(pickle.dumps({}))
    Path("d.csv").write_text("id,body\n1,fig plum\n")
    contents = {path: path.read_bytes() for path in Path().iterdir()}
    output = run_command(line, status)
    assert message in output.err
    assert (output.err.count("\n"), output.out) == (1, "")
    assert contents == {path: path.read_bytes() for path in Path().iterdir()}


def make_loading_fail(monkeypatch, error):
    def raise_error(*args, **kwargs):
        raise error

    monkeypatch.setattr(files, "load_vectors_file", raise_error)


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["a. b/limit=3\nc: pass ", Argument("limit", 5)], "a. b/limit=3 c: pass --limit 5"),
        ([Argument("trusted", True), " or ", Argument("limit")], "--trusted or --limit"),
        (["Pass ", Argument("no_header", False)], "Pass the arguments without --no-header"),
        ([Argument("encoding", "a b"), " is unknown."], "--encoding 'a b' is unknown."),
        (["Failed. Pass ", Argument("mmap", None), ". Retry."], "Failed. Retry."),
        ([Argument("mmap", "r"), " failed."], "mmap='r' failed."),
    ],
)
def test_arguments_are_formatted_as_options(run_command, monkeypatch, parts, expected):
    make_loading_fail(monkeypatch, InvalidValueError(*parts))
    assert run_command("similar v.bin a1", 1).err == f"w2v-gensim: {expected}\n"


@pytest.mark.parametrize("error_type", [ValueError, RuntimeError, KeyError])
def test_a_bug_keeps_its_traceback(run_command, monkeypatch, error_type):
    make_loading_fail(monkeypatch, error_type("bug"))
    with pytest.raises(error_type, match="bug"):
        run_command("similar v.bin a1")


def test_ctrl_c_exits_silently(run_command, monkeypatch):
    make_loading_fail(monkeypatch, KeyboardInterrupt())
    assert run_command("similar v.bin a1", 130).err == ""


def test_a_missing_compressor_is_reported_before_training(run_command, monkeypatch):
    monkeypatch.setitem(sys.modules, "lzma", None)
    error = run_command("train text -o o.bin.xz", 1).err
    assert error.startswith("w2v-gensim: The compression of o.bin.xz needs")


def test_help_imports_nothing_slow(run_command):
    process = run_python("-X", "importtime", "-m", "w2v_gensim", "train", "--help")
    assert "--vector-size" in process.stdout
    for name in ("gensim", "numba", "numpy", "pyarrow", "torch"):
        assert f" {name}\n" not in process.stderr
    assert run_command("--version").out == f"w2v-gensim {__version__}\n"


def test_a_query_imports_no_training_library_and_ignores_a_closed_pipe(run_command):
    command = [sys.executable, "-X", "importtime", "-m", "w2v_gensim", "similar", "v.model", "a1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        lines = process.stderr.read().decode().splitlines()
    assert process.returncode == 141
    assert all(line.startswith("import time:") for line in lines)
    assert not {"numba", "pyarrow", "torch"} & {line.split()[-1] for line in lines}
