"""Finds and reads the `.npy` and `.npz` files that hold a saved model's large arrays."""

import io
import os
from typing import Any

import numpy as np

from ..errors import Argument, FileAccessError, InvalidValueError, MissingFileError
from .locations import append_suffix, get_local_path, open_binary, redact_url, translate_read_errors
from .staging import get_staged_path
from .unpickling import make_untrusted_error

# np.load takes a file with any other signature for a pickle.
_ARRAY_SIGNATURES = (b"\x93NUMPY", b"PK\x03\x04")


def find_side_file(name: str, suffix: str, token: str | None) -> str:
    """Return the path or URL of a side file of the model `name`, which the save `token` wrote."""
    path = get_local_path(name)
    if path is None:
        return append_suffix(name, suffix)
    # Through a symbolic link, gensim saves beside the link, and this package beside the target.
    candidates = [path + suffix, os.path.realpath(path) + suffix]
    for candidate in candidates if token else ():
        staged_path = get_staged_path(candidate, str(token), suffix)
        if staged_path.exists():
            return str(staged_path)
    saved_at = os.path.getmtime(path)
    return min(
        filter(os.path.exists, candidates),
        key=lambda candidate: abs(os.path.getmtime(candidate) - saved_at),
        default=candidates[0],
    )


def read_array(location: str, mmap: Any, trusted: bool) -> Any:
    """Read or memory-map a side file. An array of Python objects needs `trusted`."""
    name, path = redact_url(location), get_local_path(location)
    is_compressed = name.endswith(".npz")
    if mmap and (path is None or is_compressed):
        raise FileAccessError(
            f"{name} is compressed or remote, so it cannot be memory-mapped. Pass ",
            Argument("mmap", None),
            ".",
        )
    if path and not os.path.exists(path):
        raise MissingFileError(f"The side file {name} is missing. Keep it beside the model's file.")
    with translate_read_errors(name):
        with open_binary(location) as file:
            content = file.read(len(_ARRAY_SIGNATURES[0]) if path else -1)
        if not content.startswith(_ARRAY_SIGNATURES):
            raise InvalidValueError(f"The side file {name} is corrupt: it is not a NumPy file.")
        try:
            array = np.load(path or io.BytesIO(content), mmap_mode=mmap, allow_pickle=trusted)
            if not is_compressed:
                return array
            with array:
                return array["val"]
        except (ValueError, KeyError) as error:
            if "allow_pickle" in str(error):
                raise make_untrusted_error(name, "pickled objects") from error
            raise InvalidValueError(f"Cannot read the side file {name}: {error}") from error
