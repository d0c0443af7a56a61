"""Stacking the user's model with the ablations of `signal`, on validation nodes."""

import numpy as np
from scipy import special

from graphaudit.kernels.types import Array
from graphaudit.learn import estimators, metrics
from graphaudit.learn.ablations import Predictions, SplitFit
from graphaudit.learn.comparison import Estimate, check_test_sizes, mean_score
from graphaudit.learn.plan import CannotFit
from graphaudit.model.graph import Graph
from graphaudit.model.targets import MultiLabel


class CannotStack(Exception):
    """The user's predictions do not allow stacking. The message is a clause that says why."""


def stack_with_user_model(graph: Graph, fit: SplitFit, user_rows: Array) -> Predictions:
    """Return the test predictions of each ablation, stacked with the user's and own features'.

    `user_rows` has a row for each node, with NaN where there is no prediction. The result has
    "features" even without features, so that the graph is not credited with mere recalibration.
    """
    is_covered = ~np.isnan(user_rows[fit.validation]).any(axis=1)
    validation = fit.validation[is_covered]
    _require_held_out(graph, user_rows, validation, fit.test)
    targets = graph.target.perfect_predictions(validation).astype(np.float64)
    mean, scale, count = targets.mean(axis=0), targets.std() or 1, len(validation)
    known = estimators.KnownTargets(train=targets[:0], validation=(targets - mean) / scale)

    def standardised(rows: Array) -> Array:
        return (rows - rows[:count].mean(axis=0)) / scale

    def held_out(ablation: str) -> Array:
        parts = fit.validation_predictions[ablation][is_covered], fit.predictions[ablation]
        return standardised(np.vstack(parts))

    def blend(models: list[Array]) -> Array:
        return mean + scale * estimators.blend(models, known)[count:]

    user = _calibrated(graph, user_rows[np.append(validation, fit.test)], validation)
    graph_free = [standardised(user)]
    if "features" in fit.predictions:
        graph_free.append(held_out("features"))
    stacked = {ablation: blend([*graph_free, held_out(ablation)]) for ablation in fit.predictions}
    return stacked | {"features": blend(graph_free)}


def _require_held_out(graph: Graph, user_rows: Array, validation: Array, test: Array) -> None:
    """Raise `CannotStack` unless enough validation nodes have predictions that seem held out.

    A model that was fitted on them would get all of the weight, and the graph would add nothing.
    """

    def score(nodes: Array) -> Estimate:
        scorer = metrics.metric_for(graph).score
        return mean_score([scorer(user_rows[nodes], graph.target.truth(nodes))], [nodes])

    if not len(validation):
        raise CannotStack("it has no predictions for validation nodes")
    if check_test_sizes(graph, [validation]):
        raise CannotStack("too few validation nodes have a prediction")
    try:
        on_validation, on_test = score(validation), score(test)
    except CannotFit as error:
        raise CannotStack("the target does not vary enough on held-out nodes") from error
    if on_validation.value - on_test.value > np.hypot(on_validation.margin, on_test.margin):
        raise CannotStack(
            f"it may have been fitted on the validation nodes: it scores {on_validation.value:.1%} "
            f"there and {on_test.value:.1%} on the test nodes"
        )


def _calibrated(graph: Graph, rows: Array, validation: Array) -> Array:
    """Turn the class scores of the validation and then the test nodes into probabilities."""
    if len(graph.classes) == 2:
        probability = _platt_scaling(rows[:, 1] - rows[:, 0], graph.labels[validation] == 1)
        return np.column_stack([1 - probability, probability])
    if graph.classes:
        are_logits = rows.min() < 0  # and not probabilities, percentages or votes
        return special.softmax(rows, axis=1) if are_logits else rows / rows.sum(axis=1)[:, None]
    if isinstance(graph.target, MultiLabel) and rows.min() < 0:
        return special.expit(rows)
    return rows


def _platt_scaling(decision: Array, is_positive: Array) -> Array:
    """Return probabilities from a logistic regression on the normal scores of `decision`.

    Only the order counts, as in ROC AUC. `is_positive` has the labels of the first rows.
    """
    from scipy.stats import rankdata
    from sklearn.linear_model import LogisticRegression

    normal_scores = special.ndtri(rankdata(decision) / (len(decision) + 1))[:, None]
    model = LogisticRegression().fit(normal_scores[: len(is_positive)], is_positive)
    return np.asarray(model.predict_proba(normal_scores)[:, 1])
