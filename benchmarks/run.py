"""Print the timing tables of docs/performance.md.

    python benchmarks/run.py [SECTION...]

It needs the pyg, spark and test extras. Inputs are written to benchmarks/data, or to
GRAPHAUDIT_BENCH_DATA.
"""

import math
import os
import shutil
import sys
import tempfile
import threading
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from graphs import DATA, Spec, ordinary
from timing import api, best, header, ours, peer, row

MILLION = 10**6
SIZES = (100_000, MILLION, 10 * MILLION)
TEN = ordinary(10 * MILLION)
LARGE = Spec(62 * MILLION, 2_400_000, classes=47)
CORA = Path(__file__).parent.parent / "graphaudit" / "data" / "cora.npz"
JSON = ("--format", "json")


def agree(found, expected, tolerance):
    for key, value in expected.items():
        if not math.isclose(found[key], value, abs_tol=tolerance):
            raise SystemExit(f"{key} is {found[key]}, and the peer says {value}")


def times(slow, fast):
    return f"{slow / fast:.1f}"


def headline():
    header(
        "stats beside PyG and igraph",
        "Input",
        "graphaudit",
        "PyG",
        "igraph",
        "Times faster than PyG",
        "Times less memory",
    )
    inputs = {
        "Cora": CORA,
        "10 M edges, parquet": TEN.folder(),
        "10 M edges, CSV": replace(TEN, form="csv").folder(),
        "10 M edges, CSV, 16-character ids": replace(TEN, form="csv", ids="text").folder(),
        "62 M edges, 47 classes, parquet": LARGE.folder(),
    }
    for title, path in inputs.items():
        own = ours("stats", "cora" if path == CORA else path, "--as-published", *JSON, most=9)
        pyg, igraph = peer("pyg", path, fewest=2), peer("igraph", path, most=2)
        agree(own.json["measures"], pyg.json, 2e-3)  # PyG adds up in single precision
        agree(own.json["measures"], igraph.json, 1e-9)
        row(title, own, pyg, igraph, times(pyg.seconds, own.seconds), times(pyg.gib, own.gib))
    found = peer("in_memory", TEN.folder(), most=1).json
    agree({"h_edge": found["graphaudit h_edge"]}, {"h_edge": found["pyg h_edge"]}, 2e-3)
    seconds = found["graphaudit"], found["pyg"]
    row(
        "10 M edges, a PyG `Data` in memory",
        *(f"{s:.2f} s" for s in seconds),
        "",
        times(*seconds[::-1]),
        "",
    )


def benchmarks():
    """The rows of Table 1 that are at hand, once they are fetched."""
    listed = ours("fetch", *JSON, most=1).json
    names = [entry["name"] for entry in listed if entry["at_hand"] and "table1" in entry["suites"]]
    header("Fetched benchmarks", "Job", "graphaudit", "`import torch_geometric`")
    row(
        f"`table` of {len(names)} rows of Table 1",
        ours("table", *names, fewest=3),
        best(sys.executable, "-c", "import torch_geometric"),
    )


def directed():
    header(
        "directed", "Input", "`directed`", "`stats`", "Ratio", "SciPy's products", "Times faster"
    )
    inputs = {
        "1.2 M edges with hubs": Spec(1_200_000, 170_000, classes=40, shape="hubs"),
        "14 M edges, 2.9 M nodes": Spec(14 * MILLION, 2_900_000, classes=5),
        "62 M edges, 47 classes": LARGE,
        "1 M edges": ordinary(MILLION),
        "1 M edges, 10,000 classes": ordinary(MILLION, classes=10_000),
        "A star with 1 M leaves": Spec(MILLION, MILLION + 1, shape="star"),
    }
    for title, spec in inputs.items():
        own, stats = (ours(command, spec.folder(), *JSON) for command in ("directed", "stats"))
        compared = ["", ""]
        if spec.shape == "hubs":
            products = peer("scipy_products", spec.folder())
            agree(
                {
                    f"{r} {name}": h
                    for r in ("published", "strict")
                    for name, h in own.json[r]["operators"].items()
                },
                products.json,
                1e-9,
            )
            compared = [products, times(products.seconds, own.seconds)]
        row(title, own, stats, times(own.seconds, stats.seconds), *compared)


