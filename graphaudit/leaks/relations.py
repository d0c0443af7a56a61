"""The tests for a relation or table that gives the label away by its rows alone."""

from collections.abc import Iterator, Mapping

import numpy as np

from graphaudit.errors import quoted
from graphaudit.kernels.types import Array
from graphaudit.leaks.conditions import Presence
from graphaudit.leaks.markers import Marker, MarkerTest, format_percent, strongest
from graphaudit.leaks.neighbourhoods import Direction, SampledRelation
from graphaudit.leaks.predictability import prediction_message
from graphaudit.leaks.results import RELATION_RULE, Leak, LeakAudit
from graphaudit.model.graph import Graph, LabelCopy, Origin
from graphaudit.model.targets import MultiLabel
from graphaudit.privacy import Private

RULE = RELATION_RULE

_MIN_COUNT_SCORE = 0.9  # the share of the baseline's error that a leaking count removes
# A class whose rows were deleted. These are judgements.
_MIN_EMPTY_SHARE, _MIN_EMPTY_NODES, _MAX_OTHERS_EMPTY_SHARE = 0.98, 30, 0.5
_MAX_SHARED_NODES = 100  # only the largest can each hold most of a class
_MIN_COPIED_SHARE = 0.5  # of the nodes outside the largest class


def audit_relations(graph: Graph, relations: list[SampledRelation], test: MarkerTest) -> LeakAudit:
    """Test each relation, and each table that refers to the nodes without being one."""
    copies = {copy.relation: _copy_leak(copy) for copy in graph.origin.label_copies}
    leaks: list[Leak | None] = list(copies.values())
    tested, untested = [relation.name for relation in relations], {}
    for relation in relations:
        if relation.name not in copies:
            by_rows = _row_leak(relation.name, relation.row_counts, test)
            leaks.append(by_rows or _shared_node_leak(relation, graph.origin, test))
    for table in graph.task.referring_tables:
        if table.counts is None:
            untested[table.name] = "the table could not be read"
            continue
        tested.append(table.name)
        leaks.append(_row_leak(table.name, {"": table.counts[test.nodes]}, test))
        reason = "only the number of rows of such a table is examined"
        untested |= {f"{table.name}.{column}": reason for column in table.other_columns}
    return LeakAudit(leaks=tuple(filter(None, leaks)), relations=tuple(tested), untested=untested)


def _copy_leak(copy: LabelCopy) -> Leak:
    message = (
        f"The relation {quoted(copy.relation)} is built from a copy of the label: the values of "
        f"{quoted(copy.column)} and the classes determine each other."
    )
    return Leak(rule=RULE, message=message, strength=1, relations=(copy.relation,))


def _row_leak(name: str, row_counts: Mapping[Direction, Array], test: MarkerTest) -> Leak | None:
    """Return the best way in which the number of a node's rows gives its class away."""
    phrases = dict[Marker, str]()
    for direction, counts in row_counts.items():
        phrases |= dict(_count_markers(counts, f"{direction} rows".strip(), test))
    if marker := strongest(list(phrases)):
        message = f"Having {phrases[marker]} in {quoted(name)} {marker.effect}."
        if not marker.is_leak:
            others = format_percent(1 - _false_positive_rate(marker))
            message += f" Of the other nodes, {others} have rows."
        return Leak(rule=RULE, message=message, strength=marker.recall, relations=(name,))
    if isinstance(test.sample.target, MultiLabel) or not test.lookup.has_enough_data:
        return None
    for direction, counts in row_counts.items():
        if (score := test.lookup.score_column(counts.astype(np.float64))) >= _MIN_COUNT_SCORE:
            rows = f"{direction} rows".strip()
            message = prediction_message(f"the number of {rows} in {quoted(name)}", score)
            return Leak(rule=RULE, message=message, strength=score, relations=(name,))
    return None


def _count_markers(counts: Array, rows: str, test: MarkerTest) -> Iterator[tuple[Marker, str]]:
    """Yield the conditions on a count that are leaks, each with words such as "no rows"."""
    for marker in test.presence_markers(counts == 0):
        if marker.is_leak or _lost_its_rows(marker, test):
            yield marker, rows if marker.condition == Presence(True) else f"no {rows}"
    # Degree is often an honest and strong predictor, as of an airport's traffic, so a threshold
    # must have almost no false positives.
    for marker in test.range_markers(counts.astype(np.float64)):
        if marker.is_pure and marker.covers_class:
            yield marker, f"{_range_text(marker.low, marker.high)} {rows}"


def _false_positive_rate(marker: Marker) -> float:
    marked_members = marker.class_share * marker.recall
    return marked_members * (1 / marker.precision - 1) / (1 - marker.class_share)


def _lost_its_rows(marker: Marker, test: MarkerTest) -> bool:
    """Return whether a class has no rows where most other nodes do, as if they were deleted.

    The converse is no sign of a leak: every fraudster has payments, though many users have none.
    """
    return (
        marker.condition == Presence(False)
        and marker.recall >= _MIN_EMPTY_SHARE
        and test.sample.class_sizes[marker.label] >= _MIN_EMPTY_NODES
        and _false_positive_rate(marker) <= _MAX_OTHERS_EMPTY_SHARE
    )


def _range_text(low: float | None, high: float | None) -> str:
    if high is None:
        return f"{low or 0:,.0f} or more"
    if low is None:
        return f"{high:,.0f} or fewer" if high else "no"
    return f"exactly {low:,.0f}" if low == high else f"{low:,.0f} to {high:,.0f}"


def _shared_node_leak(relation: SampledRelation, origin: Origin, test: MarkerTest) -> Leak | None:
    """Return a leak if single shared nodes stand for the classes.

    Many small shared nodes that are each of one class, such as fraud rings, are honest homophily.
    """
    if (memberships := relation.neighbourhoods[0].memberships) is None:
        return None
    sample, sizes = test.sample, np.bincount(memberships.columns)
    by_class, groups = dict[int, Marker](), dict[Marker, int]()
    for group in np.argsort(-sizes, kind="stable")[:_MAX_SHARED_NODES]:
        is_member = np.zeros(len(sample), bool)
        is_member[memberships.rows[memberships.columns == group]] = True
        for marker in test.mask_markers(is_member, Presence(True)):
            if marker.is_pure and marker.covers_class:
                by_class.setdefault(marker.label, marker)
                groups[marker] = int(group)
    best = strongest([by_class[label] for label in sorted(by_class)])
    copied_share = sum(marker.class_share * marker.recall for marker in by_class.values())
    if best is None or copied_share < _MIN_COPIED_SHARE * (1 - sample.class_shares.max()):
        return None
    node = _describe_shared_node(relation.group_id(groups[best]), relation.name, origin)
    message = "Being linked to " + node + f" {best.effect}."
    if len(by_class) > 1:
        message += f" In all, {len(by_class):,} classes have a shared node of their own."
    return Leak(rule=RULE, message=message, strength=best.recall, relations=(relation.name,))


def _describe_shared_node(node_id: str, relation: str, origin: Origin) -> Private:
    """Return a phrase such as "garage_id = 'G999' in 'payments'"."""
    keys = origin.relations.get(relation, {})
    is_reversed = "to" in keys and keys["to"] == origin.options.get("node_type")
    column = keys.get("source_col" if is_reversed else "target_col")
    subject = f"{column} =" if isinstance(column, str) else "the shared node"
    return Private(
        f"{subject} {quoted(node_id)} in {quoted(relation)}",
        f"one shared node of {quoted(relation)}",
    )
