"""What an analysis needs of an engine, and what every engine offers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from graphaudit.engines.sizes import Size
from graphaudit.errors import UsageError
from graphaudit.kernels.types import Ids
from graphaudit.model.dataset import Reach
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


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a job takes. The engine is chosen from this."""

    cost: Callable[[Size], float]  # bytes at its peak, beside the graph and its features
    features: bool = False  # whether it reads the features
    graph_for: str | None = None  # what needs the whole graph in memory, as an error names it
    splits: bool = False  # whether it looks at the splits
    reach: Reach = "one"
    edges_for: str | None = None  # what needs edges, and cannot use shared neighbours
    sets_need_edges: bool = True  # it measures label sets, which takes each pair of nodes
    one_label_for: str | None = None  # what cannot use label sets
    one_relation_for: str | None = None  # what must be told which of several relations to use

    def also(self, cost: Callable[[Size], float]) -> "Needs":
        """With another job, which runs afterwards."""
        return replace(self, cost=lambda size: max(self.cost(size), cost(size)))


class CannotServe(UsageError):
    """This engine cannot do what was asked."""

    def __init__(self, purpose: str, engine: str) -> None:
        super().__init__(
            f"{purpose} needs the memory engine, not {engine}.", "give --engine memory"
        )


class Engine(Protocol):
    name: str
    profile: Profile
    has_splits: bool
    is_concurrent: bool  # it can answer several questions at once

    def nodes(self) -> Graph | str:
        """A graph to take labels, splits, features and times from; or why there is none."""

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
