"""The node files of LINQS and Geom-GCN, which have each node's features inside its row."""

import numpy as np

from graphaudit.kernels.types import Matrix
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats.lines import whole_text


def inline_features(file: File, *, has_header: bool) -> Matrix:
    """The cells between id and label. Geom-GCN's actor lists the set positions instead."""
    with reading(file.name, "features"):
        lines = whole_text(file).replace(b",", b" ").splitlines()
        rows = [np.array(line.split()[1:-1], np.float32) for line in lines[has_header:] if line]
        if b"feature_amount" not in lines[0]:
            return np.stack(rows)
        matrix = np.zeros((len(rows), int(np.concatenate(rows).max()) + 1), np.float32)
        for row, positions in zip(matrix, rows, strict=True):
            row[positions.astype(np.int64)] = 1
        return matrix
