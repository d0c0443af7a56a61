"""Which nodes `fix` removes, and which parts of a split the others get."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from msgspec import Struct

from graphaudit.build.ids import united
from graphaudit.changes import splits as resplitting
from graphaudit.changes.duplicate_nodes import NodeRecords, exact_duplicates
from graphaudit.checks import twins
from graphaudit.checks.evidence import NodeEvidence, NotRun
from graphaudit.checks.settings import Settings
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.errors import UsageError
from graphaudit.kernels.components import joined
from graphaudit.kernels.runs import first_of_group, pair_keys
from graphaudit.kernels.types import Array, Ids
from graphaudit.measures.predictability import Readability
from graphaudit.model.features import FeatureMatrix, HeldFeatures
from graphaudit.model.graph import Graph, Splits
from graphaudit.model.ids import id_order
from graphaudit.model.links import Edges
from graphaudit.model.targets import MultiLabel


class Copies(Struct, frozen=True, eq=False):
    rule: str
    nodes: Array
    groups: Array


class Removal(Struct, frozen=True, eq=False):
    rule: str
    nodes: Array
    kept: Array | None  # for each, the copy that stays


class Move(Struct, frozen=True, eq=False):
    rule: str
    before: Splits | None
    after: Splits


class Mending:
    """Node numbers stay those of the input: a removed node only loses its label and its links."""

    def __init__(self, graph: Graph, records: NodeRecords, settings: Settings) -> None:
        self.graph, self._records, self._settings = graph, records, settings
        self._features = graph.features.read() if graph.features else None
        self._has_feature_copies = False
        self.is_kept = np.ones(graph.nodes, bool)
        self.removals, self.moves = list[Removal](), list[Move]()
        self.dropped = list[int]()  # columns of the features
        self.waived = settings.waivers(graph.name)

    def _leaks(self) -> list[int]:
        """The columns of the remaining features that give the label away."""
        from graphaudit.checks.leakage import find_leaks

        if self._features is None or (test := self._readability) is None:
            return []
        return [column for leak in find_leaks(self._features, test) for column in leak.columns]

    @cached_property
    def _readability(self) -> Readability | None:
        try:
            return NodeEvidence(MemoryEngine(self.graph.each_relation()[0])).readability()
        except NotRun:
            return None

    def drop_leaks(self) -> None:
        if (whole := self._features) is None:
            raise UsageError("--drop-leaks needs features.", "give --feature-cols or --features")
        left = np.arange(whole.matrix.shape[1])
        while leaks := self._leaks():
            titles = {whole.title(left[column]) for column in leaks}
            self.dropped += [at for at in left.tolist() if whole.title(at) in titles]
            left = np.setdiff1d(left, self.dropped)
            sources = tuple(whole.sources[at] for at in left) if whole.sources else ()
            marks = int(np.count_nonzero(left >= whole.width))
            self._features = (
                FeatureMatrix(whole.matrix[:, left], sources, marks, categories=whole.categories)
                if len(left)
                else None
            )

    def without_leaks(self) -> Graph:
        found = self._features
        return self.graph.with_features(HeldFeatures(found) if found else None)

    def run(self, *, group: bool, resplit: str | None, seed: int) -> None:
        if resplit is None:
            self._mend_overlap()
        if not group:
            self._remove_twins_and_duplicates()
        if resplit is not None:
            make = resplitting.by_time if resplit == "time" else resplitting.at_random
            self._move("resplit", make(self.graph, self._groups(), seed))
        elif group:
            if (first := next(self._copies(), None)) is not None:
                self._keep_copies_together(first.rule, seed)
        elif self._has_feature_copies and self.graph.splits is not None:
            self._keep_copies_together("duplicate-features", seed)

    def remove(self, removal: Removal) -> None:
        self.removals.append(removal)
        self.is_kept[removal.nodes] = False
        graph, is_kept = self.graph, self.is_kept
        splits = graph.splits and graph.splits.map(lambda masks: masks & is_kept)
        task = replace(graph.task, target=graph.target.masked(is_kept), splits=splits)
        self.graph = replace(graph, links=graph.links.among(is_kept), task=task)

    def _move(self, rule: str, splits: Splits) -> None:
        old = self.graph.splits
        if not (old and all(map(np.array_equal, vars(old).values(), vars(splits).values()))):
            self.moves.append(Move(rule, old, splits))
            self.graph = self.graph.with_splits(splits)

    def _mend_overlap(self) -> None:
        """A node stays in its first part: a model that trained on it cannot be tested on it."""
        if (old := self.graph.splits) is not None and "split-overlap" not in self.waived:
            validation, test = old.validation & ~old.train, old.test & ~old.train & ~old.validation
            self._move("split-overlap", replace(old, validation=validation, test=test))

    @cached_property
    def _id_ranks(self) -> Array:
        return id_order(self.graph.ids).argsort()

    def _remove_twins_and_duplicates(self) -> None:
        """Repeat until none is left, since removing twins can make others."""
        while removal := next(filter(None, map(self._removal, self._copies())), None):
            self.remove(removal)

    def _removal(self, copies: Copies) -> Removal | None:
        """All but the best linked node of each group and label."""
        nodes, groups, graph = copies.nodes, copies.groups, self.graph
        if copies.rule == "duplicate-features":
            self._has_feature_copies = True
            assert self._features is not None
            nodes, groups = exact_duplicates(graph, self._records, self._features.matrix, nodes)
            if not len(nodes) or self._leaks():  # a leak makes the nodes of a class alike
                return None
        cells = pair_keys(groups, _label_codes(graph)[nodes])
        degrees = np.zeros(graph.nodes, np.int64)
        for part in graph.each_relation():
            for endpoints in part.links.pairs() if isinstance(part.links, Edges) else ():
                degrees += np.bincount(endpoints, minlength=graph.nodes)
        order = np.lexsort((self._id_ranks[nodes], -degrees[nodes]))
        nodes = nodes[order]
        kept = nodes[first_of_group(cells[order])]
        if (kept == nodes).all():
            return None
        return Removal(copies.rule, nodes[kept != nodes], kept[kept != nodes])

    def _keep_copies_together(self, rule: str, seed: int) -> None:
        if self.graph.splits is None:
            raise UsageError(
                f"{self.graph.name} has no splits to keep its copies within.",
                "give --resplit random too, or leave out --twins group",
            )
        self._move(rule, resplitting.together(self.graph, self.graph.splits, self._groups(), seed))

    def _groups(self) -> Array:
        """For every node, its group under all kinds of copy at once."""
        ends = [np.empty((2, 0), np.int64)]
        for found in self._copies(every=True):
            ends.append(np.array([found.nodes, found.nodes[first_of_group(found.groups)]]))
        members, leaders = np.hstack(ends)
        return joined(members, leaders, self.graph.nodes)

    def _copies(self, *, every: bool = False) -> Iterator[Copies]:
        """Those that `check` would report, or `every` one."""
        graph, limits = self.graph, self._settings.thresholds
        for one in graph.each_relation() if "twin-leakage" not in self.waived else ():
            if isinstance(one.links, Edges) and not isinstance(one.target, MultiLabel):
                engine = MemoryEngine(one)
                for found in engine.twins(0) if every else twins.leaks(engine, limits.twin_share):
                    yield Copies("twin-leakage", self._numbers(found.ids), found.cells)
        if self._features is not None and "duplicate-features" not in self.waived:
            from graphaudit.checks import duplicate_features

            nodes, groups = duplicate_features.copies(graph, self._features.matrix)
            if every or (
                (defect := duplicate_features.defect(graph, nodes, groups, limits.copy_share))
                and (defect.is_grave or duplicate_features.are_one_node(graph, nodes, groups))
            ):
                yield Copies("duplicate-features", nodes, groups)

    def _numbers(self, ids: Ids) -> Array:
        _, of_graph, found = united(self.graph.ids, ids)
        return of_graph.argsort()[found]


def _label_codes(graph: Graph) -> Array:
    """Equal for the nodes of a class, of a label set or of a side of the median."""
    if not isinstance(graph.target, MultiLabel):
        return graph.target.strata()
    return np.unique(graph.target.hashes(), return_inverse=True)[1]
