"""The labels, splits, dates and features that differ on the common nodes of two graphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphaudit.changes.diff.floats import numbers_differ, values_differ
from graphaudit.changes.diff.matching import Change, Changes, MatchedNodes, column_change
from graphaudit.changes.stored_data import part_codes, take_rows
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.hashing import text_hashes
from graphaudit.kernels.runs import pair_keys, split_keys
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model.columns import RawColumn
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.graph import Graph
from graphaudit.model.targets import UNLABELLED, numeric_values

_BLOCK_ROWS = 1 << 12  # this many rows of a matrix are compared at a time
_TIME_TOLERANCE = 1e-6  # in seconds; times are floats, which hold about a microsecond


def label_changes(matched: MatchedNodes) -> tuple[Change, dict[str, str]]:
    """Return the relabelled nodes, and the new name of each renamed class.

    A node whose class was only renamed is not relabelled.
    """
    old, new, (old_nodes, new_nodes) = matched.old, matched.new, matched.common
    old_values, new_values = numeric_values(old.target), numeric_values(new.target)
    renamed: dict[str, str] = {}
    if old.classes and new.classes:
        before, after = old.labels[old_nodes], new.labels[new_nodes]
        renamed = _renamed_classes(before, after, old.classes, new.classes)
        codes = {name: code for code, name in enumerate(new.classes)}
        expected = [codes.get(renamed.get(name, name), len(codes)) for name in old.classes]
        is_changed = np.array([*expected, UNLABELLED])[before] != after
    elif old_values is not None and new_values is not None:
        is_changed = numbers_differ(old_values[old_nodes], new_values[new_nodes])
    else:
        is_changed = old.target.hashes()[old_nodes] != new.target.hashes()[new_nodes]
    first = matched.example_positions(is_changed)
    examples = tuple(
        f"{node_id}: {_label_text(old, old_node)} → {_label_text(new, new_node)}"
        for node_id, old_node, new_node in zip(
            old.names(old_nodes[first]), old_nodes[first], new_nodes[first], strict=True
        )
    )
    return Change(int(np.count_nonzero(is_changed)), examples), renamed


def _renamed_classes(
    before: Array, after: Array, old_names: Sequence[str], new_names: Sequence[str]
) -> dict[str, str]:
    """Return the one-to-one class renames. Merges and splits count as relabelling.

    An old and a new class are the same if most of the nodes of each are in the other. The old name
    must then be gone or taken by another renamed class, and the new name must be new or vacated.
    """
    is_labelled = (before != UNLABELLED) & (after != UNLABELLED)
    keys, counts = np.unique(pair_keys(before[is_labelled], after[is_labelled]), return_counts=True)
    old_codes, new_codes = split_keys(keys)
    sizes = [np.bincount(codes, counts)[codes] for codes in (old_codes, new_codes)]
    is_same = 2 * counts > np.maximum(*sizes)
    pairs = zip(old_codes[is_same].tolist(), new_codes[is_same].tolist(), strict=True)
    renamed = {old_names[i]: new_names[j] for i, j in pairs if old_names[i] != new_names[j]}
    old_set, new_set = set(old_names), set(new_names)
    while True:
        taken = set(renamed.values())
        valid = {
            old: new
            for old, new in renamed.items()
            if (old not in new_set or old in taken) and (new not in old_set or new in renamed)
        }
        if valid == renamed:
            return renamed
        renamed = valid


def _label_text(graph: Graph, node: int) -> str:
    return "none" if graph.labels[node] == UNLABELLED else graph.target.text(node)


def split_changes(matched: MatchedNodes) -> Changes:
    """Return the nodes that changed part, and the splits that were added or removed.

    A split that one version lacks counts there as having no node in any part.
    """
    before, after = (
        part_codes(graph.splits, graph.nodes)[:, nodes]
        for graph, nodes in zip((matched.old, matched.new), matched.common, strict=True)
    )
    shared = min(len(before), len(after))
    differs = np.vstack([before[:shared] ^ after[:shared], before[shared:], after[shared:]])
    return {
        "changed": matched.change_of(np.count_nonzero(differs, axis=0) > 0),
        "added": Change(len(after) - shared),
        "removed": Change(len(before) - shared),
    }


def node_date_changes(matched: MatchedNodes) -> Changes:
    """Return the nodes whose date changed, appeared or disappeared."""
    before, after = (
        np.full(len(nodes), np.nan) if graph.task.times is None else graph.task.times.values[nodes]
        for graph, nodes in zip((matched.old, matched.new), matched.common, strict=True)
    )
    is_same = np.isclose(before, after, 0, _TIME_TOLERANCE, equal_nan=True)
    return {"redated": matched.change_of(~is_same)}


def feature_changes(
    nodes: Change, changed: Sequence[str], old_columns: Sequence[str], new_columns: Sequence[str]
) -> Changes:
    """Assemble the result for the features from the changed nodes and the columns' names."""
    old_set, new_set = set(old_columns), set(new_columns)
    return {
        "changed": nodes,
        "columns_changed": column_change(changed),
        "columns_added": column_change([name for name in new_columns if name not in old_set]),
        "columns_removed": column_change([name for name in old_columns if name not in new_set]),
    }


