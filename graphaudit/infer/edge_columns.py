"""Which columns of an edge table are its endpoints, its weight and its endpoints' labels.

Explicit options come first, then standard column names, and then the overlap of each column's
values with the node ids. The thresholds are judgements.
"""

from itertools import combinations
from typing import Any

import numpy as np
from msgspec import Struct, structs

from graphaudit.build.load import edge_rows
from graphaudit.errors import InputError, listed, quoted
from graphaudit.infer import columns
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.profiles import (
    KEY_SAMPLE_ROWS,
    ColumnProfile,
    InputTable,
    Overlap,
    TableProfile,
    profile,
    read_keys,
)
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.model import names
from graphaudit.model.card import AnyFormat, EdgeSpec, NodeSpec
from graphaudit.model.ids import id_keys
from graphaudit.options import ReadOptions
from graphaudit.readers.inputs import Input

Endpoints = tuple[int, int]  # the source column and the target column

FIRST_ATTRIBUTE = 2  # where a format fixes the endpoints, the column that follows them

_MAX_POSITIONAL_COLUMNS = 6  # in a wider table without a header, the first two are not preferred
_MIN_IDS = 6  # with fewer distinct values, any column of small numbers looks like ids
_COMPARABLE = 0.75  # a column competes with an endpoint if it reaches this share of its nodes


class TooFewColumns(InputError):
    """The table cannot be an edge list."""


class Edges(Struct, frozen=True, eq=False):
    """An edge table whose columns have their roles, and what a report says about the choice."""

    spec: EdgeSpec
    table: InputTable
    nodes: Nodes | None = None  # if the same input has the labels too
    column_names: dict[str, str] = {}  # by role
    notes: tuple[str, ...] = ()
    directed: bool | None = None  # as the format declares it
    has_chosen_columns: bool = False  # False if the format fixes the endpoint columns

    @classmethod
    def of(cls, source: Input, format: AnyFormat, **spec: Any) -> "Edges":
        """Describe a table whose format puts the endpoints first. `spec` has fields of EdgeSpec."""
        return cls(EdgeSpec(input="edges", format=format, **spec), profile(source, format))

    @property
    def endpoints(self) -> Endpoints:
        return self.spec.source, self.spec.target

    def with_spec(self, **changes: Any) -> "Edges":
        return structs.replace(self, spec=structs.replace(self.spec, **changes))

    def rows_as_loaded(self, options: ReadOptions) -> TableProfile:
        """Return the profile of the relation's rows, as `build.load` will read them."""
        return self.table.view(edge_rows(self.table.input, self.spec, options))


def edges_in_table(
    table: InputTable, endpoints: Endpoints, options: ReadOptions, *, with_labels: bool
) -> Edges:
    """Give the other columns their roles, once the endpoints are chosen."""
    (source, target), weight = endpoints, table.given(options.weight_col, "--weight-col")
    spec = EdgeSpec(input="edges", format=table.format, source=source, target=target, weight=weight)
    roles = {"source": source, "target": target} | ({} if weight is None else {"weight": weight})
    notes, nodes = table.table.notes, None
    if weight is None and (unused := table.matching(names.WEIGHTS)):
        name = table.columns[unused[0]]
        notes += (
            f"Column '{name}' is not used as a weight; --weight-col {name} weights the edges.",
        )
    if with_labels and (labels := endpoint_label_columns(table, endpoints, options)):
        node_spec = NodeSpec(
            input="edges",
            format=table.format,
            id=source,
            label=labels[0],
            target_columns=(target, labels[1]),
            label_in_doubt=options.label_col is None,
        )
        label_names = " and ".join(table.columns[column] for column in labels)
        nodes = Nodes(node_spec, table, {"label": label_names})
    column_names = {role: table.table.column_name(column) for role, column in roles.items()}
    return Edges(spec, table, nodes, column_names, notes, has_chosen_columns=True)


