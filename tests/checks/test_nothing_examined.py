"""A rule that had nothing to examine is not run; it does not pass."""

import numpy as np
import pandas as pd
import pytest

import graphaudit

PATH = pd.DataFrame({"source": range(59), "target": range(1, 60)})


def nodes(**columns):
    parts = np.repeat(["train", "valid", "test"], 20)
    table = {"id": range(60), "label": np.arange(60) % 2, "split": parts, "day": np.arange(60.0)}
    return pd.DataFrame(table | columns)


@pytest.mark.parametrize(("part", "word"), [("test", "test"), ("train", "training")])
def test_time_leakage_needs_dates_in_both_parts(part, word):
    table = nodes()
    assert "time-leakage" not in graphaudit.check(PATH, table, node_time_col="day").not_run
    table.loc[table["split"] == part, "day"] = np.nan
    result = graphaudit.check(PATH, table, node_time_col="day")
    assert result.not_run["time-leakage"] == f"in the split, no {word} node has a date"


def test_edges_before_nodes_needs_a_dated_edge_at_a_dated_node():
    table = nodes(day=np.where(np.arange(60) > 40, 5.0, np.nan))
    edges = PATH.assign(time=np.where(np.arange(59) < 20, 1.0, np.nan))
    result = graphaudit.check(edges, table, node_time_col="day", time_col="time")
    assert "no dated edge" in result.not_run["edges-before-nodes"]


def test_a_test_set_that_does_not_exist_is_not_large_enough():
    result = graphaudit.check(PATH, nodes(split=np.repeat(["train", "valid"], 30)))
    assert result.not_run["small-test-set"] == "no split has test nodes"


def test_rules_on_edges_need_edges():
    result = graphaudit.check(np.zeros((60, 60)), np.arange(60) % 2)
    assert {"self-loops", "duplicate-edges", "twin-leakage"} <= set(result.not_run)


def test_single_class_looks_at_label_sets():
    result = graphaudit.check(PATH, np.ones((60, 3), int))
    assert "single-class" in [finding.rule for finding in result.findings]


def test_time_leakage_does_not_pass_on_some_of_the_test_nodes():
    table = nodes(day=np.where(np.arange(60) > 40, np.nan, np.arange(60)))
    result = graphaudit.check(PATH, table, node_time_col="day")
    assert "missing for 19 of 20 test nodes" in result.not_run["time-leakage"]
    table.loc[0, "day"] = 99
    result = graphaudit.check(PATH, table, node_time_col="day")
    assert "time-leakage" in [finding.rule for finding in result.findings]
