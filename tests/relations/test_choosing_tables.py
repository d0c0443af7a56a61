"""What the label and the relation settle in a folder, and what must still be asked."""

import itertools
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphaudit
from graphaudit.errors import AmbiguousError

ROWS = 120
IDS = np.arange(1, ROWS + 1)
GROUP = np.random.default_rng(0).integers(1, 25, size=ROWS)


def write(**tables):
    Path("data").mkdir(exist_ok=True)
    for name, columns in tables.items():
        pd.DataFrame(columns).to_csv(f"data/{name}.csv", index=False)


STORES = {"store_id": IDS, "manager_id": GROUP, "label": GROUP % 3}


def test_a_stores_manager_is_not_taken_for_a_store(cli):
    write(stores=STORES)
    assert cli("stats", "data/stores.csv").refused("'manager_id'", "--via manager", "--exact-ids")
    shared = {"source_col": "store_id", "target_col": "manager_id", "via": "manager"}
    for relation in (None, "manager_id"):
        result = graphaudit.stats("data/stores.csv", "data/stores.csv", relation=relation, **shared)
        assert result["h_adj"] == pytest.approx(1)
    assert graphaudit.stats("data/stores.csv", exact_ids=True)["h_adj"] < 0.5


@pytest.mark.parametrize("layout", ["frame", "folder", "link table"])
def test_managers_of_stores_are_asked_about_in_any_layout(layout):
    source = "data"
    if layout == "frame":
        source = pd.DataFrame(STORES).rename(columns={"store_id": "id"})
    elif layout == "folder":
        write(stores=STORES, rates={"currency": ["EUR", "GBP"], "rate": [1.1, 1.3]})
    else:
        write(
            stores={"store_id": IDS, "label": GROUP % 3},
            managed={"store_id": IDS.repeat(2), "manager_id": np.tile(GROUP, 2)},
        )
    with pytest.raises(AmbiguousError, match="numbers of its own"):
        graphaudit.stats(source)


def test_a_doubtful_column_does_not_stop_the_other_relations():
    edges = pd.DataFrame({"source": IDS[:-1], "target": IDS[1:]})
    assert [row.name for row in graphaudit.relations(edges, pd.DataFrame(STORES))] == ["edges"]


def test_the_entity_table_comes_before_its_staging_copy():
    orders = {"order_id": IDS, "customer_id": GROUP, "status": GROUP % 3}
    write(orders=orders, stg_orders=orders | {"status": IDS % 3})
    result = graphaudit.stats("data", label_col="status", relation="customer_id")
    assert result["h_adj"] == pytest.approx(1)


@pytest.mark.parametrize("relation", ["entries", "town_id"])
def test_the_relation_chooses_among_label_tables(relation):
    write(
        drivers={"driver_id": IDS, "town_id": GROUP, "nation": GROUP % 3},
        teams={"team_id": IDS, "nation": IDS % 3},
        entries={"driver_id": IDS, "race_id": GROUP},
    )
    result = graphaudit.stats("data", label_col="nation", relation=relation)
    assert result["h_adj"] == pytest.approx(1)


def test_the_relation_names_a_headerless_file_with_nulls():
    rng = np.random.default_rng(0)
    routes = [pair for pair in rng.choice(IDS, (300, 2)).tolist() if pair[0] != pair[1]]
    Path("data").mkdir()
    for name, rows in {
        "airports": [(node, "abc"[node % 3]) for node in IDS],
        "routes": [(1, r"\N"), *routes, (r"\N", 2)],
        "trains": rng.choice(IDS, (300, 2)),
    }.items():
        Path(f"data/{name}.dat").write_text("".join(f"{a},{b}\n" for a, b in rows))
    graph = nx.Graph(routes)
    nx.set_node_attributes(graph, {node: node % 3 for node in graph}, "label")
    result = graphaudit.stats("data", "data/airports.dat", relation="routes")
    assert result["h_adj"] == pytest.approx(nx.attribute_assortativity_coefficient(graph, "label"))
    assert result["nodes"] == ROWS


