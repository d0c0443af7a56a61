"""The raw folders of the Open Graph Benchmark, in CSV and in binary form."""

from dataclasses import replace
from functools import partial
from typing import NoReturn

import numpy as np

from graphaudit.errors import InputError, listed
from graphaudit.kernels.types import Array
from graphaudit.model.dataset import EdgeTable, FeatureRows, NodeTable, SplitRows
from graphaudit.model.table import Table
from graphaudit.readers.contents import Bundle
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats import binary
from graphaudit.readers.formats.masks import splits_of
from graphaudit.readers.formats.matrices import label_column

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


def binary_arrays(folder: Folder) -> Bundle | None:
    raw = _raw(folder)
    if not ((data := raw.find("data.npz")) and (labels := raw.find("node-label.npz"))):
        return None
    arrays = binary.open_npz(data)
    return replace(arrays, arrays={**arrays.arrays, **binary.open_npz(labels).arrays})


def _lacking(raw: Folder, stem: str) -> InputError:
    return InputError(
        f"{raw.name} lacks {stem}.csv.gz; it has {listed(raw.files)}.",
        "only OGB's node-classification graphs with one node type can be read",
    )


def csv_edges(folder: Folder) -> EdgeTable:
    from graphaudit.readers.formats.text import read_head, text_table

    if (file := _csv(_raw(folder), "edge")) is None:
        raise _lacking(_raw(folder), "edge")
    return EdgeTable(table=text_table(file.name, [file], read_head(file, quotes=True), False))


def csv_nodes(folder: Folder, label: str | None) -> NodeTable:
    """`label` may name another file of raw/, such as node_year or species."""
    raw, stem = _raw(folder), label or _LABEL
    if (file := _node_file(raw, stem)) is None:
        raise _lacking(raw, stem)
    labels, features = _numbers(file), _csv(raw, "node-feat")
    if ((labels == 1).sum(axis=1) > 1).any():
        _refuse_tasks(raw, file, labels.shape[1])
    return NodeTable(
        table=Table.of(file.name, {stem: label_column(file.name, labels)}),
        id=None,
        label=0,
        features=None if features is None else partial(_features, features),
    )


def _features(file: File) -> FeatureRows:
    return FeatureRows(file.name, None, _numbers(file))


def with_splits(nodes: NodeTable, folder: Folder, label: str | None) -> NodeTable:
    """The splits were made for the benchmark's own label; by year, they give node_year away."""
    split = folder.child("split")
    kinds = split.children().values() if isinstance(split, Folder) else ()
    kind = next((kind for kind in kinds if isinstance(kind, Folder)), None)
    if kind is None or label not in (None, _LABEL, "node_label"):
        return replace(nodes, splits=None)

    def read() -> list[SplitRows]:
        files = {part: _csv(kind, stem) for part, stem in _PARTS.items()}
        found = {part: _numbers(file) for part, file in files.items() if file}
        masks = splits_of(kind.name, found, nodes.rows)
        return [] if masks is None else [SplitRows(kind.name, None, masks)]

    return replace(nodes, splits=read)
