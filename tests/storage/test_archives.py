import gzip
import io
import tarfile
import zipfile

import pytest

from w2v_gensim.errors import FileAccessError, InvalidValueError
from w2v_gensim.storage import iter_members, open_single_member

MEMBERS = {
    "docs/a.txt": b"first",
    ".hidden": b"x",
    "__MACOSX/docs/a.txt": b"x",
    "docs/.git/config": b"x",
    "b.txt.gz": gzip.compress(b"second"),
}
ARCHIVE_NAMES = ["a.zip", "a.tar", "a.tar.gz", "a.tgz", "a.tar.bz2", "a.tar.xz"]


def write_archive(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.mkdir("docs")
            for name, content in members.items():
                archive.writestr(name, content)
        return path
    with tarfile.open(path, "w:" + path.suffix[1:].replace("tgz", "gz")) as archive:
        archive.add(path.parent, "docs", recursive=False)
        for name, content in members.items():
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def read_members(location):
    return [(name, file.read()) for name, file in iter_members(location)]


class UnseekableFile(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("name", ARCHIVE_NAMES)
def test_archive_yields_regular_visible_members(tmp_path, name):
    path = write_archive(tmp_path / name, MEMBERS)
    assert read_members(path) == [(f"{path}/docs/a.txt", b"first"), (f"{path}/b.txt.gz", b"second")]


@pytest.mark.parametrize("name", ["a.zip", "a.tar"])
@pytest.mark.parametrize("file_type", [io.BytesIO, UnseekableFile])
def test_open_file_is_detected_by_content_and_stays_open(tmp_path, name, file_type):
    file = file_type(write_archive(tmp_path / name, MEMBERS).read_bytes())
    assert [content for _, content in read_members(file)] == [b"first", b"second"]
    assert not file.closed


@pytest.mark.parametrize(("name", "compress"), [("a", bytes), ("a.gz", gzip.compress)])
def test_plain_file_yields_itself(tmp_path, name, compress):
    (tmp_path / name).write_bytes(compress(b"text"))
    assert read_members(tmp_path / name) == [(str(tmp_path / name), b"text")]


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz", "a.tgz"])
def test_truncated_archive_is_named(tmp_path, name):
    path = write_archive(tmp_path / name, MEMBERS)
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(FileAccessError, match=f"Cannot read .*{name}"):
        read_members(path)


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
@pytest.mark.parametrize(
    ("members", "message"), [(MEMBERS, r"2 members: docs/a\.txt, b\.txt\.gz"), ({}, "is empty")]
)
def test_single_member_error_lists_the_members(tmp_path, name, members, message):
    path = write_archive(tmp_path / name, members)
    with pytest.raises(InvalidValueError, match=message), open_single_member(path):
        pass
