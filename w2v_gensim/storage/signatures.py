"""Recognizes, from its first bytes, a file that was passed to the wrong reader."""

import re

from ..errors import InvalidValueError, UserError

HEAD_BYTES = 512
"""How many bytes the functions here examine."""

_PICKLE = re.compile(rb"\x80[\x02-\x05]|ccopy_reg\n")
_COMPRESSED = "is compressed with {}. Give its name the suffix {}."
_UNSUPPORTED_TYPES = {
    rb"\xba\x16\x4f\x2f": "is a native fastText model. Open it with "
    "gensim.models.fasttext.load_facebook_vectors, or use the .vec file that comes with it.",
    rb"\x1f\x8b\x08": _COMPRESSED.format("gzip", ".gz"),
    rb"BZh\d1AY&SY": _COMPRESSED.format("bzip2", ".bz2"),
    rb"\xfd7zXZ\x00": _COMPRESSED.format("xz", ".xz"),
    rb"\x28\xb5\x2f\xfd": _COMPRESSED.format("Zstandard", ".zst"),
    rb"\x93NUMPY": "is a NumPy array without keys. If it is a side file, open the model's file.",
    rb"(?i)\s*<(!doctype html|html[ >]\s*\D)": "is a web page. Check the URL of the download.",
    rb"version https://git-lfs": "is a Git LFS pointer. Fetch the file with git lfs pull.",
}


class TruncatedFileError(UserError, EOFError):
    """A file ends before its content does."""


def is_pickle(head: bytes) -> bool:
    """Return whether a file that starts with `head` can be a pickled model."""
    return _PICKLE.match(head) is not None


def check_file_type(head: bytes, name: str) -> None:
    """Raise `InvalidValueError` if `head` is empty or starts a file that no reader supports."""
    if not head:
        raise InvalidValueError(f"{name} is empty.")
    for signature, description in _UNSUPPORTED_TYPES.items():
        if re.match(signature, head):
            raise InvalidValueError(f"{name} {description}")
