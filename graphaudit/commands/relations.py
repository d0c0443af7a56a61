"""The `relations` command: which relation of a heterogeneous graph is most informative."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, Unpack

from graphaudit.budget import OverLimit
from graphaudit.build.selection import projected
from graphaudit.checks.rules import RULES
from graphaudit.checks.settings import load_settings
from graphaudit.commands.request import LabelsLike, SourceLike, public
from graphaudit.commands.result import SCHEMA, Report, plural
from graphaudit.commands.sections import label, origin_keys, origin_notes
from graphaudit.commands.stats import NEEDS as STATS_NEEDS
from graphaudit.commands.stats import Stats, compute_stats, with_published_projection
from graphaudit.engines.base import CannotServe, Engine, NodesUnavailable
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.errors import UsageError, listed, quoted
from graphaudit.leaks.exclusion import Exclusion, exclude_leaks
from graphaudit.measures import judgement
from graphaudit.measures.catalogue import MEASURES, NO_CLASSES
from graphaudit.measures.formulas import Undefined
from graphaudit.model.dataset import EDGES
from graphaudit.model.graph import Graph, Origin
from graphaudit.model.verdict import Verdict
from graphaudit.needs import Needs
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline
from graphaudit.privacy import Private
from graphaudit.render.document import (
    Bar,
    BarChart,
    Block,
    Cell,
    Document,
    Label,
    Paragraph,
    TableBlock,
    as_notes,
)
from graphaudit.sources.resolving import is_own_data
from graphaudit.sources.source import Source

_MAIN_MEASURES = ("h_edge", "h_adj", "li_edge")
_MINOR_WORTH = 0.1  # a relation under this share of the best one's worth is called weaker


NEEDS = replace(STATS_NEEDS, reach="chains", columns=True, one_label_for="relations")


@public
def relations(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    as_published: bool = False,
    **options: Unpack[Options],
) -> Relations:
    """Rank the ways in which labelled nodes are linked, by label informativeness.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        as_published: Project by pairs and keep self-pairs, and give the H2GB index.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> owners = [("ann", "phone"), ("bob", "phone"), ("cy", "pad"), ("di", "pad")]
    >>> teams = {"ann": "x", "bob": "x", "cy": "y", "di": "y"}
    >>> ranking = graphaudit.relations(owners, teams, via="device")
    >>> [(row.path, row.measures["h_adj"]) for row in ranking]
    [('node-device-node', 1.0)]
    """
    pipeline = Pipeline(labels, options)
    located = pipeline.source(source)
    # A column of the user's node table that is a relation is tested for leaks as a feature too.
    needs = replace(NEEDS, features=True, default_features=True) if is_own_data(source) else NEEDS
    if not as_published:
        return _rank_source(pipeline, located, needs, as_published=False)
    try:
        graph = pipeline.graph(
            _with_memberships(located), replace(needs, graph_for="The H2GB index")
        )
    except (CannotServe, OverLimit) as error:
        result = _rank_source(
            pipeline, with_published_projection(located), needs, as_published=True
        )
        return _with_note(result, error.message)
    result = _rank_as_published(graph, by_pairs=located.all_options.projection != "members")
    return result.with_leaks(_find_leaks(graph))


def _rank_source(
    pipeline: Pipeline, source: Source, needs: Needs, *, as_published: bool
) -> Relations:
    results, leaks = list[Stats](), Exclusion()
    with pipeline.engines(source, needs) as engines:
        for engine in engines:
            results.append(_measure(engine, as_published))
            if len(results) == 1:  # any engine has the rows of every relation
                with suppress(NodesUnavailable):
                    leaks = _find_leaks(engine.with_all_relations(engine.nodes()))
    return rank_relations(results).with_leaks(leaks)


def _find_leaks(graph: Graph) -> Exclusion:
    """Return the leaks that `signal` would leave out, given the nearest settings."""
    if graph.origin.column_use is None:  # the job has not located the features
        graph = graph.with_features(None)
    return exclude_leaks(graph, partial(load_settings(None, RULES).waiver_reason, graph.name))[1]


def _with_memberships(source: Source) -> Source:
    """Keep the shared nodes, which metapaths need and a projection by pairs would lose."""
    return replace(source, options=replace(source.options, projection="members"))


def _rank_as_published(graph: Graph, *, by_pairs: bool) -> Relations:
    """Rank the relations with self-pairs, as H2GB does, and add its index."""
    from graphaudit.measures.h2_index import h2_index  # it imports SciPy

    graphs = (projected(graph) if by_pairs else graph).each_relation()
    result = rank_relations(
        [_measure(MemoryEngine(relation), as_published=True) for relation in graphs]
    )
    try:
        return replace(result, h2_index=h2_index(graph))
    except Undefined as reason:
        return _with_note(result, f"The H2GB index is undefined: {reason}.")


def _with_note(result: Relations, note: str) -> Relations:
    return replace(result, origin=replace(result.origin, notes=(*result.origin.notes, note)))


def _measure(engine: Engine, as_published: bool) -> Stats:
    if engine.profile.regression:
        raise UsageError(f"{engine.profile.origin.name} has no classes.", NO_CLASSES)
    return compute_stats(engine, self_pairs=as_published)


def rank_relations(results: list[Stats]) -> Relations:
    """Rank measured relations: those beyond chance first, and then by their worth."""
    rows = sorted(
        (_row(stats, len(results)) for stats in results),
        key=lambda row: (not row.beyond_chance, -row.worth),
    )
    origin = results[0].origin.with_rows_of(stats.origin for stats in results)
    return Relations(
        name=origin.name,
        rows=rows,
        h2_index=None,
        origin=origin,
        engine=results[0].engine,
    )


def _row(stats: Stats, comparisons: int) -> RelationRow:
    origin, summary = stats.origin, stats.summary
    coverage = float(summary.connected.sum() / max(summary.sizes.sum(), 1))
    return RelationRow(
        name=origin.relation or EDGES,
        path=origin.route or "node-node",
        coverage=coverage,
        worth=judgement.relation_score(stats.against_chance, coverage),
        verdict=_verdict(stats, comparisons),
        hubs=summary.edge_statistics.hubs,
        stats=stats,
    )


def _verdict(stats: Stats, comparisons: int) -> Verdict:
    """Decide whether a relation is beyond chance, allowing for the number of relations tested."""
    if judgement.is_beyond_chance(stats.against_chance, comparisons):
        return Verdict("yes")
    is_too_small = stats.judgement is None or stats.judgement.homophily == "unknown"
    return Verdict("too few" if is_too_small else "no")


@dataclass(frozen=True, kw_only=True, eq=False)
class RelationRow:
    name: str  # as --relation takes it
    path: str
    coverage: float  # the share of labelled nodes that have a labelled neighbour
    worth: float  # LI beyond its chance level, times coverage
    verdict: Verdict  # on whether a neighbour's label tells more than chance
    hubs: Sequence[tuple[str, float]]  # their ids, and their shares of the links
    stats: Stats
    leaks: bool = False  # it gives the label away, so it is not recommended

    @property
    def measures(self) -> Mapping[str, float | None]:
        return self.stats.measures

    @property
    def beyond_chance(self) -> bool:
        return self.verdict.is_yes

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "path": self.path,
            "coverage": self.coverage,
            "measures": dict(self.measures),
            "beyond_chance": self.beyond_chance,
            "leaks": self.leaks,
            "worth": self.worth,
            "lift": self.stats.lift,
            "hubs": [{"id": node, "share": share} for node, share in self.hubs],
            "edges": self.stats.edges,
            "chance": {key: asdict(level) for key, level in self.stats.chance.items()},
            "undefined": dict(self.stats.undefined),
        }


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Relations(Report):
    """A sequence of `RelationRow`, with the most informative relation first."""

    name: str
    rows: Sequence[RelationRow]
    h2_index: float | None
    origin: Origin
    engine: str

    def __iter__(self) -> Iterator[RelationRow]:
        return iter(self.rows)

    def with_leaks(self, exclusion: Exclusion) -> Relations:
        """Return the ranking with the leaking relations marked."""
        rows = [replace(row, leaks=exclusion.leaves_out(row.name)) for row in self.rows]
        return replace(self, rows=rows)

    @property
    def conclusion(self) -> str:
        leaking = [row for row in self.rows if row.leaks]
        sound = [row for row in self.rows if not row.leaks]
        informative = [row for row in sound if row.beyond_chance]
        main = [row for row in informative if row.worth >= _MINOR_WORTH * informative[0].worth]
        unknown = [row for row in sound if not row.verdict.was_tested]
        groups = {
            "Build on {}.": main,
            "Weaker, but beyond chance: {}.": [row for row in informative if row not in main],
            "At chance: {}.": [row for row in sound if row not in (*informative, *unknown)],
            "Too few links to tell: {}.": unknown,
            "Suspected of leaking the label: {}. graphaudit check shows the evidence.": leaking,
        }
        sentences = [
            template.format(listed([row.name for row in rows], 12))
            for template, rows in groups.items()
            if rows
        ]
        if sound and not informative:
            subject = "no sound relation" if leaking else "no relation"
            sentences.insert(
                0, f"In {subject} is a neighbour's label shown to tell more than chance."
            )
        if len(informative) < len(sound):
            sentences.append(
                "Neighbours' features may help all the same; graphaudit signal tests that."
            )
        return " ".join(sentences)

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "name": self.name,
            "relations": [row.to_dict() for row in self.rows],
            "conclusion": self.conclusion,
            "h2_index": self.h2_index,
            **origin_keys(self.origin),
            "relation": None,
            "notes": list(self.origin.notes),
            "engine": self.engine,
        }

    def records(self) -> TableBlock:
        rows: list[list[Cell]] = [
            [
                *(self.name, row.name, row.path, row.coverage, *map(row.measures.get, MEASURES)),
                *((row.stats.lift or {}).get("times"), row.worth, str(row.beyond_chance).lower()),
            ]
            for row in self.rows
        ]
        return TableBlock(
            ["name", "relation", "path", "coverage", *MEASURES, "lift", "worth", "beyond_chance"],
            rows,
        )

    def paper_table(self) -> tuple[TableBlock, list[str]]:
        has_lift = any(row.stats.lift for row in self.rows)
        rows: list[list[Cell]] = [
            [
                *(row.name, row.path, row.coverage, *map(row.measures.get, _MAIN_MEASURES)),
                *([(row.stats.lift or {}).get("times")] if has_lift else []),
                row.verdict.outcome,
            ]
            for row in self.rows
        ]
        header: list[str | Label] = ["relation", "path", "coverage", *map(label, _MAIN_MEASURES)]
        header += ["lift", "beyond chance"] if has_lift else ["beyond chance"]
        notes = ["Coverage is the share of labelled nodes that have a labelled neighbour."]
        if rare := dict.fromkeys(row.stats.lift["class"] for row in self.rows if row.stats.lift):
            notes.append(
                f"Lift is how many times as likely a neighbour of a rare class ({listed(rare)}) is "
                "to be of that class as at random."
            )
        if self.h2_index is not None:
            notes.append(f"With self-pairs, as published, the H2GB index is {self.h2_index:z.2f}.")
        return TableBlock(header, rows), notes

    def blocks(self, *, pictures: bool) -> list[Block]:
        table, notes = self.paper_table()
        for row in self.rows:
            if row.hubs:
                hubs = Private(
                    ", ".join(f"{quoted(node)} has {share:.0%}" for node, share in row.hubs),
                    ", ".join(f"one node has {share:.0%}" for _, share in row.hubs),
                )
                advice = " of its links. If one stands for no value, give --skip-id."
                notes.append(f"Hubs of {quoted(row.name)}: " + hubs + advice)
        blocks: list[Block] = [table, *as_notes(notes)]
        if pictures:
            bars = [Bar(row.name, row.worth, 0) for row in self.rows]
            unit = "LI beyond chance times coverage, %"
            blocks.append(BarChart("relations", "Label informativeness by relation", unit, bars))
        return blocks

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        notes = as_notes(origin_notes(self.origin))
        blocks = [*self.blocks(pictures=pictures), *notes, Paragraph(self.conclusion)]
        ways = plural(len(self.rows), "way")
        return Document(f"{self.name}: {ways} in which labelled nodes are linked", blocks, digits)
