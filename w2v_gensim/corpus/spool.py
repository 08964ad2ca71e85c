"""Stores token blocks in a temporary file, so that a source is read only once."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator

import numpy as np

from .blocks import TokenBlock

# Other words may not be picklable, or may be compared by identity.
_VALUE_TYPES = (str, int, float, bytes, np.generic)


class BlockSpool:
    """A re-iterable copy of `blocks`, which the constructor consumes."""

    def __init__(self, blocks: Iterable[TokenBlock]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._entries = list(map(self._store_block, blocks))

    def _store_block(self, block: TokenBlock) -> TokenBlock | int:
        """Return the block's offset in the file, or the block if it must stay in memory."""
        if not all(issubclass(kind, _VALUE_TYPES) for kind in set(map(type, block.words))):
            return block
        offset = self._file.tell()
        pickle.dump(block, self._file, pickle.HIGHEST_PROTOCOL)
        return offset

    def __iter__(self) -> Iterator[TokenBlock]:
        for entry in self._entries:
            if isinstance(entry, int):
                self._file.seek(entry)
                yield pickle.load(self._file)
            else:
                yield entry
