"""What a report says, apart from how any format shows it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal

from msgspec import Struct, structs

from graphaudit.render.text import visible

_MOST_DIGITS = 5

Cell = str | int | float | None


def shown(cell: Cell, digits: int) -> str:
    if cell is None:
        return "-"
    if isinstance(cell, float):
        return f"{cell:z.{digits}f}"
    return f"{cell:,}" if isinstance(cell, int) else visible(str(cell))


class Label(Struct, frozen=True):
    """A heading or a cell that has its own form in LaTeX."""

    text: str
    latex: str

    def __str__(self) -> str:
        return self.text


class Heading(Struct, frozen=True):
    text: str


class Paragraph(Struct, frozen=True):
    text: str
    tone: str = ""  # "note", "good", "warning" or "error"


class Command(Struct, frozen=True):
    """Text to be copied as it is."""

    text: str


class Answer(Struct, frozen=True):
    question: str
    verdict: str
    text: str
    tone: str = ""
    commands: Sequence[str] = ()

    @property
    def in_full(self) -> str:
        return f"{self.verdict} {self.text}".strip()

    def blocks(self) -> list[Heading | Paragraph | Command]:
        text = Paragraph(self.in_full, self.tone)
        return [Heading(self.question), text, *map(Command, self.commands)]


class Grid(Struct, frozen=True):
    header: Sequence[str | Label]
    rows: Sequence[Sequence[Cell | Label]]
    rule: int | None = None  # a line is drawn above this row
    show_header: bool = True
    compared: Literal["rows", "columns"] | None = None  # along which the figures are compared

    def sharpened(self, digits: int) -> "Grid":
        """With more digits wherever figures that differ would all look the same."""
        if self.compared is None or not self.rows:
            return self
        if self.compared == "rows":
            return structs.replace(self, rows=[_apart(row, digits) for row in self.rows])
        columns = [_apart(column, digits) for column in zip(*self.rows, strict=True)]
        return structs.replace(self, rows=list(zip(*columns, strict=True)))

    def cells(self, digits: int) -> list[list[str]]:
        return [
            [shown(str(c) if isinstance(c, Label) else c, digits) for c in row] for row in self.rows
        ]

    def numeric(self) -> list[bool]:
        """Which columns are aligned to the right."""

        def is_number(cell: Cell | Label) -> bool:
            return not isinstance(cell, str | Label) or bool(
                re.match(r"[-+~>]?=?[\d.,]+(\W|$)|$", str(cell))
            )

        return [
            at > 0 and all(is_number(row[at]) for row in self.rows)
            for at in range(len(self.header))
        ]

    def transposed(self) -> "Grid":
        header, *rows = zip(self.header, *self.rows, strict=True)
        titles = [cell if isinstance(cell, Label) else str(cell) for cell in header]
        return Grid(titles, rows, compared="rows" if self.compared == "columns" else None)


def panels(widths: Sequence[float], gap: float, room: float) -> list[list[int]]:
    """The columns of a wide table, in groups that fit the room. Each repeats the first column."""
    found = [[0]]
    for at in range(1, len(widths)):
        if len(found[-1]) > 1 and sum(widths[c] + gap for c in found[-1]) + widths[at] > room:
            found.append([0])
        found[-1].append(at)
    return found


def _apart(cells: Sequence[Cell | Label], digits: int) -> Sequence[Cell | Label]:
    values = {round(cell, _MOST_DIGITS) for cell in cells if isinstance(cell, float)}
    enough = (
        d
        for d in range(digits, _MOST_DIGITS + 1)
        if len({shown(v, d) for v in values}) > len(values) // 2
    )
    if (more := next(enough, digits)) == digits:
        return cells
    texts = [shown(cell, more) if isinstance(cell, float) else None for cell in cells]
    return [
        cell if t is None else Label(t, t.replace("-", "$-$"))
        for cell, t in zip(cells, texts, strict=True)
    ]


class HeatMap(Struct, frozen=True):
    """A class-by-class matrix of values from 0 to 1, or of ratios to chance."""

    name: str  # of its figure file
    title: str
    classes: Sequence[str]
    values: Sequence[Sequence[float | None]]
    axes: tuple[str, str]  # what rows and columns stand for
    is_ratio: bool = False

    def in_words(self) -> str:
        rows = zip(self.classes[:30], self.values, strict=False)
        known = {name: [(v, at) for at, v in enumerate(row) if v is not None] for name, row in rows}
        highest = (
            f"{name} with {self.classes[max(row)[1]]}, {max(row)[0]:.2f}"
            for name, row in known.items()
            if row
        )
        return f"The highest of each row: {'; '.join(highest)}"

    def table(self) -> Grid:
        rows = [[name, *row] for name, row in zip(self.classes, self.values, strict=True)]
        return Grid([self.axes[0], *self.classes], rows)


class Histogram(Struct, frozen=True):
    """Counts of nodes in equal bins from 0 to 1."""

    name: str
    title: str
    counts: Sequence[int]

    def labels(self) -> list[str]:
        bins = len(self.counts)
        return [f"{at / bins:.1f}-{(at + 1) / bins:.1f}" for at in range(bins)]

    def table(self) -> Grid:
        return Grid(["range", "nodes"], list(zip(self.labels(), self.counts, strict=True)))

    def in_words(self) -> str:
        return "; ".join(f"{name}: {count}" for name, count in self.table().rows)


class Point(Struct, frozen=True):
    name: str
    h_adj: float
    li_edge: float
    measured: bool  # otherwise it is a published figure
    is_own: bool = False  # the user's, and no benchmark


class Plane(Struct, frozen=True):
    """Graphs placed by adjusted homophily and label informativeness."""

    points: Sequence[Point]
    name: str = "plane"
    title: str = "Among the published benchmarks"

    def in_words(self) -> str:
        return "; ".join(
            f"{p.name}: h_adj {p.h_adj:z.2f}, LI {p.li_edge:z.2f}" for p in self.points
        )


class Bar(Struct, frozen=True):
    name: str
    value: float
    margin: float


class Bars(Struct, frozen=True):
    """Scores up to 1, with their intervals."""

    name: str
    title: str
    unit: str
    bars: Sequence[Bar]

    def table(self) -> Grid:
        rows = [
            [bar.name, f"{100 * bar.value:z.1f}", f"{100 * bar.margin:.1f}"] for bar in self.bars
        ]
        width = 3 if any(bar.margin for bar in self.bars) else 2
        return Grid([self.title, self.unit, "±"][:width], [row[:width] for row in rows])

    def in_words(self) -> str:
        return "; ".join(
            f"{name}: {' ± '.join(map(str, rest))}" for name, *rest in self.table().rows
        )


class Lines(Struct, frozen=True):
    """Series over some steps, each with its place on the axis and its name."""

    name: str
    title: str
    steps: Sequence[tuple[float, str]]
    series: Mapping[str, Sequence[float | None]]

    def in_words(self) -> str:
        known = {name: [v for v in values if v is not None] for name, values in self.series.items()}
        spans = (
            f"{name} lies between {min(v):z.2f} and {max(v):z.2f}" for name, v in known.items() if v
        )
        return f"From {self.steps[0][1]} to {self.steps[-1][1]}, {'; '.join(spans)}"


Picture = HeatMap | Histogram | Plane | Bars | Lines
Block = Heading | Paragraph | Command | Answer | Grid | Picture


def as_notes(texts: Iterable[str]) -> list[Block]:
    return [Paragraph(text, "note") for text in texts]


class Document(Struct, frozen=True):
    title: str
    blocks: Sequence[Block] = ()
    digits: int = 2

    def reworded(self, reword: Callable[[str], str]) -> "Document":
        """The same document, with `reword` applied to each of its headings and sentences."""
        blocks = [
            structs.replace(block, text=reword(block.text))
            if isinstance(block, Heading | Paragraph | Answer)
            else block
            for block in self.blocks
        ]
        return structs.replace(self, blocks=blocks)

    def plain_blocks(self) -> list[Block]:
        """For formats that have no panels."""
        return [
            b
            for block in self.blocks
            for b in (block.blocks() if isinstance(block, Answer) else [block])
        ]
