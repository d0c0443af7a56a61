"""Measure the recall, false alarms and time of the leak rules, beside ppscore.

    python benchmarks/leaks.py [--seeds N] [--peer-seeds N] [--peer-python PYTHON] [--shared FOLDER]

`check` is told only the label and id columns. It runs on the real tables of FOLDER/data/leaks,
with random edges, and on the databases of FOLDER/make_shop.py. ppscore gets the same node tables,
and is left out if PYTHON cannot import it.

Times are CPU seconds, without imports. ppscore and the column tests do the same job, so both are
timed on a table that has been read and parsed. The whole of `check`, from the files on and with
its tests on the graph, is a separate figure.
"""

import argparse
import json
import multiprocessing
import runpy
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import header, ratio, row

PEER_THRESHOLD = 0.8  # the default of deepchecks' feature-label correlation, which uses ppscore
MAX_CLASSES = 20  # a numeric label with more values is a regression target for ppscore
EDGES_PER_NODE = 3
WORKERS = 2  # processes for the seeds that are not timed
WORLDS = ("none", "slow", "burst", "fast", "amounts")
LEAKY_WORLD = "slow"
# What a finding must name for each of the shop's leaks: a column, a table or else a rule. The leak
# "late" needs point-in-time evaluation.
SHOP_COLUMNS = {
    "status": "account_status",
    "closed": "closed_at",
    "chargeback": "chargeback_amount",
    "neighbours": "peer_fraud_count",
}
SHOP_LEAKS = SHOP_COLUMNS | {
    "review": "chargeback_review",
    "duplicates": "duplicate-features",
    "split": "time-leakage",
}
NAMING_RULES = {
    "feature-leakage",
    "suspicious-feature",
    "relation-leakage",
    "neighbour-label-leakage",
}
LEAK_RULES = NAMING_RULES | {
    "near-perfect-score",
    "duplicate-features",
    "twin-leakage",
    "time-leakage",
    "order-leakage",
}


@dataclass
class Case:
    """One dataset, what is known to leak in it, and what each tool made of it."""

    name: str
    label: str
    leaks: set[str]
    findings: list
    check_seconds: float
    table: Path | None = None  # the node table as CSV, if the case is compared with ppscore
    column_seconds: float = 0.0
    is_subtle: bool = False  # no statistic can show the leak
    peer_scores: dict[str, float] = field(default_factory=dict)
    peer_seconds: float = 0.0

    def flagged(self, severities=("error", "warning")) -> set[str]:
        """Return the columns and tables that a leak rule names."""
        names = set()
        for finding in self.findings:
            if finding.rule in NAMING_RULES and finding.severity in severities:
                names.update(finding.columns)
                if finding.rule == "relation-leakage":
                    names.update(relation.split(".")[0] for relation in finding.relations)
        return names

    def peer_flagged(self, threshold: float = PEER_THRESHOLD) -> set[str]:
        return {column for column, score in self.peer_scores.items() if score >= threshold}

    def has(self, severity: str, rules=None) -> bool:
        """Return whether there is a finding of this severity, from one of `rules` if given."""
        return any(
            finding.severity == severity and (rules is None or finding.rule in rules)
            for finding in self.findings
        )


def timed_check(*inputs, **options) -> tuple[list, float]:
    import graphaudit  # the peer's Python runs this file too, and need not have it

    start = time.process_time()
    findings = graphaudit.check(*inputs, **options).findings
    return list(findings), time.process_time() - start


def time_column_tests(*inputs, **options) -> float:
    """Return the seconds for sampling the nodes and testing their columns, once they are read."""
    import graphaudit
    from graphaudit.leaks.columns import audit_columns
    from graphaudit.leaks.markers import MarkerTest

    graph = graphaudit.load(*inputs, **options)
    graph = graph.with_features(graph.features.held())
    start = time.process_time()
    audit_columns(graph, MarkerTest(graph))
    return time.process_time() - start


def real_cases(shared: Path, folder: Path) -> list[Case]:
    """Check each real table, with shuffled rows and random edges."""
    cases, tables = [], shared / "data" / "leaks"
    for entry in pd.read_csv(tables / "index.csv", keep_default_na=False).itertuples():
        random = np.random.default_rng(0)
        cells = pd.read_csv(tables / f"{entry.name}.csv.gz", dtype=str, keep_default_na=False)
        cells = cells.sample(frac=1, random_state=0).reset_index(drop=True)
        table, nodes, edges = (folder / f"{entry.name}-{n}.csv" for n in ("peer", "nodes", "edges"))
        cells.to_csv(table, index=False)
        cells.to_csv(nodes, index_label="node_id")
        pairs = random.integers(len(cells), size=(EDGES_PER_NODE * len(cells), 2))
        pd.DataFrame(pairs, columns=["source", "target"]).to_csv(edges, index=False)
        roles = {"id_col": "node_id", "label_col": entry.label_col}
        if not cases:
            timed_check(edges, nodes, **roles)  # this pays for the imports
        leaks = set(filter(None, entry.leaking_columns.split(";")))
        case = Case(entry.name, entry.label_col, leaks, *timed_check(edges, nodes, **roles))
        case.table, case.is_subtle = table, entry.subtle == "yes"
        case.column_seconds = time_column_tests(edges, nodes, **roles)
        cases.append(case)
    return cases


