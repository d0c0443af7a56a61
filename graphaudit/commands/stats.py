"""The `stats` command: the homophily and label-informativeness measures of one graph."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

import numpy as np
from msgspec import structs

from graphaudit import footprint, storage
from graphaudit.commands import stats_summary
from graphaudit.commands.request import LabelsLike, SourceLike, public
from graphaudit.commands.result import SCHEMA, NodeReport, plural
from graphaudit.commands.sections import NAME, label, metric_table, origin_keys, origin_notes
from graphaudit.engines.base import Engine
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.engines.memory.summary import jaccard_of_rows
from graphaudit.errors import UsageError
from graphaudit.measures import catalogue, multi_label
from graphaudit.measures.catalogue import INPUT, METRICS, SIZES
from graphaudit.measures.chance import Chance
from graphaudit.measures.formulas import Mixing
from graphaudit.measures.judgement import AgainstChance, Judgement
from graphaudit.measures.multi_label import LabelMetrics
from graphaudit.model.graph import Graph, Origin
from graphaudit.model.summaries import Profile, Summary
from graphaudit.model.targets import Classification, MultiLabel
from graphaudit.needs import Needs
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline
from graphaudit.render.document import (
    Block,
    Document,
    Heading,
    Paragraph,
    Point,
    ScatterPlot,
    TableBlock,
    as_notes,
)
from graphaudit.sources import registry
from graphaudit.sources.source import Source

if TYPE_CHECKING:
    from graphaudit.commands.stats_full import FullStats
    from graphaudit.commands.stats_periods import Periods


NEEDS = Needs(cost=footprint.stats)
NEEDS_FULL = Needs(
    cost=footprint.full,
    features=True,
    graph_for="--full",
    edges_for="--full",
    one_label_for="--full",
)
NEEDS_FILL = replace(NEEDS, graph_for="Giving unlabelled nodes a class, as the papers do,")
# Warn if the edges between labelled nodes are under this share of the number that randomly placed
# labels would give. The ids of the edges and of the labels then probably do not match.
_MIN_MEASURED_EDGE_RATIO = 0.02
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
    """Compute every homophily and label-informativeness measure of one graph.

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
    pipeline = Pipeline(labels, options)
    located = pipeline.source(source)
    if every is None:
        return measure_source(pipeline, located, as_published=as_published, full=full)
    from graphaudit.build.periods import Period
    from graphaudit.commands.stats_periods import stats_by_period

    period = Period(str(every))
    if located.all_options.projection == "pairs" or as_published:
        raise UsageError(
            "--every uses the default conventions.", "leave out --projection and --as-published"
        )
    needs = NEEDS_FULL if full else replace(NEEDS, graph_for="--every")
    graph = pipeline.graph(located, needs.also(footprint.periods))
    return replace(measure_graph(graph, full=full), periods=stats_by_period(graph, period))


def with_published_projection(source: Source) -> Source:
    """Default to the projection by pairs, which the papers on heterogeneous graphs use."""
    projection = source.all_options.projection or "pairs"
    return replace(source, options=replace(source.options, projection=projection))


def measure_source(pipeline: Pipeline, source: Source, *, as_published: bool, full: bool) -> Stats:
    """Read and measure a source, building the graph in memory only if an option needs it."""
    source = with_published_projection(source) if as_published else source
    if full or (as_published and source.published_fill is not None):
        graph = pipeline.graph(source, NEEDS_FULL if full else NEEDS_FILL)
        return measure_graph(graph, isolated_score_zero=as_published, fill=as_published, full=full)
    with pipeline.engine(source, NEEDS) as engine:
        return compute_stats(engine, isolated_score_zero=as_published, self_pairs=as_published)


