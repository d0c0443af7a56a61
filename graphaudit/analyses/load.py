"""`load`."""

from typing import Unpack

from graphaudit.analyses.request import Request, public
from graphaudit.analyses.types import LabelsLike, SourceLike
from graphaudit.model.graph import Graph
from graphaudit.options import Options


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
    return Request(labels, options).load(source)
