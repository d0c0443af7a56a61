"""`load`: reading a graph once, so that several functions can use it."""

from contextlib import suppress
from dataclasses import replace
from typing import Unpack

from graphaudit import footprint
from graphaudit.budget import OverLimit
from graphaudit.commands.request import LabelsLike, SourceLike, public
from graphaudit.model.graph import Graph
from graphaudit.needs import Needs
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline
from graphaudit.readers import connections
from graphaudit.sources.source import Source

NEEDS = Needs(
    cost=footprint.nothing,
    graph_for="load",
    default_features=True,
    attributes=True,
    splits=True,
    reach="chains",
)


@public
def load(source: SourceLike, labels: LabelsLike | None = None, **options: Unpack[Options]) -> Graph:
    """Read and clean a graph once, to measure it in several ways.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.load([(0, 1), (1, 2)], ["a", "a", "b"]).classes
    ('a', 'b')
    """
    pipeline = Pipeline(labels, options)
    resolved = pipeline.source(source)
    graph = _read(pipeline, resolved, replace(NEEDS, columns=True))
    if not graph.origin.optional_columns:
        return graph
    return replace(_read(pipeline, resolved, NEEDS), with_columns=graph)


def _read(pipeline: Pipeline, source: Source, needs: Needs) -> Graph:
    graph = pipeline.graph(source, needs, collect=True)
    if graph.features is not None and connections.any_has_writer():
        # The database snapshot ends with this call, so the features must be read now.
        with suppress(OverLimit):
            graph = graph.with_features(graph.features.held())
    return graph
