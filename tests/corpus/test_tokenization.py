import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from w2v_gensim import tokenize


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The LORD's day, 'tis 3:16—amen_now", "the lord's day tis 3 16 amen now"),
        ("Cafe\u0301 l\u2019ÉTÉ, Straße co\xadop", "café l'été straße coop"),
        ("ΟΔΟΣ, Привет! नमस्ते दुनिया। مَرْحَبًا 한국어", "οδος привет नमस्ते दुनिया مَرْحَبًا 한국어"),
        ("我爱Python。テレビを", "我 爱 python テレビ を"),
    ],
)
def test_raw_text_in_any_script(text, expected):
    assert tokenize(text) == expected.split()


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(max_codepoint=127)))
def test_ascii_fast_path_matches_the_pattern(text):
    assert [*tokenize(text), "é"] == tokenize(text + " é")


def test_a_missing_value_is_rejected():
    with pytest.raises(TypeError, match="text must be a string, not nan"):
        tokenize(float("nan"))
