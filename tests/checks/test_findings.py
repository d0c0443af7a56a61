"""A finding carries all its nodes or rows, and they are the same on every engine."""

import pytest

import graphaudit

TWINS = [range(100, 112), range(112, 124), range(124, 132)]


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize("spell", [int, "n{}".format])
def test_nodes_rows_and_groups(engine, spell):
    edges = [(node, node + 1) for node in range(99)]
    for at, group in enumerate(TWINS):
        edges += [(twin, 10 * at + step) for twin in reversed(group) for step in (0, 3, 6)]
    edges += [(8, 7)] * 3 + [(7, 8), (9, 9), (10, 10)] + [(0, node) for node in range(200, 208)]
    labels = {node: node % 3 for node in range(100)} | dict.fromkeys(range(300, 330), 0)
    labels |= {twin: at for at, group in enumerate(TWINS) for twin in group}
    result = graphaudit.check(
        [(spell(one), spell(other)) for one, other in edges],
        {spell(node): label for node, label in labels.items()},
        engine=engine,
    )
    found = {finding.rule: finding for finding in result.findings}

    def pairs(rule):
        rows = found[rule].rows
        return sorted(zip(rows.source.tolist(), rows.target.tolist(), strict=True))

    assert pairs("duplicate-edges") == [(spell(7), spell(8)), *[(spell(8), spell(7))] * 2]
    assert found["self-loops"].examples == (str(spell(9)), str(spell(10)))
    assert set(found["unlabelled-nodes"].nodes.tolist()) == set(map(spell, range(200, 208)))
    for rule in ("isolated-nodes", "fragmented"):
        assert set(found[rule].nodes.tolist()) == set(map(spell, range(300, 330)))
        assert found[rule].to_dict()["count"] == 30
    twins = found["twin-leakage"]
    groups = dict(zip(twins.nodes.tolist(), twins.groups.tolist(), strict=True))
    assert groups == {spell(twin): at for at, group in enumerate(TWINS) for twin in group}
    assert twins.examples == tuple(str(spell(node)) for node in range(100, 105))
