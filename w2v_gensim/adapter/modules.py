"""Copies weights between a model and the plain torch modules."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch

from ..errors import InvalidTypeError, InvalidValueError
from ..nn import CBOWSoftmax, SkipgramSoftmax
from ..vectors import KeyedVectors
from ..vectors.arrays import copy_matrix
from ..vectors.keys import key_list
from .base import ModelBase, get_objective
from .matrices import get_matrix
from .vocabulary_tables import get_bias, get_counts


def convert_to_module(model: ModelBase) -> CBOWSoftmax | SkipgramSoftmax:
    """Return a module with a copy of the model's weights and bias."""
    inputs, outputs = get_matrix(model, "inputs"), get_matrix(model, "outputs")
    if get_objective(model).is_softmax:
        bias = get_bias(model)
    else:  # Negative sampling learns each word's log odds against its probability of a draw.
        bias = (np.log(get_counts(model.wv)) * model.ns_exponent).astype(np.float32)
    with torch.device("meta"):  # Initializing real weights would use the caller's random state.
        module = (SkipgramSoftmax if model.sg else CBOWSoftmax)(*inputs.shape)
    weights = {"syn0.weight": inputs, "syn1.weight": outputs, "syn1.bias": bias}
    copies = {name: torch.from_numpy(np.array(array)) for name, array in weights.items()}
    module.load_state_dict(copies, assign=True)
    return module


def convert_from_module[M: ModelBase](
    cls: type[M],
    module: object,
    words: Iterable[Any],
    counts: Iterable[int] | Mapping[Any, int] | None,
) -> M:
    """Return a model of `cls` with a copy of the module's weights and bias."""
    if not isinstance(module, CBOWSoftmax | SkipgramSoftmax):
        raise InvalidTypeError(
            f"module must be a CBOWSoftmax or SkipgramSoftmax, not a {type(module).__name__}. "
            "KeyedVectors.from_torch takes any matrix."
        )
    inputs = KeyedVectors.from_torch(module.syn0, words)
    keys, sample = inputs.index_to_key, 0 if counts is None else 1e-3
    if isinstance(counts, Mapping):
        counts = [counts[key] for key in keys]
    values = [1] * len(keys) if counts is None else key_list(counts)
    if len(values) != len(keys):
        raise InvalidValueError(f"Got {len(values)} counts for {len(keys)} words. Pass one each.")
    sg = int(isinstance(module, SkipgramSoftmax))
    model = cls(vector_size=inputs.vector_size, sg=sg, min_count=0, sorted_vocab=0, sample=sample)
    model.build_vocab_from_freq(dict(zip(keys, values, strict=True)))
    model.wv.vectors, model.syn1neg = inputs.vectors, copy_matrix(module.syn1)
    model.torch_state["bias"] = copy_matrix(module.syn1.bias[None])[0]
    return model
