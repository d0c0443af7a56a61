"""The Linux control groups through which a container or a job scheduler limits this process."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ROOT = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def group_paths(membership: Path) -> set[Path]:
    """Return the relative paths of the process's groups and of their ancestors.

    The limits of all of them apply.
    """
    paths = {"/"}
    with suppress(OSError):
        paths |= {line.split(":", 2)[2] for line in membership.read_text().splitlines()}
    return {group.relative_to("/") for path in map(Path, paths) for group in (path, *path.parents)}


def cpu_quota(root: Path = ROOT, membership: Path = MEMBERSHIP) -> int | None:
    """Return the tightest CPU quota, rounded up to whole CPUs, or None if there is none."""
    return min(
        (
            math.ceil(quota / period)
            for group in group_paths(membership)
            for quota, period in _quotas(root, group)
            if quota > 0 and period > 0  # cgroup v1 writes -1 for no quota
        ),
        default=None,
    )


def _quotas(root: Path, group: Path) -> Iterator[tuple[int, int]]:
    """Yield a group's CPU time per period and its period, in microseconds, for cgroup v2 and v1."""
    with suppress(OSError, ValueError):  # there is no such group, or its quota is "max"
        quota, period = (root / group / "cpu.max").read_text().split()
        yield int(quota), int(period)
    for controller in ("cpu", "cpu,cpuacct"):
        with suppress(OSError, ValueError):
            quota, period = (
                (root / controller / group / f"cpu.cfs_{name}_us").read_text()
                for name in ("quota", "period")
            )
            yield int(quota), int(period)
