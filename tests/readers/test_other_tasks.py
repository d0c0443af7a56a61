"""Graph labels and edge splits are refused by name, or the report begins by saying so."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graphaudit
from graphaudit.errors import InputError

NODES = 60
PAIRS = np.array([(node, (node + step) % NODES) for step in (1, 2) for node in range(NODES)])
LABELS = np.arange(NODES) // 30


def beginning(text):
    """The first lines of a report, which may have a title."""
    return " ".join(text.strip().splitlines()[:3])


def tu_dataset(*, node_labels=True):
    Path("toy").mkdir()
    files = {"A": PAIRS + 1, "graph_indicator": LABELS + 1, "graph_labels": [1, -1]}
    for stem, values in (files | ({"node_labels": LABELS} if node_labels else {})).items():
        np.savetxt(f"toy/TOY_{stem}.txt", values, "%d", ", ")


def test_a_tudataset_with_only_graph_labels_is_refused(cli):
    tu_dataset(node_labels=False)
    assert cli("check", "toy").refused("graph labels", "TOY_graph_labels.txt", "--labels")
    assert cli("stats", "toy", "--labels", "toy/TOY_graph_labels.txt").refused("graph labels")


@pytest.mark.parametrize("source", ["toy", "toy/TOY_A.txt"])
def test_its_node_labels_are_audited_on_request_with_a_caveat(cli, source):
    tu_dataset()
    arguments = source, "--labels", "toy/TOY_node_labels.txt"
    assert "The graph labels" in beginning(cli("check", *arguments).out)
    assert cli("stats", *arguments, "--write-card", "toy.yaml").code == 0
    assert "The graph labels" in beginning(cli("stats", "toy.yaml").out)


@pytest.mark.parametrize("command", ["check", "stats"])
def test_a_report_on_mutag_begins_with_the_caveat(cli, shared, command):
    report = beginning(cli(command, shared / "real" / "tu-mutag").out)
    assert "The graph labels ('MUTAG_graph_labels.txt') were not audited" in report


def split_table(**columns):
    edges = pd.DataFrame(PAIRS, columns=["src", "dst"]).assign(**columns)
    edges.to_csv("edges.csv", index=False)
    pd.DataFrame({"id": range(NODES), "label": LABELS}).to_csv("nodes.csv", index=False)
    return "edges.csv", "--labels", "nodes.csv"


@pytest.mark.parametrize(
    "command", ["stats", "check", "table", "relations", "directed", "signal", "suspects"]
)
def test_every_report_begins_with_the_edge_split_note(cli, command):
    text = cli(command, *split_table(split=["train", "test"] * NODES)).out
    assert "The edge splits (column 'split' of edges.csv) were not" in beginning(text)


@pytest.mark.parametrize("engine", ["memory", "duckdb"])
def test_check_has_the_caveat_in_other_formats(cli, engine):
    command = "check", *split_table(train_mask=[1, 0] * NODES), "--engine", engine, "--format"
    assert cli(*command, "json").json["notes"][0].startswith("The edge splits")
    assert "The edge splits" in cli(*command, "github").out


def test_other_columns_and_a_node_split_are_not_an_edge_split():
    split_table(role=["buyer", "seller"] * NODES, train=["IC 1", "IC 2"] * NODES)
    assert graphaudit.stats("edges.csv", "nodes.csv").origin.caveats == []
    users = pd.DataFrame({"user_id": range(NODES), "label": LABELS, "split": "train"})
    users.assign(referrer_id=PAIRS[:NODES, 1]).to_csv("users.csv", index=False)
    referrals = "{edges: users.csv, source_col: user_id, target_col: referrer_id}"
    Path("shop.yaml").write_text(
        f"labels: users.csv\nid_col: user_id\nrelations:\n  referrals: {referrals}\n"
    )
    assert graphaudit.stats("shop.yaml").origin.caveats == []


def test_edge_splits_in_an_ignored_file(cli):
    split_table()
    np.savez("edge_split.npz", train=PAIRS[:90], test=PAIRS[90:])
    assert "The edge splits ('edge_split.npz')" in beginning(cli("check", ".").out)


@pytest.mark.slow
class TestPyG:
    @pytest.fixture
    def data(self):
        torch, pyg = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.data")
        labels = torch.tensor(LABELS)
        return pyg.Data(edge_index=torch.tensor(PAIRS.T), y=labels, part=labels, num_nodes=NODES)

    def test_a_batch_with_graph_labels(self, data):
        from torch_geometric.data import Batch

        assert graphaudit.stats(Batch.from_data_list([data, data])).origin.caveats == []
        data.y = data.y[:1]
        batch = Batch.from_data_list([data, data])
        for source in (batch, batch.to_dict(), data):
            with pytest.raises(InputError, match=r"graph labels \('y'\)"):
                graphaudit.check(source)
        assert "The graph labels" in beginning(graphaudit.check(batch, label_col="part").render())

    @pytest.mark.parametrize("split_labels", [False, True])
    def test_the_output_of_random_link_split(self, data, split_labels):
        from torch_geometric.transforms import RandomLinkSplit

        parts = RandomLinkSplit(split_labels=split_labels)(data)
        for source in (parts, parts[0], parts[2].to_dict()):
            with pytest.raises(InputError, match="link-prediction split"):
                graphaudit.stats(source)
        assert "The edge splits" in beginning(graphaudit.check(parts[0], label_col="y").render())

    def test_a_link_split_of_heterodata(self, data):
        from torch_geometric.data import HeteroData
        from torch_geometric.transforms import RandomLinkSplit

        graph, relation = HeteroData(), ("user", "pays", "user")
        graph["user"].y, graph["user"].num_nodes = data.y, NODES
        graph[relation].edge_index = data.edge_index
        with pytest.raises(InputError, match="link-prediction split"):
            graphaudit.stats(RandomLinkSplit(edge_types=relation)(graph)[0])
