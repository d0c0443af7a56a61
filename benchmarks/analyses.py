"""Time the commands that learn, compare and mend, and `stats` on shared neighbours.

    python benchmarks/analyses.py [commands | shared_neighbours]

prints two tables of docs/performance.md.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from graphs import ordinary
from timing import api, best, header, ours, row

SIZES = (10**5, 10**6, 10**7)


def write_inputs(folder, source, edges):
    """100 features that tell a little of the label, and users who share devices, some popular."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import parquet

    random, labels = np.random.default_rng(0), parquet.read_table(f"{source}/labels.parquet")
    y = labels["label"].to_numpy()
    means = 0.2 * random.standard_normal((y.max() + 1, 100), np.float32)
    np.save(f"{folder}/x.npy", means[y] + random.standard_normal((len(y), 100), np.float32))
    count = int(edges)
    devices = (count // 5 * random.random(count) ** 2.2).astype(int)
    devices[: min(count // 10, 14_000)] = 0
    rows = {"user": random.integers(len(y), size=count), "device": devices}
    parquet.write_table(pa.table(rows), f"{folder}/uses.parquet")


def by_product(folder, source):
    """The share of the projection's weight within a class, as it is found by hand."""
    import numpy as np
    from pyarrow import parquet
    from scipy import sparse

    start = time.perf_counter()
    rows, labels = map(parquet.read_table, (f"{folder}/uses.parquet", f"{source}/labels.parquet"))
    y = labels.sort_by("id")["label"].to_numpy()
    ends = rows["user"].to_numpy(), rows["device"].to_numpy()
    uses = sparse.csr_array((np.ones(len(rows)), ends)).sign()
    pairs = (uses @ sparse.diags_array(1 / (uses.sum(axis=0) - 1).clip(1)) @ uses.T).tocoo()
    weights = pairs.data * (pairs.row != pairs.col)
    h_edge = weights @ (y[pairs.row] == y[pairs.col]) / weights.sum()
    print([float(h_edge), time.perf_counter() - start])


def commands(out):
    header("Analyses", "Job", "0.1 M edges", "1 M", "10 M", "Over `stats`", "Python API, 1 M")
    jobs = {
        "stats": "stats({g!r})",
        "check": "check({g!r})",
        "diff G2": "diff({g!r}, {other!r})",
        "fix -o OUT": "fix({g!r}, {out!r})",
        "check --features X": "check({g!r}, features={x!r})",
        "signal --features X": "signal({g!r}, features={x!r})",
        "suspects --features X": "suspects({g!r}, features={x!r})",
    }
    base = None
    for job, call in jobs.items():
        runs = []
        for edges in SIZES:
            spec = ordinary(edges)
            paths = {
                "G2": replace(spec, edges=edges - edges // 100, is_sorted=True).folder(),
                "X": out / str(edges) / "x.npy",
                "OUT": out / "copy",
            }
            command, *words = (paths.get(word, word) for word in job.split())
            runs.append(ours(command, spec.folder(), *words, most=3))
            if edges == SIZES[1]:
                other, x, copy = map(str, paths.values())
                inside = api(
                    "graphaudit." + call.format(g=str(spec.folder()), other=other, x=x, out=copy)
                )
        base = base or runs[-1].seconds
        small = (f"{run.seconds:.2f} s" for run in runs[:-1])
        row(f"`{job}`", *small, runs[-1], f"{runs[-1].seconds / base:.1f}", f"{inside:.2f} s")


def shared_neighbours(out):
    """On the largest input the product takes more memory than there is."""
    header(
        "Shared neighbours",
        "Rows",
        "`stats --via`",
        "Python API",
        "SciPy's product",
        "API, times faster",
    )
    for edges in SIZES[:-1]:
        folder, source = out / str(edges), ordinary(edges).folder()
        rows, labels = str(folder / "uses.parquet"), str(source / "labels.parquet")
        own = ours("stats", rows, "--labels", labels, "--via", "device", "--format", "json", most=3)
        inside = api(f"graphaudit.stats({rows!r}, {labels!r}, via='device')")
        product = best(sys.executable, __file__, "by_product", folder, source, most=1)
        h_edge, seconds = product.json
        if abs(h_edge - own.json["measures"]["h_edge"]) > 1e-9:
            raise SystemExit("SciPy's h_edge differs")
        theirs = f"{seconds:.1f} s, {product.gib:.1f} GiB"
        row(f"{edges:,}", own, f"{inside:.2f} s", theirs, f"{seconds / inside:.0f}")


def main(out, *sections):
    for edges in SIZES:
        (out / str(edges)).mkdir()
        inputs = out / str(edges), ordinary(edges).folder(), edges
        best(sys.executable, __file__, "write_inputs", *inputs, most=1)
    for section in sections or ("commands", "shared_neighbours"):
        globals()[section](out)


if __name__ == "__main__":
    if sys.argv[1:2] in (["write_inputs"], ["by_product"]):  # each runs in a process of its own
        globals()[sys.argv[1]](*sys.argv[2:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch), *sys.argv[1:])
