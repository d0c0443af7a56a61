"""Graphs by homophily and LI, as marks. No name covers another, or a point."""

from collections.abc import Iterator
from math import cos, hypot, pi, sin

from graphaudit.render.document import Plane, Point
from graphaudit.render.marks import LETTER, LINE, Box, Dot, Drawing, Mark, Stroke, Words, cut_to
from graphaudit.render.text import visible

Area = tuple[float, float, float, float]  # left, top, right and bottom
_DISTANCES, _TURNS = (
    (8, 22, 38, 56, 78, 104),
    (0, 8, 4, 12, 2, 6, 10, 14, 1, 7, 9, 15, 3, 5, 11, 13),
)


def draw(plane: Plane, width: int) -> Drawing:
    points = sorted(plane.points, key=lambda point: (not point.is_own, not point.measured))
    low = min([-0.15, *(point.h_adj for point in points)]) - 0.1
    high = max([0.8, *(point.li_edge for point in points)]) + 0.06
    frame = left, top, right, bottom = 30.0, 3.0 * LINE, width - 4.0, 390.0

    def place(h_adj: float, li_edge: float) -> tuple[float, float]:
        x = left + (right - left) * (h_adj - low) / (1.08 - low)
        return x, top + (bottom - top) * (high - li_edge) / (high + 0.12)

    marks: list[Mark] = [*_legend(points), Words(0, top - 10, "label informativeness (li_edge)")]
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


def _legend(points: list[Point]) -> Iterator[Mark]:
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
