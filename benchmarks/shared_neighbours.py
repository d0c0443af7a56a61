"""Time `stats` on shared neighbours against SciPy's product, for docs/performance.md."""

import sys
import tempfile
import time

from graphs import typical
from timing import best_run, header, row, time_api, time_graphaudit


def write_uses(folder, source, rows):
    """Write a table of users and the devices that they share, one of which is popular."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import parquet

    random, count = np.random.default_rng(0), int(rows)
    users = random.integers(parquet.read_metadata(f"{source}/labels.parquet").num_rows, size=count)
    devices = (count // 5 * random.random(count) ** 2.2).astype(int)
    devices[: min(count // 10, 14_000)] = 0
    parquet.write_table(pa.table({"user": users, "device": devices}), f"{folder}/uses.parquet")


def by_product(folder, source):
    """Print h_edge of the weighted projection, from a sparse product, and the seconds taken."""
    import numpy as np
    from pyarrow import parquet
    from scipy import sparse

    start = time.perf_counter()
    rows, labels = map(parquet.read_table, (f"{folder}/uses.parquet", f"{source}/labels.parquet"))
    y = labels.sort_by("id")["label"].to_numpy()
    endpoints = rows["user"].to_numpy(), rows["device"].to_numpy()
    uses = sparse.csr_array((np.ones(len(rows)), endpoints)).sign()
    pairs = (uses @ sparse.diags_array(1 / (uses.sum(axis=0) - 1).clip(1)) @ uses.T).tocoo()
    weights = pairs.data * (pairs.row != pairs.col)
    h_edge = weights @ (y[pairs.row] == y[pairs.col]) / weights.sum()
    print([float(h_edge), time.perf_counter() - start])


def main(folder):
    """Print the table. It stops at 1 M rows, since the product runs out of memory at 10 M."""
    columns = "`stats --via`", "Python API", "SciPy's product", "API, times faster"
    header("Shared neighbours", "Rows", *columns)
    for count in (10**5, 10**6):
        source = typical(count).folder()
        best_run(sys.executable, __file__, "write_uses", folder, source, count, max_runs=1)
        rows, labels = f"{folder}/uses.parquet", str(source / "labels.parquet")
        own = time_graphaudit(
            "stats", rows, "--labels", labels, "--via", "device", "--format", "json", max_runs=3
        )
        (api_seconds,) = time_api(f"stats({rows!r}, {labels!r}, via='device')")
        product = best_run(sys.executable, __file__, "by_product", folder, source, max_runs=1)
        h_edge, seconds = product.json
        if abs(h_edge - own.json["measures"]["h_edge"]) > 1e-9:
            raise SystemExit("SciPy's h_edge differs")
        scipy_cell = f"{seconds:.1f} s, {product.gib:.1f} GiB"
        row(f"{count:,}", own, f"{api_seconds:.2f} s", scipy_cell, f"{seconds / api_seconds:.0f}")


if __name__ == "__main__":
    if sys.argv[1:]:  # these steps run in processes of their own
        globals()[sys.argv[1]](*sys.argv[2:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(scratch)
