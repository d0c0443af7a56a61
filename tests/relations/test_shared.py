"""Shared neighbours and chains, against sparse products and published figures."""

import csv
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import sparse

import graphaudit
from graphaudit import limits

HAS_SPARK = find_spec("pyspark") and shutil.which("java")
NEEDS_SPARK = pytest.mark.skipif(not HAS_SPARK, reason="needs Spark")


def draw(seed, nodes=60, far=25, rows=200, classes=3):
    """With repeated rows, and unlabelled nodes."""
    rng = np.random.default_rng(seed)
    pairs = np.column_stack([rng.integers(nodes, size=rows), rng.zipf(1.3, rows) % far])
    return pairs, rng.integers(-1, classes, size=nodes)


def incidence(pairs, shape):
    return 1.0 * (sparse.csr_array((np.ones(len(pairs)), pairs.T), shape=shape).toarray() > 0)


def explicit(matrix, labels, projection="members", **options):
    """The measures of the graph that the projection describes, built in full."""
    matrix = matrix * (labels != -1)[:, None]
    sizes = matrix.sum(axis=0)
    weights = matrix / np.maximum(sizes - 1, 1) @ matrix.T
    weights = np.triu(weights if projection == "members" else weights > 0, 1)
    return graphaudit.stats(sparse.csr_array(weights), labels, weight_col="w", **options).measures


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["memory", "duckdb"])
@pytest.mark.parametrize(("seed", "nodes", "classes"), [(0, 60, 3), (1, 400, 2), (2, 400, 90)])
def test_members_match_the_product(seed, nodes, classes, engine, small_blocks):
    pairs, labels = draw(seed, nodes, nodes // 3, 3 * nodes, classes)
    found = graphaudit.stats(pairs, labels, via="device", engine=engine)
    assert found.measures == pytest.approx(explicit(incidence(pairs, (nodes, nodes)), labels))
    assert found.edges == len(np.unique(pairs, axis=0)) == found.rows - found.duplicate_rows
    in_memory = graphaudit.relations(pairs, labels, via="device").to_dict()["relations"]
    (row,) = graphaudit.relations(pairs, labels, via="device", engine=engine)
    assert row.to_dict()["hubs"] == in_memory[0]["hubs"]
    assert row.to_dict()["chance"]["h_adj"] == pytest.approx(in_memory[0]["chance"]["h_adj"])


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_a_regression_target_over_shared_neighbours(engine):
    pairs, labels = draw(3)
    values = np.where(labels < 0, np.nan, np.random.default_rng(0).normal(size=60))
    expected = explicit(incidence(pairs, (60, 25)) * (labels >= 0)[:, None], values)
    assert graphaudit.stats(pairs, values, via="x", engine=engine).measures == pytest.approx(
        expected
    )


def test_pairs_and_self_pairs_match_the_product():
    pairs, labels = draw(4)
    matrix = incidence(pairs, (60, 25))
    found = graphaudit.stats(sparse.csr_array(matrix), labels, via="x", projection="pairs")
    assert found.measures == pytest.approx(explicit(matrix, labels, "pairs"))
    classes = np.eye(3)[labels] * (labels >= 0)[:, None]
    table = classes.T @ (matrix @ matrix.T > 0) @ classes
    shares = table.sum(axis=0) / table.sum()
    h_adj = (table.trace() / table.sum() - shares @ shares) / (1 - shares @ shares)
    published = graphaudit.relations(pairs, labels, via="x", as_published=True)
    assert published.h2_index == pytest.approx(1 - h_adj)


def chain_card():
    (writes, labels), (appears, _) = draw(5), draw(6, 25, 6, 30)
    pd.DataFrame(writes, columns=["author", "paper"]).to_csv("writes.csv", index=False)
    pd.DataFrame(appears[:, ::-1], columns=["venue", "paper"]).to_parquet("venues.parquet")
    pd.DataFrame({"id": range(60), "label": labels}).to_csv("authors.csv", index=False)
    relations = {
        "writes": {"edges": "writes.csv", "to": "paper"},
        "has": {"edges": "venues.parquet", "from": "venue", "to": "paper"},
    }
    card = {"labels": "authors.csv", "node_type": "author", "relations": relations}
    Path("g.yaml").write_text(yaml.safe_dump(card))
    first = incidence(writes, (60, 25))
    return {
        "author-paper-author": explicit(first, labels),
        "author-paper-venue-paper-author": explicit(
            first @ incidence(appears, (25, 6)) > 0, labels
        ),
    }


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "engine",
    [
        "memory",
        "duckdb",
        pytest.param("spark", marks=[pytest.mark.slow, NEEDS_SPARK]),
    ],
)
def test_chains_match_the_product(engine):
    expected = chain_card()
    found = {row.path: row.measures for row in graphaudit.relations("g.yaml", engine=engine)}
    assert found == {path: pytest.approx(measures) for path, measures in expected.items()}


