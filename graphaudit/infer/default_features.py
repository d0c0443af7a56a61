"""The default features of a user's data: every column of the node table without another role.

Nobody asked for these columns, so none of them may stop a run. They are read here, once. A column
that cannot be used is left out, and named with the reason.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import structs

from graphaudit.budget import OverLimit
from graphaudit.build.features import read_features
from graphaudit.errors import GraphAuditError
from graphaudit.infer.features import inspect_features, unassigned_node_columns
from graphaudit.infer.named_arrays import other_node_arrays
from graphaudit.infer.node_columns import Nodes
from graphaudit.kernels import arrays, matrices
from graphaudit.model.dataset import NodeTable
from graphaudit.model.graph import OVER_MEMORY_LIMIT
from graphaudit.model.ids import NO_ID, id_keys
from graphaudit.model.side_tables import FeatureColumns, FeatureRows, UninspectedFeatures
from graphaudit.options import ReadOptions

# The reasons for which a column is not examined. They quote no cell, as reports are shared.
_OTHER_FEATURES = "the features come from elsewhere (--feature-cols rest takes these instead)"
_NOT_CHOSEN = "--feature-cols chooses other columns"
_ON_SPARK = "the table is on Spark"
_UNREADABLE = "the values cannot be encoded (--feature-cols with the name shows why)"
_CONFLICTING = "the rows of one node disagree"


def with_default_features(nodes: Nodes, options: ReadOptions) -> Nodes:
    """Take the columns without a role as the features, or else name them as not examined."""
    arrays_without_role = other_node_arrays(nodes)
    if not (nodes.has_open_columns or arrays_without_role) or nodes.spec.target_columns:
        return nodes
    table = nodes.load(options)
    free = unassigned_node_columns(nodes, options)
    if arrays_without_role:
        free = [column for column in free if nodes.table.columns[column] in arrays_without_role]
    rows = None
    if nodes.features is not None:
        reason = _NOT_CHOSEN if options.feature_cols else _OTHER_FEATURES
        used = nodes.columns_with_features()
        reasons = {column: reason for column in free if column not in used}
    elif table.table.is_on_spark:
        reasons = dict.fromkeys(free, _ON_SPARK)
    else:
        try:
            rows, reasons = _read_usable(table, free, options)
        except OverLimit:
            reasons = dict.fromkeys(free, OVER_MEMORY_LIMIT)
    unexamined = {table.table.column_name(column): reasons[column] for column in sorted(reasons)}
    if rows is not None:
        unexamined |= rows.raw.unexamined
    return structs.replace(nodes, features=rows or nodes.features, unexamined_columns=unexamined)


def _read_usable(
    nodes: NodeTable, chosen: Sequence[int], options: ReadOptions
) -> tuple[FeatureRows | None, dict[int, str]]:
    """Return the features from the usable columns, and the reason for leaving out each other."""
    reasons: dict[int, str] = {}
    while remaining := [column for column in chosen if column not in reasons]:
        if (rows := _try_reading(nodes, remaining, options)) is None:
            reasons |= dict.fromkeys(_unreadable(nodes, remaining, options), _UNREADABLE)
        elif names := _conflicting_sources(rows):
            conflicting = [
                column for column in remaining if nodes.table.column_name(column) in names
            ]
            reasons |= dict.fromkeys(conflicting or remaining, _CONFLICTING)
        else:
            return rows, reasons
    return None, reasons


def _try_reading(
    nodes: NodeTable, chosen: Sequence[int], options: ReadOptions
) -> FeatureRows | None:
    content = FeatureColumns(
        table=nodes.table, id=nodes.id, columns=tuple(chosen), in_node_table=True, is_default=True
    )
    features = UninspectedFeatures(content=content, options=options, label_columns={})
    try:
        rows = read_features(inspect_features(features, nodes))
    except OverLimit:
        raise
    except GraphAuditError:
        return None
    return rows if rows.matrix.shape[1] else None


def _unreadable(nodes: NodeTable, failing: list[int], options: ReadOptions) -> list[int]:
    """Find by bisection which of the columns fail, so that a wide table is read few times."""
    if len(failing) == 1:
        return failing
    middle = len(failing) // 2
    unreadable = []
    for half in (failing[:middle], failing[middle:]):
        if _try_reading(nodes, half, options) is None:
            unreadable += _unreadable(nodes, half, options)
    return unreadable or failing


def _conflicting_sources(rows: FeatureRows) -> set[str]:
    """Return the names of the columns in which two rows with the same id differ."""
    if rows.ids is None:
        return set()
    keys = id_keys(rows.ids)
    order = np.argsort(keys)
    is_repeat = (keys[order[1:]] == keys[order[:-1]]) & (keys[order[1:]] != NO_ID)
    first, second = (
        arrays.dense(matrices.take(rows.matrix, side[is_repeat]))
        for side in (order[:-1], order[1:])
    )
    differs = (first != second) & ~(np.isnan(first) & np.isnan(second))
    return {rows.sources[column] for column in np.flatnonzero(differs.any(axis=0))}
