"""The pictures of who links to whom, for `report`."""

from collections.abc import Iterator

import numpy as np

from graphaudit.commands.stats import Stats
from graphaudit.commands.stats_full import NodeFigures
from graphaudit.kernels.types import Array
from graphaudit.measures.direction import nested
from graphaudit.model.summaries import Summary
from graphaudit.render.document import HeatMap, Lines, Picture

_MOST_CLASSES, _FEWEST_NODES = 20, 10


def patterns(stats: Stats) -> Iterator[Picture]:
    summary = stats.against_chance.mixing.summary
    if stats.judgement is None or stats.by_label is not None:
        return
    yield _mixing(summary, stats.class_names)
    if stats.full is not None and len((chart := _by_degree(stats.full.nodes, summary)).steps) > 1:
        yield chart


def _mixing(summary: Summary, classes: tuple[str, ...]) -> HeatMap:
    """Edges between two classes, over those that ends paired at random would give."""
    table = summary.table
    totals = table.class_ends[table.largest]
    at = np.sort(np.argsort(-totals, kind="stable")[: min(_MOST_CLASSES, np.count_nonzero(totals))])
    by_chance = np.outer(totals[at], totals[at]) / table.class_ends.sum()
    shown, ratios = table.largest[at], table.matrix[np.ix_(at, at)] / by_chance
    some = f", among the {len(shown)} best linked" if len(shown) < len(classes) else ""
    return HeatMap(
        "mixing",
        f"Edges between classes, as a multiple of chance{some}",
        [classes[at] for at in shown],
        nested(ratios) or [],
        ("a node's class", "its neighbour's class"),
        is_ratio=True,
    )


def _by_degree(nodes: NodeFigures, summary: Summary) -> Lines:
    """In bins that double, where they have enough nodes."""
    known = ~np.isnan(nodes.local_homophily) & (nodes.degrees > 0)
    powers = np.floor(np.log2(nodes.degrees[known])).astype(np.int64)
    bins, first = powers - powers.min(initial=0), int(powers.min(initial=0))
    counts = np.bincount(bins)
    kept = np.flatnonzero(counts >= _FEWEST_NODES).tolist()

    def means(values: Array) -> list[float | None]:
        return list((np.bincount(bins, values)[kept] / counts[kept]).tolist())

    chance = (summary.table.class_ends / summary.table.class_ends.sum())[nodes.labels[known]]
    steps = [(float(at), f"{2.0 ** (first + at):,g}") for at in kept]
    series = {"own class": means(nodes.local_homophily[known]), "by chance": means(chance)}
    return Lines("degree", "Share of neighbours in a node's class, by its degree", steps, series)
