import gzip
import io
import os
import pickle
import tracemalloc

import numpy as np
import pytest
from gensim.models import KeyedVectors as GensimKeyedVectors
from gensim.test.utils import datapath
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from vectors.vectors_helpers import assert_same_vectors, make_vectors

from w2v_gensim.errors import FileAccessError, InvalidValueError, UserError
from w2v_gensim.vectors import KeyedVectors, word2vec_format, word2vec_reader, word2vec_writer

parametrize_format = pytest.mark.parametrize("binary", [False, True])
load_vectors = KeyedVectors.load_word2vec_format


@parametrize_format
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_round_trip_in_any_script_with_any_floats(tmp_path_factory, binary, data):
    characters = st.characters(codec="utf8", exclude_characters=" \n") | st.sampled_from(
        "\r\t\x00\x85\xa0\u2028\u3000\ufeff#"
    )
    keys = data.draw(st.lists(st.text(characters, max_size=5), unique=True, max_size=6))
    shape = len(keys), data.draw(st.integers(1, 5))
    kv = KeyedVectors.from_torch(data.draw(arrays(np.float32, shape)), keys)
    path = tmp_path_factory.getbasetemp() / "round-trip"
    kv.save_word2vec_format(path, binary=binary)
    assert_same_vectors(load_vectors(path, binary=binary), kv)
    assert_same_vectors(GensimKeyedVectors.load_word2vec_format(str(path), binary=binary), kv)


@parametrize_format
@pytest.mark.parametrize("block", [1, 100, 2**18])
@pytest.mark.parametrize("name", ["v", "v.gz", "v.bz2"])
def test_random_bits_survive_any_block_size(tmp_path, monkeypatch, binary, block, name):
    monkeypatch.setattr(word2vec_reader, "_BLOCK_BYTES", block)
    monkeypatch.setattr(word2vec_writer, "_BLOCK_NUMBERS", block)
    bits = np.random.default_rng(block).integers(0, 2**32, (150, 7), np.uint32)
    bits[~np.isfinite(bits.view(np.float32))] = 2**31  # Minus zero.
    kv = KeyedVectors.from_torch(bits.view(np.float32), [f"слово{n}" for n in range(150)])
    kv.save_word2vec_format(tmp_path / name, binary=binary)
    loaded = load_vectors(tmp_path / name, binary=binary)
    assert loaded.index_to_key == kv.index_to_key
    np.testing.assert_array_equal(loaded.vectors.view(np.uint32), bits)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("word2vec_pre_kv_c", {}),
        ("word2vec_pre_kv_c", {"limit": 5, "datatype": np.float16}),
        ("euclidean_vectors.bin", {"binary": True}),
        ("high_precision.kv.bin", {"binary": True, "datatype": np.float64}),
        ("high_precision.kv.txt", {"datatype": np.float64}),
        ("test_glove.txt", {"no_header": True}),
        ("test_glove.txt", {"no_header": True, "limit": 3}),
        ("pang_lee_polarity_fasttext.vec", {"encoding": "latin1"}),
    ],
)
def test_loads_what_gensim_loads(name, options):
    actual, expected = (
        c.load_word2vec_format(datapath(name), **options)
        for c in (KeyedVectors, GensimKeyedVectors)
    )
    assert_same_vectors(actual, expected)
    np.testing.assert_array_equal(actual.expandos["count"], expected.expandos["count"], strict=True)
    assert vars(actual).keys() == vars(expected).keys()
    assert actual.next_index == expected.next_index


@parametrize_format
def test_writes_the_bytes_that_gensim_writes(tmp_path, binary):
    for cls in (GensimKeyedVectors, KeyedVectors):
        kv = cls(2)
        kv.add_vectors(list("abcé"), np.array([[0.1, -2], [3, 1 / 3], [0, 12.5], [7, 8]]))
        kv.expandos["count"] = np.array([1, 5, 1, 5])
        path = str(tmp_path / str(cls is GensimKeyedVectors))
        kv.save_word2vec_format(path, path + ".vocab", binary, total_vec=8)
        kv.save_word2vec_format(path, path + ".vocab", binary, None, False, "x_", append=True)
    for suffix in ("", ".vocab"):
        actual_path, expected_path = (tmp_path / f"{side}{suffix}" for side in (False, True))
        assert actual_path.read_bytes() == expected_path.read_bytes()
    loaded = load_vectors(tmp_path / "False", tmp_path / "False.vocab", binary)
    assert loaded.expandos["count"].tolist() == [5, 5, 1, 1] * 2


