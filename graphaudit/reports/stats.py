"""The result of `stats`."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from graphaudit.engines.base import Engine
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.errors import UsageError
from graphaudit.measures import catalogue
from graphaudit.measures.catalogue import FIGURES, INPUT, SIZES
from graphaudit.measures.chance import Chance, Chances, chances
from graphaudit.measures.formulas import Mixing
from graphaudit.measures.judgement import Judgement, judge
from graphaudit.model.graph import UNLABELLED, Graph, Origin
from graphaudit.render.document import (
    Block,
    Document,
    Heading,
    Label,
    Paragraph,
    Plane,
    Point,
    Table,
)
from graphaudit.reports.base import SCHEMA, Report, plural
from graphaudit.reports.reading import plain_reading, without_classes
from graphaudit.sources import registry

if TYPE_CHECKING:
    from graphaudit.reports.full import FullStats

TABLE_1_PAPER = "platonov2022"


def label(key: str) -> Label:
    return Label(key, FIGURES[key].latex)


NAME = Label("name", "Dataset")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Stats(Report):
    """One graph's measures. Any figure is also `stats["h_adj"]` and `stats.h_adj`."""

    name: str
    nodes: int
    edges: int
    classes: int
    measures: Mapping[str, float | None]
    undefined: Mapping[str, str]  # why a figure is None
    input: Mapping[str, int]
    class_names: tuple[str, ...]
    mixing: Mixing
    footnotes: tuple[str, ...]
    origin: Origin
    engine: str
    as_published: bool
    weighted: bool
    full: "FullStats | None" = None

    @property
    def figures(self) -> dict[str, float | None]:
        sizes = {key: getattr(self, key) for key in SIZES}
        return {**sizes, **self.measures, **self.input, **(self.full.figures if self.full else {})}

    @cached_property
    def _chances(self) -> Chances:
        """Drawn on first use, since a table of many graphs does not show them."""
        return chances(self.mixing)

    @property
    def chance(self) -> Mapping[str, Chance]:
        return self._chances.levels

    @property
    def judgement(self) -> Judgement | None:
        """None where h_adj is undefined."""
        h_edge, h_adj, li_edge = (self[key] for key in ("h_edge", "h_adj", "li_edge"))
        if h_edge is None or h_adj is None or li_edge is None:
            return None
        edges = self.input["measured_edges"]
        return judge(
            h_edge=h_edge, h_adj=h_adj, li_edge=li_edge, edges=edges, chances=self._chances
        )

    @property
    def reading(self) -> list[str]:
        if (found := self.judgement) is None:
            return without_classes(self.figures, self.undefined)
        defined = {key: value for key, value in self.figures.items() if value is not None}
        return plain_reading(found, defined, self.chance, self.class_names)

    @property
    def lift(self) -> dict[str, Any] | None:
        """The rare class that keeps most to itself, if there is a rare class."""
        if (lift := self._chances.lift) is None:
            return None
        return {"class": self.class_names[lift.label], "times": lift.times, "p_value": lift.p_value}

    def __getitem__(self, key: str) -> float | None:
        return self.figures[key]

    def __getattr__(self, key: str) -> float | None:
        if key in FIGURES and key not in SIZES and key in self.figures:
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
            "columns": dict(self.origin.columns),
            "notes": [*self.origin.notes, *self.footnotes],
            "as_published": self.as_published,
            "weighted": self.weighted,
            "engine": self.engine,
            **({"full": self.full.to_dict()} if self.full else {}),
        }

    def records(self) -> Table:
        return Table([NAME, *map(label, self.figures)], [[self.name, *self.figures.values()]])

    def paper_table(self) -> tuple[Table, list[str]]:
        rows = [[label(key), self[key]] for key in self.figures if key not in INPUT]
        return Table([NAME, self.name], rows), [*self.footnotes, *self.estimate_notes()]

    def estimate_notes(self) -> list[str]:
        return self.full.estimate_notes(self.name) if self.full else []

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        sizes = [plural(self.nodes, "node"), plural(self.edges, "edge")]
        sizes += [plural(self.classes, "class", "classes")] * (self.classes > 0)
        blocks: list[Block] = [Paragraph(" ".join(self.reading))]
        shown = {
            k: v for k, v in self.measures.items() if self.undefined.get(k) != catalogue.NO_CLASSES
        }
        blocks += [Heading("Measures"), figure_table(shown, self.undefined)]
        if len(shown) < len(self.measures):
            blocks.append(
                Paragraph(f"The other measures are undefined: {catalogue.NO_CLASSES}.", "note")
            )
        counts = {k: n for k, n in self.input.items() if n or k != "zero_weight_rows"}
        blocks += [Heading("Input"), figure_table(counts, {})]
        blocks += [
            Paragraph(note, "note") for note in (*origin_notes(self.origin), *self.footnotes)
        ]
        if self.full:
            blocks += self.full.blocks(self, digits)
        if pictures:
            blocks.append(plane([self]))
        return Document(f"{self.name}: {', '.join(sizes)}", blocks, digits)

    def per_node(self) -> Any:
        """An Arrow table of each node's id, label, degree and local homophily."""
        return self._need_full().per_node()

    def save_per_node(self, path: str | os.PathLike[str]) -> None:
        """Write `per_node()` as parquet or CSV, by the suffix."""
        self._need_full().save_per_node(Path(path))

    def _need_full(self) -> "FullStats":
        if self.full is None:
            raise UsageError("Per-node figures were not computed.", "call stats(..., full=True)")
        return self.full


