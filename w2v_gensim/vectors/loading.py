"""Loads a vectors file or a saved model of any suffix, by detecting its format."""

import re
from pathlib import PurePosixPath
from typing import Any, Literal, get_args

from gensim.models import keyedvectors

from ..errors import Argument, InvalidValueError, UserError
from ..storage import Location, get_local_path, open_single_member
from ..storage.signatures import HEAD_BYTES, is_pickle
from .keyed_vectors import KeyedVectors
from .text_lines import check_encoding, infer_vector_size, is_wide_encoding
from .word2vec_reader import HEADER, ReadOptions, Word2VecReader, has_binary_rows, is_text_row

Format = Literal["binary", "text", "pickle"]

_SUFFIX_FORMATS: dict[str, Format] = {".bin": "binary", ".txt": "text", ".vec": "text"}


def load_vectors_file(
    path: Location,
    *,
    format: Format | None = None,
    encoding: str = "utf8",
    unicode_errors: str = "strict",
    limit: int | None = None,
    no_header: bool = False,
    trusted: bool = False,
) -> Any:
    """Load word vectors from a file of any suffix.

    Args:
        path: A path, a URL or an open binary file, optionally compressed or archived.
        format: The file's format, or None to detect it from the content.
        encoding: The encoding of a text file, or of a binary file's keys.
        unicode_errors: The error handler for decoding.
        limit: The maximum number of rows to read from a word2vec file.
        no_header: Whether the first line of a text file is a row even if it is two integers.
        trusted: Whether a pickle may run code.

    Returns:
        A `KeyedVectors`, or a model that has `wv`.

    Raises:
        UserError: The format is ambiguous, or the file is invalid or contains no word vectors.
        OSError: The file cannot be read.
    """
    if format is not None and format not in get_args(Format):
        raise InvalidValueError(Argument("format", format), f" is not one of {get_args(Format)}.")
    check_encoding(encoding, unicode_errors)
    with open_single_member(path) as (name, file):
        head = file.peek(HEAD_BYTES)  # type: ignore[attr-defined]
        if format is None:
            format = _detect_format(head, name, no_header or is_wide_encoding(encoding))
        if format != "pickle":
            if is_pickle(head):
                raise InvalidValueError(
                    f"{name} is a pickle. Pass ", Argument("format", "pickle"), "."
                )
            no_header = no_header or (format == "text" and _starts_with_row(head, encoding))
            is_binary = format == "binary"
            options = ReadOptions(is_binary, encoding, unicode_errors, limit, no_header=no_header)
            return _read_word2vec(Word2VecReader(file, name, options))
        if limit:
            raise InvalidValueError(
                Argument("limit"), f" is for word2vec files, and {name} is a pickle."
            )
        # Side files are found by name, but a pipe cannot be opened again.
        is_reopenable = get_local_path(path) or "://" in name
        loaded = KeyedVectors.load(path if is_reopenable else file, trusted=trusted)
    if not isinstance(getattr(loaded, "wv", loaded), keyedvectors.KeyedVectors):
        raise InvalidValueError(f"{name} holds a {type(loaded).__name__}, not word vectors.")
    if type(loaded).__name__ == "PoincareKeyedVectors":  # Its queries take other arguments.
        return KeyedVectors._from_rows(loaded.index_to_key, loaded.vectors)
    return loaded


def _detect_format(head: bytes, name: str, is_text_implied: bool) -> Format:
    if is_pickle(head):
        return "pickle"
    first_line, _, data = head.partition(b"\n")
    header = HEADER.fullmatch(first_line.decode(errors="replace"))
    if is_text_implied or header is None or not data.strip():
        return "text"  # Its reader explains what else the file is.
    size = int(header[2])
    row = data.lstrip(b"\r\n").partition(b"\n")[0]
    if is_text_row(row, size):
        return "text"
    if has_binary_rows(data, size) or re.search(
        rb"[\x80-\xff]", data.partition(b" ")[2][: 4 * size]
    ):
        return "binary"
    for suffix in reversed(PurePosixPath(name.lower()).suffixes[-2:]):
        if suffix in _SUFFIX_FORMATS:
            return _SUFFIX_FORMATS[suffix]
    raise InvalidValueError(
        f"The format of {name} is ambiguous: its first row is {row[:40]!r}. Pass ",
        *(Argument("format", "text"), " or ", Argument("format", "binary"), "."),
    )


def _starts_with_row(head: bytes, encoding: str) -> bool:
    """Return whether the first line is a key and its numbers, and cannot be a header."""
    try:
        line, terminator, _ = head.decode(encoding, "replace").lstrip("\ufeff\r\n").partition("\n")
    except UnicodeError:
        return False
    if not terminator:  # `head` may end within a number.
        line = line.rstrip("-+.eE")
    return HEADER.fullmatch(line) is None and infer_vector_size(line) > 0


def _read_word2vec(reader: Word2VecReader) -> KeyedVectors:
    """Read the file, with errors that name `format` where the reader's name `binary`."""
    try:
        return KeyedVectors._from_reader(reader)
    except UserError as error:
        formats: dict[object, Argument] = {
            Argument("binary", True): Argument("format", "binary"),
            Argument("binary", False): Argument("format", "text"),
        }
        if formats.keys().isdisjoint(error.parts):
            raise
        raise type(error)(*(formats.get(part, part) for part in error.parts)) from None
