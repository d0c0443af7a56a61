"""Save a document's charts as PDF and PNG files for a paper."""

import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

from graphaudit import storage
from graphaudit.errors import import_extra
from graphaudit.render import charts
from graphaudit.render.colours import COLOURS
from graphaudit.render.document import Chart, Document
from graphaudit.render.marks import Box, Dot, Drawing, Stroke
from graphaudit.render.text import visible

# Embed TrueType fonts, which publishers ask for, and never parse a $ in a name as maths.
_SETTINGS = {"font.size": 8, "pdf.fonttype": 42, "text.parse_math": False, "text.usetex": False}
_CHART_WIDTH = 560  # in pixels, which is 5.2 inches
_PIXELS_PER_POINT = 1.5  # so that the charts' 12-pixel text is 8 points
_PIXELS_PER_INCH = 72 * _PIXELS_PER_POINT


def require_matplotlib() -> ModuleType:
    """Import matplotlib, or raise an error that names the extra to install."""
    return import_extra("matplotlib", "figures", "Drawing figures")


def write_figures(document: Document, folder: Path) -> list[Path]:
    """Write each of the document's charts into the folder, and return the files' paths."""
    matplotlib = require_matplotlib()
    from matplotlib.figure import Figure

    written = []
    for chart in (block for block in document.blocks if isinstance(block, Chart)):
        with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings(action="ignore"):
            figure = Figure()
            axes = figure.add_subplot()
            _draw(axes, charts.draw(chart, _CHART_WIDTH))
            axes.set_title(visible(chart.title), loc="left")
            for suffix in ("pdf", "png"):
                written.append(folder / f"{chart.name}.{suffix}")
                with storage.replacing(written[-1]) as temporary:
                    figure.savefig(temporary, format=suffix, dpi=200, bbox_inches="tight")
    return written


def _draw(axes: Any, drawing: Drawing) -> None:
    """Draw a chart's marks on matplotlib axes that fill the figure."""
    from matplotlib.patches import Circle, Rectangle

    axes.figure.set_size_inches(drawing.width / _PIXELS_PER_INCH, drawing.height / _PIXELS_PER_INCH)
    axes.set(position=(0, 0, 1, 1), xlim=(0, drawing.width), ylim=(drawing.height, 0))
    axes.set_axis_off()
    for order, mark in enumerate(drawing.marks):
        style: dict[str, Any] = {"color": COLOURS[mark.colour], "zorder": order}
        if isinstance(mark, Box):
            size = mark.width, mark.height
            axes.add_patch(Rectangle((mark.x, mark.y), *size, alpha=mark.opacity, lw=0, **style))
        elif isinstance(mark, Stroke):
            dashes = [length / mark.width for length in mark.dashes]
            axes.plot(
                *zip(*mark.points, strict=True),
                lw=mark.width / _PIXELS_PER_POINT,
                dashes=dashes,
                **style,
            )
        elif isinstance(mark, Dot):
            axes.add_patch(Circle((mark.x, mark.y), mark.radius, alpha=mark.opacity, lw=0, **style))
        else:
            alignment = {"start": "left", "middle": "center", "end": "right"}[mark.anchor]
            weight = "bold" if mark.bold else "normal"
            axes.text(mark.x, mark.y, mark.text, ha=alignment, va="center", weight=weight, **style)
