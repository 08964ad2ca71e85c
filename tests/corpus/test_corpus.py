"""Training on each kind of corpus that callers pass."""

from itertools import count

import numpy as np
import pandas as pd
import pytest
from gensim.models.word2vec import LineSentence, Text8Corpus
from helpers import (
    FunctionCallback,
    assert_same_model,
    compute_purity,
    make_model,
    make_topic_corpus,
    train_model,
    write_corpus,
)

from w2v_gensim import Word2Vec
from w2v_gensim.corpus import encoded
from w2v_gensim.parallel import get_cpu_count

TEXT = [[*sentence, "é語"] for sentence in make_topic_corpus(60)]


@pytest.fixture(scope="module")
def reference_model():
    return make_model(TEXT)


@pytest.mark.parametrize("batch_words", [1, 10_000])
def test_every_token_of_a_long_sentence_is_trained_once_an_epoch(batch_words):
    long = [
        w for sentence in make_topic_corpus(1500) + make_topic_corpus(400, "xy") for w in sentence
    ]
    model = make_model(batch_words=batch_words, window=2)
    model.build_vocab([long])
    assert train_model(model, [long]) == (3 * len(long), 3 * len(long))
    assert compute_purity(model.wv, "xy") == 1


def test_a_corpus_in_a_temporary_file_trains_the_same(reference_model, monkeypatch):
    monkeypatch.setattr(encoded, "MEMORY_BYTES", 100)
    assert_same_model(make_model(TEXT), reference_model)


@pytest.mark.parametrize(
    "wrap",
    [
        iter,
        lambda text: (sentence for sentence in text),
        lambda text: map(tuple, text),
        lambda text: pd.Series(text, index=range(5, 5 + len(text))),
        lambda text: list(map(pd.Series, text)),
        np.array,
    ],
)
@pytest.mark.parametrize("options", [{}, {"max_vocab_size": 1000}])
def test_any_container_or_iterator_trains_for_all_epochs(reference_model, wrap, options):
    assert_same_model(make_model(wrap(TEXT), **options), reference_model)


def test_gensims_readers_keep_their_options(tmp_path):
    path = str(write_corpus(tmp_path / "text", TEXT))
    for reader in (LineSentence(path, 4, limit=30), Text8Corpus(path, 50)):
        assert_same_model(make_model(reader), make_model(list(reader)))


def test_an_empty_corpus_or_vocabulary_is_rejected():
    used, model = iter(TEXT), make_model()
    model.build_vocab(used)
    with pytest.raises(RuntimeError, match="iterator"):
        train_model(model, used)
    for corpus in (used, [], [[]]):
        with pytest.raises(RuntimeError, match="empty"):
            make_model(corpus)
    with pytest.raises(RuntimeError, match="min_count=999"):
        make_model(TEXT, min_count=999)


def test_an_iterable_is_read_anew_each_epoch():
    class Fresh(list):
        passes = count()

        def __iter__(self):
            number = next(self.passes)
            return iter(make_topic_corpus(600, "ab" if number % 2 else "cd" if number else "abcd"))

    model = make_model(Fresh(), epochs=6)
    assert next(Fresh.passes) == 7
    assert compute_purity(model.wv) == 1


def test_strings_for_sentences(reference_model, caplog):
    make_model().build_vocab(["hello world"])
    assert "should be a list of words" in caplog.text
    for attempt in (
        lambda: make_model(["hello world"]),
        lambda: train_model(reference_model, [["a1"], "a1 a2"]),
    ):
        with pytest.raises(TypeError, match=r"\.split\(\).*list\("):
            attempt()


@pytest.mark.parametrize("bad", [None, np.nan, 7, [["a1"]]])
def test_a_bad_sentence_is_rejected_with_its_index(reference_model, bad):
    before = reference_model.wv.vectors.copy()
    for attempt in (make_model, lambda corpus: train_model(reference_model, corpus)):
        with pytest.raises(TypeError, match="sentence 2 "):
            attempt([["a1"], ["a2"], bad])
    np.testing.assert_array_equal(reference_model.wv.vectors, before)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_missing_value_does_not_become_a_word(missing):
    with pytest.raises(TypeError, match="sentence 1 "):
        make_model([["a1"], ["a2", missing]])


def test_integer_tokens_are_never_rows():
    numbers = {word: 20 + 3 * row for row, word in enumerate(sorted(set(np.ravel(TEXT)))[::-1])}
    ours = make_model([[numbers[word] for word in sentence] for sentence in TEXT], hs=1)
    twin = make_model(TEXT, hs=1)
    np.testing.assert_array_equal(ours.cum_table, twin.cum_table)
    np.testing.assert_array_equal(ours.wv[20], twin.wv["é語"])
    assert ours.wv.most_similar(20)[0][0] == numbers[twin.wv.most_similar("é語")[0][0]]
    with pytest.raises(KeyError):
        ours.wv[7]


@pytest.mark.parametrize("workers", [-1, 0])
def test_no_number_of_workers_means_all_cores(workers):
    assert_same_model(make_model(TEXT, workers=workers), make_model(TEXT, workers=get_cpu_count()))
    assert make_model(workers=workers).workers == get_cpu_count()


@pytest.mark.parametrize(("old", "new"), [("size", "vector_size"), ("iter", "epochs")])
def test_old_argument_names(old, new):
    with pytest.raises(TypeError, match=new):
        Word2Vec(TEXT, **{old: 5})


def test_warnings_that_the_user_sees():
    with pytest.warns(UserWarning, match="callbacks.*train"):
        make_model(callbacks=[FunctionCallback()])
    model = make_model(TEXT)
    before = model.wv.vectors.copy()
    with pytest.warns(UserWarning, match="No word") as caught:
        assert train_model(model, [["unknown", "words"]]) == (0, 6)
    assert caught[0].filename.endswith("helpers.py")
    np.testing.assert_array_equal(model.wv.vectors, before)
