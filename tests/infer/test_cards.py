"""Inference returns a Card, and loading follows it without guessing."""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from msgspec import structs

import graphaudit
from graphaudit.build.load import load
from graphaudit.errors import AmbiguousError
from graphaudit.infer import profiles
from graphaudit.infer.cards import infer
from graphaudit.model.card import (
    BlankKeys,
    DelimitedText,
    EdgeArray,
    GraphTable,
    NodeArrays,
    RowSelection,
    TimeColumn,
)
from graphaudit.options import ReadOptions
from graphaudit.readers.files import local_file
from graphaudit.readers.inputs import Input
from graphaudit.sources.cards import card_text
from graphaudit.sources.locating import locate
from graphaudit.sources.resolving import resolve

NODES = 30
RING = [(node, (node + 1) % NODES) for node in range(NODES)]
CLASSES = ["red", "green", "blue"] * (NODES // 3)


def card_of(source, labels=None, **options):
    source = resolve(source, {"labels": labels}, ReadOptions.parse(options))
    return infer(locate(source), source.all_options)


def write(path, header, rows, delimiter=","):
    lines = ([header] if header else []) + [delimiter.join(map(str, row)) for row in rows]
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("\n".join(lines) + "\n")


def unusual_names():
    rows = [(0.5, f"p{source}", f"p{target}") for source, target in RING]
    write("data/follows.csv", "strength;follower;followed", rows, ";")
    write("data/people.csv", "team,person", [(CLASSES[n], f"p{n}") for n in range(NODES)])
    Path("data/notes.md").write_text("Collected by hand.\n")
    return card_of("data", label_col="team")


def counts_and_rows_from_one():
    write("edges.txt", f"{NODES + 1} {NODES}", [(a + 1, b + 1) for a, b in RING], " ")
    write("labels.txt", None, [[label] for label in [*CLASSES, "red"]])
    return card_of("edges.txt", "labels.txt", first_id=1)


def shop():
    write("shop/users.csv", "user_id,label", [(f"u{n}", CLASSES[n]) for n in range(NODES)])
    rows = [(f"u{n % NODES}", f"d{n % 7}", "2025-01-31") for n in range(2 * NODES)]
    write("shop/logins.csv", "user_id,device_id,day", [*rows, ("u0", "", "2025-02-01")])
    return card_of("shop")


def typed_and_dated():
    rows = [(a, b, ("call", "text")[a % 2], 20250101 + a) for a, b in RING]
    write("edges.csv", "src,dst,channel,day", rows)
    write("labels.csv", "id,label", enumerate(CLASSES))
    return card_of("edges.csv", "labels.csv", type_col="channel", time_col="day", since="20250111")


def named_arrays():
    np.savez("graph.npz", edge_index=np.array(RING).T, y=np.arange(NODES) % 3, x=np.eye(NODES))
    return card_of("graph.npz")


def graph_file():
    graph = nx.cycle_graph(NODES)
    nx.set_node_attributes(graph, dict(enumerate(CLASSES)), "club")
    nx.write_graphml(graph, "graph.graphml")
    return card_of("graph.graphml")


def indicator_columns():
    write("edges.csv", "src,dst", RING)
    write("labels.csv", "id,art,law,pop", [(n, n % 2, 1, int(n > 9)) for n in range(NODES)])
    return card_of("edges.csv", "labels.csv")


CASES = [
    unusual_names,
    counts_and_rows_from_one,
    shop,
    typed_and_dated,
    named_arrays,
    graph_file,
    indicator_columns,
]


def test_files_and_columns_are_found_by_their_values():
    card = unusual_names()
    edges = card.edges["edges"]
    assert card.origin.files == {"edges": "data/follows.csv", "labels": "data/people.csv"}
    assert card.origin.passed_over == ("notes.md",)
    assert edges.format == DelimitedText(first_line="names", delimiter=";", quotes=True)
    assert (edges.source, edges.target, edges.weight) == (1, 2, None)
    assert (card.nodes.id, card.nodes.label, card.nodes.node_type) == (1, 0, "person")


def test_a_line_of_counts_and_labels_by_row():
    card = counts_and_rows_from_one()
    assert card.edges["edges"].format == DelimitedText(
        first_line="counts", delimiter=" ", quotes=True
    )
    assert (card.nodes.id, card.nodes.first_id) == (None, 1)


def test_a_foreign_key_is_a_relation_between_two_types():
    (name, logins), *others = shop().edges.items()
    assert (name, logins.source_type, logins.target_type, others) == (
        "logins",
        "user",
        "device",
        [],
    )
    assert logins.blank_keys == BlankKeys(ambiguous_words=("ask", "ask"))


def test_a_type_column_gives_relations_and_a_window_is_in_seconds():
    calls, texts = typed_and_dated().edges.values()
    assert calls.selection == RowSelection(position=2, value="call", rows=15)
    assert texts.selection == RowSelection(position=2, value="text", rows=15)
    since = np.datetime64("2025-01-11", "s").astype(float)
    assert calls.time == TimeColumn(position=3, format="compact date", window=(since, np.inf))


def test_named_arrays_and_graph_attributes():
    card = named_arrays()
    assert card.edges["edges"].format == EdgeArray(key="edge_index")
    assert card.nodes.format == NodeArrays(keys=("y", "x"))
    card = graph_file()
    assert (card.nodes.format, card.nodes.id, card.nodes.label) == (GraphTable(part="nodes"), 0, 1)
    assert card.edges["edges"].lists_nodes
    assert card.origin.directed is False


def test_columns_of_zeros_and_ones_are_a_multilabel_target():
    nodes = indicator_columns().nodes
    assert (nodes.indicator_columns, nodes.class_names) == ((1, 2, 3), ("art", "law", "pop"))
    assert nodes.is_multilabel


def test_two_interpretations_are_an_error_that_offers_both():
    write("edges.csv", "src,dst", [(a + 1, b + 1) for a, b in RING[:-2]])
    write("labels.txt", None, [[label] for label in CLASSES])
    with pytest.raises(AmbiguousError) as error:
        graphaudit.load("edges.csv", "labels.txt")
    assert list(error.value.choices) == [
        f"edges.csv --labels labels.txt --first-id {first}" for first in (0, 1)
    ]


def read_everything(dataset):
    nodes = dataset.nodes
    tables = [(nodes.table, nodes.roles), *((e.table, e.roles) for e in dataset.edges.values())]
    return [table.read(column).tolist() for table, roles in tables for column in roles.values()]


@pytest.mark.parametrize("case", CASES)
def test_loading_needs_only_the_card_and_calls_no_inference(case):
    card = case()
    expected = read_everything(load(card))
    # New inputs have none of what inference has cached.
    inputs = {role: Input(local_file(source.source.path)) for role, source in card.inputs.items()}
    modules = set()
    sys.setprofile(lambda frame, *_: modules.add(frame.f_globals.get("__name__", "")))
    try:
        loaded = read_everything(load(replace(card, inputs=inputs)))
    finally:
        sys.setprofile(None)
    assert loaded == expected
    assert "graphaudit.build.load" in modules
    assert not [module for module in modules if module.startswith("graphaudit.infer")]


def test_loading_follows_an_edited_card():
    card = unusual_names()
    reversed_edges = structs.replace(card.edges["edges"], source=2, target=1)
    edges = load(replace(card, edges={"edges": reversed_edges})).edges["edges"]
    assert edges.table.read(edges.source).tolist()[:2] == ["p1", "p2"]


@pytest.mark.parametrize("case", CASES)
def test_a_written_card_reads_back_as_an_equal_one(case):
    card = case()
    Path("written.yaml").write_text(card_text(card.origin, Path()))
    again = card_of("written.yaml")
    if case is shop:  # a YAML card has settled every choice, so it never asks
        never_asks = BlankKeys(ambiguous_words=("missing", "missing"))
        logins = structs.replace(card.edges["logins"], blank_keys=never_asks)
        card = replace(card, edges={"logins": logins})
    nodes = structs.replace(card.nodes, label_in_doubt=again.nodes.label_in_doubt)
    assert again == replace(card, nodes=nodes)
    assert again.origin.files == card.origin.files


@pytest.mark.parametrize("case", CASES)
def test_each_column_is_profiled_once(case, monkeypatch):
    profiled, real = Counter(), profiles.ColumnProfile.__init__

    def counting(self, table, position):
        profiled[table, position] += 1
        real(self, table, position)

    monkeypatch.setattr(profiles.ColumnProfile, "__init__", counting)
    case()
    assert set(profiled.values()) == {1}


@pytest.mark.parametrize("header", ["src,dst\n", ""])
def test_a_written_card_states_the_header_that_pandas_wrote(header):
    Path("e.csv").write_text(header + "".join(f"{n},{n + 1}\n" for n in range(2, 19)))
    Path("l.csv").write_text("0,1\n" + "".join(f"{n},c{n % 2}\n" for n in range(20)))
    graphaudit.stats("e.csv", "l.csv").save_card("card.yaml")
    result = graphaudit.stats("card.yaml")
    assert (result.nodes, result.edges, result.classes) == (20, 17, 2)


def test_an_endpoint_cannot_also_be_the_weight():
    Path("e.csv").write_text("day,src,dst\n1,0,1\n1,1,2\n")
    with pytest.raises(graphaudit.GraphAuditError, match="'dst' of e\\.csv cannot play two roles"):
        graphaudit.stats("e.csv", {0: "a", 1: "a", 2: "b"}, weight_col=3)
