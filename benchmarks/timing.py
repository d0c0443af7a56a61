"""Timing whole processes."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

GRAPHAUDIT = shutil.which("graphaudit", path=str(Path(sys.executable).parent))
_REPEAT_SECONDS, _MOST_RUNS = 5, 5


@dataclass(frozen=True)
class Run:
    seconds: float
    gib: float
    output: str
    complaint: str = ""

    @property
    def json(self):
        return json.loads(self.output)

    def __str__(self):
        return f"{self.seconds:.{2 if self.seconds < 10 else 1}f} s, {self.gib:.2f} GiB"


def once(*command, codes=(0, 1)) -> Run:
    # An installed package has its bytecode, so let an editable one keep it too.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, env=environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if "Traceback" in (complaint := errors.read()) or process.returncode not in codes:
            raise SystemExit(f"{command} failed: {complaint}")
        gib = usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
        return Run(seconds, gib, output.read(), complaint)


def best(*command, most: int = _MOST_RUNS, fewest: int = 1) -> Run:
    """The fastest of several runs; a slow command gets fewer."""
    runs = [once(*command)]
    while len(runs) < most and (
        len(runs) < fewest or sum(run.seconds for run in runs) < _REPEAT_SECONDS
    ):
        runs.append(once(*command))
    return min(runs, key=lambda run: run.seconds)


def ours(*arguments, **repeats) -> Run:
    return best(GRAPHAUDIT, *arguments, **repeats)


def peer(job: str, folder: Path, python=sys.executable, **repeats) -> Run:
    return best(python, Path(__file__).with_name("peers.py"), job, folder, **repeats)


def api(*calls: str) -> list[float]:
    """Seconds for each call of graphaudit, in a process that has made the first one before."""
    timed = ", ".join(f"timeit(lambda: graphaudit.{call}, number=1)" for call in calls)
    script = f"import graphaudit; from timeit import timeit; graphaudit.{calls[0]}"
    return once(sys.executable, "-c", f"{script}; print([{timed}])").json


def times(slow: float, fast: float) -> str:
    return f"{slow / fast:.1f}"


def header(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
