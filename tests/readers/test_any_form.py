"""One graph, written in random forms, gives the same metrics or an error."""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graphaudit
from graphaudit.errors import GraphAuditError

NODES, EDGES = 60, 240
ENDPOINT_COLUMNS = [("src", "dst"), ("payer", "payee"), ("origin", "destination"), ("i", "j")]
FILE_NAMES = [("edges", "nodes"), ("calls", "people"), ("net", "groups"), ("data", "info")]


def metrics(result):
    return result.edges, result.classes, round(result.h_adj, 9), round(result.li_edge, 9)


def tables(seed):
    """The graph as two tables, whether they may go without a header, and its true metrics."""
    rng, choose = np.random.default_rng(seed), random.Random(seed).choice
    ends, labels = rng.integers(NODES, size=(2, EDGES)), rng.integers(3, size=NODES)
    truth = metrics(graphaudit.stats(ends, labels))
    counting = np.arange(NODES)
    numbered = [counting, counting + 1]
    ids = choose([*numbered, 1000 + 7 * rng.permutation(NODES), np.char.mod("n%d", counting)])
    edges = dict(zip(choose(ENDPOINT_COLUMNS), ids[ends], strict=True))
    extras = {
        "time": np.sort(rng.integers(10**9, 2 * 10**9, EDGES)),
        "stars": rng.integers(1, 6, EDGES),
        "amount": rng.random(EDGES).round(3),
        "kind": rng.choice(["call", "mail"], EDGES),
    }
    columns = list(edges.items())
    for extra in extras.items():
        if rng.random() < 0.3:
            columns.insert(rng.integers(len(columns) + 1), extra)
    names = choose([labels, labels + 1, np.array(["red", "green", "blue"])[labels]])
    nodes = pd.DataFrame({choose(["label", "team", "dept"]): names})
    if not any(ids is candidate for candidate in numbered) or rng.random() < 0.6:
        nodes.insert(choose([0, 0, 1]), choose(["id", "person", "account"]), ids)
        nodes = nodes.sample(frac=1, random_state=seed)
    return pd.DataFrame(dict(columns)), nodes, truth


def written(seed):
    """The source and the labels to give, and the true metrics."""
    choose = random.Random(-seed).choice
    *frames, truth = tables(seed)
    shutil.rmtree("g", ignore_errors=True)
    Path("g").mkdir()
    kind, stems = choose(["csv", "csv", "txt", "tsv", "parquet", "sqlite"]), choose(FILE_NAMES)
    paths = [f"g/{stem}.{kind}" for stem in stems]
    header = choose([True, True, False])
    for frame, stem, path in zip(frames, stems, paths, strict=True):
        if kind == "sqlite":
            with closing(sqlite3.connect("g/all.db")) as database:
                frame.to_sql(stem, database, index=False)
        elif kind == "parquet":
            frame.to_parquet(path, index=False)
        else:
            separator = {"csv": ",", "txt": " ", "tsv": "\t"}[kind]
            frame.to_csv(path, sep=separator, header=header, index=False)
    if kind == "sqlite":
        return choose([["g/all.db"], ["g"], [f"g/all.db#{stem}" for stem in stems]]), truth
    Path("g/README.md").write_text("A graph.\n")
    if choose([True, False]):
        Path("g/scores.csv").write_text("model,accuracy\ngcn,0.8\nmlp,0.7\n")
    archive = shutil.make_archive("archive", "zip", ".", "g")
    return choose([["g"], [archive], paths, ["g", paths[1]]]), truth


@pytest.mark.slow
@pytest.mark.parametrize("first", range(0, 200, 50))
def test_every_form_gives_the_same_metrics_and_card_or_an_error(first):
    refused = {}
    for seed in range(first, first + 50):
        given, truth = written(seed)
        try:
            result = graphaudit.stats(*given)
        except GraphAuditError as error:
            refused[seed] = error.message
            continue
        assert metrics(result) == truth, (seed, result.origin)
        result.save_card("g/saved.yaml")
        assert metrics(graphaudit.stats("g/saved.yaml")) == truth, seed
    assert len(refused) <= 10, refused


def test_in_memory_inputs_have_no_card():
    with pytest.raises(GraphAuditError, match="files alone"):
        graphaudit.stats([(0, 1), (1, 2)], [0, 0, 1]).save_card("card.yaml")


MATRIX = ",a,b,c,d\na,0,1,0,0\nb,1,0,1,0\nc,0,1,0,1\nd,0,0,1,0\n"


@pytest.mark.parametrize(
    "text",
    [
        "Who,,Values\npayer,payee,amount\na,b,9.5\nb,c,7.5\nc,d,1.5\n",
        "payer,,amount\na,b,9.5\nb,c,7.5\nc,d,1.5\n",
        MATRIX.replace("\n", "\r"),
        MATRIX.replace("\n", ",\n"),
        MATRIX.replace(",a,b,c,d", ",A,B,C,D"),
    ],
)
def test_files_as_spreadsheets_save_them(text):
    Path("e.csv").write_text(text, newline="")
    result = graphaudit.stats("e.csv", {"a": 0, "b": 0, "c": 1, "d": 1})
    assert (result.nodes, result.edges, result.h_edge) == (4, 3, 2 / 3)
