"""Rules about the dates of nodes and edges."""

import numpy as np

from graphaudit.checks.evidence import Defects, Evidence, NotRun, format_share
from graphaudit.checks.splits import each_split
from graphaudit.kernels import arrays
from graphaudit.kernels.runs import is_among
from graphaudit.model import epochs
from graphaudit.model.findings import Defect, Rows
from graphaudit.model.graph import Graph, Times
from graphaudit.model.links import DatedRows, SharedNeighbours

_SECONDS_PER_DAY = 86400


def _node_times(evidence: Evidence) -> Times:
    if (times := evidence.nodes.graph().task.times) is None:
        raise NotRun("no column is the node time")
    return times


def time_leakage(evidence: Evidence) -> Defects:
    """Report the first split in which a training node is dated after a test node."""
    times, graph = _node_times(evidence).values, evidence.nodes.graph()
    undated = None
    for index, (prefix, _) in enumerate(each_split(evidence)):
        assert graph.splits is not None
        train, test = graph.splits.train[index], graph.splits.test[index]
        for part, members in (("test", test), ("training", train)):
            is_undated = np.isnan(times[members])
            if is_undated.all():
                undated = undated or f"{prefix.lower()}no {part} node has a date"
            elif is_undated.any():
                undated = undated or (
                    f"{prefix.lower()}a date is missing for {np.count_nonzero(is_undated):,} of "
                    f"{len(is_undated):,} {part} nodes (the dated nodes are in order)"
                )
        late = np.flatnonzero(train & (times > np.nanmin(times[test], initial=np.inf)))
        if len(late):
            early = np.count_nonzero(times[test] < times[late].max())
            yield Defect(
                f"{prefix}{len(late):,} training nodes ({format_share(len(late), train.sum())}) "
                f"are dated after the first test node, and {early:,} test nodes before the last "
                "training node.",
                arrays.take(graph.ids, late),
            )
            return
    if undated:
        raise NotRun(undated)


def edges_before_nodes(evidence: Evidence) -> Defects:
    """Report edge rows that are dated before one of their endpoints."""
    times = _as_dates(_node_times(evidence))
    graph, rows = _dated_rows(evidence)
    edge_times = _as_dates(Times(rows.times, rows.is_date))
    if edge_times.is_date != times.is_date:
        raise NotRun("only the nodes or only the edges have calendar dates")
    source, target = graph.relation.endpoints(rows.keys)
    node_times = times.values[source]
    if not isinstance(graph.links, SharedNeighbours):
        node_times = np.fmax(node_times, times.values[target])
    if edge_times.is_date and not np.nansum(edge_times.values % _SECONDS_PER_DAY):  # no time of day
        node_times = node_times // _SECONDS_PER_DAY * _SECONDS_PER_DAY
    if np.isnan(edge_times.values + node_times).all():
        raise NotRun("no dated edge has an endpoint with a date")
    if len(early := np.flatnonzero(edge_times.values < node_times)):
        yield Defect(
            f"Edge rows that are dated before an endpoint: {len(early):,} of {len(rows.keys):,} "
            f"({format_share(len(early), len(rows.keys))}).",
            rows=Rows(*graph.endpoint_ids(rows.keys[early])),
        )


def _as_dates(times: Times) -> Times:
    """Convert Unix times in any unit to dates, and leave other times as they are."""
    ticks = None if times.is_date else epochs.ticks_per_second(np.nanmax(times.values, initial=0))
    return Times(times.values / ticks, is_date=True) if ticks else times


def _dated_rows(evidence: Evidence) -> tuple[Graph, DatedRows]:
    """Return the graph and its dated edge rows, or raise `NotRun`."""
    if not evidence.engine.profile.dated:
        raise NotRun("the edges have no dates")
    graph = evidence.engine.nodes() if evidence.engine.name == "memory" else None
    if graph is None or (rows := graph.relation.dated) is None:
        raise NotRun("the edges' dates need the memory engine")
    return graph, rows


def repeated_events(evidence: Evidence) -> Rows:
    """Return the edge rows that repeat an earlier row at the same time."""
    graph, rows = _dated_rows(evidence)
    repeated = np.flatnonzero(is_among(rows.keys, graph.relation.repeated))
    keys, times = rows.keys[repeated], np.nan_to_num(rows.times[repeated], nan=np.inf)
    order = np.lexsort((times, keys))
    keys, times = keys[order], times[order]
    return Rows(*graph.endpoint_ids(keys[1:][(keys[1:] == keys[:-1]) & (times[1:] == times[:-1])]))
