"""Leaving the columns and relations that leak the label out of a graph."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np
from msgspec import Struct, structs

from graphaudit.errors import GraphAuditError, listed
from graphaudit.leaks.audit import find_leaks
from graphaudit.leaks.results import COLUMN_RULE, RELATION_RULE, SUSPICION_RULE, Leak, LeakAudit
from graphaudit.model.dataset import EDGES
from graphaudit.model.graph import Graph
from graphaudit.model.links import Relations, is_chain

# Takes a rule, columns and relations, and returns the reason if the settings waive such a finding.
WaiverLookup = Callable[[str, Sequence[str], Sequence[str]], str | None]


class Exclusion(Struct, frozen=True, kw_only=True):
    """What was left out of a graph, and what stayed in although a rule flagged it."""

    columns: dict[str, str] = {}  # the rule that flagged each
    relations: dict[str, str] = {}  # or tables; a chain through one of them is not listed
    waived: tuple[str, ...] = ()  # leaks that stay in
    suspicious: tuple[str, ...] = ()  # columns that stay in, and may be leaks or only strong
    embedding: tuple[str, ...] = ()  # flagged columns that stay in; see `keep_embedding`

    @property
    def names(self) -> tuple[str, ...]:
        """The columns and then the relations that were left out."""
        return tuple(dict.fromkeys([*self.columns, *self.relations]))

    def leaves_out(self, relation: str) -> bool:
        """Return whether a relation was left out, or is a chain through one that was."""
        return relation in self.relations or _has_step(relation, self.relations)

    def sentences(self) -> list[str]:
        """Return a sentence each on what was left out, what is waived and what is suspicious."""
        groups = {
            "Left out for suspected leakage: {}.": self.names,
            "Kept in by a waiver, despite suspected leakage: {}.": self.waived,
            "Kept in, although check flags it as suspicious-feature: {}.": self.suspicious,
            "Kept in, although check flags them, since they are the whole feature matrix: {}. If "
            "it was made from the labels, these scores do not hold.": self.embedding,
        }
        return [text.format(listed(names, len(names))) for text, names in groups.items() if names]


def exclude_leaks(
    graph: Graph, waiver_reason: WaiverLookup, audit: LeakAudit | None = None
) -> tuple[Graph, Exclusion]:
    """Return the graph without the leaks that are unwaived errors, and a record of them.

    One leak can hide another, so the audit is repeated until it finds no more. `audit` is that of
    the whole graph, if the caller has it already.
    """
    if graph.features is not None:
        graph = graph.with_features(features := graph.features.held())
        if isinstance(features.outcome, GraphAuditError):
            return graph, Exclusion()  # whatever uses the features will raise that error
    audit = audit or find_leaks(graph, fit_models=False)
    columns, relations = dict[str, str](), dict[str, str]()
    while True:
        waived = [
            leak for leak in audit.leaks if waiver_reason(leak.rule, leak.columns, leak.relations)
        ]
        unwaived = [leak for leak in audit.leaks if leak not in waived]
        found_columns, found_relations = _blamed(
            graph, (leak for leak in unwaived if leak.is_error)
        )
        if found_columns.keys() <= columns.keys() and found_relations.keys() <= relations.keys():
            break
        columns, relations = columns | found_columns, relations | found_relations
        graph = without_inputs(graph, found_columns, found_relations)
        audit = find_leaks(graph, fit_models=False)

    def names(leaks: Iterable[Leak]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for inputs in _blamed(graph, leaks) for name in inputs))

    return graph, Exclusion(
        columns=columns,
        relations=relations,
        waived=names(leak for leak in waived if leak.is_error),
        suspicious=names(leak for leak in unwaived if leak.rule == SUSPICION_RULE),
    )


def keep_embedding(whole: Graph, graph: Graph, exclusion: Exclusion) -> tuple[Graph, Exclusion]:
    """Undo `exclude_leaks` for an unnamed matrix of continuous columns that it left out entirely.

    A good embedding, or well-separated synthetic features, can mark a class with each column.
    Without any features, the graph would be credited with all that they predict.
    """
    if graph.features is not None or whole.features is None:
        return graph, exclusion
    features = whole.features.read()
    matrix, names = features.matrix, tuple(features.columns_by_name())
    if features.has_names or len(names) < 2 or not isinstance(matrix, np.ndarray):
        return graph, exclusion
    is_continuous = all(2 * len(np.unique(column)) > len(column) for column in matrix.T)
    if not is_continuous or {exclusion.columns.get(name) for name in names} != {COLUMN_RULE}:
        return graph, exclusion
    others = {name: rule for name, rule in exclusion.columns.items() if name not in names}
    kept = structs.replace(exclusion, columns=others, embedding=names)
    return graph.with_features(whole.features), kept


def exclude_suspicious(graph: Graph, exclusion: Exclusion) -> tuple[Graph, Exclusion]:
    """Take the result of `exclude_leaks`, and leave out its suspicious columns as well."""
    suspicious = exclusion.suspicious
    columns = exclusion.columns | dict.fromkeys(suspicious, SUSPICION_RULE)
    wider = structs.replace(exclusion, columns=columns, suspicious=())
    return without_inputs(graph, suspicious, suspicious), wider


def _blamed(graph: Graph, leaks: Iterable[Leak]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the rule that blames each column, and the rule that blames each relation.

    A column of the node table can be both a feature and a relation, and then leaks as both.
    """
    columns, relations = dict[str, str](), dict[str, str]()
    for leak in leaks:
        columns |= dict.fromkeys(leak.columns, leak.rule)
        if leak.rule == RELATION_RULE:  # other rules name a relation only to explain a column
            relations |= dict.fromkeys(leak.relations, leak.rule)
    for name in graph.origin.column_relations:
        column = graph.origin.column_of(name)
        if rule := columns.get(column) or relations.get(name):
            columns[column] = relations[name] = rule
    return columns, relations


def without_inputs(graph: Graph, columns: Collection[str], relations: Collection[str]) -> Graph:
    """Return the graph without these columns and relations, and the chains through the latter."""
    if columns and graph.features is not None:
        graph = graph.with_features(graph.features.without(columns))
    tables = tuple(table for table in graph.task.referring_tables if table.name not in relations)
    graph = replace(graph, task=replace(graph.task, referring_tables=tables))
    graph = replace(graph, links=graph.links.without_attributes(columns))
    links = graph.links
    if not isinstance(links, Relations):
        is_left_out = (graph.origin.relation or EDGES) in relations
        return replace(graph, links=Relations({}, {})) if is_left_out else graph
    kept = {
        name: relation
        for name, relation in links.by_name.items()
        if name not in relations
        and not (is_chain(links.route_types[name]) and _has_step(name, relations))
    }
    return replace(graph, links=Relations(kept, links.route_types))


def _has_step(chain: str, relations: Iterable[str]) -> bool:
    """Return whether a chain, which is named "a,b", passes through one of the relations."""
    return any(chain.startswith(f"{name},") or chain.endswith(f",{name}") for name in relations)