def all_shop_cases(shared: Path, folder: Path, seeds: int, peer_seeds: int) -> list[Case]:
    """Check every seed. Those that are timed beside ppscore run first, and the rest in parallel."""
    check_seed = partial(shop_cases, shared, folder)
    by_seed = [check_seed(seed, is_compared=True) for seed in range(seeds)[:peer_seeds]]
    with ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn")) as pool:
        by_seed += pool.map(check_seed, range(peer_seeds, seeds))
    return [case for cases in by_seed for case in cases]


def shop_cases(shared: Path, folder: Path, seed: int, *, is_compared: bool = False) -> list[Case]:
    """Check each world without a leak, and one world with each leak."""
    print(f"Seed {seed}", file=sys.stderr)
    shop, cases = runpy.run_path(str(shared / "make_shop.py")), []
    variants = [(world, world, []) for world in WORLDS]
    variants += [(leak, LEAKY_WORLD, [leak]) for leak in SHOP_LEAKS]
    for name, world, leaks in variants:
        tables, database = shop["make"](world, leaks, seed=seed), folder / f"shop-{seed}.sqlite"
        shop["save"](dates_as_text(tables), database)
        outcome = timed_check(database, label_col="is_fraud")
        case = Case(name, "is_fraud", set(map(SHOP_LEAKS.get, leaks)), *outcome)
        if is_compared and name in (*WORLDS, *SHOP_COLUMNS):
            case.column_seconds = time_column_tests(database, label_col="is_fraud")
            users = tables["users"].drop(columns="user_id")
            for column in users.select_dtypes("datetime"):  # ppscore takes numbers, but no dates
                users[column] = (users[column] - shop["START"]).dt.total_seconds()
            case.table = folder / f"{name}-{seed}.csv"
            users.to_csv(case.table, index=False)
        database.unlink()
        cases.append(case)
    return cases


