"""Deciding which nodes and feature columns `fix` removes, and how it changes the splits."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from msgspec import Struct

from graphaudit.build.ids import union_ids
from graphaudit.changes.fix import resplitting
from graphaudit.changes.fix.exact_duplicates import NodeRecords, exact_duplicates
from graphaudit.checks import twins
from graphaudit.checks.settings import Settings
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.errors import InputError, UsageError, listed
from graphaudit.kernels.components import edge_list_components
from graphaudit.kernels.runs import first_of_group, pair_keys
from graphaudit.kernels.types import Array, Ids
from graphaudit.leaks.audit import find_leaks
from graphaudit.leaks.exclusion import Exclusion, exclude_leaks
from graphaudit.learn import splitting
from graphaudit.model.graph import Graph, Splits
from graphaudit.model.ids import id_order
from graphaudit.model.links import Edges
from graphaudit.model.targets import MultiLabel


class Copies(Struct, frozen=True, eq=False):
    """Nodes that a rule takes for copies of each other, and the group of each."""

    rule: str
    nodes: Array
    groups: Array


class Removal(Struct, frozen=True, eq=False):
    """Nodes that are removed because of a rule."""

    rule: str
    nodes: Array
    kept: Array | None  # for each node, the copy of it that stays


class SplitChange(Struct, frozen=True, eq=False):
    """The splits before and after a rule changed them."""

    rule: str
    before: Splits | None
    after: Splits


class Repair:
    """A graph under repair, with a record of each change.

    The nodes keep the input's numbers: a removed node only loses its label, links and parts.
    """

    def __init__(self, graph: Graph, records: NodeRecords, settings: Settings) -> None:
        self.graph, self._records, self._settings = graph, records, settings
        self._features = graph.features.read() if graph.features else None
        self._has_feature_copies = False
        self.is_kept = np.ones(graph.nodes, bool)
        self.removals: list[Removal] = []
        self.split_changes: list[SplitChange] = []
        self.exclusion = Exclusion()  # the leaks that are dropped
        self.waived = settings.waivers(graph.name)

    def without_leaks(self) -> tuple[Graph, Exclusion]:
        """Return the graph without the leaks that are not waived, and a record of them."""
        return exclude_leaks(self.graph, partial(self._settings.waiver_reason, self.graph.name))

    def drop_leaks(self) -> None:
        """Drop the columns and relations that give the label away, unless they are waived."""
        self.graph, self.exclusion = self.without_leaks()
        self._features = self.graph.features.read() if self.graph.features else None
        if not self.graph.each_relation():
            raise InputError(
                f"Every relation of {self.graph.name} leaks the label, so the copy would have no "
                f"edges: {listed(self.exclusion.relations)}.",
                "graphaudit check shows the evidence; waive its rule to keep the relations",
            )

    def remove(self, removal: Removal) -> None:
        self.removals.append(removal)
        self.is_kept[removal.nodes] = False
        graph, is_kept = self.graph, self.is_kept
        splits = graph.splits and graph.splits.map(lambda masks: masks & is_kept)
        task = replace(graph.task, target=graph.target.masked(is_kept), splits=splits)
        self.graph = replace(graph, links=graph.links.among(is_kept), task=task)

    def repair_copies_and_splits(
        self, *, keep_copies: bool, resplit: str | None, seed: int
    ) -> None:
        """Remove twins and exact duplicates unless `keep_copies`, and then repair the splits."""
        if resplit is None:
            self._remove_overlap()
        if not keep_copies:
            # Removing twins can make others, so repeat until none is left.
            while removal := next(filter(None, map(self._choose_removal, self._copies())), None):
                self.remove(removal)
        if resplit == "time":
            self._set_splits("resplit", resplitting.split_by_time(self.graph, self._groups()))
        elif resplit == "random":
            splits = splitting.random_split(self.graph, seed, groups=self._groups())
            self._set_splits("resplit", splits)
        elif keep_copies:
            if (first := next(self._copies(), None)) is not None:
                self._keep_copies_together(first.rule, seed)
        elif self._has_feature_copies and self.graph.splits is not None:
            self._keep_copies_together("duplicate-features", seed)

    @cached_property
    def _has_leaking_columns(self) -> bool:
        leaks = find_leaks(self.graph, fit_models=False).leaks
        attributes = set(self.graph.attribute_names)
        return any(leak.is_error and set(leak.columns) - attributes for leak in leaks)

    def _set_splits(self, rule: str, splits: Splits) -> None:
        old = self.graph.splits
        if not (old and all(map(np.array_equal, vars(old).values(), vars(splits).values()))):
            self.split_changes.append(SplitChange(rule, old, splits))
            self.graph = self.graph.with_splits(splits)

    def _remove_overlap(self) -> None:
        """Leave a node in its first part only: a model cannot be tested on a training node."""
        if (old := self.graph.splits) is not None and "split-overlap" not in self.waived:
            validation, test = old.validation & ~old.train, old.test & ~old.train & ~old.validation
            self._set_splits("split-overlap", replace(old, validation=validation, test=test))

    def _keep_copies_together(self, rule: str, seed: int) -> None:
        if (splits := self.graph.splits) is None:
            raise UsageError(
                f"{self.graph.name} has no splits to keep its copies within.",
                "give --resplit random too, or leave out --twins group",
            )
        moved = resplitting.keep_groups_together(self.graph, splits, self._groups(), seed)
        self._set_splits(rule, moved)

    @cached_property
    def _id_ranks(self) -> Array:
        return id_order(self.graph.ids).argsort()

    def _choose_removal(self, copies: Copies) -> Removal | None:
        """Choose all but the node of highest degree in each group and label. Ids break ties."""
        nodes, groups, graph = copies.nodes, copies.groups, self.graph
        if copies.rule == "duplicate-features":
            self._has_feature_copies = True
            assert self._features is not None
            nodes, groups = exact_duplicates(graph, self._records, self._features.matrix, nodes)
            if not len(nodes) or self._has_leaking_columns:  # a leak makes a class's nodes alike
                return None
        subgroups = pair_keys(groups, _label_codes(graph)[nodes])
        order = np.lexsort((self._id_ranks[nodes], -_degrees(graph)[nodes]))
        nodes = nodes[order]
        kept = nodes[first_of_group(subgroups[order])]
        is_removed = kept != nodes
        return (
            Removal(copies.rule, nodes[is_removed], kept[is_removed]) if is_removed.any() else None
        )

    def _groups(self) -> Array:
        """Return every node's group, where copies of any kind are in the same group."""
        pairs = [np.empty((2, 0), np.int64)]
        for copies in self._copies(below_thresholds=True):
            pairs.append(np.array([copies.nodes, copies.nodes[first_of_group(copies.groups)]]))
        members, representatives = np.hstack(pairs)
        return edge_list_components(members, representatives, self.graph.nodes)

    def _copies(self, *, below_thresholds: bool = False) -> Iterator[Copies]:
        """Yield the twins and feature copies that call for a repair, or on request all of them."""
        graph, thresholds = self.graph, self._settings.thresholds
        for part in graph.each_relation() if "twin-leakage" not in self.waived else ():
            if isinstance(part.links, Edges) and not isinstance(part.target, MultiLabel):
                engine = MemoryEngine(part)
                twin_sets = (
                    engine.twins(0)
                    if below_thresholds
                    else twins.find_leaking_twins(engine, thresholds.twin_share)
                )
                for twin_set in twin_sets:
                    yield Copies("twin-leakage", self._node_numbers(twin_set.ids), twin_set.cells)
        if self._features is not None and "duplicate-features" not in self.waived:
            from graphaudit.checks import duplicate_features

            nodes, groups = duplicate_features.find_duplicates(graph, self._features.matrix)
            if below_thresholds or self._call_for_repair(nodes, groups):
                yield Copies("duplicate-features", nodes, groups)

    def _call_for_repair(self, nodes: Array, groups: Array) -> bool:
        """Return whether feature copies are a defect that is an error, or whose labels agree."""
        from graphaudit.checks.duplicate_features import describe_duplicates, have_consistent_labels

        copy_share = self._settings.thresholds.copy_share
        if not (defect := describe_duplicates(self.graph, nodes, groups, copy_share)):
            return False
        return defect.is_error or have_consistent_labels(self.graph, nodes, groups)

    def _node_numbers(self, ids: Ids) -> Array:
        _, code_of_node, codes = union_ids(self.graph.ids, ids)
        return code_of_node.argsort()[codes]


def _degrees(graph: Graph) -> Array:
    """Return each node's number of direct edges, over all relations."""
    degrees = np.zeros(graph.nodes, np.int64)
    for part in graph.each_relation():
        for endpoints in part.links.pairs() if isinstance(part.links, Edges) else ():
            degrees += np.bincount(endpoints, minlength=graph.nodes)
    return degrees


def _label_codes(graph: Graph) -> Array:
    """Return equal codes for the nodes of a class, of a label set, or of a side of the median."""
    if not isinstance(graph.target, MultiLabel):
        return graph.target.strata()
    return np.unique(graph.target.hashes(), return_inverse=True)[1]
