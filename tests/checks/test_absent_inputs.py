"""What the commands say about feature rows, features and splits that are absent."""

from pathlib import Path

import numpy as np
import pytest
from support.graphs import PATH, PATH_LABELS, write_folder, write_rows

import graphaudit

NOTE = "30 of the 100 labelled nodes have no feature row."


def with_feature_rows(nodes):
    """Write a graph of 110 nodes, of which the first 100 are labelled."""
    random = np.random.default_rng(0)
    write_folder("g", random.integers(110, size=(400, 2)), [0, 1] * 50 + [""] * 10)
    rows = [[node, *random.normal(size=2)] for node in reversed(range(nodes))]
    write_rows(Path("g/features.csv"), rows, ["id", "a", "b"])
    return "g"


def test_check_warns_of_labelled_nodes_without_a_feature_row():
    def messages(source):
        findings = graphaudit.check(source).findings
        return [finding.message for finding in findings if finding.rule == "bad-features"]

    assert NOTE in messages(with_feature_rows(70))[0]
    assert not messages(with_feature_rows(100))


@pytest.mark.parametrize(
    "command", ["signal", "suspects", pytest.param("probe", marks=pytest.mark.slow)]
)
def test_models_count_the_labelled_nodes_without_a_feature_row(command):
    options = {}
    if command == "probe":
        pytest.importorskip("torch_geometric")
        options = {"models": "MLP", "steps": 1, "runs": 1}
    run = getattr(graphaudit, command)
    assert NOTE in " ".join(run(with_feature_rows(70), **options).notes)
    assert "no feature row" not in " ".join(run(with_feature_rows(100), **options).notes)


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_check_suggests_an_option_only_if_a_file_was_passed_over(engine):
    write_folder("g", PATH, PATH_LABELS)
    assert "FILE" not in str(graphaudit.check("g", engine=engine).not_run)
    Path("g/partition_2026.csv").write_text("id,set\n0,train\n1,val\n2,test\n")
    reasons = graphaudit.check("g", engine=engine).not_run
    assert "--splits FILE" in reasons["split-overlap"]
    assert "--features FILE" in reasons["bad-features"]
