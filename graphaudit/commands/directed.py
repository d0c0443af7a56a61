"""The `directed` command: whether edge direction makes a graph more homophilous."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Unpack

from graphaudit import footprint
from graphaudit.commands.request import LabelsLike, SourceLike, Sources, public, run_each
from graphaudit.commands.result import SCHEMA, Report, ResultTable, plural
from graphaudit.commands.sections import NAME, failure_notes, origin_keys, origin_notes
from graphaudit.engines.base import Engine
from graphaudit.errors import UsageError
from graphaudit.measures import direction
from graphaudit.measures.catalogue import NO_CLASSES
from graphaudit.measures.direction import (
    MAX_HOPS,
    ClassMatrix,
    DirectionVerdict,
    OperatorScores,
    row_shares,
)
from graphaudit.model.graph import Origin
from graphaudit.model.summaries import operators
from graphaudit.needs import Needs
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline
from graphaudit.render.document import (
    Block,
    Cell,
    Document,
    Heading,
    HeatMap,
    Label,
    Paragraph,
    TableBlock,
    as_notes,
)
from graphaudit.sources.source import Source

_OPERATOR_MEANINGS = {
    "U": "neighbours",
    "UU": "neighbours' neighbours",
    "A": "out-neighbours",
    "At": "in-neighbours",
    "AA": "two steps forward",
    "AtAt": "two steps back",
    "AtA": "nodes with a common source",
    "AAt": "nodes with a common target",
}
_CONVENTIONS_NOTE = (
    "Published: as in Rossi's talk; self-loops and walks back to their start count as agreement. "
    "Strict: they do not, and the verdict uses this convention."
)


NEEDS = Needs(
    cost=footprint.directed, edges_for="directed", takes_projection=False, one_label_for="directed"
)
NEEDS_LONG_WALKS = replace(NEEDS, cost=footprint.long_walks, graph_for="--hops above 2")


@public
def directed(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    hops: int = 2,
    **options: Unpack[Options],
) -> Directed:
    """Test whether edge direction raises effective homophily, as defined by Rossi et al.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        hops: The length of the longest walks, from 1 to 4.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.directed("cora").verdict.gain
    False
    """
    pipeline = Pipeline(labels, options)
    return score_direction(pipeline, pipeline.source(source), hops)


@public
def directed_table(
    sources: Sources | None = None,
    labels: LabelsLike | None = None,
    *,
    suite: str | None = None,
    hops: int = 2,
    **options: Unpack[Options],
) -> DirectedTable:
    """Run `directed` on several graphs, and show them as the table of Rossi's talk.

    Args:
        sources: A list of sources, or a dict of them by name.
        labels: A path or an object, for each source.
        suite: The name of a set of benchmarks to add.
        hops: The length of the longest walks, from 1 to 4.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> [row.verdict.word for row in graphaudit.directed_table(["cora"])]
    ['no gain']
    """
    pipeline = Pipeline(labels, options)
    _check_hops(hops)
    rows, failures = run_each(
        pipeline, sources, suite, lambda source: score_direction(pipeline, source, hops)
    )
    return DirectedTable(rows=rows, failures=failures)


def score_direction(pipeline: Pipeline, source: Source, hops: int) -> Directed:
    """Read and score a source, refusing an undirected benchmark before any download."""
    _check_hops(hops)
    _require_direction(source.name, source.card.directed if source.card else None)
    with pipeline.engine(source, NEEDS_LONG_WALKS if hops > 2 else NEEDS) as engine:
        return compute_directed(engine, hops)


def _check_hops(hops: int) -> None:
    if not 1 <= hops <= MAX_HOPS:
        raise UsageError(f"--hops cannot be {hops}.", f"give a number from 1 to {MAX_HOPS}")


def _require_direction(name: str, directed: bool | None) -> None:
    if directed is False:
        raise UsageError(
            f"{name} does not record the direction of its edges.",
            "use stats for it; graphaudit fetch shows which benchmarks are directed",
        )


def compute_directed(engine: Engine, hops: int) -> Directed:
    """Score every product of up to `hops` adjacency matrices, and test direction's gain."""
    profile = engine.profile
    _require_direction(profile.origin.name, profile.origin.directed)
    if profile.regression:
        raise UsageError(f"{profile.origin.name} has no classes.", NO_CLASSES)
    walks, reciprocal = engine.walks(hops), profile.counts.reciprocal_pairs
    notes = []
    if profile.origin.directed is None:
        notes.append("This assumes that each row's direction, from source to target, is real.")
    if profile.edges and reciprocal == profile.edges:
        notes.append("Every edge is listed both ways, so the rows carry no direction.")
    elif profile.edges and walks.one_way and not profile.origin.directed:
        notes.append(
            "The edges run from the smaller id to the larger, or back, so the directed scores may "
            "only show how the nodes are numbered."
        )
    if hops > 2:
        notes.append(
            "The strict scores and the verdict stop at two hops: longer walks cannot have their "
            "returns removed in linear time. Chance levels beyond two hops are estimates."
        )
    arcs = walks.arcs
    return Directed(
        name=profile.origin.name,
        nodes=profile.nodes,
        arcs=profile.edges + reciprocal,
        hops=hops,
        published=direction.score_operators(walks.published, profile.sizes),
        strict=direction.score_operators(walks.strict, profile.sizes),
        verdict=direction.judge(
            walks, profile.sizes, engine.concentration, is_real=bool(profile.origin.directed)
        ),
        reciprocity=2 * reciprocal / (profile.edges + reciprocal) if profile.edges else None,
        classes=profile.classes,
        compatibility={"A": row_shares(arcs), "At": row_shares(None if arcs is None else arcs.T)},
        notes=tuple(notes),
        origin=profile.origin,
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Directed(Report):
    """Effective homophily under two conventions, and whether direction raises it."""

    cites: ClassVar[tuple[str, ...]] = ("rossi2023",)
    digits: ClassVar[int] = 3

    name: str
    nodes: int
    arcs: int  # directed edges, without self-loops and repeats
    hops: int
    published: OperatorScores
    strict: OperatorScores
    verdict: DirectionVerdict
    reciprocity: float | None
    classes: tuple[str, ...]
    compatibility: dict[str, ClassMatrix | None]  # of "A" and "At"
    notes: tuple[str, ...]
    origin: Origin

    @property
    def conventions(self) -> dict[str, OperatorScores]:
        return {"published": self.published, "strict": self.strict}

    def _compared_scores(self) -> tuple[float, float]:
        """Return the strict scores of the verdict's directed and undirected operators."""
        scores, verdict = self.strict.operators, self.verdict
        assert verdict.operator and verdict.against
        return round(scores[verdict.operator] or 0, 12), round(scores[verdict.against] or 0, 12)

    @property
    def comparison(self) -> str | None:
        """The best directed score against the undirected one, if there is a verdict."""
        operator, against = self.verdict.operator, self.verdict.against
        if operator is None or against is None:
            return None
        best, base = self._compared_scores()
        gain = f" ({best / base - 1:+z.1%})" if base else ""
        subject = f"{operator} ({_OPERATOR_MEANINGS[operator]})"
        return f"{subject} scores {best:.3f} against {base:.3f} for {against}{gain}"

    @property
    def conclusion(self) -> str:
        """The verdict in words."""
        verdict, comparison = self.verdict, self.comparison
        if comparison is None:
            rows = plural(max(self.strict.coverage.values()), "labelled node")
            return {
                "undefined": "No verdict: no edge or short walk joins two labelled nodes.",
                "few": f"Too few to tell: only {rows} can reach another.",
                "order": "No verdict: the rows run from the smaller id to the larger, or back, as "
                "in a list of undirected edges. If their direction is real, give --directed.",
            }[verdict.reason]
        if verdict.gain:
            return f"Gain: direction raises effective homophily significantly. {comparison}."
        if verdict.reason == "significance":
            return (
                f"No significant gain. At best, {comparison}, with p = {verdict.p_value or 0:.2f}."
            )
        if verdict.reason == "coverage":
            shortfall = f"but on under {direction.MINIMUM_COVERAGE:.0%} of the rows of U"
        else:
            shortfall = _missed_threshold(*self._compared_scores())
        return f"No gain from direction. At best, {comparison}, {shortfall}."

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "name": self.name,
            **{convention: asdict(scores) for convention, scores in self.conventions.items()},
            "verdict": {
                "gain": self.verdict.gain,
                "reason": self.verdict.reason,
                "operator": self.verdict.operator,
                "against": self.verdict.against,
                "p_value": self.verdict.p_value,
                "text": self.conclusion,
            },
            "nodes": self.nodes,
            "arcs": self.arcs,
            "hops": self.hops,
            "reciprocity": self.reciprocity,
            "compatibility": {"classes": list(self.classes), **self.compatibility},
            **origin_keys(self.origin),
            "notes": [*self.origin.notes, *self.notes],
        }

    def records(self) -> TableBlock:
        return DirectedTable(rows=[self]).records()

    def paper_table(self) -> tuple[TableBlock, list[str]]:
        return DirectedTable(rows=[self]).paper_table()

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        rows: list[list[Cell]] = [[name] for name in self.published.operators]
        undirected: list[Cell] = ["h_eff_undirected"]
        directed: list[Cell] = ["h_eff_directed"]
        gain: list[Cell] = ["gain"]
        for scores in self.conventions.values():
            for name, row in zip(self.published.operators, rows, strict=True):
                row += [
                    scores.operators.get(name),
                    scores.chance.get(name),
                    scores.coverage.get(name),
                ]
            undirected += [scores.h_eff_undirected, scores.best_undirected]
            directed += [scores.h_eff_directed, scores.best_directed]
            gain += [_percent(scores.gain), ""]
        header = ["operator", "published", "chance", "rows", "strict", "chance", "rows"]
        legend = "; ".join(
            f"{name}: {text}"
            for name, text in _OPERATOR_MEANINGS.items()
            if name in self.strict.operators
        )
        blocks: list[Block] = [
            Paragraph(self.conclusion, "good" if self.verdict.gain else ""),
            *as_notes((*self.notes, *origin_notes(self.origin))),
            Heading("Effective homophily"),
            TableBlock(["", "published", "from", "strict", "from"], [undirected, directed, gain]),
            Heading("Operators"),
            TableBlock(header, rows, self.hops),
            Paragraph(f"{legend}.", "note"),
            Paragraph(
                f"{_CONVENTIONS_NOTE} Chance: with labels shuffled. Rows: the nodes scored.", "note"
            ),
        ]
        for name, matrix in self.compatibility.items():
            if matrix is not None:
                axes = "a node's class", f"its {_OPERATOR_MEANINGS[name][:-1]}'s class"
                title = f"Compatibility of {name}"
                blocks.append(HeatMap(f"compatibility-{name}", title, self.classes, matrix, axes))
        sizes = f"{plural(self.nodes, 'node')}, {plural(self.arcs, 'directed edge')}"
        title = f"{self.origin.subject}: {sizes}"
        if self.reciprocity is not None:
            title += f", reciprocity {_percent(self.reciprocity)}"
        return Document(title, blocks, digits)