@parametrize_format
def test_open_files_work_and_stay_open(binary):
    file, kv = io.BytesIO(), make_vectors(["a", "b"])
    kv.save_word2vec_format(file, binary=binary)
    file.seek(0)
    assert_same_vectors(load_vectors(file, binary=binary), kv)
    assert not file.closed


@parametrize_format
def test_integer_keys_are_written_once_each(tmp_path, binary):
    kv = make_vectors([0, 1, 9, 2])
    kv.expandos["count"] = np.array([1, 2, 4, 3])
    kv.save_word2vec_format(tmp_path / "v", binary=binary)
    loaded = load_vectors(tmp_path / "v", binary=binary)
    assert loaded.index_to_key == ["9", "2", "1", "0"]
    np.testing.assert_array_equal(loaded.vectors, kv[[9, 2, 1, 0]])


@parametrize_format
@pytest.mark.parametrize("append", [False, True])
@pytest.mark.parametrize(
    ("key", "message"), [("new york", "'new york'"), ("a\nb", r"'a\\nb'"), (7, "both be .* '7'")]
)
def test_unwritable_keys_are_refused_before_writing(tmp_path, binary, append, key, message):
    kv = make_vectors(["7", key])
    kv.expandos["count"] = np.array([2, 1])
    with pytest.raises(ValueError, match=message):
        kv.save_word2vec_format(tmp_path / "v", tmp_path / "vocab", binary, append=append)
    assert not list(tmp_path.iterdir())


def test_a_failed_export_leaves_the_earlier_files(tmp_path, monkeypatch):
    def raise_disk_full(file, *_):
        file.write(b"half")
        raise OSError("No space left on device")

    kv = make_vectors(["a"])
    kv.expandos["count"] = np.array([1])
    for name in ("v", "vocab"):
        (tmp_path / name).write_text("earlier")
    monkeypatch.setattr(word2vec_format, "write_rows", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        kv.save_word2vec_format(tmp_path / "v", tmp_path / "vocab")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"] * 2


@pytest.mark.parametrize("no_header", [False, True])
@pytest.mark.parametrize(
    "transform",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  \n"),
        lambda text: text.replace("\n", "\n\n"),
        str.rstrip,
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace("é ", "é\t").replace("#b ", "#b\t"),
        lambda text: text.replace("1 ", "1\t").replace("3 ", "3\t"),
        lambda text: text.replace("#b ", "#b\t"),
    ],
)
def test_bom_and_white_space_are_ignored(no_header, transform):
    text = ("" if no_header else "2 2\n") + "é 1 2.5\n#b -3 4e1\n"
    loaded = load_vectors(io.BytesIO(transform(text).encode()), no_header=no_header)
    assert_same_vectors(loaded, KeyedVectors.from_torch([[1, 2.5], [-3, 40]], ["é", "#b"]))


def test_binary_with_a_bom_and_newlines_loads():
    one, two = (np.float32([n, n]).tobytes() for n in (1, 2))
    loaded = load_vectors(
        io.BytesIO(b"\xef\xbb\xbf2 2 \r\na " + one + b"\nb " + two + b"\n"), binary=True
    )
    assert_same_vectors(loaded, KeyedVectors.from_torch([[1, 1], [2, 2]], ["a", "b"]))


