"""Rules that count classes, nodes, edge rows and components."""

import numpy as np

from graphaudit.checks import times
from graphaudit.checks.evidence import Defects, Evidence, NotRun, share
from graphaudit.errors import listed
from graphaudit.model.findings import Defect


def single_class(evidence: Evidence) -> Defects:
    profile = evidence.engine.profile
    if not profile.labelled:
        yield Defect("No node has a label.", evidence.engine.unlabelled())
    elif "target_assortativity" in evidence.undefined and evidence.count("measured_edges"):
        yield Defect("Every node with an edge has the same target.", evidence.engine.members([0]))
    elif len(profile.classes) == 1:
        yield Defect(
            f"Every labelled node has the class {listed(profile.classes)}.",
            evidence.engine.members([0]),
        )
    elif not profile.classes and not evidence.count("measured_edges"):
        raise NotRun("there are no classes, and no edge joins two labelled nodes")
    elif profile.has_sets and "h_adj" in evidence.undefined:
        yield Defect("Every node with an edge has the same labels.", evidence.engine.members([0]))


def no_edges(evidence: Evidence) -> Defects:
    if not evidence.count("measured_edges"):
        yield Defect("No edge joins two labelled nodes.", evidence.engine.isolated())


def tiny_class(evidence: Evidence) -> Defects:
    profile, least = evidence.engine.profile, evidence.settings.thresholds.tiny_class
    if not profile.classes:
        raise NotRun("there are no classes")
    if tiny := np.flatnonzero(profile.sizes < least).tolist():
        sizes = ", ".join(
            f"{listed([profile.classes[at]])} has {profile.sizes[at]}" for at in tiny[:5]
        )
        more = f", and {len(tiny) - 5} more" if len(tiny) > 5 else ""
        yield Defect(
            f"Classes with fewer than {least} nodes: {sizes}{more}.",
            evidence.engine.members(tiny),
        )


def _part(count: int, total: int, whole: str) -> str:
    return f"{count:,} of {total:,} {whole} ({share(count, total)})"


def _need_rows(evidence: Evidence) -> None:
    if not evidence.count("rows"):
        raise NotRun("there are no edge rows")


def self_loops(evidence: Evidence) -> Defects:
    evidence.need_edges()
    _need_rows(evidence)
    if count := evidence.count("self_loops"):
        part = _part(count, evidence.count("rows"), "rows")
        yield Defect(f"Rows with equal ends: {part}.", rows=evidence.engine.self_loops())


def duplicate_edges(evidence: Evidence) -> Defects:
    _need_rows(evidence)
    if not evidence.count("duplicate_rows"):
        return
    is_dated = evidence.engine.profile.dated
    if rows := times.repeated_events(evidence) if is_dated else evidence.engine.repeats():
        part = _part(len(rows), evidence.count("rows"), "rows")
        when = " at the same time" if is_dated else ""
        yield Defect(f"Rows that repeat an earlier one{when}: {part}.", rows=rows)


def isolated_nodes(evidence: Evidence) -> Defects:
    if not evidence.engine.profile.labelled:
        raise NotRun("no node has a label")
    if count := evidence.count("isolated_nodes"):
        part = _part(count, evidence.engine.profile.labelled, "labelled nodes")
        yield Defect(f"Nodes without a labelled neighbour: {part}.", evidence.engine.isolated())


def unlabelled_nodes(evidence: Evidence) -> Defects:
    if count := evidence.count("unlabelled_nodes"):
        part = _part(count, evidence.count("nodes"), "nodes")
        yield Defect(f"Nodes without a label: {part}.", evidence.engine.unlabelled())


def fragmented(evidence: Evidence) -> Defects:
    evidence.need_edges()
    nodes = evidence.engine.profile.nodes
    found = evidence.engine.components()
    if found.largest < evidence.settings.thresholds.largest_component * nodes:
        largest = f"the largest has {share(found.largest, nodes)} of the nodes"
        yield Defect(f"The graph has {found.count:,} components, and {largest}.", found.outside)
