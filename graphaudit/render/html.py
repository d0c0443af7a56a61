"""Documents as one self-contained page: no script, and nothing fetched.

The markup is in `templates/`, one file for each kind of block. Every value that a template
prints is made visible and then escaped.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import jinja2

from graphaudit.render import charts, layout
from graphaudit.render.document import (
    Bars,
    Block,
    Document,
    Grid,
    Heading,
    HeatMap,
    Histogram,
    Lines,
    Paragraph,
    Plane,
    Point,
    shown,
)
from graphaudit.render.text import visible

_TEMPLATES = {
    Heading: "heading.html",
    Paragraph: "paragraph.html",
    Grid: "table.html",
    HeatMap: "heat_map.html",
    Histogram: "histogram.html",
    Plane: "plane.html",
    Bars: "chart.html",
    Lines: "chart.html",
}


def as_fragment(document: Document) -> str:
    return _environment().get_template("fragment.html").render(document=document)


def as_page(document: Document) -> str:
    return _environment().get_template("page.html").render(document=document)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("graphaudit.render"),
        autoescape=True,
        finalize=lambda value: visible(str(value)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        layout=layout, template_of=_template_of, heat_cells=_heat_cells, Canvas=_Canvas
    )
    environment.globals["drawings"] = lambda chart: [
        (size, charts.draw(chart, width)) for size, width in (("wide", 640), ("narrow", 350))
    ]
    environment.tests["kind"] = lambda mark, name: type(mark).__name__ == name
    return environment


def _template_of(block: Block) -> str:
    return _TEMPLATES[type(block)]


def _heat_cells(values: Sequence[float | None], digits: int) -> Iterator[tuple[str, str, str]]:
    """Each cell's text, background and text colour."""
    for value in values:
        yield shown(value, digits), *layout.heat_colours(value or 0)


class _Canvas:
    """Where the values of a plane fall, in pixels from the top left."""

    width, height, margin = 720, 440, 50
    ticks = tuple(step / 5 for step in range(-5, 6))
    _LETTER_WIDTH, _LINE_HEIGHT = 6, 13

    def __init__(self, plane: Plane) -> None:
        self._points = plane.points
        (self.left, self.right), (self.bottom, self.top) = layout.plane_limits(plane.points)
        self._per_x = (self.width - self.margin) / (self.right - self.left)
        self._per_y = (self.height - self.margin) / (self.top - self.bottom)

    def x(self, h_adj: float) -> int:
        return round(self.margin + (h_adj - self.left) * self._per_x)

    def y(self, li_edge: float) -> int:
        return round((self.top - li_edge) * self._per_y)

    def label_places(self) -> list[tuple[Point, float, float, int]]:
        letter, line = self._LETTER_WIDTH / self._per_x, self._LINE_HEIGHT / self._per_y
        return layout.label_places(self._points, letter, line)