def endpoint_options(table: TableProfile, endpoints: Endpoints) -> dict[str, str]:
    """Return the options that choose these endpoints."""
    source, target = map(table.option_value, endpoints)
    return {"source_col": source, "target_col": target}


def named_endpoints(table: TableProfile, options: ReadOptions) -> Endpoints | None:
    """Return the endpoints if options or names identify them, or only two columns are left."""
    source, target = _given_endpoints(table, options)
    if source is not None and target is not None:
        return source, target
    standard_pairs = [
        (first, second)
        for source_name, target_name in names.EDGE_PAIRS
        for first in table.matching([source_name])
        for second in table.matching([target_name])
        if {source, target} <= {None, first, second}
    ]
    if len(standard_pairs) == 1:
        _refuse_two_roles(table, *standard_pairs[0], options)
        return _in_given_order(standard_pairs[0], table, options)
    if len(free := _free_columns(table, options)) < 2:
        raise TooFewColumns(
            f"{table.name} has too few columns for an edge list: {listed(table.columns)}.",
            "separate each edge's two endpoints with a comma, semicolon, tab, pipe or spaces",
        ).about(table.name)
    return _in_given_order((free[0], free[1]), table, options) if len(free) == 2 else None


def _given_endpoints(table: TableProfile, options: ReadOptions) -> tuple[int | None, int | None]:
    source = table.given(options.source_col, "--source-col")
    target = table.given(options.target_col, "--target-col")
    _refuse_two_roles(table, source, target, options)
    return source, target


def _refuse_two_roles(
    table: TableProfile, source: int | None, target: int | None, options: ReadOptions
) -> None:
    weight = table.given(options.weight_col, "--weight-col")
    given = [column for column in (source, target, weight) if column is not None]
    if repeated := [column for column in given if given.count(column) > 1]:
        raise InputError(
            f"Column {quoted(table.columns[repeated[0]])} of {table.name} cannot play two roles.",
            "give --source-col, --target-col and --weight-col different columns",
        ).about(table.name)


def _in_given_order(pair: Endpoints, table: TableProfile, options: ReadOptions) -> Endpoints:
    """Swap the two columns if `--source-col` or `--target-col` names the other one."""
    source, target = _given_endpoints(table, options)
    return (pair[1], pair[0]) if source == pair[1] or target == pair[0] else pair


def _free_columns(table: TableProfile, options: ReadOptions) -> list[int]:
    """Return the columns that have no other role, and so may be endpoints."""
    given = _given_endpoints(table, options)
    taken = {
        table.given(options.weight_col, "--weight-col"),
        *_time_columns(table, options),
        table.given(options.type_col, "--type-col"),
        *table.matching(names.WEIGHTS),
        *(label for name in table.columns for label in _label_columns(table, name, options)),
    }
    free = [
        column for column in range(len(table.columns)) if column not in taken or column in given
    ]
    if len(free) > 2:
        free = [column for column in free if column in table.candidates or column in given]
    if table.has_header and len(free) > 2:
        free = [column for column in free if not _is_filler(table[column]) or column in given]
    return free


def _time_columns(table: TableProfile, options: ReadOptions) -> list[int | None]:
    """Return the columns that `--time-col` names. A plain name that is not there is an error."""
    wanted = options.edge_time_columns
    plain = [table.given(name, "--time-col") for name in wanted if wanted == options.time_col]
    return plain or [*table.matching(map(names.key, wanted))]


def _is_filler(column: ColumnProfile) -> bool:
    """Return whether this is a row index, an id of the edges, or a column with nothing in it."""
    if names.key(column.name) == "id":
        return column.is_distinct(0.99)
    if column.name or column.position == 0:
        return names.is_index(column.name)
    return not any(column.texts)


