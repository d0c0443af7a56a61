"""The labels, splits and features that differ, on the nodes that two graphs share."""

from typing import Any

import numpy as np
from scipy import sparse

from graphaudit.changes.cells import numbers_differ
from graphaudit.changes.matching import (
    Change,
    Changes,
    Matched,
    named_columns,
    part_codes,
    successors,
)
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels import matrices as mapped
from graphaudit.kernels.hashing import text_hashes
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.graph import Graph
from graphaudit.model.targets import UNLABELLED, numeric_values

_BLOCK_ROWS = 1 << 12  # rows of a matrix that are compared at a time


def label_changes(matched: Matched) -> tuple[Change, dict[str, str]]:
    """The nodes that have another label, but for their class's new name; and those names."""
    old, new, (one, other), renamed = matched.old, matched.new, matched.common, {}
    old_values, new_values = numeric_values(old.target), numeric_values(new.target)
    if old.classes and new.classes:
        before, after = old.labels[one], new.labels[other]
        both = (before != UNLABELLED) & (after != UNLABELLED)
        codes = {name: at for at, name in enumerate(new.classes)}
        becomes = np.array([*(codes.get(name, len(codes)) for name in old.classes), UNLABELLED])
        pairs = successors(before[both], after[both]).items()
        renamed = _renamings({old.classes[a]: new.classes[b] for a, b in pairs}, old, new)
        for at, name in enumerate(old.classes):
            becomes[at] = codes[renamed[name]] if name in renamed else becomes[at]
        is_changed = becomes[before] != after
    elif old_values is not None and new_values is not None:
        is_changed = numbers_differ(old_values[one], new_values[other])
    else:
        is_changed = old.target.hashes()[one] != new.target.hashes()[other]
    examples = tuple(
        f"{old.names(one[[at]])[0]}: {_label(old, one[at])} → {_label(new, other[at])}"
        for at in matched.first_of_common(is_changed)
    )
    return Change(int(np.count_nonzero(is_changed)), examples), renamed


def _renamings(successor: dict[str, str], old: Graph, new: Graph) -> dict[str, str]:
    """A merger or a division is none: both names must be free, or be given up in turn."""
    found = {a: b for a, b in successor.items() if a != b}
    was, now = set(old.classes), set(new.classes)
    while True:
        taken = set(found.values())
        kept = {
            a: b
            for a, b in found.items()
            if (a not in now or a in taken) and (b not in was or b in found)
        }
        if kept == found:
            return found
        found = kept


def _label(graph: Graph, node: int) -> str:
    return "none" if graph.labels[node] == UNLABELLED else graph.target.text(node)


def _differ(before: Array, after: Array) -> Array:
    return np.asarray((before != after) & ~(np.isnan(before) & np.isnan(after)))


def split_changes(matched: Matched) -> Changes:
    """A split that one side lacks has no node in any part."""
    before, after = (
        part_codes(graph.splits, graph.nodes)[:, nodes]
        for graph, nodes in zip((matched.old, matched.new), matched.common, strict=True)
    )
    both = min(len(before), len(after))
    differs = np.vstack([before[:both] ^ after[:both], before[both:], after[both:]])
    return {
        "changed": matched.among_common(np.count_nonzero(differs, axis=0) > 0),
        "added": Change(len(after) - both),
        "removed": Change(len(before) - both),
    }


def node_date_changes(matched: Matched) -> Changes:
    old, new = (
        np.full(len(nodes), np.nan) if graph.task.times is None else graph.task.times.values[nodes]
        for graph, nodes in zip((matched.old, matched.new), matched.common, strict=True)
    )
    return {"redated": matched.among_common(~np.isclose(old, new, 0, 1e-6, equal_nan=True))}


def feature_changes(matched: Matched) -> Changes:
    """Compare the encoded features, for graphs whose stored features cannot be set side by side.

    Columns are matched by name, or by position where one side has no names.
    """
    old, new = (
        graph.features.read() if graph.features else None for graph in (matched.old, matched.new)
    )
    one, other = matched.common
    is_changed, titles = np.zeros(len(one), bool), list[str]()
    if old and new and _has_titles(old) and _has_titles(new):
        before, after = old.by_title(), new.by_title()
        gaps = old.missing(), new.missing()
        for title in filter(after.__contains__, before):
            was = _column(old.matrix[:, before[title]], gaps[0].get(title))[one]
            now = _column(new.matrix[:, after[title]], gaps[1].get(title))[other]
            if title in old.categories and title in new.categories:
                was, now = _words(old, title, was), _words(new, title, now)
                differs = (was != now) & (was != 0) & (now != 0)
            else:
                differs = _column_differs(was, now)
            is_changed |= differs
            titles += [title] if differs.any() else []
        added = [title for title in after if title not in before]
        removed = [title for title in before if title not in after]
    else:
        width = min(old.width, new.width) if old and new else 0
        if old and new:
            is_changed = _rows_differ(_with_gaps(old), _with_gaps(new), matched.common, width)
        added, removed = (
            list(dict.fromkeys(map(side.title, range(width, side.width)))) if side else []
            for side in (new, old)
        )
    return {
        "changed": matched.among_common(is_changed),
        "columns_changed": named_columns(titles),
        "columns_added": named_columns(added),
        "columns_removed": named_columns(removed),
    }


