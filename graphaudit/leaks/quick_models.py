"""Quick models on own features and on the graph alone, to notice a score too good to be true."""

from collections.abc import Callable, Collection

import numpy as np

from graphaudit.errors import quoted
from graphaudit.kernels import arrays, matrices
from graphaudit.kernels.types import Array
from graphaudit.leaks.label_columns import LabelColumns
from graphaudit.leaks.markers import format_percent
from graphaudit.leaks.neighbour_labels import standardised
from graphaudit.leaks.neighbourhoods import SampledRelation
from graphaudit.leaks.results import NEAR_PERFECT_SCORE, Leak, LeakAudit
from graphaudit.leaks.sample import LabelSample
from graphaudit.learn.ridge import ridge_predictions
from graphaudit.learn.tree import cross_val_predict_proba
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.targets import Classification, MultiLabel, Regression

RULE = "near-perfect-score"

_FOLDS = 5
_MIN_PENALTY = 1e-4  # nearly none, for when the rows far outnumber the columns
_MIN_BASELINE_ERRORS = 20  # fewer could all be avoided by a model that is merely good
# These bound the time.
_MAX_COLUMNS, _MAX_CANDIDATE_COLUMNS = 128, 1024
_MAX_TREE_COLUMNS, _MAX_TREE_CLASSES = 32, 10


class _Scorer:
    """Cross-validates models on the sample. A score is the share of the baseline's error removed.

    The error is the number of wrong classes or labels, or the RMSE of a regression target. The
    baseline is the best constant prediction.
    """

    def __init__(self, sample: LabelSample, labels: LabelColumns) -> None:
        self.sample, self.labels = sample, labels
        self._is_regression = isinstance(labels.target, Regression)
        self._truth = labels.of(sample.nodes)[:, : len(labels.classes) or None]
        self._folds = np.arange(len(sample)) % _FOLDS
        constant = np.average(self._truth, axis=0, weights=sample.weights)
        errors = self._errors(np.broadcast_to(constant, self._truth.shape))
        self._baseline_error = sample.weights @ errors
        self.has_enough_data = np.count_nonzero(errors) >= _MIN_BASELINE_ERRORS

    def _errors(self, predicted: Array) -> Array:
        if self._is_regression:
            return np.asarray(np.square(predicted - self._truth)[:, 0])
        if isinstance(self.labels.target, MultiLabel):
            return np.asarray(((predicted > 0.5) != self._truth).sum(axis=1))
        return np.asarray(1 - self._truth[np.arange(len(predicted)), predicted.argmax(axis=1)])

    def _score(self, predicted: Array) -> float:
        remaining = float(self.sample.weights @ self._errors(predicted) / self._baseline_error)
        return max(0, round(1 - (remaining**0.5 if self._is_regression else remaining), 4))

    def _best_columns(self, inputs: Array, rows: Array | slice, count: int) -> Array:
        """Return the standardised columns that correlate best with the labels of these rows."""
        if inputs.shape[1] <= count:
            return inputs
        correlations = np.abs(inputs[rows].T @ standardised(self._truth[rows])).max(axis=1)
        return inputs[:, np.argsort(-correlations, kind="stable")[:count]]

    def ridge_score(self, inputs_without: Callable[[Array], Array]) -> float:
        """Score a ridge regression. The argument gives standardised inputs for a held-out mask."""
        predicted = np.empty_like(self._truth)
        for fold in range(_FOLDS):
            is_held_out = self._folds == fold
            inputs = self._best_columns(inputs_without(is_held_out), ~is_held_out, _MAX_COLUMNS)
            inputs = inputs - inputs[~is_held_out].mean(axis=0)
            mean = self._truth[~is_held_out].mean(axis=0)
            targets = (self._truth[~is_held_out] - mean).astype(np.float32)
            penalty = max(_MIN_PENALTY, (inputs.shape[1] / len(targets)) ** 2)
            fitted = ridge_predictions(
                inputs[~is_held_out], targets, inputs[is_held_out], [penalty]
            )
            predicted[is_held_out] = mean + fitted[0]
        return self._score(predicted)

    def tree_score(self, inputs: Array) -> float:
        """Score a classification tree, which fits the sharp thresholds that ridge cannot."""
        target, classes = self.labels.target, self._truth.shape[1]
        if not isinstance(target, Classification) or classes > _MAX_TREE_CLASSES:
            return 0
        inputs = self._best_columns(inputs, slice(None), _MAX_TREE_COLUMNS)
        codes, order = self._truth.argmax(axis=1), np.arange(len(inputs))
        return self._score(cross_val_predict_proba(inputs, codes, classes, order))


