"""Effective homophily (Rossi et al.), and the test of whether direction raises it significantly."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from graphaudit.kernels.types import Array
from graphaudit.model.summaries import RowShares, Walks
from graphaudit.model.verdict import Outcome, Verdict

MAX_HOPS = 4
MINIMUM_GAIN = 0.03  # relative
MINIMUM_DIFFERENCE = 0.01  # absolute
MINIMUM_COVERAGE = 0.25  # of the rows that U counts
MIN_ROWS = 20
SIGNIFICANCE = 0.05  # one-sided, shared among the directed operators


def is_undirected(operator: str) -> bool:
    return operator.startswith("U")


@dataclass(frozen=True, kw_only=True)
class OperatorScores:
    """The homophily of all operators under one convention; None where an operator has no row."""

    operators: dict[str, float | None]
    coverage: dict[str, int]
    chance: dict[str, float | None]
    h_eff_undirected: float | None
    h_eff_directed: float | None
    best_undirected: str | None
    best_directed: str | None
    gain: float | None


def score_operators(shares: Mapping[str, RowShares], sizes: Array) -> OperatorScores:
    """Return each operator's homophily and chance level, and the gain from direction.

    Under shuffled labels a node agrees with itself, and with another node as any two nodes do.
    """
    nodes = float(sizes.sum())
    pair_agreement = float((sizes * (sizes - 1.0)).sum()) / max(nodes * (nodes - 1), 1)
    scores = {name: rows.mean for name, rows in shares.items() if rows.rows}
    undirected = _best({name: h for name, h in scores.items() if is_undirected(name)})
    directed = _best({name: h for name, h in scores.items() if not is_undirected(name)})
    h_undirected = scores[undirected] if undirected else None
    h_directed = scores[directed] if directed else None
    return OperatorScores(
        operators={name: scores.get(name) for name in shares},
        coverage={name: rows.rows for name, rows in shares.items()},
        chance={
            name: pair_agreement + (1 - pair_agreement) * min(max(rows.on_self, 0), 1)
            if rows.rows
            else None
            for name, rows in shares.items()
        },
        h_eff_undirected=h_undirected,
        h_eff_directed=h_directed,
        best_undirected=undirected,
        best_directed=directed,
        gain=h_directed / h_undirected - 1 if h_undirected and h_directed is not None else None,
    )


def _best(scores: Mapping[str, float]) -> str | None:
    """Return the name with the highest score. Rounding is ignored, so all engines agree."""
    return max(scores, key=lambda name: round(scores[name], 12), default=None)


# The outcome that follows from each value of "reason" in the JSON.
_OUTCOMES: dict[str, Outcome] = {
    "gain": "yes",
    "effect": "no",  # the lead is below the minimum
    "coverage": "no",  # the leading operator covers too few nodes
    "significance": "unclear",
    "few": "too few",
    "undefined": "not tested",  # no walk joins two labelled nodes
    "order": "not tested",  # the direction only follows the order of the ids
}


@dataclass(frozen=True, kw_only=True)
class DirectionVerdict(Verdict):
    """Whether direction raises effective homophily, with the comparison that decided it.

    Its `reason` is a key of `_OUTCOMES`, which `Directed.conclusion` puts into words.
    """

    operator: str | None  # the directed operator that was judged
    against: str | None  # the best undirected operator
    p_value: float | None  # already multiplied by the number of directed operators

    @property
    def gain(self) -> bool:
        return self.is_yes

    @property
    def word(self) -> str:
        """The verdict as a table shows it."""
        return "gain" if self.gain else "no gain" if self.was_tested else "no verdict"


def _verdict(
    reason: str,
    operator: str | None = None,
    against: str | None = None,
    p_value: float | None = None,
) -> DirectionVerdict:
    return DirectionVerdict(
        _OUTCOMES[reason],
        reason,
        operator=operator,
        against=against,
        p_value=p_value,
    )


def judge(
    walks: Walks, sizes: Array, concentration: Callable[[str], float], *, is_real: bool
) -> DirectionVerdict:
    """Test whether a directed operator beats the best undirected one, on the strict scores.

    The best operator with enough effect, coverage and significance wins. `concentration` is called
    only for operators that reach the significance test. `is_real` says that the source declares
    its rows to be directed.
    """
    shares, strict = walks.strict, score_operators(walks.strict, sizes)
    against, base = strict.best_undirected, strict.h_eff_undirected
    if against is None or base is None or strict.best_directed is None:
        return _verdict("undefined")
    if max(rows.rows for rows in shares.values()) < MIN_ROWS:
        return _verdict("few")
    directed = [name for name in shares if not is_undirected(name)]
    needed = max(base * (1 + MINIMUM_GAIN), base + MINIMUM_DIFFERENCE)
    large = [name for name in directed if shares[name].mean >= needed]
    covered = [name for name in large if shares[name].rows >= MINIMUM_COVERAGE * shares["U"].rows]
    if not covered:
        reason = "coverage" if large else "effect"
        return _verdict(reason, operator=strict.best_directed, against=against)
    base_variance, verdicts = _variance(shares[against], concentration(against), sizes), []
    for name in sorted(covered, key=lambda name: -round(shares[name].mean, 12)):
        error = math.sqrt(base_variance + _variance(shares[name], concentration(name), sizes))
        p_value = min(len(directed) * math.erfc((shares[name].mean - base) / error / 2**0.5) / 2, 1)
        reason = "gain" if p_value < SIGNIFICANCE else "significance"
        verdicts.append(_verdict(reason, operator=name, against=against, p_value=p_value))
        if verdicts[-1].gain:
            return verdicts[-1] if is_real or not walks.one_way else _verdict("order")
    return verdicts[0]


def _variance(rows: RowShares, concentration: float, sizes: Array) -> float:
    """Return the variance of an operator's score over random labellings.

    Rows vary one by one; that is doubled, since a pair of nodes is seen from both its rows. Rows
    also move together when they reach the same hub, whose class may be common or rare. One more
    row of the greatest variance keeps a handful of equal rows from looking certain.
    """
    p = sizes / sizes.sum()
    by_class = max(float((p**3).sum() - np.square(p).sum() ** 2), 0.0)
    by_row = 2 * (rows.variance + 0.25 / rows.rows) / rows.rows
    return by_row + by_class * concentration


ClassMatrix = list[list[float | None]]


def to_nested_lists(matrix: Array | None) -> ClassMatrix | None:
    """Return a class-by-class matrix as nested lists, with None for NaN."""
    if matrix is None or not matrix.size:
        return None
    return np.where(np.isnan(matrix), None, matrix).tolist()  # type: ignore[call-overload]


def row_shares(matrix: Array | None) -> ClassMatrix | None:
    """Return a class-by-class matrix as nested lists, with each row scaled to sum to 1."""
    if matrix is None:
        return None
    totals = matrix.sum(axis=1, keepdims=True)
    return to_nested_lists(
        np.divide(matrix, totals, out=np.full(matrix.shape, np.nan), where=totals > 0)
    )
