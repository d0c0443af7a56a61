"""Read a folder of the Graph Learning Indexer (GLI) of Ma et al. (2022).

metadata.json gives the file and the key of each attribute of the nodes and of the edges. In a
heterogeneous graph the attributes stand in groups, and the nodes of all groups share one range of
ids. Each task file names a target, the features and the splits.
"""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column, Matrix
from graphaudit.model.card import BenchmarkTable
from graphaudit.model.side_tables import SplitRows, StoredMatrix
from graphaudit.model.table import Table
from graphaudit.readers.files import Folder, reading, zip_members
from graphaudit.readers.formats import array_files, matrices, pickles
from graphaudit.readers.formats.json_graphs import load_json
from graphaudit.readers.formats.split_arrays import build_splits

METADATA = "metadata.json"
ID, ENDPOINTS = "_ID", "_Edge"  # the reserved attributes
_FOLD = "FOLD"  # in a split's key, it stands for each split's number

Group = tuple[str, ...]  # the name of a group, or nothing in a homogeneous graph


class Attribute(Struct, frozen=True):
    """The place of one array."""

    file: str
    key: str | None = None
    format: str = "Tensor"


class Task(Struct, frozen=True):
    """A task file. One that gives only ratios for a random split has no sets."""

    type: str
    target: str = ""  # a path such as Node/NodeLabel
    feature: tuple[str, ...] = ()
    num_splits: int = 1
    train_set: Attribute | None = None
    val_set: Attribute | None = None
    test_set: Attribute | None = None


def is_gli(folder: Folder) -> bool:
    if (file := folder.find(METADATA)) is None:
        return False
    try:
        return {"Node", "Edge", "Graph"} <= load_json(file)["data"].keys()
    except (InputError, LookupError, TypeError, AttributeError):  # some other metadata.json
        return False


class GliFolder:
    """The decoded metadata of one dataset, and its arrays on demand."""

    def __init__(self, folder: Folder) -> None:
        self.folder, self.name = folder, folder.files[METADATA].name
        with reading(self.name, "GLI's metadata"):
            data = load_json(folder.files[METADATA])["data"]
            self.nodes, self.edges = _groups(data["Node"]), _groups(data["Edge"])

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The task files, by path."""
        tasks = {}
        for path, file in sorted(self.folder.files.items()):
            if "/" not in path and "task" in file.stem and file.suffix == ".json":
                with reading(file.name, "a GLI task"):
                    tasks[path] = msgspec.convert(load_json(file), Task)
        return tasks

    def read(self, attribute: Attribute) -> Any:
        """Return a dense array or a sparse matrix."""
        if (file := self.folder.find(attribute.file.removeprefix("./"))) is None:
            raise InputError(
                f"{self.folder.name} lacks {quoted(attribute.file)}, which its JSON files name.",
                "GLI keeps the arrays apart from its repository; download them into this folder",
            )
        with reading(file.name, "GLI's arrays"):
            if file.suffix == ".npy":
                return array_files.read_array(file)
            bundle = array_files.open_npz(file)
            if attribute.key is None and (sparse := matrices.find_sparse_matrix(bundle, [""])):
                return sparse.matrix()
            if attribute.key is None or attribute.key not in bundle.arrays:
                raise ValueError(f"it has no array {quoted(attribute.key)}")
            if attribute.format != "SparseTensor":
                return bundle.arrays[attribute.key]()
            # GLI's first version pickled each sparse matrix.
            with zip_members(file).files[f"{attribute.key}.npy"].open() as stream:
                return pickles.load_csr_in_npy(stream)

    def _column(self, attribute: Attribute) -> Column:
        return matrices.label_column(self.name, self.read(attribute))

    def ids(self, group: Group) -> Array:
        """Return the ids of a group of nodes in a heterogeneous graph."""
        with reading(self.name, "GLI's metadata"):
            return np.ravel(self.read(self.nodes[group][ID]))

    def table(self, format: BenchmarkTable) -> Table:
        """Return a group's ids or endpoints, and then the attributes `format.keys`."""
        group, name = format.store, ": ".join((self.name, *format.store))
        attributes = (self.edges if format.part == "edges" else self.nodes)[group]
        columns = {key: partial(self._column, attributes[key]) for key in format.keys}
        if format.part == "edges":
            with reading(name, "GLI's edges"):
                endpoints = matrices.edge_list(name, self.read(attributes[ENDPOINTS]))
            first = {
                key: partial(endpoints.read, index) for index, key in enumerate(endpoints.columns)
            }
            return Table.lazy(name, endpoints.rows, first | columns)
        ids = self.ids(group) if group else np.arange(len(columns[format.keys[0]]()))
        return Table.lazy(name, len(ids), {"id": lambda: ids, **columns})

    def splits(self, path: str, ids: Array) -> tuple[SplitRows, ...]:
        """Return the splits of a task file, over the labelled type's `ids`."""
        task, name = self.tasks[path], self.folder.files[path].name
        sets = {"train": task.train_set, "validation": task.val_set, "test": task.test_set}

        def mask(attribute: Attribute, fold: int) -> Array:
            key = attribute.key and attribute.key.replace(_FOLD, str(fold))
            nodes = self.read(Attribute(attribute.file, key)).ravel()
            nodes = np.flatnonzero(nodes) if nodes.dtype == bool else nodes
            if not np.isin(nodes, ids).all():
                raise ValueError(f"{quoted(key)} lists nodes that do not have the target")
            return np.isin(ids, nodes)

        with reading(name, "GLI's splits"):
            is_folded = any(_FOLD in (part.key or "") for part in sets.values() if part)
            folds = range(task.num_splits if is_folded else 1)
            parts = {
                part: np.array([mask(attribute, fold) for fold in folds])
                for part, attribute in sets.items()
                if attribute
            }
        masks = build_splits(name, parts, len(ids))
        return () if masks is None else (SplitRows(name, None, masks),)


def _groups(section: Mapping[str, Any]) -> dict[Group, dict[str, Attribute]]:
    is_homogeneous = all("file" in entry for entry in section.values())
    groups = {(): section} if is_homogeneous else {(name,): section[name] for name in section}
    return {group: msgspec.convert(entry, dict[str, Attribute]) for group, entry in groups.items()}


class TaskFeatures(StoredMatrix, frozen=True, eq=False):
    """The attributes that a task takes as features, side by side."""

    folder: GliFolder
    attributes: tuple[Attribute, ...]

    def read(self) -> Matrix:
        from scipy import sparse

        with reading(self.name, "features"):
            blocks = [self.folder.read(attribute) for attribute in self.attributes]
            if len(blocks) == 1:
                matrix: Matrix = blocks[0]
                return matrix
            blocks = [block.reshape(block.shape[0], -1) for block in blocks]
            if all(map(arrays.is_numpy, blocks)):
                return np.hstack(blocks)
            return sparse.csr_array(sparse.hstack(list(map(sparse.csr_array, blocks))))
