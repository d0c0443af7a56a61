"""Read the .tab files of LINQS's Pubmed-Diabetes.

The first two lines of each file describe it. A node's line has its id and then cells such as
label=1 and w-rat=0.09. An edge's line has its own id and then paper:19127292 | paper:17363749.
"""

import re
from collections.abc import Iterator

import numpy as np

from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Matrix
from graphaudit.model.side_tables import StoredMatrix
from graphaudit.model.table import Table
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats.lines import numbered_lines

_HEADER_LINES = 2
_EDGE = re.compile(r"[^\t]+\t\w+:([^\t]+)\t\|\t\w+:([^\t]+)(\t.*)?")
_LABEL = re.compile(r"\tlabel=([^\t]*)")
_FEATURE = re.compile(r"numeric:([^\t]+):[^:\t]*")  # the default value, which follows, is 0


def _rows(file: File) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in numbered_lines(file) if number > _HEADER_LINES)


def edge_table(file: File) -> Table:
    sources, targets = [], []
    for number, line in _rows(file):
        if (match := _EDGE.fullmatch(line)) is None:
            raise InputError(
                f"{file.name}, line {number} is not an edge: {quoted(line)}.",
                "write an id, paper:SOURCE, | and paper:TARGET, with tabs between them",
            )
        sources.append(match[1])
        targets.append(match[2])
    columns = {"source": arrays.text_array(sources), "target": arrays.text_array(targets)}
    return Table.of(file.name, columns)


def node_table(file: File) -> Table:
    ids, labels = [], []
    for _, line in _rows(file):
        ids.append(line.partition("\t")[0])
        labels.append(match[1] if (match := _LABEL.search(line)) else "")
    return Table.of(file.name, {"id": arrays.text_array(ids), "label": arrays.text_array(labels)})


class WordWeights(StoredMatrix, frozen=True, eq=False):
    """The numeric attributes that the second line declares. Each node lists its nonzero ones."""

    file: File

    def read(self) -> Matrix:
        with reading(self.name, "features"):
            _, declarations, *rows = (line for _, line in numbered_lines(self.file))
            positions = {name: index for index, name in enumerate(_FEATURE.findall(declarations))}
            matrix = np.zeros((len(rows), len(positions)), np.float32)
            for features, line in zip(matrix, rows, strict=True):
                for name, _, value in (cell.partition("=") for cell in line.split("\t")[1:]):
                    if name in positions:
                        features[positions[name]] = float(value)
            return matrix
