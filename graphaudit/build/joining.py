"""Splits and features, from the rows of their own tables to the graph's nodes."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct, structs

from graphaudit import budget
from graphaudit.build import ids as overlap
from graphaudit.build.ids import IdIndex, TextIds, clean_ids
from graphaudit.errors import InputError, listed, quoted
from graphaudit.kernels import arrays, matrices
from graphaudit.kernels.types import Array, Column, Ids, Matrix
from graphaudit.model.dataset import FeatureRows, SplitRows
from graphaudit.model.features import FeatureMatrix, Features
from graphaudit.model.graph import Splits
from graphaudit.model.ids import least_ids
from graphaudit.model.names import PARTS
from graphaudit.model.summaries import EXAMPLES
from graphaudit.model.table import row_of

_FILLING_COPIES = 4


def unknown_ids(name: str, count: int, ids: Ids) -> InputError:
    examples = least_ids(ids, EXAMPLES)
    return InputError(
        f"{name} has ids that match no node: {listed(examples)} ({count:,} in all).",
        "write the ids as the labels and edges do, or remove those rows",
    )


def check_split_rows(rows: SplitRows, label_rows: int) -> None:
    if (count := rows.masks.train.shape[1]) != label_rows:
        raise InputError(
            f"The splits in {rows.name} cover {count:,} rows and the labels {label_rows:,}.",
            "add a column of ids, or give one row for each label row, in the same order",
        )


def _finite(rows: FeatureRows, matrix: Matrix) -> FeatureMatrix:
    values = matrix if arrays.is_numpy(matrix) else matrix.data
    if all(matrices.by_rows(lambda part: np.isfinite(part).all(), values)):
        return FeatureMatrix(matrix, rows.sources)
    budget.claim(_FILLING_COPIES * values.nbytes, f"Filling the gaps of {rows.name}")
    from graphaudit.infer.encoding import filled

    titles = list(map(FeatureMatrix(matrix, rows.sources).title, range(matrix.shape[1])))
    infinite = []
    if (is_infinite := np.isinf(values)).any():
        where = is_infinite.nonzero()[1] if arrays.is_numpy(matrix) else matrix.indices[is_infinite]
        infinite, matrix = [titles[at] for at in np.unique(where)], matrix.copy()
        (matrix if arrays.is_numpy(matrix) else matrix.data)[is_infinite] = np.nan
    whole, sources = filled(matrix, titles)
    return FeatureMatrix(whole, sources, len(sources) - len(titles), tuple(dict.fromkeys(infinite)))


class Join(Struct, frozen=True, kw_only=True, eq=False):
    """Rows with ids are matched as the edges are to the labels; others follow the label rows."""

    labels_name: str
    ids: Ids  # of every node
    label_nodes: Array  # the node of each label row
    exact_ids: bool
    is_partial: bool = False  # the edges, which are not read, may have other nodes

    def splits(self, tables: Sequence[SplitRows]) -> Splits | None:
        shape = len(PARTS), sum(len(rows.masks.train) for rows in tables), len(self.ids)
        budget.claim(math.prod(shape), "Joining the splits")
        parts, done = np.zeros(shape, bool), 0
        for rows in tables:
            if rows.ids is None:
                check_split_rows(rows, len(self.label_nodes))
            nodes = self.nodes(rows.name, rows.ids)
            for part, masks in zip(parts, vars(rows.masks).values(), strict=True):
                for at, mask in enumerate(masks, done):
                    part[at, nodes[mask & (nodes >= 0)]] = True
            done += len(rows.masks.train)
        return Splits(**dict(zip(PARTS, parts, strict=True))) if tables else None

    def features(self, read: Callable[[], FeatureRows]) -> Features:
        return Features(lambda: self._features(read()))

    def _features(self, rows: FeatureRows) -> FeatureMatrix:
        """The features in node order; a node without a row gets zeros."""
        from scipy import sparse

        nodes = self.nodes(rows.name, rows.ids)
        matrix: Matrix = rows.matrix
        if not arrays.is_numpy(matrix):
            matrix = sparse.csr_array(matrix)
        elif matrix.ndim == 1:
            matrix = matrix[:, None]
        fits = matrix.ndim == 2 and matrix.shape[0] == len(nodes) and matrix.shape[1] > 0
        if not fits or matrix.dtype.kind not in "biuf":
            owner = self.labels_name if rows.ids is None else f"the id array of {rows.name}"
            raise InputError(
                f"The features have shape {matrix.shape} and type {matrix.dtype}, and {owner} "
                f"has {len(nodes):,} rows.",
                "give one row of numbers for each id, or for each label row in the same order",
            )
        if arrays.is_numpy(matrix) and matrix.dtype != np.float32:
            matrix = matrices.selected(matrix, np.arange(len(matrix)))
        whole = _finite(rows, matrix.astype(np.float32, copy=False))
        matrix = self._in_node_order(whole.matrix, nodes, rows)
        return structs.replace(whole, matrix=matrix, categories=rows.categories)

    def _in_node_order(self, matrix: Matrix, nodes: Array, rows: FeatureRows) -> Matrix:
        """`nodes` has -1 for a row that is not wanted."""
        from scipy import sparse

        if np.array_equal(nodes, np.arange(len(self.ids))):
            return matrix
        wanted = np.flatnonzero(nodes >= 0)
        first_row = np.full(len(self.ids), -1)
        first_row[nodes[wanted[::-1]]] = wanted[::-1]
        again = wanted[first_row[nodes[wanted]] != wanted]
        if rows.ids is not None and len(again):
            apart = matrices.take(matrix, again) - matrices.take(matrix, first_row[nodes[again]])
            if (at := arrays.first_true(np.diff(sparse.csr_array(apart).indptr) > 0)) is not None:
                raise InputError(
                    f"{rows.name} gives node {quoted(self.ids[int(nodes[again[at]])])} two "
                    "different rows of features.",
                    "keep one row for each node",
                )
        return matrices.selected(matrix, first_row)

    def nodes(self, name: str, column: Column | None) -> Array:
        if column is None:
            return self.label_nodes
        ids = clean_ids(column, row_of(name))
        try:
            return self._look_up(name, ids, text=False)
        except TextIds:
            return self._look_up(name, ids, text=True)

    def _look_up(self, name: str, ids: Ids, *, text: bool) -> Array:
        index, numbers = IdIndex.of(self.ids, text=text)
        known, ids = len(index), index.coerce(ids)
        found = index.add(ids, index.find(ids)[0])
        if len(index) > known:
            every, used = index.ids(), np.bincount(found) > 0
            if text and not self.exact_ids:
                meant = overlap.match_numbers(every, used, known, (name, self.labels_name))
                found = found if meant is None else meant[found]
            if self.is_partial:
                return np.append(numbers.argsort(), -1)[found.clip(max=known)]
            if len(strays := np.unique(found[found >= known])):
                raise unknown_ids(name, len(strays), arrays.take(every, strays))
        return numbers.argsort()[found]  # the index numbers a range of integers in sorted order
