"""Lay out each type of chart as marks, which HTML draws as SVG and `--figures` as PDF and PNG.

Lengths are in pixels. The small unnamed numbers are margins and offsets, chosen by eye.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil, cos, floor, hypot, log, log10, pi, sin

from graphaudit.render.document import (
    BarChart,
    Chart,
    HeatMap,
    Histogram,
    LineChart,
    Point,
    ScatterPlot,
)
from graphaudit.render.marks import (
    CHAR_WIDTH,
    FIRST_WIDE_CHARACTER,
    LINE_HEIGHT,
    Box,
    Colour,
    Dot,
    Drawing,
    Mark,
    Stroke,
    TextMark,
    truncate,
)
from graphaudit.render.text import visible

Area = tuple[float, float, float, float]  # left, top, right and bottom

_MAX_CELL_WIDTH = 52
_MIN_LABELLED_WIDTH = 30  # a wider cell of a heat map also shows its value
_MIN_STRENGTH = 0.02  # a fainter cell is not drawn
# The ratio to chance that gets the full colour is the largest one, clipped to this range.
_MIN_FULL_RATIO, _MAX_FULL_RATIO = 1.25, 8
# Where a point's label may go, in order of preference: distances from the point, and directions in
# sixteenths of a turn (right, left, up, down, the diagonals, and then those in between).
_LABEL_DISTANCES = (8, 22, 38, 56, 78, 104)
_LABEL_DIRECTIONS = (0, 8, 4, 12, 2, 6, 10, 14, 1, 7, 9, 15, 3, 5, 11, 13)
_BAR_ROW_HEIGHT = 24
# Series differ in their dashes too, so that none relies on colour.
_SERIES_STYLES: list[tuple[Colour, tuple[int, ...]]] = [
    ("blue", ()),
    ("accent", (7, 3)),
    ("ink", (2, 3)),
    ("muted", (9, 3, 2, 3)),
]


def draw(chart: Chart, width: int) -> Drawing:
    """Return the marks of a chart that is `width` pixels wide."""
    if isinstance(chart, HeatMap):
        return _heat_map(chart, width)
    if isinstance(chart, ScatterPlot):
        return _scatter_plot(chart, width)
    if isinstance(chart, Histogram):
        return _histogram(chart, width)
    return _bar_chart(chart, width) if isinstance(chart, BarChart) else _line_chart(chart, width)


def _heat_map(chart: HeatMap, width: int) -> Drawing:
    """Lay out a class-by-class matrix. Columns are numbered, since names would not fit."""
    count = len(chart.classes)
    is_numbered = list(chart.classes) == list(map(str, range(count)))
    numbers = list(chart.classes) if is_numbered else list(map(str, range(1, count + 1)))
    names = [
        number if is_numbered else truncate(f"{number}: {visible(name)}", 0.27 * width)
        for number, name in zip(numbers, chart.classes, strict=True)
    ]
    left = min(CHAR_WIDTH * max(map(len, names)), 0.3 * width) + 8
    cell_width, top = min((width - left - 2) / count, _MAX_CELL_WIDTH), 2 * LINE_HEIGHT + 6
    cell_height = min(cell_width, 28)
    marks: list[Mark] = [TextMark(left, LINE_HEIGHT / 2, chart.axes[1], colour="muted")]
    for index in range(0, count, int(CHAR_WIDTH * (len(numbers[-1]) + 0.5) // cell_width) + 1):
        marks.append(
            TextMark(left + cell_width * (index + 0.5), top - 9, numbers[index], "middle", "muted")
        )
    for index in range(0, count, int(12 // cell_height) + 1):
        marks.append(TextMark(left - 6, top + cell_height * (index + 0.5), names[index], "end"))
    marks += _heat_map_cells(chart, left, top, cell_width, cell_height)
    right, bottom = left + cell_width * count, top + cell_height * count
    corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    legend = (
        "Squares: above chance. Circles: below." if chart.is_ratio else "Stronger is nearer to 1."
    )
    marks += [
        Stroke(corners, "grid"),
        TextMark(0, bottom + 12, f"Rows: {chart.axes[0]}.", colour="muted"),
    ]
    marks.append(TextMark(0, bottom + 12 + LINE_HEIGHT, legend, colour="muted"))
    return Drawing(width, bottom + 22 + LINE_HEIGHT, marks)


def _heat_map_cells(
    chart: HeatMap, left: float, top: float, cell_width: float, cell_height: float
) -> Iterator[Mark]:
    """Yield a square for each cell, or a circle for a ratio below chance, shaded by strength."""
    cells = [
        (left + cell_width * column, top + cell_height * row, value)
        for row, values in enumerate(chart.values)
        for column, value in enumerate(values)
        if value is not None
    ]
    levels = [
        log(max(value, 1 / _MAX_FULL_RATIO)) if chart.is_ratio else value for _, _, value in cells
    ]
    full_level = (
        min(max([log(_MIN_FULL_RATIO), *map(abs, levels)]), log(_MAX_FULL_RATIO))
        if chart.is_ratio
        else 1
    )
    for (x, y, value), level in zip(cells, levels, strict=True):
        strength = min(abs(level) / full_level, 1)
        if level > 0 and strength > _MIN_STRENGTH:
            yield Box(
                x,
                y,
                cell_width,
                cell_height,
                "blue",
                0.55 * strength if cell_width > _MIN_LABELLED_WIDTH else strength,
            )
        elif strength > _MIN_STRENGTH:
            yield Dot(
                x + cell_width / 2,
                y + cell_height / 2,
                cell_height * 0.46,
                "accent",
                0.35 * strength,
            )
        if cell_width > _MIN_LABELLED_WIDTH:
            text = f"{value:.2f}" if value < 10 else f"{value:.0f}"
            yield TextMark(x + cell_width / 2, y + cell_height / 2, text, "middle")


def _scatter_plot(chart: ScatterPlot, width: int) -> Drawing:
    """Lay out graphs by adjusted homophily (x) and label informativeness (y)."""
    points = sorted(chart.points, key=lambda point: (not point.is_own, not point.measured))
    x_min = min([-0.15, *(point.h_adj for point in points)]) - 0.1
    y_max = max([0.8, *(point.li_edge for point in points)]) + 0.06
    frame = left, top, right, bottom = 30.0, 3.0 * LINE_HEIGHT, width - 4.0, 390.0

    def position(h_adj: float, li_edge: float) -> tuple[float, float]:
        x = left + (right - left) * (h_adj - x_min) / (1.08 - x_min)
        return x, top + (bottom - top) * (y_max - li_edge) / (y_max + 0.12)

    marks: list[Mark] = [
        *_scatter_legend(points),
        TextMark(0, top - 10, "label informativeness (li_edge)"),
    ]
    for tick in (step / 5 for step in range(-5, 6)):
        x, y = position(tick, tick)
        if x > left:
            marks.append(Stroke([(x, top), (x, bottom)], "grid"))
            marks.append(TextMark(x, bottom + 10, f"{tick:zg}", "middle", "muted"))
        if top < y < bottom:
            marks.append(Stroke([(left, y), (right, y)], "grid"))
            marks.append(TextMark(left - 5, y, f"{tick:zg}", "end", "muted"))
    marks.append(TextMark(right, bottom + 27, "adjusted homophily (h_adj)", "end"))
    positions = [position(point.h_adj, point.li_edge) for point in points]
    marks += _point_labels(points, positions, frame)
    marks += [
        _point_marker(point, *xy) for point, xy in zip(points[::-1], positions[::-1], strict=True)
    ]
    return Drawing(width, bottom + 38, marks)


def _point_marker(point: Point, x: float, y: float) -> Mark:
    """Return a square for the user's graph, and a dot for a measured or published benchmark."""
    if point.is_own:
        return Box(x - 5, y - 5, 10, 10, "accent")
    return Dot(x, y, 4.5, "blue") if point.measured else Dot(x, y, 2.5, "muted")


