"""The results of `directed`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from graphaudit.engines.base import Engine
from graphaudit.errors import UsageError
from graphaudit.measures import direction
from graphaudit.measures.catalogue import NO_CLASSES
from graphaudit.measures.direction import Reading, Verdict
from graphaudit.model.graph import Origin
from graphaudit.model.summaries import operators
from graphaudit.render.document import (
    Block,
    Cell,
    Document,
    Heading,
    HeatMap,
    Label,
    Paragraph,
    Table,
)
from graphaudit.reports.base import SCHEMA, Failures, Report, plural
from graphaudit.reports.matrices import Rows, row_shares
from graphaudit.reports.stats import NAME, origin_notes
from graphaudit.reports.table import failure_notes

MOST_HOPS = 4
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

    digits: ClassVar[int] = 3

    name: str
    nodes: int
    arcs: int  # directed edges, without self-loops and repeats
    hops: int
    published: Reading
    strict: Reading
    verdict: Verdict
    reciprocity: float | None
    classes: tuple[str, ...]
    compatibility: dict[str, Rows | None]  # of "A" and "At"
    notes: tuple[str, ...]
    origin: Origin

    @property
    def readings(self) -> dict[str, Reading]:
        return {"published": self.published, "strict": self.strict}

    @property
    def conclusion(self) -> str:
        """The verdict in words."""
        verdict, scores = self.verdict, self.strict.operators
        if verdict.operator is None or verdict.against is None:
            rows = plural(max(self.strict.coverage.values()), "labelled node")
            return {
                "undefined": "No verdict: no edge or short walk joins two labelled nodes.",
                "few": f"Too few to tell: only {rows} can reach another.",
                "order": "No verdict: the rows run from the smaller id to the larger, or back, as "
                "in a list of undirected edges. If their direction is real, say directed: true in "
                "a card.",
            }[verdict.reason]
        best, base = scores[verdict.operator] or 0, scores[verdict.against] or 0
        gain = f" ({best / base - 1:+z.1%})" if base else ""
        lead = f"{verdict.operator} ({_MEANINGS[verdict.operator]}) scores {best:.3f} "
        lead += f"against {base:.3f} for {verdict.against}{gain}"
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
            **{title: asdict(reading) for title, reading in self.readings.items()},
            "verdict": {"gain": self.verdict.gain, **asdict(self.verdict), "text": self.conclusion},
            "nodes": self.nodes,
            "arcs": self.arcs,
            "hops": self.hops,
            "reciprocity": self.reciprocity,
            "compatibility": {"classes": list(self.classes), **self.compatibility},
            "columns": dict(self.origin.columns),
            "notes": [*self.origin.notes, *self.notes],
        }

    def records(self) -> Table:
        return DirectedTable(rows=[self]).records()

    def paper_table(self) -> tuple[Table, list[str]]:
        return DirectedTable(rows=[self]).paper_table()

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        rows: list[list[Cell]] = []
        for name in self.published.operators:
            parts = [
                (r.operators.get(name), r.chance.get(name), r.coverage.get(name))
                for r in self.readings.values()
            ]
            rows.append([name, *parts[0], *parts[1]])
        both = self.published, self.strict
        summary: list[list[Cell]] = [
            [
                "h_eff_undirected",
                *(cell for r in both for cell in (r.h_eff_undirected, r.best_undirected)),
            ],
            [
                "h_eff_directed",
                *(cell for r in both for cell in (r.h_eff_directed, r.best_directed)),
            ],
            ["gain", *(cell for r in both for cell in (_percent(r.gain), ""))],
        ]
        key = "; ".join(
            f"{name}: {text}" for name, text in _MEANINGS.items() if name in self.strict.operators
        )
        blocks: list[Block] = [
            Paragraph(self.conclusion, "good" if self.verdict.gain else ""),
            *(Paragraph(note, "note") for note in (*self.notes, *origin_notes(self.origin))),
            Heading("Effective homophily"),
            Table(["", "published", "from", "strict", "from"], summary),
            Heading("Operators"),
            Table(
                ["operator", "published", "chance", "rows", "strict", "chance", "rows"],
                rows,
                self.hops,
            ),
            Paragraph(f"{key}.", "note"),
            Paragraph(f"{_READINGS} Chance: with labels shuffled. Rows: the nodes scored.", "note"),
        ]
        for name, matrix in self.compatibility.items():
            if matrix is not None:
                axes = "a node's class", f"its {_MEANINGS[name][:-1]}'s class"
                blocks.append(
                    HeatMap(
                        f"compatibility-{name}",
                        f"Compatibility of {name}",
                        self.classes,
                        matrix,
                        axes,
                    )
                )
        title = f"{self.name}: {plural(self.nodes, 'node')}, {plural(self.arcs, 'directed edge')}"
        title += f", reciprocity {_percent(self.reciprocity)}" * (self.reciprocity is not None)
        return Document(title, blocks, digits)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DirectedTable(Report):
    """A sequence of `Directed`, shown as the table of Rossi's talk."""

    digits: ClassVar[int] = 3

    rows: Sequence[Directed]
    failures: Failures = ()

    def __iter__(self) -> Iterator[Directed]:
        return iter(self.rows)

    def to_dict(self) -> list[dict[str, Any]]:
        return [row.to_dict() for row in self.rows]

    def _operators(self) -> list[str]:
        return list(operators(max((row.hops for row in self.rows), default=2)))

    def records(self) -> Table:
        names, figures = self._operators(), ("h_eff_undirected", "h_eff_directed", "gain")
        details = [(part, name) for part in ("coverage", "chance") for name in names]
        rows = [
            [
                *(row.name, title, *map(reading.operators.get, names)),
                *(getattr(reading, key) for key in figures),
                *(row.verdict.word, row.reciprocity),
                *(getattr(reading, part).get(name) for part, name in details),
                " ".join(row.notes),
            ]
            for row in self.rows
            for title, reading in row.readings.items()
        ]
        extra = [f"{name}_{part}" for part, name in details]
        return Table(
            ["name", "reading", *names, *figures, "verdict", "reciprocity", *extra, "notes"], rows
        )

    def _scores(self, title: str) -> Table:
        """The talk's columns. AA and AtAt count towards the maximum, as they do there."""
        names = [
            name for name in self._operators() if name in _MEANINGS and name not in ("AA", "AtAt")
        ]
        plain, directed = (
            [n for n in names if direction.is_undirected(n) == u] for u in (True, False)
        )
        best = (Label(f"eff_{kind}", rf"$h_{kind}^{{\mathrm{{eff}}}}$") for kind in "ud")
        header = [
            NAME,
            *map(_operator, plain),
            next(best),
            *map(_operator, directed),
            next(best),
            Label("gain", "Gain"),
        ]
        rows = [
            [
                *(row.name, *map(reading.operators.get, plain), reading.h_eff_undirected),
                *(
                    *map(reading.operators.get, directed),
                    reading.h_eff_directed,
                    _percent(reading.gain),
                ),
            ]
            for row in self.rows
            if (reading := row.readings[title])
        ]
        return Table(header, rows)

    def paper_table(self) -> tuple[Table, list[str]]:
        published, strict = self._scores("published"), self._scores("strict")
        notes = [f"{row.name}: {' '.join(row.notes)}" for row in self.rows if row.notes]
        parts = (("published", published), ("strict", strict))
        rows = [[row[0], title, *row[1:]] for title, table in parts for row in table.rows]
        return Table([NAME, "Reading", *published.header[1:]], rows, len(self.rows)), notes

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
            blocks += [Paragraph(note, "note") for note in row.notes]
        return Document("", blocks + failure_notes(self.failures) * pictures, digits)


def check_request(name: str, directed: bool | None, hops: int) -> None:
    if not 1 <= hops <= MOST_HOPS:
        raise UsageError(f"--hops cannot be {hops}.", f"give a number from 1 to {MOST_HOPS}")
    if directed is False:
        raise UsageError(
            f"{name} does not record the direction of its edges.",
            "use stats for it; graphaudit fetch shows which benchmarks are directed",
        )


def compute_directed(engine: Engine, hops: int) -> Directed:
    profile = engine.profile
    check_request(profile.origin.name, profile.origin.directed, hops)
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
        published=direction.reading(walks.published, profile.sizes),
        strict=direction.reading(walks.strict, profile.sizes),
        verdict=direction.judge(walks, profile.sizes, is_real=bool(profile.origin.directed)),
        reciprocity=2 * reciprocal / (profile.edges + reciprocal) if profile.edges else None,
        classes=profile.classes,
        compatibility={"A": row_shares(arcs), "At": row_shares(None if arcs is None else arcs.T)},
        notes=tuple(notes),
        origin=profile.origin,
    )