class DirectedTable(ResultTable[Directed]):
    """A sequence of `Directed`, shown as the table of Rossi's talk."""

    cites: ClassVar[tuple[str, ...]] = ("rossi2023",)
    digits: ClassVar[int] = 3

    def _operators(self) -> list[str]:
        return list(operators(max((row.hops for row in self.rows), default=2)))

    def records(self) -> TableBlock:
        names, totals = self._operators(), ("h_eff_undirected", "h_eff_directed", "gain")
        details = [(part, name) for part in ("coverage", "chance") for name in names]
        rows = [
            [
                *(row.name, convention, *map(scores.operators.get, names)),
                *(getattr(scores, key) for key in totals),
                *(row.verdict.word, row.reciprocity),
                *(getattr(scores, part).get(name) for part, name in details),
                " ".join(row.notes),
            ]
            for row in self.rows
            for convention, scores in row.conventions.items()
        ]
        extra = [f"{name}_{part}" for part, name in details]
        return TableBlock(
            ["name", "reading", *names, *totals, "verdict", "reciprocity", *extra, "notes"], rows
        )

    def _scores(self, convention: str) -> TableBlock:
        """Return the talk's table. It omits AA and AtAt, which still count towards the maximum."""
        names = [
            name
            for name in self._operators()
            if name in _OPERATOR_MEANINGS and name not in ("AA", "AtAt")
        ]
        undirected = [name for name in names if direction.is_undirected(name)]
        directed = [name for name in names if not direction.is_undirected(name)]
        best_u, best_d = (
            Label(f"eff_{suffix}", rf"$h_{suffix}^{{\mathrm{{eff}}}}$") for suffix in "ud"
        )
        header = [
            NAME,
            *map(_operator_label, undirected),
            best_u,
            *map(_operator_label, directed),
            best_d,
        ]
        header.append(Label("gain", "Gain"))
        rows: list[list[Cell]] = []
        for row in self.rows:
            scores = row.conventions[convention]
            left = [*map(scores.operators.get, undirected), scores.h_eff_undirected]
            right = [*map(scores.operators.get, directed), scores.h_eff_directed]
            rows.append([row.name, *left, *right, _percent(scores.gain)])
        return TableBlock(header, rows)

    def paper_table(self) -> tuple[TableBlock, list[str]]:
        published, strict = self._scores("published"), self._scores("strict")
        notes = [f"{row.name}: {' '.join(row.notes)}" for row in self.rows if row.notes]
        parts = (("published", published), ("strict", strict))
        rows = [[row[0], convention, *row[1:]] for convention, table in parts for row in table.rows]
        return TableBlock([NAME, "Convention", *published.header[1:]], rows, len(self.rows)), notes

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        blocks: list[Block] = []
        for convention in ("published", "strict"):
            blocks += [Heading(f"{convention.capitalize()} convention"), self._scores(convention)]
        legend = "eff_u and eff_d: the best of all undirected and of all directed operators."
        blocks += [Paragraph(f"{_CONVENTIONS_NOTE} {legend}", "note"), Heading("Verdicts")]
        for row in self.rows:
            blocks.append(
                Paragraph(f"{row.name}: {row.conclusion}", "good" if row.verdict.gain else "")
            )
            blocks += as_notes(row.notes)
        if pictures:
            blocks += failure_notes(self.failures)
        return Document("", blocks, digits)


def _operator_label(name: str) -> Label:
    factors = {"U": "A_u", "A": "A", "At": r"A^{\top}"}
    return Label(name, f"${' '.join(factors[factor] for factor in operators(MAX_HOPS)[name])}$")


def _missed_threshold(best: float, base: float) -> str:
    """Name the minimum effect that the best directed score does not reach."""
    if best < base * (1 + direction.MINIMUM_GAIN):
        return f"which is under the minimum gain of {direction.MINIMUM_GAIN:.0%}"
    difference = math.floor((best - base) * 1e4) / 1e4  # rounding up could reach the minimum
    return f"a difference of {difference:.4f}, under the minimum of {direction.MINIMUM_DIFFERENCE}"


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:z.1%}"
