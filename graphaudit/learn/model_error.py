"""Whether labels disagree with held-out predictions more often than model error explains.

Under exact labels, disagreement dies away as the model grows more confident. Wrong labels do not
depend on the model's confidence. Three tests look for that, each at a nominal level of 1%,
which leaves room under 5% for their approximations. `benchmarks/suspects.py` measures the result.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from graphaudit.learn.label_mixture import LEAST_RATE, LabelMixture, Predictions

NOISY_SHARE = 0.05  # of wrong labels, above which a dataset counts as noisy
_LEVEL = 0.01
_ONE_SIDED_95 = 1.645  # a quantile of the normal distribution
_MOST_BORDERLINE = 0.15  # with a greater share of borderline nodes, the classes are not far apart
_TAIL_ALLOWANCE = 2  # how many times heavier than geometric the tail of the margins may be


class ModelErrorTest:
    """Likelihood-ratio tests of two mixtures, which were fitted to these predictions.

    In `uniform`, wrong labels go to all classes equally. In `confused`, where they go is fitted.
    """

    def __init__(self, data: Predictions, uniform: LabelMixture, confused: LabelMixture) -> None:
        self._data, self._uniform, self._confused = data, uniform, confused

    def finds_noise(self) -> bool:
        exact = self._best_log_likelihood(self._uniform, LEAST_RATE)
        classes = len(self._uniform.transitions)
        free_parameters = {self._uniform: 1, self._confused: 1 + classes * (classes - 2)}
        return any(
            2 * (mixture.log_likelihood - exact) > special.chdtri(parameters, _LEVEL)
            for mixture, parameters in free_parameters.items()
        )

    def excludes_noise(self) -> bool:
        """Whether under `NOISY_SHARE` of the labels are wrong, with 95% confidence."""
        mixture = self._confused
        if mixture.rate >= NOISY_SHARE:
            return False
        noisy = self._best_log_likelihood(mixture, NOISY_SHARE)
        return 2 * (mixture.log_likelihood - noisy) > _ONE_SIDED_95**2

    def _best_log_likelihood(self, fitted: LabelMixture, rate: float) -> float:
        """The best that a mixture with this rate can do, with thin or with heavy tails.

        The likelihood has local maxima, and a poor fit here would be a false discovery. So each
        fit starts both from the fitted mixture and from a model with little confidence.
        """
        initial = LabelMixture.initial(self._data)
        cautious = replace(initial, weights=initial.weights / 3, transitions=fitted.transitions)
        return max(
            replace(start, heavy_tails=heavy_tails).fitted(self._data, (rate, rate)).log_likelihood
            for start in (fitted, cautious)
            for heavy_tails in (False, True)
        )


def outlier_share(data: Predictions, mixture: LabelMixture) -> float:
    """The share of confidently contradicted labels beyond model error, or 0 if not significant.

    Where the classes lie far apart, all nodes get about the same confidence, and the likelihood
    hardly tells wrong labels from a less confident model. A node's margin is its label's logit less
    the best other one. With exact labels, the counts of clearly positive, borderline and clearly
    negative margins fall off about geometrically, so the first two predict the third.
    """
    logits, labels = mixture.logits(data), data.labels
    second, first = np.partition(logits, -2, axis=1)[:, -2:].T
    own = logits[np.arange(len(labels)), labels]
    margins, clear = own - np.where(own == first, second, first), np.median(first - second) / 2
    agreeing, contradicted = (np.count_nonzero(side * margins > clear) for side in (1, -1))
    borderline = len(labels) - agreeing - contradicted
    if borderline > _MOST_BORDERLINE * len(labels):
        return 0.0
    expected = _TAIL_ALLOWANCE * (borderline + 1) ** 2 / (agreeing + 1)
    if not contradicted or special.pdtrc(contradicted - 1, expected) >= _LEVEL:
        return 0.0
    return float(max(contradicted - expected, 0) / len(labels))
