"""Decodes text files into chunks of whole words, in bounded memory however long a line is."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import TextIOWrapper
from typing import IO

from ..errors import Argument, InvalidValueError, UserError

# Files are read this many characters at a time. A word must be shorter.
READ_CHARS = 1 << 20

_WHITESPACE = re.compile(r"\s")
_WRAPPING_NEWLINE = re.compile(r"\n(?![^\S\n]*\n)")


class CorpusEncodingError(UserError, UnicodeError):
    """A corpus file is not valid in its encoding."""


@dataclass(frozen=True)
class TextFile:
    """An open corpus file, and how to decode it."""

    file: IO[bytes]
    name: str
    encoding: str
    encoding_hint: tuple[str | Argument, ...]  # ends the message of a `CorpusEncodingError`

    def iter_text(self, max_lines: int | None = None) -> Iterator[tuple[int, str]]:
        """Yield (first line number, text) for each read, with every line end as a newline."""
        # Invalid bytes become lone surrogates, so that the error can give their line.
        reader = TextIOWrapper(self.file, self.encoding, "surrogateescape")
        line_number, is_first_read = 1, True
        try:
            while (max_lines is None or line_number <= max_lines) and (text := self._read(reader)):
                newline_count = text.count("\n")
                if max_lines is not None and line_number + newline_count > max_lines:
                    text = text.removesuffix(text.split("\n", max_lines - line_number + 1)[-1])
                self._check_decoded(text, line_number, is_first_read)
                yield line_number, text
                line_number, is_first_read = line_number + newline_count, False
        finally:
            with suppress(ValueError):  # The file is already closed.
                reader.detach()  # Otherwise its finalizer closes the caller's file.

    def iter_chunks(self, max_lines: int | None = None) -> Iterator[str]:
        """Yield the text in chunks that end between words. The last ends with a blank line."""
        partial_word = ""
        for line_number, text in self.iter_text(max_lines):
            is_last = len(text) < READ_CHARS
            text = partial_word + text
            # Only the first word can span two reads, so no other can exceed the limit.
            if len(text) >= READ_CHARS and not _WHITESPACE.search(text, 0, READ_CHARS):
                raise InvalidValueError(
                    f"{self.name}, line {line_number}: over {READ_CHARS:,} characters without a "
                    "space. Separate the words with spaces."
                )
            is_complete = is_last or text[-1].isspace()
            partial_word = "" if is_complete else text.rsplit(maxsplit=1)[-1]
            yield text.removesuffix(partial_word)
        yield partial_word + "\n\n"

    def _read(self, reader: TextIOWrapper) -> str:
        try:
            return reader.read(READ_CHARS)
        except UnicodeError as error:  # surrogateescape covers only the bytes from 0x80.
            raise self._make_encoding_error(f"{self.name} ({error})") from None

    def _check_decoded(self, text: str, line_number: int, is_first_read: bool) -> None:
        # UTF-16 without a byte-order mark decodes as UTF-8, with a NUL beside each letter.
        position = text.find("\0", 0, 2) if is_first_read else -1
        try:
            if not text.isascii():
                text.encode()
        except UnicodeEncodeError as error:
            position = error.start if position < 0 else min(position, error.start)
        if position >= 0:
            line_number += text.count("\n", 0, position)
            context = text[max(position - 30, 0) : position].rpartition("\n")[2]
            byte = ord(text[position]) & 0xFF
            subject = f"{self.name}, line {line_number}: byte 0x{byte:02x} after {context!r}"
            raise self._make_encoding_error(subject)

    def _make_encoding_error(self, subject: str) -> CorpusEncodingError:
        encoding = self.encoding.removesuffix("-sig").upper()
        return CorpusEncodingError(f"{subject} is not {encoding} text. ", *self.encoding_hint)


def join_wrapped_lines(chunks: Iterable[str]) -> Iterator[str]:
    """Replace each newline by a space, unless a blank line follows it."""
    separator = ""  # stands for the whitespace at the end of the previous chunk
    for chunk in chunks:
        text = separator + chunk
        body = text.rstrip()
        separator = " " + "\n" * min(text.count("\n", len(body)), 2)
        yield _WRAPPING_NEWLINE.sub(" ", body)
