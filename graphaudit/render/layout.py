"""Colours and label positions that the terminal, HTML and figures share."""

from collections.abc import Sequence
from math import hypot

from graphaudit.render.document import Point

INK, MUTED, ACCENT, GRID = "#1c2733", "#6b7785", "#c8402a", "#dfe4ea"
BLUE, PALE = "#12508f", "#f5f8fc"
COLOURS = {
    "ink": INK,
    "muted": MUTED,
    "accent": ACCENT,
    "blue": BLUE,
    "grid": GRID,
    "paper": "#fff",
}
_CHANNELS = list(zip(bytes.fromhex(PALE[1:]), bytes.fromhex(BLUE[1:]), strict=True))
_PLACES = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 0.8), (-1, 0.8), (1, -0.8), (-1, -0.8))


def heat_colours(value: float) -> tuple[str, str]:
    """A cell's background and text colour."""
    share = min(max(value, 0), 1)
    mixed = bytes([round(pale + (blue - pale) * share) for pale, blue in _CHANNELS])
    return f"#{mixed.hex()}", "#ffffff" if value > 0.55 else INK


def plane_limits(points: Sequence[Point]) -> tuple[tuple[float, float], tuple[float, float]]:
    left = min([-0.15, *(point.h_adj for point in points)]) - 0.1
    top = max([0.8, *(point.li_edge for point in points)]) + 0.06
    return (left, 1.15), (-0.09, top)


def label_places(
    points: Sequence[Point], letter: float, line: float
) -> list[tuple[Point, float, float, int]]:
    """Where each name is anchored, and whether it runs left (-1), right (1) or both ways (0).

    `letter` and `line` are a letter's width and a line's height, in the units of the axes. A
    published graph goes unnamed if its name finds no room, or would be nearer to another point.
    """
    (left, right), (bottom, top) = plane_limits(points)
    taken = [(point.h_adj, point.li_edge, letter * 0.5, line * 0.3) for point in points]

    def nearest(x: float, y: float) -> Point:
        return min(points, key=lambda p: hypot((p.h_adj - x) / letter, 2 * (p.li_edge - y) / line))

    found = []
    for point in sorted(points, key=lambda point: not point.measured):
        half = letter * len(point.name) * (0.6 if point.measured else 0.53)
        for side, up in _PLACES:
            x, y = point.h_adj + 1.2 * side * letter, point.li_edge + up * line
            box = (x + side * half, y, half, line / 2)
            inside = left < box[0] - half and box[0] + half < right and bottom < y - line / 2 < top
            clear = all(
                abs(box[0] - a) >= half + w or abs(y - b) >= box[3] + h for a, b, w, h in taken
            )
            if inside and clear and (point.measured or nearest(x, y) is point):
                break
        else:
            if not point.measured:
                continue
        taken.append(box)
        found.append((point, x, y, side))
    return found
