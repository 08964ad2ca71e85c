"""Paths, URLs and open files: naming them and opening them."""

import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import IO, Any, cast

import smart_open
from smart_open.compression import compression_wrapper

from ..errors import FileAccessError, InvalidTypeError, MissingDependencyError, UserError
from .staging import resolve_marker

type Location = str | os.PathLike[str] | IO[bytes]
"""A path, a URL or an open binary file."""

DECOMPRESSION_ERRORS: tuple[type[Exception], ...] = (
    *(OSError, EOFError, zlib.error, lzma.LZMAError),
    *(tarfile.TarError, zipfile.BadZipFile),
)
"""What reading a corrupt or truncated compressed file or archive raises."""

# smart_open reads .zst with the first from Python 3.14, and otherwise with the second.
for _module in ("compression.zstd", "backports.zstd"):
    with suppress(ImportError):
        DECOMPRESSION_ERRORS += (import_module(_module).ZstdError,)

# These can resolve to a regular file that the shell holds open, which must not be replaced.
_DESCRIPTOR_PATHS = ("/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/")


def get_location_name(location: Location) -> str | None:
    """Return the path or URL as a string, credentials included, or None for an open file."""
    return os.fspath(location) if isinstance(location, str | os.PathLike) else None


def get_local_path(location: Location) -> str | None:
    """Return the path of a regular file, existing or not; None for a URL, device or open file."""
    name = get_location_name(location)
    if name is None or _is_url(name):
        return None
    path = _expand_path(name)
    is_special = os.path.exists(path) and not os.path.isfile(path)
    return None if is_special or path.startswith(_DESCRIPTOR_PATHS) else path


def redact_url(name: str) -> str:
    """Return a URL without its user information and query, and any other string unchanged."""
    url = re.fullmatch(r"(?!file://)([A-Za-z][\w+.-]*://)([^?]*).*", name, re.DOTALL)
    if url is None:
        return name
    # smart_open accepts an unescaped "/" in the secret of s3://key:secret@bucket/path.
    user_information = r"[^/:]*:.*@" if url[1].startswith("s3") else r"[^/]*@"
    return url[1] + re.sub(f"^{user_information}", "", url[2])


def redact_urls(text: str) -> str:
    """Apply `redact_url` to each URL within `text`."""
    return re.sub(r"\b[A-Za-z][\w+.-]*://\S+", lambda url: redact_url(url[0]), text)


def get_display_name(location: Location) -> str:
    """Return a name for messages, logs and saved files. It contains no credentials."""
    name = get_location_name(location) or getattr(location, "name", None)
    return redact_url(name) if isinstance(name, str) else f"<{type(location).__name__}>"


def append_suffix(name: str, suffix: str) -> str:
    """Append `suffix` to a path, or to the path of a URL, before its query."""
    path, separator, query = name.partition("?") if _is_url(name) else (name, "", "")
    return path + suffix + separator + query


@contextmanager
def open_binary(location: Location, mode: str = "rb") -> Iterator[IO[bytes]]:
    """Open a path or URL, with the compression of its suffix. An open file is left open.

    Raises:
        InvalidTypeError: `location` is a text file, or no location at all.
        MissingDependencyError: The URL's scheme or the compression needs another package.
        OSError: The file cannot be opened.
    """
    name, path = get_location_name(location), get_local_path(location)
    with ExitStack() as stack:
        if name is None:
            is_file = hasattr(location, "read") or hasattr(location, "write")
            if not is_file or isinstance(location, io.TextIOBase):
                raise InvalidTypeError(
                    "Expected a path, a URL or a file opened in binary mode, not "
                    f"{type(location).__name__}."
                )
            yield cast(IO[bytes], location)
        elif _is_url(name):
            with _translate_transport_errors(name):
                file = smart_open.open(name, mode)
            file = stack.enter_context(file)
            yield io.BufferedReader(StreamReader(file, name)) if mode == "rb" else file
        else:
            staged_path = resolve_marker(path) if path and mode == "rb" else None
            raw = stack.enter_context(open(staged_path or _expand_path(name), mode))
            yield stack.enter_context(wrap_compression(raw, mode, name))


def wrap_compression(file: IO[bytes], mode: str, name: str) -> IO[bytes]:
    """Return `file`, with the compression or decompression that the suffix of `name` selects."""
    try:
        return compression_wrapper(file, mode, filename=name)
    except ImportError as error:
        raise MissingDependencyError(
            f"The compression of {name} needs a package that is not installed: {error}"
        ) from error


class StreamReader(io.RawIOBase):
    """A sequential raw stream over any object with `read`, whose failures are `OSError`s."""

    def __init__(self, source: IO[bytes], name: str) -> None:
        self._source, self._name = source, name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _translate_transport_errors(self._name):
            data = self._source.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def translate_read_errors(name: str) -> Iterator[None]:
    """Raise any of `DECOMPRESSION_ERRORS` as a `FileAccessError` that names the file."""
    try:
        yield
    except DECOMPRESSION_ERRORS as error:
        if isinstance(error, UserError) or getattr(error, "filename", None):
            raise
        raise FileAccessError(f"Cannot read {name}: {error}") from error


@contextmanager
def _translate_transport_errors(url: str) -> Iterator[None]:
    """Raise any error of a transport library as one of this package's, without credentials."""
    try:
        yield
    except Exception as error:  # requests, urllib3, botocore and paramiko share no base class.
        # Some messages quote the path and query without the scheme.
        reason = re.sub(r"\?\S+", "", redact_urls(str(error).replace(url, redact_url(url))))
        error_type = MissingDependencyError if isinstance(error, ImportError) else FileAccessError
        raise error_type(f"Cannot access {redact_url(url)}: {reason}") from None


def _is_url(name: str) -> bool:
    return "://" in name and not name.startswith("file://")


def _expand_path(name: str) -> str:
    return os.path.expanduser(name.removeprefix("file://"))