def test_duplicate_and_surplus_rows_are_reported(caplog):
    loaded = load_vectors(io.BytesIO(b"3 1\na 1\na 2\nb 3\nc 4\n"))
    assert_same_vectors(loaded, KeyedVectors.from_torch([[1], [3]], ["a", "b"]))
    assert "has duplicate keys, such as 'a'" in caplog.text
    assert "continues after the 3 vectors" in caplog.text


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"a 1 2\nb 3 4\n", {}, "no_header=True"),
        (b"", {}, "is empty"),
        (b" \n", {}, "is empty"),
        (b"a 1 2\rb 3 4\r", {"no_header": True}, "end in CR"),
        ("1 1\na 1\n".encode("utf-16"), {}, "encoding='utf-16'"),
        ("1 1\na 1\n".encode("utf-16-be"), {}, "encoding='utf-16-be'"),
        ("1 1\na 1\n".encode("utf-16-le"), {"no_header": True}, "encoding='utf-16-le'"),
        ("1 1\na 1\n".encode("utf-16")[:-1], {"encoding": "utf-16"}, "not valid utf-16"),
        (b"1 1\na 1\n", {"encoding": "klingon"}, "encoding='klingon'"),
        (b"1 1\na 1\n", {"unicode_errors": "skip"}, "unicode_errors='skip'"),
        (b"1 1\ncaf\xc3 \0\0\0\0", {"binary": True}, "unicode_errors='replace'"),
        (b"\xba\x16\x4f\x2f\x0c\0", {"binary": True}, "load_facebook_vectors"),
        (b"\x80\x04N.", {}, r"pickle.*load\(\)"),
        (b"1 10000000\na 1\n", {}, "limit of"),
        (b"1 2\na 0.1 0.2 0.3\n", {}, "Line 2 .* tab"),
        (b"a\tn/a\t0.5\nb\t0.1\t0.2\n", {"no_header": True}, "Line 1"),
        (b"1 2\na 1 2 3\n", {}, "Line 2 .* tab"),
        (b"1 2\na 0.1 0.2 b 0.3 0.4\n", {}, "Line 2"),
        (b"1 2\na 0,12345 0,54321\n", {}, "Line 2"),
        (b"1 2\na\t0.12345\t0.54321\n", {"binary": True}, "binary=False"),
        (b"1 2\ra 1 2\r", {}, "end in CR"),
        (b"2 2\na 1 2\nb 3 4\n", {"no_header": True}, "no_header=False"),
        (b"2 2\na 1 2\nb\n", {}, "Line 3"),
        (b"2 2\na 1 2\nb 3", {}, "Line 3 .* truncated"),
        (b"1 2\ncaf\xe9 1 2\n", {}, "Line 2 .* encoding"),
        (b"1 2\na " + np.float32([1, 2]).tobytes(), {}, "binary=True"),
        (b"1 2\na 0.12345 0.54321\n", {"binary": True}, "binary=False"),
        (b"1 1\na 1\n", {"limit": -1}, "limit"),
    ],
)
def test_error_names_the_cause_and_the_option(content, options, message):
    with pytest.raises(ValueError, match=message) as error:
        load_vectors(io.BytesIO(content), **options)
    assert isinstance(error.value, UserError)
    assert str(pickle.loads(pickle.dumps(error.value))) == str(error.value)


@parametrize_format
def test_truncation_at_any_offset_is_rejected(binary):
    file = io.BytesIO()
    make_vectors(["a", "b"]).save_word2vec_format(file, binary=binary)
    content = file.getvalue()
    # Text truncated within its last number is still a valid file.
    for length in range(len(content) if binary else content.rindex(b" ") + 1):
        with pytest.raises((EOFError, ValueError), match=r"truncated|starts with|is empty"):
            load_vectors(io.BytesIO(content[:length]), binary=binary)


@parametrize_format
@pytest.mark.parametrize("name", ["v", "v.gz"])
@pytest.mark.parametrize("row_count", [b"3000000", b"9" * 30])
def test_overstated_row_count_allocates_nothing(tmp_path, binary, name, row_count):
    content = row_count + b" 300\na " + (bytes(1200) if binary else b"1 " * 300 + b"\n")
    (tmp_path / name).write_bytes(gzip.compress(content) if name == "v.gz" else content)
    tracemalloc.start()
    with pytest.raises(EOFError, match="header is wrong"):
        load_vectors(tmp_path / name, binary=binary)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6
    assert load_vectors(tmp_path / name, binary=binary, limit=1).index_to_key == ["a"]


@pytest.mark.parametrize("header", ["", "5 2\n"])
@pytest.mark.parametrize("separator", [" ", "\t"])
def test_keys_with_spaces(header, separator):
    keys = ["sour plum", "fig", ". . .", "apollo 11", "at\xa0name@domain.com x"]
    text = header + "".join(f"{key}{separator}{row}.5 -1.0\n" for row, key in enumerate(keys))
    expected = KeyedVectors.from_torch([[row + 0.5, -1] for row in range(5)], keys)
    assert_same_vectors(load_vectors(io.BytesIO(text.encode()), no_header=not header), expected)


