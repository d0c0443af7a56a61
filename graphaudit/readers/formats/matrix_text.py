"""Read adjacency matrices from text tables and from Matrix Market files."""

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
from graphaudit.readers.formats.networks import build_network


def as_network(table: Table) -> Network | None:
    """Return the graph if a table, read without a header, is an adjacency matrix; else None."""
    width = len(table.columns)
    if width < 3 or len(table.sample(0)) > width + 1 or not width // 8 <= table.rows <= 8 * width:
        return None
    try:
        batches = [part().columns for part in table.parts(range(width))]
    except InputError:  # ragged, which the reader of edge lists will report
        return None
    columns = (arrays.concatenate(pieces) for pieces in zip(*batches, strict=True))
    texts = [[str(cell).strip() for cell in column.tolist()] for column in columns]
    cells = np.array(texts, object).T
    if not any(cells[:, -1]) and len(cells) < width:  # a separator ends each line
        cells = cells[:, :-1]
    if (split := _split_names(cells)) is None or (matrix := _parse_entries(split[0])) is None:
        return None
    _, ids, names_agree = split
    # Three columns of numbers are far more often weighted edges.
    is_edge_list = width == 3 and (ids is None or names.is_number(ids[0]))
    if not names_agree and (is_edge_list or not _looks_like_adjacency(matrix)):
        return None
    if ids is None:
        return matrices.adjacency(table.name, matrix)
    endpoints, weights = np.argwhere(matrix).ravel(), matrix[matrix != 0]
    values = {"value": lambda: weights.tolist()}
    node_ids = arrays.text_array(ids)
    network = build_network(table.name, node_ids, endpoints, {}, values, directed=True)
    return replace(network, is_matrix=True, by_position=True)


def _split_names(cells: Array) -> tuple[Array, list[str] | None, bool] | None:
    """Separate a square matrix from its row and column names, or return None if not square.

    Return the entries, the node names if any, and whether the rows and columns have the same names.
    """
    rows, width = cells.shape
    if rows == width + 1:
        header = cells[0].tolist()
        return (cells[1:], header, False) if _are_names(header) else None
    if rows == width - 1:
        row_names = cells[:, 0].tolist()
        return (cells[:, 1:], row_names, False) if _are_names(row_names) else None
    if rows != width:
        return None
    row_names = cells[1:, 0].tolist()
    has_corner = bool(cells[0, -1])  # R leaves it out
    header = (cells[0, 1:] if has_corner else cells[0, :-1]).tolist()
    is_distinct = len(set(row_names)) == len(row_names)
    if is_distinct and not (has_corner and names.is_number(cells[0, 0])):
        for normalise in (str, str.casefold):
            positions = {normalise(node): index for index, node in enumerate(header, 1)}
            keys = list(map(normalise, row_names))
            if len(positions) == len(keys) and positions.keys() == set(keys):
                return cells[1:, [positions[key] for key in keys]], row_names, True
        if any(header == [prefix + node for node in row_names] for prefix in "VX"):  # R's defaults
            return cells[1:, 1:], row_names, True
        if _are_names(header) and row_names == _index_names(0, len(row_names)):  # pandas' index
            return cells[1:, 1:], header, False
    return cells, None, False


def _index_names(first: int, count: int) -> list[str]:
    return [str(index) for index in range(first, first + count)]


def _are_names(cells: list[str]) -> bool:
    """Return whether the cells can be node names: consecutive indices, or distinct words."""
    if cells in (_index_names(0, len(cells)), _index_names(1, len(cells))):
        return True
    standard = sum(len(cell) > 1 and names.key(cell) in names.KNOWN for cell in cells)
    return len(set(cells)) == len(cells) and standard < 2 and not any(map(names.is_numeric, cells))


def _parse_entries(cells: Array) -> Array | None:
    """Parse the cells as floats, with 0 for a missing value, or return None if that fails."""
    words = booleans.LITERALS | dict.fromkeys((*missing_values.WORDS, "-"), False)
    try:
        value = {
            cell: float(words.get(cell.casefold(), cell.replace(",", ".")))
            for cell in set(cells.flat)
        }
    except ValueError:
        return None
    return np.fromiter(map(value.__getitem__, cells.flat), float).reshape(cells.shape)


def _looks_like_adjacency(matrix: Array) -> bool:
    """Return whether a square matrix is unlikely to be a short edge list or one-hot labels."""
    if len(matrix) < 3 or not (matrix - np.diag(matrix.diagonal())).any():
        return False
    is_binary = bool(np.isin(matrix, (0, 1)).all())
    if (matrix == matrix.T).all() or not matrix.diagonal().any():
        return True
    if is_binary:
        return bool((matrix.sum(axis=1) != 1).any())
    return len(matrix) > 4 and int(np.count_nonzero(matrix[:, :2])) <= len(matrix)


def read_matrix_market(file: File, *, first_id: int) -> Network:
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
    network = matrices.adjacency(file.name, matrix, first_id=first_id)
    return network if symmetry == "general" else replace(network, directed=False)
