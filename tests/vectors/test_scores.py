import io
import unicodedata

import pytest

from w2v_gensim import KeyedVectors
from w2v_gensim.errors import InvalidValueError
from w2v_gensim.vectors.scores import score_analogies, score_pairs


@pytest.fixture
def kv():
    vectors = [[1, 0], [1, 0.2], [0, 1], [0.2, 1.1]]
    return KeyedVectors.from_torch(vectors, ["king", "queen", "café", "tea"])


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_unicode_normalization_form_is_ignored(kv, tmp_path, form):
    path = tmp_path / "set"
    path.write_text(unicodedata.normalize(form, "café tea 9e0\ncafé king 1.5E-1\n"), "utf-8")
    assert score_pairs(kv, path)[2:] == (pytest.approx(1), 2, 2)
    path.write_text(unicodedata.normalize(form, ": all\nking queen café tea\n"), "utf-8")
    assert score_analogies(kv, path)[2:] == (1, 1, 1)


@pytest.mark.parametrize("score", ["", "NaN", "n/a", "#DIV/0!", "inf", "about 9.5"])
def test_a_first_pair_without_a_score_is_no_header(kv, tmp_path, score):
    path = tmp_path / "set"
    path.write_text(f"king\tqueen\t{score}\nking\ttea\t1\nqueen\ttea\t2\n")
    with pytest.raises(ValueError, match="Line 1 of"):
        score_pairs(kv, path)


PAIRS = [("king", "queen", "9.5"), ("king", "tea", "2.5"), ("king", "café", "2.25")]


def format_pairs(preamble, template):
    rows = [
        template.format(*pair, index=i, comma=pair[2].replace(".", ","))
        for i, pair in enumerate(PAIRS)
    ]
    return preamble + "\n".join(rows) + "\n"


@pytest.mark.parametrize(
    ("preamble", "template"),
    [
        (",first,second,score\n", "{index},{},{},{}"),
        ("", "{index}\t{}\t{}\t{}"),
        ("", "p{index},{},{},{}"),
        ("Word pairs;;\n;;\nking;queen;Wert\n", "{};{};{comma}"),
        ("sep=,\n", '"{}","{}","{comma}"'),
        ("", "{} {} {comma}"),
        ("", "{}, {}, {},a note,"),
        ("", "{}\t{}\tV\t{}\tSYNONYMS"),
        ("word1\tword2\tPOS\tSimLex999\tconc(w1)\n", "{0}\t{1}\t{1}\t{2}\t{index}"),
        ("\ufeff# comment\r\n", "{}|{}|{}\r"),
    ],
)
def test_pair_table_layouts(kv, preamble, template):
    file = io.BytesIO(format_pairs(preamble, template).encode())
    assert score_pairs(kv, file)[2:] == (pytest.approx(1), 3, 3)


@pytest.mark.parametrize("delimiter", ["\t", ",", " "])
def test_phrase_counts_as_not_covered(kv, delimiter):
    text = format_pairs("green tea|king|1\n", "{}|{}|{}").replace("|", delimiter)
    assert score_pairs(kv, io.BytesIO(text.encode()))[2:] == (pytest.approx(1), 3, 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (format_pairs("", "{},{},{comma}").encode(), "columns .* ambiguous"),
        (format_pairs("", "{0},{1},{1},{2}").replace("king", "tea", 1).encode(), "ambiguous"),
        (b"king,queen,9\nking,tea,2\nqueen,tea,7,5\n", "Line 3"),
        (b"word1,word2,score\nx,y,n/a\nking,tea,2\n", "Line 2"),
        (b"king,queen,9\nking,tea\n", "Line 2"),
        (b"word1,word2,score\n", "no pairs"),
        ("king,queen,9\n".encode("utf-16"), "as UTF-8"),
    ],
)
def test_invalid_pair_tables(kv, content, message):
    with pytest.raises(InvalidValueError, match=message):
        score_pairs(kv, io.BytesIO(content))


@pytest.mark.parametrize("delimiter", [" ", "\t", ",", ";"])
def test_every_analogy_row_counts_toward_the_total(kv, caplog, delimiter):
    text = "Title\n: all|||\nking|queen|café|tea\n|||\nking|queen|green tea|tea\nking|queen\n"
    file = io.BytesIO(text.replace("|", delimiter).encode())
    assert score_analogies(kv, file)[2:] == (1, 1, 3)
    assert "are not four words" in caplog.text
