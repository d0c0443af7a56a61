"""Which columns of an edge table are its ends, its weight and its ends' labels."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from graphaudit.errors import InputError, listed, quoted
from graphaudit.model import names
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.schema.columns import given, matching, only

_WIDEST_EDGE_LIST = 6  # without a header


class EdgeColumns(Struct, frozen=True):
    source: int
    target: int
    weight: int | None


def edge_columns(table: Table, options: ReadOptions) -> EdgeColumns:
    source = given(table, options.source_col, "--source-col")
    target = given(table, options.target_col, "--target-col")
    weight = given(table, options.weight_col, "--weight-col")
    if source is None or target is None:
        first, second = _end_columns(table, {source, target} - {None}, weight)
        if source is None and target is None:
            source, target = first, second
        elif source is None:
            source = second if target == first else first
        else:
            target = first if source == second else second
    assert source is not None and target is not None
    if source == target or weight in (source, target):
        raise InputError(
            f"Column {quoted(table.columns[weight if source != target and weight else source])} "
            f"of {table.name} cannot play two roles.",
            "give --source-col, --target-col and --weight-col different columns",
        )
    return EdgeColumns(source, target, weight)


def _end_columns(table: Table, fixed: set[int | None], weight: int | None) -> tuple[int, int]:
    columns = table.columns
    pairs = [
        (first, second)
        for one, other in names.EDGE_PAIRS
        for first in matching(columns, [one])
        for second in matching(columns, [other])
        if fixed <= {first, second}
    ]
    if len(pairs) == 1:
        return pairs[0]
    aside = {weight, *matching(columns, names.WEIGHTS), *_end_labels(columns)}
    rest = [at for at in range(len(columns)) if at not in aside]
    if table.has_header and len(rest) > 2:
        stored = len(columns) - table.partitions
        rest = [at for at in rest if at < stored and not names.is_index(columns[at])]
    if not table.has_header and not (
        len(rest) > 2 and (_looks_indexed(table) or _is_matrix(table))
    ):
        rest = rest[:2]
    if len(rest) == 2 and fixed <= set(rest):
        return rest[0], rest[1]
    if len(rest) < 2:
        raise InputError(
            f"{table.name} has too few columns for an edge list: {listed(columns)}.",
            "separate each edge's two ends with a comma, semicolon, tab, pipe or spaces",
        )
    raise InputError(
        f"{table.name} has several columns that could be an edge's ends: "
        f"{listed([columns[at] for at in rest], 20)}.",
        "name them with --source-col and --target-col",
    )


def _is_matrix(table: Table) -> bool:
    """Too wide for an edge list, or a square of zeros and ones."""
    width = len(table.columns)
    if width > _WIDEST_EDGE_LIST:
        return True
    cells = [table.sample(at) for at in range(width)]
    return len(cells[0]) == width and all(
        re.fullmatch(r"[01](\.0*(e\+00)?)?", c) for col in cells for c in col
    )


def _looks_indexed(table: Table) -> bool:
    """A first column that counts the rows, before two that could be ids."""
    first, third = ([str(cell) for cell in table.sample(at)] for at in (0, 2))
    counts = len(first) > 2 and first == list(map(str, range(len(first))))
    return counts and len(set(third)) > 2 and not any("." in cell for cell in third)


def _end_labels(columns: Sequence[str]) -> list[int]:
    ends = [end for pair in names.EDGE_PAIRS for end in pair]
    return matching(columns, (form for end in ends for form in _label_forms(end, names.LABELS)))


def _label_forms(end: str, labels: Iterable[str]) -> list[str]:
    return [form for label in labels for form in (end + label, label + end)]


def end_label_columns(
    table: Table, edges: EdgeColumns, options: ReadOptions
) -> tuple[int, int] | None:
    """The columns such as src_label and dst_label, where labels stand on the edge rows."""
    words = names.LABELS if options.label_col is None else [names.key(options.label_col)]
    own = (names.key(table.columns[edges.source]), names.key(table.columns[edges.target]))
    for pair in (own, *names.EDGE_PAIRS):
        first, second = (matching(table.columns, _label_forms(end, words)) for end in pair)
        if first and second:
            return (
                only(table.name, table.columns, first, "source's label", "--label-col"),
                only(table.name, table.columns, second, "target's label", "--label-col"),
            )
    return None
