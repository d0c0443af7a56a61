"""What `check` and `report` say that they tested, and what they leave unsaid."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import graphaudit
from graphaudit.commands.report_sections import answer_checks
from graphaudit.errors import InputError
from graphaudit.leaks import audit

COUNT = 400
RANDOM = np.random.default_rng(0)
EDGES = pd.DataFrame({"source": range(COUNT - 2), "target": range(1, COUNT - 1)})  # one is isolated
NODES = pd.DataFrame(
    {
        "id": range(COUNT),
        "is_fraud": RANDOM.integers(0, 2, COUNT),
        "age": RANDOM.normal(size=COUNT),
        "income": RANDOM.normal(size=COUNT),
    }
)


def check(nodes=NODES, **options):
    return graphaudit.check(EDGES, nodes, label_col="is_fraud", **options)


@pytest.fixture(scope="module")
def report():
    return graphaudit.report(EDGES, NODES, label_col="is_fraud")


def test_info_never_fails_in_any_format():
    result = check(strict=True)
    assert result.passed and {f["severity"] for f in result.to_dict()["findings"]} == {"info"}
    assert "::notice title=" in result.render("github") and "::warn" not in result.render("github")
    assert ",isolated-nodes,info," in result.render("csv")
    case = ElementTree.fromstring(result.render("junit")).find(".//*[@name='isolated-nodes']")
    assert [child.tag for child in case] == ["system-out"]


def test_text_leaves_out_the_rules_that_nobody_asked_for():
    result = check()
    assert {"drift", "requirement", "label-noise"} <= set(result.to_dict()["not_run"])
    text = " ".join(result.render().split())
    assert not any(word in text for word in ("drift", "require", "noise", "Remedy"))
    assert "Tested: leaks in 2 columns" in text and "Not tested: splits" in text
    assert "recorded after the outcome" in text


def test_a_skipped_column_withholds_the_reassurance():
    assert answer_checks(check(), None).verdict.startswith("No leak was found in 2 columns")
    answer = answer_checks(check(feature_cols="age"), None)
    assert "No leak" not in answer.in_full and "Not tested: 'income'" in answer.in_full


@pytest.mark.parametrize(("score", "is_stated"), [(1.0, True), (0.991, True), (0.98, False)])
def test_a_near_perfect_score_of_signal_comes_first(report, score, is_stated):
    estimates = {"chance": SimpleNamespace(value=0.5), "features": SimpleNamespace(value=score)}
    answer = answer_checks(report.check, replace(report.signal, estimates=estimates))
    assert answer.in_full.startswith("A score is near-perfect.") == is_stated
    assert ("No leak" in answer.in_full) != is_stated


def test_a_waiver_for_one_column_hides_no_other_leak():
    waiver = "[[waive]]\nrule = 'feature-leakage'\ncolumn = 'early'\nreason = 'known at signup'"
    Path("w.toml").write_text(waiver)
    nodes = NODES.assign(early=NODES["is_fraud"] * 3 + NODES["age"] / 100)
    assert check(nodes, config="w.toml").passed
    result = check(nodes.assign(late=nodes["early"] * 2), config="w.toml")
    levels = {f.columns: f.level for f in result.findings if f.rule == "feature-leakage"}
    assert levels == {("early",): "waived", ("late",): "error"}
    assert "::error" in result.render("github")
    Path("w.toml").write_text(waiver.replace("feature-leakage", "self-loops"))
    with pytest.raises(InputError, match="takes neither"):
        check(config="w.toml")


@pytest.mark.parametrize("spell", [int, "n{}".format])
def test_a_node_is_isolated_only_without_a_link_in_any_relation(spell):
    paths = {"calls": range(300), "texts": range(200, 390)}
    rows = [(spell(node), spell(node + 1), name) for name in paths for node in paths[name]]
    edges = pd.DataFrame(rows, columns=["source", "target", "type"])
    nodes = NODES.assign(id=NODES["id"].map(spell))
    result = graphaudit.check(edges, nodes, label_col="is_fraud", type_col="type")
    (finding,) = (f for f in result.findings if f.rule == "isolated-nodes")
    assert set(finding.nodes.tolist()) == set(map(spell, range(391, COUNT)))


def test_report_audits_a_clean_dataset_for_leaks_once(monkeypatch):
    calls, audit_columns = [], audit.audit_columns
    monkeypatch.setattr(
        audit, "audit_columns", lambda *given: calls.append(given) or audit_columns(*given)
    )
    graphaudit.report(EDGES, NODES, label_col="is_fraud")
    assert len(calls) == 1


def test_a_near_perfect_score_is_stated_although_a_leak_explains_it():
    answer = answer_checks(check(NODES.assign(copy=NODES["is_fraud"] * 2.5)), None)
    assert answer.verdict == "A score is near-perfect."
    assert "own features, suspected leaks included, removes 100%" in answer.in_full
    assert "Labels leak through a feature." in answer.in_full