def measure_graph(
    graph: Graph, *, isolated_score_zero: bool = False, fill: bool = False, full: bool = False
) -> Stats:
    """Measure a graph in memory.

    `isolated_score_zero` and `fill` are the conventions of `--as-published`: isolated nodes score
    0, and unlabelled nodes get the class that the paper gave them.
    """
    filled = None
    if fill and (fill_class := _fill_class(graph.origin, graph.classes)) is not None:
        target = graph.target
        assert isinstance(target, Classification)  # it has the class to fill with
        labels = np.where(target.labelled, target.labels, fill_class).astype(target.labels.dtype)
        filled = int(np.count_nonzero(~target.labelled))
        graph = graph.with_target(structs.replace(target, labels=labels))
    result = compute_stats(
        MemoryEngine(graph), isolated_score_zero=isolated_score_zero, filled=filled, self_pairs=fill
    )
    if not full:
        return result
    from graphaudit.commands.stats_full import full_stats  # it imports SciPy

    return result.with_full(full_stats(graph, result.summary))


def compute_stats(
    engine: Engine,
    *,
    isolated_score_zero: bool = False,
    filled: int | None = None,
    self_pairs: bool = False,
) -> Stats:
    """Compute the standard measures of the graph that an engine holds.

    The keywords are the papers' conventions. `isolated_score_zero` scores isolated nodes as 0 in
    h_node and li_node, `filled` counts the unlabelled nodes that the caller gave a class, and
    `self_pairs` counts each node as its own neighbour where the papers do.
    """
    profile, summary = engine.profile, engine.summary()
    mixing = Mixing(summary, isolated_score_zero)
    sets, footnotes = engine.multi_label_summary(), _fill_notes(profile, filled)
    measures = without_self_pairs = catalogue.measure(mixing, regression=profile.regression)
    if sets is not None:
        measures = catalogue.measure_multi_label(sets)
        if self_pairs and sets.measured_edges and not profile.shared:
            graph = engine.nodes()  # only the memory engine takes multi-label targets
            assert isinstance(graph.target, MultiLabel)
            measures.record("h_jaccard", jaccard_of_rows, graph, graph.target)
            footnotes.append(
                "As published, h_jaccard is a mean over all rows, with self-loops and repeats."
            )
    elif paired := self_pairs and engine.with_self_pairs():
        measures = catalogue.measure(
            Mixing(paired, isolated_score_zero), regression=profile.regression
        )
        footnotes.append(
            "As published, the measures include self-pairs. The interpretation does not."
        )
    elif summary.isolated and not profile.shared and measures.values["h_node"] is not None:
        footnotes.append(_isolated_note(summary, measures.values["h_node"], isolated_score_zero))
    if profile.labelled and not profile.shared:
        expected_edges = profile.edges * (profile.labelled / profile.nodes) ** 2
        if summary.measured_edges < _MIN_MEASURED_EDGE_RATIO * expected_edges:
            footnotes.append(
                f"Only {summary.measured_edges:,} of the {profile.edges:,} edges join two labelled "
                "nodes, far fewer than so many labels should give. One endpoint may be another "
                "type of node, or use other ids."
            )
    footnotes += _dangling_reference_notes(profile)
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
        measures=measures.values,
        undefined=measures.undefined,
        input={key: counts[key] for key in INPUT},
        class_names=profile.classes,
        against_chance=AgainstChance(mixing, without_self_pairs.values),
        footnotes=tuple(footnotes),
        origin=profile.origin,
        engine=engine.name,
        as_published=isolated_score_zero,
        weighted=profile.weighted,
        shared=profile.shared,
        by_label=multi_label.per_label_metrics(sets) if sets else None,
    )


def _dangling_reference_notes(profile: Profile) -> list[str]:
    """Say how many of a schema's unlabelled nodes have no row in the node table."""
    origin = profile.origin
    listed = [account.used for account in origin.row_accounts if account.table == "nodes"]
    if origin.benchmark or not (origin.relation or origin.named_relation) or not listed:
        return []
    dangling = profile.nodes - listed[0]
    if not 0 < dangling <= profile.nodes - profile.labelled:
        return []
    return [
        f"The unlabelled nodes include {plural(dangling, 'id')} with no row in the node table: "
        "references to rows that do not exist there, such as deleted ones."
    ]


