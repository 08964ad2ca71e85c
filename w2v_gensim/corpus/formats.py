"""Tells plain text from structured corpus files, and finds the layout of CSV and TSV files."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

from smart_open.compression import get_supported_extensions

from ..errors import Argument, InvalidValueError, UserError
from .text import TextFile

type CorpusFormat = Literal["text", "csv", "tsv", "jsonl", "parquet"]

SAMPLE_SIZE = 1 << 16  # below the csv module's limit on the size of a field
MAX_LISTED_FIELDS = 30
FORMAT_NAMES = {"csv": "CSV", "tsv": "TSV", "jsonl": "JSON Lines", "parquet": "Parquet"}

_SUFFIX_FORMATS: dict[str, CorpusFormat] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}
_PARQUET_SIGNATURE = b"PAR1\x15"  # the magic number, and the first byte of a Thrift structure
_JSON_OBJECT_START = re.compile(r'\s*\{\s*"[^"\n]*"\s*:')


class TableLayout(NamedTuple):
    """How to parse a CSV or TSV file."""

    delimiter: str
    is_quoted: bool
    fields: list[str]
    header_line_count: int  # including any title and blank lines above the header


def get_format_suffix(name: str) -> str:
    """Return the lowercase suffix of a file name, ignoring a compression suffix after it."""
    path = PurePath(name.lower())
    return (path.with_suffix("") if path.suffix in get_supported_extensions() else path).suffix


def detect_format(text_file: TextFile, has_field: bool) -> CorpusFormat:
    """Return the format of a file, from its first bytes and its suffix."""
    file: Any = text_file.file
    head = file.peek(SAMPLE_SIZE)[:SAMPLE_SIZE]
    if head.startswith(_PARQUET_SIGNATURE):
        return "parquet"
    sample = head.decode(text_file.encoding, "replace")
    if _JSON_OBJECT_START.match(sample):
        return "jsonl"
    suffix = get_format_suffix(text_file.name)
    if suffix == ".tsv" and not has_field:
        return "text"  # Until `reject_tsv_table` has seen more of it.
    return _SUFFIX_FORMATS.get(suffix, "csv" if has_field else "text")


def reject_tsv_table(text: str, name: str) -> None:
    """Raise if `text` starts a .tsv file whose tabs separate columns of text, instead of words."""
    if get_format_suffix(name) != ".tsv":
        return
    sample = text[:SAMPLE_SIZE]
    rows = [row for row in csv.reader(io.StringIO(sample), delimiter="\t") if row]
    complete_rows = rows[:-1] if len(text) > SAMPLE_SIZE else rows
    if complete_rows and any(" " in cell.strip() for row in rows for cell in row):
        ((column_count, row_count),) = Counter(map(len, complete_rows)).most_common(1)
        if column_count > 1 and 2 * row_count > len(complete_rows):
            raise make_field_error(name, "tsv", None, detect_layout(text, "tsv", None).fields)


def make_field_error(
    name: str, format: CorpusFormat, field: str | None, fields: Iterable[str]
) -> UserError:
    """Return the error for a structured file whose `field` is None or not among `fields`."""
    names = [f"{candidate!r:.60}" for candidate in islice(fields, MAX_LISTED_FIELDS + 1)]
    listing = ", ".join(names[:MAX_LISTED_FIELDS] + ["..."] * (len(names) > MAX_LISTED_FIELDS))
    description = f"{name}, read as {FORMAT_NAMES[format]}, has the fields {listing or '(none)'}."
    if field is not None:
        return InvalidValueError(Argument("field", field), f" does not exist. {description}")
    return InvalidValueError(
        *(f"{description} Select the text with ", Argument("field")),
        *(", or pass ", Argument("format", "text"), " to train on the whole lines."),
    )


def detect_layout(text: str, format: CorpusFormat, field: str | None) -> TableLayout:
    """Return the layout of the table that starts with `text`, preferring one that has `field`."""
    sample = text[:SAMPLE_SIZE]
    delimiters = "\t,;|" if format == "tsv" else ",;\t|"  # The first wins a tie.
    layouts = [_read_header(sample, d, field) for d in delimiters]
    return max(
        layouts,
        key=lambda layout: (
            field in layout.fields,
            len(layout.fields) > 1,
            -layout.header_line_count,
            len(layout.fields),
        ),
    )


def _read_header(sample: str, delimiter: str, field: str | None) -> TableLayout:
    is_quoted = delimiter != "\t" or _has_valid_quoting(sample)
    quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    reader = csv.reader(io.StringIO(sample), delimiter=delimiter, quoting=quoting)
    first_layout = TableLayout(delimiter, is_quoted, [], 0)
    for row in reader:
        fields = [cell.strip() for cell in row]
        layout = TableLayout(delimiter, is_quoted, fields, reader.line_num)
        # A row with one cell may be a title. pandas leaves the name of its index column empty.
        if field in fields or sum(map(bool, fields)) > 1:
            return layout
        if any(fields) and not first_layout.fields:
            first_layout = layout
    return first_layout


def _has_valid_quoting(sample: str) -> bool:
    """Return whether a TSV sample follows CSV's quoting. Many TSV files have literal quotes."""
    rows: list[list[str]] = []
    reader = csv.reader(io.StringIO(sample), delimiter="\t", strict=True)
    parsed_line_count = 0
    try:
        for row in reader:
            rows.append(row)
            parsed_line_count = reader.line_num
    except csv.Error:
        # A truncated sample may end inside a quoted field, but then within one row's tabs.
        tab_count = sample.split("\n", parsed_line_count)[-1].count("\t")
        return len(sample) == SAMPLE_SIZE and tab_count < max(map(len, rows), default=0)
    return True
