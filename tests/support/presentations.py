"""One seeded dataset, and ways to present it that must not change any result."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

NODES = 360
ROLES = {"id_col": "id", "label_col": "label", "source_col": "src", "target_col": "dst"}


@dataclass(frozen=True)
class Tables:
    nodes: pd.DataFrame
    edges: pd.DataFrame
    roles: dict = field(default_factory=lambda: ROLES)
    original_ids: dict = field(default_factory=dict)  # by new name, where ids were renamed
    original_classes: dict = field(default_factory=dict)
    engine: str | None = None
    file_format: str = "csv"


def dataset(seed, *, classes, with_split):
    """Return a homophilous graph with mixed features, loops, repeats and some flipped labels."""
    random = np.random.default_rng(seed)
    truth = random.choice(classes, NODES, p=random.dirichlet(np.full(classes, 20)))
    source, target = random.integers(NODES, size=(2, 8 * classes * NODES))
    kept = (truth[source] == truth[target]) | (random.random(len(source)) < 0.08)
    labels = np.where(random.random(NODES) < 0.08, (truth + 1) % classes, truth)
    ids = np.char.mod("u%d", random.permutation(NODES))
    nodes = pd.DataFrame(
        {
            "id": ids,
            "label": np.array(["ash", "birch", "cedar", "elm"])[labels],
            "height": (truth + 1.5 * random.normal(size=NODES)).round(3),
            "age": random.integers(18, 80, NODES),
            "score": np.where(random.random(NODES) < 0.1, np.nan, random.random(NODES).round(3)),
            "region": random.choice(["north", "south", "east"], NODES),
        }
    )
    if with_split:
        nodes["split"] = random.choice(["train", "valid", "test"], NODES, p=[0.5, 0.2, 0.3])
    return Tables(nodes, pd.DataFrame({"src": ids[source[kept]], "dst": ids[target[kept]]}))


def shuffled_rows(tables, random):
    nodes, edges = (t.sample(frac=1, random_state=random) for t in (tables.nodes, tables.edges))
    return replace(tables, nodes=nodes, edges=edges)


def reversed_columns(tables, random):
    return replace(tables, nodes=tables.nodes.iloc[:, ::-1], edges=tables.edges.iloc[:, ::-1])


def renamed_columns(tables, random):
    names = {"id": "person", "label": "species", "src": "caller", "dst": "callee"}
    names |= {"height": "z", "age": "y2", "score": "b", "region": "a"}
    return replace(
        tables,
        nodes=tables.nodes.rename(columns=names),
        edges=tables.edges.rename(columns=names),
        roles={option: names[column] for option, column in tables.roles.items()},
    )


def renamed_classes(tables, random):
    """Rename the classes, so that they sort in the opposite order."""
    names = {"ash": "zelkova", "birch": "yew", "cedar": "willow", "elm": "teak"}
    nodes = tables.nodes.assign(label=tables.nodes["label"].map(names))
    return replace(tables, nodes=nodes, original_classes={new: old for old, new in names.items()})


def renamed_ids(tables, random):
    """Replace the text ids with integers, in another order."""
    numbers = 1000 + 7 * random.permutation(NODES)
    names = dict(zip(tables.nodes["id"], numbers.tolist(), strict=True))
    return replace(
        tables,
        nodes=tables.nodes.assign(id=tables.nodes["id"].map(names)),
        edges=tables.edges.map(names.get),
        original_ids={str(new): old for old, new in names.items()},
    )


def saved_as(file_format):
    return lambda tables, random: replace(tables, file_format=file_format)


def on_duckdb(tables, random):
    return replace(tables, engine="duckdb")


PRESENTATIONS = {
    "shuffled rows": shuffled_rows,
    "reversed columns": reversed_columns,
    "renamed columns": renamed_columns,
    "renamed classes": renamed_classes,
    "renamed ids": renamed_ids,
    **{name: saved_as(name) for name in ("parquet", "sqlite", "duckdb", "xlsx", "frames")},
}


def saved(tables, folder):
    """Write the tables, and return the source and the keyword options that read it."""
    folder = Path(folder)
    folder.mkdir()
    frames = {"edges": tables.edges, "nodes": tables.nodes}
    frames = {name: frame.reset_index(drop=True) for name, frame in frames.items()}
    options = {**tables.roles, "engine": tables.engine, "name": "graph"}
    source = folder / f"graph.{tables.file_format}"
    match tables.file_format:
        case "frames":
            return frames["edges"], {**options, "labels": frames["nodes"]}
        case "csv" | "parquet":
            for name, frame in frames.items():
                write = frame.to_csv if tables.file_format == "csv" else frame.to_parquet
                write(folder / f"{name}.{tables.file_format}", index=False)
            return folder, options
        case "xlsx":
            with pd.ExcelWriter(source) as book:
                for name, frame in frames.items():
                    frame.to_excel(book, sheet_name=name, index=False)
        case "sqlite":
            with closing(sqlite3.connect(source)) as database:
                for name, frame in frames.items():
                    frame.to_sql(name, database, index=False)
        case "duckdb":
            with duckdb.connect(source) as database:
                for name, frame in frames.items():
                    database.from_df(frame).create(name)
    return source, options
