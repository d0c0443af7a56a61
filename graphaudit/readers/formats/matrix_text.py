"""An adjacency matrix in a text table, with or without names on its rows and columns.

Matrix Market files.
"""

import io
from dataclasses import replace

import numpy as np

from graphaudit import footprint
from graphaudit.errors import InputError
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.model import booleans, missing_values, names
from graphaudit.model.table import Table
from graphaudit.readers.contents import Network
from graphaudit.readers.files import File, check_claimed_nodes, reading
from graphaudit.readers.formats import matrices
from graphaudit.readers.formats.matrices import adjacency
from graphaudit.readers.formats.networks import network_of


def as_network(table: Table) -> Network | None:
    """`table` is read without a header."""
    width = len(table.columns)
    if width < 3 or len(table.sample(0)) > width + 1 or not width // 8 <= table.rows <= 8 * width:
        return None
    try:
        batches = [part().columns for part in table.parts(range(width))]
    except InputError:  # ragged, which the reader of edge lists will report
        return None
    columns = (arrays.concatenate(pieces) for pieces in zip(*batches, strict=True))
    cells = np.array([[str(cell).strip() for cell in one.tolist()] for one in columns], object).T
    if not any(cells[:, -1]) and len(cells) < width:  # a separator ends each line
        cells = cells[:, :-1]
    if (found := _split(cells)) is None or (matrix := _numbers(found[0])) is None:
        return None
    _, ids, is_certain = found
    # Three columns of numbers are far more often weighted edges.
    is_edge_list = width == 3 and (ids is None or names.is_number(ids[0]))
    if not is_certain and (is_edge_list or not _is_like_adjacency(matrix)):
        return None
    if ids is None:
        return matrices.adjacency(table.name, matrix)
    ends, weights = np.argwhere(matrix).ravel(), matrix[matrix != 0]
    values = {"value": lambda: weights.tolist()}
    network = network_of(table.name, arrays.text_array(ids), ends, {}, values, directed=True)
    return replace(network, is_matrix=True, by_position=True)


def _split(cells: Array) -> tuple[Array, list[str] | None, bool] | None:
    """The entries, the nodes' names, and whether rows and columns are named alike."""
    rows, width = cells.shape
    if rows == width + 1:
        top = cells[0].tolist()
        return (cells[1:], top, False) if _are_names(top) else None
    if rows == width - 1:
        side = cells[:, 0].tolist()
        return (cells[:, 1:], side, False) if _are_names(side) else None
    if rows != width:
        return None
    side = cells[1:, 0].tolist()
    has_corner = bool(cells[0, -1])  # R leaves it out
    top = (cells[0, 1:] if has_corner else cells[0, :-1]).tolist()
    is_distinct = len(set(side)) == len(side)
    if is_distinct and not (has_corner and names.is_number(cells[0, 0])):
        for spelt in (str, str.casefold):
            column = {spelt(node): at for at, node in enumerate(top, 1)}
            if len(column) == len(side) and column.keys() == set(map(spelt, side)):
                return cells[1:, [column[spelt(node)] for node in side]], side, True
        if any(top == [prefix + node for node in side] for prefix in "VX"):  # R's own titles
            return cells[1:, 1:], side, True
        if _are_names(top) and side == _counting(0, side):  # pandas' index beside named columns
            return cells[1:, 1:], top, False
    return cells, None, False


def _counting(first: int, like: list[str]) -> list[str]:
    return [str(first + at) for at in range(len(like))]


def _are_names(cells: list[str]) -> bool:
    if cells in (_counting(0, cells), _counting(1, cells)):
        return True
    titles = sum(len(cell) > 1 and names.key(cell) in names.KNOWN for cell in cells)
    return len(set(cells)) == len(cells) and titles < 2 and not any(map(names.is_numeric, cells))


def _numbers(cells: Array) -> Array | None:
    """An empty cell is no edge."""
    words = booleans.LITERALS | dict.fromkeys((*missing_values.WORDS, "-"), False)
    try:
        value = {
            cell: float(words.get(cell.casefold(), cell.replace(",", ".")))
            for cell in set(cells.flat)
        }
    except ValueError:
        return None
    return np.fromiter(map(value.__getitem__, cells.flat), float).reshape(cells.shape)


def _is_like_adjacency(matrix: Array) -> bool:
    """Whether square numbers can be neither a few edges with their attributes nor one-hot rows."""
    if len(matrix) < 3 or not (matrix - np.diag(matrix.diagonal())).any():
        return False
    is_binary = bool(np.isin(matrix, (0, 1)).all())
    if (matrix == matrix.T).all() or not matrix.diagonal().any():
        return True
    if is_binary:
        return bool((matrix.sum(axis=1) != 1).any())
    return len(matrix) > 4 and int(np.count_nonzero(matrix[:, :2])) <= len(matrix)


def read_market(file: File, *, first_id: int) -> Network:
    from scipy.io import mminfo, mmread

    file.claim(footprint.MATRIX_MARKET_COPIES)
    with reading(file.name, "a Matrix Market file"):
        with file.open() as stream:
            content = stream.read() + b"\n"
        rows, columns, entries, _, _, symmetry = mminfo(io.BytesIO(content))
        check_claimed_nodes(file, max(rows, columns))
        if entries > len(content) or b"\0" in content:
            raise ValueError(f"it does not hold the {entries:,} entries that its header claims")
        matrix = mmread(io.BytesIO(content), spmatrix=False)
    network = adjacency(file.name, matrix, first_id=first_id)
    return network if symmetry == "general" else replace(network, directed=False)
