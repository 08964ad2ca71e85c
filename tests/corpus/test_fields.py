"""Structured corpus files."""

import csv
import gzip
import io
import json
import zipfile

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from w2v_gensim import TextCorpus
from w2v_gensim.corpus import fields, text
from w2v_gensim.errors import InvalidValueError

VALUES = ['Fig, "plum"\r\npear', None, "Café\u2019s; nail", "", "NA"]
SENTENCES = [["fig", "plum"], ["pear"], ["café's", "nail"], ["na"]]


def serialize(format, values, delimiter=None):
    records = [{"id": i, "text": value, "url": "http://x"} for i, value in enumerate(values)]
    if format == "jsonl":
        return "".join(json.dumps(record) + "\n" for record in records).encode()
    if format == "parquet":
        parquet.write_table(pa.Table.from_pylist(records), file := io.BytesIO())
        return file.getvalue()
    delimiter = delimiter or {"csv": ",", "tsv": "\t"}[format]
    writer = csv.DictWriter(buffer := io.StringIO(), ["id", "text", "url"], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(records)
    return buffer.getvalue().encode()


@pytest.fixture
def read_file(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(TextCorpus(tmp_path / name, **options))

    return read


parametrize_formats = pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "parquet"])


@parametrize_formats
def test_a_field_is_read_from_any_container(tmp_path, format):
    data = serialize(format, VALUES)
    (tmp_path / f"d.{format}").write_bytes(data)
    (tmp_path / f"d.{format}.gz").write_bytes(gzip.compress(data))
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        archive.writestr(f"d.{format}", data)
    for source in [*tmp_path.iterdir(), io.BytesIO(data)]:
        corpus = TextCorpus(source, field="text")
        assert (list(corpus), corpus.missing_count) == (SENTENCES, 2)


@parametrize_formats
def test_a_paragraph_ends_with_its_value(read_file, format):
    actual = read_file(f"d.{format}", serialize(format, VALUES), field="text", paragraphs=True)
    assert actual == [["fig", "plum", "pear"], *SENTENCES[2:]]


@parametrize_formats
@pytest.mark.parametrize(("field", "message"), [(None, "with field"), ("body", "field='body'")])
def test_an_absent_field_lists_the_fields(read_file, format, field, message):
    with pytest.raises(InvalidValueError, match="fields 'id', 'text', 'url'") as caught:
        read_file(f"d.{format}", serialize(format, VALUES), field=field)
    assert message in str(caught.value)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(["csv", "tsv", "jsonl"]),
    st.lists(st.text('a語 \n\r\t,;"\\', max_size=8), max_size=30),
    st.integers(60, 90),
)
def test_records_may_span_reads(format, values, read_chars):
    values = ["x" * 90, *values]  # The first read decides the layout.
    file = io.BytesIO(serialize(format, values))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "READ_CHARS", read_chars)
        actual = list(TextCorpus(file, field="text", format=format, tokenized=True))
    assert actual == [line.split() for v in values for line in v.splitlines() if line.split()]


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (serialize("csv", VALUES, ";"), "utf-8"),
        (b"sep=;\n" + serialize("csv", VALUES, ";"), "utf-8"),
        (b"Reviews,,\n\n" + serialize("csv", VALUES) + b" \n", "utf-8"),
        (serialize("csv", VALUES).replace(b"id,text", b"id, text"), "utf-8"),
        (serialize("csv", VALUES).decode().encode("utf-8-sig"), "utf-8"),
        (serialize("csv", VALUES).decode().encode("cp1252"), "cp1252"),
        (serialize("tsv", VALUES).decode().encode("utf-16"), "utf-16"),
    ],
    ids=range(7),
)
def test_spreadsheet_variants(read_file, content, encoding):
    assert read_file("d.csv", content, field="text", encoding=encoding) == SENTENCES