def _scatter_legend(points: list[Point]) -> Iterator[Mark]:
    """Yield a legend entry for each type of marker that the plot uses."""
    x = 6.0
    examples = {
        "yours" if point.is_own else "measured" if point.measured else "published": point
        for point in points
    }
    for label, point in examples.items():
        yield from (
            _point_marker(point, x, LINE_HEIGHT / 2),
            TextMark(x + 10, LINE_HEIGHT / 2, label),
        )
        x += 32 + CHAR_WIDTH * len(label)


def _point_labels(
    points: list[Point], positions: list[tuple[float, float]], frame: Area
) -> Iterator[Mark]:
    """Yield each point's name at the first nearby position where it covers nothing.

    A name that is not beside its point gets a leader line. A name with no room is left out.
    """
    occupied: list[Area] = [(x - 5, y - 5, x + 5, y + 5) for x, y in positions]
    labelled: list[Area] = []
    for point, (x, y) in zip(points, positions, strict=True):
        text = truncate(visible(point.name), 170)
        half_width = (
            (0.58 if point.measured else 0.52)
            * CHAR_WIDTH
            * sum(1 + (c >= FIRST_WIDE_CHARACTER) for c in text)
        )
        distances = _LABEL_DISTANCES if point.measured else _LABEL_DISTANCES[:3]
        for distance, angle in (
            (d, pi * direction / 8) for d in distances for direction in _LABEL_DIRECTIONS
        ):
            anchor = x + distance * cos(angle), y - distance * sin(angle)
            centre = (
                anchor[0] + half_width * round(cos(angle)),
                anchor[1] - LINE_HEIGHT / 2 * round(sin(angle)),
            )
            area = (
                centre[0] - half_width,
                centre[1] - LINE_HEIGHT / 2,
                centre[0] + half_width,
                centre[1] + LINE_HEIGHT / 2,
            )
            is_nearest = min(
                positions, key=lambda p: hypot(p[0] - anchor[0], p[1] - anchor[1])
            ) == (x, y)
            steps = ((x + d * cos(angle), y - d * sin(angle)) for d in range(9, distance, 3))
            leader_line = [(a - 1, b - 1, a + 1, b + 1) for a, b in steps]
            obstacles = labelled if point.measured else occupied  # measured graphs take priority
            is_clear = all(_is_free(segment, obstacles, frame) for segment in leader_line)
            if is_clear and _is_free(area, occupied, frame) and (is_nearest or leader_line):
                occupied += [area, *leader_line]
                labelled.append(area)
                if leader_line:
                    yield Stroke([(x, y), anchor], "muted", 0.6)
                yield TextMark(
                    *centre, text, "middle", _point_marker(point, x, y).colour, point.measured
                )
                break


