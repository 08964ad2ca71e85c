"""`torch_state`: the plain values and arrays that this package saves inside a gensim model."""

from typing import Any, TypedDict

from ..errors import InvalidValueError
from ..vectors.arrays import Array
from .objective import AUTO, FROM_HS_AND_NEGATIVE

FORMAT_VERSION = 2


class StoredState(TypedDict):
    """Its keys are part of the file format."""

    version: int
    objective: str  # `ObjectiveSettings.request`
    squares: dict[str, Array]  # The accumulators of each matrix that has been trained.
    pretrained: dict[str, Array]  # For a matrix with rows trained elsewhere, a mask of them.
    signatures: dict[str, Array]  # Of the input rows as training left them; see `provenance`.
    bias: Array | None  # A module's own bias, or None for the log frequency.


def create_state(request: str) -> StoredState:
    """Return the state of an untrained model."""
    return StoredState(
        version=FORMAT_VERSION,
        objective=request,
        squares={},
        pretrained={},
        signatures={},
        bias=None,
    )


def migrate_attributes(attributes: dict[str, Any]) -> None:
    """Upgrade the `__dict__` of a model that stock gensim or an earlier release saved."""
    if "torch_state" not in attributes:
        attributes.update(
            torch_state=create_state(FROM_HS_AND_NEGATIVE), loss_history=[], fused=None
        )
        attributes.update(device="cpu", progress=None, distributed=False, checkpoint=None)
        attributes.setdefault("compute_loss", False)
    state = attributes["torch_state"]
    state.setdefault("signatures", {})
    if state["version"] == 1:
        name, is_auto = attributes.pop("objective"), state.pop("auto")
        is_softmax = name in (AUTO, "softmax", "sampled_softmax") and not attributes["hs"]
        state.update(
            version=2, objective=(AUTO if is_auto else name) if is_softmax else FROM_HS_AND_NEGATIVE
        )
        # Format 1 has no rarity offset, so the regularizer must leave its rows as they are.
        state["pretrained"] = {name: squares > 0 for name, squares in state["squares"].items()}
        attributes["fused"] = None


def check_version(state: StoredState) -> None:
    """Raise `ValueError` if a later release saved `state`."""
    if state["version"] > FORMAT_VERSION:
        raise InvalidValueError("A later w2v-gensim saved this model. Upgrade to load it.")
