"""Each chart as marks, which the page draws as SVG and `--figures` as PDF and PNG."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil, floor, log10

from graphaudit.render import heat_maps, planes
from graphaudit.render.document import Bars, HeatMap, Histogram, Lines, Picture, Plane
from graphaudit.render.marks import (
    LETTER,
    LINE,
    Box,
    Colour,
    Dot,
    Drawing,
    Mark,
    Stroke,
    Words,
    cut_to,
)
from graphaudit.render.text import visible

_ROW = 24
# Series differ in their dashes too, so that none relies on colour.
_LOOKS: list[tuple[Colour, tuple[int, ...]]] = [
    ("blue", ()),
    ("accent", (7, 3)),
    ("ink", (2, 3)),
    ("muted", (9, 3, 2, 3)),
]


def draw(chart: Picture, width: int) -> Drawing:
    if isinstance(chart, HeatMap):
        return heat_maps.draw(chart, width)
    if isinstance(chart, Plane):
        return planes.draw(chart, width)
    if isinstance(chart, Histogram):
        return _histogram(chart, width)
    return _bars(chart, width) if isinstance(chart, Bars) else _lines(chart, width)


def _histogram(chart: Histogram, width: int) -> Drawing:
    left, room, marks = 56, width - 130, list[Mark]()
    for row, (name, count) in enumerate(zip(chart.labels(), chart.counts, strict=True)):
        y, length = 20 * (row + 0.5), room * count / max(*chart.counts, 1)
        marks += [Words(left - 8, y, name, "end"), Box(left, y - 7, length, 14, "blue", 0.6)]
        marks.append(Words(left + length + 5, y, f"{count:,}"))
    return Drawing(width, 20 * len(chart.counts), marks)


def ticks(low: float, high: float, most: int = 5) -> list[float]:
    """Round numbers from at or below `low` to at or above `high`."""
    span = max(high - low, 1e-3)
    unit = 10 ** floor(log10(span / most))
    step = next(unit * size for size in (1, 2, 5, 10, 20) if span / (unit * size) <= most)
    first = floor(low / step + 1e-9)
    return [
        round(at * step, 9) for at in range(first, max(ceil(high / step - 1e-9), first + 1) + 1)
    ]


def _bars(chart: Bars, width: int) -> Drawing:
    names = [cut_to(visible(bar.name), 0.55 * width) for bar in chart.bars]
    left = min(0.55 * width, LETTER * max(map(len, names))) + 8
    right, bottom = width - 48, _ROW * len(names)
    ends = [
        min(max(bar.value + side * bar.margin, -1), 1) for bar in chart.bars for side in (-1, 1)
    ]
    axis = ticks(min(0, *ends), max(0, *ends), 5 if right - left > 200 else 3)

    def x(value: float) -> float:
        return left + (right - left) * min(max((value - axis[0]) / (axis[-1] - axis[0]), 0), 1)

    marks: list[Mark] = []
    for tick in axis:
        marks.append(Stroke([(x(tick), 0), (x(tick), bottom)], "grid"))
        marks.append(Words(x(tick), bottom + 10, f"{100 * tick:zg}", "middle", "muted"))
    for row, (name, bar) in enumerate(zip(names, chart.bars, strict=True)):
        y, low, high = _ROW * (row + 0.5), x(bar.value - bar.margin), x(bar.value + bar.margin)
        marks += [
            Words(left - 8, y, name, "end"),
            Box(min(x(0), x(bar.value)), y - 7, abs(x(bar.value) - x(0)), 14, "blue", 0.6),
            Stroke([(low, y), (high, y)], "ink", 2),
            Words(width - 2, y, f"{100 * bar.value:z.1f}", "end"),
        ]
    intervals = ", with 95% intervals" if any(bar.margin for bar in chart.bars) else ""
    marks.append(Words(width - 2, bottom + 26, chart.unit + intervals, "end", "muted"))
    return Drawing(width, bottom + 36, marks)


def _legend(names: Sequence[str], width: int) -> tuple[list[Mark], float]:
    """Also its height."""
    marks, x, y = list[Mark](), 0.0, LINE / 2
    for name, (colour, dashes) in zip(names, _LOOKS, strict=False):
        text = cut_to(visible(name), width / 2 - 40)
        if x + 34 + LETTER * len(text) > width:
            x, y = 0, y + LINE + 2
        marks += [Stroke([(x, y), (x + 26, y)], colour, 2, dashes), Words(x + 31, y, text)]
        x += 46 + LETTER * len(text)
    return marks, y + LINE + 4


def _lines(chart: Lines, width: int) -> Drawing:
    marks, top = _legend(list(chart.series), width)
    known = [value for values in chart.series.values() for value in values if value is not None]
    axis, left, right, bottom = ticks(min([0, *known]), max([0, *known])), 40, width - 8, top + 190
    first, last = chart.steps[0][0], chart.steps[-1][0]
    xs = [
        left + (right - left) * ((at - first) / (last - first) if last > first else 0.5)
        for at, _ in chart.steps
    ]

    def y(value: float) -> float:
        return bottom - (bottom - top) * (value - axis[0]) / (axis[-1] - axis[0])

    for tick in axis:
        marks.append(Stroke([(left, y(tick)), (right, y(tick))], "grid"))
        marks.append(Words(left - 6, y(tick), f"{tick:zg}", "end", "muted"))
    marks += _step_names(xs, [name for _, name in chart.steps], bottom, width)
    gap = 3 * min((b - a for a, b in pairwise(xs)), default=0)  # no line crosses a longer pause
    for values, (colour, dashes) in zip(chart.series.values(), _LOOKS, strict=False):
        points = [(x, y(value)) for x, value in zip(xs, values, strict=True) if value is not None]
        cuts = [at for at in range(1, len(points)) if points[at][0] - points[at - 1][0] > gap]
        for run in (points[a:b] for a, b in pairwise([0, *cuts, len(points)]) if a < b):
            marks.append(Stroke(run, colour, 1.8, dashes))
            marks += [Dot(*point, 2.2, colour) for point in run if len(run) == 1 or len(xs) <= 40]
    return Drawing(width, bottom + 24, marks)


def _step_names(xs: list[float], names: list[str], bottom: float, width: int) -> Iterator[Mark]:
    """As many as have room."""
    free = 0.0
    for x, name in zip(xs, names, strict=True):
        half = LETTER * len(name) / 2
        if (middle := min(max(x, half), width - half)) - half >= free:
            free = middle + half + 14
            yield Stroke([(x, bottom), (x, bottom + 4)], "muted")
            yield Words(middle, bottom + 13, visible(name), "middle", "muted")
