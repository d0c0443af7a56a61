"""The raw folders of the Open Graph Benchmark, in CSV and in binary form."""

from dataclasses import replace

import numpy as np

from graphaudit.errors import InputError, listed
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model.dataset import EdgeTable, NodeTable
from graphaudit.model.side_tables import SplitRows, StoredMatrix
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import Bundle
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats import binary
from graphaudit.readers.formats.masks import splits_of
from graphaudit.readers.formats.matrices import label_column

_LABEL = "node-label"
_PARTS = {"train": "train", "validation": "valid", "test": "test"}


def is_ogb(folder: Folder) -> bool:
    raw = _raw(folder)
    return bool(
        _csv(raw, "num-node-list")
        or has_types(folder)
        or (raw.find("data.npz") and raw.find("node-label.npz"))
    )


def has_types(folder: Folder) -> bool:
    return _csv(_raw(folder), "num-node-dict") is not None


def _raw(folder: Folder) -> Folder:
    raw = _inside(folder, "raw")
    return raw if raw.files else folder


def _csv(folder: Folder, stem: str) -> File | None:
    return folder.find(f"{stem}.csv.gz", f"{stem}.csv")


def _numbers(file: File) -> Array:
    with reading(file.name, "a table of numbers"), file.open() as stream:
        return np.loadtxt(stream, delimiter=",", ndmin=2)


def _node_file(raw: Folder, name: str) -> File | None:
    """ogb's own loader renames species.csv.gz to node_species.csv.gz, so either name will do."""
    bare = name.removeprefix("node_")
    return _csv(raw, bare) or _csv(raw, f"node_{bare}")


def binary_arrays(folder: Folder) -> Bundle | None:
    raw = _raw(folder)
    if not ((data := raw.find("data.npz")) and (labels := raw.find("node-label.npz"))):
        return None
    arrays = binary.open_npz(data)
    return replace(arrays, arrays={**arrays.arrays, **binary.open_npz(labels).arrays})


def _lacking(raw: Folder, stem: str) -> InputError:
    return InputError(
        f"{raw.name} lacks {stem}.csv.gz; it has {listed(raw.files)}.",
        "only OGB's node-classification graphs can be read",
    )


def _inside(folder: Folder, path: str) -> Folder:
    found = folder.child(path)
    return found if isinstance(found, Folder) else Folder(found.name, {})


def csv_edges(folder: Folder) -> EdgeTable:
    from graphaudit.readers.formats.text import read_head, text_table

    if (file := _csv(_raw(folder), "edge")) is None:
        raise _lacking(_raw(folder), "edge")
    return EdgeTable(table=text_table(file.name, [file], read_head(file, quotes=True), False))


def relations(folder: Folder) -> dict[tuple[str, str, str], EdgeTable]:
    """From folders named as author___writes___paper."""
    found, inside = {}, _inside(_raw(folder), "relations")
    for name in inside.children():
        if len(words := name.split("___")) == 3:
            found[words[0], words[1], words[2]] = csv_edges(_inside(inside, name))
    return found


def node_types(folder: Folder) -> tuple[list[str], list[str]]:
    """All of them, and those that have labels."""
    every = sorted({kind for source, _, target in relations(folder) for kind in (source, target)})
    return every, list(_inside(_raw(folder), _LABEL).children())


def csv_nodes(folder: Folder, options: ReadOptions, kind: str | None = None) -> NodeTable:
    """A label or a time may be another file of the nodes, such as node_year or species."""
    raw, stem = _raw(folder), options.label_col or _LABEL
    if kind is not None:
        own = _inside(raw, f"node-feat/{kind}").files | _inside(raw, f"{_LABEL}/{kind}").files
        raw = Folder(f"{raw.name}/node-feat/{kind}", own)
    files = {}
    for title in filter(None, (stem, options.node_time_col)):
        if (file := _node_file(raw, title)) is None:
            raise _lacking(raw, title)
        files[title] = file
    columns = {title: label_column(file.name, _numbers(file)) for title, file in files.items()}
    features = _csv(raw, "node-feat")
    return NodeTable(
        table=Table.of(files[stem].name, columns),
        id=None,
        label=0,
        features=None if features is None else CsvFeatures(features.name, features),
    )


class CsvFeatures(StoredMatrix, frozen=True, eq=False):
    """The file node-feat.csv.gz, which has only numbers."""

    file: File

    def read(self) -> Matrix:
        return _numbers(self.file)


def with_splits(
    nodes: NodeTable, folder: Folder, label: str | None, of_type: str | None = None
) -> NodeTable:
    """The splits were made for the benchmark's own label; by year, they give node_year away."""
    schemes = _inside(folder, "split").children().values()
    scheme = next((one for one in schemes if isinstance(one, Folder)), None)
    if scheme is None or label not in (None, _LABEL, "node_label"):
        return replace(nodes, splits=())
    split = _inside(scheme, of_type) if of_type else scheme
    files = {part: _csv(split, stem) for part, stem in _PARTS.items()}
    numbers = {part: _numbers(file) for part, file in files.items() if file}
    masks = splits_of(split.name, numbers, nodes.rows)
    return replace(nodes, splits=() if masks is None else (SplitRows(split.name, None, masks),))