def _is_free(area: Area, occupied: list[Area], frame: Area) -> bool:
    """Return whether an area lies inside the frame and overlaps none of the occupied areas."""
    left, top, right, bottom = area
    is_inside = frame[0] <= left and frame[1] <= top and right <= frame[2] and bottom <= frame[3]
    return is_inside and not any(
        left < other_right and other_left < right and top < other_bottom and other_top < bottom
        for other_left, other_top, other_right, other_bottom in occupied
    )


def _histogram(chart: Histogram, width: int) -> Drawing:
    """Lay out one horizontal bar for each bin."""
    left, max_length, marks = 56, width - 130, list[Mark]()
    for row, (name, count) in enumerate(zip(chart.labels(), chart.counts, strict=True)):
        y, length = 20 * (row + 0.5), max_length * count / max(*chart.counts, 1)
        marks += [TextMark(left - 8, y, name, "end"), Box(left, y - 7, length, 14, "blue", 0.6)]
        marks.append(TextMark(left + length + 5, y, f"{count:,}"))
    return Drawing(width, 20 * len(chart.counts), marks)


def _axis_ticks(low: float, high: float, max_intervals: int = 5) -> list[float]:
    """Return round, evenly spaced ticks from at or below `low` to at or above `high`."""
    span = max(high - low, 1e-3)
    unit = 10 ** floor(log10(span / max_intervals))
    step = next(unit * size for size in (1, 2, 5, 10, 20) if span / (unit * size) <= max_intervals)
    first = floor(low / step + 1e-9)
    return [
        round(multiple * step, 9)
        for multiple in range(first, max(ceil(high / step - 1e-9), first + 1) + 1)
    ]


