"""Read the Planetoid files of Yang et al., which are Python 2 pickles."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

from graphaudit.errors import InputError
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model.dataset import EdgeTable, NodeTable
from graphaudit.model.side_tables import SplitRows, StoredMatrix
from graphaudit.model.table import Table
from graphaudit.model.targets import UNLABELLED
from graphaudit.readers.files import File, check_claimed_nodes, reading
from graphaudit.readers.formats import pickles
from graphaudit.readers.formats.split_arrays import build_splits

# The sizes of the standard Planetoid split.
_TRAIN_PER_CLASS = 20
_VALIDATION_NODES = 500


def _unpickle(file: File) -> Any:
    with file.open() as stream:
        return pickles.load(stream)


def _read_one_hot(file: File) -> Array:
    with reading(file.name, "a Planetoid pickle"):
        return pickles.to_array(_unpickle(file))


def read_planetoid(files: Mapping[str, File]) -> tuple[EdgeTable, NodeTable]:
    """Decode the files graph, ally, ty and test_index, and y, allx and tx if they are given."""
    name = files["graph"].name if "graph" in files else "The source"
    for part in ("ally", "graph", "test_index", "ty"):
        if part not in files:
            raise InputError(f"{name} lacks Planetoid's {part} file.", "copy all the ind.* files")
    with reading(files["graph"].name, "a Planetoid pickle"):
        neighbours = _unpickle(files["graph"])
        degrees = list(map(len, neighbours.values()))
        source = np.repeat(np.array(list(neighbours), np.int64), degrees)
        target = np.fromiter(chain.from_iterable(neighbours.values()), np.int64)
    other_labels, test_labels = _read_one_hot(files["ally"]), _read_one_hot(files["ty"])
    with reading(files["test_index"].name, "a Planetoid index"), files["test_index"].open() as text:
        test = np.array(text.read().split(), np.int64)
        rows = np.concatenate([np.arange(len(other_labels)), test])
        check_claimed_nodes(files["graph"], int(rows.max()))
        one_hot = np.concatenate([other_labels, test_labels])
        labels = np.full(rows.max() + 1, UNLABELLED)
        labels[rows] = np.where(one_hot.any(axis=1), one_hot.argmax(axis=1), UNLABELLED)
    train = (
        len(_read_one_hot(files["y"])) if "y" in files else _TRAIN_PER_CLASS * other_labels.shape[1]
    )
    order = np.arange(len(labels))
    parts = {
        "train": order < train,
        "validation": (order >= train)
        & (order < min(train + _VALIDATION_NODES, len(other_labels))),
        "test": np.isin(order, test),
    }
    features = None
    if "allx" in files and "tx" in files:
        features = PickledFeatures(files["allx"].name, (files["allx"], files["tx"]), rows)
    masks = build_splits(name, parts, len(labels))
    nodes = NodeTable(
        table=Table.of(name, {"label": labels}),
        id=None,
        label=0,
        splits=() if masks is None else (SplitRows(name, None, masks),),
        features=features,
    )
    return EdgeTable(table=Table.of(name, {"source": source, "target": target})), nodes


class PickledFeatures(StoredMatrix, frozen=True, eq=False):
    """The sparse matrices in the files allx and tx."""

    files: tuple[File, File]
    row_nodes: Array  # the node of each row of the two matrices, one after the other

    def read(self) -> Matrix:
        from scipy import sparse

        blocks = []
        for file in self.files:
            with reading(file.name, "a Planetoid pickle"):
                blocks.append(pickles.to_csr(_unpickle(file)))
        rows = np.arange(len(self.row_nodes))
        to_nodes = sparse.csr_array((np.ones(len(rows), np.float32), (self.row_nodes, rows)))
        with reading(self.files[1].name, "Planetoid features"):
            return to_nodes @ sparse.vstack(blocks)
