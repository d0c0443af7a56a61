"""Enforcing the memory limit of the current call.

Code calls `claim` before it allocates much memory, with an estimate from `footprint`. A claim is
compared with the process's resident size at that moment, so it never has to be released.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from graphaudit import cgroups
from graphaudit.errors import MachineError

SMALLEST_LIMIT = 64 * 10**6
_INTERPRETER_BYTES = 45 * 10**6  # the resident size of Python with NumPy, which always counts
_USUALLY_FITS = 64 * 10**6  # the free memory is not looked up for a smaller claim
_SHARE_OF_FREE = 0.8  # the default limit
_MARGIN = 1.05  # a refusal names a little more than is needed, so that a retry succeeds


class OverLimit(MachineError):
    """A job needs more memory than the limit allows. `needed` is a limit that would suffice."""

    def __init__(self, message: str, hint: str, needed: float = math.inf) -> None:
        super().__init__(message, hint)
        self.needed = needed


class _Limit(NamedTuple):
    max_bytes: float
    uncounted: int  # bytes that the caller's process held before the call


_limit: ContextVar[_Limit | None] = ContextVar("limit", default=None)


@contextmanager
def limited(max_bytes: float | None) -> Iterator[None]:
    """Apply a limit in bytes within the block, unless an outer block has set one already.

    With no limit at all, a job may take most of the free memory.
    """
    current = _limit.get()
    if max_bytes is not None and current is None:
        current = _Limit(
            max_bytes, max(_resident() - _INTERPRETER_BYTES, 0) if max_bytes < math.inf else 0
        )
    token = _limit.set(current)
    try:
        yield
    finally:
        _limit.reset(token)


def held() -> int:
    """Return the resident bytes that count against the limit now."""
    current = _limit.get()
    return max(_resident() - (current.uncounted if current else 0), _INTERPRETER_BYTES)


def room() -> float:
    """Return how many more bytes may be allocated."""
    current = _limit.get()
    return current.max_bytes - held() if current else _SHARE_OF_FREE * available_memory()


def is_stated() -> bool:
    """Return whether the user gave a finite limit."""
    return limit() < math.inf if _limit.get() else False


def limit() -> float:
    """Return the limit in bytes, which by default follows from the free memory."""
    return current.max_bytes if (current := _limit.get()) else held() + room()


def fits(more: float) -> bool:
    """Return whether `more` further bytes would stay within the limit."""
    return (more < _USUALLY_FITS and _limit.get() is None) or more <= room()


def claim(more: float, what: str = "This job", *, how: str = "at least", why: str = "") -> None:
    """Raise OverLimit unless `more` further bytes would stay within the limit.

    The message reads "`what` needs `how` 2 GB, over the limit of 1 GB. `why`".
    """
    if fits(more):
        return
    needed = _MARGIN * (held() + more)
    sizes = f"{how} {format_bytes(needed)}, over the limit of {format_bytes(limit())}"
    raise OverLimit(
        f"{what} needs {sizes}. {why}".strip(),
        "raise --memory-limit"
        if _limit.get()
        else "free some memory, or give a higher --memory-limit to try anyway",
        needed,
    )


def format_bytes(size: float) -> str:
    """Format a number of bytes in MB or GB, rounded up."""
    return f"{math.ceil(size / 1e6)} MB" if size < 1e9 else f"{math.ceil(size / 1e7) / 100:,.2f} GB"


def _resident() -> int:
    import psutil

    return psutil.Process().memory_info().rss


def available_memory(root: Path = cgroups.ROOT, membership: Path = cgroups.MEMBERSHIP) -> int:
    """Return the free bytes, or fewer if a container or a job scheduler leaves fewer.

    A control group's file cache counts as free, because the kernel reclaims it on demand.
    """
    import psutil

    available = [psutil.virtual_memory().available]
    versions = (  # the controller's folder and the file names, in cgroup v2 and v1
        ("", "max", "current", ""),
        ("memory", "limit_in_bytes", "usage_in_bytes", "total_"),
    )
    for group in cgroups.group_paths(membership):
        for controller, limit, usage, prefix in versions:
            with suppress(OSError, ValueError):  # no such group, or its limit is "max"
                folder = root / controller / group
                group_limit, used = (
                    int((folder / f"memory.{name}").read_text()) for name in (limit, usage)
                )
                stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                cached = sum(
                    int(stat.get(f"{prefix}{state}_file", 0)) for state in ("active", "inactive")
                )
                available.append(group_limit - used + cached)
    return max(min(available), SMALLEST_LIMIT)
