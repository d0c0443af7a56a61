"""The content of a report, as blocks of text, tables and charts that any format can render."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal

from msgspec import Struct, structs

from graphaudit.render.text import visible

_MAX_DIGITS = 5  # the most decimals that are added to tell values apart
_MAX_DESCRIBED_CLASSES = 30  # in a heat map's alt text

Cell = str | int | float | None


def format_cell(cell: Cell, digits: int) -> str:
    """Format a cell: a float to `digits` decimals, an integer with commas, and None as "-"."""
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
    tone: str = ""  # "note", "info", "good", "warning" or "error"


class Command(Struct, frozen=True):
    """A shell command or other text that is shown verbatim, for copying."""

    text: str


class Answer(Struct, frozen=True):
    """A question of `report`, with its verdict, explanation and follow-up commands."""

    question: str
    verdict: str
    text: str
    tone: str = ""
    commands: Sequence[str] = ()
    notes: Sequence[str] = ()  # the limits of the answer

    @property
    def in_full(self) -> str:
        """The verdict followed by its explanation and notes."""
        return " ".join(filter(None, [self.verdict, self.text, *self.notes]))

    def blocks(self) -> "list[Block]":
        """Return the answer as a heading, paragraphs and commands."""
        text = Paragraph(f"{self.verdict} {self.text}".strip(), self.tone)
        return [Heading(self.question), text, *as_notes(self.notes), *map(Command, self.commands)]


class TableBlock(Struct, frozen=True):
    """A table, with a header and rows of cells."""

    header: Sequence[str | Label]
    rows: Sequence[Sequence[Cell | Label]]
    rule: int | None = None  # the row above which a horizontal line is drawn
    show_header: bool = True
    compared: Literal["rows", "columns"] | None = None  # the axis along which values are compared

    def with_distinct_digits(self, digits: int) -> "TableBlock":
        """Return the table with more decimals wherever compared values would look the same."""
        if self.compared is None or not self.rows:
            return self
        if self.compared == "rows":
            return structs.replace(
                self, rows=[_with_distinguishing_digits(row, digits) for row in self.rows]
            )
        columns = [
            _with_distinguishing_digits(column, digits) for column in zip(*self.rows, strict=True)
        ]
        return structs.replace(self, rows=list(zip(*columns, strict=True)))

    def cells(self, digits: int) -> list[list[str]]:
        """Return the rows with every cell formatted as text."""
        return [
            [format_cell(str(cell) if isinstance(cell, Label) else cell, digits) for cell in row]
            for row in self.rows
        ]

    def numeric(self) -> list[bool]:
        """Return for each column whether it is numeric, and so is aligned to the right."""

        def is_number(cell: Cell | Label) -> bool:
            return not isinstance(cell, str | Label) or bool(
                re.match(r"[-+~>]?=?[\d.,]+(\W|$)|$", str(cell))
            )

        return [
            column > 0 and all(is_number(row[column]) for row in self.rows)
            for column in range(len(self.header))
        ]

    def transposed(self) -> "TableBlock":
        """Return the table with its first column as the header."""
        header, *rows = zip(self.header, *self.rows, strict=True)
        column_names = [cell if isinstance(cell, Label) else str(cell) for cell in header]
        return TableBlock(
            column_names, rows, compared="rows" if self.compared == "columns" else None
        )


def split_columns(widths: Sequence[float], gap: float, max_width: float) -> list[list[int]]:
    """Group a wide table's column indices into panels that each fit and start with column 0."""
    groups = [[0]]
    for column in range(1, len(widths)):
        if (
            len(groups[-1]) > 1
            and sum(widths[member] + gap for member in groups[-1]) + widths[column] > max_width
        ):
            groups.append([0])
        groups[-1].append(column)
    return groups


def _with_distinguishing_digits(
    cells: Sequence[Cell | Label], digits: int
) -> Sequence[Cell | Label]:
    """Format the floats with more decimals, if over half of them need that to look different."""
    values = {round(cell, _MAX_DIGITS) for cell in cells if isinstance(cell, float)}
    sufficient = (
        candidate
        for candidate in range(digits, _MAX_DIGITS + 1)
        if len({format_cell(value, candidate) for value in values}) > len(values) // 2
    )
    if (needed := next(sufficient, digits)) == digits:
        return cells
    texts = [format_cell(cell, needed) if isinstance(cell, float) else None for cell in cells]
    return [
        cell if text is None else Label(text, text.replace("-", "$-$"))
        for cell, text in zip(cells, texts, strict=True)
    ]


