import errno
import gzip
import itertools
import os
import pickle
import shutil
import stat
import struct
import sys
import tempfile
from pathlib import Path

import pytest
from gensim.models import word2vec
from helpers import assert_same_model
from storage.storage_helpers import build_model, list_names, requires_posix, run_in_child

from w2v_gensim import Word2Vec
from w2v_gensim.errors import (
    FileAccessError,
)
from w2v_gensim.storage import atomic_write

pytestmark = [requires_posix, pytest.mark.filterwarnings("ignore:.*fork")]
requires_root = pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="needs root")

UNPRIVILEGED_ID = 65534
ACCESS_ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
# Version 2, then (tag, permissions, id): owner rw, user 1234 r, group none, mask r, others none.
ACL = struct.pack("<I" + "HHi" * 5, 2, 1, 6, -1, 2, 4, 1234, 4, 0, -1, 16, 4, -1, 32, 0, -1)
FILE_OPERATIONS = {
    *("open", "write", "tofile", "dump", "truncate", "fsync", "__exit__"),
    *("replace", "unlink", "chmod"),
}


@pytest.fixture
def target(tmp_path):
    (tmp_path / "target").write_bytes(b"old content")
    return tmp_path / "target"


def write_file(path, content=b"new"):
    with atomic_write(path) as file:
        file.write(content)


def set_acl(path, name):
    try:
        os.setxattr(path, name, ACL)
    except (AttributeError, OSError):
        pytest.skip("the file system has no POSIX ACLs")


def refuse_replace(monkeypatch, suffix, error_number):
    """Make renames onto paths that end in `suffix` fail."""
    original = os.replace

    def replace(source, destination):
        if str(destination).endswith(suffix):
            raise OSError(error_number, os.strerror(error_number))
        original(source, destination)

    monkeypatch.setattr(os, "replace", replace)


def test_replacement_keeps_the_mode_and_symlinks(target, tmp_path):
    target.chmod(0o640)
    (tmp_path / "link").symlink_to(target)
    with open(target, "rb") as reader:
        write_file(tmp_path / "link")
        assert reader.read() == b"old content"
    assert (tmp_path / "link").is_symlink()
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"new", 0o640)
    assert list_names(tmp_path) == ["link", "target"]


@requires_root
def test_main_and_side_files_get_the_owner(model, target, tmp_path):
    os.chown(target, 1234, 4321)
    model.save(target, sep_limit=0)
    assert {(f.stat().st_uid, f.stat().st_gid) for f in tmp_path.iterdir()} == {(1234, 4321)}


def test_main_and_side_files_get_the_acl(model, target, tmp_path):
    set_acl(target, ACCESS_ACL)
    model.save(target, sep_limit=0)
    assert {os.getxattr(file, ACCESS_ACL) for file in tmp_path.iterdir()} == {ACL}


def test_replacement_does_not_inherit_the_default_acl(target, tmp_path):
    set_acl(tmp_path, DEFAULT_ACL)
    write_file(target)
    assert ACCESS_ACL not in os.listxattr(target)


@pytest.mark.parametrize("content", [b"", b"new", bytes(range(256)) * 999], ids=len)
def test_empty_file_is_written_in_place(tmp_path, content):
    with tempfile.NamedTemporaryFile(dir=tmp_path) as file:
        write_file(file.name, content)
        assert file.read() == content
    assert list_names(tmp_path) == []


def test_hard_links_stay_attached(target, tmp_path):
    os.link(target, tmp_path / "link")
    write_file(target)
    assert (tmp_path / "link").read_bytes() == b"new"
    assert list_names(tmp_path) == ["link", "target"]


def test_failed_block_does_not_touch_a_file_written_in_place(target, tmp_path):
    os.link(target, tmp_path / "link")
    with pytest.raises(TypeError):
        write_file(target, "not bytes")
    assert target.read_bytes() == b"old content"
    assert list_names(tmp_path) == ["link", "target"]


@pytest.mark.parametrize("sep_limit", [0, 10**7])
def test_mount_point_is_written_in_place(model, target, monkeypatch, sep_limit):
    refuse_replace(monkeypatch, "target", errno.EBUSY)
    model.save(target, sep_limit=sep_limit)
    assert_same_model(word2vec.Word2Vec.load(str(target)), model)
    assert not list(target.parent.glob(".*"))


