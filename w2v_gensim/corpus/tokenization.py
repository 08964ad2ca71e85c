"""Splits raw text into lowercase words, in any script."""

import unicodedata

import regex

from ..errors import Argument, InvalidTypeError

# Unicode's word boundaries need a dictionary for these scripts, which are written without spaces.
# Each of their characters, with its marks, counts as a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Line_Break=Complex_Context}]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]"
WORD_PATTERN = regex.compile(
    rf"{_LETTER}+(?:['\u200c\u200d]{_LETTER}+)*|{_UNSPACED}\p{{M}}*", regex.VERSION1
)


def _make_ascii_table(preserved: bytes) -> bytes:
    """Return a table that lowercases ASCII and maps its other symbols to spaces."""
    lowercase = bytes(range(256)).lower()
    return bytes(
        byte if byte > 127 or chr(byte).isalnum() or byte in preserved else 32 for byte in lowercase
    )


_ASCII_TABLE = _make_ascii_table(b"\n'")
# The lowercase of a capital sigma depends on the letters beyond . : ^ and `, and NFC composes
# U+0338 with < = and >.
_CONTEXT_SENSITIVE_CHARS = "\u03a3\u0338"
_CONTEXT_PRESERVING_TABLE = _make_ascii_table(b"\n'.:^`<=>")


def fold(text: str) -> str:
    """Lowercase `text`, normalize it to NFC, unify apostrophes and remove soft hyphens."""
    return unicodedata.normalize("NFC", text.lower()).replace("\u2019", "'").replace("\xad", "")


def pretokenize(text: str) -> bytes:
    """Return UTF-8 text with the same lines and tokens, and most ASCII symbols as spaces.

    Each whitespace-separated piece of the result that is ASCII and alphanumeric is a token.
    """
    needs_context = any(char in text for char in _CONTEXT_SENSITIVE_CHARS)
    return text.encode().translate(_CONTEXT_PRESERVING_TABLE if needs_context else _ASCII_TABLE)


def tokenize(text: str) -> list[str]:
    """Split raw text into lowercase words, as the command line and `TextCorpus` do.

    A word is a run of letters, marks and digits, with any apostrophes inside it. In scripts
    written without spaces, such as Chinese and Thai, each character is a word.

    Args:
        text: The text. Line breaks separate words like any other whitespace.

    Returns:
        The words in order, normalized to NFC.

    Raises:
        InvalidTypeError: `text` is not a string.
    """
    if not isinstance(text, str):
        raise InvalidTypeError(Argument("text"), f" must be a string, not {text!r:.60}.")
    if not text.isascii():
        return WORD_PATTERN.findall(fold(text))
    # The same result as the pattern's, several times as fast.
    text = text.encode().translate(_ASCII_TABLE).decode()
    return WORD_PATTERN.findall(text) if "'" in text else text.split()


def printable(word: object) -> str:
    """Return `word` as a string, with control characters and surrogates escaped."""
    return regex.sub(r"[\p{Cc}\p{Cs}]", lambda match: ascii(match[0])[1:-1], str(word))
