"""Streams one field of a CSV, TSV, JSON Lines or Parquet file."""

import io
import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Any

import pyarrow as pa

from ..errors import Argument, InvalidValueError
from .formats import (
    FORMAT_NAMES,
    MAX_LISTED_FIELDS,
    CorpusFormat,
    TableLayout,
    detect_layout,
    make_field_error,
)
from .text import TextFile

MAX_RECORD_CHARS = 1 << 24
PARQUET_BATCH_ROWS = 1024

_COMPLETE_LINES = re.compile(r".*\n", re.DOTALL)


def read_field(
    file: TextFile, format: CorpusFormat, field: str | None
) -> Iterator[tuple[str, int]]:
    """Yield (text, number of missing values) for each batch of records.

    Each value in the text ends with a blank line.

    Raises:
        InvalidValueError: The file is malformed, or `field` is None or not among its fields.
    """
    if format == "jsonl":
        batches = _read_json_lines(file, field)
    elif format == "parquet":
        batches = _read_parquet(file, field)
    else:
        batches = _read_table(file, format, field)
    try:
        for values in batches:
            if not set(map(type, values)) <= {str, type(None)}:
                values = [_convert_value(value, file.name, field) for value in values]
            texts = list(filter(None, values))
            text = "\n\n".join([*texts, ""])
            if "\r" in text:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            yield text, len(values) - len(texts)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, UnicodeDecodeError) as error:
        message = f"Cannot read {file.name} as {FORMAT_NAMES[format]}: {error}"
        raise InvalidValueError(message) from None


def _convert_value(value: object, name: str, field: str | None) -> str | None:
    """Return the text of a string, a number or a list of tokens, and None for a missing value."""
    if value is None or value != value:
        return None
    items = value if isinstance(value, list) else [value]
    if not set(map(type, items)) <= {str, int, float}:
        raise InvalidValueError(
            Argument("field", field), f" of {name} has the value {value!r:.60}, which is not text."
        )
    return " ".join(map(str, items))


def _iter_records(
    texts: Iterable[tuple[int, str]], pattern: re.Pattern[str], name: str
) -> Iterator[tuple[int, str]]:
    """Regroup (first line number, text) pairs so that each text is a match of `pattern`."""
    pending, line_number = "", 1
    for read_line_number, text in chain(texts, [(0, "\n")]):  # The last newline may be missing.
        if not pending:
            line_number = read_line_number
        pending += text
        if match := pattern.match(pending):
            yield line_number, match[0]
            pending = pending[match.end() :]
            line_number = read_line_number + text.count("\n", 0, len(text) - len(pending))
        if len(pending) > MAX_RECORD_CHARS:
            raise InvalidValueError(
                f"{name}, line {line_number}: the record has over {MAX_RECORD_CHARS:,} characters, "
                "or an unclosed quote."
            )
    if pending:
        raise InvalidValueError(f"{name}, line {line_number}: the record has an unclosed quote.")


def _make_rows_pattern(layout: TableLayout) -> re.Pattern[str]:
    """Return the pattern of complete rows. As in Arrow, only a field's first character quotes."""
    if not layout.is_quoted:
        return _COMPLETE_LINES
    within_field = f"[^{re.escape(layout.delimiter)}\\n]"
    quote = rf'(?:(?<={within_field})"|"[^"]*+(?:""[^"]*+)*+")'
    return re.compile(rf'(?:[^"]*\n|(?:[^"\n]*+{quote})++[^"\n]*+\n)++')


def _read_table(file: TextFile, format: CorpusFormat, field: str | None) -> Iterator[list[Any]]:
    # Arrow's streaming reader would call Python from its own thread, which can deadlock at exit.
    texts = file.iter_text()
    _, first_text = next(texts, (1, ""))
    layout = detect_layout(first_text, format, field)
    if not layout.fields:
        return
    if field not in layout.fields:
        raise make_field_error(file.name, format, field, layout.fields)
    header_lines = layout.header_line_count
    first_rows = "".join(first_text.split("\n", header_lines)[header_lines:])
    row_texts = chain([(header_lines + 1, first_rows)], texts)
    for line_number, text in _iter_records(row_texts, _make_rows_pattern(layout), file.name):
        values, invalid_rows = _extract_column(text, layout, layout.fields.index(field))
        for row in invalid_rows:
            if row.text.strip(" \t,;|"):
                line_number += text.count("\n", 0, f"\n{text}".find(f"\n{row.text}\n"))
                raise InvalidValueError(
                    f"{file.name}, line {line_number}: {row.text[:60]!r} has {row.actual_columns} "
                    f"columns, and the header has {row.expected_columns}."
                )
        yield values


