"""Writes the two TSV files that TensorBoard's embedding projector reads."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from ..storage import Transaction

# The projector skips a line that JavaScript's trim() empties, which shifts every later label.
# trim() removes U+FEFF too, and the other characters here would add a column or a row.
_INVALID_LABEL = re.compile(r"\A[\s\ufeff]*\Z|[\t\r\n\ud800-\udfff]")


def save_for_projector(kv: Any, path: str | os.PathLike[str]) -> None:
    """Write the vectors of `kv` to `path`, and its keys to `STEM_metadata.tsv` beside it.

    A key that the projector would skip or split is written as a quoted Python literal.
    """
    path = Path(path).expanduser()
    labels = (
        ascii(key) if _INVALID_LABEL.search(key) else key for key in map(str, kv.index_to_key)
    )
    with Transaction(str(path)) as transaction:
        with transaction.open() as file:
            np.savetxt(file, kv.vectors, fmt="%.9g", delimiter="\t")
        with transaction.open(str(path.with_stem(f"{path.stem}_metadata"))) as file:
            file.write("".join(f"{label}\n" for label in labels).encode())
