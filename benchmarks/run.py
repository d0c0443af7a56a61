"""Print the timing tables of docs/performance.md.

    python benchmarks/run.py [SECTION...]

It needs the pyg, spark and test extras. Inputs are written to benchmarks/data, or to
GRAPHAUDIT_BENCH_DATA. graph-tool is timed if GRAPHAUDIT_BENCH_GRAPH_TOOL names a Python that has
it, with pandas and PyArrow.
"""

import math
import os
import re
import shutil
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from graphs import DATA, Spec, ordinary
from timing import api, best, header, ours, peer, row, times

MILLION = 10**6
SIZES = (100_000, MILLION, 10 * MILLION)
TEN = ordinary(10 * MILLION)
LARGE = Spec(62 * MILLION, 2_400_000, classes=47)
WIDE = Spec(50_000, 5000, features=2**20, words=10)
CORA = Path(__file__).parent.parent / "graphaudit" / "data" / "cora.npz"
JSON = ("--format", "json")


def agree(found, expected, tolerance):
    for key, value in expected.items():
        if not math.isclose(found[key], value, abs_tol=tolerance):
            raise SystemExit(f"{key} is {found[key]}, and the peer says {value}")


def headline():
    peers = {"PyG": "pyg", "graph-tool": "graph_tool", "igraph": "igraph"}
    pythons = {"graph_tool": os.environ.get("GRAPHAUDIT_BENCH_GRAPH_TOOL")}
    header("stats beside its peers", "Input", "graphaudit", *peers)
    inputs = {
        "Cora": None,
        "10 M edges, parquet": TEN,
        "10 M edges, CSV, 16-character ids": replace(TEN, form="csv", ids="text"),
        "62 M edges, 47 classes, parquet": LARGE,
    }
    for title, spec in inputs.items():
        path = spec.folder() if spec else CORA
        own = ours("stats", path if spec else "cora", "--as-published", *JSON, most=9, fewest=5)
        cells = []
        for job in peers.values():
            python = pythons.get(job, sys.executable)
            if not python or (job, spec) == ("igraph", LARGE):  # that takes minutes
                cells.append("")
                continue
            run = peer(job, path, python)
            # PyG adds up in single precision.
            agree(own.json["measures"], run.json, 2e-3 if job == "pyg" else 1e-9)
            cells.append(f"**{times(run.seconds, own.seconds)}** ({run})")
        row(title, own, *cells)
    found = peer("in_memory", TEN.folder(), most=1).json
    agree({"h_edge": found["graphaudit h_edge"]}, {"h_edge": found["pyg h_edge"]}, 2e-3)
    own, pyg = found["graphaudit"], found["pyg"]
    cells = [f"**{times(pyg, own)}** ({pyg:.2f} s)" if job == "PyG" else "" for job in peers]
    row("10 M edges, a PyG `Data` in memory", f"{own:.2f} s", *cells)


