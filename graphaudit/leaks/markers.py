"""The per-class test of whether an array gives a class away, on held-out nodes."""

from msgspec import Struct

from graphaudit.kernels.types import Array
from graphaudit.leaks.predictability import SingleColumnTest
from graphaudit.model.graph import Graph


class Marker(Struct, frozen=True, kw_only=True):
    """A condition on one array that picks out a class."""

    recall: float  # the share of the class that meets the condition
    is_leak: bool  # it marks at least half of the class, with almost no false positives
    effect: str  # such as "marks 70% of is_fraud = 1 and nobody else"
    low: float | None = None  # the condition is low <= value <= high, and None is no bound
    high: float | None = None


class MarkerTest:
    """Finds the value, range or missingness of an array that marks a class."""

    def __init__(self, graph: Graph) -> None:
        self._test = SingleColumnTest(graph)
        self.nodes = self._test.nodes  # a sample of the labelled nodes
        self.has_enough_data = self._test.has_enough_data

    def best_marker(self, values: Array) -> Marker | None:
        """Return the strongest marker in numbers, one for each of `nodes`, with NaN for missing."""
        score = self._test.score_column(values)
        effect = f"removes {score:.0%} of the error of a constant prediction"
        return Marker(recall=score, is_leak=score >= 0.9, effect=effect) if score > 0 else None
