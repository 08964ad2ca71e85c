"""Shares training among the ranks of a `torch.distributed` group, by exchanging their changes."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from ..errors import Argument, InvalidStateError, InvalidValueError
from ..kernels.arguments import Parameter
from .devices import get_block_rows, resolve_device

BLOCKS_PER_MESSAGE = 8  # Smaller messages would mostly wait for the network.

# For each default group, a gloo group of the same ranks.
_cpu_groups: dict[Any, Any] = {}


class Communicator:
    """The collective operations of a call. This base class is a single process."""

    rank, rank_count = 0, 1

    def check_consistency(self, fingerprint: Mapping[str, Any]) -> None:
        """Raise `ValueError` on every rank unless all of them have the same `fingerprint`."""
        first, *others = self.all_gather_object(fingerprint)
        for rank, other in enumerate(others, 1):
            if names := [name for name in {**first, **other} if other.get(name) != first.get(name)]:
                raise InvalidValueError(
                    f"Ranks 0 and {rank} differ in their {', '.join(names)}. Give every rank the "
                    "same settings and the whole corpus: each takes its own share."
                )

    def all_gather_object[T](self, value: T) -> list[T]:
        """Return every rank's `value`, in rank order."""
        return [value]

    def broadcast_object[T](self, value: T) -> T:
        """Return rank 0's `value`."""
        return value

    def broadcast(self, tensor: Tensor) -> None:
        """Overwrite `tensor` with rank 0's."""

    def track_changes(self, parameter: Parameter) -> Callable[[], None]:
        """Return a function that merges all ranks' changes to `parameter` since its last call."""
        return lambda: None


class DistributedCommunicator(Communicator):
    """The ranks of the default process group, each of which trains on its `device`."""

    def __init__(self, device: torch.device) -> None:
        if not (dist.is_available() and dist.is_initialized()):
            raise InvalidStateError(
                Argument("distributed", True),
                " needs a process group. Start the program with torchrun, and call "
                "torch.distributed.init_process_group() first.",
            )
        self.rank, self.rank_count = dist.get_rank(), dist.get_world_size()
        self._device, self._group = device, dist.group.WORLD
        # On a machine with a GPU, a default group has only NCCL, which cannot send CPU tensors.
        if device.type == "cpu" and "cpu:" not in dist.get_backend_config():
            if self._group not in _cpu_groups:
                _cpu_groups[self._group] = dist.new_group(backend="gloo")
            self._group = _cpu_groups[self._group]

    def _select_device(self) -> AbstractContextManager[Any]:
        """NCCL sends objects through the current device, which is GPU 0 on every rank at first."""
        return torch.cuda.device(self._device) if self._device.type == "cuda" else nullcontext()

    def all_gather_object[T](self, value: T) -> list[T]:
        values = [value] * self.rank_count
        with self._select_device():
            dist.all_gather_object(values, value, self._group)
        return values

    def broadcast_object[T](self, value: T) -> T:
        values = [value]
        with self._select_device():
            dist.broadcast_object_list(values, 0, self._group)
        return values[0]

    def broadcast(self, tensor: Tensor) -> None:
        dist.broadcast(tensor, 0, self._group)

    def _all_reduce(self, tensor: Tensor) -> Tensor:
        dist.all_reduce(tensor, group=self._group)
        return tensor

    def track_changes(self, parameter: Parameter) -> Callable[[], None]:
        weights, accumulators, locks = parameter
        baseline = Parameter(weights.clone(), accumulators.clone(), locks)
        return partial(merge_changes, parameter, baseline, self._all_reduce)


def merge_changes(
    parameter: Parameter, baseline: Parameter, all_reduce: Callable[[Tensor], Tensor]
) -> None:
    """Replace each rank's change since `baseline` by a joint one, and advance `baseline` to it.

    Changes to a row are added where they are unrelated. Where they point the same way, every rank
    has already made the same correction, and they are averaged. Only changed rows are exchanged.
    """
    block_rows = get_block_rows(parameter.weights)
    blocks = zip(*(p.weights.split(block_rows) for p in (parameter, baseline)), strict=True)
    norms = torch.cat([_get_squared_norms(a - b) for a, b in blocks])
    statistics = all_reduce(torch.stack([norms, parameter.accumulators - baseline.accumulators]))
    summed_squared_norms, increments = statistics
    parameter.accumulators.copy_(baseline.accumulators.add_(increments))
    for rows in summed_squared_norms.nonzero().flatten().split(BLOCKS_PER_MESSAGE * block_rows):
        weights = baseline.weights.index_select(0, rows)
        change = all_reduce(parameter.weights.index_select(0, rows).sub_(weights))
        scales = (summed_squared_norms[rows] / _get_squared_norms(change)).nan_to_num_(1)
        weights.addcmul_(change, scales.clamp_(max=1)[:, None])
        for target in (parameter, baseline):
            target.weights.index_copy_(0, rows, weights)


def _get_squared_norms(matrix: Tensor) -> Tensor:
    return torch.linalg.vector_norm(matrix, dim=1).square_()


@contextmanager
def join_torchrun_group(device: str) -> Iterator[int]:
    """Initialize the process group that torchrun describes for `device`, and yield the rank."""
    is_cuda = resolve_device(device, distributed=True).type == "cuda"
    dist.init_process_group("nccl" if is_cuda else "gloo")
    try:
        yield dist.get_rank()
    finally:
        dist.destroy_process_group()
