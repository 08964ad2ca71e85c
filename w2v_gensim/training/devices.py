"""The device and the threads that torch works with."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from ..errors import Argument, InvalidValueError
from ..vectors.arrays import Array
from .fork_detection import is_torch_inherited

CPU_BLOCK_ELEMENTS, DEVICE_BLOCK_ELEMENTS = 1 << 17, 1 << 25

_lock = threading.Lock()
_active_count = 0
_caller_thread_count = 0


def resolve_device(name: str | torch.device, distributed: bool = False) -> torch.device:
    """Return the device that `name` means. A rank's "cuda" is the GPU of its `LOCAL_RANK`.

    Raises:
        ValueError: The device is unknown or not available.
    """
    try:
        if name == "auto":
            device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        else:
            device = torch.device(name)
        if device.type == "cuda" and device.index is None:
            local_rank = os.environ.get("LOCAL_RANK") if distributed else None
            # A launcher may show each rank only its own GPU.
            index = torch.cuda.current_device() if local_rank is None else int(local_rank)
            device = torch.device("cuda", index % max(torch.cuda.device_count(), 1))
        if device.type != "cpu":
            torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        raise InvalidValueError(
            *(Argument("device", name), f" is not available ({str(error).splitlines()[0]:.100})."),
            *(" Pass ", Argument("device", "cpu"), ", or ", Argument("device", "auto")),
            " to use a GPU where there is one.",
        ) from None
    return device


def to_device(array: Array, device: torch.device) -> Tensor:
    """Return `array` as a tensor on `device`. On the CPU, a writable array shares its memory."""
    tensor = torch.from_numpy(array if array.flags.writeable else np.array(array))
    return tensor.to(device)


def get_block_rows(matrix: Tensor) -> int:
    """Return how many rows to process at a time: on the CPU, as many as stay in cache."""
    return (CPU_BLOCK_ELEMENTS if matrix.is_cpu else DEVICE_BLOCK_ELEMENTS) // matrix.shape[1] + 1


@contextmanager
def configure_torch(thread_count: int, device: torch.device) -> Iterator[None]:
    """Use `thread_count` threads, without autograd or autocast, and then restore the settings."""
    global _active_count, _caller_thread_count
    with _lock:
        # A new thread starts from the last setting made anywhere, which may be another model's.
        current = torch.get_num_threads()
        _caller_thread_count = _caller_thread_count if _active_count else current
        _active_count += 1
    try:
        torch.set_num_threads(1 if is_torch_inherited() else thread_count)
        with torch.no_grad(), torch.autocast(device.type, enabled=False):
            yield
    finally:
        with _lock:
            _active_count -= 1
            torch.set_num_threads(_caller_thread_count)


def _reset_after_fork() -> None:
    global _lock, _active_count
    _lock, _active_count = threading.Lock(), 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)
