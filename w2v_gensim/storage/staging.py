"""Hidden staging files, and the marker that refers to one while its target is incomplete."""

import os
import platform
import re
import secrets
import zlib
from contextlib import suppress
from pathlib import Path

from ..errors import FileAccessError

TOKEN_PATTERN = rb"[0-9a-f]{8}-[0-9]+-[0-9a-f]{8}"
"""Identifies one save: a hash of the host and file name, the process id and a random part."""

# No pickle, compressed file, JSON document or word2vec file starts like this.
_MARKER_PREFIX = b"!w2v_gensim: interrupted save "
_MARKER = re.compile(rb"%b(%b)\. The complete file is (.*)\n" % (_MARKER_PREFIX, TOKEN_PATTERN))
_MAX_MARKER_BYTES = 8192


def create_token(target: Path) -> str:
    """Return a new token for a save to `target`."""
    owner = zlib.crc32(os.fsencode(platform.node() + target.name))
    return f"{owner:08x}-{os.getpid()}-{secrets.token_hex(4)}"


def get_staged_path(target: str | Path, token: str, suffix: str = "") -> Path:
    """Return the path at which the save `token` stages `target`. `suffix` identifies side files."""
    return Path(os.path.realpath(target)).with_name(f".{token}.tmp{suffix}")


def format_marker(token: str, staged_path: Path) -> bytes:
    """Return the line that starts a file while the save `token` has not completed it."""
    return _MARKER_PREFIX + os.fsencode(f"{token}. The complete file is {staged_path}\n")


def resolve_marker(path: str) -> Path | None:
    """Return the staged file that stands for `path`, or None if `path` is complete.

    Raises:
        FileAccessError: `path` starts with a marker, and the staged file is not in its directory.
    """
    with open(path, "rb", buffering=0) as file:
        marker = _MARKER.match(file.read(_MAX_MARKER_BYTES))
    if marker is None:
        return None
    # The recorded path is only displayed: a file's content must not select another directory.
    staged_path = get_staged_path(path, marker[1].decode())
    if not staged_path.exists():
        raise FileAccessError(
            f"The save to {path} was interrupted. Its complete content was written to "
            f"{os.fsdecode(marker[2])}: copy that file, and any whose name starts alike, to the "
            f"directory {staged_path.parent}."
        )
    return staged_path


def remove_abandoned_files(directory: Path, token: str) -> None:
    """Delete what terminated processes on this host staged for the same target as `token`."""
    if os.name != "posix":  # On Windows, os.kill with signal 0 interrupts the process.
        return
    owner = token.split("-")[0]
    for path in directory.glob(f".{owner}-[0-9]*-*.tmp*"):
        with suppress(OSError):
            try:
                os.kill(int(path.name.split("-")[1]), 0)
            except ProcessLookupError:
                path.unlink()
