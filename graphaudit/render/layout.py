"""Colours and label positions that the terminal, HTML and figures share."""

from collections.abc import Sequence

from graphaudit.render.document import Point

INK, MUTED, ACCENT, GRID = "#1c2733", "#6b7785", "#c8402a", "#dfe4ea"
BLUE, PALE = "#12508f", "#f5f8fc"


def heat_colours(value: float) -> tuple[str, str]:
    """A cell's background and text colour."""
    pale, blue = bytes.fromhex(PALE[1:]), bytes.fromhex(BLUE[1:])
    mixed = bytes(
        round(a + (b - a) * min(max(value, 0), 1)) for a, b in zip(pale, blue, strict=True)
    )
    return f"#{mixed.hex()}", "#ffffff" if value > 0.55 else INK


def plane_limits(points: Sequence[Point]) -> tuple[tuple[float, float], tuple[float, float]]:
    left = min([-0.15, *(point.h_adj for point in points)]) - 0.1
    top = max([0.8, *(point.li_edge for point in points)]) + 0.06
    return (left, 1.15), (-0.09, top)


def label_places(
    points: Sequence[Point], letter: float, line: float
) -> list[tuple[Point, float, float]]:
    """The centre of each name that finds room beside its point. Measured graphs always do.

    `letter` and `line` are a letter's width and a line's height, in the units of the axes.
    """
    (left, right), (bottom, top) = plane_limits(points)
    taken = [(point.h_adj, point.li_edge, letter * 0.6, line * 0.3) for point in points]
    found = []
    for point in sorted(points, key=lambda point: not point.measured):
        half = letter * len(point.name) * (0.58 if point.measured else 0.5), line / 2
        beside = half[0] + 1.1 * letter
        offsets = [(beside, 0.0), (-beside, 0.0), (0.0, line), (0.0, -line)]
        offsets += [(x * beside, y * line * 0.85) for y in (1, -1) for x in (1, -1)]
        free = [
            (x, y)
            for x, y in ((point.h_adj + dx, point.li_edge + dy) for dx, dy in offsets)
            if left < x - half[0] and x + half[0] < right and bottom < y - half[1] and y < top
            if all(abs(x - a) >= half[0] + w or abs(y - b) >= half[1] + h for a, b, w, h in taken)
        ]
        if free or point.measured:
            x, y = free[0] if free else (point.h_adj, point.li_edge + line)
            taken.append((x, y, *half))
            found.append((point, x, y))
    return found