def compare_matrices(
    matched: MatchedNodes, old: Matrix, new: Matrix, rows: Sequence[Array]
) -> Changes:
    """Compare two feature matrices in their stored precision, with columns matched by position.

    `rows` has, for each matrix, the row of each common node, or -1.
    """
    widths = old.shape[1], new.shape[1]
    added_or_removed = (
        [f"column {column + 1}" for column in range(min(widths), width)] for width in widths
    )
    nodes = matched.change_of(_rows_differ(old, new, rows, min(widths)))
    return feature_changes(nodes, [], *added_or_removed)


def compare_encoded_features(matched: MatchedNodes) -> Changes:
    """Compare the encoded features, for versions whose stored features are not comparable.

    Columns are matched by name, or by position if one version has no names.
    """
    old, new = (
        graph.features.read() if graph.features else None for graph in (matched.old, matched.new)
    )
    if old and new and old.has_names and new.has_names:
        return _compare_named_features(matched, old, new)
    is_changed, width = np.zeros(len(matched.common[0]), bool), 0
    if old and new:
        width = min(old.width, new.width)
        is_changed = _rows_differ(_with_nans(old), _with_nans(new), matched.common, width)
    added_or_removed = (
        list(dict.fromkeys(map(side.column_name, range(width, side.width)))) if side else []
        for side in (old, new)
    )
    return feature_changes(matched.change_of(is_changed), [], *added_or_removed)


def _compare_named_features(
    matched: MatchedNodes, old: FeatureMatrix, new: FeatureMatrix
) -> Changes:
    old_columns, new_columns = old.columns_by_name(), new.columns_by_name()
    old_missing, new_missing = old.missing(), new.missing()
    old_raw, new_raw = ({raw.name: raw for raw in side.raw.columns} for side in (old, new))
    old_nodes, new_nodes = matched.common
    is_changed, changed = np.zeros(len(old_nodes), bool), []
    for name in filter(new_columns.__contains__, old_columns):
        if name in old_raw and name in new_raw:
            differs = _cells_differ(old_raw[name].take(old_nodes), new_raw[name].take(new_nodes))
        else:
            before = _dense_block(old.matrix[:, old_columns[name]], old_missing.get(name))
            after = _dense_block(new.matrix[:, new_columns[name]], new_missing.get(name))
            differs = np.ones(len(old_nodes), bool)
            if before.shape[1] == after.shape[1]:
                differs[:] = values_differ(before[old_nodes], after[new_nodes]).any(axis=1)
        is_changed |= differs
        if differs.any():
            changed.append(name)
    return feature_changes(matched.change_of(is_changed), changed, [*old_columns], [*new_columns])


def _cells_differ(old: RawColumn, new: RawColumn) -> Array:
    """Return whether each row of two columns differs. Codes are compared by their strings."""
    if old.categories is None and new.categories is None:
        return values_differ(old.values + (old.offset - new.offset), new.values)
    if old.categories is None or new.categories is None:
        return ~(old.is_missing & new.is_missing)
    # The missing code selects the hash that is appended.
    before = np.append(text_hashes(old.categories), np.uint64(0))[old.values]
    after = np.append(text_hashes(new.categories), np.uint64(0))[new.values]
    return np.asarray(before != after)


def _dense_block(block: Matrix, is_missing: Array | None) -> Array:
    """Return a dense copy of some columns, with NaN in the rows whose value is missing."""
    values = np.array(arrays.dense(block))
    if is_missing is not None:
        values[is_missing] = np.nan
    return values


def _with_nans(features: FeatureMatrix) -> Matrix:
    """Return the matrix with NaN in place of the values that were imputed."""
    if not features.indicator_count or not isinstance(features.matrix, np.ndarray):
        return features.matrix
    matrix, columns = features.matrix.copy(), features.columns_by_name()
    for name, rows in features.missing().items():
        matrix[np.ix_(rows, np.array(columns[name]))] = np.nan
    return matrix


def _rows_differ(old: Matrix, new: Matrix, rows: Sequence[Array], width: int) -> Array:
    """Return whether each pair of rows differs in the first `width` columns. Row -1 is zeros."""

    def compare(block: slice) -> Array:
        before = take_rows(old, rows[0][block], slice(width))
        after = take_rows(new, rows[1][block], slice(width))
        # NaN is unequal to itself, so `!=` only gives candidates.
        if isinstance(before, np.ndarray) and isinstance(after, np.ndarray):
            differs = (before != after).any(axis=1)
            differs[differs] = values_differ(before[differs], after[differs]).any(axis=1)
            return np.asarray(differs)
        from scipy import sparse

        before, after = sparse.csr_array(before), sparse.csr_array(after)
        unequal: Any = before != after
        row, column = unequal.nonzero()
        if len(row):
            row = row[values_differ(before[row, column], after[row, column])]
        return np.bincount(row, minlength=before.shape[0]) > 0

    blocks = parallel.blocks(len(rows[0]), _BLOCK_ROWS)
    return np.concatenate([np.empty(0, bool), *parallel.ordered_map(compare, blocks)])
