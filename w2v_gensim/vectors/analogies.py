"""Answers word analogies ("a is to b as c is to d") as gensim does, in one batched search."""

import logging
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..errors import InvalidValueError
from ..storage import Location
from .search import find_nearest
from .tables import DELIMITERS, read_lines, split_fields

logger = logging.getLogger(__name__)

type Question = tuple[str, ...]

# gensim examines this many neighbors, not counting the question's three words.
_NEIGHBOR_COUNT = 5
# A spreadsheet may quote a section line, and pad it with delimiters.
_SECTION = re.compile(r'\s*"?:(?:\s+|(?=\w\S*\s*$))(.*)')


class AnalogyResult(NamedTuple):
    """The outcome of a file of analogies."""

    accuracy: float
    sections: list[dict[str, Any]]  # In gensim's format. The last is the total.
    row_count: int  # It includes malformed rows.


def evaluate_analogies(
    kv: Any,
    location: Location,
    limit: int | None,
    normalize: Callable[[str], str],
    dummy4unknown: bool,
) -> AnalogyResult:
    """Evaluate the first `limit` rows of `kv`, comparing words after `normalize`."""
    sections, malformed_count = _read_sections(location, normalize)
    words = list(map(normalize, map(str, kv.index_to_key[:limit])))
    word_to_row = index_first_occurrences(words)
    questions = [question for _, section in sections for question in section]
    covered = [question for question in questions if all(word in word_to_row for word in question)]
    logger.info("%d of %d analogies have only known words", len(covered), len(questions))

    vectors = np.asarray(kv.vectors[:limit], np.float32)
    with np.errstate(invalid="ignore"):  # A zero row becomes NaN, which is never an answer.
        unit = vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    query_rows = np.array([[word_to_row[w] for w in q[:3]] for q in covered], np.intp).reshape(
        -1, 3
    )
    a, b, c = query_rows.T
    rows, scores = find_nearest(unit, unit[b] + unit[c] - unit[a], _NEIGHBOR_COUNT + 3)
    is_eligible = (rows[:, :, None] != query_rows[:, None, :]).all(axis=2) & (scores > -np.inf)

    is_correct = {}
    for question, best_rows, mask in zip(covered, rows, is_eligible, strict=True):
        neighbors = [words[row] for row in best_rows[mask][:_NEIGHBOR_COUNT].tolist()]
        answers = [word for word in neighbors if word not in question[:3]] or neighbors[-1:]
        is_correct[question] = answers[:1] == [question[3]]

    default = False if dummy4unknown else None
    report: list[dict[str, Any]] = []
    for name, section in [*sections, ("Total accuracy", questions)]:
        correct = [q for q in section if is_correct.get(q)]
        incorrect = [q for q in section if is_correct.get(q, default) is False]
        report.append({"section": name, "correct": correct, "incorrect": incorrect})
        logger.info("%s: %d of %d correct", name, len(correct), len(correct) + len(incorrect))
    accuracy = len(correct) / max(1, len(correct) + len(incorrect))
    return AnalogyResult(accuracy, report, len(questions) + malformed_count)


def index_first_occurrences(words: list[str]) -> dict[str, int]:
    """Return the index at which each distinct word first occurs."""
    return dict(zip(words[::-1], range(len(words) - 1, -1, -1), strict=True))


def _read_sections(
    location: Location, normalize: Callable[[str], str]
) -> tuple[list[tuple[str, list[Question]]], int]:
    """Return each section's name and questions, and the number of malformed rows."""
    name, lines = read_lines(location)
    sections: list[tuple[str, list[Question]]] = []
    malformed_lines = []
    for line_number, line in lines:
        if section := _SECTION.match(line):
            sections.append((section[1].strip(' \t,;"'), []))
        elif question := _parse_question(normalize(line)):
            if sections:
                sections[-1][1].append(question)
            elif not line.startswith("#"):
                raise InvalidValueError(
                    f"Put a section line such as ': name' before line {line_number} of {name}."
                )
        elif sections and not line.startswith("#"):  # Earlier lines are a title.
            malformed_lines.append(line_number)
    if not any(questions for _, questions in sections):
        raise InvalidValueError(f"{name} has no analogies. Each is a line of four words.")
    if malformed_lines:
        logger.warning(
            "%d lines of %s, starting at line %d, are not four words and cannot be answered",
            *(len(malformed_lines), name, malformed_lines[0]),
        )
    return sections, len(malformed_lines)


def _parse_question(line: str) -> Question | None:
    """Return the four words or phrases of `line`, or None."""
    words = line.split()
    if len(words) == 4 and not re.search('[\t,;"]', line):
        return tuple(words)
    for delimiter in DELIMITERS:
        words = list(filter(None, split_fields(line, delimiter)))
        if len(words) == 4:
            return tuple(words)
    return None
