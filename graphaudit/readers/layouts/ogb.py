"""Read the raw folders of the Open Graph Benchmark, in CSV and in binary form."""

from dataclasses import replace

import numpy as np

from graphaudit.errors import InputError, listed
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model.side_tables import SplitRows, StoredMatrix
from graphaudit.model.table import Table
from graphaudit.readers.contents import NamedArrays
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats import array_files
from graphaudit.readers.formats.matrices import label_column
from graphaudit.readers.formats.split_arrays import build_splits

LABEL = "node-label"  # the stem of the label file
_TYPE_SEPARATOR = "___"  # as in author___writes___paper
_PARTS = {"train": "train", "validation": "valid", "test": "test"}


def is_ogb(folder: Folder) -> bool:
    raw = _raw_folder(folder)
    return bool(
        _find_csv(raw, "num-node-list")
        or is_heterogeneous(folder)
        or (raw.find("data.npz") and raw.find("node-label.npz"))
    )


def is_heterogeneous(folder: Folder) -> bool:
    """Return whether the folder holds a heterogeneous graph."""
    return _find_csv(_raw_folder(folder), "num-node-dict") is not None


def _raw_folder(folder: Folder) -> Folder:
    raw = _subfolder(folder, "raw")
    return raw if raw.files else folder


def _find_csv(folder: Folder, stem: str) -> File | None:
    return folder.find(f"{stem}.csv.gz", f"{stem}.csv")


def _read_numbers(file: File) -> Array:
    with reading(file.name, "a table of numbers"), file.open() as stream:
        return np.loadtxt(stream, delimiter=",", ndmin=2)


def _node_file(raw: Folder, name: str) -> File | None:
    """ogb's own loader renames species.csv.gz to node_species.csv.gz, so either name will do."""
    bare = name.removeprefix("node_")
    return _find_csv(raw, bare) or _find_csv(raw, f"node_{bare}")


def binary_arrays(folder: Folder) -> NamedArrays | None:
    """Return the arrays of a folder in OGB's binary form, or None if it is in CSV form."""
    raw = _raw_folder(folder)
    if not ((data := raw.find("data.npz")) and (labels := raw.find("node-label.npz"))):
        return None
    arrays = array_files.open_npz(data)
    return replace(arrays, arrays={**arrays.arrays, **array_files.open_npz(labels).arrays})


def _missing_file_error(raw: Folder, stem: str) -> InputError:
    return InputError(
        f"{raw.name} lacks {stem}.csv.gz; it has {listed(raw.files)}.",
        "only OGB's node-classification graphs can be read",
    )


def _subfolder(folder: Folder, path: str) -> Folder:
    child = folder.child(path)
    return child if isinstance(child, Folder) else Folder(child.name, {})


def edge_table(folder: Folder, edge_type: tuple[str, ...] = ()) -> Table:
    """Return the edges of the graph, or of one of its edge types."""
    from graphaudit.readers.formats.text import read_head, text_table

    raw = _raw_folder(folder)
    if edge_type:
        raw = _subfolder(raw, f"relations/{_TYPE_SEPARATOR.join(edge_type)}")
    if (file := _find_csv(raw, "edge")) is None:
        raise _missing_file_error(raw, "edge")
    return text_table(file.name, [file], read_head(file, quotes=True), False)


def edge_types(folder: Folder) -> list[tuple[str, str, str]]:
    """Return each source type, relation and target type, from the names of their folders."""
    relations = _subfolder(_raw_folder(folder), "relations")
    names = (name.split(_TYPE_SEPARATOR) for name in relations.children())
    return [(words[0], words[1], words[2]) for words in names if len(words) == 3]


def labelled_types(folder: Folder) -> list[str]:
    return list(_subfolder(_raw_folder(folder), LABEL).children())


def _node_folder(folder: Folder, node_type: tuple[str, ...]) -> Folder:
    """Return the node files of the graph, or of its one given node type."""
    raw = _raw_folder(folder)
    if not node_type:
        return raw
    features, labels = (_subfolder(raw, f"{part}/{node_type[0]}") for part in ("node-feat", LABEL))
    return Folder(features.name, features.files | labels.files)


def node_table(folder: Folder, node_type: tuple[str, ...], stems: tuple[str, ...]) -> Table:
    """Return a table with a column for each of these node files, such as node-label."""
    raw, files = _node_folder(folder, node_type), {}
    for stem in stems:
        if (file := _node_file(raw, stem)) is None:
            raise _missing_file_error(raw, stem)
        files[stem] = file
    columns = {stem: label_column(file.name, _read_numbers(file)) for stem, file in files.items()}
    return Table.of(files[stems[0]].name, columns)


def node_features(folder: Folder, node_type: tuple[str, ...]) -> StoredMatrix | None:
    file = _find_csv(_node_folder(folder, node_type), "node-feat")
    return None if file is None else CsvFeatures(file.name, file)


class CsvFeatures(StoredMatrix, frozen=True, eq=False):
    """The file node-feat.csv.gz, which has only numbers."""

    file: File

    def read(self) -> Matrix:
        return _read_numbers(self.file)


def read_splits(folder: Folder, node_type: tuple[str, ...], nodes: int) -> tuple[SplitRows, ...]:
    """Return the benchmark's own split of the nodes, if the folder has one."""
    schemes = _subfolder(folder, "split").children().values()
    if (scheme := next((child for child in schemes if isinstance(child, Folder)), None)) is None:
        return ()
    split = _subfolder(scheme, node_type[0]) if node_type else scheme
    files = {part: _find_csv(split, stem) for part, stem in _PARTS.items()}
    numbers = {part: _read_numbers(file) for part, file in files.items() if file}
    masks = build_splits(split.name, numbers, nodes)
    return () if masks is None else (SplitRows(split.name, None, masks),)
