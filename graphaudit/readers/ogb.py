"""The raw folders of the Open Graph Benchmark, in CSV and in binary form."""

from dataclasses import replace
from functools import partial

import numpy as np

from graphaudit.errors import InputError, listed
from graphaudit.graph import Array, Origin, Splits
from graphaudit.options import ReadOptions
from graphaudit.readers import binary, bundle, splits
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.raw import RawGraph, nodes_of
from graphaudit.readers.tables import open_table, read_edge_table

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


def read_ogb(folder: Folder, options: ReadOptions) -> RawGraph:
    """`options.label_col` may name another file of raw/, such as node_year."""
    raw = _raw(folder)
    if (data := raw.find("data.npz")) and (labels_file := raw.find("node-label.npz")):
        arrays = binary.open_npz(data)
        both = replace(arrays, arrays={**arrays.arrays, **binary.open_npz(labels_file).arrays})
        graph = bundle.read_bundle(both, options, with_labels=True)
    else:
        stem = options.label_col or "node-label"
        edge_file, label_file = _csv(raw, "edge"), _csv(raw, stem)
        if edge_file is None or label_file is None:
            raise InputError(
                f"{raw.name} lacks edge.csv.gz or {stem}.csv.gz; it has {listed(raw.files)}.",
                "only OGB's node-classification graphs with one node type can be read",
            )
        plain = ReadOptions(header="none")
        edges = read_edge_table(open_table(edge_file, "edges", plain), plain, with_labels=False)
        features = _csv(raw, "node-feat")
        nodes = nodes_of(
            label_file.name,
            _numbers(label_file),
            features=partial(_numbers, features) if features else None,
        )
        graph = replace(edges, nodes=nodes, origin=Origin(name="", columns={"label": stem}))
    assert graph.nodes is not None
    # The splits were made for the benchmark's own label; by year, they would give node_year away.
    masks = None if options.label_col else _splits(folder, graph.nodes.rows)
    return replace(graph, nodes=replace(graph.nodes, splits=masks))


def _splits(folder: Folder, nodes: int) -> Splits | None:
    split = folder.child("split")
    for kind in split.children().values() if isinstance(split, Folder) else ():
        if isinstance(kind, Folder):
            files = {part: _csv(kind, stem) for part, stem in _PARTS.items()}
            found = {part: _numbers(file) for part, file in files.items() if file}
            return splits.from_arrays(kind.name, found, nodes)
    return None
