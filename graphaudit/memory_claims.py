"""Claiming the memory for a whole job on a graph in memory, with the estimates of `footprint`.

The estimate is refined three times: before reading, on the graph, and on its features. Each
function raises OverLimit if the graph and the job would not fit.
"""

from collections.abc import Callable
from dataclasses import replace

from graphaudit import budget, footprint
from graphaudit.build.edges import TooManyNodes
from graphaudit.footprint import Size
from graphaudit.kernels import arrays
from graphaudit.model.dataset import View
from graphaudit.model.features import FeatureMatrix, Features
from graphaudit.model.graph import Graph
from graphaudit.needs import Needs
from graphaudit.sources import count_checks
from graphaudit.sources.source import Source


def build_within_limit(
    source: Source, view: View, needs: Needs, build: Callable[[Source, View], Graph]
) -> Graph:
    """Claim the memory for reading and for the job, and then build the graph."""
    with count_checks.rejecting_bad_files(source):
        size = Size.before_reading(view)
    arrays.release_memory()
    _claim(source.name, needs, footprint.read_and_run(view, size, needs.cost(size)))
    try:
        return build(source, view)
    except TooManyNodes as error:
        size, refusal = replace(size, nodes=error.nodes), (error.message, error.hint)
    # The edges name more nodes than were expected. Outside the handler, the rows read are freed.
    _claim(source.name, needs, footprint.read_and_run(view, size, needs.cost(size)), how="up to")
    raise budget.OverLimit(*refusal)


def claim_job(source: Source, graph: Graph, needs: Needs, *, is_mapped: bool) -> Size:
    """Claim the memory for the job on a built graph, and return the graph's size.

    The edges of a memory-mapped graph are claimed too, since they are not resident yet.
    """
    size = Size.of(graph)
    unread = graph.edges.keys.nbytes if is_mapped else 0
    _claim(source.name, needs, needs.cost(size) + unread, how="about")
    return size


class BudgetedFeatures(Features, frozen=True, eq=False):
    """Features whose reading claims the memory for the job, now that their size is known."""

    features: Features
    size: Size  # of the graph
    held_before: float  # the process's memory before the features were read
    needs: Needs
    source_name: str

    def read(self) -> FeatureMatrix:
        features = self.features.read()
        size = self.size.with_features(features.matrix)
        peak = self.held_before + size.feature_bytes - size.mapped_bytes + self.needs.cost(size)
        peak += sum(column.nbytes for column in features.raw.columns)
        _claim(self.source_name, self.needs, peak - budget.held(), how="about")
        return features


def _claim(name: str, needs: Needs, size: float, **wording: str) -> None:
    why = f"{needs.graph_for} cannot run on DuckDB." if needs.graph_for else ""
    budget.claim(size, what=name, why=why, **wording)
