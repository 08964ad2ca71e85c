import numpy as np
import pytest
from gensim.models import KeyedVectors as GensimKeyedVectors
from gensim.test.utils import datapath
from vectors.vectors_helpers import fill_vectors

from w2v_gensim.vectors import KeyedVectors


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(
    "options",
    [{}, {"case_insensitive": False}, {"restrict_vocab": 17}, {"dummy4unknown": True}],
    ids=str,
)
def test_analogies_equal_gensims(tmp_path, options):
    rng = np.random.default_rng(1)
    words = [f"{letter}{n}" for letter in ("ab", "AB", "Ab") for n in range(10)]
    vectors = rng.normal(size=(30, 4))
    vectors[13] = 0
    question_words = [*words[:13], "unknown"]
    lines = [" ".join(rng.choice(question_words, 4)) for _ in range(900)]
    path = tmp_path / "questions.txt"
    path.write_text("\n".join([": one", *lines[:400], "", "too short", ": none", ": two", *lines]))
    expected = fill_vectors(GensimKeyedVectors, words, vectors).evaluate_word_analogies(
        str(path), **options
    )
    assert 0 < expected[0] < 1
    assert (
        fill_vectors(KeyedVectors, words, vectors).evaluate_word_analogies(path, **options)
        == expected
    )


def test_analogies_equal_gensims_on_real_vectors():
    results = [
        cls.load_word2vec_format(datapath("word2vec_pre_kv_c")).evaluate_word_analogies(
            datapath("questions-words.txt")
        )
        for cls in (GensimKeyedVectors, KeyedVectors)
    ]
    assert results[0][1][-1]["incorrect"]
    assert results[0] == results[1]


@pytest.mark.parametrize(("text", "message"), [("a b c d", "': name'"), (": x\n", "no analogies")])
def test_invalid_analogy_files(tmp_path, text, message):
    (tmp_path / "q").write_text(text)
    with pytest.raises(ValueError, match=message):
        KeyedVectors(2).evaluate_word_analogies(tmp_path / "q")