def test_a_loaded_graph_keeps_its_relations():
    expected, graph = chain_card(), graphaudit.load("g.yaml")
    for source in (graph, "g.yaml"):
        found = graphaudit.stats(source, relation="writes,has").measures
        assert found == pytest.approx(expected["author-paper-venue-paper-author"])
        assert graphaudit.stats(source).origin.relation == "writes"


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_limits(engine, cli, monkeypatch):
    chain_card()
    monkeypatch.setattr(limits, "CHAIN_ROWS", 10)
    monkeypatch.setattr(limits, "PROJECTED_PAIRS", 10)
    outcome = cli("relations", "g.yaml", "--engine", engine)
    assert outcome.code == 0 and "It is left out" in " ".join((outcome.out + outcome.err).split())
    assert cli("stats", "g.yaml", "--relation", "writes,has", "--engine", engine).refused("limit")
    assert cli("stats", "g.yaml", "--projection", "pairs").refused("over the limit")


def test_refusals(cli):
    chain_card()
    assert cli("directed", "g.yaml").refused("needs edges", "direct edges")
    assert cli("stats", "g.yaml", "--full").refused("needs edges", "--projection pairs")
    assert cli("stats", "g.yaml", "--projection", "pairs", "--engine", "duckdb").refused("memory")
    assert cli("stats", "g.yaml", "--relation", "write").refused("did you mean writes")
    assert cli("stats", "g.yaml", "--relation", "has").refused("no endpoint of the type 'author'")


def test_one_device_with_every_user_is_named_and_drowns_no_ring():
    users = np.arange(50_000)
    pairs = np.column_stack([np.tile(users, 2), np.append(users // 5 + 1, 0 * users)])
    (row,) = graphaudit.relations(pairs, users // 5 % 2, via="device")
    assert row.hubs == (("0", 0.5),) and row.measures["h_adj"] == pytest.approx(0.5, abs=1e-3)


def families(rng, nodes):
    users = np.arange(nodes)
    yield users, rng.integers(6, size=nodes)  # a few large cliques
    yield np.tile(users, 3), np.concatenate([users // 4 + at * nodes for at in range(3)])  # copies
    yield rng.integers(nodes, size=2 * nodes), rng.zipf(1.5, 2 * nodes)  # hubs among far nodes
    yield rng.zipf(1.4, 2 * nodes) % nodes, rng.integers(nodes // 2, size=2 * nodes)


@pytest.mark.parametrize("nodes", [120, 1500])
@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.95, 0.05), (0.2,) * 5])
def test_shuffled_labels_are_not_beyond_chance(nodes, shares):
    rng, verdicts = np.random.default_rng(0), []
    for ends in families(rng, nodes):
        for _ in range(15):
            labels = rng.choice(len(shares), nodes, p=shares)
            verdicts += [
                row.beyond_chance for row in graphaudit.relations(np.array(ends).T, labels, via="x")
            ]
    assert sum(verdicts) <= 3


def test_many_useless_relations_give_nothing_to_build_on_and_a_pattern_ranks_first():
    rng, said = np.random.default_rng(0), 0
    edges = pd.DataFrame(rng.integers(300, size=(3000, 2)), columns=["src", "dst"])
    edges["kind"] = np.arange(3000) % 15
    for _ in range(20):
        said += (
            "Build on"
            in graphaudit.relations(edges, rng.integers(2, size=300), type_col="kind").conclusion
        )
    assert said <= 1
    edges.loc[edges.kind == 7, "dst"] = edges.src ^ 1
    found = graphaudit.relations(edges, np.arange(300) % 2, type_col="kind")
    assert found.conclusion.startswith("Build on '7'.") and found.rows[0].measures["h_adj"] == -1


def test_the_reference_values(mirror):
    with (mirror.parents[1] / "reference/computed-relations.csv").open() as file:
        for row in csv.DictReader(file):
            name, path, projection, edges = (row.pop(key) for key in list(row)[:4])
            found = graphaudit.stats(name, relation=path.split("-")[1], projection=projection)
            assert found.origin.route == path and edges in ("", str(found.edges))
            assert {key: found[key] for key in row} == pytest.approx(
                {key: float(value) for key, value in row.items()}, abs=1e-7
            )
