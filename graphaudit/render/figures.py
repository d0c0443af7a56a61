"""A document's pictures as paper-ready PDF and PNG files."""

import warnings
from pathlib import Path
from typing import Any

from graphaudit import storage
from graphaudit.errors import import_extra
from graphaudit.render import charts
from graphaudit.render.colours import COLOURS
from graphaudit.render.document import Document, Picture
from graphaudit.render.marks import Box, Dot, Drawing, Stroke
from graphaudit.render.text import visible

# TrueType fonts, which publishers ask for; and a $ in a name is only a $.
_SETTINGS = {"font.size": 8, "pdf.fonttype": 42, "text.parse_math": False, "text.usetex": False}


def require_matplotlib() -> Any:
    return import_extra("matplotlib", "figures", "Drawing figures")


def write_figures(document: Document, folder: Path) -> list[Path]:
    matplotlib = require_matplotlib()
    from matplotlib.figure import Figure

    written = []
    for picture in (block for block in document.blocks if isinstance(block, Picture)):
        with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings(action="ignore"):
            figure = Figure()
            axes = figure.add_subplot()
            _draw(axes, charts.draw(picture, 560))
            axes.set_title(visible(picture.title), loc="left")
            for kind in ("pdf", "png"):
                written.append(folder / f"{picture.name}.{kind}")
                with storage.replacing(written[-1]) as temporary:
                    figure.savefig(temporary, format=kind, dpi=200, bbox_inches="tight")
    return written


def _draw(axes: Any, drawing: Drawing) -> None:
    """A pixel is two thirds of a point, which makes the charts' type 8 points."""
    from matplotlib.patches import Circle, Rectangle

    axes.figure.set_size_inches(drawing.width / 108, drawing.height / 108)
    axes.set(position=(0, 0, 1, 1), xlim=(0, drawing.width), ylim=(drawing.height, 0))
    axes.set_axis_off()
    for order, mark in enumerate(drawing.marks):
        look: dict[str, Any] = {"color": COLOURS[mark.colour], "zorder": order}
        if isinstance(mark, Box):
            size = mark.width, mark.height
            axes.add_patch(Rectangle((mark.x, mark.y), *size, alpha=mark.opacity, lw=0, **look))
        elif isinstance(mark, Stroke):
            dashes = [length / mark.width for length in mark.dashes]
            axes.plot(*zip(*mark.points, strict=True), lw=mark.width / 1.5, dashes=dashes, **look)
        elif isinstance(mark, Dot):
            axes.add_patch(Circle((mark.x, mark.y), mark.radius, alpha=mark.opacity, lw=0, **look))
        else:
            side = {"start": "left", "middle": "center", "end": "right"}[mark.anchor]
            weight = "bold" if mark.bold else "normal"
            axes.text(mark.x, mark.y, mark.text, ha=side, va="center", weight=weight, **look)
