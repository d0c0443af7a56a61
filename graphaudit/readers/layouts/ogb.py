"""The raw folders of the Open Graph Benchmark, in CSV and in binary form."""

from dataclasses import replace
from functools import partial
from typing import NoReturn

import numpy as np

from graphaudit.errors import InputError, listed
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Origin, Splits
from graphaudit.model.raw import RawGraph, nodes_of
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats import binary
from graphaudit.schema import bundle, splits
from graphaudit.schema.tables import open_table, read_edge_table

_LABEL = "node-label"
_NOT_TARGETS = ("edge", "num-", "node-")  # how the names of the standard files begin
_PARTS = {"train": "train", "validation": "valid", "test": "test"}


def is_ogb(folder: Folder) -> bool:
    raw = _raw(folder)
    return bool(_csv(raw, "num-node-list") or (raw.find("data.npz") and raw.find("node-label.npz")))


def _raw(folder: Folder) -> Folder:
    raw = folder.child("raw")
    return raw if isinstance(raw, Folder) and raw.files else folder


def _csv(folder: Folder, stem: str) -> File | None:
    return folder.find(f"{stem}.csv.gz", f"{stem}.csv")


def _numbers(file: File) -> Array:
    with reading(file.name, "a table of numbers"), file.open() as stream:
        return np.loadtxt(stream, delimiter=",", ndmin=2)


def _node_file(raw: Folder, name: str) -> File | None:
    """ogb's own loader renames species.csv.gz to node_species.csv.gz, so either name will do."""
    bare = name.removeprefix("node_")
    return _csv(raw, bare) or _csv(raw, f"node_{bare}")


def _refuse_tasks(raw: Folder, file: File, tasks: int) -> NoReturn:
    stems = (other.stem for other in raw.files.values() if other.suffix == ".csv")
    options = [f"--label-col {stem}" for stem in stems if not stem.startswith(_NOT_TARGETS)]
    raise InputError(
        f"{file.name} gives each node {tasks} labels, and the measures need one.",
        "give " + " or ".join([*options, "--labels with a file of one label for each node"]),
    )


def read_ogb(folder: Folder, options: ReadOptions) -> RawGraph:
    """`options.label_col` may name another file of raw/, such as node_year or species."""
    raw = _raw(folder)
    if (data := raw.find("data.npz")) and (labels_file := raw.find("node-label.npz")):
        arrays = binary.open_npz(data)
        both = replace(arrays, arrays={**arrays.arrays, **binary.open_npz(labels_file).arrays})
        graph = bundle.read_bundle(both, options, with_labels=True)
    else:
        stem = options.label_col or _LABEL
        edge_file, label_file = _csv(raw, "edge"), _node_file(raw, stem)
        if edge_file is None or label_file is None:
            raise InputError(
                f"{raw.name} lacks edge.csv.gz or {stem}.csv.gz; it has {listed(raw.files)}.",
                "only OGB's node-classification graphs with one node type can be read",
            )
        plain = ReadOptions(header="none")
        edges = read_edge_table(open_table(edge_file, "edges", plain), plain, with_labels=False)
        features = _csv(raw, "node-feat")
        labels = _numbers(label_file)
        nodes = nodes_of(
            label_file.name, labels, features=partial(_numbers, features) if features else None
        )
        if ((labels == 1).sum(axis=1) > 1).any():  # refused late, as --labels may replace them
            nodes = replace(nodes, parts=partial(_refuse_tasks, raw, label_file, labels.shape[1]))
        graph = replace(edges, nodes=nodes, origin=Origin(name="", columns={"label": stem}))
    assert graph.nodes is not None
    # The splits were made for the benchmark's own label; by year, they would give node_year away.
    is_own_label = options.label_col in (None, _LABEL, "node_label")
    masks = _splits(folder, graph.nodes.rows) if is_own_label else None
    return replace(graph, nodes=replace(graph.nodes, splits=masks))


def _splits(folder: Folder, nodes: int) -> Splits | None:
    split = folder.child("split")
    for kind in split.children().values() if isinstance(split, Folder) else ():
        if isinstance(kind, Folder):
            files = {part: _csv(kind, stem) for part, stem in _PARTS.items()}
            found = {part: _numbers(file) for part, file in files.items() if file}
            return splits.from_arrays(kind.name, found, nodes)
    return None