def _extract_column(text: str, layout: TableLayout, index: int) -> tuple[list[str], list[Any]]:
    """Return one column of complete rows, and the rows with another number of columns."""
    from pyarrow import csv

    invalid_rows = []

    def skip_row(row: Any) -> str:
        invalid_rows.append(row)
        return "skip"

    data, names = text.encode(), list(map(str, range(len(layout.fields))))
    table = csv.read_csv(
        _copy_to_buffer(data),
        csv.ReadOptions(use_threads=False, block_size=len(data), column_names=names),
        csv.ParseOptions(
            delimiter=layout.delimiter,
            quote_char='"' if layout.is_quoted else False,
            newlines_in_values=layout.is_quoted,
            invalid_row_handler=skip_row,
        ),
        csv.ConvertOptions(
            check_utf8=False,
            column_types={names[index]: pa.string()},
            include_columns=[names[index]],
        ),
    )
    return table[0].to_pylist(), invalid_rows


def _copy_to_buffer(data: bytes) -> Any:
    """Return an Arrow buffer that Arrow's I/O thread can release without the GIL."""
    stream = pa.BufferOutputStream()
    stream.write(data)
    return stream.getvalue()


def _read_parquet(file: TextFile, field: str | None) -> Iterator[list[Any]]:
    from pyarrow import parquet

    with ExitStack() as stack:
        source = file.file
        if not (isinstance(getattr(source, "raw", None), io.FileIO) and source.seekable()):
            # Parquet needs random access, which a pipe lacks and a decompressor only emulates.
            source = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file.file, source)
        table = parquet.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
        if field not in table.schema_arrow.names:
            raise make_field_error(file.name, "parquet", field, table.schema_arrow.names)
        for batch in table.iter_batches(PARQUET_BATCH_ROWS, columns=[field], use_threads=False):
            column = batch.column(0)
            if pa.types.is_binary(column.type):  # Older writers do not mark text as UTF-8.
                column = column.cast(pa.string())
            yield column.to_pylist()


def _read_json_lines(file: TextFile, field: str | None) -> Iterator[list[Any]]:
    fields: dict[str, None] = {}
    has_field = False
    for line_number, text in _iter_records(file.iter_text(), _COMPLETE_LINES, file.name):
        values = None if field is None else _extract_strings(text, field)
        if values and (has_field or any(values)):
            has_field = True
            yield values
            continue
        records = list(_parse_lines(text.split("\n"), line_number, file.name))
        has_field = has_field or any(field in record for record in records)
        if len(fields) <= MAX_LISTED_FIELDS:
            fields |= dict.fromkeys(chain.from_iterable(records))
        if field is None and fields:
            break
        yield [record.get(field) for record in records]
    if fields and not has_field:
        raise make_field_error(file.name, "jsonl", field, fields)


def _extract_strings(text: str, field: str) -> list[str | None] | None:
    """Return the field of each line, or None unless Arrow parses them all as strings or nulls."""
    from pyarrow import json as arrow_json

    if not text.startswith("{"):
        return None
    data = text.encode()
    read_options = arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1)
    parse_options = arrow_json.ParseOptions(
        explicit_schema=pa.schema([(field, pa.string())]), unexpected_field_behavior="ignore"
    )
    try:
        return arrow_json.read_json(_copy_to_buffer(data), read_options, parse_options)[
            0
        ].to_pylist()
    except (pa.ArrowInvalid, UnicodeDecodeError):
        return None


def _parse_lines(lines: list[str], first_line_number: int, name: str) -> Iterator[dict[Any, Any]]:
    """Parse values of any type, including the lone surrogates that `json.dumps` may write."""
    for line_number, line in enumerate(lines, first_line_number):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InvalidValueError(
                f"{name}, line {line_number}: {line[:40]!r} is not a complete JSON object. "
                "JSON Lines has one object per line."
            )
        yield {
            key: value.encode(errors="replace").decode() if isinstance(value, str) else value
            for key, value in record.items()
        }