def _feature_score(scorer: _Scorer, features: FeatureMatrix, left_out: Collection[str]) -> float:
    rows = matrices.take(features.matrix, scorer.sample.nodes)
    filled = np.asarray((rows != 0).sum(axis=0))
    is_kept = [features.column_name(column) not in left_out for column in range(len(filled))]
    kept = np.flatnonzero(is_kept)
    kept = kept[np.argsort(-filled[kept], kind="stable")[:_MAX_CANDIDATE_COLUMNS]]
    if not len(kept):
        return 0
    inputs = standardised(arrays.dense(rows[:, kept]))
    score = scorer.ridge_score(lambda _: inputs)
    is_table = bool(features.raw.columns) or len(kept) <= _MAX_TREE_COLUMNS
    return max(score, scorer.tree_score(inputs)) if is_table and score < 1 else score


def _graph_score(scorer: _Scorer, relation: SampledRelation) -> float:
    """Score a model on the mean label of each node's training neighbours."""

    def neighbour_means(is_held_out: Array) -> Array:
        is_training = scorer.labels.labelled.copy()
        is_training[scorer.sample.nodes[is_held_out]] = False
        totals = relation.neighbourhoods[0].totals(scorer.labels, is_training)
        return standardised(totals.sums / np.where(totals.known > 0, totals.known, np.nan)[:, None])

    return scorer.ridge_score(neighbour_means)


def describe_score(inputs: str, score: float) -> str:
    return (
        f"On held-out nodes, a quick model on {inputs} removes {format_percent(score)} of the "
        "error of a constant prediction."
    )


def _near_perfect(inputs: str, score: float, *, relations: tuple[str, ...] = ()) -> list[Leak]:
    if score < NEAR_PERFECT_SCORE:
        return []
    message = describe_score(inputs, score)
    return [Leak(rule=RULE, message=message, strength=score, relations=relations)]


def audit_scores(
    features: FeatureMatrix | None,
    relations: list[SampledRelation],
    sample: LabelSample,
    labels: LabelColumns,
    known: Collection[Leak],
) -> LeakAudit:
    """Score the quick models, and report a near-perfect score that no `known` leak explains."""
    scorer = _Scorer(sample, labels)
    if not scorer.has_enough_data:
        return LeakAudit(not_run={RULE: "too few nodes are outside the majority class"})
    scores, leaks = dict[str, float](), list[Leak]()
    if features is not None:
        score = scores["features"] = _feature_score(scorer, features, ())
        named = {name for leak in known for name in leak.columns}
        if named and score >= NEAR_PERFECT_SCORE:
            score = _feature_score(scorer, features, named)
        inputs = "own features, without the columns already reported," if named else "own features"
        leaks += _near_perfect(inputs, score)
    for relation in relations:
        score = _graph_score(scorer, relation)
        scores["graph"] = max(score, scores.get("graph", 0))
        if not any(relation.name in leak.relations for leak in known):
            inputs = f"the labels of training neighbours in {quoted(relation.name)}"
            leaks += _near_perfect(inputs, score, relations=(relation.name,))
    return LeakAudit(leaks=tuple(leaks), scores=scores)
