"""The result of `stats`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from msgspec import structs

from graphaudit import storage
from graphaudit.errors import UsageError
from graphaudit.measures import catalogue
from graphaudit.measures.against_chance import AgainstChance
from graphaudit.measures.catalogue import FIGURES, INPUT, SIZES
from graphaudit.measures.chance import Chance
from graphaudit.measures.judgement import Judgement
from graphaudit.measures.label_sets import LabelFigures
from graphaudit.model.graph import Origin
from graphaudit.render.document import (
    Block,
    Document,
    Grid,
    Heading,
    Paragraph,
    Plane,
    Point,
    as_notes,
)
from graphaudit.reports.base import SCHEMA, NodeReport, plural
from graphaudit.reports.parts import NAME, figure_table, label, origin_keys, origin_notes
from graphaudit.reports.sentences import of_label_sets, plain_reading, without_classes

if TYPE_CHECKING:
    from graphaudit.reports.full import FullStats
    from graphaudit.reports.periods import Periods

# Gives the published h_adj and LI of each benchmark. Only a picture calls it.
Landmarks = Callable[[], Mapping[str, tuple[float, float]]]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Stats(NodeReport):
    """One graph's measures. Any figure is also `stats["h_adj"]` and `stats.h_adj`."""

    cites: ClassVar[tuple[str, ...]] = ("platonov2022",)

    name: str
    nodes: int
    edges: int
    classes: int
    measures: Mapping[str, float | None]
    undefined: Mapping[str, str]  # why a figure is None
    input: Mapping[str, int]
    class_names: tuple[str, ...]
    against_chance: AgainstChance
    landmarks: Landmarks
    footnotes: tuple[str, ...]
    origin: Origin
    engine: str
    as_published: bool
    weighted: bool
    shared: bool  # nodes are linked by shared neighbours, and `edges` counts memberships
    by_label: Sequence[LabelFigures] | None  # where nodes have sets of labels
    periods: "Periods | None" = None
    full: "FullStats | None" = None
    gain: Mapping[str, float | None] = field(default_factory=dict)  # graph_gain, on request

    @property
    def figures(self) -> dict[str, float | None]:
        sizes = {key: getattr(self, key) for key in SIZES}
        full = self.full.figures if self.full else {}
        return {**sizes, **self.measures, **self.input, **full, **self.gain}

    @property
    def chance(self) -> Mapping[str, Chance]:
        return {**self.against_chance.chances.levels, **(self.full.chance if self.full else {})}

    @property
    def judgement(self) -> Judgement | None:
        """None where h_adj is undefined."""
        return self.against_chance.judgement

    @property
    def reading(self) -> list[str]:
        if self.by_label is not None:
            return of_label_sets(self.figures, self.undefined)
        figures = {**self.figures, **self.against_chance.measures}
        if (found := self.judgement) is None:
            return without_classes(figures, {"h_adj": "no edge joins two nodes", **self.undefined})
        defined = {key: value for key, value in figures.items() if value is not None}
        return plain_reading(found, defined, self.chance, self.class_names)

    @property
    def lift(self) -> dict[str, Any] | None:
        """The rare class that keeps most to itself, if there is a rare class."""
        if (lift := self.against_chance.chances.lift) is None:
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

    def records(self) -> Grid:
        if self.periods:
            return self.periods.records()
        return Grid([NAME, *map(label, self.figures)], [[self.name, *self.figures.values()]])

    def paper_table(self) -> tuple[Grid, list[str]]:
        if self.periods:
            return self.periods.table(), list(self.periods.notes)
        rows = [[label(key), self[key]] for key in self.figures if key not in INPUT]
        return Grid([NAME, self.name], rows), [*self.footnotes, *self.estimate_notes()]

    def estimate_notes(self) -> list[str]:
        return self.full.estimate_notes(self.name) if self.full else []

    @property
    def title(self) -> str:
        sizes = [
            plural(self.nodes, "node"),
            plural(self.edges, "membership" if self.shared else "edge"),
        ]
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
            blocks.append(plane([self], self.landmarks))
        return Document(self.title, blocks, digits)

    def tables(self, digits: int) -> list[Block]:
        lack = catalogue.NO_CLASSES if self.by_label is None else catalogue.ONE_LABEL
        shown = {k: v for k, v in self.measures.items() if self.undefined.get(k) != lack}
        blocks: list[Block] = [Heading("Measures"), figure_table(shown, self.undefined)]
        if len(shown) < len(self.measures):
            blocks.append(Paragraph(f"The other measures are undefined: {lack}.", "note"))
        if self.by_label:
            rows = [structs.astuple(one) for one in self.by_label]
            blocks += [Heading("By label"), Grid(["label", "nodes", "h_adj", "li_edge"], rows)]
        counts = {k: n for k, n in self.input.items() if n or k != "zero_weight_rows"}
        blocks += [Heading("Input"), figure_table(counts, {})]
        blocks += as_notes((*origin_notes(self.origin), *self.footnotes))
        if self.full:
            blocks += self.full.blocks(self.name, self.measures, self.chance, digits)
        return blocks

    def per_node(self) -> Any:
        """An Arrow table of each node's id, label, degree and local homophily."""
        if self.full is None:
            raise UsageError("Per-node figures were not computed.", "call stats(..., full=True)")
        return self.full.per_node()

    def save_card(self, path: str | os.PathLike[str]) -> None:
        """Write the files, columns and options that were used as a YAML card."""
        from graphaudit.reports.card import card_text

        if Path(path).suffix.lower() not in (".yaml", ".yml"):
            raise UsageError(f"{path} cannot be a card.", "end its name in .yaml")
        with storage.protecting(self._inputs()):
            storage.write_text(Path(path), card_text(self.origin, Path(path).parent))


def plane(results: list[Stats], landmarks: Landmarks) -> Plane:
    """These graphs among the others of the published Table 1."""
    points = {name: Point(name, *place, measured=False) for name, place in landmarks().items()}
    own = []
    for result in results:
        h_adj, li_edge = result["h_adj"], result["li_edge"]
        if h_adj is not None and li_edge is not None:
            is_own = not result.origin.benchmark
            own.append(Point(result.name, h_adj, li_edge, measured=True, is_own=is_own))
            if result.origin.benchmark:
                points.pop(result.name, None)
    return Plane([*own, *points.values()])
