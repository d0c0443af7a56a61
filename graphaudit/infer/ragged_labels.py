"""Recognising the label files whose lines vary in length, and so are not ordinary tables."""

import re

from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.profiles import profile
from graphaudit.model import names
from graphaudit.model.card import BenchmarkTable, LabelLists, NodeSpec
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File
from graphaudit.readers.formats.head import count_standard_names
from graphaudit.readers.formats.lines import read_first_block
from graphaudit.readers.inputs import Input

PUBMED_NODES = re.compile(r"\.node\.\w+\.tab$")  # as in Pubmed-Diabetes.NODE.paper.tab
_MAX_HEADER_CELLS = 2  # an id and its labels; a longer header belongs to an ordinary table
# These mark a cell that lists the labels itself, as in `7 a|b` or `7,"a,b"`.
_LIST_MARKS = '\t,;|"[({'


def nodes_in_ragged_text(source: Input, options: ReadOptions) -> Nodes | None:
    """Describe Pubmed-Diabetes's nodes or lines of a node and its labels, or else return None."""
    format: BenchmarkTable | LabelLists | None
    features = None
    if isinstance(source.source, File) and PUBMED_NODES.search(source.source.filename):
        from graphaudit.readers.layouts.pubmed_diabetes import WordWeights

        format = BenchmarkTable(layout="pubmed-diabetes", part="nodes")
        features = WordWeights(source.name, source.source)
    elif (format := _label_list_format(source, options)) is None:
        return None
    spec = NodeSpec(input="labels", format=format, id=0, label=1)
    return Nodes(spec, profile(source, format), features=features)


def _label_list_format(source: Input, options: ReadOptions) -> LabelLists | None:
    """Return the format of a multi-label file whose lines vary in length, or else None."""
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
    if len(lengths) < 2 or max(lengths) <= 2 or (has_header and len(first) > _MAX_HEADER_CELLS):
        return None
    return LabelLists(delimiter=delimiter, has_header=has_header)
