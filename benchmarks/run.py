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

from graphs import DATA, Spec, typical
from timing import best_run, header, ratio, row, time_api, time_graphaudit, time_peer

MILLION = 10**6
SIZES = (100_000, MILLION, 10 * MILLION)
TEN_MILLION = typical(10 * MILLION)
LARGE = Spec(62 * MILLION, 2_400_000, classes=47)
WIDE = Spec(50_000, 5000, features=2**20, words=10)
CORA = Path(__file__).parent.parent / "graphaudit" / "data" / "cora.npz"
JSON = ("--format", "json")


def check_agreement(actual, expected, tolerance):
    for key, value in expected.items():
        if not math.isclose(actual[key], value, abs_tol=tolerance):
            raise SystemExit(f"{key} is {actual[key]}, and the peer says {value}")


def headline():
    """Time `stats` against PyG, graph-tool and igraph."""
    peers = {"PyG": "pyg", "graph-tool": "graph_tool", "igraph": "igraph"}
    pythons = {"graph_tool": os.environ.get("GRAPHAUDIT_BENCH_GRAPH_TOOL")}
    header("stats beside its peers", "Input", "graphaudit", *peers)
    inputs = {
        "Cora": None,
        "10 M edges, parquet": TEN_MILLION,
        "10 M edges, CSV, 16-character ids": replace(TEN_MILLION, form="csv", ids="text"),
        "62 M edges, 47 classes, parquet": LARGE,
    }
    for case, spec in inputs.items():
        path = spec.folder() if spec else CORA
        own = time_graphaudit(
            "stats", path if spec else "cora", "--as-published", *JSON, max_runs=9, min_runs=5
        )
        cells = []
        for job in peers.values():
            python = pythons.get(job, sys.executable)
            if not python or (job, spec) == ("igraph", LARGE):  # that takes minutes
                cells.append("")
                continue
            run = time_peer(job, path, python)
            # PyG adds up in single precision.
            check_agreement(own.json["measures"], run.json, 2e-3 if job == "pyg" else 1e-9)
            cells.append(f"**{ratio(run.seconds, own.seconds)}** ({run})")
        row(case, own, *cells)
    timings = time_peer("in_memory", TEN_MILLION.folder(), max_runs=1).json
    check_agreement(
        {"h_edge": timings["graphaudit h_edge"]}, {"h_edge": timings["pyg h_edge"]}, 2e-3
    )
    own, pyg = timings["graphaudit"], timings["pyg"]
    cells = [f"**{ratio(pyg, own)}** ({pyg:.2f} s)" if job == "PyG" else "" for job in peers]
    row("10 M edges, a PyG `Data` in memory", f"{own:.2f} s", *cells)


def by_hand():
    """Time `stats` against hand-written h_edge. Runs alternate, to share any machine load."""
    peers = {"NumPy": "numpy_by_hand", "Polars": "polars_by_hand", "DuckDB": "duckdb_by_hand"}
    header("stats beside h_edge by hand", "Input", "graphaudit", *peers)
    for case, spec in (("10 M edges", TEN_MILLION), ("62 M edges, 47 classes", LARGE)):
        jobs = [partial(time_graphaudit, "stats", spec.folder(), *JSON)]
        jobs += [partial(time_peer, job, spec.folder()) for job in peers.values()]
        rounds = [[job(max_runs=1) for job in jobs] for _ in range(4)]
        own, *others = (
            min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)
        )
        for run in others:
            check_agreement(own.json["measures"], run.json, 1e-9)
        row(case, own, *(f"**{ratio(run.seconds, own.seconds)}** ({run})" for run in others))


def benchmarks():
    """Time `table` on the rows of Table 1 that are already fetched."""
    listed = time_graphaudit("fetch", *JSON, max_runs=1).json
    names = [entry["name"] for entry in listed if entry["at_hand"] and "table1" in entry["suites"]]
    header("Fetched benchmarks", "Job", "graphaudit", "`import torch_geometric`")
    row(
        f"`table` of {len(names)} rows of Table 1",
        time_graphaudit("table", *names, min_runs=3),
        best_run(sys.executable, "-c", "import torch_geometric"),
    )


