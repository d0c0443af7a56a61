"""The memory limit of the current call. Code that is about to take much memory claims it first.

A claim is added to what the process really holds, so nothing needs to be given back.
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
_PYTHON = 45 * 10**6  # with NumPy. What else a caller's process holds is not counted.
_USUALLY_FITS = 64 * 10**6  # below this, free memory is not looked up
_SHARE_OF_FREE = 0.8
_MARGIN = 1.05  # so that a limit of the size that a refusal names will do


class OverLimit(MachineError):
    """A job needs more memory than it may take."""

    def __init__(self, message: str, hint: str, needed: float = math.inf) -> None:
        super().__init__(message, hint)
        self.needed = needed


class _Limit(NamedTuple):
    most: float
    uncounted: int  # bytes that the process held already


_limit: ContextVar[_Limit | None] = ContextVar("limit", default=None)


@contextmanager
def limited(most: float | None) -> Iterator[None]:
    """Without a limit, here or in an outer block, a job may take most of the free memory."""
    given = _limit.get()
    if most is not None and given is None:
        given = _Limit(most, max(_resident() - _PYTHON, 0) if most < math.inf else 0)
    token = _limit.set(given)
    try:
        yield
    finally:
        _limit.reset(token)


def held() -> int:
    """What counts against the limit now."""
    given = _limit.get()
    return max(_resident() - (given.uncounted if given else 0), _PYTHON)


def room() -> float:
    given = _limit.get()
    return given.most - held() if given else _SHARE_OF_FREE * available_memory()


def is_stated() -> bool:
    return limit() < math.inf if _limit.get() else False


def limit() -> float:
    return given.most if (given := _limit.get()) else held() + room()


def fits(more: float) -> bool:
    return (more < _USUALLY_FITS and _limit.get() is None) or more <= room()


def claim(more: float, what: str = "This job", *, how: str = "at least", why: str = "") -> None:
    """Refuse unless there is room for so many more bytes."""
    if fits(more):
        return
    needed = _MARGIN * (held() + more)
    sizes = f"{how} {in_words(needed)}, over the limit of {in_words(limit())}"
    raise OverLimit(
        f"{what} needs {sizes}. {why}".strip(),
        "raise --memory-limit"
        if _limit.get()
        else "free some memory, or give a higher --memory-limit to try anyway",
        needed,
    )


def in_words(size: float) -> str:
    return f"{math.ceil(size / 1e6)} MB" if size < 1e9 else f"{math.ceil(size / 1e7) / 100:,.2f} GB"


def _resident() -> int:
    import psutil

    return psutil.Process().memory_info().rss


def available_memory(root: Path = cgroups.ROOT, membership: Path = cgroups.MEMBERSHIP) -> int:
    """Free memory, or what is left under a container's or a job scheduler's limit."""
    import psutil

    left = [psutil.virtual_memory().available]
    versions = (
        ("", "max", "current", ""),
        ("memory", "limit_in_bytes", "usage_in_bytes", "total_"),
    )
    for group in cgroups.group_paths(membership):
        for controller, limit, usage, prefix in versions:
            with suppress(OSError, ValueError):  # no such group, or its limit is "max"
                folder = root / controller / group
                most, used = (
                    int((folder / f"memory.{name}").read_text()) for name in (limit, usage)
                )
                stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                cached = sum(
                    int(stat.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive")
                )
                left.append(most - used + cached)
    return max(min(left), SMALLEST_LIMIT)
