"""Reads the word2vec text and binary formats in blocks of keys and vectors."""

import io
import logging
import os
import re
import stat
import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..errors import Argument, InvalidValueError, UserError
from ..storage import Location, open_single_member
from ..storage.signatures import HEAD_BYTES, TruncatedFileError, check_file_type, is_pickle
from .arrays import Array
from .text_lines import (
    MAX_ROW_BYTES,
    Line,
    check_encoding,
    infer_vector_size,
    is_wide_encoding,
    iter_lines,
    make_decoding_error,
    parse_rows,
)

logger = logging.getLogger(__name__)

type Blocks = Generator[tuple[list[str], Array]]

HEADER = re.compile(r"\ufeff?\s*([0-9]{1,99})\s+0*([1-9][0-9]{0,8})\s*")
"""The first line: the row count and the vector size."""

# A block stays in cache while it is parsed, yet spreads the cost of a NumPy call over many rows.
_BLOCK_BYTES = 2**18
_MAX_HEADER_BYTES = 200
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")


class UnsupportedOptionsError(UserError, NotImplementedError):
    """Two options cannot be combined."""


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `load_word2vec_format` that describe the file."""

    binary: bool = False
    encoding: str = "utf8"
    unicode_errors: str = "strict"
    limit: int | None = None
    dtype: DTypeLike = np.float32
    no_header: bool = False

    def __post_init__(self) -> None:
        check_encoding(self.encoding, self.unicode_errors)
        if self.limit is not None and not (isinstance(self.limit, Integral) and self.limit >= 0):
            raise InvalidValueError(Argument("limit", self.limit), " is not a number of rows.")
        if self.binary and self.no_header:
            raise UnsupportedOptionsError(
                "A binary file always has a header. Pass ", Argument("no_header", False), "."
            )
        if self.binary and is_wide_encoding(self.encoding):
            raise InvalidValueError(
                Argument("encoding", self.encoding), " is valid only for the text format."
            )


class Word2VecReader:
    """Reads one open file that has `peek`. It allocates nothing on the basis of the header."""

    def __init__(self, file: Any, name: str, options: ReadOptions) -> None:
        self.name, self.options = name, options
        self._file = file
        self._limit = options.limit or sys.maxsize
        self._expected_rows = self._limit

    def read(self) -> tuple[list[str], Array]:
        """Return all keys and vectors, or the first `limit`."""
        keys: list[str] = []
        with closing(self.iter_blocks()) as blocks:
            vectors = next(blocks)[1].copy()
            for block_keys, block in blocks:
                start = len(keys)
                keys += block_keys
                if len(keys) > len(vectors):
                    capacity = min(2 * len(keys), self._expected_rows)
                    vectors.resize((capacity, block.shape[1]), refcheck=False)
                vectors[start : len(keys)] = block
        vectors.resize((len(keys), vectors.shape[1]), refcheck=False)
        return keys, vectors

    def iter_blocks(self) -> Blocks:
        """Yield blocks of keys and vectors. The first has no rows, and gives the vector size."""
        head = self._file.peek(HEAD_BYTES)
        check_file_type(head, self.name)
        if is_pickle(head):
            raise InvalidValueError(
                f"{self.name} is a pickle, not a word2vec file. Open it with load()."
            )
        row_count = 0
        for keys, vectors in self._iter_binary() if self.options.binary else self._iter_text():
            row_count += len(keys)
            yield keys, vectors
        if row_count < self._expected_rows and not self.options.no_header:
            raise self._make_truncation_error(f"ends after {row_count}")

    def _parse_header(self, line: str) -> int:
        """Record the number of rows to read, and return the vector size."""
        header = HEADER.fullmatch(line)
        if header is None:
            self._reject_utf16(line)
            raise InvalidValueError(
                f"{self.name} starts with {line[:40]!r}, not with the row count and the vector "
                "size. If each line is a key and numbers separated by spaces or tabs, as from "
                "GloVe, pass ",
                Argument("no_header", True),
                ".",
            )
        self._expected_rows, size = min(int(header[1]), self._limit), int(header[2])
        min_row_bytes = size * (4 if self.options.binary else 2)
        if min_row_bytes > MAX_ROW_BYTES:
            raise InvalidValueError(
                f"The header of {self.name} gives a vector size of {size:,}, whose rows exceed the "
                f"limit of {MAX_ROW_BYTES:,} bytes."
            )
        if isinstance(getattr(self._file, "raw", None), io.FileIO):  # Not compressed.
            status = os.fstat(self._file.fileno())
            min_file_bytes = self._expected_rows * min_row_bytes
            if stat.S_ISREG(status.st_mode) and status.st_size < min_file_bytes:
                raise self._make_truncation_error(f"has only {status.st_size} bytes")
        return size

    def _reject_utf16(self, line: str) -> None:
        """Reject UTF-16 without a byte-order mark, which decodes as UTF-8 with NULs."""
        if re.match(r"\0?([^\0]\0){2}", line):
            raise InvalidValueError(
                f"{self.name} appears to be UTF-16. Pass ",
                Argument("encoding", "utf-16-be" if line[0] == "\0" else "utf-16-le"),
                ".",
            )

    def _iter_binary(self) -> Blocks:
        file, options = self._file, self.options
        size = self._parse_header(file.readline(_MAX_HEADER_BYTES).decode(errors="replace"))
        yield [], np.empty((0, size), options.dtype)
        data, vector_bytes, remaining = file.read(_BLOCK_BYTES), 4 * size, self._expected_rows
        # Any bytes are valid floats, so text would otherwise load as meaningless numbers. In a
        # shorter row than this, floats can match the text format by coincidence.
        first_row = data.partition(b"\n")[0]
        if len(first_row.partition(b" ")[2] or first_row) >= 8 and is_text_row(first_row, size):
            raise InvalidValueError(
                f"{self.name} is in the text format. Pass ", Argument("binary", False), "."
            )
        while remaining:
            raw_keys, rows, start, last_start = [], [], 0, len(data) - vector_bytes
            for _ in range(remaining):
                space = data.find(b" ", start)
                if not 0 <= space < last_start:
                    break
                raw_keys.append(data[start:space])
                start = space + 1 + vector_bytes
                rows.append(data[space + 1 : start])
            keys = self._decode_keys(raw_keys)
            yield keys, np.frombuffer(b"".join(rows), "<f4").reshape(-1, size)
            remaining -= len(keys)
            if remaining and len(data) - start > MAX_ROW_BYTES + vector_bytes:
                raise InvalidValueError(
                    f"A key in {self.name} exceeds the limit of {MAX_ROW_BYTES:,} bytes.",
                    *self._suggest_other_format(),
                )
            chunk = file.read(max(_BLOCK_BYTES, len(data) - start))
            data = data[start:] + chunk
            if not chunk:
                break
        if not remaining and data.strip():
            self._warn_of_surplus_rows()

    def _decode_keys(self, raw_keys: list[bytes]) -> list[str]:
        encoding, errors = self.options.encoding, self.options.unicode_errors
        try:  # word2vec.c ends each vector with a newline.
            return [key.decode(encoding, errors).lstrip("\n") for key in raw_keys]
        except UnicodeError as error:
            raise make_decoding_error(error, f"A key in {self.name}", encoding) from None

    def _iter_text(self) -> Blocks:
        options = self.options
        lines = iter_lines(self._file, self.name, options.encoding, options.unicode_errors)
        first_line = next(lines, None)
        if first_line is None:
            raise InvalidValueError(f"{self.name} is empty apart from white space.")
        if options.no_header:
            size = self._infer_size(first_line[1])
            lines = chain([first_line], lines)
        else:
            size = self._parse_header(first_line[1])
            # Binary rows are rarely valid UTF-8, and a decoding error would hide the cause.
            if not is_wide_encoding(options.encoding) and has_binary_rows(self._file.peek(1), size):
                raise InvalidValueError(
                    f"{self.name} is in the binary format. Pass ", Argument("binary", True), "."
                )
        yield [], np.empty((0, size), options.dtype)
        for block in _group_lines(islice(lines, self._expected_rows)):
            rows = parse_rows([line for _, line in block], size, options.dtype)
            if rows is None:
                raise self._make_row_error(block, size)
            yield rows
        if self._expected_rows < self._limit and next(lines, None):
            self._warn_of_surplus_rows()

    def _infer_size(self, line: str) -> int:
        self._reject_utf16(line)
        if size := infer_vector_size(line):
            return size
        raise InvalidValueError(
            f"{self.name} starts with {line[:40]!r}, not with a key and its numbers, separated by "
            "spaces or tabs."
        )

    def _make_row_error(self, block: list[Line], size: int) -> InvalidValueError:
        line_number, line = next(
            row for row in block if parse_rows([row[1]], size, self.options.dtype) is None
        )
        problem = (
            f"Line {line_number} of {self.name} is not a key and {size} numbers, separated by "
            f"spaces or tabs: {line[:60]!r}."
        )
        if self.options.no_header and size == 1:
            return InvalidValueError(
                problem, " If the first line is a header, pass ", Argument("no_header", False), "."
            )
        if infer_vector_size(line) > size:
            return InvalidValueError(problem, " If a number is part of the key, end it with a tab.")
        if not line.endswith("\n"):
            problem += " The file appears truncated."
        return InvalidValueError(problem, *([] if line.isascii() else self._suggest_other_format()))

    def _make_truncation_error(self, detail: str) -> TruncatedFileError:
        return TruncatedFileError(
            f"{self.name} should have {self._expected_rows} vectors but {detail}: it is truncated, "
            "or its header is wrong. ",
            *(Argument("limit"), " loads only the first rows."),
            *self._suggest_other_format(),
        )

    def _suggest_other_format(self) -> tuple[str | Argument, ...]:
        binary = not self.options.binary
        format_name = "binary" if binary else "text"
        return f" If it is in the {format_name} format, pass ", Argument("binary", binary), "."

    def _warn_of_surplus_rows(self) -> None:
        if self._expected_rows < self._limit:
            logger.warning(
                "%s continues after the %d vectors that its header declares; the rest is ignored",
                self.name,
                self._expected_rows,
            )


def is_text_row(row: bytes, size: int) -> bool:
    """Return whether `row` is text, in an ASCII-compatible encoding, that ends in numbers."""
    if _CONTROL_BYTE.search(row.partition(b" ")[2]):
        return False
    is_numeric = re.fullmatch(rb"[-+.,0-9eE \t\r]{10}", row[-10:]) and re.search(rb"[ \t]", row)
    return bool(is_numeric or parse_rows([row.decode("ascii", "replace")], size, np.float32))


def has_binary_rows(data: bytes, size: int) -> bool:
    """Return whether the first vector in `data`, which follows the header, cannot be text."""
    vector = data.partition(b" ")[2][: 4 * size]
    first_row = data.lstrip(b"\r\n").partition(b"\n")[0]
    return _CONTROL_BYTE.search(vector) is not None and not is_text_row(first_row, size)


def _group_lines(lines: Iterator[Line]) -> Iterator[list[Line]]:
    """Yield lists of lines that parse to about `_BLOCK_BYTES` of vectors."""
    block, length = [], 0
    for line in lines:
        block.append(line)
        length += len(line[1])
        if length >= 2 * _BLOCK_BYTES:
            yield block
            block, length = [], 0
    if block:
        yield block


def read_counts(location: Location, encoding: str, unicode_errors: str) -> dict[str, int]:
    """Return the keys and counts in a vocabulary file."""
    counts = {}
    with open_single_member(location) as (name, file):
        for line_number, line in iter_lines(file, name, encoding, unicode_errors):
            entry = re.fullmatch(r"(.*)[ \t](-?[0-9]{1,18})", line.rstrip())
            if entry is None:
                raise InvalidValueError(
                    f"Line {line_number} of {name} is not a key and a count: {line[:60]!r}."
                )
            counts[entry[1].rstrip(" \t")] = int(entry[2])
    return counts
