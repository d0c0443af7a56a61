"""Reordering, renaming or reformatting the input leaves `signal`'s scores exactly the same."""

import re

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv, parquet
from scipy import sparse

import graphaudit
from graphaudit.learn import ablations

NODES = 240
COMPARED_KEYS = (
    "scores",
    "intervals",
    "average_precision",
    "gain",
    "graph_helps",
    "direction_helps",
)


def scores_of(*source, **options):
    result = graphaudit.signal(*source, **options).to_dict()
    # The text quotes the names of features, which follow those of the columns and classes.
    result["graph_helps"]["text"] = re.sub(r"'\w+'", "NAME", result["graph_helps"]["text"])
    gains = [feature["error_removed"] for feature in result["top_features"]]
    return {key: result[key] for key in COMPARED_KEYS} | {"top_features": gains}


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(ablations, "MAX_SAMPLE_SIZES", (90, 30, 50))


class Case:
    """A seeded graph with many ties: equal classes, discrete features and nodes without edges."""

    def __init__(self, seed, target, columns):
        rng = np.random.default_rng(seed)
        self.target, self.classes = target, 2 if target == "binary" else 4
        self.labels = np.arange(NODES) % self.classes
        self.edges = rng.integers(NODES - 40, size=(2 * NODES, 2))
        self.edges[::2, 1] += (self.edges[::2, 0] - self.edges[::2, 1]) % self.classes
        self.weights = rng.integers(1, 4, len(self.edges))
        self.features = rng.integers(3, size=(NODES, columns)) + (self.labels[:, None] == 0)
        self.parts = rng.choice(["train", "train", "test"], NODES)  # validation is carved out
        self.noise = rng.normal(size=NODES)
        self.extra_labels = rng.integers(self.classes, size=NODES)

    def tables(self, seed, *, rename_ids):
        """The edge and node tables and their options, presented in a way that the seed picks."""
        rng = np.random.default_rng(seed)
        ids = np.char.add(
            "n", (rng.permutation(NODES) if rename_ids else np.arange(NODES)).astype(str)
        )
        names = rng.permutation(["ant", "bee", "cat", "dog"])
        nodes = {"id": ids, "label": names[self.labels]}
        if self.target == "regression":
            nodes["label"] = self.labels + self.noise
        if self.target == "multi-label":
            nodes["label"] = [
                sorted({*names[[a, b]].tolist()})
                for a, b in zip(self.labels, self.extra_labels, strict=True)
            ]
        if rename_ids:
            nodes["split"] = self.parts
        column_names = [f"f{number}" for number in rng.permutation(self.features.shape[1])]
        for column_name, column in zip(column_names, rng.permutation(self.features.T), strict=True):
            nodes[column_name] = column
        edges = {"src": ids[self.edges[:, 0]], "dst": ids[self.edges[:, 1]], "w": self.weights}
        tables = [pa.table(table) for table in (edges, nodes)]
        options = {"feature_cols": ",".join(column_names)} if column_names else {}
        options |= {"weight_col": "w"} if self.target == "binary" else {}
        options |= {"label_type": "multi"} if self.target == "multi-label" else {}
        return [table.take(rng.permutation(len(table))) for table in tables], options


@pytest.mark.parametrize("own_split", [True, False])
@pytest.mark.parametrize("columns", [0, 3])
@pytest.mark.parametrize("target", ["classes", "binary", "regression", "multi-label"])
def test_order_and_names_change_nothing(target, columns, own_split):
    """A random split hashes the ids, so they are renamed only under the dataset's own split."""
    case = Case(columns + own_split, target, columns)
    presented = (case.tables(seed, rename_ids=own_split) for seed in range(3))
    first, *others = (scores_of(*tables, runs=1, **options) for tables, options in presented)
    assert others == [first, first]


