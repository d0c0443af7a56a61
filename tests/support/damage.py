"""Corrupting a file without changing its size or timestamps."""

import os
from pathlib import Path


def edit_keeping_size_and_time(path):
    before = path.stat()
    path.write_bytes(path.read_bytes()[::-1])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def corrupt_silently(path, monkeypatch):
    """Corrupt a file as a failing disk does: even its ctime stays, until it is replaced."""
    before, stat = path.stat(), Path.stat
    edit_keeping_size_and_time(path)
    after = path.stat()

    def unchanged(self, **options):
        status = stat(self, **options)
        is_same = (status.st_ino, status.st_ctime_ns) == (after.st_ino, after.st_ctime_ns)
        return before if is_same else status

    monkeypatch.setattr(Path, "stat", unchanged)
