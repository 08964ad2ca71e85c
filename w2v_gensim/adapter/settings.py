"""Validates a model's settings, and builds the configuration of a call from them."""

import logging
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

from ..errors import Argument, InvalidStateError, InvalidTypeError, InvalidValueError
from ..parallel import get_cpu_count
from ..training.config import AUTO_EXACT_WORDS, Objective, TrainingConfig
from .base import ModelBase, get_objective

logger = logging.getLogger(__name__)

MAX_VECTOR_SIZE = 10_000
MAX_NEGATIVE = 1_000
MAX_WINDOW = 10_000  # within one sentence: gensim cuts sentences at this length
MAX_EXACT_SKIP_GRAM_WORDS = (
    1 << 15
)  # Skip-gram's exact softmax then takes 4.3 GB for its V x V counts.

_RENAMED = {"size": "vector_size", "iter": "epochs", "sentences": "corpus_iterable"}
_RANGES = {
    "vector_size": (1, MAX_VECTOR_SIZE),
    "window": (1, math.inf),
    "min_count": (0, math.inf),
    "negative": (0, MAX_NEGATIVE),
    "ns_exponent": (-math.inf, math.inf),
}
_OPTIONAL_RANGES = dict.fromkeys(("sample", "max_vocab_size", "max_final_vocab"), (0, math.inf))


def reject_unknown_kwargs(method: str, kwargs: Mapping[str, Any]) -> None:
    """Raise `TypeError` for the first of `kwargs`, and give its current name if it has one."""
    for name in kwargs:
        hint = f" Since gensim 4 it is called {_RENAMED[name]}." if name in _RENAMED else ""
        raise InvalidTypeError(f"{method}() got an unexpected keyword argument {name!r}.{hint}")


def check_settings(settings: Mapping[str, Any]) -> None:
    """Raise `ValueError` for the first invalid value among the constructor's arguments."""
    for name, (low, high) in (_RANGES | _OPTIONAL_RANGES).items():
        value = settings[name]
        if value is None and name in _OPTIONAL_RANGES:
            continue
        if not (isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high):
            bounds = f" from {low} to {high:,}" if high < math.inf else f" of at least {low}"
            raise InvalidValueError(
                Argument(name, value), f" must be a finite number{bounds * (low > -math.inf)}."
            )
    for name in ("sg", "hs", "cbow_mean"):
        if settings[name] not in (0, 1):
            raise InvalidValueError(Argument(name, settings[name]), " must be 0 or 1.")
    if settings["fused"] not in (None, False, True):
        raise InvalidValueError(Argument("fused", settings["fused"]), " must be None or a bool.")


def check_schedule(epochs: Any, alpha: float, min_alpha: float) -> None:
    """Raise `ValueError` unless the arguments define a learning rate schedule."""
    if not (isinstance(epochs, Real) and float(epochs).is_integer() and float(epochs) >= 1):
        hint = " Pass epochs=model.epochs, or another number." if epochs is None else ""
        raise InvalidValueError(Argument("epochs", epochs), f" must be a positive integer.{hint}")
    if not 0 < alpha <= 1:
        raise InvalidValueError(
            Argument("alpha", alpha), " must be above 0 and at most 1. The default is 0.025."
        )
    if not 0 <= min_alpha <= 1:
        raise InvalidValueError(
            Argument("min_alpha", min_alpha), " must be from 0 to 1. The default is 0.0001."
        )


def check_trainable(model: ModelBase, total_examples: int | None, total_words: int | None) -> None:
    """Raise gensim's error types unless `train` has an objective, a vocabulary and a total."""
    if not (model.hs or model.negative):
        raise InvalidValueError(
            *("With ", Argument("hs", 0), " and ", Argument("negative", 0)),
            " nothing would be trained. Make one positive.",
        )
    if not model.wv.key_to_index:
        raise InvalidStateError(  # gensim's users search for the first sentence.
            "you must first build vocabulary before training the model. If you did, the corpus "
            "was empty (as an iterator is once read) or no word reached ",
            *(Argument("min_count", model.min_count), ": pass more text, or lower it."),
        )
    if not len(model.wv.vectors):
        raise InvalidStateError("The vocabulary has no vectors yet. Call prepare_weights first.")
    if total_examples is None and total_words is None:
        raise InvalidValueError("Pass total_examples (usually model.corpus_count) or total_words.")


def check_fused(fused: bool | None, objective_name: str, device_type: str) -> None:
    """Raise `ValueError` if the fused kernel is required where it cannot always run."""
    conflicting_argument = Argument("objective", "softmax") if objective_name == "softmax" else None
    conflicting_argument = (
        conflicting_argument if device_type == "cpu" else Argument("device", device_type)
    )
    if fused and conflicting_argument:
        raise InvalidValueError(
            Argument("fused", True),
            " is not available with ",
            conflicting_argument,
            ". Omit one of them.",
        )


def get_worker_count(model: ModelBase) -> int:
    """Return `model.workers`, where 0 or less means all cores."""
    return int(model.workers) if model.workers > 0 else get_cpu_count()


def build_config(model: ModelBase, epochs: int, device_type: str) -> TrainingConfig:
    """Return the configuration of a call on a validated model."""
    objective, word_count = get_objective(model), len(model.wv)
    if objective is Objective.HIERARCHICAL_AND_NEGATIVE:
        logger.warning(  # Programs and gensim's own tests look for the first sentence.
            "Both hierarchical softmax and negative sampling are activated. Pass negative=0 or "
            "hs=0 to train only one."
        )
    if objective is Objective.SOFTMAX and model.sg and word_count > MAX_EXACT_SKIP_GRAM_WORDS:
        raise InvalidValueError(
            f"Skip-gram's exact softmax over {word_count:,} words needs "
            f"{4 * word_count**2 / 1e9:,.1f} GB of memory for its counts, and is limited to "
            f"{MAX_EXACT_SKIP_GRAM_WORDS:,} words. Pass ",
            *(Argument("objective", "sampled_softmax"), ", or "),
            *(Argument("max_final_vocab", MAX_EXACT_SKIP_GRAM_WORDS), "."),
        )
    check_fused(model.fused, objective.public_name, device_type)
    # Over more words, or over skip-gram's counts, torch's dense products are faster.
    has_kernel = objective is not Objective.SOFTMAX or (
        not model.sg and word_count <= AUTO_EXACT_WORDS
    )
    return TrainingConfig(
        objective=objective,
        skip_gram=bool(model.sg),
        vector_size=model.wv.vector_size,
        window=min(int(model.window), 2**62),
        shrink_windows=bool(model.shrink_windows),
        cbow_mean=bool(model.cbow_mean),
        negative=math.ceil(model.negative),
        ns_exponent=float(model.ns_exponent),
        epochs=epochs,
        workers=get_worker_count(model),
        fused=has_kernel and device_type == "cpu" and model.fused in (None, True),
    )
