"""Each chart as marks, which the page draws as SVG and `--figures` as PDF and PNG.

A matrix of classes as marks.

Graphs by homophily and LI, as marks. No name covers another, or a point.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil, cos, floor, hypot, log, log10, pi, sin

from graphaudit.render.document import Bars, HeatMap, Histogram, Lines, Picture, Plane, Point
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

_WIDEST_CELL, _FAINT = 52, 0.02
_LEAST_RATIO, _MOST_RATIO = 1.25, 8  # between these, the strongest cell has the full colour


def _heat_map(chart: HeatMap, width: int) -> Drawing:
    """Columns go by number, as names would have no room."""
    count = len(chart.classes)
    is_numbered = list(chart.classes) == list(map(str, range(count)))
    numbers = list(chart.classes) if is_numbered else list(map(str, range(1, count + 1)))
    names = [
        number if is_numbered else cut_to(f"{number}: {visible(name)}", 0.27 * width)
        for number, name in zip(numbers, chart.classes, strict=True)
    ]
    left = min(LETTER * max(map(len, names)), 0.3 * width) + 8
    side, top = min((width - left - 2) / count, _WIDEST_CELL), 2 * LINE + 6
    height = min(side, 28)
    marks: list[Mark] = [Words(left, LINE / 2, chart.axes[1], colour="muted")]
    for at in range(0, count, int(LETTER * (len(numbers[-1]) + 0.5) // side) + 1):
        marks.append(Words(left + side * (at + 0.5), top - 9, numbers[at], "middle", "muted"))
    for at in range(0, count, int(12 // height) + 1):
        marks.append(Words(left - 6, top + height * (at + 0.5), names[at], "end"))
    marks += _cells(chart, left, top, side, height)
    right, bottom = left + side * count, top + height * count
    corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    key = "Squares: above chance. Circles: below." if chart.is_ratio else "Stronger is nearer to 1."
    marks += [
        Stroke(corners, "grid"),
        Words(0, bottom + 12, f"Rows: {chart.axes[0]}.", colour="muted"),
    ]
    marks.append(Words(0, bottom + 12 + LINE, key, colour="muted"))
    return Drawing(width, bottom + 22 + LINE, marks)


def _cells(chart: HeatMap, left: float, top: float, side: float, height: float) -> Iterator[Mark]:
    cells = [
        (left + side * column, top + height * row, value)
        for row, values in enumerate(chart.values)
        for column, value in enumerate(values)
        if value is not None
    ]
    leads = [log(max(value, 1 / _MOST_RATIO)) if chart.is_ratio else value for _, _, value in cells]
    full = (
        min(max([log(_LEAST_RATIO), *map(abs, leads)]), log(_MOST_RATIO)) if chart.is_ratio else 1
    )
    for (x, y, value), lead in zip(cells, leads, strict=True):
        strength = min(abs(lead) / full, 1)
        if lead > 0 and strength > _FAINT:
            yield Box(x, y, side, height, "blue", 0.55 * strength if side > 30 else strength)
        elif strength > _FAINT:
            yield Dot(x + side / 2, y + height / 2, height * 0.46, "accent", 0.35 * strength)
        if side > 30:
            text = f"{value:.2f}" if value < 10 else f"{value:.0f}"
            yield Words(x + side / 2, y + height / 2, text, "middle")


Area = tuple[float, float, float, float]  # left, top, right and bottom
_DISTANCES, _TURNS = (
    (8, 22, 38, 56, 78, 104),
    (0, 8, 4, 12, 2, 6, 10, 14, 1, 7, 9, 15, 3, 5, 11, 13),
)


def _plane(plane: Plane, width: int) -> Drawing:
    points = sorted(plane.points, key=lambda point: (not point.is_own, not point.measured))
    low = min([-0.15, *(point.h_adj for point in points)]) - 0.1
    high = max([0.8, *(point.li_edge for point in points)]) + 0.06
    frame = left, top, right, bottom = 30.0, 3.0 * LINE, width - 4.0, 390.0

    def place(h_adj: float, li_edge: float) -> tuple[float, float]:
        x = left + (right - left) * (h_adj - low) / (1.08 - low)
        return x, top + (bottom - top) * (high - li_edge) / (high + 0.12)

    marks: list[Mark] = [
        *_plane_legend(points),
        Words(0, top - 10, "label informativeness (li_edge)"),
    ]
    for tick in (step / 5 for step in range(-5, 6)):
        x, y = place(tick, tick)
        if x > left:
            marks.append(Stroke([(x, top), (x, bottom)], "grid"))
            marks.append(Words(x, bottom + 10, f"{tick:zg}", "middle", "muted"))
        if top < y < bottom:
            marks.append(Stroke([(left, y), (right, y)], "grid"))
            marks.append(Words(left - 5, y, f"{tick:zg}", "end", "muted"))
    marks.append(Words(right, bottom + 27, "adjusted homophily (h_adj)", "end"))
    places = [place(point.h_adj, point.li_edge) for point in points]
    marks += _names(points, places, frame)
    marks += [_mark(point, *at) for point, at in zip(points[::-1], places[::-1], strict=True)]
    return Drawing(width, bottom + 38, marks)


def _mark(point: Point, x: float, y: float) -> Mark:
    if point.is_own:
        return Box(x - 5, y - 5, 10, 10, "accent")
    return Dot(x, y, 4.5, "blue") if point.measured else Dot(x, y, 2.5, "muted")


def _plane_legend(points: list[Point]) -> Iterator[Mark]:
    x = 6.0
    kinds = {"yours" if p.is_own else "measured" if p.measured else "published": p for p in points}
    for word, point in kinds.items():
        yield from (_mark(point, x, LINE / 2), Words(x + 10, LINE / 2, word))
        x += 32 + LETTER * len(word)


def _names(points: list[Point], places: list[tuple[float, float]], frame: Area) -> Iterator[Mark]:
    """A name that is not beside its point has a line to it. One without room is left out."""
    taken: list[Area] = [(x - 5, y - 5, x + 5, y + 5) for x, y in places]
    named: list[Area] = []
    for point, (x, y) in zip(points, places, strict=True):
        text = cut_to(visible(point.name), 170)
        half = (0.58 if point.measured else 0.52) * LETTER * sum(1 + (c >= "\u1100") for c in text)
        reach = _DISTANCES if point.measured else _DISTANCES[:3]
        for distance, angle in ((d, pi * turn / 8) for d in reach for turn in _TURNS):
            tip = x + distance * cos(angle), y - distance * sin(angle)
            middle = tip[0] + half * round(cos(angle)), tip[1] - LINE / 2 * round(sin(angle))
            area = middle[0] - half, middle[1] - LINE / 2, middle[0] + half, middle[1] + LINE / 2
            is_nearest = min(places, key=lambda p: hypot(p[0] - tip[0], p[1] - tip[1])) == (x, y)
            steps = ((x + d * cos(angle), y - d * sin(angle)) for d in range(9, distance, 3))
            line = [(a - 1, b - 1, a + 1, b + 1) for a, b in steps]
            in_the_way = named if point.measured else taken  # a measured one must get its name
            is_clear = all(_is_free(one, in_the_way, frame) for one in line)
            if is_clear and _is_free(area, taken, frame) and (is_nearest or line):
                taken += [area, *line]
                named.append(area)
                if line:
                    yield Stroke([(x, y), tip], "muted", 0.6)
                yield Words(*middle, text, "middle", _mark(point, x, y).colour, point.measured)
                break


def _is_free(area: Area, taken: list[Area], frame: Area) -> bool:
    left, top, right, bottom = area
    is_inside = frame[0] <= left and frame[1] <= top and right <= frame[2] and bottom <= frame[3]
    return is_inside and not any(
        left < r and a < right and top < b and t < bottom for a, t, r, b in taken
    )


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
        return _heat_map(chart, width)
    if isinstance(chart, Plane):
        return _plane(chart, width)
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
