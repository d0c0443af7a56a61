"""What a rule looks at, and what it gives back."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from graphaudit.checks.baseline import Baseline, Figures, Owner, Prints, take
from graphaudit.checks.settings import Settings
from graphaudit.engines.base import Engine, NodesUnavailable
from graphaudit.errors import GraphAuditError
from graphaudit.measures.catalogue import ONE_LABEL
from graphaudit.measures.chance import Chance
from graphaudit.measures.judgement import Judgement
from graphaudit.measures.predictability import Readability
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.findings import Defect
from graphaudit.model.graph import Graph

Defects = Iterator[Defect]


class NotRun(Exception):
    """A rule has nothing to look at; the argument says what is lacking."""


class NodeEvidence:
    """What all the relations of a dataset share. Each part is made once, when it is wanted."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @cached_property
    def _graph(self) -> Graph | NodesUnavailable:
        try:
            return self._engine.nodes()
        except NodesUnavailable as error:
            return error

    def graph(self) -> Graph:
        if isinstance(self._graph, NodesUnavailable):
            raise NotRun(str(self._graph))
        return self._graph

    @cached_property
    def read_features(self) -> FeatureMatrix | GraphAuditError | None:
        features = self.graph().features
        return None if features is None else features.held().outcome

    def count_features(self) -> int | None:
        """The user's own columns, however they are encoded. None where that is not known."""
        if isinstance(self._graph, NodesUnavailable) or self._graph.task.download_error:
            return None
        if isinstance(found := self.read_features, GraphAuditError):
            return None
        return 0 if found is None else len(set(found.sources)) or found.width

    def features(self) -> FeatureMatrix:
        if self.graph().task.download_error:
            raise NotRun("the features could not be fetched")
        if (found := self.read_features) is None:
            how = "" if self.graph().origin.benchmark else " (see --feature-cols and --features)"
            raise NotRun(f"the graph has no features{how}")
        if isinstance(found, GraphAuditError):
            raise NotRun("the features could not be read")
        return found

    @cached_property
    def fingerprints(self) -> Prints:
        return take(self.graph())

    @cached_property
    def _readability(self) -> Readability:
        return Readability(self.graph())

    def readability(self) -> Readability:
        if self._engine.profile.has_sets:
            raise NotRun(ONE_LABEL)
        if not self._readability.can_tell:
            raise NotRun("too few labels differ to tell")
        return self._readability


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    engine: Engine
    nodes: NodeEvidence
    wrong_labels: Callable[[], Defects] | None = None  # where they are asked for
    figures: Figures
    undefined: Mapping[str, str]
    chance: Mapping[str, Chance]
    judgement: Judgement | None
    settings: Settings
    baseline: Baseline | None
    entry: Owner  # the graph and relation to look up in the baseline
    is_first: bool  # of the dataset's relations; only that one looks at the nodes

    def need_edges(self) -> None:
        if self.engine.profile.shared:
            raise NotRun("the nodes are linked by shared neighbours")

    def count(self, key: str) -> int:
        return int(self.figures[key] or 0)


def share(part: float, whole: float) -> str:
    return f"{part / whole:.0%}" if part >= 0.01 * whole else "under 1%"
