import io

import pytest
from helpers import assert_same_model, make_model, write_corpus

from w2v_gensim import TextCorpus
from w2v_gensim.corpus.sources import CorpusSource
from w2v_gensim.errors import UserError


def test_sources_are_read_in_order_and_repeatedly(tmp_path):
    (tmp_path / "books/.git").mkdir(parents=True)
    for name, content in {
        "books/b": "Two",
        "books/a": "One,",
        "books/.git/c": "x",
        "d": "3",
    }.items():
        (tmp_path / name).write_text(content)
    corpus = TextCorpus([tmp_path / "d", str(tmp_path / "books")], paragraphs=True)
    assert list(corpus) == list(corpus) == [["3"], ["one"], ["two"]]


def test_an_open_file_stays_open():
    file = io.BytesIO("Café".encode("cp1252"))
    assert list(TextCorpus(file, encoding="cp1252")) == [["café"]]
    assert not file.closed


def test_training_equals_training_on_the_token_lists(tmp_path, topics):
    corpus = TextCorpus(write_corpus(tmp_path / "c", topics[:60]))
    assert_same_model(make_model(corpus), make_model(topics[:60]))


def test_a_subclass_is_read_through_its_iterator():
    class ReversedCorpus(TextCorpus):
        def __iter__(self):
            return (sentence[::-1] for sentence in super().__iter__())

    assert list(CorpusSource(ReversedCorpus(io.BytesIO(b"a b")))) == [["b", "a"]]


def test_phrases_are_learned_in_one_read():
    content = "".join(f"a{i} b{i} c{i} New York d{i} e{i} f{i}\n" for i in range(200))
    corpus = TextCorpus(io.BytesIO(content.encode()), phrases=True)
    assert list(corpus)[7] == ["a7", "b7", "c7", "new_york", "d7", "e7", "f7"]
    assert corpus.phrase_model[["in", "new", "york"]] == ["in", "new_york"]


@pytest.mark.parametrize(
    ("sources", "options", "error_type", "message"),
    [
        ("nowhere", {}, FileNotFoundError, "no file or directory nowhere"),
        (".", {}, ValueError, "contains no files"),
        (None, {}, TypeError, "sources takes paths"),
        (io.StringIO(), {}, TypeError, "open binary files"),
        ([], {"encoding": "hex"}, ValueError, "encoding='hex'"),
        ([], {"format": "xml"}, ValueError, "format='xml'"),
        ([], {"format": "text", "field": "a"}, ValueError, "field does not apply"),
    ],
)
def test_invalid_arguments(tmp_path, monkeypatch, sources, options, error_type, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error_type, match=message) as caught:
        TextCorpus(sources, **options)
    assert isinstance(caught.value, UserError)
