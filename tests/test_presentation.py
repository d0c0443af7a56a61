"""Row order, column order, names, the file format and the engine change no value and no verdict."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support.presentations import PRESENTATIONS, dataset, on_duckdb, saved

import graphaudit

DATASETS = {
    "two classes, with a split": {"seed": 1, "classes": 2, "with_split": True},
    "four classes, with a split": {"seed": 2, "classes": 4, "with_split": True},
    "three classes, no split": {"seed": 3, "classes": 3, "with_split": False},
}
WITH_FEATURES = {"feature_cols": "rest"}


def stats(source, options, tables):
    result = graphaudit.stats(source, **options).to_dict()
    return {key: result[key] for key in ("nodes", "edges", "classes", "measures", "chance")}


def full_stats(source, options, tables):
    values = graphaudit.stats(source, full=True, **WITH_FEATURES, **options).to_dict()["full"]
    return {key: value for key, value in values.items() if isinstance(value, int | float)}


def directed(source, options, tables):
    result = graphaudit.directed(source, **options)
    values = result.to_dict()
    return {"gain": result.verdict.gain, **{key: values[key] for key in ("published", "strict")}}


def long_walks(source, options, tables):
    return graphaudit.directed(source, hops=3, **options).to_dict()["published"]


def check(source, options, tables):
    result = graphaudit.check(source, **WITH_FEATURES, **options)
    findings = {finding.rule: [finding.severity, finding.count] for finding in result.findings}
    return {"passed": result.passed, "findings": findings, "not_run": sorted(result.not_run)}


def signal(source, options, tables):
    result = graphaudit.signal(source, **WITH_FEATURES, **options)
    verdicts = {"graph": result.graph_helps, "direction": result.direction_helps}
    return {**verdicts, "scores": result.scores, "interval": result.gain_interval}


def suspects(source, options, tables):
    result = graphaudit.suspects(source, **WITH_FEATURES, **options)
    ids, classes = tables.original_ids, tables.original_classes
    named = {
        ids.get(str(node.id), node.id): [classes.get(node.suggested, node.suggested), node.score]
        for node in result
    }
    return {"can_tell": result.can_tell, "share": result.estimated_share, "suspects": named}


def fix(source, options, tables):
    result = graphaudit.fix(source, dry_run=True, **WITH_FEATURES, **options).to_dict()
    return {change["rule"]: change["count"] for change in result["changes"]}


def flattened(value, path=""):
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        return {path: value}
    parts = (flattened(item, f"{path}/{key}") for key, item in value.items())
    return {key: item for part in parts for key, item in part.items()}


def result_of(command, tables, folder):
    return flattened(command(*saved(tables, folder), tables))


@cache
def reference(command, name):
    return result_of(command, dataset(**DATASETS[name]), "reference")


def assert_unchanged(command, name, present):
    tables = present(dataset(**DATASETS[name]), np.random.default_rng(0))
    expected = reference(command, name)
    assert expected
    assert result_of(command, tables, "presented") == pytest.approx(expected, abs=1e-5)


CASES = [
    pytest.param(command, name, present, id=f"{command.__name__}: {name}, {presentation}")
    for command in (stats, full_stats, directed, long_walks, check, signal, suspects, fix)
    for name in DATASETS
    for presentation, present in PRESENTATIONS.items()
    # Random splits are drawn from the hashed ids, so other ids are another draw.
    if not (command is signal and presentation == "renamed ids" and name.endswith("no split"))
    # So are the random signs behind the chance levels of long walks.
    if not (command is long_walks and presentation == "renamed ids")
    # Formats differ only in how they are read, so one dataset is enough for them.
    if " " in presentation or name.startswith("two")
]


@pytest.mark.parametrize(("command", "name", "present"), CASES)
def test_presentation_does_not_change_a_result(command, name, present):
    assert_unchanged(command, name, present)


@pytest.mark.parametrize("name", DATASETS)
@pytest.mark.parametrize("command", [stats, directed, check])
def test_the_engine_does_not_change_a_result(command, name):
    assert_unchanged(command, name, on_duckdb)


@pytest.mark.parametrize("presentation", ["shuffled rows", "renamed classes"])
def test_a_noisy_leak_gets_one_score(presentation):
    """The score of a noisy copy of the label depends on how the sample is halved."""
    tables, random = dataset(4, classes=3, with_split=False), np.random.default_rng(0)
    codes = tables.nodes["label"].factorize()[0]
    copy = np.where(random.random(len(codes)) < 0.04, random.permutation(codes), codes)
    tables = replace(tables, nodes=tables.nodes.assign(copy=copy + random.random(len(codes))))

    def messages(tables, folder):
        source, options = saved(tables, folder)
        findings = graphaudit.check(source, **WITH_FEATURES, **options).findings
        return [finding.message for finding in findings if finding.rule == "feature-leakage"]

    expected = messages(tables, "reference")
    assert expected and messages(PRESENTATIONS[presentation](tables, random), "other") == expected