def matrix_changes(
    matched: Matched, old: tuple[Matrix, Array], new: tuple[Matrix, Array]
) -> Changes:
    """Compare two feature matrices in their stored precision. Each comes with its rows' nodes."""
    matrices, rows = list[Matrix](), []
    for (matrix, row_nodes), graph, common in zip(
        (old, new), (matched.old, matched.new), matched.common, strict=True
    ):
        fits = matrix.shape[:1] == row_nodes.shape and matrix.ndim <= 2
        if not fits or matrix.dtype.kind not in "biuf":
            assert graph.features is not None
            graph.features.read()  # raises the usual error for a matrix that does not fit
        row_of_node = np.full(graph.nodes, -1)
        row_of_node[row_nodes] = np.arange(len(row_nodes))
        rows.append(row_of_node[common])
        if isinstance(matrix, np.ndarray):
            matrices.append(matrix.reshape(len(row_nodes), -1))
        else:
            matrices.append(sparse.csr_array(matrix))
    old_width, new_width = (matrix.shape[1] for matrix in matrices)
    width = min(old_width, new_width)
    is_changed = _rows_differ(matrices[0], matrices[1], (rows[0], rows[1]), width)
    return {
        "changed": matched.among_common(is_changed),
        "columns_changed": Change(),
        "columns_added": named_columns([f"column {c + 1}" for c in range(width, new_width)]),
        "columns_removed": named_columns([f"column {c + 1}" for c in range(width, old_width)]),
    }


def _has_titles(features: FeatureMatrix) -> bool:
    return features.title(0) != "column 1"


def _column(block: Matrix, is_missing: Array | None) -> Array:
    found = np.array(block) if isinstance(block, np.ndarray) else block.toarray()
    if is_missing is not None:
        found[is_missing] = np.nan
    return found


def _words(features: FeatureMatrix, title: str, block: Array) -> Array:
    """Each row's category as a hash, or 0 if it is among the pooled ones."""
    hashes = text_hashes(arrays.text_array(features.categories[title]))
    return np.append(hashes, np.uint64(0))[block.argmax(axis=1)]


def _column_differs(before: Array, after: Array) -> Array:
    if before.shape != after.shape:
        return np.ones(len(before), bool)
    return np.asarray(_differ(before, after).any(axis=1))


def _with_gaps(features: FeatureMatrix) -> Matrix:
    if not features.indicator_count or not isinstance(features.matrix, np.ndarray):
        return features.matrix
    found, columns = features.matrix.copy(), features.by_title()
    for title, rows in features.missing().items():
        found[np.ix_(rows, np.array(columns[title]))] = np.nan
    return found


def _rows_differ(old: Matrix, new: Matrix, rows: tuple[Array, Array], width: int) -> Array:
    """Compare these rows of each matrix, in the first columns. Row -1 stands for zeros."""

    def taken(matrix: Matrix, wanted: Array) -> Matrix:
        block = mapped.take(matrix, wanted.clip(0), slice(width))
        if isinstance(block, np.ndarray):
            block[wanted < 0] = 0
        else:
            block.data[np.repeat(wanted < 0, np.diff(block.indptr))] = 0
        return block

    def compare(block: slice) -> Array:
        before, after = taken(old, rows[0][block]), taken(new, rows[1][block])
        if isinstance(before, np.ndarray) and isinstance(after, np.ndarray):
            differs = (before != after).any(axis=1)
            differs[differs] = _differ(before[differs], after[differs]).any(axis=1)
            return np.asarray(differs)
        was, now = sparse.csr_array(before), sparse.csr_array(after)
        unequal: Any = was != now  # NaN is unequal to itself, so these are only candidates
        row, column = unequal.nonzero()
        if len(row):
            row = row[_differ(was[row, column], now[row, column])]
        return np.bincount(row, minlength=was.shape[0]) > 0

    blocks = parallel.blocks(len(rows[0]), _BLOCK_ROWS)
    return np.concatenate([np.empty(0, bool), *parallel.ordered_map(compare, blocks)])
