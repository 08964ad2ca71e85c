"""The attributes of a model, with their types, and the settings that select its objective."""

from typing import Any

import numpy as np
from gensim.models import word2vec

from ..training.config import Objective
from ..vectors import KeyedVectors
from ..vectors.arrays import Array
from .objective import (
    AUTO,
    ObjectiveSettings,
    check_objective_name,
    parse_objective,
    resolve_objective,
)
from .stored_state import StoredState, migrate_attributes

_OBJECTIVE_ARGUMENTS = frozenset({"objective", "hs", "negative", "ns_exponent"})


class ModelBase(word2vec.Word2Vec):
    """gensim's class, as the adapter sees it."""

    wv: KeyedVectors
    syn1: Array
    syn1neg: Array
    vector_size: int
    window: int
    shrink_windows: bool
    sg: int
    hs: int
    negative: int
    ns_exponent: float
    cbow_mean: int
    sample: float | None
    min_count: int
    alpha: float
    min_alpha: float
    epochs: int
    seed: int | None
    workers: int
    compute_loss: bool
    train_count: int
    total_train_time: float
    running_training_loss: float
    min_alpha_yet_reached: float
    # This package's additions.
    device: str
    fused: bool | None
    distributed: bool
    progress: bool | None
    checkpoint: str | None
    loss_history: list[float]
    torch_state: StoredState

    @property
    def objective(self) -> str:
        """The name of the objective that `train` uses. "auto" remains until there are words."""
        if self.torch_state["objective"] == AUTO and not len(self.wv):
            return AUTO
        return get_objective(self).public_name

    def __setattr__(self, name: str, value: Any) -> None:
        """Make an assignment to an argument of the objective act as it does in the constructor."""
        if name not in _OBJECTIVE_ARGUMENTS or "torch_state" not in vars(self):
            super().__setattr__(name, value)
            return
        if name == "objective":
            check_objective_name(value)
        request = self.torch_state["objective"]
        arguments: dict[str, Any] = {
            "objective": request,
            "hs": self.hs,
            "ns_exponent": self.ns_exponent,
        }
        is_auto = (value if name == "objective" else request) == AUTO
        arguments |= {"negative": None if is_auto else self.negative, name: value}
        request, hs, negative = parse_objective(
            arguments["objective"], arguments["hs"], arguments["negative"], name == "ns_exponent"
        )
        self.torch_state["objective"] = request
        self.__dict__.update(hs=hs, negative=negative, ns_exponent=arguments["ns_exponent"])
        if len(self.wv.vectors):
            for attribute in ["syn1"] * bool(hs) + ["syn1neg"] * bool(negative):
                if attribute not in vars(self):
                    setattr(self, attribute, np.zeros(self.wv.vectors.shape, np.float32))

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        """Restore a plain pickle, which an earlier release may have written."""
        self.__dict__.update(attributes)
        migrate_attributes(self.__dict__)


def get_objective(model: ModelBase) -> Objective:
    """Return the objective that the model's settings and vocabulary select."""
    settings = ObjectiveSettings(model.torch_state["objective"], model.hs, model.negative)
    return resolve_objective(settings, len(model.wv), model.fused)
