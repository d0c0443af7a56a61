"""How much memory this process may use."""

from contextlib import suppress
from pathlib import Path

SMALLEST_LIMIT = 64 * 10**6


def available_memory(
    cgroups: Path = Path("/sys/fs/cgroup"), own: Path = Path("/proc/self/cgroup")
) -> int:
    """Free memory, or what is left under a container's or a job scheduler's limit."""
    import psutil

    room = [psutil.virtual_memory().available]
    paths = {"/"}
    with suppress(OSError):
        paths |= {line.split(":", 2)[2] for line in own.read_text().splitlines()}
    groups = {part for path in map(Path, paths) for part in (path, *path.parents)}
    versions = (
        ("", "max", "current", ""),
        ("memory", "limit_in_bytes", "usage_in_bytes", "total_"),
    )
    for group in groups:
        for root, limit, usage, prefix in versions:
            with suppress(OSError, ValueError):  # no such group, or its limit is "max"
                folder = cgroups / root / group.relative_to("/")
                most, used = (
                    int((folder / f"memory.{name}").read_text()) for name in (limit, usage)
                )
                stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                cached = sum(
                    int(stat.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive")
                )
                room.append(most - used + cached)
    return max(min(room), SMALLEST_LIMIT)