def _isolated_note(summary: Summary, h_node: float, isolated_score_zero: bool) -> str:
    isolated = plural(summary.isolated, "isolated node")
    if isolated_score_zero:
        return f"As published, h_node and li_node score {isolated} as 0."
    published = h_node * summary.connected.sum() / summary.sizes.sum()
    return (
        f"h_node and li_node skip {isolated}. The 2022 table, PyG and DGL score them 0, "
        f"which gives h_node {published:.2f} (see --as-published)."
    )


def _fill_class(origin: Origin, classes: Sequence[str]) -> int | None:
    """Return the class that the published table gave to unlabelled nodes, if it gave one."""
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


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Stats(NodeReport):
    """The measures of one graph. Each is available as `stats["h_adj"]` and as `stats.h_adj`."""

    cites: ClassVar[tuple[str, ...]] = (_TABLE_1_PAPER,)

    name: str
    nodes: int
    edges: int
    classes: int
    measures: Mapping[str, float | None]
    undefined: Mapping[str, str]  # why a metric is None
    input: Mapping[str, int]  # counts of the rows and nodes that were read, merged or left out
    class_names: tuple[str, ...]
    against_chance: AgainstChance
    footnotes: tuple[str, ...]
    origin: Origin
    engine: str
    as_published: bool
    weighted: bool
    shared: bool  # nodes are linked by shared neighbours, and `edges` counts memberships
    by_label: Sequence[LabelMetrics] | None  # for a multi-label target
    periods: Periods | None = None
    full: FullStats | None = None
    gain: Mapping[str, float | None] = field(default_factory=dict)  # graph_gain, on request

    @property
    def figures(self) -> dict[str, float | None]:
        """Every size, measure and count, by key."""
        sizes = {key: getattr(self, key) for key in SIZES}
        full = self.full.figures if self.full else {}
        return {**sizes, **self.measures, **self.input, **full, **self.gain}

    @property
    def summary(self) -> Summary:
        """The counts from which the measures were computed."""
        return self.against_chance.mixing.summary

    @property
    def chance(self) -> Mapping[str, Chance]:
        """Each measure's distribution under shuffled labels."""
        return {**self.against_chance.chances.levels, **(self.full.chance if self.full else {})}

    @property
    def judgement(self) -> Judgement | None:
        """What the measures show beyond chance, or None if h_adj is undefined."""
        return self.against_chance.judgement

    @property
    def reading(self) -> list[str]:
        """The sentences that interpret the measures."""
        if self.by_label is not None:
            return stats_summary.describe_multi_label(self.figures, self.undefined)
        metrics = {**self.figures, **self.against_chance.measures}
        if (judgement := self.judgement) is None:
            return stats_summary.describe_without_classes(metrics, self.undefined)
        defined = {key: value for key, value in metrics.items() if value is not None}
        return stats_summary.describe_classes(judgement, defined, self.chance, self.class_names)

    @property
    def lift(self) -> dict[str, Any] | None:
        """The lift of the most self-linked rare class, or None if no class is rare."""
        if (lift := self.against_chance.chances.lift) is None:
            return None
        return {"class": self.class_names[lift.label], "times": lift.times, "p_value": lift.p_value}

    def with_full(self, full: FullStats) -> Stats:
        return replace(self, full=full, undefined={**self.undefined, **full.undefined})

    def __getitem__(self, key: str) -> float | None:
        return self.figures[key]

    def __getattr__(self, key: str) -> float | None:
        if key in METRICS and key not in SIZES and key in self.figures:
            return self[key]
        raise AttributeError(key)

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "name": self.name,
            **{key: self[key] for key in SIZES},
            "measures": dict(self.measures),
            "undefined": dict(self.undefined),
            "input": dict(self.input),
            "chance": {key: asdict(level) for key, level in self.chance.items()},
            "lift": self.lift,
            "reading": self.reading,
            **origin_keys(self.origin),
            "notes": [*self.origin.notes, *self.footnotes],
            "as_published": self.as_published,
            "weighted": self.weighted,
            "engine": self.engine,
            **({"full": self.full.to_dict()} if self.full else {}),
            **self.gain,
            **({"labels": list(map(structs.asdict, self.by_label))} if self.by_label else {}),
            **({"periods": self.periods.to_list()} if self.periods else {}),
        }

    def records(self) -> TableBlock:
        if self.periods:
            return self.periods.records()
        return TableBlock([NAME, *map(label, self.figures)], [[self.name, *self.figures.values()]])

    def paper_table(self) -> tuple[TableBlock, list[str]]:
        if self.periods:
            return self.periods.table(), list(self.periods.notes)
        rows = [[label(key), self[key]] for key in self.figures if key not in INPUT]
        return TableBlock([NAME, self.name], rows), [*self.footnotes, *self.estimate_notes()]

    def estimate_notes(self) -> list[str]:
        return self.full.estimate_notes(self.name) if self.full else []

    @property
    def title(self) -> str:
        link = "membership" if self.shared else "edge"
        sizes = [plural(self.nodes, "node"), plural(self.edges, link)]
        if self.by_label is not None:
            sizes.append(plural(self.classes, "label"))
        elif self.classes:
            sizes.append(plural(self.classes, "class", "classes"))
        return f"{self.origin.subject}: {', '.join(sizes)}"

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        blocks = [Paragraph(" ".join(self.reading)), *self.tables(digits)]
        if self.periods:
            blocks += self.periods.blocks(pictures=pictures)
        if pictures and self.by_label is None:
            blocks.append(benchmark_scatter([self]))
        return Document(self.title, blocks, digits)

    def tables(self, digits: int) -> list[Block]:
        """Return the tables and notes that follow the interpretation."""
        reason = catalogue.NO_CLASSES if self.by_label is None else catalogue.MULTI_LABEL_REASON
        shown = {k: v for k, v in self.measures.items() if self.undefined.get(k) != reason}
        blocks: list[Block] = [Heading("Measures"), metric_table(shown, self.undefined)]
        if len(shown) < len(self.measures):
            blocks.append(Paragraph(f"The other measures are undefined: {reason}.", "note"))
        if self.by_label:
            rows = [structs.astuple(row) for row in self.by_label]
            blocks += [
                Heading("By label"),
                TableBlock(["label", "nodes", "h_adj", "li_edge"], rows),
            ]
        counts = {k: n for k, n in self.input.items() if n or k != "zero_weight_rows"}
        meanings = catalogue.SHARED_INPUT_MEANINGS if self.shared else None
        blocks += [Heading("Input"), metric_table(counts, {}, meanings)]
        blocks += as_notes((*origin_notes(self.origin), *self.footnotes))
        if self.full:
            blocks += self.full.blocks(self.name, self.measures, self.chance, digits)
        return blocks

    def per_node(self) -> Any:
        """Return an Arrow table of each node's id, label, degree and local homophily."""
        if self.full is None:
            raise UsageError("Per-node measures were not computed.", "call stats(..., full=True)")
        return self.full.per_node()

    def save_card(self, path: str | os.PathLike[str]) -> None:
        """Write the files, columns and options that were used as a YAML card."""
        from graphaudit.sources.cards import card_text

        if Path(path).suffix.lower() not in (".yaml", ".yml"):
            raise UsageError(f"{path} cannot be a card.", "end its name in .yaml")
        with storage.protecting(self._inputs()):
            storage.write_text(Path(path), card_text(self.origin, Path(path).parent))


def benchmark_scatter(results: Sequence[Stats]) -> ScatterPlot:
    """Plot LI against h_adj for these graphs and the benchmarks of Platonov et al.'s Table 1."""
    published = {
        name: Point(name, row["h_adj"], row["li_edge"], measured=False)
        for name in registry.suite("table1")
        if (row := registry.card(name).published[_TABLE_1_PAPER])
    }
    measured = []
    for result in results:
        h_adj, li_edge = result["h_adj"], result["li_edge"]
        if h_adj is not None and li_edge is not None:
            is_own = not result.origin.benchmark
            measured.append(Point(result.name, h_adj, li_edge, measured=True, is_own=is_own))
            if result.origin.benchmark:
                published.pop(result.name, None)
    return ScatterPlot([*measured, *published.values()])
