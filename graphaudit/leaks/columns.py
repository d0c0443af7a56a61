"""The leak tests on the feature columns."""

from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit.errors import listed
from graphaudit.kernels import matrices, parallel
from graphaudit.kernels.arrays import dense
from graphaudit.kernels.types import Matrix
from graphaudit.leaks.markers import MarkerTest
from graphaudit.leaks.predictability import SingleColumnTest, prediction_message
from graphaudit.leaks.results import Leak, LeakAudit
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.graph import Graph

_MIN_LEAK_SCORE = 0.9  # the share of the majority-class baseline's error that a leak removes
_MAX_ONE_HOT_CLASSES = 1000  # with more classes, one-hot labels are not searched for
RULES = ("feature-leakage", "suspicious-feature")


def audit_columns(graph: Graph, test: MarkerTest) -> LeakAudit:
    """Test each feature column. An error in reading the features is left to the caller."""
    if graph.features is None:
        return LeakAudit(not_run=dict.fromkeys(RULES, "the graph has no features"))
    if not test.has_enough_data:
        reason = "too few nodes are outside the majority class"
        return LeakAudit(not_run=dict.fromkeys(RULES, reason))
    features, leaks = graph.features.read(), []
    for scored in predictive_columns(features, SingleColumnTest(graph)):
        names = tuple(dict.fromkeys(map(features.column_name, scored.columns)))
        message = prediction_message(listed(names), scored.score)
        leaks.append(Leak(rule=RULES[0], message=message, strength=scored.score, columns=names))
    return LeakAudit(leaks=tuple(leaks), columns=tuple(features.columns_by_name()))


class ColumnScore(Struct, frozen=True):
    """Feature columns that predict the label, and their score in the single-column test."""

    columns: list[int]
    score: float


def predictive_columns(features: FeatureMatrix, test: SingleColumnTest) -> list[ColumnScore]:
    """Return the numeric columns, categorical columns and one-hot groups that predict the label."""
    rows = matrices.take(features.matrix, test.nodes)
    sample: Any = np.asfortranarray(rows) if isinstance(rows, np.ndarray) else rows.tocsc()
    # All zeros of a column predict one class, so a mostly zero column cannot reach the threshold.
    nonzero_weight = test.weights @ (sample != 0)
    missing = {name: rows[test.nodes] for name, rows in features.missing().items()}
    is_candidate = nonzero_weight >= _MIN_LEAK_SCORE * test.baseline_error
    is_candidate[[column for column, name in enumerate(features.sources) if name in missing]] = True

    def score_column(column: int) -> ColumnScore:
        values = dense(sample[:, [column]])[:, 0]
        return ColumnScore(
            [column], test.score_column(values, missing.get(features.column_name(column)))
        )

    scored = list(parallel.ordered_map(score_column, np.flatnonzero(is_candidate).tolist()))
    for name, columns in features.columns_by_name().items() if features.categories else ():
        if (categories := features.categories.get(name)) is not None:
            codes = dense(sample[:, columns]).argmax(axis=1)
            is_missing = codes == categories.index("") if "" in categories else None
            scored.append(ColumnScore(columns, test.score_column(codes, is_missing)))
    leaks = [leak for leak in scored if leak.score >= _MIN_LEAK_SCORE]
    if 0 < test.labels.max() < _MAX_ONE_HOT_CLASSES:
        known_columns = [column for leak in leaks for column in leak.columns]
        if (one_hot := _score_one_hot(sample, test, known_columns)).score >= _MIN_LEAK_SCORE:
            leaks.append(one_hot)
    return leaks


def _score_one_hot(sample: Matrix, test: SingleColumnTest, known_columns: list[int]) -> ColumnScore:
    """Score the best indicator column of each class, in any position, outside `known_columns`.

    Nodes with no indicator set get the largest remaining class, as in drop-first encoding.
    """
    from scipy import sparse

    is_dense = isinstance(sample, np.ndarray)
    midrange = (sample.max(axis=0) + sample.min(axis=0)) / 2 if is_dense else 0
    is_set = sparse.csr_array(sample > midrange).astype(np.float32)
    predicted, columns = np.empty(len(test.labels)), set()
    members = sparse.csr_array((test.weights, (np.arange(len(test.labels)), test.labels)))
    for train, held_out in (test.folds, test.folds[::-1]):
        hits = (members[train].T @ is_set[train]).tocoo()
        sizes, totals = members[train].sum(axis=0), hits.sum(axis=0)
        f1 = 2 * hits.data / (sizes[hits.row] + totals[hits.col])
        good = np.flatnonzero((f1 > _MIN_LEAK_SCORE) & ~np.isin(hits.col, known_columns))
        best_last = good[f1[good].argsort()]
        column_of_class = {int(hits.row[hit]): int(hits.col[hit]) for hit in best_last}
        sizes[list(column_of_class)] = -1
        predicted[held_out] = sizes.argmax()
        for label, column in column_of_class.items():
            predicted[held_out][is_set[held_out][:, [column]].nonzero()[0]] = label
        columns |= set(column_of_class.values())
    return ColumnScore(sorted(columns), test.score_predictions(predicted))
