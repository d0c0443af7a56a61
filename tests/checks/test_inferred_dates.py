"""Inferred dates, split coverage, duplicates by class, and baselines of earlier rules."""

import json

import numpy as np
import pandas as pd
import pytest

import graphaudit
from graphaudit.errors import UsageError

NODES = 300
DAYS = np.arange(NODES)


def dates(days):
    return (pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d")


def users(**columns):
    return pd.DataFrame(
        {"id": DAYS, "y": np.random.default_rng(0).integers(2, size=NODES), **columns}
    )


def payments(**columns):
    """Each user pays an older one, on the day after signing up."""
    payees = (np.random.default_rng(1).random(NODES) * DAYS).astype(int)
    return pd.DataFrame({"src": DAYS, "dst": payees, **columns})


def shuffled_split():
    return np.random.default_rng(2).choice(["train", "test"], NODES)


def times_used(edges, nodes, **options):
    return graphaudit.check(edges, nodes, label_col="y", **options).origin.time_columns


def findings(result, rule):
    return [finding for finding in result.findings if finding.rule == rule]


@pytest.fixture
def shop(tmp_path):
    users().to_csv(tmp_path / "users.csv", index=False)
    payments(paid_at=dates(DAYS), due=dates(DAYS + 9)).to_csv(tmp_path / "pays.csv", index=False)
    payments().to_csv(tmp_path / "knows.csv", index=False)
    card = tmp_path / "shop.yaml"
    card.write_text("labels: users.csv\nrelations: {pays: pays.csv, knows: knows.csv}\n")
    return card


@pytest.mark.parametrize(
    ("name", "is_time"),
    [
        *((name, True) for name in ("created_at", "signup_date", "DateJoined", "timestamp")),
        *((name, False) for name in ("birth_date", "closed_at", "updated_at", "label_at", "x")),
        ("chargeback_created_at", False),
    ],
)
def test_a_node_time_needs_a_telling_name(name, is_time):
    assert times_used(payments(), users(**{name: dates(DAYS)})).node == (name if is_time else None)


@pytest.mark.parametrize(("shift", "expected"), [(0, "x"), (-9000, None), (60, None)])
def test_a_date_at_which_the_edges_start_is_the_node_time(shift, expected):
    used = times_used(payments(paid_at=dates(DAYS + 1)), users(x=dates(DAYS + shift)))
    assert used.node == expected and used.edges == {"edges": "paid_at"}


def test_a_random_split_of_dated_nodes_fails_unless_dates_are_turned_off():
    nodes = users(created_at=dates(DAYS), split=shuffled_split())
    assert findings(graphaudit.check(payments(), nodes, label_col="y"), "time-leakage")
    assert graphaudit.check(payments(), nodes, label_col="y", node_time_col="none").passed


def test_stats_reads_no_dates():
    result = graphaudit.stats(payments(paid_at=dates(DAYS)), users(created_at=dates(DAYS)))
    assert result.origin.time_columns.node is None and not result.origin.time_columns.edges


@pytest.mark.parametrize("cell", ["soon", "2024-13-45", "03/04/2024"])
def test_an_unreadable_date_is_a_note_and_no_error(cell):
    cells = [*dates(DAYS[1:]), cell]
    result = graphaudit.check(payments(paid_at=cells), users(created_at=cells), label_col="y")
    assert result.origin.time_columns.node is None and not result.origin.time_columns.edges
    assert sum("is not used as a time" in note for note in result.origin.notes) == 2


def test_unix_times_in_different_units_are_compared_as_dates():
    seconds = 1_700_000_000 + 86_400 * DAYS
    edges, nodes = payments(timestamp=seconds + 5), users(created_at=1000 * seconds)
    result = graphaudit.check(edges, nodes, label_col="y")
    assert "edges-before-nodes" not in result.not_run
    assert not findings(result, "edges-before-nodes")


@pytest.mark.parametrize(
    ("time_col", "expected"),
    [
        (None, {"pays": "paid_at"}),
        ("due", {"pays": "due"}),
        ("pays=due", {"pays": "due"}),
        ("pays=none", {}),
        ("none", {}),
        (["none", "pays=due"], {"pays": "due"}),
    ],
)
def test_time_col_by_relation(shop, time_col, expected):
    assert graphaudit.check(shop, time_col=time_col).origin.time_columns.edges == expected


def test_time_col_with_an_unknown_relation_is_an_error(shop):
    with pytest.raises(UsageError, match="no relation 'pay'"):
        graphaudit.check(shop, time_col="pay=due")


def test_a_card_turns_one_relations_time_off(shop):
    shop.write_text(shop.read_text().replace("pays.csv", "{edges: pays.csv, time_col: none}"))
    assert not graphaudit.check(shop).origin.time_columns.edges


def test_report_names_the_relation_that_has_dates(shop):
    labels = users().y.to_numpy()
    by_class = np.argsort(labels, kind="stable")
    knows = pd.DataFrame({"src": by_class[1:], "dst": by_class[:-1]})
    knows.to_csv(shop.parent / "knows.csv", index=False)
    reason = graphaudit.report(shop, time_col="paid_at").not_run["time"]
    assert reason.startswith("'knows'") and reason.endswith("'pays'")


def test_a_fixed_copy_keeps_its_rows_and_its_lack_of_dates(tmp_path):
    edges = pd.concat([payments(paid_at=dates(DAYS + day))[1:] for day in (1, 2)])
    nodes = users(created_at=dates(DAYS))
    for name, options in {"on": {}, "off": {"time_col": "none", "node_time_col": "none"}}.items():
        graphaudit.fix(edges, tmp_path / name, labels=nodes, label_col="y", **options)
        copy = graphaudit.check(tmp_path / name)
        assert copy.figures["rows"] == len(edges) and copy.figures["nodes"] == NODES
        used = copy.origin.time_columns
        assert bool(used.node) == bool(used.edges) == (name == "on")


def test_split_coverage_counts_both_kinds_of_node():
    nodes = users(split=["train"] * 201 + ["test"] * 69 + [None] * 30)
    nodes["y"] = nodes.y.astype(float).mask(DAYS < 5)
    [finding] = findings(graphaudit.check(payments(), nodes), "split-coverage")
    assert finding.count == 35 and finding.message == (
        "In the split, 30 of 295 labelled nodes (10%) are in no part, and 5 of 201 train nodes "
        "have no label."
    )


@pytest.mark.parametrize(
    "split", [["train"] * 40 + ["test"] * 100 + [None] * 160, ["train"] * 200 + ["test"] * 100]
)
def test_split_coverage_accepts_a_sample_per_class_and_a_full_split(split):
    result = graphaudit.check(payments(), users(y=DAYS % 2, split=split))
    assert "split-coverage" not in result.not_run and not findings(result, "split-coverage")


@pytest.mark.parametrize("has_split", [False, True])
def test_copies_of_a_rare_class_are_counted_in_that_class(has_split):
    ids = np.arange(3000)
    features = np.random.default_rng(0).normal(size=(len(ids), 20))
    nodes = pd.DataFrame({"id": ids, "is_fraud": (ids < 60).astype(int)})
    if has_split:
        nodes["split"] = np.where(ids % 2, "test", "train")
    edges = pd.DataFrame({"src": ids[1:], "dst": ids[:-1]})

    def duplicates():
        result = graphaudit.check(edges, nodes, label_col="is_fraud", features=features)
        return findings(result, "duplicate-features")

    assert not duplicates()
    features[1:30:2] = features[0:30:2]
    [finding] = duplicates()
    assert (finding.severity, finding.headline) == (
        ("error", "15 of 30 test nodes with is_fraud = 1 have a copy in training.")
        if has_split
        else ("warning", "30 of 60 nodes with is_fraud = 1 have a copy in that class.")
    )


def test_an_earlier_baseline_waives_new_findings_until_the_data_drifts(tmp_path):
    path, nodes = tmp_path / "baseline.json", users(created_at=dates(DAYS), split=shuffled_split())

    def check(nodes=nodes, **options):
        options |= {"label_col": "y", "feature_cols": "none", "baseline": path}
        return graphaudit.check(payments(), nodes, **options)

    check(node_time_col="none", update_baseline=True)
    assert not check().passed  # today's rules wrote this baseline
    content = json.loads(path.read_text())
    del content["revisions"]
    path.write_text(json.dumps(content))
    assert check().passed and findings(check(), "time-leakage")[0].waived
    assert not check(node_time_col="created_at").passed  # the earlier release found this too
    assert not findings(check(nodes.assign(y=DAYS % 2)), "time-leakage")[0].waived


def test_an_earlier_baseline_waives_only_the_column_leaks_that_its_rules_missed(tmp_path):
    path, is_fraud = tmp_path / "baseline.json", DAYS % 3 == 0

    def check(is_banned, **options):
        nodes = users(y=is_fraud.astype(int), status=np.where(is_banned, "banned", "active"))
        options |= {"label_col": "y", "feature_cols": "status", "baseline": path}
        return graphaudit.check(payments(), nodes, **options)

    check(DAYS % 2 == 0, update_baseline=True)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"revisions": {}}))
    assert findings(check(is_fraud & (DAYS % 10 < 7)), "feature-leakage")[0].waived
    assert not check(is_fraud).passed


@pytest.mark.parametrize(
    ("name", "values", "is_waived"),
    [
        ("outcome", DAYS % 2, False),
        ("outcome", DAYS % 2 + np.linspace(0, 0.1, NODES), False),
        ("Index", DAYS % 2, True),
        ("account", 10**9 + DAYS % 2, True),
        ("account", 2**60 + DAYS % 2, True),
    ],
)
def test_an_earlier_baseline_waives_a_copy_that_its_release_could_not_see(
    tmp_path, name, values, is_waived
):
    path = tmp_path / "baseline.json"

    def check(values, **options):
        nodes = users(y=DAYS % 2, **{name: values})
        options |= {"label_col": "y", "feature_cols": name, "baseline": path}
        return graphaudit.check(payments(), nodes, **options)

    check(DAYS % 7, update_baseline=True)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"revisions": {}}))
    result = check(values)
    assert bool(findings(result, "feature-leakage")[0].waived) == result.passed == is_waived