def possible_endpoints(
    table: TableProfile, options: ReadOptions, node_ids: Array | None
) -> list[Endpoints]:
    """Return the pairs of columns that may be the endpoints, given the node ids if known."""
    if (named := named_endpoints(table, options)) is not None:
        return [named]
    free, given = _free_columns(table, options), set(_given_endpoints(table, options)) - {None}
    if node_ids is not None and not given:
        _refuse_other_shapes(table, node_ids)
    is_positional = not table.has_header and len(free) <= _MAX_POSITIONAL_COLUMNS
    first_two = (free[0], free[1]) if is_positional else None
    if node_ids is not None:
        pairs = _pairs_by_overlap(table, free, first_two, node_ids)
    elif first_two:
        pairs = [first_two]
    else:
        labelled = [column for column in free if _label_columns(table, table[column].name, options)]
        pairs = list(combinations(labelled if len(labelled) > 1 else free, 2))
    pairs = [pair for pair in pairs if given <= set(pair)]
    pairs = pairs or [pair for pair in combinations(free, 2) if given <= set(pair)]
    return [_in_given_order(pair, table, options) for pair in pairs]


def _refuse_other_shapes(table: TableProfile, node_ids: Array) -> None:
    """Refuse a wide table that looks like a matrix, or like a transposed edge list."""
    if len(table.columns) <= _MAX_POSITIONAL_COLUMNS:
        return
    header_keys = id_keys(arrays.text_array(list(table.columns)))
    cells = np.concatenate([table[column].keys[:100] for column in table.candidates])
    if not len(cells):
        return
    header_has_nodes = table.has_header and np.isin(header_keys, node_ids).mean() > 0.5
    if header_has_nodes or np.isin(cells, (0, 1)).mean() > 0.9:
        shape = "a matrix, but is not a square of numbers whose rows and columns are named alike"
    elif len(table[0].values) <= 3 and np.isin(cells, node_ids).mean() > 0.9:
        shape = "a row of sources above a row of targets"
    else:
        return
    raise InputError(
        f"{table.name} looks like {shape}.",
        "save one edge on each line; if it has that, give --source-col and --target-col",
    )


def _pairs_by_overlap(
    table: TableProfile, free: list[int], first_two: Endpoints | None, node_ids: Array
) -> list[Endpoints]:
    """Return the pair whose values reach the most nodes, or every pair if none stands out.

    Small numbers, such as weights, are often node ids by accident, but they reach few nodes.
    """
    overlaps = {column: table[column].overlap(node_ids) for column in free}
    reaching = [column for column in free if overlaps[column].known]
    if first_two and set(first_two) <= set(reaching) and not _has_competitor(overlaps, first_two):
        return [first_two]
    # If the rows are sorted by an endpoint, its first rows reach few nodes too.
    grouped = [column for column in free if _is_grouped(table[column], node_ids)]
    if grouped and len({*grouped, *reaching}) > 2:
        whole_columns = zip(free, read_keys(table.table, free), strict=True)
        overlaps = {column: Overlap.between(keys, node_ids) for column, keys in whole_columns}
    if first_two and not _has_competitor(overlaps, first_two):
        return [first_two]
    if clear_pair := _clear_pair(table, overlaps, first_two):
        return [clear_pair]
    # Where one endpoint has no labels, as items beside users, the values cannot tell which it is.
    possible = [column for column in free if not table[column].has_fractions]
    pairs = combinations(sorted(possible, key=lambda column: -overlaps[column].known), 2)
    return sorted(((min(pair), max(pair)) for pair in pairs), key=lambda pair: pair != first_two)


def _is_grouped(column: ColumnProfile, node_ids: Array) -> bool:
    """Return whether the rows are grouped by a column, so that its sample is not typical."""
    keys = column.keys
    is_whole_column = len(keys) < KEY_SAMPLE_ROWS // 4
    if is_whole_column or not len(node_ids):
        return False
    is_past_the_ids = keys[0] > node_ids[-1] and bool((keys[1:] >= keys[:-1]).all())  # as times are
    changes = int(np.count_nonzero(keys[1:] != keys[:-1]))
    return changes < len(column.sampled_ids) and not is_past_the_ids


