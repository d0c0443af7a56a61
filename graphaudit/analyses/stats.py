"""`stats`."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Unpack

import numpy as np

from graphaudit.analyses import costs
from graphaudit.analyses.request import Request, public
from graphaudit.analyses.types import LabelsLike, SourceLike
from graphaudit.engines.base import Engine, Needs
from graphaudit.engines.choice import engine_for
from graphaudit.engines.memory.label_sets import jaccard_of_rows
from graphaudit.errors import UsageError
from graphaudit.measures import catalogue, label_sets
from graphaudit.measures.against_chance import AgainstChance
from graphaudit.measures.catalogue import INPUT
from graphaudit.measures.formulas import Mixing
from graphaudit.model.graph import UNLABELLED, Graph, Origin
from graphaudit.model.summaries import Profile
from graphaudit.options import Options
from graphaudit.reports.base import plural
from graphaudit.reports.stats import Stats
from graphaudit.sources import registry
from graphaudit.sources.source import Source

NEEDS = Needs(cost=costs.stats)
NEEDS_FULL = Needs(
    cost=costs.full, features=True, graph_for="--full", edges_for="--full", one_label_for="--full"
)
NEEDS_FILL = replace(NEEDS, graph_for="Giving unlabelled nodes a class, as the papers do,")
_NEARLY_NONE = 0.02  # of the measured edges that labels on random nodes would give
_TABLE_1_PAPER = "platonov2022"


@public
def stats(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    as_published: bool = False,
    full: bool = False,
    every: str | float | None = None,
    **options: Unpack[Options],
) -> Stats:
    """Every homophily and label-informativeness measure of one graph.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        as_published: Apply the conventions of Platonov et al.'s table.
        full: Add classes, neighbourhoods, uncertainty and structure.
        every: Add the measures by period: "hour", "month", "6h", or a length of plain numbers.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> round(graphaudit.stats("cora").h_adj, 2)
    0.77
    """
    request = Request(labels, options)
    found = request.source(source)
    if every is None:
        return stats_of_source(request, found, as_published=as_published, full=full)
    from graphaudit.analyses.periods import stats_by_period
    from graphaudit.clean.periods import Period

    period = Period(str(every))
    if found.all_options.projection == "pairs" or as_published:
        raise UsageError(
            "--every uses the default conventions.", "leave out --projection and --as-published"
        )
    needs = NEEDS_FULL if full else replace(NEEDS, graph_for="--every")
    graph = request.graph(found, needs.also(costs.periods))
    return replace(stats_of_graph(graph, full=full), periods=stats_by_period(graph, period))


def by_published_pairs(source: Source) -> Source:
    """The papers on heterogeneous graphs project by pairs."""
    projection = source.all_options.projection or "pairs"
    return replace(source, options=replace(source.options, projection=projection))


def stats_of_source(request: Request, source: Source, *, as_published: bool, full: bool) -> Stats:
    source = by_published_pairs(source) if as_published else source
    if full or (as_published and source.published_fill is not None):
        graph = request.graph(source, NEEDS_FULL if full else NEEDS_FILL)
        return stats_of_graph(graph, isolated_score_zero=as_published, fill=as_published, full=full)
    with request.open(source, NEEDS) as engine:
        return compute_stats(engine, isolated_score_zero=as_published, self_pairs=as_published)


def stats_of_graph(
    graph: Graph, *, isolated_score_zero: bool = False, fill: bool = False, full: bool = False
) -> Stats:
    """`isolated_score_zero` and `fill` are the two conventions of `--as-published`."""
    filled = None
    if fill and (fill_class := _fill_class(graph.origin, graph.classes)) is not None:
        unlabelled = graph.labels == UNLABELLED
        labels = np.where(unlabelled, fill_class, graph.labels).astype(graph.labels.dtype)
        graph, filled = replace(graph, labels=labels), int(unlabelled.sum())
    result = compute_stats(
        engine_for(graph), isolated_score_zero=isolated_score_zero, filled=filled, self_pairs=fill
    )
    if not full:
        return result
    from graphaudit.analyses.full import full_stats  # it imports SciPy

    extra = full_stats(graph, result.against_chance.mixing.summary)
    return replace(result, full=extra, undefined={**result.undefined, **extra.undefined})


def compute_stats(
    engine: Engine,
    *,
    isolated_score_zero: bool = False,
    filled: int | None = None,
    self_pairs: bool = False,
) -> Stats:
    """`filled` counts the unlabelled nodes that were given a class, if that was done."""
    profile, summary = engine.profile, engine.summary()
    mixing = Mixing(summary, isolated_score_zero)
    sets, footnotes = engine.set_summary(), _fill_notes(profile, filled)
    found = plain = catalogue.measure(mixing, regression=profile.regression)
    if sets is not None:
        found = catalogue.measure_sets(sets)
        if self_pairs and sets.measured_edges:
            graph = engine.nodes()  # only the memory engine takes label sets
            assert isinstance(graph, Graph) and graph.label_sets is not None
            found.record("h_jaccard", jaccard_of_rows, graph, graph.label_sets)
            footnotes.append(
                "As published, h_jaccard is a mean over all rows, with self-loops and repeats."
            )
    elif paired := self_pairs and engine.with_self_pairs():
        found = catalogue.measure(
            Mixing(paired, isolated_score_zero), regression=profile.regression
        )
        footnotes.append(
            "As published, the measures pair each node with itself too. The reading does not."
        )
    if (
        summary.isolated
        and found.values["h_node"] is not None
        and found is plain
        and not profile.shared
    ):
        isolated = plural(summary.isolated, "isolated node")
        published = found.values["h_node"] * summary.connected.sum() / summary.sizes.sum()
        footnotes.append(
            f"As published, h_node and li_node score {isolated} as 0."
            if isolated_score_zero
            else f"h_node and li_node skip {isolated}. The 2022 table, PyG and DGL score them 0, "
            f"which gives h_node {published:.2f} (see --as-published)."
        )
    if (
        profile.labelled
        and not profile.shared
        and summary.measured_edges
        < _NEARLY_NONE * profile.edges * (profile.labelled / profile.nodes) ** 2
    ):
        footnotes.append(
            f"Only {summary.measured_edges:,} of the {profile.edges:,} edges join two labelled "
            "nodes, far fewer than so many labels should give. One end may be another kind of "
            "node, or use other ids."
        )
    counts = {
        **asdict(profile.counts),
        "unlabelled_nodes": profile.nodes - profile.labelled,
        "isolated_nodes": summary.isolated,
        "measured_edges": summary.measured_edges,
    }
    return Stats(
        name=profile.origin.name,
        nodes=profile.nodes,
        edges=profile.edges,
        classes=len(sets.names if sets else profile.classes),
        measures=found.values,
        undefined=found.undefined,
        input={key: counts[key] for key in INPUT},
        class_names=profile.classes,
        against_chance=AgainstChance(mixing, plain.values),
        landmarks=table_1_landmarks,
        footnotes=tuple(footnotes),
        origin=profile.origin,
        engine=engine.name,
        as_published=isolated_score_zero,
        weighted=profile.weighted,
        shared=profile.shared,
        by_label=label_sets.by_label(sets) if sets else None,
    )


def _fill_class(origin: Origin, classes: Sequence[str]) -> int | None:
    fill = origin.published_fill
    return fill if fill is not None and 0 <= fill < len(classes) else None


def _fill_notes(profile: Profile, filled: int | None) -> list[str]:
    if (fill := _fill_class(profile.origin, profile.classes)) is None:
        return []
    if filled is not None:
        return [f"As published, {plural(filled, 'unlabelled node')} count as class {fill}."]
    unlabelled = plural(profile.nodes - profile.labelled, "unlabelled node")
    return [
        f"The 2022 table counts the {unlabelled} as class {fill}; "
        "here they are left out (see --as-published)."
    ]


def table_1_landmarks() -> dict[str, tuple[float, float]]:
    rows = {n: registry.card(n).published[_TABLE_1_PAPER] for n in registry.suite("table1")}
    return {name: (row["h_adj"], row["li_edge"]) for name, row in rows.items() if row}
