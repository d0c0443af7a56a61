"""Damage to a file that keeps its size and times."""

import os
from pathlib import Path


def edit_keeping_size_and_time(path):
    before = path.stat()
    path.write_bytes(path.read_bytes()[::-1])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def rot(path, monkeypatch):
    """As a failing disk does it: even the ctime stays, until the file is replaced."""
    before, stat = path.stat(), Path.stat
    edit_keeping_size_and_time(path)
    after = path.stat()

    def unchanged(self, **options):
        found = stat(self, **options)
        is_same = (found.st_ino, found.st_ctime_ns) == (after.st_ino, after.st_ctime_ns)
        return before if is_same else found

    monkeypatch.setattr(Path, "stat", unchanged)
