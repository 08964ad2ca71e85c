"""Finds and opens corpus files, including those in directories and archives."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any

from ..errors import Argument, InvalidTypeError, InvalidValueError, MissingFileError
from ..storage import Location, iter_members, translate_read_errors
from .text import TextFile

type FilePath = str | os.PathLike[str]


def find_corpus_files(
    sources: Iterable[Location], exclude: FilePath | None = None
) -> list[Path | IO[bytes]]:
    """Replace each directory by the files below it, sorted, except hidden ones and `exclude`."""
    files: list[Path | IO[bytes]] = []
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            if not hasattr(source, "read") or not isinstance(source.read(0), bytes):
                raise InvalidTypeError(
                    Argument("sources"), f" takes paths and open binary files, not {source!r:.60}."
                )
            files.append(source)
        elif os.path.isdir(source):
            files += _list_directory(Path(source), exclude)
        elif os.path.exists(source):
            files.append(Path(source))
        else:
            raise MissingFileError(f"There is no file or directory {os.fspath(source)}.")
    return files


def _list_directory(directory: Path, exclude: FilePath | None) -> list[Path]:
    excluded_path = Path(exclude).resolve() if exclude else None
    files = [
        path
        for path in sorted(directory.rglob("*"))
        if path.is_file()
        and path.resolve() != excluded_path
        and not any(part.startswith(".") for part in path.relative_to(directory).parts)
    ]
    if not files:
        raise InvalidValueError(f"The directory {directory} contains no files.")
    return files


def read_files(
    locations: Iterable[Location],
    read_file: Callable[[TextFile], Iterable[str]],
    encoding: str,
    encoding_hint: tuple[str | Argument, ...],
) -> Iterator[str]:
    """Yield the chunks that `read_file` returns for each file or archive member, in order."""
    for location in locations:
        members: Any = iter_members(location)
        with closing(members):
            for name, file in members:
                with translate_read_errors(name):
                    yield from read_file(TextFile(file, name, encoding, encoding_hint))
