"""`directed`.

The results of `directed`.
"""

from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Unpack

from graphaudit import footprint
from graphaudit.commands.request import LabelsLike, SourceLike, Sources, public, run_each
from graphaudit.commands.result import SCHEMA, Report, Several, plural
from graphaudit.commands.sections import NAME, failure_notes, origin_keys, origin_notes
from graphaudit.engines.base import Engine
from graphaudit.errors import UsageError
from graphaudit.measures import direction
from graphaudit.measures.catalogue import NO_CLASSES
from graphaudit.measures.direction import (
    MOST_HOPS,
    ClassMatrix,
    DirectionVerdict,
    OperatorScores,
    row_shares,
)
from graphaudit.model.graph import Origin
from graphaudit.model.summaries import operators
from graphaudit.options import Options
from graphaudit.pipeline import Needs, Pipeline
from graphaudit.render.document import (
    Block,
    Cell,
    Document,
    Grid,
    Heading,
    HeatMap,
    Label,
    Paragraph,
    as_notes,
)
from graphaudit.sources.source import Source

_MEANINGS = {
    "U": "neighbours",
    "UU": "neighbours' neighbours",
    "A": "out-neighbours",
    "At": "in-neighbours",
    "AA": "two steps forward",
    "AtAt": "two steps back",
    "AtA": "nodes with a common source",
    "AAt": "nodes with a common target",
}
_READINGS = (
    "Published: as in Rossi's talk; self-loops and walks back to their start count as agreement. "
    "Strict: they do not, and the verdict rests on this reading."
)


def _operator(name: str) -> Label:
    factors = {"U": "A_u", "A": "A", "At": r"A^{\top}"}
    return Label(name, f"${' '.join(factors[factor] for factor in operators(MOST_HOPS)[name])}$")


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:z.1%}"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Directed(Report):
    """Effective homophily in both readings, and a verdict on whether direction raises it."""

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
    def readings(self) -> dict[str, OperatorScores]:
        return {"published": self.published, "strict": self.strict}

    @property
    def comparison(self) -> str | None:
        """The best directed score against the undirected one, if there is a verdict."""
        verdict, scores = self.verdict, self.strict.operators
        if verdict.operator is None or verdict.against is None:
            return None
        best, base = (round(scores[name] or 0, 12) for name in (verdict.operator, verdict.against))
        gain = f" ({best / base - 1:+z.1%})" if base else ""
        lead = f"{verdict.operator} ({_MEANINGS[verdict.operator]}) scores {best:.3f} "
        return f"{lead}against {base:.3f} for {verdict.against}{gain}"

    @property
    def conclusion(self) -> str:
        """The verdict in words."""
        verdict, lead = self.verdict, self.comparison
        if lead is None:
            rows = plural(max(self.strict.coverage.values()), "labelled node")
            return {
                "undefined": "No verdict: no edge or short walk joins two labelled nodes.",
                "few": f"Too few to tell: only {rows} can reach another.",
                "order": "No verdict: the rows run from the smaller id to the larger, or back, as "
                "in a list of undirected edges. If their direction is real, give --directed.",
            }[verdict.reason]
        if verdict.gain:
            return f"Gain: direction raises effective homophily. {lead}, more than luck would give."
        why = {
            "effect": f", short of the minimum lead ({direction.MINIMUM_GAIN:.0%} and "
            f"{direction.MINIMUM_DIFFERENCE} in score)",
            "coverage": f", but on under {direction.MINIMUM_COVERAGE:.0%} of the rows of U",
            "significance": f", which could be luck (p = {verdict.p_value or 0:.2f})",
        }
        finding = "No gain from direction"
        if verdict.reason == "significance":
            finding = "No gain that stands out from luck"
        return f"{finding}. At best, {lead}{why[verdict.reason]}."

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "name": self.name,
            **{title: asdict(scores) for title, scores in self.readings.items()},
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

    def records(self) -> Grid:
        return DirectedTable(rows=[self]).records()

    def paper_table(self) -> tuple[Grid, list[str]]:
        return DirectedTable(rows=[self]).paper_table()

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        rows: list[list[Cell]] = [[name] for name in self.published.operators]
        undirected: list[Cell] = ["h_eff_undirected"]
        directed: list[Cell] = ["h_eff_directed"]
        gain: list[Cell] = ["gain"]
        for one in self.readings.values():
            for name, row in zip(self.published.operators, rows, strict=True):
                row += [one.operators.get(name), one.chance.get(name), one.coverage.get(name)]
            undirected += [one.h_eff_undirected, one.best_undirected]
            directed += [one.h_eff_directed, one.best_directed]
            gain += [_percent(one.gain), ""]
        header = ["operator", "published", "chance", "rows", "strict", "chance", "rows"]
        key = "; ".join(
            f"{name}: {text}" for name, text in _MEANINGS.items() if name in self.strict.operators
        )
        blocks: list[Block] = [
            Paragraph(self.conclusion, "good" if self.verdict.gain else ""),
            *as_notes((*self.notes, *origin_notes(self.origin))),
            Heading("Effective homophily"),
            Grid(["", "published", "from", "strict", "from"], [undirected, directed, gain]),
            Heading("Operators"),
            Grid(header, rows, self.hops),
            Paragraph(f"{key}.", "note"),
            Paragraph(f"{_READINGS} Chance: with labels shuffled. Rows: the nodes scored.", "note"),
        ]
        for name, matrix in self.compatibility.items():
            if matrix is not None:
                axes = "a node's class", f"its {_MEANINGS[name][:-1]}'s class"
                title = f"Compatibility of {name}"
                blocks.append(HeatMap(f"compatibility-{name}", title, self.classes, matrix, axes))
        sizes = f"{plural(self.nodes, 'node')}, {plural(self.arcs, 'directed edge')}"
        title = f"{self.origin.subject}: {sizes}"
        if self.reciprocity is not None:
            title += f", reciprocity {_percent(self.reciprocity)}"
        return Document(title, blocks, digits)


