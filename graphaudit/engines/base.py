"""What an analysis needs of an engine, and what every engine offers."""

from typing import Protocol

from graphaudit.errors import UsageError
from graphaudit.kernels.types import Ids
from graphaudit.model.findings import Rows
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import (
    Components,
    Profile,
    SetSummary,
    SplitSummary,
    Summary,
    Twins,
    Walks,
)


class CannotServe(UsageError):
    """This engine cannot do what was asked."""

    def __init__(self, purpose: str, engine: str) -> None:
        super().__init__(
            f"{purpose} needs the memory engine, not {engine}.", "give --engine memory"
        )


class NodesUnavailable(Exception):
    """The engine cannot bring the nodes into memory. The argument is the reason."""


class Engine(Protocol):
    name: str
    profile: Profile
    has_splits: bool
    is_concurrent: bool  # it can answer several questions at once

    def nodes(self) -> Graph:
        """Return a graph with the labels, splits, features and times, or raise NodesUnavailable.

        On a SQL engine, the graph has no edges.
        """

    def summary(self) -> Summary: ...

    def with_self_pairs(self) -> Summary | None:
        """Of a projection by pairs, as H2GB has it; None for any other graph."""

    def set_summary(self) -> SetSummary | None:
        """None unless the labels are sets."""

    def walks(self, hops: int) -> Walks: ...

    def concentration(self, operator: str) -> float:
        """The sum of squares of each node's part in the weight of a strict operator's rows.

        Ask after `walks`. It takes a pass over the edges, and most verdicts need few or none.
        """

    def twins(self, least: float) -> list[Twins]:
        """For each kind of neighbour under which more than `least` labelled nodes have a twin."""

    def splits(self) -> list[SplitSummary]:
        """One summary for each split; none where the graph has no splits."""

    def components(self) -> Components: ...

    def unlabelled(self) -> Ids: ...

    def isolated(self) -> Ids:
        """The labelled nodes without a labelled neighbour."""

    def members(self, classes: list[int]) -> Ids:
        """The nodes of these classes."""

    def self_loops(self) -> Rows:
        """One row for each node that has a loop."""

    def repeats(self) -> Rows:
        """Each row that repeats an earlier one, self-loops aside."""
