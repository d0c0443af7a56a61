"""What every engine offers."""

from typing import Literal, Protocol

from graphaudit.errors import UsageError
from graphaudit.model.graph import Graph
from graphaudit.model.split_summary import SplitSummary
from graphaudit.model.summaries import Components, Profile, Summary, Twins, Walks

NodeKind = Literal["self-loop", "repeated", "isolated", "unlabelled"]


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

    def graph(self, purpose: str) -> Graph:
        """The graph in memory. Raises CannotServe, naming the purpose, where there is none."""

    def summary(self) -> Summary: ...

    def walks(self, hops: int) -> Walks: ...

    def twins(self, least: float) -> list[Twins]:
        """For each kind of neighbour under which more than `least` labelled nodes have a twin."""

    def splits(self) -> list[SplitSummary]:
        """One summary for each split; none where the graph has no splits."""

    def components(self) -> Components: ...

    def examples(self, kind: NodeKind) -> tuple[str, ...]:
        """The ids of a few such nodes."""

    def members(self, classes: list[int]) -> tuple[str, ...]:
        """The ids of a few nodes of these classes."""