@pytest.mark.parametrize("directory_mode", [0o555, 0o1777], ids=["read-only", "sticky"])
def test_writable_file_in_a_restricted_directory(model, directory_mode):
    def save_unprivileged():
        if os.geteuid() == 0:
            os.setgid(UNPRIVILEGED_ID)
            os.setuid(UNPRIVILEGED_ID)
        model.save(target, sep_limit=10**7 if os.geteuid() == owner else 0)

    with tempfile.TemporaryDirectory() as name:  # Only its owner can enter tmp_path.
        target, owner = Path(name, "target"), os.geteuid()
        build_model(seed=2).save(target)
        target.chmod(0o666)
        target.parent.chmod(directory_mode)
        assert run_in_child(save_unprivileged) == 0
        assert_same_model(word2vec.Word2Vec.load(str(target)), model)
        assert (list_names(target.parent), target.stat().st_uid) == (["target"], owner)


def test_locked_side_file_gives_no_reader_a_mixed_model(model, path, monkeypatch):
    """Windows refuses to replace a memory-mapped file."""
    build_model(seed=2).save(path, sep_limit=0)
    refuse_replace(monkeypatch, "syn1neg.npy", errno.EACCES)
    with pytest.raises(PermissionError):
        model.save(path, sep_limit=0)
    assert_same_model(Word2Vec.load(path), model)
    with pytest.raises(pickle.UnpicklingError):
        word2vec.Word2Vec.load(str(path))


def test_foreign_directory_lock_does_not_block_a_save(model, path, monkeypatch):
    fcntl = pytest.importorskip("fcntl")
    monkeypatch.setattr("w2v_gensim.storage.atomic._LOCK_TIMEOUT_SECONDS", 0.01)
    descriptor = os.open(path.parent, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    model.save(path, sep_limit=0)
    os.close(descriptor)
    assert_same_model(Word2Vec.load(path), model)


def test_gzip_header_has_no_staging_name(tmp_path):
    write_file(tmp_path / "v.gz")
    assert b".tmp" not in (tmp_path / "v.gz").read_bytes()
    assert gzip.decompress((tmp_path / "v.gz").read_bytes()) == b"new"


def test_standard_output_is_written_directly(capfdbinary):
    write_file("/dev/stdout")
    assert capfdbinary.readouterr().out == b"new"


def save_until_killed(model, path, step):
    """Save in a process that is killed at its file operation `step`. Return whether it was."""
    counter = itertools.count()

    def kill_at_step(_frame, event, function):
        if event == "c_call" and function.__name__ in FILE_OPERATIONS:
            is_file_operation = not isinstance(function.__self__, str | bytes)
            if is_file_operation and next(counter) == step:
                os.kill(os.getpid(), 9)

    def save():
        sys.setprofile(kill_at_step)
        model.save(path, sep_limit=20)

    exit_code = run_in_child(save)
    assert exit_code in (0, -9)
    return bool(exit_code)


def try_load(load, path):
    try:
        return load(str(path))
    except (pickle.UnpicklingError, FileAccessError):
        return None


@pytest.mark.parametrize("scenario", ["clean", "after_previous_kill", "hard_link"])
def test_kill_at_each_step_gives_every_reader_a_whole_model_or_an_error(tmp_path, scenario):
    models = [build_model(seed) for seed in range(2)]
    assert models[0].wv.index_to_key != models[1].wv.index_to_key
    path, copy = tmp_path / "saved" / "m", tmp_path / "copy" / "m"
    path.parent.mkdir()
    models[0].save(path, sep_limit=20)
    if scenario == "hard_link":
        os.link(path, path.with_name("link"))
    expected_names, current, outcomes = list_names(path.parent), 0, set()
    for step in itertools.count():
        is_killed = save_until_killed(models[1 - current], path, step)
        loaded = Word2Vec.load(path)
        assert_same_model(loaded, models[loaded.seed])
        shutil.copytree(path.parent, copy.parent, ignore=shutil.ignore_patterns(".*"))
        for other in (try_load(word2vec.Word2Vec.load, path), try_load(Word2Vec.load, copy)):
            if other is not None:
                assert_same_model(other, loaded)
            outcomes.add("error" if other is None else "old" if other.seed == current else "new")
        shutil.rmtree(copy.parent)
        if not is_killed:
            break
        current = loaded.seed
        if scenario != "after_previous_kill":
            loaded.save(path, sep_limit=20)
    assert step > 10
    assert outcomes == {"old", "error", "new"}
    assert list_names(path.parent) == expected_names
