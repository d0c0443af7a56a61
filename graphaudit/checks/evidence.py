"""The inputs of a rule. A rule takes an `Evidence`, and yields defects or raises `NotRun`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from graphaudit.checks.baseline import Baseline, Fingerprints, Metrics, Owner, compute_fingerprints
from graphaudit.checks.settings import Settings
from graphaudit.engines.base import Engine, NodesUnavailable
from graphaudit.errors import GraphAuditError
from graphaudit.leaks.audit import find_leaks
from graphaudit.leaks.predictability import SingleColumnTest
from graphaudit.leaks.results import LeakAudit
from graphaudit.measures.catalogue import MULTI_LABEL_REASON
from graphaudit.measures.chance import Chance
from graphaudit.measures.judgement import Judgement
from graphaudit.model.features import FeatureMatrix, HeldFeatures
from graphaudit.model.findings import Defect
from graphaudit.model.graph import Graph, Origin

Defects = Iterator[Defect]


class NotRun(Exception):
    """Raised by a rule that cannot be applied. The message says what is missing."""


class NotRequested(NotRun):
    """Raised by an optional rule that nobody asked for. Text output does not mention it."""


def absence_reason(role: str, origin: Origin) -> str:
    """Say that there are no "splits" or "features", and how to read them from an unused file."""
    reason = f"the graph has no {role}"
    has_unused_file = any(PurePath(name).suffix for name in origin.passed_over)  # not a table
    if has_unused_file and not origin.benchmark:
        reason += f" (give --{role} FILE if a file that was passed over has them)"
    return reason


class NodeEvidence:
    """The node data that all relations of a dataset share. Each part is computed on first use."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @cached_property
    def _graph(self) -> Graph | NodesUnavailable:
        try:
            return self._engine.nodes()
        except NodesUnavailable as error:
            return error

    def graph(self) -> Graph:
        """Return the nodes as a graph in memory, or raise `NotRun` if they are unavailable."""
        if isinstance(self._graph, NodesUnavailable):
            raise NotRun(str(self._graph))
        return self._graph

    @cached_property
    def features_or_error(self) -> FeatureMatrix | GraphAuditError | None:
        """The feature matrix, the error that reading it gave, or None if there are no features."""
        features = self.graph().features
        return None if features is None else features.held().outcome

    def count_features(self) -> int | None:
        """Return the number of feature columns before encoding, or None if it is unknown."""
        if isinstance(self._graph, NodesUnavailable) or self._graph.task.download_error:
            return None
        if isinstance(features := self.features_or_error, GraphAuditError):
            return None
        return 0 if features is None else len(set(features.sources)) or features.width

    def features(self) -> FeatureMatrix:
        """Return the feature matrix, or raise `NotRun` if there is none to use."""
        if self.graph().task.download_error:
            raise NotRun("the features could not be fetched")
        if (features := self.features_or_error) is None:
            raise NotRun(absence_reason("features", self._engine.profile.origin))
        if isinstance(features, GraphAuditError):
            raise NotRun("the features could not be read")
        return features

    @cached_property
    def leak_audit(self) -> LeakAudit:
        """The results of the leak tests, which are empty if the nodes are unavailable."""
        if isinstance(self._graph, NodesUnavailable):
            return LeakAudit()
        features = self.features_or_error
        held = HeldFeatures(features) if isinstance(features, FeatureMatrix) else None
        return find_leaks(self._engine.with_all_relations(self._graph).with_features(held))

    @cached_property
    def fingerprints(self) -> Fingerprints:
        return compute_fingerprints(self.graph())

    @cached_property
    def _column_test(self) -> SingleColumnTest:
        return SingleColumnTest(self.graph())

    def column_test(self) -> SingleColumnTest:
        """Return the test of how well one column predicts the label, or raise `NotRun`."""
        if self._engine.profile.is_multilabel:
            raise NotRun(MULTI_LABEL_REASON)
        if not self._column_test.has_enough_data:
            raise NotRun("too few nodes are outside the majority class")
        return self._column_test


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """Everything that the rules can inspect for one relation of a dataset."""

    engine: Engine
    nodes: NodeEvidence
    wrong_labels: Callable[[], Defects] | None = None  # set under --label-noise
    metrics: Metrics
    undefined: Mapping[str, str]  # the reason for each undefined metric
    chance: Mapping[str, Chance]
    judgement: Judgement | None
    settings: Settings
    baseline: Baseline | None
    entry: Owner  # the graph and relation to look up in the baseline
    is_first: bool  # the rules on nodes run only with a dataset's first relation

    def require_edges(self) -> None:
        """Raise `NotRun` if the relation has shared neighbours instead of edges."""
        if self.engine.profile.shared:
            raise NotRun("the nodes are linked by shared neighbours")

    def count(self, key: str) -> int:
        return int(self.metrics[key] or 0)


def format_share(part: float, whole: float) -> str:
    return f"{part / whole:.0%}" if part >= 0.01 * whole else "under 1%"
