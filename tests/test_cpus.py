"""Thread counts under a container's CPU quota."""

import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from graphaudit import cgroups
from graphaudit.commands.request import public
from graphaudit.kernels import parallel


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/a/b", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "400000 100000"}, 2),
        ("0::/a", {"b/cpu.max": "200000 100000"}, None),
        ("3:cpu,cpuacct:/docker/1f", version_1("cpu,cpuacct", "400000"), 4),
        ("3:cpu:/job", version_1("cpu", "-1") | version_1("cpu/job", "150000"), 2),
        ("3:cpu:/", version_1("cpu", "-1"), None),
    ],
)
def test_the_tightest_quota_is_rounded_up(tmp_path, membership, files, expected):
    for name, text in {**files, "membership": membership}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{text}\n")
    assert cgroups.cpu_quota(tmp_path, Path("membership")) == expected


def test_a_system_without_control_groups_has_no_quota(tmp_path):
    assert cgroups.cpu_quota(tmp_path, Path("absent")) is None


@pytest.mark.parametrize(("before", "during"), [(4, 2), (1, 1)])
def test_pools_shrink_during_a_call_and_never_grow(monkeypatch, request, before, during):
    def sizes():
        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        return {pa.cpu_count(), *blas}

    monkeypatch.setattr(parallel, "VISIBLE", 64)
    monkeypatch.setattr(parallel, "USABLE", 2)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    original = pa.cpu_count()
    request.addfinalizer(lambda: pa.set_cpu_count(original))
    pa.set_cpu_count(before)
    with threadpool_limits(before, "blas"):
        assert public(sizes)() == {during}
        assert sizes() == {before} and "OMP_NUM_THREADS" not in os.environ


SCRIPT = """
from graphaudit import cgroups
cgroups.cpu_quota = lambda: 1
from graphaudit.kernels import parallel
with parallel.pools_within_quota():
    import pyarrow
    from graphaudit.engines.sql import duck
    with duck.connect() as backend:
        threads = backend.numbers("SELECT current_setting('threads')")[0]
    print(parallel.THREADS, pyarrow.cpu_count(), threads)
"""


def test_libraries_that_load_during_a_call_keep_to_the_quota(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True)
    assert printed.split() == ["1", "1", "1"]
