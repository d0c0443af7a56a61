from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support import planted
from support.graphs import write_folder

import graphaudit
from graphaudit.checks.rules import RULES
from graphaudit.sources import cache, registry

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


ELSEWHERE = {  # in test_settings.py, test_planted.py and the tests of leaks and of splits
    *("requirement", "drift", *planted.RULES, "split-coverage", "suspicious-feature"),
    *("relation-leakage", "neighbour-label-leakage", "near-perfect-score"),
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


def checked(edges=EDGES, labels=LABELS, split=SPLIT, options=None, **columns):
    """The labels follow the ids, which only `findings` leaves out."""
    folder = write_folder(
        "g", edges, labels, **columns, **({} if split is None else {"split": split})
    )
    return graphaudit.check(folder, **options or {})


def findings(*arguments, **keywords):
    return {
        finding.rule: finding
        for finding in checked(*arguments, **keywords).findings
        if finding.rule != "order-leakage"
    }


def test_a_clean_graph_breaks_no_rule():
    assert set(findings()) <= {"near-perfect-score"}  # nearly all its edges lie within a class
    assert set(PLANTED) == set(RULES) - ELSEWHERE


@pytest.mark.parametrize("rule", PLANTED)
def test_a_planted_defect_is_found(rule):
    finding = findings(**PLANTED[rule])[rule]
    properties = "isolated-nodes", "unlabelled-nodes", "misleading-homophily", "uninformative-graph"
    expected = "error" if rule in list(PLANTED)[:4] else "info" if rule in properties else "warning"
    assert finding.severity == expected
    assert finding.remedy and (
        finding.examples or rule in ("misleading-homophily", "uninformative-graph")
    )
    if rule in ("self-loops", "duplicate-edges", "isolated-nodes"):
        assert finding.examples == ("5",)


def among(keep, edges=EDGES, labels=LABELS, split=SPLIT):
    """The graph on the nodes of a mask."""
    edges = (keep.cumsum() - 1)[edges[keep[edges].all(axis=1)]]
    return {"edges": edges, "labels": labels[keep], "split": np.array(split)[keep]}


NUMBERS = np.arange(NODES)
REMEDIED = [
    (
        "twin-leakage",
        "keep one node",
        among((np.arange(360) < NODES) | (np.arange(360) % 4 == 0), **LEAKING),
    ),
    ("twin-leakage", "in one part", LEAKING | {"split": [*SPLIT, *SPLIT[:30].repeat(4)]}),
    ("split-overlap", "at most one", PLANTED["split-overlap"] | {"test_mask": SPLIT == "test"}),
    (
        "single-class",
        "label column",
        {"labels": 0 * LABELS, "team": LABELS, "options": {"label_col": "team"}},
    ),
    ("no-edges", "same ids", {"edges": EDGES}),
    ("tiny-class", "drop", among(NUMBERS > 0, **PLANTED["tiny-class"])),
    ("class-missing-from-train", "stratify", {"split": SPLIT}),
    ("self-loops", "remove", {"edges": more((5, 5))[:-1]}),
    ("duplicate-edges", "drop", {"edges": np.unique(more((5, 6)), axis=0)}),
    ("isolated-nodes", "drop", among(NUMBERS != 5, **PLANTED["isolated-nodes"])),
    ("unlabelled-nodes", "label them", {"labels": LABELS}),
    ("fragmented", "largest component", among(LABELS == 0, **PLANTED["fragmented"])),
    ("uninformative-graph", "belong to these edges", {"labels": LABELS}),
    ("split-shift", "stratify", {"split": SPLIT}),
]


@pytest.mark.parametrize(("rule", "words", "graph"), REMEDIED)
def test_a_remedy_clears_its_finding(rule, words, graph):
    assert words in findings(**PLANTED[rule])[rule].remedy
    result = checked(**graph)
    assert rule not in [*(finding.rule for finding in result.findings), *result.not_run]


@pytest.mark.parametrize("rule", [rule for rule in PLANTED if "waive" in RULES[rule].remedy])
def test_a_waiver_that_a_remedy_offers_lets_the_rule_pass(rule):
    Path("graphaudit.toml").write_text(
        f"strict = true\n[[waive]]\nrule = '{rule}'\nreason = 'meant'"
    )
    result = checked(**PLANTED[rule])
    assert [result.fails(f) for f in result.findings if f.rule == rule] == [False]


def test_every_remedy_is_tried():
    tried = {rule for rule, _, _ in REMEDIED} | {r for r in RULES if "waive" in RULES[r].remedy}
    assert set(RULES) - tried <= {*ELSEWHERE, "misleading-homophily"}  # its remedy changes no data
    for rule, options, remedy in (
        ("requirement", {"require": "classes == 4"}, {"require": "classes == 3"}),
        ("drift", {"baseline": "b.json"}, {"baseline": "b.json", "update_baseline": True}),
    ):
        graphaudit.check("cora", baseline="b.json", update_baseline=True)
        assert rule in findings(options=options)
        assert set(findings(options=remedy)) <= {"near-perfect-score"}
    assert set(findings(options={"baseline": "b.json"})) <= {"near-perfect-score"}


def test_an_inapplicable_rule_is_not_shown_as_passed():
    result = checked(split=None)
    unexamined = {
        "split-overlap",
        "class-missing-from-train",
        "split-shift",
        *ELSEWHERE,
    } - {"order-leakage", "relation-leakage", "near-perfect-score"}
    assert result.passed and set(result.to_dict()["not_run"]) == unexamined
    cases = ElementTree.fromstring(result.render("junit")).iter("testcase")
    assert {case.get("name") for case in cases if case.find("skipped") is not None} == unexamined
    for kind in ("text", "markdown", "html", "github"):
        assert "splits, as the graph has no splits" in " ".join(result.render(kind).split())
    assert {"tiny-class", "uninformative-graph"} < set(checked(labels=LABELS + 0.5).not_run)


def test_isolated_nodes_are_a_share_of_the_labelled_ones():
    labels = np.where((NUMBERS < 15) | (NUMBERS % 45 == 40), LABELS, -1)
    assert "5 of 20 labelled nodes (25%)" in findings(labels=labels)["isolated-nodes"].message


def test_twins_are_found_whichever_way_the_columns_run():
    noise = [(node, NODES + node) for node in range(120)]  # so that only one direction has twins
    edges = np.vstack([LEAKING["edges"], noise, [(NODES, NODES)]])
    for rows, kind in ((edges, "out-neighbours"), (edges[:, ::-1], "in-neighbours")):
        message = findings(**LEAKING | {"edges": rows})["twin-leakage"].message
        assert (
            message.startswith("120 labelled nodes (33%)")
            and kind in message
            and "30 of 90 test nodes" in message
        )


def test_twins_with_random_labels_and_leaves_on_a_hub_are_harmless():
    assert "twin-leakage" not in findings(**with_twins(RANDOM.integers(3, size=120)))
    leaves = more(*((NODES + leaf, 0) for leaf in range(200)))
    assert "twin-leakage" not in findings(leaves, np.append(LABELS, [0] * 200), None)


@pytest.mark.slow
def test_only_chameleon_and_squirrel_leak(mirror):
    names = [name for name in registry.names() if cache.is_available_offline(registry.card(name))]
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
