"""Writes a file and its side files so that no reader gets a partial or mixed result."""

import errno
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Self

from .locations import Location, get_local_path, open_binary, wrap_compression
from .permissions import copy_permissions
from .staging import create_token, format_marker, get_staged_path, remove_abandoned_files

_MARKER_SUFFIX = "-marker"
_LOCK_TIMEOUT_SECONDS = 10


@contextmanager
def atomic_write(location: Location) -> Iterator[IO[bytes]]:
    """Yield a binary file whose content `location` gets only if the block succeeds.

    A suffix such as `.gz` compresses it. An existing file keeps its owner, permissions and links.
    A URL, device, pipe or open file cannot be replaced, and is written directly.
    """
    path = get_local_path(location)
    if path is None:
        with open_binary(location, "wb") as file:
            yield file
    else:
        with Transaction(path) as transaction, transaction.open() as file:
            yield file


class Transaction:
    """Replaces a main file and its side files when its block succeeds.

    All files are first staged under hidden names. A single file is then committed by one rename.
    A commit of several steps first puts a marker at the start of the main file, and removes it
    last. In between, other programs fail on the marker, and `open_binary` follows it to the
    staged file.

    Attributes:
        target: The main file's path, with symbolic links resolved.
        token: The identifier in the names of the staged files.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self.target = Path(os.path.realpath(path))
        self.token = create_token(self.target)
        self._staged_main = get_staged_path(path, self.token)
        self._staged_marker = get_staged_path(path, self.token, _MARKER_SUFFIX)
        self._side_files: dict[Path, Path] = {}  # From the staged path to the target.
        self._stale_files: list[Path] = []
        self._status = self.target.stat() if self.target.exists() else None
        self._is_replaceable = True
        self._is_marked = False

    def __enter__(self) -> Self:
        _check_writable(self._path)
        try:
            _create_staged_file(self._staged_main, self._path, self.target)
        except OSError as error:
            if self._status is None or error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            # The directory is read-only, or a new file cannot be given the owner or the ACL.
            self._is_replaceable = False
            if not os.access(self.target.parent, os.W_OK):
                self._staged_main = Path(tempfile.gettempdir(), self._staged_main.name)
            self._staged_main.touch(0o600, exist_ok=False)
        return self

    @property
    def supports_side_files(self) -> bool:
        """Whether side files can be replaced together with every name of the main file."""
        return self._is_replaceable and (self._status is None or self._status.st_nlink == 1)

    @property
    def has_side_files(self) -> bool:
        """Whether a side file has been staged."""
        return bool(self._side_files)

    def stage_side_file(self, path: str, suffix: str) -> Path:
        """Return the staged file that will replace `path`. `suffix` ends its name."""
        staged_path = get_staged_path(path, self.token, suffix)
        if staged_path not in self._side_files:
            _check_writable(path)
            target = Path(os.path.realpath(path))
            _create_staged_file(staged_path, path, target if target.exists() else self.target)
            self._side_files[staged_path] = target
        return staged_path

    def remove_on_commit(self, path: str) -> None:
        """Delete `path`, which must not be read together with the new main file, on success."""
        self._stale_files.append(Path(path))

    @contextmanager
    def open(self, side_file: str | None = None) -> Iterator[IO[bytes]]:
        """Open the main file, or the side file at that path, for writing with compression."""
        staged_path = self._staged_main
        if side_file is not None:
            staged_path = self.stage_side_file(side_file, f".{len(self._side_files)}")
        with (
            _open_for_overwrite(staged_path) as raw,
            wrap_compression(raw, "wb", side_file or self._path) as file,
        ):
            yield file

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        is_committed = False
        try:
            if error_type is None:
                self._commit()
                is_committed = True
        finally:
            if is_committed or not self._is_marked:  # Otherwise they are the only complete copy.
                for path in (self._staged_main, *self._side_files):
                    path.unlink(missing_ok=True)
            if self.has_side_files:
                with suppress(OSError):
                    self._staged_marker.unlink()
        if is_committed:
            for directory in {path.parent for path in (self._staged_main, *self._side_files)}:
                remove_abandoned_files(directory, self.token)

    def _commit(self) -> None:
        status = self._status
        if status and status.st_size:  # A power failure must not lose both versions.
            for path in (self._staged_main, *self._side_files):
                _sync_file(path)
        # An empty file is usually a temporary file that the caller holds open. Side files are
        # never written in place, so a main file that has them is detached from its hard links.
        in_place = status is not None and (
            not self._is_replaceable
            or status.st_size == 0
            or (status.st_nlink > 1 and not self.has_side_files)
        )
        with ExitStack() as stack:
            if self.has_side_files:
                stack.enter_context(_lock_directory(self.target.parent))
                if self.target.exists():
                    in_place = self._install_marker(in_place)
                for staged_path, target in self._side_files.items():
                    os.replace(staged_path, target)
                for path in self._stale_files:
                    path.unlink(missing_ok=True)
            if in_place or not self._try_replace(self._staged_main):
                self._write_in_place()

    def _try_replace(self, source: Path) -> bool:
        """Rename `source` to the target. Return False if the target can only be overwritten."""
        try:
            os.replace(source, self.target)
        except OSError as error:
            # A mount point, a sticky directory, or a file that is open on Windows.
            is_refused = isinstance(error, PermissionError) or error.errno == errno.EBUSY
            if not (is_refused and self._status):
                raise
            return False
        return True

    def _install_marker(self, in_place: bool) -> bool:
        """Start the target with the marker. Return whether it had to be written in place."""
        marker = format_marker(self.token, self._staged_main)
        if not in_place:
            _create_staged_file(self._staged_marker, self._path, self.target)
            self._staged_marker.write_bytes(marker)
            _sync_file(self._staged_marker)
        # Set first: KeyboardInterrupt may arrive just after the system call.
        self._is_marked = True
        if in_place or not self._try_replace(self._staged_marker):
            with _open_for_overwrite(self.target) as file:
                file.write(marker)
            _sync_file(self.target)
            return True
        return False

    def _write_in_place(self) -> None:
        """Copy the staged main file over the target, and overwrite the marker last."""
        self._install_marker(in_place=True)
        with open(self._staged_main, "rb") as source, _open_for_overwrite(self.target) as file:
            head = source.read(len(format_marker(self.token, self._staged_main)))
            file.seek(len(head))
            shutil.copyfileobj(source, file)
            file.truncate()
            os.fsync(file.fileno())
            file.seek(0)
            file.write(head)
        _sync_file(self.target)


def _check_writable(path: str) -> None:
    """Refuse a read-only file, which a rename would replace regardless."""
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)


def _create_staged_file(staged_path: Path, target_name: str, template: Path) -> None:
    """Create an empty file with the permissions of `template`, if that exists."""
    has_template = template.exists()
    try:
        staged_path.touch(0o600 if has_template else 0o666, exist_ok=False)
        if has_template:
            copy_permissions(template, staged_path)
    except OSError as error:
        with suppress(OSError):
            staged_path.unlink()
        raise OSError(error.errno, error.strerror, target_name) from None


def _open_for_overwrite(path: Path) -> IO[bytes]:
    """Open an existing file without truncating it, and without a name for gzip to record."""
    return open(os.open(path, os.O_WRONLY | getattr(os, "O_BINARY", 0)), "wb")


def _sync_file(path: Path) -> None:
    with _open_for_overwrite(path) as file:
        os.fsync(file.fileno())


def wait_for_commit(path: str) -> None:
    """Block while another thread or process commits several files in the directory of `path`."""
    with _lock_directory(Path(os.path.realpath(path)).parent):
        pass


@contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    """Serialize commits of several files, where the file system can lock a directory."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                descriptor = os.open(directory, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                # An unrelated process, such as flock(1), may hold the lock indefinitely.
                deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
                while time.monotonic() < deadline:
                    with suppress(BlockingIOError):
                        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        break
                    time.sleep(0.001)
                # A process forked meanwhile shares the lock, so closing would not release it.
                stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
        yield
