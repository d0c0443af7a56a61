"""Feature matrices that are stored among named arrays, or as a column of lists."""

import numpy as np

from graphaudit.kernels import arrays
from graphaudit.kernels.types import Matrix
from graphaudit.model.side_tables import StoredMatrix
from graphaudit.model.table import Table
from graphaudit.readers.contents import Bundle
from graphaudit.readers.files import reading
from graphaudit.readers.formats import matrices


class NamedMatrix(StoredMatrix, frozen=True, eq=False):
    """One of a file's named arrays. It is memory-mapped where the format allows that."""

    bundle: Bundle
    key: str

    def read(self) -> Matrix:
        return self.bundle.maps.get(self.key, self.bundle.arrays[self.key])()


class SparseParts(StoredMatrix, frozen=True, eq=False):
    """A sparse matrix whose values and indices are separate named arrays."""

    parts: matrices.Stored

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