def figure_table(values: Mapping[str, Any], undefined: Mapping[str, str]) -> Table:
    rows = [
        [key, value, f"undefined: {undefined[key]}" if value is None else FIGURES[key].meaning]
        for key, value in values.items()
    ]
    return Table(["key", "value", "meaning"], rows, show_header=False)


def origin_notes(origin: Origin) -> list[str]:
    columns = ", ".join(f"{role} = {title}" for role, title in origin.columns.items())
    return [f"Columns used: {columns}."] * bool(columns and not origin.benchmark) + list(
        origin.notes
    )


def plane(results: list[Stats]) -> Plane:
    """These graphs among the others of the published Table 1."""
    points = {
        name: Point(name, row["h_adj"], row["li_edge"], measured=False)
        for name in registry.suite("table1")
        if (row := registry.card(name).published[TABLE_1_PAPER])
    }
    own = []
    for result in results:
        h_adj, li_edge = result["h_adj"], result["li_edge"]
        if h_adj is not None and li_edge is not None:
            own.append(Point(result.name, h_adj, li_edge, measured=True))
            points.pop(result.name if result.origin.benchmark else "", None)
    return Plane([*own, *points.values()])


def _filled(engine: Engine, fill: int) -> Engine:
    """The same graph with its unlabelled nodes in one class, as papers have it."""
    graph: Graph = engine.graph("Giving unlabelled nodes a class, as the papers do,")
    labels = np.where(graph.labels == UNLABELLED, fill, graph.labels).astype(graph.labels.dtype)
    return MemoryEngine(replace(graph, labels=labels))


def compute_stats(
    engine: Engine, *, isolated_score_zero: bool = False, fill: bool = False, full: bool = False
) -> Stats:
    """`isolated_score_zero` and `fill` are the two conventions of `--as-published`."""
    fill_class, footnotes = engine.profile.origin.published_fill, []
    unlabelled = plural(engine.profile.nodes - engine.profile.labelled, "unlabelled node")
    if fill_class is not None and 0 <= fill_class < len(engine.profile.classes):
        engine = _filled(engine, fill_class) if fill else engine
        footnotes.append(
            f"As published, {unlabelled} count as class {fill_class}."
            if fill
            else f"The 2022 table counts the {unlabelled} as class {fill_class}; "
            "here they are left out (see --as-published)."
        )
    graph = engine.graph("--full") if full else None
    profile, summary = engine.profile, engine.summary()
    mixing = Mixing(summary, isolated_score_zero)
    found = catalogue.measure(mixing, regression=profile.regression)
    if summary.isolated and found.values["h_node"] is not None:
        isolated = plural(summary.isolated, "isolated node")
        published = found.values["h_node"] * summary.connected.sum() / summary.sizes.sum()
        footnotes.append(
            f"As published, h_node and li_node score {isolated} as 0."
            if isolated_score_zero
            else f"h_node and li_node skip {isolated}. The 2022 table, PyG and DGL score them 0, "
            f"which gives h_node {published:.2f} (see --as-published)."
        )
    extra = None
    if graph is not None:
        from graphaudit.reports.full import FullStats

        extra = FullStats(graph, summary)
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
        classes=len(profile.classes),
        measures=found.values,
        undefined=found.undefined | (extra.undefined if extra else {}),
        input={key: counts[key] for key in INPUT},
        class_names=profile.classes,
        mixing=mixing,
        footnotes=tuple(footnotes),
        origin=profile.origin,
        engine=engine.name,
        as_published=isolated_score_zero,
        weighted=profile.weighted,
        full=extra,
    )