def by_hand():
    """These are close, so the runs take turns, and a slow spell of the machine hits them all."""
    peers = {"NumPy": "numpy_by_hand", "Polars": "polars_by_hand", "DuckDB": "duckdb_by_hand"}
    header("stats beside h_edge by hand", "Input", "graphaudit", *peers)
    for title, spec in (("10 M edges", TEN), ("62 M edges, 47 classes", LARGE)):
        jobs = [partial(ours, "stats", spec.folder(), *JSON)]
        jobs += [partial(peer, job, spec.folder()) for job in peers.values()]
        rounds = [[job(most=1) for job in jobs] for _ in range(4)]
        own, *others = (
            min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)
        )
        for run in others:
            agree(own.json["measures"], run.json, 1e-9)
        row(title, own, *(f"**{times(run.seconds, own.seconds)}** ({run})" for run in others))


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
        "70,000 classes, or half the nodes": {"classes": min(70_000, edges // 20)},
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
        weight = "weight" if weights else None
        calls = (f"stats({str(spec.folder())!r}, weight_col={weight!r})" for _, spec in cases)
        inside = api(*calls)[-1]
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
    for columns in (2**14, 2**20):
        folder = replace(WIDE, features=columns).folder()
        runs = (ours(*job.split(), folder) for job in ("directed", "check", "stats --full"))
        title = f"50,000 edges; as many feature values, in {columns:,} columns"
        row(title, *(f"{run.seconds:.2f}" for run in runs))


def _filled(text, edges, out, spelling=str):
    """G is the tuned graph, GX the same with 100 features, and G2 another on its nodes."""
    specs = {
        "G": ordinary(edges),
        "GX": ordinary(edges, features=100),
        "G2": replace(ordinary(edges, is_sorted=True), edges=edges - edges // 100),
    }
    text = re.sub(r"\bG[X2]?\b", lambda name: spelling(str(specs[name[0]].folder())), text)
    return text.replace("OUT", out)


def jobs():
    header("Each command", "Job", "0.1 M edges", "1 M", "10 M", "Over `stats`", "Python API")
    listed = {
        "stats G": "stats(G)",
        "table G": "table([G])",
        "relations G": "relations(G)",
        "directed G": "directed(G)",
        "directed G --hops 4": "directed(G, hops=4)",
        "stats G --full": "stats(G, full=True)",
        "stats GX --full": "stats(GX, full=True)",
        "stats G --per-node OUT/n.parquet": "stats(G, full=True).per_node()",
        "stats G --format latex": "stats(G).render('latex')",
        "stats G --figures OUT": None,
        "check G": "check(G)",
        "check GX": "check(GX)",
        "diff G G2": "diff(G, G2)",
        "fix G -o OUT/copy": "fix(G, 'OUT/copy')",
        "signal GX": "signal(GX)",
        "suspects G": "suspects(G)",
        "suspects GX": "suspects(GX)",
        "report G -o OUT/page.html": "report(G)",
        "synth configuration G -o OUT/drawn": "synth('configuration', G)",
        "stats G --engine duckdb": "stats(G, engine='duckdb')",
        "directed G --engine duckdb": None,
        "check G --engine duckdb": None,
    }
    base = None
    for job, call in listed.items():
        with tempfile.TemporaryDirectory() as out:
            lines = ([_filled(word, edges, out) for word in job.split()] for edges in SIZES)
            runs = [ours(*words, most=3) for words in lines]
            inside = api(*(_filled(call, edges, out, repr) for edges in SIZES)) if call else []
        base = base or runs[-1].seconds
        small = (f"{run.seconds:.2f} s" for run in runs[:-1])
        calls = ", ".join(f"{seconds:.2f}" for seconds in inside)
        row(f"`{job.replace('OUT/', '')}`", *small, runs[-1], times(runs[-1].seconds, base), calls)


def analyses():
    """On shapes that they were not tuned to."""
    names = "diff", "fix", "signal", "suspects", "report"
    header("Analyses on other shapes, 1 M edges", "Input", *(f"`{name}`" for name in names))
    shapes = {
        "Tuned": ordinary(MILLION),
        "Path": Spec(MILLION, MILLION + 1, shape="path"),
        "Hubs, text ids, 5% labelled": ordinary(MILLION, shape="hubs", ids="text", labelled=0.05),
        "Weights, 40 classes": ordinary(MILLION, classes=40, weighted=True),
        "50,000 edges; as many feature values, in 2²⁰ columns": WIDE,
    }
    for title, spec in shapes.items():
        graph = [spec.folder(), *(["--weight-col", "weight"] if spec.weighted else [])]
        with tempfile.TemporaryDirectory() as out:
            more = {"diff": graph[:1], "fix": ["-o", f"{out}/c"], "report": ["-o", f"{out}/r.html"]}
            runs = (ours(name, *graph, *more.get(name, []), most=2) for name in names)
            row(title, *(f"{run.seconds:.2f}" for run in runs))


def scale():
    """Each input is deleted after its runs."""
    DATA.mkdir(parents=True, exist_ok=True)
    if shutil.disk_usage(DATA).free < 15e9:
        raise SystemExit("The scale section needs 15 GB of free disk.")
    header("Large graphs", "Input", "Time and memory", "ns per edge", "Input, GB")
    cases = {
        "243 M edges, 1.8 M nodes": Spec(243 * MILLION, 1_800_000, classes=5),
        "100 M edges, 10 M text ids": ordinary(100 * MILLION, ids="text"),
        "1 billion edges, 50 M nodes": Spec(1000 * MILLION, 50 * MILLION),
    }
    for title, spec in cases.items():
        folder = spec.folder()
        size = sum(path.stat().st_size for path in folder.iterdir()) / 1e9
        os.sync()
        run = ours("stats", folder)
        row(title, run, f"{run.seconds / spec.edges * 1e9:.0f}", f"{size:.1f}")
        shutil.rmtree(folder)


def spark():
    """What Spark moves between tasks when nothing is small enough to broadcast."""
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    header("Spark, 10 M edges", "Job", "Seconds", "Bytes shuffled per edge")
    for job, (seconds, written) in peer("spark_shuffle", TEN.folder(), most=1).json.items():
        row(f"`{job}`", f"{seconds:.0f}", f"{written / TEN.edges:.0f}")


_JOBS = headline, by_hand, benchmarks, directed, jobs, analyses, shapes, commands, scale, spark
SECTIONS = {job.__name__: job for job in _JOBS}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        raise SystemExit(f"{', '.join(unknown)}: the sections are {', '.join(SECTIONS)}")
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
