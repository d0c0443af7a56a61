"""Print each command's peak memory under a limit, for docs/performance.md.

    python benchmarks/memory.py [MEGABYTES]

It exits 1 if any peak is more than a tenth over the limit, which is 500 by default.
"""

import re
import sys
import tempfile

from graphs import Spec, typical
from timing import GRAPHAUDIT, header, row, run_once

MILLION = 10**6
JOBS = {
    "stats": "stats G",
    "directed": "directed G",
    "check": "check G",
    "stats --full": "stats G --full",
    "diff": "diff G G",
    "fix": "fix G -o OUT/copy",
    "signal": "signal G",
    "suspects": "suspects G",
    "report": "report G -o OUT/page.html",
    "probe": "probe G --runs 1 --steps 2",
    "synth": "synth configuration G -o OUT/drawn",
}
SHAPES = {
    "0.1 M edges": typical(100_000),
    "1 M edges": typical(MILLION),
    "10 M edges": typical(10 * MILLION),
    "2 M edges, 819 MB of features": typical(2 * MILLION, features=1024),
    "10 M edges, 100,000 classes": typical(10 * MILLION, classes=100_000),
    "10 M edges, 20 M nodes, 1% labelled": Spec(10 * MILLION, 20 * MILLION, labelled=0.01),
    "2 M edges, text ids, CSV": typical(2 * MILLION, ids="text", form="csv"),
    "A star with 2 M leaves": Spec(2 * MILLION, 2 * MILLION + 1, shape="star"),
    "100 M edges": typical(100 * MILLION),
}


def peak(job, spec, limit):
    """Return a job's peak memory in megabytes, and its table cell.

    The cell has a D if the job moved to DuckDB. For a refusal it has the memory that is needed.
    """
    with tempfile.TemporaryDirectory() as out:
        words = (spec.folder() if word == "G" else word.replace("OUT", out) for word in job.split())
        run = run_once(GRAPHAUDIT, *words, "--memory-limit", f"{limit}MB", codes=(0, 1, 2))
    megabytes, error = run.gib * 2**30 / 1e6, run.stderr.partition("error:")[2]
    if not error:
        return megabytes, f"{megabytes:.0f}{' D' if 'using DuckDB' in run.stderr else ''}"
    needed = re.search(r"needs \D+ ([\d.,]+ [MG]B)", error)
    return megabytes, f"({needed[1]})" if needed else f"{megabytes:.0f}, failed"


def main(limit):
    header(f"Peak megabytes under a limit of {limit}", "Input", *(f"`{name}`" for name in JOBS))
    highest = 0
    for shape, spec in SHAPES.items():
        is_huge = spec.edges > 10 * MILLION  # on DuckDB, each further command takes many minutes
        peaks = [
            (0, "") if is_huge and name in ("directed", "check") else peak(job, spec, limit)
            for name, job in JOBS.items()
        ]
        highest = max(highest, *(megabytes for megabytes, _ in peaks))
        row(shape, *(cell for _, cell in peaks))
    print(f"\nThe highest peak, with those of refusals, is {highest:.0f} MB.")
    return highest <= 1.1 * limit


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 500))