def test_label_sets_over_shared_neighbours_match_the_listed_pairs():
    rng = np.random.default_rng(0)
    labels = (rng.random((40, 11)) < 0.3).astype(int)
    labels[:3] = 0
    memberships = np.unique(rng.integers((40, 12), size=(90, 2)), axis=0)
    pairs, weights = [], []
    for shared in range(12):
        members = [node for node, other in memberships if other == shared and labels[node].any()]
        for pair in itertools.permutations(members, 2):
            pairs.append(pair)
            weights.append(1 / (len(members) - 1))
    first, second = labels[np.array(pairs).T]
    p, b = (np.average(values, 0, weights) for values in (first, first * second))
    result = graphaudit.stats(memberships, labels, via="actor")
    assert result["h_adj"] == pytest.approx((b - p**2).sum() / (p * (1 - p)).sum())
    assert result["h_jaccard"] is None and "--projection pairs" in result.undefined["h_jaccard"]


def test_a_loaded_graph_keeps_the_columns_for_the_jobs_that_take_them():
    edges = pd.DataFrame({"source": IDS[:-1], "target": IDS[1:]})
    nodes = pd.DataFrame({"id": IDS, "household_id": GROUP, "label": GROUP % 3})
    graph = graphaudit.load(edges, nodes)
    assert len(graph.edges) == ROWS - 1
    assert str(graphaudit.signal(graph)) == str(graphaudit.signal(edges, nodes))
    assert graphaudit.stats(graph).measures == graphaudit.stats(edges, nodes).measures
    assert graphaudit.stats(graph, relation="household_id")["h_adj"] == pytest.approx(1)


def test_a_description_is_not_named_as_an_unreadable_table():
    write(nodes={"id": IDS, "label": GROUP % 3}, links={"source": IDS[:-1], "target": IDS[1:]})
    prose = "nodes: 20,000 (1803 fraud nodes)\ntransactions: 120,558\npatterns: 200 cycles\n"
    Path("data/metadata.txt").write_text(prose)
    assert "could not be read" not in " ".join(str(graphaudit.stats("data")).split())


def test_a_damaged_link_table_is_named_as_the_cause(cli):
    write(
        customers={"customer_id": IDS, "country": GROUP % 3},
        orders={"order_id": IDS, "customer_id": GROUP, "shop_id": IDS % 7},
        shops={"shop_id": range(7), "town": list("abcdefg")},
    )
    with Path("data/orders.csv").open("a") as file:
        file.write("121,1,2,3\n122,1,2\n")
    refusal = cli("stats", "data", "--labels", "data/customers.csv", "--label-col", "country")
    assert refusal.refused("orders.csv, line 122") and "No two files" not in refusal.err


@pytest.mark.filterwarnings("error")
def test_an_empty_wide_table_gives_no_warning():
    write(
        nodes={"id": IDS, "label": GROUP % 3},
        links={"source": IDS[:-1], "target": IDS[1:]},
        archive={f"field{number}": [] for number in range(14)},
    )
    assert graphaudit.stats("data")["edges"] == ROWS - 1


def test_a_headerless_column_that_reaches_few_nodes_is_not_offered():
    rng = np.random.default_rng(0)
    airlines, endpoints = rng.integers(1, 40, 400), rng.choice(IDS, (2, 400))
    pd.DataFrame(zip(["x"] * 400, airlines, *endpoints, strict=True)).to_csv(
        "routes.dat", header=False, index=False
    )
    write(airports={"id": IDS, "label": GROUP % 3})
    with pytest.raises(AmbiguousError) as refusal:
        graphaudit.stats("routes.dat", "data/airports.csv")
    (choice,) = refusal.value.choices
    assert "--source-col 3 --target-col 4" in choice
