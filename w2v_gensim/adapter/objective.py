"""Decides the objective. Nothing else interprets `objective`, `hs` and `negative`."""

from typing import NamedTuple

from ..errors import Argument, InvalidValueError
from ..training.config import AUTO_EXACT_WORDS, Objective

AUTO = "auto"
FROM_HS_AND_NEGATIVE = "gensim"
"""What "auto" becomes once `hs=1`, `negative` or `ns_exponent` is given: those then decide."""

PUBLIC_NAMES = (AUTO, "softmax", "sampled_softmax", "negative", "hierarchical")
DEFAULT_NEGATIVE = 5


class ObjectiveSettings(NamedTuple):
    """A requested objective, with values of `hs` and `negative` that agree with it."""

    request: str  # One of `PUBLIC_NAMES`, or `FROM_HS_AND_NEGATIVE`.
    hs: int
    negative: int


def check_objective_name(name: object) -> None:
    """Raise `ValueError` unless `name` is a value of the `objective` argument."""
    if name not in PUBLIC_NAMES:
        raise InvalidValueError(
            Argument("objective", name), f" must be one of {', '.join(PUBLIC_NAMES)}."
        )


def parse_objective(
    request: str, hs: int, negative: int | None, has_ns_exponent: bool = False
) -> ObjectiveSettings:
    """Reconcile the arguments, where `negative=None` was not given. An explicit objective wins.

    A softmax model keeps a positive `negative`, with which stock gensim can train it further.
    """
    if request == "hierarchical":
        return ObjectiveSettings(request, 1, 0)
    if request not in (AUTO, FROM_HS_AND_NEGATIVE):
        return ObjectiveSettings(request, 0, negative or DEFAULT_NEGATIVE)
    if hs or negative is not None or has_ns_exponent:
        request = FROM_HS_AND_NEGATIVE
    return ObjectiveSettings(request, hs, DEFAULT_NEGATIVE if negative is None else negative)


def resolve_objective(
    settings: ObjectiveSettings, word_count: int, fused: bool | None = None
) -> Objective:
    """Return the objective to train over a vocabulary of `word_count` words."""
    request, hs, negative = settings
    if request == AUTO:
        is_exact = word_count <= AUTO_EXACT_WORDS and not fused
        return Objective.SOFTMAX if is_exact else Objective.SAMPLED_SOFTMAX
    if request != FROM_HS_AND_NEGATIVE:
        return Objective(request)
    if not hs:
        return Objective.NEGATIVE
    return Objective.HIERARCHICAL_AND_NEGATIVE if negative else Objective.HIERARCHICAL
