"""Reads the members of zip and tar archives, and plain files, through one interface."""

import io
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from ..errors import FileAccessError, InvalidValueError
from .locations import (
    Location,
    StreamReader,
    get_display_name,
    open_binary,
    translate_read_errors,
    wrap_compression,
)

type _Member = tuple[str, Callable[[], IO[bytes]]]
"""A display name, and the function that opens the member."""

_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_TAR_SIGNATURES, _TAR_SIGNATURE_OFFSET = (b"ustar\x0000", b"ustar  \x00"), 257
_TAR_SUFFIXES = (".tar", ".tgz", ".tbz2", ".txz")
_MAX_LISTED_MEMBERS = 20


def iter_members(location: Location) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield the display name and the open, decompressed file of each member of `location`.

    A zip or tar archive yields its regular, non-hidden members in archive order, each named
    `archive/member`. Any other file yields itself. A file is valid until the next is requested,
    and has a `peek` method. Reading it may raise `DECOMPRESSION_ERRORS`.
    """
    with translate_read_errors(get_display_name(location)), ExitStack() as stack:
        for name, open_member in _open_container(location, stack):
            yield name, open_member()


@contextmanager
def open_single_member(location: Location) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield the only item of `iter_members`, and translate the read errors of the block.

    Raises:
        InvalidValueError: `location` is an archive that has no members or several.
    """
    name = get_display_name(location)
    with translate_read_errors(name), ExitStack() as stack:
        members = list(_open_container(location, stack))
        if not members:
            raise InvalidValueError(f"The archive {name} is empty.")
        if len(members) > 1:
            names = [member.removeprefix(f"{name}/") for member, _ in members]
            names[_MAX_LISTED_MEMBERS:] = ["..."] * (len(names) > _MAX_LISTED_MEMBERS)
            raise InvalidValueError(
                f"The archive {name} has {len(members)} members: {', '.join(names)}. "
                "Extract the one to read."
            )
        member_name, open_member = members[0]
        yield member_name, open_member()


def _open_container(location: Location, stack: ExitStack) -> Iterable[_Member]:
    """Return the members of `location`, which stays open until `stack` closes."""
    name = get_display_name(location)
    file: Any = stack.enter_context(open_binary(location))
    if not hasattr(file, "peek"):
        file = io.BufferedReader(file if hasattr(file, "readinto") else StreamReader(file, name))
        stack.callback(_detach_buffer, file)
    head = file.peek(tarfile.BLOCKSIZE)
    is_zip = head.startswith(_ZIP_SIGNATURES)
    is_tar = head.startswith(_TAR_SIGNATURES, _TAR_SIGNATURE_OFFSET) or name.endswith(_TAR_SUFFIXES)
    if not (is_zip or is_tar):
        return [(name, lambda: file)]
    if not file.seekable():
        source, file = file, stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(source, file)
        file.seek(0)
    members = _iter_zip_members(file, stack) if is_zip else _iter_tar_members(file, stack)
    return (
        (f"{name}/{path}", partial(_open_member, f"{name}/{path}", open_raw))
        for path, open_raw in members
        if not _is_hidden(path)
    )


def _detach_buffer(buffer: io.BufferedReader) -> None:
    """Leave the caller's file open, and positioned after the bytes that were consumed."""
    if buffer.closed:
        return
    position = buffer.tell() if buffer.seekable() else None
    file = buffer.detach()
    if position is not None:
        file.seek(position)


def _iter_zip_members(file: IO[bytes], stack: ExitStack) -> Iterator[_Member]:
    archive = stack.enter_context(zipfile.ZipFile(file))
    for member in archive.infolist():
        if not member.is_dir():
            yield member.filename, partial(archive.open, member)


def _iter_tar_members(file: IO[bytes], stack: ExitStack) -> Iterator[_Member]:
    archive: Any = stack.enter_context(tarfile.open(fileobj=file))  # noqa: SIM115
    for member in archive:
        if member.isfile():
            yield member.name.removeprefix("./"), partial(archive.extractfile, member)
    # A decompressor verifies its checksum only at the end of the stream.
    while archive.fileobj.read(io.DEFAULT_BUFFER_SIZE):
        pass


def _open_member(name: str, open_raw: Callable[[], IO[bytes]]) -> IO[bytes]:
    try:
        return wrap_compression(open_raw(), "rb", name)
    except RuntimeError as error:  # zipfile's error for encryption and unsupported compression.
        raise FileAccessError(f"Cannot read {name}: {error}") from error


def _is_hidden(path: str) -> bool:
    parts = PurePosixPath(path).parts
    return any(part == "__MACOSX" or (part.startswith(".") and part != "..") for part in parts)
