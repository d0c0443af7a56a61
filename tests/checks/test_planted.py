"""The rules on features, dates, test sets and noise; and baselines' fingerprints."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.planted import RULES, clean_data, fired_rules

from graphaudit.measures.duplicates import duplicate_groups


@pytest.mark.parametrize("seed", range(5))
def test_a_clean_graph_has_no_findings(seed):
    assert fired_rules(seed).isdisjoint(RULES)


@pytest.mark.parametrize("rule", RULES)
def test_a_planted_defect_is_found(rule):
    assert all(rule in fired_rules(seed, rule) for seed in range(3))


def findings(data, **options):
    return {finding.rule: finding for finding in data.check(**options).findings}


def test_shuffled_labels_leak_nothing():
    data = clean_data(0)
    RULES["feature-leakage"](data), RULES["order-leakage"](data)
    data.nodes["label"] = data.random.permutation(data.nodes["label"].to_numpy())
    assert findings(data).keys().isdisjoint(["feature-leakage", "order-leakage"])


@pytest.mark.parametrize("kind", ["text", "rare", "quantity"])
def test_a_leaking_column_is_named(kind):
    data = clean_data(1)
    y, noise = data.nodes["label"], data.random.random(len(data.nodes))
    labels, leak = {
        "text": (y, [f"team {k}{'ab'[at % 2]}" for at, k in enumerate(y)]),
        "rare": (noise < 0.03, np.where(noise < 0.03, noise + 1, np.nan)),
        "quantity": (noise, np.exp(5 * noise)),
    }[kind]
    data.nodes["label"], data.x = labels, pd.DataFrame({"age": data.x[:, 0], "refund": leak})
    assert findings(data)["feature-leakage"].columns == ("refund",)


def test_duplicates_that_leak_test_labels_are_an_error():
    data = clean_data(0)
    train, test = (np.flatnonzero(data.nodes["split"] == part)[:100] for part in ("train", "test"))
    data.x[test] = data.x[train]
    assert findings(data)["duplicate-features"].severity == "warning"
    data.nodes.loc[test, "label"] = data.nodes["label"][train].to_numpy()
    found = findings(data)["duplicate-features"]
    assert found.severity == "error" and "100 of 390 test nodes" in found.message
    flagged = data.check().per_node().to_pandas().query("rule == 'duplicate-features'")
    assert {frozenset(ids) for _, ids in flagged.groupby("group")["id"]} == set(
        map(frozenset, zip(train, test, strict=True))
    )


def test_few_values_or_few_dimensions_make_no_duplicates():
    random = np.random.default_rng(0)
    line = random.random((20000, 1))
    for x in (
        random.integers(3, size=(20000, 8)),
        random.random((20000, 2)),
        np.cos(line * range(9)),
    ):
        assert np.mean(duplicate_groups(x.astype(np.float32)) >= 0) < 0.02


def test_repeats_at_other_times_are_events():
    data = clean_data(0)
    data.edges = pd.concat([data.edges, data.edges[:7].assign(at=3.0), data.edges[:2]])
    assert findings(data)["duplicate-edges"].count == 2


def test_counts_can_be_required():
    data = clean_data(0)
    tested = (data.nodes["split"] == "test").sum()
    assert data.check(require=[f"test_nodes == {tested}", "features == 16", "splits == 1"]).passed
    assert not data.check(require="validation_nodes == 0").passed


def test_rules_on_nodes_run_on_duckdb():
    data = clean_data(0)
    RULES["feature-leakage"](data), RULES["time-leakage"](data)
    ours, theirs = findings(data), findings(data, engine="duckdb")
    assert all(ours[rule] == theirs[rule] for rule in ("feature-leakage", "time-leakage"))


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize("change", ["nothing", "labels", "splits"])
def test_a_swap_or_a_reshuffle_is_drift(change, engine):
    data, options = clean_data(0), {"baseline": "b.json", "node_time_col": None}
    data.check(update_baseline=True, **options)
    order = data.random.permutation(len(data.nodes))
    data.nodes, data.x = data.nodes.iloc[order].reset_index(drop=True), data.x[order]
    if change == "labels":
        data.nodes["label"] = data.nodes["label"].replace({0: 1, 1: 0})
    if change == "splits":
        data.nodes["split"] = data.random.permutation(data.nodes["split"].to_numpy())
    drift = findings(data, engine=engine, **options).get("drift")
    assert ([row[0] for row in drift.changes] if drift else ["nothing"]) == [change]
    older = json.loads(Path("b.json").read_text())
    del older["fingerprints"]
    Path("b.json").write_text(json.dumps(older))
    assert "drift" not in findings(data, **options)


def test_a_leak_with_missing_values_and_large_duplicate_groups_are_found():
    data = clean_data(0)
    data.x[:315], data.nodes.loc[:314, "label"] = (
        data.x[:15].repeat(21, 0),
        np.arange(315) // 21 % 2,
    )
    assert findings(data)["duplicate-features"].count == 315
    data.x[:, 3] = np.where(data.nodes["split"] == "test", np.nan, data.nodes["label"])
    assert findings(data)["feature-leakage"].columns == ("column 4",)