def _bar_chart(chart: BarChart, width: int) -> Drawing:
    """Lay out one horizontal bar for each score, in percent, with an error bar."""
    names = [truncate(visible(bar.name), 0.55 * width) for bar in chart.bars]
    left = min(0.55 * width, CHAR_WIDTH * max(map(len, names))) + 8
    right, bottom = width - 48, _BAR_ROW_HEIGHT * len(names)
    bounds = [
        min(max(bar.value + sign * bar.margin, -1), 1) for bar in chart.bars for sign in (-1, 1)
    ]
    axis = _axis_ticks(min(0, *bounds), max(0, *bounds), 5 if right - left > 200 else 3)

    def to_x(value: float) -> float:
        return left + (right - left) * min(max((value - axis[0]) / (axis[-1] - axis[0]), 0), 1)

    marks: list[Mark] = []
    for tick in axis:
        marks.append(Stroke([(to_x(tick), 0), (to_x(tick), bottom)], "grid"))
        marks.append(TextMark(to_x(tick), bottom + 10, f"{100 * tick:zg}", "middle", "muted"))
    for row, (name, bar) in enumerate(zip(names, chart.bars, strict=True)):
        y, low, high = (
            _BAR_ROW_HEIGHT * (row + 0.5),
            to_x(bar.value - bar.margin),
            to_x(bar.value + bar.margin),
        )
        marks += [
            TextMark(left - 8, y, name, "end"),
            Box(
                min(to_x(0), to_x(bar.value)),
                y - 7,
                abs(to_x(bar.value) - to_x(0)),
                14,
                "blue",
                0.6,
            ),
            Stroke([(low, y), (high, y)], "ink", 2),
            TextMark(width - 2, y, f"{100 * bar.value:z.1f}", "end"),
        ]
    intervals = ", with 95% intervals" if any(bar.margin for bar in chart.bars) else ""
    marks.append(TextMark(width - 2, bottom + 26, chart.unit + intervals, "end", "muted"))
    return Drawing(width, bottom + 36, marks)


def _line_legend(names: Sequence[str], width: int) -> tuple[list[Mark], float]:
    """Return the marks of a line chart's legend, and the legend's height."""
    marks, x, y = list[Mark](), 0.0, LINE_HEIGHT / 2
    for name, (colour, dashes) in zip(names, _SERIES_STYLES, strict=False):
        text = truncate(visible(name), width / 2 - 40)
        if x + 34 + CHAR_WIDTH * len(text) > width:
            x, y = 0, y + LINE_HEIGHT + 2
        marks += [Stroke([(x, y), (x + 26, y)], colour, 2, dashes), TextMark(x + 31, y, text)]
        x += 46 + CHAR_WIDTH * len(text)
    return marks, y + LINE_HEIGHT + 4


def _line_chart(chart: LineChart, width: int) -> Drawing:
    """Lay out one line for each series, broken where several steps in a row have no value."""
    marks, top = _line_legend(list(chart.series), width)
    defined = [value for values in chart.series.values() for value in values if value is not None]
    axis, left, right, bottom = (
        _axis_ticks(min([0, *defined]), max([0, *defined])),
        40,
        width - 8,
        top + 190,
    )
    first, last = chart.steps[0][0], chart.steps[-1][0]
    xs = [
        left + (right - left) * ((step - first) / (last - first) if last > first else 0.5)
        for step, _ in chart.steps
    ]

    def to_y(value: float) -> float:
        return bottom - (bottom - top) * (value - axis[0]) / (axis[-1] - axis[0])

    for tick in axis:
        marks.append(Stroke([(left, to_y(tick)), (right, to_y(tick))], "grid"))
        marks.append(TextMark(left - 6, to_y(tick), f"{tick:zg}", "end", "muted"))
    marks += _x_tick_labels(xs, [name for _, name in chart.steps], bottom, width)
    max_gap = 3 * min((b - a for a, b in pairwise(xs)), default=0)  # a longer gap breaks the line
    for values, (colour, dashes) in zip(chart.series.values(), _SERIES_STYLES, strict=False):
        points = [
            (x, to_y(value)) for x, value in zip(xs, values, strict=True) if value is not None
        ]
        breaks = [i for i in range(1, len(points)) if points[i][0] - points[i - 1][0] > max_gap]
        for segment in (points[a:b] for a, b in pairwise([0, *breaks, len(points)]) if a < b):
            marks.append(Stroke(segment, colour, 1.8, dashes))
            marks += [
                Dot(*point, 2.2, colour) for point in segment if len(segment) == 1 or len(xs) <= 40
            ]
    return Drawing(width, bottom + 24, marks)


def _x_tick_labels(xs: list[float], names: list[str], bottom: float, width: int) -> Iterator[Mark]:
    """Yield a tick and its label for each step, skipping those that would overlap."""
    next_free_x = 0.0
    for x, name in zip(xs, names, strict=True):
        half_width = CHAR_WIDTH * len(name) / 2
        if (centre := min(max(x, half_width), width - half_width)) - half_width >= next_free_x:
            next_free_x = centre + half_width + 14
            yield Stroke([(x, bottom), (x, bottom + 4)], "muted")
            yield TextMark(centre, bottom + 13, visible(name), "middle", "muted")