def _shapes(edges):
    yield "Tuned: parquet, dense ids, 10 classes", ordinary(edges)
    yield "Star", Spec(edges, edges + 1, shape="star")
    yield "Path", Spec(edges, edges + 1, shape="path")
    yield "Dense", Spec(edges, math.isqrt(2 * edges))
    changes = {
        "2 classes": {"classes": 2},
        "50,000 classes": {"classes": 50_000},
        "1% labelled": {"labelled": 0.01},
        "Sparse 64-bit ids": {"ids": "sparse"},
        "Text ids": {"ids": "text"},
        "Text ids, 5% labelled": {"ids": "text", "labelled": 0.05},
        "Weights": {"weighted": True},
        "Sorted rows": {"is_sorted": True},
        "One row group": {"form": "one-group"},
        "2,000 parts": {"form": "parts"},
        "Labels on the edge rows": {"form": "one-table"},
        "CSV": {"form": "csv"},
        "CSV, gzip": {"form": "gzip"},
        "SNAP text, gapped ids": {"form": "snap", "ids": "gapped"},
        "Feather": {"form": "feather"},
        "npz": {"form": "npz"},
        "mat": {"form": "mat"},
        "Matrix Market": {"form": "mtx"},
    }
    yield from ((title, ordinary(edges, **change)) for title, change in changes.items())
    yield from (
        (f"{form}, a hundredth of the size", ordinary(edges // 100, form=form))
        for form in ("graphml", "xlsx")
    )


def shapes():
    header(
        "stats on other shapes and formats",
        "Input",
        "0.1 M edges",
        "1 M",
        "10 M",
        "Over tuned",
        "Python API, 10 M",
        "Only reading, 10 M",
        "Over reading",
    )
    tuned = None
    for cases in zip(*map(_shapes, SIZES), strict=True):
        title, largest = cases[-1]
        weights = ["--weight-col", "weight"] * largest.weighted
        runs = [ours("stats", spec.folder(), *weights, most=3).seconds for _, spec in cases]
        inside = api(
            f"graphaudit.stats({str(largest.folder())!r}, "
            f"weight_col={'weight' if weights else None!r})"
        )
        reading, tuned = peer("read_only", largest.folder(), most=2).seconds, tuned or runs[-1]
        over = times(runs[-1], tuned) if largest.edges == SIZES[-1] else ""
        row(
            title,
            *(f"{s:.2f}" for s in runs),
            over,
            f"{inside:.2f}",
            f"{reading:.2f}",
            times(runs[-1], reading),
        )


def commands():
    header(
        "Other commands on those shapes, 10 M edges",
        "Input",
        "`directed`",
        "`check`",
        "`stats --full`",
    )
    for title, spec in list(_shapes(SIZES[-1]))[:11]:
        weights = ["--weight-col", "weight"] * spec.weighted
        row(
            title,
            *(
                f"{ours(*job.split(), spec.folder(), *weights, most=2).seconds:.2f}"
                for job in ("directed", "check", "stats --full")
            ),
        )


def jobs():
    header(
        "Each command, engine and export",
        "Job",
        "0.1 M edges",
        "1 M",
        "10 M",
        "Over `stats`",
        "Python API, 10 M",
    )
    with tempfile.TemporaryDirectory() as out:
        listed = {
            "stats": "stats({!r})",
            "table": "table([{!r}])",
            "directed": "directed({!r})",
            "check": "check({!r})",
            "stats --full": "stats({!r}, full=True)",
            "directed --hops 4": "directed({!r}, hops=4)",
            **{
                f"stats --format {kind}": f"stats({{!r}}).render({kind!r})"
                for kind in ("csv", "json", "markdown", "latex", "html")
            },
            "check --format junit": "check({!r}).render('junit')",
            "stats --per-node OUT/n.parquet": "stats({!r}, full=True).per_node()",
            **({"stats --figures OUT": None} if find_spec("matplotlib") else {}),
            "synth configuration -o OUT/g": "synth('configuration', {!r})",
            **{f"{job} --engine duckdb": None for job in ("directed", "check")},
            "stats --engine duckdb": "stats({!r}, engine='duckdb')",
            **({"stats --engine spark": None} if find_spec("pyspark") else {}),
        }
        base = None
        for job, call in listed.items():
            words = job.replace("OUT", out).split()
            runs = [ours(*words, ordinary(edges).folder(), most=3).seconds for edges in SIZES]
            inside = f"{api('graphaudit.' + call.format(str(TEN.folder()))):.2f}" if call else ""
            base = base or runs[-1]
            row(f"`{job}`", *(f"{s:.2f}" for s in runs), times(runs[-1], base), inside)
        sbm = ["synth", "sbm", "--p0", 0.5, "--p1", 0.3, "--degree", 20, "-o", f"{out}/sbm"]
        runs = [ours(*sbm, "--nodes", edges // 10, most=3).seconds for edges in SIZES]
        reading = ours("stats", f"{out}/sbm").seconds
        inside = api(f"graphaudit.synth('sbm', p0=0.5, p1=0.3, degree=20, nodes={MILLION})")
        row(
            "`synth sbm`, over `stats` on its output",
            *(f"{s:.2f}" for s in runs),
            times(runs[-1], reading),
            f"{inside:.2f}",
        )


def _with_scratch_size(*arguments):
    """A run, and the most disk space that its temporary files took."""
    peak, done = 0, threading.Event()

    def watch(folder):
        nonlocal peak
        before = shutil.disk_usage(folder).used
        while not done.wait(0.5):
            peak = max(peak, shutil.disk_usage(folder).used - before)

    watcher = threading.Thread(target=watch, args=(tempfile.gettempdir(),))
    watcher.start()
    try:
        return ours(*arguments, most=2), peak / 1e9
    finally:
        done.set()
        watcher.join()


def scale():
    """Each input is deleted after its runs."""
    DATA.mkdir(parents=True, exist_ok=True)
    if min(shutil.disk_usage(path).free for path in (DATA, tempfile.gettempdir())) < 30e9:
        raise SystemExit("The scale section needs 30 GB of free disk.")
    header(
        "Large graphs",
        "Input",
        "Options",
        "Engine",
        "Time and memory",
        "ns an edge",
        "Input, GB",
        "Scratch, GB",
    )
    limited = ["--memory-limit", "2GB"]
    cases = {
        "62 M edges, 2.4 M nodes": (LARGE, [[]]),
        "243 M edges, 1.8 M nodes": (Spec(243 * MILLION, 1_800_000, classes=5), [[]]),
        "100 M edges, 10 M text ids": (ordinary(100 * MILLION, ids="text"), [[], limited]),
        "1 billion edges, 50 M nodes": (Spec(1000 * MILLION, 50 * MILLION), [[]]),
    }
    for title, (spec, choices) in cases.items():
        folder, results = spec.folder(), []
        size = sum(path.stat().st_size for path in folder.iterdir()) / 1e9
        os.sync()
        for options in choices:
            run, scratch = _with_scratch_size("stats", folder, *options, *JSON)
            results.append(run.json["measures"])
            agree(results[-1], results[0], 1e-9)
            row(
                title,
                " ".join(options),
                run.json["engine"],
                run,
                f"{run.seconds / spec.edges * 1e9:.0f}",
                f"{size:.1f}",
                f"{scratch:.1f}",
            )
        if spec != LARGE:
            shutil.rmtree(folder)


def shuffle():
    """What Spark moves between tasks when nothing is small enough to broadcast."""
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    header("Spark's shuffle, 10 M edges", "Input", "Job", "Seconds", "Bytes shuffled an edge")
    for title, spec in (("Integer ids", TEN), ("16-character ids", replace(TEN, ids="text"))):
        for job, (seconds, written) in peer("spark_shuffle", spec.folder(), most=1).json.items():
            row(title, f"`{job}`", f"{seconds:.0f}", f"{written / spec.edges:.0f}")


SECTIONS = {
    job.__name__: job
    for job in (headline, benchmarks, directed, jobs, shapes, commands, scale, shuffle)
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        raise SystemExit(f"{', '.join(unknown)}: the sections are {', '.join(SECTIONS)}")
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
