"""Detects whether this process inherited torch through a fork. Importing this does not load torch.

GNU OpenMP's threads do not survive a fork, and the child then waits for them forever.
"""

import os
import sys
from pathlib import Path

_FORKED_WITHOUT_EXEC = 0x40  # Linux's PF_FORKNOEXEC, among the flags in /proc/self/stat
_is_inherited = False


def is_torch_inherited() -> bool:
    return _is_inherited


def _record_fork() -> None:
    global _is_inherited
    _is_inherited = "torch" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_record_fork)

# The fork may have come before this import.
_stat = Path("/proc/self/stat")
if _stat.exists() and int(_stat.read_bytes().rpartition(b")")[2].split()[6]) & _FORKED_WITHOUT_EXEC:
    _record_fork()
