"""A matrix of classes as marks."""

from collections.abc import Iterator
from math import log

from graphaudit.render.document import HeatMap
from graphaudit.render.marks import LETTER, LINE, Box, Dot, Drawing, Mark, Stroke, Words, cut_to
from graphaudit.render.text import visible

_WIDEST_CELL, _FAINT = 52, 0.02
_LEAST_RATIO, _MOST_RATIO = 1.25, 8  # between these, the strongest cell has the full colour


def draw(chart: HeatMap, width: int) -> Drawing:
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
