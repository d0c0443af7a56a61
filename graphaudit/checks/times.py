"""Rules about the dates of nodes and edges."""

import numpy as np

from graphaudit.checks.evidence import Defects, Evidence, NotRun, share
from graphaudit.checks.splits import each_split
from graphaudit.kernels import arrays
from graphaudit.kernels.runs import is_among
from graphaudit.model.findings import Defect, Rows
from graphaudit.model.graph import Graph, Times
from graphaudit.model.links import DatedRows, SharedNeighbours

_DAY = 86400


def _node_times(evidence: Evidence) -> Times:
    if (times := evidence.nodes.graph().task.times) is None:
        raise NotRun("the nodes have no dates")
    return times


def time_leakage(evidence: Evidence) -> Defects:
    times, graph = _node_times(evidence).values, evidence.nodes.graph()
    undated = None
    for at, (where, _) in enumerate(each_split(evidence)):
        assert graph.splits is not None
        train, test = graph.splits.train[at], graph.splits.test[at]
        for part, members in (("test", test), ("training", train)):
            is_undated = np.isnan(times[members])
            if is_undated.all():
                undated = undated or f"{where.lower()}no {part} node has a date"
            elif is_undated.any():
                undated = undated or (
                    f"{where.lower()}a date is missing for {np.count_nonzero(is_undated):,} of "
                    f"{len(is_undated):,} {part} nodes (the dated nodes are in order)"
                )
        late = np.flatnonzero(train & (times > np.nanmin(times[test], initial=np.inf)))
        if len(late):
            early = np.count_nonzero(times[test] < times[late].max())
            yield Defect(
                f"{where}{len(late):,} training nodes ({share(len(late), train.sum())}) are "
                f"dated after the first test node, and {early:,} test nodes before the last "
                "training node.",
                arrays.take(graph.ids, late),
            )
            return
    if undated:
        raise NotRun(undated)


def edges_before_nodes(evidence: Evidence) -> Defects:
    times = _node_times(evidence)
    graph, rows = _dated(evidence)
    if rows.is_date != times.is_date:
        raise NotRun("only the nodes or only the edges have calendar dates")
    source, target = graph.relation.endpoints(rows.keys)
    born = times.values[source]
    born = (
        born if isinstance(graph.links, SharedNeighbours) else np.fmax(born, times.values[target])
    )
    if rows.is_date and not np.nansum(rows.times % _DAY):  # the edges have days, and no hours
        born = born // _DAY * _DAY
    if np.isnan(rows.times + born).all():
        raise NotRun("no dated edge has an endpoint with a date")
    if len(early := np.flatnonzero(rows.times < born)):
        yield Defect(
            f"Rows that are older than one of their ends: {len(early):,} of {len(rows.keys):,} "
            f"({share(len(early), len(rows.keys))}).",
            rows=Rows(*graph.endpoint_ids(rows.keys[early])),
        )


def _dated(evidence: Evidence) -> tuple[Graph, DatedRows]:
    if not evidence.engine.profile.dated:
        raise NotRun("the edges have no dates")
    graph = evidence.engine.nodes() if evidence.engine.name == "memory" else None
    if graph is None or (rows := graph.relation.dated) is None:
        raise NotRun("the edges' dates need the memory engine")
    return graph, rows


def repeated_events(evidence: Evidence) -> Rows:
    """The rows that repeat an earlier one at the same time."""
    graph, rows = _dated(evidence)
    at = np.flatnonzero(is_among(rows.keys, graph.relation.repeated))
    keys, times = rows.keys[at], np.nan_to_num(rows.times[at], nan=np.inf)
    order = np.lexsort((times, keys))
    keys, times = keys[order], times[order]
    return Rows(*graph.endpoint_ids(keys[1:][(keys[1:] == keys[:-1]) & (times[1:] == times[:-1])]))
