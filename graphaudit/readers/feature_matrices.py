"""Feature matrices that are stored among named arrays, as a column of lists, or in node rows."""

import numpy as np

from graphaudit.kernels import arrays
from graphaudit.kernels.types import Matrix
from graphaudit.model.side_tables import StoredMatrix
from graphaudit.model.table import Table
from graphaudit.readers.contents import NamedArrays
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats import matrices
from graphaudit.readers.formats.lines import read_whole_text


class NamedMatrix(StoredMatrix, frozen=True, eq=False):
    """One of a file's named arrays. It is memory-mapped where the format allows that."""

    bundle: NamedArrays
    key: str

    def read(self) -> Matrix:
        return self.bundle.maps.get(self.key, self.bundle.arrays[self.key])()


class SparseParts(StoredMatrix, frozen=True, eq=False):
    """A sparse matrix whose values and indices are separate named arrays."""

    parts: matrices.StoredSparseMatrix

    def read(self) -> Matrix:
        return self.parts.matrix()


class ListColumn(StoredMatrix, frozen=True, eq=False):
    """A column of the node table that holds a list of numbers for each node."""

    table: Table
    column: int

    def read(self) -> Matrix:
        with reading(self.name, "lists of features"):
            batches = self.table.gather([self.column], copies=2)
            blocks = [arrays.lists_to_matrix(lists) for (lists,) in batches if len(lists)]
            return np.concatenate(blocks)


class InlineFeatures(StoredMatrix, frozen=True, eq=False):
    """The features between each row's id and label, as in LINQS and Geom-GCN.

    Geom-GCN's actor dataset lists the indices of the ones instead.
    """

    file: File
    has_header: bool

    def read(self) -> Matrix:
        with reading(self.name, "features"):
            lines = read_whole_text(self.file).replace(b",", b" ").splitlines()
            body = lines[1:] if self.has_header else lines
            rows = [np.array(line.split()[1:-1], np.float32) for line in body if line]
            if b"feature_amount" not in lines[0]:
                return np.stack(rows)
            matrix = np.zeros((len(rows), int(np.concatenate(rows).max()) + 1), np.float32)
            for row, positions in zip(matrix, rows, strict=True):
                row[positions.astype(np.int64)] = 1
            return matrix
