"""Read the node files of LINQS and Geom-GCN, which have each node's features inside its row."""

import numpy as np

from graphaudit.kernels.types import Matrix
from graphaudit.model.side_tables import StoredMatrix
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats.lines import whole_text


class InlineFeatures(StoredMatrix, frozen=True, eq=False):
    """The features between each row's id and label. Geom-GCN's actor lists nonzero indices."""

    file: File
    has_header: bool

    def read(self) -> Matrix:
        with reading(self.name, "features"):
            lines = whole_text(self.file).replace(b",", b" ").splitlines()
            body = lines[1:] if self.has_header else lines
            rows = [np.array(line.split()[1:-1], np.float32) for line in body if line]
            if b"feature_amount" not in lines[0]:
                return np.stack(rows)
            matrix = np.zeros((len(rows), int(np.concatenate(rows).max()) + 1), np.float32)
            for row, positions in zip(matrix, rows, strict=True):
                row[positions.astype(np.int64)] = 1
            return matrix
