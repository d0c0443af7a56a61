"""Read text in which each line has a node and then all of its labels, as in BioNEV and OpenNE."""

import re

import pyarrow as pa

from graphaudit.kernels import arrays
from graphaudit.model.card import LabelLists
from graphaudit.model.table import Table
from graphaudit.readers.files import File
from graphaudit.readers.formats.lines import numbered_lines

SPACES = " "
_COMMENT_MARKS = ("#", "%")


def split_rows(file: File, delimiter: str) -> list[list[str]]:
    """Return the first cell of each line, followed by its other cells that are not blank."""
    pattern = re.compile(r"\s+" if delimiter == SPACES else rf" *{re.escape(delimiter)} *")
    lines = (line.strip(" ") for _, line in numbered_lines(file))
    rows = (pattern.split(line) for line in lines if not line.startswith(_COMMENT_MARKS))
    return [[node, *filter(None, labels)] for node, *labels in rows]


def label_table(file: File, format: LabelLists) -> Table:
    rows = split_rows(file, format.delimiter)[format.has_header :]
    ids = arrays.text_array([row[0] for row in rows])
    labels = pa.array([row[1:] for row in rows], pa.list_(pa.string()))
    return Table.of(file.name, {"id": ids, "labels": labels})
