"""Gives a replacement file the owner, mode and ACL of the file that it replaces."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

# Linux stores POSIX and NFSv4 ACLs as extended attributes in this namespace.
_ACL_NAMESPACE = "system."


def copy_permissions(source: Path, destination: Path) -> None:
    """Copy the owner, the group, the mode and, on Linux, the ACL and other extended attributes.

    Raises:
        OSError: The owner, the group or the ACL cannot be copied.
    """
    expected, actual = source.stat(), destination.stat()
    if (expected.st_uid, expected.st_gid) != (actual.st_uid, actual.st_gid):
        os.chown(destination, expected.st_uid, expected.st_gid)
    if sys.platform == "linux":
        names = _list_attributes(source)
        for name in _list_attributes(destination) - names:
            if name.startswith(_ACL_NAMESPACE):  # Inherited from the directory's default ACL.
                os.removexattr(destination, name)
        for name in names:
            try:
                os.setxattr(destination, name, os.getxattr(source, name))
            except OSError:
                if name.startswith(_ACL_NAMESPACE):
                    raise
    with suppress(OSError):  # Some file systems have no modes.
        destination.chmod(stat.S_IMODE(expected.st_mode))


def _list_attributes(path: Path) -> set[str]:
    try:
        return set(os.listxattr(path))
    except OSError:  # The file system has no extended attributes.
        return set()
