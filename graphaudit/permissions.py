"""Permissions for new output, so that nobody can read it who could not read the data before."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_ACCESS_LIST = "system.posix_acl_access"  # where Linux keeps a file's access control list


def inherit(old: Path, new: Path) -> None:
    """Give `new` the owner, group, mode and access control list of the file that it replaces."""
    before = old.stat()
    mode = stat.S_IMODE(before.st_mode)
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, -1, before.st_gid)
            os.chown(new, before.st_uid, -1)  # only root may do this
    if new.stat().st_gid != before.st_gid:
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3  # another group gets what others had
    with suppress(OSError, AttributeError):
        os.setxattr(new, _ACCESS_LIST, os.getxattr(old, _ACCESS_LIST))
    _set_mode(new, mode)


def restrict(paths: Iterable[Path], sources: Iterable[Path], destination: Path) -> None:
    """Close `paths` to the group, or to others, unless they can read every file of `sources`.

    A source in a private folder is private too. Folders that also hold `destination` do not
    count, since they protect both alike.
    """
    files = {source for source in sources if source.is_file()}
    folders = {folder for file in files for folder in file.parents} - set(destination.parents)
    barriers = [(file.stat(), stat.S_IROTH) for file in files]
    barriers += [(folder.stat(), stat.S_IXOTH) for folder in folders]
    closed_to_others = [(status, bit) for status, bit in barriers if not status.st_mode & bit]
    if not closed_to_others:
        return
    for path in paths:
        current = path.stat()
        group_can_read = all(
            status.st_gid == current.st_gid and status.st_mode & bit << 3
            for status, bit in closed_to_others
        )
        denied = stat.S_IRWXO if group_can_read else stat.S_IRWXO | stat.S_IRWXG
        _set_mode(path, stat.S_IMODE(current.st_mode) & ~denied)


def _set_mode(path: Path, mode: int) -> None:
    """File systems without modes, such as FAT, refuse even a change to the same mode."""
    if stat.S_IMODE(path.stat().st_mode) != mode:
        path.chmod(mode)