def test_categories_and_missing_values_may_be_reordered():
    case, rng = Case(0, "classes", 0), np.random.default_rng(0)
    amounts = np.where(rng.random(NODES) < 0.2, np.nan, case.noise)
    ids, zones = np.arange(NODES), np.char.add("zone", rng.integers(150, size=NODES).astype(str))
    nodes = pa.table({"id": ids, "label": case.labels, "amount": amounts, "zone": zones})
    moved = nodes.take(rng.permutation(NODES)).select([0, 3, 1, 2])
    first, second = (scores_of(case.edges, one, feature_cols="rest") for one in (nodes, moved))
    assert first == second


def test_the_file_format_changes_nothing(tmp_path):
    tables, options = Case(0, "classes", 3).tables(0, rename_ids=False)
    expected = scores_of(*tables, **options)
    for suffix, write in {"csv": csv.write_csv, "parquet": parquet.write_table}.items():
        paths = [tmp_path / f"{name}.{suffix}" for name in ("edges", "nodes")]
        for table, path in zip(tables, paths, strict=True):
            write(table, path)
        assert scores_of(*paths, **options) == expected


@pytest.mark.parametrize("density", [0.03, 0.3])
def test_wide_features_may_be_reordered_and_stored_either_way(density):
    case, rng = Case(0, "classes", 0), np.random.default_rng(0)
    words = 1.0 * (
        rng.random((NODES, 200)) < density * (1 + (np.arange(200) % 4 == case.labels[:, None]))
    )
    expected = scores_of(case.edges, case.labels, features=words, splits=case.parts)
    order = rng.permutation(NODES)
    moved = sparse.csr_array(words[order][:, rng.permutation(200)])
    edges = order.argsort()[case.edges]
    assert (
        scores_of(edges, case.labels[order], features=moved, splits=case.parts[order]) == expected
    )


def test_relations_and_shared_nodes_may_be_reordered_and_renamed(tmp_path):
    case = Case(0, "classes", 0)

    def presented(seed, names):
        rng, folder = np.random.default_rng(seed), tmp_path / str(seed)
        users, folder_tables = np.char.add("u", rng.permutation(NODES).astype(str)), {}
        folder_tables["users"] = {"user_id": users, "label": case.labels, "split": case.parts}
        for name, rows in zip(names, (case.edges[::2], case.edges[1::2]), strict=True):
            shared = np.char.add(name, rng.permutation(60).astype(str))[rows[:, 1] % 60]
            folder_tables[f"user_{name}"] = {"user_id": users[rows[:, 0]], f"{name}_id": shared}
        folder.mkdir()
        for name, columns in folder_tables.items():
            table = pa.table(columns)
            csv.write_csv(table.take(rng.permutation(len(table))), folder / f"{name}.csv")
        result = graphaudit.signal(folder)
        return result.scores, [relation.gain for relation in result.relations]

    first = presented(0, ["card", "device"])
    assert len(first[1]) == 2 and presented(1, ["phone", "address"]) == first


def test_a_rename_of_the_classes_leaves_the_users_predictions_in_place():
    case = Case(0, "classes", 0)
    for names in (np.array(list("abcd")), np.array(list("dacb"))):
        labels = names[case.labels]
        result = graphaudit.signal(case.edges, labels, splits=case.parts, predictions=labels)
        assert result.scores["predictions"] == 1
        assert [group.name for group in result.breakdown[:4]] == list("abcd")


@pytest.mark.slow
@pytest.mark.parametrize("with_features", [False, True])
def test_cora_under_new_ids(with_features, monkeypatch):
    """Without features, many of its nodes differ in nothing but their ids."""
    monkeypatch.undo()
    cora, rng = graphaudit.load("cora"), np.random.default_rng(0)
    edges = np.column_stack(cora.edges.arcs()[:2])
    parts = rng.choice(["train", "valid", "test"], cora.nodes)

    def under(order):
        features = {"features": cora.features()[order]} if with_features else {}
        labels = rng.permutation(7)[cora.labels[order]]
        return scores_of(order.argsort()[edges], labels, splits=parts[order], **features)

    assert under(np.arange(cora.nodes)) == under(rng.permutation(cora.nodes))
