import numpy as np
import pytest
from support.graphs import write_folder

import graphaudit
from graphaudit.checks.rules import RULES
from graphaudit.sources import registry, store

NODES = 240
LABELS = np.arange(NODES) // 80
EDGES = np.array([(node, (node + step) % NODES) for node in range(NODES) for step in (1, 2, 3)])
SPLIT = np.array(["train", "train", "valid", "test"] * 60)
RANDOM = np.random.default_rng(0)


def more(*rows):
    return np.vstack([EDGES, rows])


def with_twins(labels):
    """120 new nodes in groups of four, each group pointing to the same three nodes."""
    twins = [(NODES + twin, 8 * (twin // 4) + step) for twin in range(120) for step in (0, 2, 4)]
    return {
        "edges": more(*twins),
        "labels": np.append(LABELS, labels),
        "split": [*SPLIT, *SPLIT[:120]],
    }


LEAKING = with_twins(np.arange(120) // 40)
PLANTED = {
    "twin-leakage": LEAKING,
    "split-overlap": {
        "split": None,
        "train_mask": SPLIT == "train",
        "test_mask": (SPLIT == "test") | (np.arange(NODES) == 0),
    },
    "single-class": {"labels": 0 * LABELS},
    "no-edges": {"edges": np.empty((0, 2), int)},
    "tiny-class": {"labels": np.append(3, LABELS[1:])},
    "class-missing-from-train": {"split": np.where(LABELS == 2, "test", SPLIT)},
    "self-loops": {"edges": more((5, 5))},
    "duplicate-edges": {"edges": more((5, 6))},
    "isolated-nodes": {"edges": EDGES[(EDGES != 5).all(1)]},
    "unlabelled-nodes": {"labels": np.append(-1, LABELS[1:])},
    "fragmented": {"edges": EDGES[LABELS[EDGES[:, 0]] == LABELS[EDGES[:, 1]]]},
    "misleading-homophily": {"labels": np.arange(NODES) % 10 == 0},
    "uninformative-graph": {"labels": RANDOM.permutation(LABELS)},
    "split-shift": {"split": np.where(np.arange(NODES) % 80 < 10 + 30 * LABELS, "train", "test")},
}


def findings(edges=EDGES, labels=LABELS, split=SPLIT, **columns):
    folder = write_folder(
        "g", edges, labels, **columns, **({} if split is None else {"split": split})
    )
    return {finding.rule: finding for finding in graphaudit.check(folder).findings}


def test_a_sound_graph_breaks_no_rule():
    assert findings() == {}
    assert set(PLANTED) == set(RULES) - {"requirement", "drift"}  # those two: test_settings.py


@pytest.mark.parametrize("rule", PLANTED)
def test_a_planted_defect_is_found(rule):
    finding = findings(**PLANTED[rule])[rule]
    assert finding.severity == ("error" if rule in list(PLANTED)[:4] else "warning")
    assert finding.remedy and (
        finding.examples or rule in ("misleading-homophily", "uninformative-graph")
    )
    if rule in ("self-loops", "duplicate-edges", "isolated-nodes"):
        assert finding.examples == ("5",)


def test_twins_are_found_whichever_way_the_columns_run():
    noise = [(node, NODES + node) for node in range(120)]  # so that only one direction has twins
    edges = np.vstack([LEAKING["edges"], noise, [(NODES, NODES)]])
    for rows, kind in ((edges, "out-neighbours"), (edges[:, ::-1], "in-neighbours")):
        message = findings(**LEAKING | {"edges": rows})["twin-leakage"].message
        assert (
            message.startswith("120 nodes (33%)")
            and kind in message
            and "answers 30 of 90 test" in message
        )


def test_twins_with_random_labels_and_leaves_on_a_hub_are_harmless():
    assert "twin-leakage" not in findings(**with_twins(RANDOM.integers(3, size=120)))
    leaves = more(*((NODES + leaf, 0) for leaf in range(200)))
    assert "twin-leakage" not in findings(leaves, np.append(LABELS, [0] * 200), None)


def test_only_chameleon_and_squirrel_leak(mirror):
    names = [name for name in registry.names() if store.at_hand(registry.card(name))]
    results = {
        result.name: result
        for result in graphaudit.check_table([*names, *(mirror.parent / "derived").iterdir()])
    }
    assert len(results) == len(names) + 3
    assert {name for name, result in results.items() if not result.passed} == {
        "chameleon",
        "squirrel",
    }
    assert (
        results["squirrel"].findings[0].rule
        == results["chameleon"].findings[0].rule
        == "twin-leakage"
    )
    assert "'1' has 1" in results["texas"].findings[0].message


def test_cora_passes_even_strictly():
    assert graphaudit.check("cora", strict=True).passed


def test_a_regression_target_does_not_slip_through():
    assert (
        "--bins"
        in findings(**LEAKING | {"labels": LEAKING["labels"] + 0.5})["twin-leakage"].message
    )
    assert "single-class" in findings(labels=0 * LABELS + 0.5)
    assert findings(labels=LABELS + 0.5) == {}
