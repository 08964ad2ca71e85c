"""The training step as the torch operator `w2v_gensim::train_steps`.

The torch implementation is registered for every device, and the fused kernel for the CPU.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .arguments import Batches, Parameter, StepConfig, Tables
from .eager import step as eager

type Implementation = Callable[[list[Parameter], Tables, Batches, StepConfig], Tensor]


def train_steps(
    parameters: list[Parameter], tables: Tables, batches: Batches, config: StepConfig, fused: bool
) -> Tensor:
    """Take one optimizer step for each learning rate in `batches`, in place.

    The sampled softmax is trained if there are candidates and a bias, negative sampling if there
    are candidates and `config.negative`, and the hierarchical softmax if there are paths. CBOW with
    a bias and no candidates trains the full softmax.

    Args:
        parameters: The input, output and node matrices, in that order.
        tables: The softmax's bias and the Huffman paths.
        batches: The tokens, tiles, candidates and learning rates of the steps.
        config: The architecture, window and optimizer settings.
        fused: Whether to use the device's fused kernel, if it has one.

    Returns:
        Two float32 numbers: the summed loss, and the total weight of its predictions.
    """
    columns = map(list, zip(*parameters, strict=True))
    return torch.ops.w2v_gensim.train_steps.default(*columns, *tables, *batches, *config, fused)


def _train_fused(*arguments: Any) -> Tensor:
    from .fused import launcher

    return launcher.train_steps(*arguments)


def _dispatch(fused_implementation: Implementation, *arguments: Any) -> Tensor:
    """Regroup the schema's flat arguments, and call the implementation that `fused` selects."""
    weights, accumulators, locks, bias, paths, *rest, fused = arguments
    parameters = list(map(Parameter, weights, accumulators, locks))
    batches, config = Batches(*rest[:4]), StepConfig(*rest[4:])
    implementation = fused_implementation if fused else eager.train_steps
    return implementation(parameters, Tables(bias, paths), batches, config)


_SCHEMA = ", ".join(
    [
        "Tensor(a!)[] weights, Tensor(b!)[] accumulators, Tensor[] locks",
        *(f"Tensor {name}" for name in Tables._fields + Batches._fields),
        *(f"{kind.__name__} {name}" for name, kind in StepConfig.__annotations__.items()),
        "bool fused",
    ]
)
# `torch.library.custom_op` would import the compiler stack at its first call, which takes seconds.
_library = torch.library.Library("w2v_gensim", "DEF")
_library.define(f"train_steps({_SCHEMA}) -> Tensor")
_library.impl("train_steps", partial(_dispatch, eager.train_steps), "CompositeExplicitAutograd")
_library.impl("train_steps", partial(_dispatch, _train_fused), "CPU")
