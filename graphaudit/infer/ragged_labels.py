"""Recognising the label files whose lines may vary in length, unlike those of a table."""

import re
from collections import Counter

from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.profiles import profile
from graphaudit.model import names
from graphaudit.model.card import BenchmarkTable, LabelLists, NodeSpec
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File
from graphaudit.readers.formats.head import count_standard_names
from graphaudit.readers.formats.lines import read_first_block
from graphaudit.readers.inputs import Input

_PUBMED_NAME = re.compile(
    r"\.(node|directed|undirected)\.\w+\.tab$"
)  # as in Pubmed-Diabetes.NODE.paper.tab
_MAX_HEADER_CELLS = 2  # an id and its labels; a longer header belongs to an ordinary table
# These mark a cell that lists the labels itself, as in `7 a|b` or `7,"a,b"`.
_LIST_MARKS = '\t,;|"[({'


def pubmed_kind(file: object) -> str | None:
    """Return "node", "directed" or "undirected" for a file in Pubmed-Diabetes's format.

    Such a file has its kind in its name and in its first line. An ordinary table may have the name.
    """
    if not isinstance(file, File) or not (name := _PUBMED_NAME.search(file.filename)):
        return None
    start = read_first_block(file)[0].lstrip(b"#% ")  # some copies make the header a comment
    return name[1] if start.startswith(name[1].upper().encode()) else None


def nodes_in_ragged_text(source: Input, options: ReadOptions) -> Nodes | None:
    """Describe Pubmed-Diabetes's nodes or lines of a node and its labels, or else return None."""
    format: BenchmarkTable | LabelLists | None
    features = None
    if isinstance(source.source, File) and pubmed_kind(source.source) == "node":
        from graphaudit.readers.layouts.pubmed_diabetes import WordWeights

        format = BenchmarkTable(layout="pubmed-diabetes", part="nodes")
        features = WordWeights(source.name, source.source)
    elif (format := _label_list_format(source, options)) is None:
        return None
    spec = NodeSpec(input="labels", format=format, id=0, label=1)
    return Nodes(spec, profile(source, format), features=features)


def _label_list_format(source: Input, options: ReadOptions) -> LabelLists | None:
    """Return the format of a file with a node and its labels on each line, or else None."""
    if options.label_type != "multi" or options.label_col or options.id_col:
        return None
    if not isinstance(source.source, File) or source.file_format != "text":
        return None
    from graphaudit.readers.formats.label_lists import SPACES, split_rows

    text = re.sub(r"(?m)^[#%].*|[ \t]+\r?$", "", read_first_block(source.source)[0].decode())
    marks = [mark for mark in _LIST_MARKS if mark in text]
    if marks not in ([], ["\t"], [","], [";"]):
        return None
    delimiter = marks[0] if marks else SPACES
    rows = split_rows(source.source, delimiter)
    if len(rows) < 2 or any(SPACES in row[0] for row in rows[1:]):
        return None
    first, has_header = rows[0], options.has_header("labels")
    if has_header is None:
        is_above_numbers = names.is_number(rows[1][0]) and not names.is_number(first[0])
        has_header = is_above_numbers or count_standard_names(first[:1]) > 0
    lengths = {len(row) for row in rows[has_header:]}
    if max(lengths) <= 2 or (has_header and len(first) > _MAX_HEADER_CELLS):
        return None
    if len(lengths) == 1 and not _has_interchangeable_columns(rows[has_header:]):
        return None
    return LabelLists(delimiter=delimiter, has_header=has_header)


def _has_interchangeable_columns(rows: list[list[str]]) -> bool:
    """Return whether rows of equal length list labels, unlike the rows of an ordinary table.

    No row repeats a label, and every column shares a label with another. There are more labels
    than columns, which excludes indicators, and the first row is not a header that was missed.
    """
    label_sets = [set(row[1:]) for row in rows]
    columns = [set(column) for column in zip(*rows, strict=True)][1:]
    columns_per_label = Counter(label for column in columns for label in column)
    return (
        all(len(labels) == len(columns) for labels in label_sets)
        and all(any(columns_per_label[label] > 1 for label in column) for column in columns)
        and len(columns_per_label) > len(columns)
        and (
            all(map(names.is_number, rows[0]))
            or any(label_sets[0] & labels for labels in label_sets[1:])
        )
    )
