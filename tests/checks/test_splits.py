from types import SimpleNamespace

import numpy as np
import pytest
from support.graphs import PATH, PATH_LABELS, random_graph

import graphaudit
from graphaudit.checks import splits as rules
from graphaudit.checks.evidence import NotRun
from graphaudit.engines.memory.engine import MemoryEngine

RULES = {"split-overlap", "class-missing-from-train", "split-shift"}


def run(rule, labels, splits):
    engine = MemoryEngine(graphaudit.load(PATH, labels, splits=splits))
    settings = SimpleNamespace(thresholds=SimpleNamespace(split_shift=0.1))
    return list(rule(SimpleNamespace(engine=engine, settings=settings)))


def faulty():
    edges, labels, _ = random_graph(0, nodes=300, rows=900)
    train = np.array([labels < 2, labels < 3])
    test = ~train
    test[1, :9] = True
    return edges, labels, {"train": train, "test": test}


def test_duckdb_finds_what_memory_does(small_blocks):
    edges, labels, splits = faulty()
    memory, sql = (
        graphaudit.check(edges, labels, splits=splits, engine=engine).findings
        for engine in ("memory", "duckdb")
    )
    found = [finding for finding in sql if finding.rule in RULES]
    assert found == [finding for finding in memory if finding.rule in RULES] and len(found) == 3
    assert found[1].message.endswith("In all, 2 splits have a class with no training node.")


@pytest.mark.parametrize(
    ("rule", "labels", "splits", "reason"),
    [
        (rules.overlap, PATH_LABELS, None, "no splits"),
        (rules.shift, PATH_LABELS, None, "no splits"),
        (rules.class_missing_from_train, PATH_LABELS, None, "no splits"),
        (rules.overlap, PATH_LABELS, {"train": [0, 2]}, "two of"),
        (rules.shift, PATH_LABELS, {"train": [0, 2], "valid": [3]}, "both train and test"),
        (rules.class_missing_from_train, [0.5, 1, 2, 3], {"train": [0]}, "no classes"),
    ],
)
def test_an_inapplicable_rule_is_not_run(rule, labels, splits, reason):
    with pytest.raises(NotRun, match=reason):
        run(rule, labels, splits)


def test_split_shift_survives_shuffled_labels():
    random = np.random.default_rng(0)
    labels = np.concatenate([np.arange(2, 12), np.arange(390) % 2])
    test = np.array([random.permutation(400) < 10 for _ in range(50)])
    splits = {"train": ~test, "test": test}
    false = sum(bool(run(rules.shift, random.permutation(labels), splits)) for _ in range(100))
    assert false <= 5
    test[7] = (labels == 0) & (np.arange(400) < 90)
    assert "split 8 of 50" in run(rules.shift, labels, {"train": ~test, "test": test})[0].message
