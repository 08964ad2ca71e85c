"""Reads the lines and fields of evaluation sets, which are often saved from spreadsheets."""

import csv
import re

from ..errors import InvalidValueError
from ..storage import Location, open_single_member
from .text_lines import Line

DELIMITERS = ("\t", ";", ",", "|", " ")
"""In order of precedence. A space stands for any white space."""

_MAX_FILE_BYTES = 2**27


def read_lines(location: Location) -> tuple[str, list[Line]]:
    """Return the display name of a UTF-8 file, and its lines that have more than delimiters."""
    with open_single_member(location) as (name, file):
        content = file.read(_MAX_FILE_BYTES + 1)
    if len(content) > _MAX_FILE_BYTES:
        raise InvalidValueError(f"{name} exceeds the limit of {_MAX_FILE_BYTES:,} bytes.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidValueError(f"Save {name} as UTF-8: {error}") from None
    if "\0" in text:
        raise InvalidValueError(f"Save {name} as UTF-8: it has NUL bytes, as UTF-16 does.")
    lines = enumerate(re.split(r"\r\n?|\n", text), 1)
    return name, [(number, line) for number, line in lines if re.search(r'[^\s,;|"\x1a]', line)]


def split_fields(line: str, delimiter: str) -> list[str]:
    """Return the unquoted, stripped fields of `line`, without trailing empty ones."""
    if delimiter == " ":
        line = " ".join(line.split())
    try:
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:  # A quotation mark that is part of a word.
        fields = line.split(delimiter)
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields
