"""The tests for an attribute of a relation's rows or shared nodes that gives the label away.

Each condition is tested on whether any of a node's rows meets it. An amount is a matter of degree,
and its honest extremes can mark a class well, so it leaks only if it all but determines the label.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec import structs

from graphaudit.errors import quoted
from graphaudit.kernels.types import Array
from graphaudit.leaks.columns import ERROR, WARNING
from graphaudit.leaks.conditions import Condition, OneOf, Presence, Range
from graphaudit.leaks.markers import Marker, MarkerTest, strongest
from graphaudit.leaks.predictability import prediction_message
from graphaudit.leaks.results import NEAR_PERFECT_SCORE, Leak, LeakAudit
from graphaudit.model.attributes import qualified_name
from graphaudit.model.columns import RawColumn
from graphaudit.model.graph import Graph
from graphaudit.model.links import Edges

# These thresholds are judgements.
_MAX_NUMERIC_CODES = 20  # numbers with more distinct values are measurements
_MIN_SUSPICIOUS_RECALL = 0.3  # of a class, for a condition that marks nobody else
_MIN_VALUE_RECALL = 0.1  # a value that marks less of a class is not looked at


class _NodeRows(NamedTuple):
    """One attribute in the rows of the sampled nodes."""

    column: RawColumn  # named as TABLE.COL
    owners: Array  # each row's node, as a position in the sample
    noun: str  # such as "outgoing rows"


def audit_attributes(graph: Graph, test: MarkerTest) -> LeakAudit:
    """Test each attribute, and report the most serious finding for each."""
    if not test.has_enough_data or not graph.attribute_names:
        return LeakAudit()
    leaks = (leak for rows in _node_rows(graph, test) for leak in _leaks(rows, test))
    by_name: dict[tuple[str, ...], Leak] = {}
    for leak in sorted(leaks, key=lambda leak: (not leak.is_error, -leak.strength)):
        by_name.setdefault(leak.columns, leak)
    return LeakAudit(leaks=tuple(by_name.values()), columns=graph.attribute_names)


def _node_rows(graph: Graph, test: MarkerTest) -> Iterator[_NodeRows]:
    """Yield each attribute from each side on which a relation has labelled nodes."""
    positions = np.full(graph.nodes, -1)
    positions[test.nodes] = np.arange(len(test.nodes))

    def of_sample(
        table: str, columns: tuple[RawColumn, ...], nodes: Array, rows: Array, noun: str
    ) -> Iterator[_NodeRows]:
        is_sampled = positions[nodes] >= 0
        owners, rows = positions[nodes[is_sampled]], rows[is_sampled]
        for column in columns if len(rows) else ():
            named = structs.replace(column.take(rows), name=qualified_name(table, column.name))
            yield _NodeRows(named, owners, noun)

    for relation in (part.relation for part in graph.each_relation()):
        if (attributes := relation.attributes) is not None:
            sources, targets = relation.endpoints(attributes.keys)
            sides = {"rows": sources}
            if isinstance(relation, Edges):
                both = np.append(sources, targets)
                sides = {"outgoing rows": sources, "incoming rows": targets, "rows": both}
            for noun, nodes in sides.items():
                rows = np.arange(len(nodes)) % max(len(sources), 1)
                yield from of_sample(attributes.table, attributes.columns, nodes, rows, noun)
        if (shared := relation.shared_attributes) is not None:
            members, rows = relation.neighbours()
            yield from of_sample(shared.table, shared.columns, members, rows, "shared nodes")


def _leaks(rows: _NodeRows, test: MarkerTest) -> Iterator[Leak]:
    column, names = rows.column, (rows.column.name,)
    # If having any row gives a class away, the relation is to blame, and not its attributes.
    has_rows = np.bincount(rows.owners, minlength=len(test.nodes)) > 0
    explained = {m.label: m.correlation for m in test.mask_markers(has_rows, Presence(True))}
    markers = [m for m in _markers(rows, test) if m.correlation > explained.get(m.label, 0)]
    suspicious = [m for m in markers if m.is_pure and m.correlation >= _MIN_SUSPICIOUS_RECALL]
    for rule, candidates in (
        (ERROR, [marker for marker in markers if marker.is_leak]),
        (WARNING, [marker for marker in suspicious if marker.recall >= _MIN_SUSPICIOUS_RECALL]),
    ):
        if best := strongest(candidates):
            message = best.condition.describe(column)
            message += f" in any of a node's {rows.noun} {best.effect}."
            yield Leak(rule=rule, message=message, strength=best.recall, columns=names)
            return
    if column.has_codes or not test.lookup.has_enough_data:
        return
    for statistic, reduce in (("largest", np.fmax), ("smallest", np.fmin)):
        values = np.full(len(test.nodes), np.nan)
        reduce.at(values, rows.owners, column.values)
        is_missing = np.isnan(values)
        score = test.lookup.score_column(values, is_missing if is_missing.any() else None)
        if score >= NEAR_PERFECT_SCORE and max(explained.values(), default=0) < NEAR_PERFECT_SCORE:
            subject = f"the {statistic} {quoted(column.name)} of a node's {rows.noun}"
            message = prediction_message(subject, score)
            yield Leak(rule=ERROR, message=message, strength=score, columns=names)


def _markers(rows: _NodeRows, test: MarkerTest) -> list[Marker]:
    """Return the classes that are marked by a value, by any but the usual one, or by presence."""
    from scipy import sparse

    column, is_present = rows.column, ~rows.column.is_missing
    levels, codes, counts = np.unique(
        column.values[is_present], return_inverse=True, return_counts=True
    )
    conditions: list[Condition] = [] if is_present.all() else [Presence(True), Presence(False)]
    if len(levels) > 2 and 2 * counts.max() > counts.sum():
        usual = int(counts.argmax())
        if column.has_codes:
            conditions.append(OneOf(np.delete(levels, usual)))
        else:
            conditions += [Range(float(level), None) for level in levels[usual + 1 :][:1]]
            conditions += [Range(None, float(level)) for level in levels[:usual][-1:]]
    markers = []
    for condition in conditions:
        hits = np.bincount(rows.owners[condition.holds(column)], minlength=len(test.nodes))
        markers += test.mask_markers(hits > 0, condition)
    if len(levels) > 1 and (column.has_codes or len(levels) <= _MAX_NUMERIC_CODES):
        cells, shape = (rows.owners[is_present], codes), (len(test.nodes), len(levels))
        flags = sparse.csr_array((np.ones(len(codes)), cells), shape).sign()
        markers += test.flag_markers(flags, lambda code: OneOf(levels[[code]]), _MIN_VALUE_RECALL)
    return markers
