"""File access: locations, archives, atomic writes, serialization and restricted unpickling."""

from .archives import iter_members, open_single_member
from .atomic import Transaction, atomic_write
from .locations import (
    DECOMPRESSION_ERRORS,
    Location,
    get_display_name,
    get_local_path,
    get_location_name,
    open_binary,
    redact_url,
    translate_read_errors,
)
from .save_load import SaveLoadMixin
from .unpickling import unpickle

__all__ = [
    "DECOMPRESSION_ERRORS",
    "Location",
    "SaveLoadMixin",
    "Transaction",
    "atomic_write",
    "get_display_name",
    "get_local_path",
    "get_location_name",
    "iter_members",
    "open_binary",
    "open_single_member",
    "redact_url",
    "translate_read_errors",
    "unpickle",
]
