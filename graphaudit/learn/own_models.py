"""The graph-free baseline of `signal`: the base models that see only a node's own features."""

from collections.abc import Callable
from functools import cache, partial

from msgspec import Struct
from scipy import sparse

from graphaudit.kernels.types import Array, Matrix
from graphaudit.learn import estimators
from graphaudit.learn.preprocessing import OwnFeatures
from graphaudit.learn.split_models import SplitModels


class Baseline(Struct, frozen=True, eq=False):
    """The graph-free models of one split, and the inputs that the graph's models must also see."""

    # Each fits some models once, and returns their held-out predictions whenever it is called.
    fits: list[Callable[[], list[Array]]]
    # Each training node's target. Other nodes have a wide linear model's prediction, or else 0.
    propagation_start: Array
    # What the trees see, with a row for each of `SplitModels.nodes`. It may hold NaN, and is None
    # for features that do not suit trees, such as word counts.
    tree_columns: Array | None = None

    def predictions(self) -> list[Array]:
        """Return every model's predictions for the validation and the test nodes."""
        return [model for fit in self.fits for model in fit()]


def prepare_baseline(models: SplitModels, own: OwnFeatures | None) -> Baseline:
    """Fit the wide linear models, and leave the others to be fitted in any thread."""
    if own is None:
        return Baseline([], models.train_targets)
    wide_predictions, start = _fit_wide(models, own.wide)
    fits = [lambda: wide_predictions, cache(partial(_fit_narrow, models, own))]
    tree_columns = own.narrow[models.block_rows] if own.wide is None else None
    if tree_columns is not None:
        fits.insert(0, cache(partial(models.fit_trees, tree_columns)))
    return Baseline(fits, start, tree_columns)


def _fit_narrow(models: SplitModels, own: OwnFeatures) -> list[Array]:
    """Fit ridge and nearest-neighbour models to each narrow form of the features."""
    predictions = models.fit_ridges([own.narrow])
    predictions.append(estimators.k_neighbours(models.stack([own.narrow]), models.known))
    if own.standardised is not None and own.ranks is not None:
        predictions.append(estimators.ridge(models.stack([own.standardised]), models.known))
        predictions += models.fit_ridges([own.ranks])
    if (points := own.coordinates) is not None:
        predictions += estimators.kd_tree_neighbours(
            points[models.train], models.train_targets[models.train], points[models.held_out]
        )
    return predictions


def _fit_wide(models: SplitModels, features: Matrix | None) -> tuple[list[Array], Array]:
    """Fit linear models to all columns of wide features. Also return `propagation_start`."""
    if features is None:
        return [], models.train_targets
    if models.task != "classification":
        fits = [estimators.least_squares]
    elif sparse.issparse(features):
        fits = [estimators.logistic_regression, estimators.bernoulli_naive_bayes]
    else:
        fits = [estimators.logistic_regression]
    predictions = [fit(features, models.nodes, models.known) for fit in fits]
    best = max(predictions, key=lambda rows: models.known.validation_score(rows[models.held_out]))
    held_out = [rows[models.held_out] for rows in predictions]
    best[models.train] = models.train_targets[models.train]
    return held_out, best
