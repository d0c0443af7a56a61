"""The rule about features that give the label away."""

from typing import Any

import numpy as np
from msgspec import Struct
from scipy import sparse

from graphaudit.checks.evidence import Defects, Evidence
from graphaudit.errors import listed
from graphaudit.kernels import matrices, parallel
from graphaudit.kernels.arrays import dense
from graphaudit.kernels.types import Matrix
from graphaudit.measures.predictability import Readability
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.findings import Defect

_GIVEN_AWAY = 0.9
_MOST_CLASSES = 1000  # for which a column each is looked for


class Leak(Struct, frozen=True):
    columns: list[int]
    score: float


def feature_leakage(evidence: Evidence) -> Defects:
    features = evidence.nodes.features()
    if leaks := find_leaks(features, evidence.nodes.readability()):
        titles = dict.fromkeys(features.title(at) for leak in leaks for at in leak.columns)
        yield Defect(
            f"The label can be read from {listed(titles)}: on held-out nodes that avoids "
            f"{max(leak.score for leak in leaks):.0%} of the error of a plain guess.",
            columns=tuple(titles),
        )


def find_leaks(features: FeatureMatrix, test: Readability) -> list[Leak]:
    rows = matrices.take(features.matrix, test.nodes)
    sample: Any = np.asfortranarray(rows) if isinstance(rows, np.ndarray) else rows.tocsc()
    # The zeros of a column all get one class, so it needs other values for the other classes.
    filled = test.weights @ (sample != 0)
    blanks = {title: rows[test.nodes] for title, rows in features.missing().items()}
    is_tried = filled >= _GIVEN_AWAY * test.plain_error
    is_tried[[at for at, title in enumerate(features.sources) if title in blanks]] = True

    def of_column(at: int) -> Leak:
        return Leak(
            [at], test.of_values(dense(sample[:, [at]])[:, 0], blanks.get(features.title(at)))
        )

    found = list(parallel.ordered_map(of_column, np.flatnonzero(is_tried).tolist()))
    for title, columns in features.by_title().items() if features.categories else ():
        if (words := features.categories.get(title)) is not None:
            codes = dense(sample[:, columns]).argmax(axis=1)
            blank = codes == words.index("") if "" in words else None
            found.append(Leak(columns, test.of_values(codes, blank)))
    leaks = [leak for leak in found if leak.score >= _GIVEN_AWAY]
    if 0 < test.labels.max() < _MOST_CLASSES:
        known = [at for leak in leaks for at in leak.columns]
        leaks += [leak for leak in [_one_hot(sample, test, known)] if leak.score >= _GIVEN_AWAY]
    return leaks


def _one_hot(sample: Matrix, test: Readability, known: list[int]) -> Leak:
    """Each class's own column, wherever it stands. One class may be that of no column."""
    middle = (sample.max(axis=0) + sample.min(axis=0)) / 2 if isinstance(sample, np.ndarray) else 0
    is_on = sparse.csr_array(sample > middle).astype(np.float32)
    predicted, columns = np.empty(len(test.labels)), set()
    members = sparse.csr_array((test.weights, (np.arange(len(test.labels)), test.labels)))
    for fit, held in (test.halves, test.halves[::-1]):
        hits = (members[fit].T @ is_on[fit]).tocoo()
        sizes, totals = members[fit].sum(axis=0), hits.sum(axis=0)
        match = 2 * hits.data / (sizes[hits.row] + totals[hits.col])
        good = np.flatnonzero((match > _GIVEN_AWAY) & np.isin(hits.col, known, invert=True))
        own = {int(hits.row[at]): int(hits.col[at]) for at in good[match[good].argsort()]}
        sizes[list(own)] = -1
        predicted[held] = sizes.argmax()
        for label, column in own.items():
            predicted[held][is_on[held][:, [column]].nonzero()[0]] = label
        columns |= set(own.values())
    return Leak(sorted(columns), test.of_predictions(predicted))
