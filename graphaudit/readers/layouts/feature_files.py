"""Feature files whose layout fixes the node of each row, whatever the order of the labels."""

import re
from functools import partial

import numpy as np

from graphaudit.errors import InputError
from graphaudit.kernels.types import Array
from graphaudit.readers.contents import NamedArrays
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats import array_files
from graphaudit.readers.formats.json_graphs import load_json
from graphaudit.readers.locating import locate

# In TUDataset and Network Repository, line i of these files belongs to node i, counted from 1.
NODE_ATTRIBUTES = re.compile(r"(_node_attributes\.txt|\.node_attrs)$")
_MATRIX = "feats.npy"


def _beside(matrix: File, ending: str) -> File | None:
    """Return the file whose name has `ending` in place of feats.npy, if there is one."""
    try:
        file = locate(matrix.name.removesuffix(_MATRIX) + ending)
    except InputError:
        return None
    return file if isinstance(file, File) else None


def id_map(matrix: File) -> File | None:
    """Return GraphSAGE's NAME-id_map.json, which gives each node's row in NAME-feats.npy."""
    return _beside(matrix, "id_map.json") if matrix.name.endswith(_MATRIX) else None


def with_node_ids(file: File) -> NamedArrays | None:
    """Return the feats.npy of GraphSAGE or GraphSAINT with its ids, or None for any other file."""
    mapping = id_map(file)
    if mapping is None and not (file.filename == _MATRIX and _beside(file, "adj_full.npz")):
        return None
    matrix = array_files.map_array(file)
    if mapping is None:
        return NamedArrays(file.name, {"id": partial(np.arange, len(matrix)), "x": lambda: matrix})
    ids, rows = _read_id_map(mapping, len(matrix))
    if len(rows) != len(matrix) or (rows != np.arange(len(rows))).any():
        matrix = matrix[rows]
    return NamedArrays(file.name, {"id": lambda: ids, "x": lambda: matrix})


def _read_id_map(file: File, row_count: int) -> tuple[Array, Array]:
    """Return the ids and their rows, in the order of the rows."""
    with reading(file.name, "a map from node ids to rows of features"):
        row_of = load_json(file)
        ids = sorted(row_of, key=lambda node: int(row_of[node]))
        rows = np.array([int(row_of[node]) for node in ids], np.int64)
        if rows[0] < 0 or rows[-1] >= row_count:
            raise ValueError(f"it names a row outside the {row_count:,} of the features")
    return np.array(ids), rows