def directed():
    header(
        "directed", "Input", "`directed`", "`stats`", "Ratio", "SciPy's products", "Times faster"
    )
    inputs = {
        "1.2 M edges with hubs": Spec(1_200_000, 170_000, classes=40, shape="hubs"),
        "14 M edges, 2.9 M nodes": Spec(14 * MILLION, 2_900_000, classes=5),
        "62 M edges, 47 classes": LARGE,
        "1 M edges": typical(MILLION),
        "1 M edges, 10,000 classes": typical(MILLION, classes=10_000),
        "A star with 1 M leaves": Spec(MILLION, MILLION + 1, shape="star"),
    }
    for case, spec in inputs.items():
        own, stats = (
            time_graphaudit(command, spec.folder(), *JSON) for command in ("directed", "stats")
        )
        compared = ["", ""]
        if spec.shape == "hubs":
            products = time_peer("scipy_products", spec.folder())
            check_agreement(
                {
                    f"{r} {name}": h
                    for r in ("published", "strict")
                    for name, h in own.json[r]["operators"].items()
                },
                products.json,
                1e-9,
            )
            compared = [products, ratio(products.seconds, own.seconds)]
        row(case, own, stats, ratio(own.seconds, stats.seconds), *compared)


def _shapes(edges):
    yield "Tuned: parquet, dense ids, 10 classes", typical(edges)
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
    yield from ((case, typical(edges, **change)) for case, change in changes.items())
    yield from (
        (f"{form}, a hundredth of the size", typical(edges // 100, form=form))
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
        case, largest = cases[-1]
        weights = ["--weight-col", "weight"] * largest.weighted
        runs = [
            time_graphaudit("stats", spec.folder(), *weights, max_runs=3).seconds
            for _, spec in cases
        ]
        weight = "weight" if weights else None
        calls = (f"stats({str(spec.folder())!r}, weight_col={weight!r})" for _, spec in cases)
        api_seconds = time_api(*calls)[-1]
        read_seconds, tuned = (
            time_peer("read_only", largest.folder(), max_runs=2).seconds,
            tuned or runs[-1],
        )
        slowdown = ratio(runs[-1], tuned) if largest.edges == SIZES[-1] else ""
        row(
            case,
            *(f"{s:.2f}" for s in runs),
            slowdown,
            f"{api_seconds:.2f}",
            f"{read_seconds:.2f}",
            ratio(runs[-1], read_seconds),
        )


def commands():
    header(
        "Other commands on those shapes, 10 M edges",
        "Input",
        "`directed`",
        "`check`",
        "`stats --full`",
    )
    for case, spec in list(_shapes(SIZES[-1]))[:11]:
        weights = ["--weight-col", "weight"] * spec.weighted
        row(
            case,
            *(
                f"{time_graphaudit(*job.split(), spec.folder(), *weights, max_runs=2).seconds:.2f}"
                for job in ("directed", "check", "stats --full")
            ),
        )
    for columns in (2**14, 2**20):
        folder = replace(WIDE, features=columns).folder()
        runs = (
            time_graphaudit(*job.split(), folder) for job in ("directed", "check", "stats --full")
        )
        case = f"50,000 edges; as many feature values, in {columns:,} columns"
        row(case, *(f"{run.seconds:.2f}" for run in runs))


def _fill_placeholders(text, edges, out, spelling=str):
    """Insert paths: G is the typical graph, GX has 100 features too, and G2 has other edges."""
    specs = {
        "G": typical(edges),
        "GX": typical(edges, features=100),
        "G2": replace(typical(edges, is_sorted=True), edges=edges - edges // 100),
    }
    text = re.sub(r"\bG[X2]?\b", lambda name: spelling(str(specs[name[0]].folder())), text)
    return text.replace("OUT", out)


def jobs():
    header("Each command", "Job", "0.1 M edges", "1 M", "10 M", "Over `stats`", "Python API")
    api_calls = {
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
    for job, call in api_calls.items():
        with tempfile.TemporaryDirectory() as out:
            lines = (
                [_fill_placeholders(word, edges, out) for word in job.split()] for edges in SIZES
            )
            runs = [time_graphaudit(*words, max_runs=3) for words in lines]
            api_seconds = (
                time_api(*(_fill_placeholders(call, edges, out, repr) for edges in SIZES))
                if call
                else []
            )
        base = base or runs[-1].seconds
        small = (f"{run.seconds:.2f} s" for run in runs[:-1])
        calls = ", ".join(f"{seconds:.2f}" for seconds in api_seconds)
        row(f"`{job.replace('OUT/', '')}`", *small, runs[-1], ratio(runs[-1].seconds, base), calls)


def analyses():
    """Time the analyses on shapes that they were not tuned to."""
    names = "diff", "fix", "signal", "suspects", "report"
    header("Analyses on other shapes, 1 M edges", "Input", *(f"`{name}`" for name in names))
    shapes = {
        "Tuned": typical(MILLION),
        "Path": Spec(MILLION, MILLION + 1, shape="path"),
        "Hubs, text ids, 5% labelled": typical(MILLION, shape="hubs", ids="text", labelled=0.05),
        "Weights, 40 classes": typical(MILLION, classes=40, weighted=True),
        "50,000 edges; as many feature values, in 2²⁰ columns": WIDE,
    }
    for case, spec in shapes.items():
        graph = [spec.folder(), *(["--weight-col", "weight"] if spec.weighted else [])]
        with tempfile.TemporaryDirectory() as out:
            more = {"diff": graph[:1], "fix": ["-o", f"{out}/c"], "report": ["-o", f"{out}/r.html"]}
            runs = (
                time_graphaudit(name, *graph, *more.get(name, []), max_runs=2) for name in names
            )
            row(case, *(f"{run.seconds:.2f}" for run in runs))


def scale():
    """Time `stats` on the largest graphs. Each input is deleted after its runs."""
    DATA.mkdir(parents=True, exist_ok=True)
    if shutil.disk_usage(DATA).free < 15e9:
        raise SystemExit("The scale section needs 15 GB of free disk.")
    header("Large graphs", "Input", "Time and memory", "ns per edge", "Input, GB")
    cases = {
        "243 M edges, 1.8 M nodes": Spec(243 * MILLION, 1_800_000, classes=5),
        "100 M edges, 10 M text ids": typical(100 * MILLION, ids="text"),
        "1 billion edges, 50 M nodes": Spec(1000 * MILLION, 50 * MILLION),
    }
    for case, spec in cases.items():
        folder = spec.folder()
        size = sum(path.stat().st_size for path in folder.iterdir()) / 1e9
        os.sync()
        run = time_graphaudit("stats", folder)
        row(case, run, f"{run.seconds / spec.edges * 1e9:.0f}", f"{size:.1f}")
        shutil.rmtree(folder)


def spark():
    """Measure the bytes that Spark shuffles when nothing is small enough to broadcast."""
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    header("Spark, 10 M edges", "Job", "Seconds", "Bytes shuffled per edge")
    for job, (seconds, written) in time_peer(
        "spark_shuffle", TEN_MILLION.folder(), max_runs=1
    ).json.items():
        row(f"`{job}`", f"{seconds:.0f}", f"{written / TEN_MILLION.edges:.0f}")


_JOBS = headline, by_hand, benchmarks, directed, jobs, analyses, shapes, commands, scale, spark
SECTIONS = {job.__name__: job for job in _JOBS}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        raise SystemExit(f"{', '.join(unknown)}: the sections are {', '.join(SECTIONS)}")
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