@pytest.mark.parametrize("word_count", [2, 50_000])
def test_a_tsv_table_with_one_record_needs_a_field(read_file, word_count):
    with pytest.raises(InvalidValueError, match="fields 'id', 'text', 'url'"):
        read_file("d.tsv", serialize("tsv", ["fig " * word_count]).rstrip())


def test_a_tsv_file_may_have_commas(read_file):
    assert read_file("d.tsv", serialize("csv", VALUES), field="text") == SENTENCES


def test_a_quote_inside_a_csv_field_is_literal(read_file):
    content = 'id,t\n1,5" nail\n2,"a\n""b"" c"\n'
    expected = [['5"', "nail"], ["a"], ['"b"', "c"]]
    assert read_file("d.csv", content, field="t", tokenized=True) == expected


def test_tsv_with_literal_quotes(read_file):
    content = 'label\ttext\nx\t"fig plum\ny\tthe "pear" tree\n'
    assert read_file("d.tsv", content, field="text") == [["fig", "plum"], ["the", "pear", "tree"]]


def test_a_quoted_tsv_value_may_span_the_end_of_the_sample(read_file):
    values = ["fig\nplum " * 5000] * 2
    assert len(read_file("d.tsv", serialize("tsv", values), field="text")) == 2 * 5001


def test_json_values_of_other_types(read_file):
    content = '{"t": NaN}\n \n{"u": 1}\n{"t": ["a", "b"]}\n{"t": 12}\n{"t": "c \\ud83d"}'
    assert read_file("d.jsonl", content, field="t") == [["a", "b"], ["12"], ["c"]]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("d.tsv", "fig\tplum\nbolt\tnail\n", {}),
        ("d.tsv", "fig plum\nbolt\tnail\n", {}),
        ("d.txt", "fig,plum\nbolt,nail\n", {}),
        ("d.csv", "fig,plum\nbolt,nail\n", {"format": "text"}),
    ],
)
def test_separated_words_are_plain_text(read_file, name, content, options):
    assert read_file(name, content, **options) == [["fig", "plum"], ["bolt", "nail"]]


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_content_identifies_a_structured_file(read_file, format):
    with pytest.raises(InvalidValueError, match="fields 'id', 'text'"):
        read_file("d.txt", serialize(format, VALUES))


@pytest.mark.parametrize(("name", "content"), [("d.csv", ""), ("d.csv", "a,t"), ("d.jsonl", "")])
def test_a_file_without_records_is_empty(read_file, name, content):
    assert read_file(name, content, field="t") == []


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.jsonl", '{"t": "a"}\n\n{"t": "b', "d.jsonl, line 3: .* not a complete JSON object"),
        ("d.json", '[{"t": "a"}]', "one object per line"),
        ("d.jsonl", '{"t": {"a": 1}}', "{'a': 1}, which is not text"),
        ("d.csv", "id,t\n1,a\n2,b,c\n", "line 3: '2,b,c' has 3 columns, and the header has 2"),
        ("d.csv", b"id,t\n1,a\n2,caf\xe9\n", "d.csv, line 3: byte 0xe9"),
        ("d.csv", b"id,t\n" + b"1,a\n" * 50 + b"2,caf\xe9\n", "d.csv, line 52: byte 0xe9"),
        ("d.csv", "id,t\n1,a\n2," + "a " * 500, "line 3: the record has over 500 characters"),
        ("d.csv", "id,t\n" + "1,a\n" * 50 + '2,"b\n3,c\n', "line 52: .* unclosed quote"),
        ("d.jsonl", '{"t": "a"}\n' * 50 + "null", "line 51"),
        ("d.parquet", "PAR1", "d.parquet as Parquet"),
    ],
    ids=range(10),
)
def test_a_malformed_file_names_the_cause(read_file, monkeypatch, name, content, message):
    monkeypatch.setattr(text, "READ_CHARS", 100)
    monkeypatch.setattr(fields, "MAX_RECORD_CHARS", 500)
    with pytest.raises(ValueError, match=message):
        read_file(name, content, field="t")
