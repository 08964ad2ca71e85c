"""The file from which an interrupted `train` call continues.

It is a pickled dictionary, followed from version 2 on by the CRC-32 of that pickle.
"""

import os
import pickle
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..errors import Argument, InvalidValueError, MissingFileError
from ..storage import atomic_write, open_binary, unpickle
from ..vectors.arrays import Array

FORMAT_NAME, FORMAT_VERSION = "w2v_gensim checkpoint", 2
_CRC_RESIDUE = 0x2144DF1C  # The CRC-32 of any data that ends in its own little-endian CRC-32.
# The key of each of `Checkpoint`'s fields in the file.
_KEYS = (
    "facts",
    "position",
    "words",
    "expandos",
    "matrices",
    "tallies",
    "pretrained",
    "signatures",
)


class TrainingProgress(NamedTuple):
    """The seed, completed epochs and word counts of one `train` call."""

    seed: int
    epoch_count: int = 0
    kept_word_count: int = 0
    raw_word_count: int = 0


class Checkpoint(NamedTuple):
    """The state of a call after an epoch, in plain values and arrays."""

    fingerprint: dict[str, Any]  # What the call that resumes it must share.
    progress: tuple[int, ...]  # The fields of `TrainingProgress`.
    key_reprs: list[str]
    expandos: dict[str, Array]
    matrices: dict[str, tuple[Array, Array, Array | None]]  # weights, accumulators and locks
    statistics: dict[str, Any]  # The model's attributes that record losses, time and alpha.
    pretrained_masks: dict[str, Array]
    signatures: dict[str, Array]


class _ChecksumWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.checksum = file, 0

    def write(self, data: Any) -> None:
        view = memoryview(data).cast("B")
        self.checksum = zlib.crc32(view, self.checksum)
        self._file.write(view)


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """Replace the file at `path` atomically."""
    content = {"format": (FORMAT_NAME, FORMAT_VERSION), **dict(zip(_KEYS, checkpoint, strict=True))}
    with atomic_write(path) as file:
        writer = _ChecksumWriter(file)
        pickle.dump(content, writer, protocol=5)
        file.write(writer.checksum.to_bytes(4, "little"))


def read_checkpoint(path: Path) -> Checkpoint | None:
    """Return the checkpoint at `path`, or None if the file is missing or empty.

    Raises:
        FileNotFoundError: The directory does not exist or is not writable.
        ValueError: The file is corrupted, truncated, of a later version or not a checkpoint.
    """
    argument = Argument("checkpoint", str(path))
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise MissingFileError(
            argument, f": directory {path.parent} does not exist or is not writable."
        )
    if not path.exists() or not path.stat().st_size:
        return None
    is_checkpoint, is_intact = True, False
    with suppress(Exception):  # Decompressing or unpickling corrupted data can raise anything.
        with open_binary(path) as file:
            is_checkpoint = FORMAT_NAME.encode() in file.read(128)
        content = unpickle(path) if is_checkpoint else {}
        version = content["format"][1]
        is_intact = version == 1 or _compute_checksum(path) == _CRC_RESIDUE
    if not is_checkpoint:
        raise InvalidValueError(
            argument, " is not a checkpoint, and would be overwritten. Pass another path."
        )
    if not is_intact:
        raise InvalidValueError(
            argument, " is corrupted or truncated. Pass another path, or delete it, to start again."
        )
    if version > FORMAT_VERSION:
        raise InvalidValueError(argument, " is from a later w2v-gensim. Upgrade to resume it.")
    for key in ("pretrained", "signatures"):  # Earlier files lack these.
        content.setdefault(key, {})
    return Checkpoint(*(content[key] for key in _KEYS))


def _compute_checksum(path: Path) -> int:
    checksum = 0
    with open_binary(path) as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