def test_tab_ends_a_key_that_contains_numbers():
    loaded = load_vectors(io.BytesIO(b"web 2.0 site 3\t1 2\nweb 3.0\t3 4\n"), no_header=True)
    expected = KeyedVectors.from_torch([[1, 2], [3, 4]], ["web 2.0 site 3", "web 3.0"])
    assert_same_vectors(loaded, expected)


def test_vocabulary_file_with_cr_line_ends_is_rejected():
    with pytest.raises(InvalidValueError, match="end in CR"):
        load_vectors(io.BytesIO(b"2 1\na 1\nb 2\n"), io.BytesIO(b"a 9\rb 8\r"))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32", "utf-8-sig", "gb18030"])
def test_encodings(encoding):
    file = io.BytesIO("2 1\r\n\u4e0a 1\r\n\u010a 2\r\n".encode(encoding))  # Both contain byte 0x0A.
    expected = KeyedVectors.from_torch([[1], [2]], ["\u4e0a", "\u010a"])
    assert_same_vectors(load_vectors(file, encoding=encoding), expected)
    assert not file.closed


def test_decoding_error_keeps_its_builtin_type():
    with pytest.raises(UnicodeDecodeError) as error:
        load_vectors(io.BytesIO(b"2 1\na 1\n\xe9 2\n"))
    assert error.value.object[error.value.start] == 0xE9
    assert len(load_vectors(io.BytesIO(b"2 1\na 1\n\xe9 2\n"), limit=1)) == 1


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_corrupt_compressed_file_is_named(tmp_path, suffix):
    if suffix == ".zst":
        pytest.importorskip("compression.zstd")
    path = tmp_path / f"v{suffix}"
    make_vectors(list("abc")).save_word2vec_format(path)
    for content in (path.read_bytes()[:-9], b"not compressed"):
        path.write_bytes(content)
        with pytest.raises(FileAccessError, match=f"Cannot read .*v{suffix}"):
            load_vectors(path)


@pytest.mark.parametrize(
    ("header", "options"),
    [(b"", {}), (b"", {"no_header": True}), (b"1 2\n", {}), (b"1 2\n", {"binary": True})],
)
def test_gigabyte_line_is_rejected_in_bounded_memory(tmp_path, header, options):
    (tmp_path / "v").write_bytes(header)
    os.truncate(tmp_path / "v", 2**30)
    tracemalloc.start()
    with pytest.raises(InvalidValueError, match="limit of 8,388,608 bytes"):
        load_vectors(tmp_path / "v", **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("lockf", [0.0, 1.0, 0.5])
@pytest.mark.parametrize("single_lock", [False, True])
def test_intersect_needs_no_lock_array(tmp_path, binary, lockf, single_lock):
    source = make_vectors(["x", "7", "c"], GensimKeyedVectors)
    source.save_word2vec_format(str(tmp_path / "v"), binary=binary)
    kv = make_vectors(["c", "a", "b", 7])
    if single_lock:
        kv.vectors_lockf = np.ones(1, np.float32)
    expected = np.array([source["c"], kv["a"], kv["b"], source["7"]])
    kv.intersect_word2vec_format(tmp_path / "v", lockf=lockf, binary=binary)
    np.testing.assert_array_equal(kv.vectors, expected)
    np.testing.assert_array_equal(kv.vectors_lockf, np.float32([lockf, 1, 1, lockf]), strict=True)


@pytest.mark.parametrize(
    ("text", "error"), [("2 4\na 1.0 2.0 3.0 4.0\n", EOFError), ("1 2\na 1 2\n", ValueError)]
)
def test_intersect_with_a_malformed_file_changes_nothing(tmp_path, text, error):
    (tmp_path / "v").write_text(text)
    kv = make_vectors(list("ab"))
    with pytest.raises(error):
        kv.intersect_word2vec_format(tmp_path / "v")
    np.testing.assert_array_equal(kv.vectors, make_vectors(list("ab")).vectors)
