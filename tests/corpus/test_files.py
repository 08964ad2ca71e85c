"""Plain corpus files: encodings, line ends, containers and limits."""

import bz2
import gzip
import io
import tarfile
import tracemalloc
import zipfile

import pytest
from gensim.models.word2vec import LineSentence, PathLineSentences
from helpers import run_python

from w2v_gensim import TextCorpus
from w2v_gensim.corpus import encoded, sources, splitting, text
from w2v_gensim.corpus.sources import CorpusSource
from w2v_gensim.errors import UserError

CONTENT = "fig plum é語\nbolt nail\n"
SENTENCES = [["fig", "plum", "é語"], ["bolt", "nail"]]


def read_corpus_file(path):
    return list(CorpusSource.resolve(None, path))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("bom", CONTENT.encode("utf-8-sig")),
        ("crlf", CONTENT.replace("\n", "\r\n").encode()),
        ("cr", CONTENT.replace("\n", "\r").encode()),
        ("blank", ("\n" + CONTENT.replace("\n", " \n\n \n")).encode()),
        ("tabs.tsv", CONTENT.replace(" ", "\t").encode()),
        ("no-break", CONTENT.replace(" ", "\xa0").encode()),
        ("ideographic", CONTENT.replace(" ", "\u3000").encode()),
        ("unterminated", CONTENT.rstrip().encode()),
        ("a.gz", gzip.compress(CONTENT.encode(), mtime=0)),
        ("a.bz2", bz2.compress(CONTENT.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_file_variants_give_the_same_sentences(tmp_path, name, data):
    path = tmp_path / name
    path.write_bytes(data)
    assert read_corpus_file(path) == SENTENCES
    assert list(TextCorpus(path, tokenized=True)) == SENTENCES
    assert list(CorpusSource(LineSentence(str(path)))) == SENTENCES
    assert list(CorpusSource(PathLineSentences(str(tmp_path)))) == SENTENCES


def test_archives_yield_the_text_of_their_members(tmp_path):
    members = {"a.txt": "fig plum é語", ".hidden": "ignored", "b/c.txt": "\ufeffbolt nail"}
    with (
        zipfile.ZipFile(tmp_path / "c.zip", "w") as zip_archive,
        tarfile.open(tmp_path / "c.tar.gz", "w:gz") as tar_archive,
    ):
        for name, content in members.items():
            (tmp_path / "member").write_text(content, "utf-8")
            zip_archive.write(tmp_path / "member", name)
            tar_archive.add(tmp_path / "member", name)
    for name in ("c.zip", "c.tar.gz"):
        assert read_corpus_file(tmp_path / name) == SENTENCES
        assert list(TextCorpus(tmp_path / name, tokenized=True)) == SENTENCES


@pytest.mark.parametrize("read_chars", [7, 1000])
@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1), ("utf-16-le", 1)])
def test_an_encoding_error_names_the_line(tmp_path, monkeypatch, encoding, line, read_chars):
    monkeypatch.setattr(text, "READ_CHARS", read_chars)
    (tmp_path / "menu.txt").write_text("soup and bread\ncafé au lait\n", encoding)
    with pytest.raises(UnicodeError, match=rf"menu.txt, line {line}: .*UTF-8.*encoding="):
        read_corpus_file(tmp_path / "menu.txt")


def test_truncated_utf16_is_an_encoding_error():
    with pytest.raises(UnicodeError, match="not UTF-16 text") as caught:
        list(TextCorpus(io.BytesIO("fig".encode("utf-16")[:-1]), encoding="utf-16"))
    assert isinstance(caught.value, UserError)


def test_lines_past_the_limit_are_not_validated(tmp_path):
    (tmp_path / "c").write_bytes(b"fig\n\xff\n")
    assert list(CorpusSource(LineSentence(tmp_path / "c", limit=1))) == [["fig"]]


def test_word_length_limit(tmp_path):
    word = "x" * (2**20 - 1)
    (tmp_path / "c").write_text(f"fig\nplum {word} pear")
    assert read_corpus_file(tmp_path / "c") == [["fig"], ["plum", word, "pear"]]
    (tmp_path / "c").write_text(f"fig\nplum {word}x pear")
    with pytest.raises(ValueError, match="line 2: over 1,048,576 characters"):
        read_corpus_file(tmp_path / "c")


@pytest.mark.parametrize("name", ["c.gz", "c.bz2", "c.xz", "c.tar"])
def test_corrupt_compressed_data_names_the_file(tmp_path, name):
    (tmp_path / name).write_bytes(b"not compressed" * 9)
    with pytest.raises(OSError, match=f"Cannot read .*{name}"):
        read_corpus_file(tmp_path / name)


@pytest.mark.parametrize("error_type", [FileNotFoundError, TypeError])
def test_a_missing_file_is_named(error_type):
    with pytest.raises(error_type, match="nowhere"):
        read_corpus_file("nowhere.txt")


def test_one_long_line_is_read_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "READ_CHARS", 10_000)
    monkeypatch.setattr(splitting, "TASK_CHARS", 10_000)
    monkeypatch.setattr(sources, "LARGE_BLOCK_TOKENS", 10_000)
    monkeypatch.setattr(encoded, "MEMORY_BYTES", 10_000)
    (tmp_path / "line").write_text("alpha beta gamma delta " * 250_000)
    tracemalloc.start()
    counts, _, sentence_count = CorpusSource.resolve(None, tmp_path / "line").count_words(workers=2)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert counts == dict.fromkeys(["alpha", "beta", "gamma", "delta"], 250_000)
    assert sentence_count == 1
    assert peak_bytes < 2_500_000  # The ids alone take 4 MB.


def test_only_reading_a_file_imports_pyarrow(tmp_path):
    (tmp_path / "c").write_text("Fig's plum")
    script = """if True:
        import sys
        from w2v_gensim import TextCorpus, Word2Vec
        def print_imports():
            print(sorted({"numba", "pandas", "pyarrow", "torch"} & set(sys.modules)))
        Word2Vec(min_count=1).build_vocab([["fig"]])
        print_imports()
        list(TextCorpus(sys.argv[1]))
        print_imports()
    """
    assert run_python("-c", script, tmp_path / "c").stdout == "[]\n['pyarrow']\n"
