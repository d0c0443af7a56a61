"""Timing whole processes, and printing the results as Markdown tables."""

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
_REPEAT_SECONDS, _MAX_RUNS = 5, 5  # a command is repeated until either is reached


@dataclass(frozen=True)
class Run:
    """The wall time, peak memory and output of one process."""

    seconds: float
    gib: float
    output: str
    stderr: str = ""

    @property
    def json(self):
        return json.loads(self.output)

    def __str__(self):
        return f"{self.seconds:.{2 if self.seconds < 10 else 1}f} s, {self.gib:.2f} GiB"


def run_once(*command, codes=(0, 1)) -> Run:
    """Run a command, and stop unless its exit code is among `codes`."""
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
        if "Traceback" in (stderr := errors.read()) or process.returncode not in codes:
            raise SystemExit(f"{command} failed: {stderr}")
        gib = usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
        return Run(seconds, gib, output.read(), stderr)


def best_run(*command, max_runs: int = _MAX_RUNS, min_runs: int = 1) -> Run:
    """Return the fastest of several runs. A slow command gets fewer runs."""
    runs = [run_once(*command)]
    while len(runs) < max_runs and (
        len(runs) < min_runs or sum(run.seconds for run in runs) < _REPEAT_SECONDS
    ):
        runs.append(run_once(*command))
    return min(runs, key=lambda run: run.seconds)


def time_graphaudit(*arguments, **repeats) -> Run:
    return best_run(GRAPHAUDIT, *arguments, **repeats)


def time_peer(job: str, folder: Path, python=sys.executable, **repeats) -> Run:
    return best_run(python, Path(__file__).with_name("peers.py"), job, folder, **repeats)


def time_api(*calls: str) -> list[float]:
    """Return the seconds for each Python call of graphaudit, after one call as a warm-up."""
    timed = ", ".join(f"timeit(lambda: graphaudit.{call}, number=1)" for call in calls)
    script = f"import graphaudit; from timeit import timeit; graphaudit.{calls[0]}"
    return run_once(sys.executable, "-c", f"{script}; print([{timed}])").json


def ratio(slow: float, fast: float) -> str:
    return f"{slow / fast:.1f}"


def header(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
