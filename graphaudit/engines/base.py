"""The interface that every engine offers to the commands."""

from typing import Protocol

from graphaudit.errors import UsageError
from graphaudit.kernels.types import Ids
from graphaudit.model.findings import Rows
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import (
    Components,
    MultiLabelSummary,
    Profile,
    SplitSummary,
    Summary,
    Twins,
    Walks,
)


class CannotServe(UsageError):
    """A SQL engine was chosen for a job that needs the whole graph in memory."""

    def __init__(self, purpose: str, engine: str) -> None:
        super().__init__(
            f"{purpose} needs the memory engine, not {engine}.", "give --engine memory"
        )


class NodesUnavailable(Exception):
    """The engine cannot bring the nodes into memory. The argument is the reason."""


class Engine(Protocol):
    """Answers questions about one relation of a graph, with small summaries and lists of ids."""

    name: str
    profile: Profile
    has_splits: bool
    is_concurrent: bool  # whether several threads may call it at once

    def nodes(self) -> Graph:
        """Return a graph with the labels, splits, features and times, or raise NodesUnavailable.

        On a SQL engine, the graph has no edges.
        """

    def with_all_relations(self, nodes: Graph) -> Graph:
        """Return the result of `nodes` with every relation of its dataset, for the leak tests."""

    def summary(self) -> Summary:
        """Return the class-by-class edge counts that the homophily measures are computed from."""

    def with_self_pairs(self) -> Summary | None:
        """Return the summary of a projection that pairs each node with itself too, as H2GB does.

        It is None unless the graph was made by --projection pairs.
        """

    def multi_label_summary(self) -> MultiLabelSummary | None:
        """Return the summary of a multi-label target, or None for any other target."""

    def walks(self, hops: int) -> Walks:
        """Return the homophily of each product of up to `hops` adjacency matrices."""

    def concentration(self, operator: str) -> float:
        """Return the sum, over nodes, of the squared share of a strict operator's weight.

        Call it after `walks`. It takes a pass over the edges, so it is computed only on request.
        """

    def twins(self, least: float) -> list[Twins]:
        """Return the nodes with identical neighbours, for each direction of neighbour.

        A direction is left out unless more than `least` labelled nodes have a twin in it.
        """

    def splits(self) -> list[SplitSummary]:
        """Return one summary for each split, or an empty list if there are no splits."""

    def components(self) -> Components:
        """Return the connected components, ignoring the direction of the edges."""

    def unlabelled(self) -> Ids:
        """Return the ids of the nodes that have no label."""

    def isolated(self) -> Ids:
        """Return the ids of the labelled nodes that have no labelled neighbour."""

    def members(self, classes: list[int]) -> Ids:
        """Return the ids of the nodes in these classes."""

    def self_loops(self) -> Rows:
        """Return one row for each node that has a self-loop."""

    def repeats(self) -> Rows:
        """Return each edge row that repeats an earlier one, leaving out self-loops."""
