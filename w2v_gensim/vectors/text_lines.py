"""Decodes lines of bounded length, and parses the rows of the word2vec text format."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike

from ..errors import Argument, InvalidValueError, UserError
from .arrays import Array

MAX_ROW_BYTES = 2**23
"""The longest line of text, and the longest key or vector in a binary file."""

_MAX_CR_OFFSET = 2**16

type Line = tuple[int, str]
"""A line number and the line, with its terminator."""

FINITE_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_NUMBER = re.compile(rf"{FINITE_NUMBER.pattern}|[-+]?(nan|inf|infinity)", re.IGNORECASE)


class DecodingError(UserError, UnicodeDecodeError):
    """A file is not in the encoding that was given for it."""

    def __init__(self, *parts: str | Argument) -> None:
        self.parts = parts
        UnicodeDecodeError.__init__(self, "", b"", 0, 0, self.format_message())

    def __str__(self) -> str:
        return self.format_message()


def check_encoding(encoding: str, unicode_errors: str) -> None:
    """Raise `InvalidValueError` unless Python has the text encoding and the error handler."""
    try:
        "\n".encode(encoding)
    except LookupError:
        raise InvalidValueError(Argument("encoding", encoding), " is no text encoding.") from None
    try:
        codecs.lookup_error(unicode_errors)
    except LookupError:
        raise InvalidValueError(
            Argument("unicode_errors", unicode_errors), " is not 'strict', 'ignore' or 'replace'."
        ) from None


def is_wide_encoding(encoding: str) -> bool:
    """Return whether a newline takes several bytes in `encoding`, as in UTF-16."""
    return b"\0" in "\n".encode(encoding)


def make_decoding_error(error: UnicodeError, position: str, encoding: str) -> DecodingError:
    """Return the error for text at `position`, such as "Line 3 of FILE", that failed to decode."""
    cause = error if isinstance(error, UnicodeDecodeError) else None
    content = cause.object if cause else b""
    advice: tuple[str | Argument, ...] = (
        *("Pass the file's ", Argument("encoding"), ", or "),
        *(Argument("unicode_errors", "replace"), " for keys that end in part of a character."),
    )
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        advice = ("Pass ", Argument("encoding", "utf-16"), ".")
    excerpt = f"{content[max(cause.start - 30, 0) : cause.end + 10]!r}" if cause else error
    result = DecodingError(f"{position} is not valid {encoding}: {excerpt}. ", *advice)
    if cause:
        result.encoding, result.object = cause.encoding, content
        result.start, result.end = cause.start, cause.end
    return result


def iter_lines(file: IO[bytes], name: str, encoding: str, unicode_errors: str) -> Iterator[Line]:
    """Yield the lines that are not blank. Only LF ends a line: keys may contain other breaks."""
    # Other encodings are decoded line by line, so that an error gives its line, and lines after
    # a caller's limit cause none.
    is_wide = is_wide_encoding(encoding)
    source: Any = io.TextIOWrapper(file, encoding, unicode_errors, "\n") if is_wide else file
    read_line = partial(source.readline, MAX_ROW_BYTES + 1)
    line_number = 0
    try:
        for line_number, raw_line in enumerate(iter(read_line, "" if is_wide else b""), 1):
            if len(raw_line) > MAX_ROW_BYTES:
                raise InvalidValueError(
                    f"Line {line_number} of {name} exceeds the limit of {MAX_ROW_BYTES:,} bytes. "
                    "Each row must end in LF or CRLF."
                )
            line = raw_line if is_wide else raw_line.decode(encoding, unicode_errors)
            if line_number == 1:
                line = line.removeprefix("\ufeff")
                if re.search(r"[ \t][-+.0-9eE]*[0-9][ \t]*\r[^\r\n]", line[:_MAX_CR_OFFSET]):
                    raise InvalidValueError(f"The lines of {name} end in CR. Use LF or CRLF.")
            if line and not line.isspace():
                yield line_number, line
    except UnicodeError as error:
        position = name if is_wide else f"Line {line_number} of {name}"
        raise make_decoding_error(error, position, encoding) from None
    finally:
        if is_wide and not file.closed:
            source.detach()  # Otherwise its finalizer closes the caller's file.


def infer_vector_size(line: str) -> int:
    """Return how many numbers follow the key in `line`."""
    for separator in " \t":
        fields = line.partition(separator)[2].split()
        is_first_separator = separator == "\t" or "\t" not in line.partition(" ")[0]
        if fields and is_first_separator and all(map(_NUMBER.fullmatch, fields)):
            return len(fields)
    return sum(1 for _ in takewhile(_NUMBER.fullmatch, reversed(line.split()[1:])))


def parse_rows(lines: Sequence[str], size: int, dtype: DTypeLike) -> tuple[list[str], Array] | None:
    """Return the keys and the [lines, size] vectors, or None if any line is not a valid row."""
    for separator in " \t":
        rows = [line.partition(separator) for line in lines]
        vectors = _parse_numbers([row[2] for row in rows], size, dtype)
        if vectors is not None:
            return [row[0] for row in rows], vectors
    split_rows = [_split_row(line, size) for line in lines]
    vectors = _parse_numbers([numbers for _, numbers in split_rows], size, dtype)
    return None if vectors is None else ([key for key, _ in split_rows], vectors)


def _split_row(line: str, size: int) -> tuple[str, str]:
    """Split a row whose key may contain spaces. The numbers are empty if that is ambiguous."""
    for separator in " \t":
        key, _, numbers = line.partition(separator)
        if len(numbers.split(maxsplit=size)) == size:
            return key, numbers
    key, *fields = line.rsplit(maxsplit=size)
    # A number within the key may instead be a surplus component, or belong to a joined row.
    # It is part of the key only as an integer among components that are not, as in "apollo 11".
    surplus = list(filter(FINITE_NUMBER.fullmatch, key.split()[1:]))
    is_ambiguous = surplus and (
        not all(map(str.isdecimal, surplus)) or any(f.lstrip("-").isdecimal() for f in fields)
    )
    if is_ambiguous or "\t" in key:
        return key, ""
    return key.lstrip(" "), " ".join(fields)


def _parse_numbers(lines: list[str], size: int, dtype: Any) -> Array | None:
    """Return a [lines, size] matrix, or None if any line is something else."""
    if not all(map(str.strip, lines)):  # loadtxt would skip blank lines.
        return None
    try:
        matrix = np.loadtxt(lines, dtype, comments=None, ndmin=2)
    except ValueError:
        return None
    return matrix if matrix.shape == (len(lines), size) else None