class DirectedTable(Several[Directed]):
    """A sequence of `Directed`, shown as the table of Rossi's talk."""

    cites: ClassVar[tuple[str, ...]] = ("rossi2023",)
    digits: ClassVar[int] = 3

    def _operators(self) -> list[str]:
        return list(operators(max((row.hops for row in self.rows), default=2)))

    def records(self) -> Grid:
        names, figures = self._operators(), ("h_eff_undirected", "h_eff_directed", "gain")
        details = [(part, name) for part in ("coverage", "chance") for name in names]
        rows = [
            [
                *(row.name, title, *map(scores.operators.get, names)),
                *(getattr(scores, key) for key in figures),
                *(row.verdict.word, row.reciprocity),
                *(getattr(scores, part).get(name) for part, name in details),
                " ".join(row.notes),
            ]
            for row in self.rows
            for title, scores in row.readings.items()
        ]
        extra = [f"{name}_{part}" for part, name in details]
        return Grid(
            ["name", "reading", *names, *figures, "verdict", "reciprocity", *extra, "notes"], rows
        )

    def _scores(self, title: str) -> Grid:
        """The talk's columns. AA and AtAt count towards the maximum, as they do there."""
        names = [
            name for name in self._operators() if name in _MEANINGS and name not in ("AA", "AtAt")
        ]
        plain = [name for name in names if direction.is_undirected(name)]
        directed = [name for name in names if not direction.is_undirected(name)]
        best_u, best_d = (Label(f"eff_{kind}", rf"$h_{kind}^{{\mathrm{{eff}}}}$") for kind in "ud")
        header = [NAME, *map(_operator, plain), best_u, *map(_operator, directed), best_d]
        header.append(Label("gain", "Gain"))
        rows: list[list[Cell]] = []
        for row in self.rows:
            scores = row.readings[title]
            left = [*map(scores.operators.get, plain), scores.h_eff_undirected]
            right = [*map(scores.operators.get, directed), scores.h_eff_directed]
            rows.append([row.name, *left, *right, _percent(scores.gain)])
        return Grid(header, rows)

    def paper_table(self) -> tuple[Grid, list[str]]:
        published, strict = self._scores("published"), self._scores("strict")
        notes = [f"{row.name}: {' '.join(row.notes)}" for row in self.rows if row.notes]
        parts = (("published", published), ("strict", strict))
        rows = [[row[0], title, *row[1:]] for title, table in parts for row in table.rows]
        return Grid([NAME, "Reading", *published.header[1:]], rows, len(self.rows)), notes

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        blocks: list[Block] = []
        for title in ("published", "strict"):
            blocks += [Heading(f"{title.capitalize()} reading"), self._scores(title)]
        key = "eff_u and eff_d: the best of all undirected and of all directed operators."
        blocks += [Paragraph(f"{_READINGS} {key}", "note"), Heading("Verdicts")]
        for row in self.rows:
            blocks.append(
                Paragraph(f"{row.name}: {row.conclusion}", "good" if row.verdict.gain else "")
            )
            blocks += as_notes(row.notes)
        if pictures:
            blocks += failure_notes(self.failures)
        return Document("", blocks, digits)


NEEDS = Needs(cost=footprint.directed, edges_for="directed", one_label_for="directed")
NEEDS_LONG_WALKS = replace(NEEDS, cost=footprint.long_walks, graph_for="--hops above 2")


@public
def directed(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    hops: int = 2,
    **options: Unpack[Options],
) -> Directed:
    """Effective homophily: whether edge direction carries label information.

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
    return directed_of_source(pipeline, pipeline.source(source), hops)


@public
def directed_table(
    sources: Sources | None = None,
    labels: LabelsLike | None = None,
    *,
    suite: str | None = None,
    hops: int = 2,
    **options: Unpack[Options],
) -> DirectedTable:
    """`directed` for many graphs, as the table of Rossi's talk.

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
    _check_request("", None, hops)
    rows, failures = run_each(
        pipeline, sources, suite, lambda one: directed_of_source(pipeline, one, hops)
    )
    return DirectedTable(rows=rows, failures=failures)


def directed_of_source(pipeline: Pipeline, source: Source, hops: int) -> Directed:
    is_directed = source.card.directed if source.card else None
    _check_request(source.name, is_directed, hops)  # before any download
    with pipeline.engine(source, NEEDS_LONG_WALKS if hops > 2 else NEEDS) as engine:
        return compute_directed(engine, hops)


def _check_request(name: str, directed: bool | None, hops: int) -> None:
    if not 1 <= hops <= MOST_HOPS:
        raise UsageError(f"--hops cannot be {hops}.", f"give a number from 1 to {MOST_HOPS}")
    if directed is False:
        raise UsageError(
            f"{name} does not record the direction of its edges.",
            "use stats for it; graphaudit fetch shows which benchmarks are directed",
        )


def compute_directed(engine: Engine, hops: int) -> Directed:
    profile = engine.profile
    _check_request(profile.origin.name, profile.origin.directed, hops)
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
            "The strict reading and the verdict stop at two hops: longer walks cannot have their "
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