class HeatMap(Struct, frozen=True):
    """A class-by-class matrix of values from 0 to 1, or of ratios to chance."""

    name: str  # the name of its file under --figures
    title: str
    classes: Sequence[str]
    values: Sequence[Sequence[float | None]]
    axes: tuple[str, str]  # the labels of the row and column axes
    is_ratio: bool = False

    def alt_text(self) -> str:
        """Describe the chart for a screen reader, by each row's highest value."""
        rows = zip(self.classes[:_MAX_DESCRIBED_CLASSES], self.values, strict=False)
        defined = {
            name: [(value, column) for column, value in enumerate(row) if value is not None]
            for name, row in rows
        }
        highest = (
            f"{name} with {self.classes[max(row)[1]]}, {max(row)[0]:.2f}"
            for name, row in defined.items()
            if row
        )
        return f"The highest of each row: {'; '.join(highest)}"

    def table(self) -> TableBlock:
        rows = [[name, *row] for name, row in zip(self.classes, self.values, strict=True)]
        return TableBlock([self.axes[0], *self.classes], rows)


class Histogram(Struct, frozen=True):
    """Counts of nodes in equal bins from 0 to 1."""

    name: str
    title: str
    counts: Sequence[int]

    def labels(self) -> list[str]:
        """Return each bin's range as text."""
        bins = len(self.counts)
        return [f"{index / bins:.1f}-{(index + 1) / bins:.1f}" for index in range(bins)]

    def table(self) -> TableBlock:
        return TableBlock(["range", "nodes"], list(zip(self.labels(), self.counts, strict=True)))

    def alt_text(self) -> str:
        return "; ".join(f"{name}: {count}" for name, count in self.table().rows)


class Point(Struct, frozen=True):
    """One graph in the scatter plot of homophily against label informativeness."""

    name: str
    h_adj: float
    li_edge: float
    measured: bool  # otherwise the values are from a paper
    is_own: bool = False  # the user's own graph, and not a benchmark


class ScatterPlot(Struct, frozen=True):
    """A scatter plot of graphs by adjusted homophily and label informativeness."""

    points: Sequence[Point]
    name: str = "plane"
    title: str = "Among the published benchmarks"

    def alt_text(self) -> str:
        return "; ".join(
            f"{point.name}: h_adj {point.h_adj:z.2f}, LI {point.li_edge:z.2f}"
            for point in self.points
        )


class Bar(Struct, frozen=True):
    """A score, and the half-width of its confidence interval."""

    name: str
    value: float
    margin: float


class BarChart(Struct, frozen=True):
    """A bar chart of scores up to 1, which are shown in percent with their intervals."""

    name: str
    title: str
    unit: str
    bars: Sequence[Bar]

    def table(self) -> TableBlock:
        rows = [
            [bar.name, f"{100 * bar.value:z.1f}", f"{100 * bar.margin:.1f}"] for bar in self.bars
        ]
        width = 3 if any(bar.margin for bar in self.bars) else 2
        return TableBlock([self.title, self.unit, "±"][:width], [row[:width] for row in rows])

    def alt_text(self) -> str:
        return "; ".join(
            f"{name}: {' ± '.join(map(str, rest))}" for name, *rest in self.table().rows
        )


class LineChart(Struct, frozen=True):
    """A line chart. Each of `steps` is a position on the x axis and its tick label."""

    name: str
    title: str
    steps: Sequence[tuple[float, str]]
    series: Mapping[str, Sequence[float | None]]

    def alt_text(self) -> str:
        known = {name: [v for v in values if v is not None] for name, values in self.series.items()}
        spans = (
            f"{name} lies between {min(v):z.2f} and {max(v):z.2f}" for name, v in known.items() if v
        )
        return f"From {self.steps[0][1]} to {self.steps[-1][1]}, {'; '.join(spans)}"


Chart = HeatMap | Histogram | ScatterPlot | BarChart | LineChart
Block = Heading | Paragraph | Command | Answer | TableBlock | Chart


def as_notes(texts: Iterable[str]) -> list[Block]:
    """Return each text as a paragraph in the muted style of a note."""
    return [Paragraph(text, "note") for text in texts]


class Document(Struct, frozen=True):
    """A title and its blocks. `digits` is the number of decimals in tables."""

    title: str
    blocks: Sequence[Block] = ()
    digits: int = 2

    def map_text(self, reword: Callable[[str], str]) -> "Document":
        """Return the document with `reword` applied to its headings, paragraphs and answers."""

        def reworded(block: Block) -> Block:
            if isinstance(block, Answer):
                block = structs.replace(block, notes=[reword(note) for note in block.notes])
            if isinstance(block, Heading | Paragraph | Answer):
                return structs.replace(block, text=reword(block.text))
            return block

        return structs.replace(self, blocks=[reworded(block) for block in self.blocks])

    def flat_blocks(self) -> list[Block]:
        """Return the blocks with each `Answer` expanded, for every format but HTML."""
        return [
            part
            for block in self.blocks
            for part in (block.blocks() if isinstance(block, Answer) else [block])
        ]
