"""Time `stats` on shared neighbours beside SciPy's product, for docs/performance.md."""

import sys
import tempfile
import time

from graphs import ordinary
from timing import api, best, header, ours, row


def write_uses(folder, source, rows):
    """Users who share devices, one of them popular."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import parquet

    random, count = np.random.default_rng(0), int(rows)
    users = random.integers(parquet.read_metadata(f"{source}/labels.parquet").num_rows, size=count)
    devices = (count // 5 * random.random(count) ** 2.2).astype(int)
    devices[: min(count // 10, 14_000)] = 0
    parquet.write_table(pa.table({"user": users, "device": devices}), f"{folder}/uses.parquet")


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


def main(folder):
    """At 10 M rows the product takes more memory than there is."""
    columns = "`stats --via`", "Python API", "SciPy's product", "API, times faster"
    header("Shared neighbours", "Rows", *columns)
    for count in (10**5, 10**6):
        source = ordinary(count).folder()
        best(sys.executable, __file__, "write_uses", folder, source, count, most=1)
        rows, labels = f"{folder}/uses.parquet", str(source / "labels.parquet")
        own = ours("stats", rows, "--labels", labels, "--via", "device", "--format", "json", most=3)
        (inside,) = api(f"stats({rows!r}, {labels!r}, via='device')")
        product = best(sys.executable, __file__, "by_product", folder, source, most=1)
        h_edge, seconds = product.json
        if abs(h_edge - own.json["measures"]["h_edge"]) > 1e-9:
            raise SystemExit("SciPy's h_edge differs")
        theirs = f"{seconds:.1f} s, {product.gib:.1f} GiB"
        row(f"{count:,}", own, f"{inside:.2f} s", theirs, f"{seconds / inside:.0f}")


if __name__ == "__main__":
    if sys.argv[1:]:  # these steps run in processes of their own
        globals()[sys.argv[1]](*sys.argv[2:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(scratch)