def _expected_share(overlaps: dict[int, Overlap]) -> float:
    """Estimate the share of an endpoint's values that have labels, since not all nodes may."""
    most = max(overlap.known for overlap in overlaps.values())
    return max(overlap.share for overlap in overlaps.values() if overlap.known >= most / 2)


def _has_competitor(overlaps: dict[int, Overlap], pair: Endpoints) -> bool:
    """Return whether another column matches the node ids about as well as one of the pair."""
    share = _expected_share(overlaps)
    if all(overlaps[column].share >= share / 2 for column in pair):
        threshold = _COMPARABLE * max(overlaps[column].known for column in pair)
    else:
        threshold = max(overlap.known for overlap in overlaps.values()) / 4
    return any(
        overlap.known >= max(threshold, _MIN_IDS) and overlap.share >= 0.9 * share
        for column, overlap in overlaps.items()
        if column not in pair
    )


def _clear_pair(
    table: TableProfile, overlaps: dict[int, Overlap], first_two: Endpoints | None
) -> Endpoints | None:
    """Return the two columns that reach the most nodes, if no other pair could be meant."""
    share = _expected_share(overlaps)
    reach = {
        column: overlap.known
        for column, overlap in overlaps.items()
        if overlap.known and overlap.share >= share / 2
    }
    if len(reach) < 2:
        return None
    left, right = sorted(sorted(reach, key=lambda column: -reach[column])[:2])
    best, second, third = [*sorted(reach.values(), reverse=True), 0][:3]
    if not third and not any(table[column].starts_with_numbers(1) for column in (left, right)):
        return left, right  # text ids do not match by accident
    # An endpoint that is mostly a few hubs reaches as few nodes as a weight does, and endpoints
    # tend to come first.
    earlier = [known for column, known in reach.items() if column < right and column != left]
    if (first_two and set(first_two) <= set(reach)) or max(earlier, default=0) >= _MIN_IDS:
        return None
    # These could be an endpoint whose nodes have no labels.
    unlabelled = [
        column
        for column, overlap in overlaps.items()
        if column not in reach and overlap.distinct >= _MIN_IDS and not table[column].has_fractions
    ]
    is_one_between = any(left < column < right for column in unlabelled)
    if is_one_between or second < best * (_COMPARABLE if unlabelled else 0.5):
        return None
    are_adjacent = right - left == 1
    return (left, right) if third <= second * (_COMPARABLE if are_adjacent else 0.25) else None


def _label_columns(table: TableProfile, endpoint_name: str, options: ReadOptions) -> list[int]:
    """Return the columns that are named after an endpoint and a label, as src_label is."""
    if not (endpoint := names.key(endpoint_name)) or not table.has_header:
        return []
    labels = columns.label_spellings(options.label_col)
    return table.matching(name for label in labels for name in (endpoint + label, label + endpoint))


def has_endpoint_labels(table: TableProfile, options: ReadOptions) -> bool:
    """Return whether the table has two columns such as src_label and dst_label."""
    endpoints = {
        *(table.columns[column] for column in table.candidates),
        *sum(names.EDGE_PAIRS, ()),
    }
    return len({label for name in endpoints for label in _label_columns(table, name, options)}) > 1


def endpoint_label_columns(
    table: TableProfile, endpoints: Endpoints, options: ReadOptions
) -> tuple[int, int] | None:
    """Return the columns such as src_label and dst_label, if the labels are on the edge rows."""
    own_names = table.columns[endpoints[0]], table.columns[endpoints[1]]
    for pair in (own_names, *names.EDGE_PAIRS):
        sources, targets = (_label_columns(table, name, options) for name in pair)
        if sources and targets:
            return (
                columns.only(table.name, table.columns, sources, "source's label", "--label-col"),
                columns.only(table.name, table.columns, targets, "target's label", "--label-col"),
            )
    return None
