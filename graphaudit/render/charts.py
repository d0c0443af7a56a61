"""Each chart as marks, which the page draws as SVG and `--figures` as PDF and PNG."""

from graphaudit.render.document import Bars
from graphaudit.render.marks import LETTER, Box, Drawing, Mark, Stroke, Words, cut_to
from graphaudit.render.text import visible

_ROW = 24


def bars(chart: Bars, width: int) -> Drawing:
    names = [cut_to(visible(bar.name), 0.55 * width) for bar in chart.bars]
    left = min(0.55 * width, LETTER * max(map(len, names))) + 8
    right, floor = width - 44, _ROW * len(names)

    def x(share: float) -> float:
        return left + (right - left) * min(max(share, 0), 1)

    marks: list[Mark] = []
    for tick in (0, 0.5, 1):
        marks.append(Stroke([(x(tick), 0), (x(tick), floor)], "grid"))
        marks.append(Words(x(tick), floor + 10, f"{100 * tick:.0f}", "middle", "muted"))
    for row, (name, bar) in enumerate(zip(names, chart.bars, strict=True)):
        y, low, high = _ROW * (row + 0.5), x(bar.value - bar.margin), x(bar.value + bar.margin)
        marks += [
            Words(left - 8, y, name, "end"),
            Box(left, y - 7, x(bar.value) - left, 14, "blue", 0.6),
            Stroke([(low, y), (high, y)], "ink", 2),
            Words(width - 2, y, f"{100 * bar.value:z.1f}", "end"),
        ]
    marks.append(Words(right, floor + 26, f"{chart.unit}, with 95% intervals", "end", "muted"))
    return Drawing(width, floor + 36, marks)
