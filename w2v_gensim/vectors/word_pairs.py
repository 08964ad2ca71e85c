"""Reads a table of word pairs and their similarity scores."""

import re
from collections import Counter
from collections.abc import Callable, Container
from typing import NamedTuple

from ..errors import InvalidValueError
from ..storage import Location
from .tables import DELIMITERS, read_lines, split_fields
from .text_lines import FINITE_NUMBER

_WORD_HEADER = re.compile(r"(word|term|w)[ _-]?[12ab]|first|second", re.IGNORECASE)
_SCORE_HEADER = re.compile(
    r"score|rating|sim(ilarity|lex-?999)?|relatedness|(human \()?mean\)?", re.IGNORECASE
)
# Text that starts with a letter, and is neither a missing value nor an annotated number.
_COLUMN_TITLE = re.compile(r"(?!(nan|n/?a|null|none|inf|infinity)$|.* [0-9.,]+$)[^\W\d].*", re.I)


class WordPair(NamedTuple):
    """Two normalized words or phrases, and their score."""

    first: str
    second: str
    score: float


def read_word_pairs(
    location: Location, normalize: Callable[[str], str], vocabulary: Container[str]
) -> list[WordPair]:
    """Return every row after the title and the header.

    Args:
        location: The file. Lines that start with `#` are comments.
        normalize: The function to apply to each word.
        vocabulary: The known normalized words, which tell an unscored first pair from a header.

    Raises:
        InvalidValueError: A row has no score, or the columns to use are ambiguous.
    """
    name, lines = read_lines(location)
    lines = [(number, line) for number, line in lines if not line.lstrip('" ').startswith("#")]
    delimiter = _detect_delimiter([line for _, line in lines])
    rows = [_split_row(line, delimiter) for _, line in lines]
    scored_rows = list(filter(_has_score, rows))
    if not scored_rows:
        if len(lines) > 1:  # The first line may be a header.
            raise _make_row_error(name, *lines[1])
        raise InvalidValueError(f"{name} has no pairs. Each is a line of two words and a score.")
    if delimiter == " " and min(map(len, scored_rows)) == 3:
        # The words of a phrase cannot be told apart, so such a pair matches no key.
        rows = [["", "", row[-1]] if _has_phrase(row) else row for row in rows]
        scored_rows = list(filter(_has_score, rows))
    start = rows.index(scored_rows[0])
    for index, row in enumerate(rows[:start]):
        if sum(bool(_WORD_HEADER.fullmatch(title)) for title in row) == 2:
            start = index + 1  # Every row after a recognized header is a pair.
    width = Counter(map(len, scored_rows)).most_common(1)[0][0]
    header = rows[start - 1] if start and len(rows[start - 1]) == width else [""] * width
    columns = _find_columns([row for row in scored_rows if len(row) == width], header, name)

    pairs = []
    for index, ((line_number, line), row) in enumerate(zip(lines, rows, strict=True)):
        first, second, score_text = ((row + [""] * width)[column] for column in columns)
        first, second, score = normalize(first), normalize(second), _parse_score(score_text)
        # A surplus number may be the second half of a score with an unquoted decimal comma.
        has_surplus = any(_parse_score(field) is not None for field in row[width:])
        is_known = first in vocabulary and second in vocabulary
        if index < start and (not is_known or _COLUMN_TITLE.fullmatch(score_text)):
            continue
        if score is None or has_surplus:
            raise _make_row_error(name, line_number, line)
        pairs.append(WordPair(first, second, score))
    return pairs


def _make_row_error(name: str, line_number: int, line: str) -> InvalidValueError:
    return InvalidValueError(
        f"Line {line_number} of {name} is not two words and a score such as 7.5: {line[:60]!r}. "
        "Start a comment with #."
    )


def _detect_delimiter(lines: list[str]) -> str:
    """Return the first delimiter that gives at least half as many scored rows as the best."""
    counts = {d: sum(_has_score(split_fields(line, d)) for line in lines) for d in DELIMITERS}
    return next(d for d in DELIMITERS if 2 * counts[d] >= max(counts.values()))


def _split_row(line: str, delimiter: str) -> list[str]:
    """Split at the file's `delimiter`, or at another if only that gives two words and a score."""
    row = split_fields(line, delimiter)
    alternatives = (split_fields(line, other) for other in DELIMITERS if len(row) < 3)
    return next((fields for fields in alternatives if len(fields) == 3 and _has_score(fields)), row)


def _parse_score(field: str) -> float | None:
    text = field.replace(",", ".").replace("\u2212", "-")
    return float(text) if FINITE_NUMBER.fullmatch(text) else None


def _has_score(row: list[str]) -> bool:
    return any(_parse_score(field) is not None for field in row[2:])


def _has_phrase(row: list[str]) -> bool:
    """Return whether `row` has over two words before its only score."""
    return len(row) > 3 and _has_score(row) and not _has_score(row[:-1])


def _find_columns(rows: list[list[str]], header: list[str], name: str) -> tuple[int, int, int]:
    """Return the indices of the columns of the two words and the score."""
    if len(header) == 3:
        return 0, 1, 2
    columns = list(zip(*rows, strict=True))
    is_numeric = [
        2 * sum(_parse_score(field) is not None for field in column) > len(column)
        for column in columns
    ]
    words = [index for index, title in enumerate(header) if _WORD_HEADER.fullmatch(title)]
    if len(words) != 2:
        last_numeric = max((i for i, numeric in enumerate(is_numeric) if numeric), default=0)
        words = [index for index in range(last_numeric) if not is_numeric[index]]
    if len(words) > 2 and all(re.search("[0-9]", field) for field in columns[words[0]]):
        del words[0]  # A row id.
    while len(words) > 2 and len(set(columns[words[-1]])) == 1:
        del words[-1]  # A constant label, such as the part of speech.
    scores = [index for index, title in enumerate(header) if _SCORE_HEADER.fullmatch(title)]
    if len(scores) != 1 and words:
        scores = [index for index in range(words[-1], len(header)) if is_numeric[index]]
    if len(words) != 2 or len(scores) != 1:
        raise InvalidValueError(
            f"The columns of {name} are ambiguous, as in {rows[0]}. Name the three to use word1, "
            "word2 and score in a header row, or remove the others."
        )
    return words[0], words[1], scores[0]