def dates_as_text(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Spell the dates as SQLite stores them. The cells are the same, and are saved faster."""
    return {
        name: table.astype(dict.fromkeys(table.select_dtypes("datetime"), "string"))
        for name, table in tables.items()
    }


def score_with_ppscore() -> None:
    """Read paths and labels as JSON, and print each table's scores and seconds."""
    import ppscore

    warnings.simplefilter("ignore")
    results = []
    for path, label in json.load(sys.stdin):
        table = pd.read_csv(path)
        if table[label].nunique() <= MAX_CLASSES:  # ppscore takes every number for a quantity
            table[label] = table[label].astype("category")
        start = time.process_time()
        scores = ppscore.predictors(table, label, output="list", catch_errors=False)
        by_column = {score["x"]: float(score["ppscore"]) for score in scores}
        results.append((by_column, time.process_time() - start))
    print(json.dumps(results))


def add_peer_scores(cases: list[Case], python: str) -> bool:
    """Score every case with ppscore, and return whether it is installed."""
    if subprocess.run([python, "-c", "import ppscore"], capture_output=True).returncode:
        print(f"{python} cannot import ppscore, so it is left out.", file=sys.stderr)
        return False
    jobs = json.dumps([(str(case.table), case.label) for case in cases])
    command = [python, __file__, "--as-peer"]
    output = subprocess.run(command, input=jobs, stdout=subprocess.PIPE, text=True, check=True)
    for case, result in zip(cases, json.loads(output.stdout), strict=True):
        case.peer_scores, case.peer_seconds = result
    return True


def count_mistakes(cases: list[Case], flagged) -> tuple[int, int, int, int]:
    """Return the missed tables, missed columns, false alarms by table, and those by column."""
    leaky = [case for case in cases if case.leaks and not case.is_subtle]
    return (
        sum(not case.leaks & flagged(case) for case in leaky),
        sum(len(case.leaks - flagged(case)) for case in leaky),
        sum(bool(flagged(case)) for case in cases if not case.leaks),
        sum(len(flagged(case) - case.leaks) for case in cases),
    )


def best_threshold(cases: list[Case]) -> float:
    """Return, with hindsight, the threshold at which ppscore is wrong about the fewest columns."""

    def wrong_columns(threshold: float) -> int:
        _, missed, _, false = count_mistakes(cases, lambda case: case.peer_flagged(threshold))
        return missed + false

    return min((np.arange(100, 0, -1) / 100).tolist(), key=wrong_columns)


def print_summary(title: str, cases: list[Case], *, has_peer: bool) -> None:
    leaky = [case for case in cases if case.leaks and not case.is_subtle]
    header(
        title,
        "Tool",
        f"Leaky tables missed, of {len(leaky)}",
        f"Leaking columns missed, of {sum(len(case.leaks) for case in leaky)}",
        f"Clean tables flagged, of {sum(not case.leaks for case in cases)}",
        "Honest columns flagged",
        "CPU seconds on the columns",
    )
    ours = sum(case.column_seconds for case in cases)
    theirs = sum(case.peer_seconds for case in cases)
    whole = sum(case.check_seconds for case in cases)
    errors = count_mistakes(cases, lambda case: case.flagged(["error"]))
    row("`check`, errors", *errors, f"{ours:.2f}")
    row("`check`, errors and warnings", *count_mistakes(cases, Case.flagged), f"{ours:.2f}")
    if not has_peer:
        return
    for note, threshold in ("default", PEER_THRESHOLD), ("best", best_threshold(cases)):
        mistakes = count_mistakes(cases, lambda case, at=threshold: case.peer_flagged(at))
        row(f"ppscore at {threshold:g} ({note})", *mistakes, f"{theirs:.2f}")
    print(
        f"\nppscore takes {ratio(theirs, ours)} times as long as the column tests. The whole of "
        f"`check`, with reading and the tests on the graph, takes {whole:.1f} CPU seconds."
    )


def print_real_tables(cases: list[Case], *, has_peer: bool) -> None:
    def names(columns: set[str]) -> str:
        return ", ".join(sorted(columns)) or "none"

    peer_columns = [f"ppscore at {PEER_THRESHOLD}", "Its seconds"] if has_peer else []
    our_columns = "Errors", "Warnings", "Column tests, seconds", "All of `check`, seconds"
    header("Real tables", "Table", "Known leaks", *our_columns, *peer_columns)
    for case in cases:
        known = names(case.leaks) + (" (subtle)" if case.is_subtle else "")
        ours = [names(case.flagged([severity])) for severity in ("error", "warning")]
        theirs = [names(case.peer_flagged()), f"{case.peer_seconds:.2f}"] if has_peer else []
        row(
            case.name,
            known,
            *ours,
            f"{case.column_seconds:.3f}",
            f"{case.check_seconds:.2f}",
            *theirs,
        )


def print_shop(cases: list[Case], seeds: int, *, has_peer: bool) -> None:
    def peer_count(runs: list[Case], is_flagged) -> str:
        compared = [case for case in runs if case.table]
        return f"{sum(map(is_flagged, compared))} of {len(compared)}"

    peer_columns = [f"ppscore at {PEER_THRESHOLD}"] if has_peer else []
    header(f"Shop leaks, of {seeds} seeds", "Leak", "Flagged by name", "As an error", *peer_columns)
    for leak, name in SHOP_LEAKS.items():
        runs = [case for case in cases if case.name == leak]
        counts = [
            sum(
                name in case.flagged(severities)
                or any(case.has(severity, [name]) for severity in severities)
                for case in runs
            )
            for severities in (["error", "warning"], ["error"])
        ]
        theirs = peer_count(runs, lambda case, name=name: name in case.peer_flagged())
        row(leak, *counts, *[theirs if leak in SHOP_COLUMNS else "not a column"] * has_peer)
    header(f"Clean worlds, of {seeds} seeds", "World", "Errors", "Leak warnings", *peer_columns)
    for world in WORLDS:
        runs = [case for case in cases if case.name == world]
        errors = sum(case.has("error") for case in runs)
        leak_warnings = sum(case.has("warning", LEAK_RULES) for case in runs)
        theirs = peer_count(runs, lambda case: bool(case.peer_flagged()))
        row(world, errors, leak_warnings, *[theirs] * has_peer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=20, help="of the shop; 0 leaves it out")
    parser.add_argument("--peer-seeds", type=int, default=2, help="of them that ppscore gets too")
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has ppscore")
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.as_peer:
        score_with_ppscore()
        return
    if not (options.shared / "make_shop.py").is_file():
        parser.error(f"{options.shared} has no make_shop.py; give --shared FOLDER")
    with tempfile.TemporaryDirectory() as folder:
        real = real_cases(options.shared, Path(folder))
        shop = all_shop_cases(options.shared, Path(folder), options.seeds, options.peer_seeds)
        compared = [case for case in shop if case.table]
        has_peer = add_peer_scores(real + compared, options.peer_python)
    print_real_tables(real, has_peer=has_peer)
    print_summary("Real tables in all", real, has_peer=has_peer)
    if shop:
        print_shop(shop, options.seeds, has_peer=has_peer)
    if compared:
        print_summary("Shop: clean worlds and leaking columns", compared, has_peer=has_peer)


if __name__ == "__main__":
    main()
