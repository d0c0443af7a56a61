"""Rules that count classes, nodes, edge rows and components."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from graphaudit.checks import times
from graphaudit.checks.evidence import Defects, Evidence, NotRun, format_share
from graphaudit.errors import listed
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Ids
from graphaudit.model.findings import Defect
from graphaudit.model.summaries import EXAMPLES


def single_class(evidence: Evidence) -> Defects:
    """Report a target that does not vary: no labels, one class, one value or one label set."""
    profile = evidence.engine.profile
    if not profile.labelled:
        yield Defect("No node has a label.", evidence.engine.unlabelled())
    elif "target_assortativity" in evidence.undefined and evidence.count("measured_edges"):
        yield Defect("Every node with an edge has the same target.", evidence.engine.members([0]))
    elif len(profile.classes) == 1:
        yield Defect(
            f"Every labelled node has {profile.origin.describe_class(profile.classes[0])}.",
            evidence.engine.members([0]),
        )
    elif not profile.classes and not evidence.count("measured_edges"):
        raise NotRun("there are no classes, and no edge joins two labelled nodes")
    elif profile.is_multilabel and "h_adj" in evidence.undefined:
        yield Defect("Every node with an edge has the same labels.", evidence.engine.members([0]))


def no_edges(evidence: Evidence) -> Defects:
    if not evidence.count("measured_edges"):
        yield Defect("No edge joins two labelled nodes.", evidence.engine.isolated())


def tiny_class(evidence: Evidence) -> Defects:
    profile, min_size = evidence.engine.profile, evidence.settings.thresholds.tiny_class
    if not profile.classes:
        raise NotRun("there are no classes")
    if tiny := np.flatnonzero(profile.sizes < min_size).tolist():
        sizes = ", ".join(
            f"{listed([profile.classes[label]])} has {profile.sizes[label]}"
            for label in tiny[:EXAMPLES]
        )
        more = f", and {len(tiny) - EXAMPLES} more" if len(tiny) > EXAMPLES else ""
        yield Defect(
            f"Classes with fewer than {min_size} nodes: {sizes}{more}.",
            evidence.engine.members(tiny),
        )


def _count_and_share(count: int, total: int, noun: str) -> str:
    return f"{count:,} of {total:,} {noun} ({format_share(count, total)})"


def _require_rows(evidence: Evidence) -> None:
    if not evidence.count("rows"):
        raise NotRun("there are no edge rows")


def self_loops(evidence: Evidence) -> Defects:
    evidence.require_edges()
    _require_rows(evidence)
    if count := evidence.count("self_loops"):
        part = _count_and_share(count, evidence.count("rows"), "rows")
        yield Defect(f"Edge rows that are self-loops: {part}.", rows=evidence.engine.self_loops())


def duplicate_edges(evidence: Evidence) -> Defects:
    """Report repeated edge rows. Where edges have times, only equal times count as repeats."""
    _require_rows(evidence)
    if not evidence.count("duplicate_rows"):
        return
    is_dated = evidence.engine.profile.dated
    if rows := times.repeated_events(evidence) if is_dated else evidence.engine.repeats():
        part = _count_and_share(len(rows), evidence.count("rows"), "rows")
        when = " at the same time" if is_dated else ""
        yield Defect(f"Edge rows that repeat an earlier row{when}: {part}.", rows=rows)


def isolated_nodes(evidence: Evidence) -> Defects:
    if not evidence.engine.profile.labelled:
        raise NotRun("no node has a label")
    if count := evidence.count("isolated_nodes"):
        part = _count_and_share(count, evidence.engine.profile.labelled, "labelled nodes")
        yield Defect(f"Nodes without a labelled neighbour: {part}.", evidence.engine.isolated())


def isolated_in_all(evidence: Evidence, isolated: Sequence[Ids]) -> Defects:
    """Report the nodes that are isolated in every relation, given those of each."""
    if len(nodes := reduce(_common_ids, isolated)):
        part = _count_and_share(len(nodes), evidence.engine.profile.labelled, "labelled nodes")
        yield Defect(f"Nodes without a labelled neighbour in any relation: {part}.", nodes)


def _common_ids(first: Ids, second: Ids) -> Ids:
    if arrays.is_numpy(first) and arrays.is_numpy(second):
        return np.intersect1d(first, second, assume_unique=True)
    from pyarrow import compute

    is_common = compute.is_in(arrays.to_text(first), arrays.to_text(second))
    return arrays.take(first, np.flatnonzero(arrays.to_numpy(is_common)))


def unlabelled_nodes(evidence: Evidence) -> Defects:
    if count := evidence.count("unlabelled_nodes"):
        part = _count_and_share(count, evidence.count("nodes"), "nodes")
        yield Defect(f"Nodes without a label: {part}.", evidence.engine.unlabelled())


def fragmented(evidence: Evidence) -> Defects:
    """Report a graph whose largest connected component has too few of the nodes."""
    evidence.require_edges()
    nodes = evidence.engine.profile.nodes
    components = evidence.engine.components()
    if components.largest < evidence.settings.thresholds.largest_component * nodes:
        largest = f"the largest has {format_share(components.largest, nodes)} of the nodes"
        message = f"The graph has {components.count:,} components, and {largest}."
        yield Defect(message, components.outside)
