"""A document's pictures as paper-ready PDF and PNG files."""

import warnings
from pathlib import Path
from typing import Any

from graphaudit import storage
from graphaudit.errors import import_extra
from graphaudit.render import charts, layout
from graphaudit.render.document import Chart, Document, HeatMap, Histogram, Picture, Plane
from graphaudit.render.marks import Box, Dot, Drawing, Stroke
from graphaudit.render.text import visible

# TrueType fonts, which publishers ask for; and a $ in a name is only a $.
_SETTINGS = {"font.size": 8, "pdf.fonttype": 42, "text.parse_math": False, "text.usetex": False}
_NUMBERED_CLASSES, _NAMED_CLASSES = 12, 50
_ALIGNMENTS = {-1: "right", 0: "center", 1: "left"}  # by the side to which a name runs


def require_matplotlib() -> Any:
    return import_extra("matplotlib", "figures", "Drawing figures")


def write_figures(document: Document, folder: Path) -> list[Path]:
    matplotlib = require_matplotlib()
    from matplotlib.figure import Figure

    written = []
    for picture in (block for block in document.blocks if isinstance(block, Picture)):
        with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings(action="ignore"):
            figure = Figure(layout="constrained")
            axes = figure.add_subplot()
            if isinstance(picture, HeatMap):
                _heat_map(axes, picture)
            elif isinstance(picture, Histogram):
                _histogram(axes, picture)
            elif isinstance(picture, Chart):
                _draw(axes, charts.draw(picture, 560))
                axes.set_title(visible(picture.title), loc="left")
            else:
                _plane(axes, picture)
            for kind in ("pdf", "png"):
                written.append(folder / f"{picture.name}.{kind}")
                with storage.replacing(written[-1]) as temporary:
                    figure.savefig(temporary, format=kind, dpi=200, bbox_inches="tight")
    return written


def _draw(axes: Any, drawing: Drawing) -> None:
    """A pixel is two thirds of a point, which makes the charts' type 8 points."""
    from matplotlib.patches import Circle, Rectangle

    axes.figure.set_layout_engine("none")
    axes.figure.set_size_inches(drawing.width / 108, drawing.height / 108)
    axes.set(position=(0, 0, 1, 1), xlim=(0, drawing.width), ylim=(drawing.height, 0))
    axes.set_axis_off()
    for order, mark in enumerate(drawing.marks):
        look: dict[str, Any] = {"color": layout.COLOURS[mark.colour], "zorder": order}
        if isinstance(mark, Box):
            size = mark.width, mark.height
            axes.add_patch(Rectangle((mark.x, mark.y), *size, alpha=mark.opacity, lw=0, **look))
        elif isinstance(mark, Stroke):
            dashes = [length / mark.width for length in mark.dashes]
            axes.plot(*zip(*mark.points, strict=True), lw=mark.width / 1.5, dashes=dashes, **look)
        elif isinstance(mark, Dot):
            axes.add_patch(Circle((mark.x, mark.y), mark.radius, lw=0, **look))
        else:
            side = {"start": "left", "middle": "center", "end": "right"}[mark.anchor]
            weight = "bold" if mark.bold else "normal"
            axes.text(mark.x, mark.y, mark.text, ha=side, va="center", weight=weight, **look)


def _heat_map(axes: Any, heat: HeatMap) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    count = len(heat.classes)
    axes.figure.set_size_inches(*((4.8, 4.2) if count <= 20 else (7, 6.2)))
    values = [[float("nan") if value is None else value for value in row] for row in heat.values]
    colours = LinearSegmentedColormap.from_list("heat", [layout.PALE, layout.BLUE])
    axes.figure.colorbar(axes.imshow(values, cmap=colours, vmin=0, vmax=1), shrink=0.7)
    axes.set(ylabel=heat.axes[0], xlabel=heat.axes[1])
    if count <= _NAMED_CLASSES:
        names = [visible(name)[:30] for name in heat.classes]
        slanted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        size = 8 if count <= 20 else 6
        axes.set_xticks(
            range(count), names, size=size, **(slanted if max(map(len, names)) > 2 else {})
        )
        axes.set_yticks(range(count), names, size=size)
    for row, cells in enumerate(heat.values if count <= _NUMBERED_CLASSES else ()):
        for column, value in enumerate(cells):
            if value is not None:
                ink = layout.heat_colours(value)[1]
                axes.text(column, row, f"{value:.2f}", ha="center", va="center", color=ink, size=7)


def _histogram(axes: Any, histogram: Histogram) -> None:
    bins = len(histogram.counts)
    axes.figure.set_size_inches(3.4, 2.3)
    axes.bar(
        [(at + 0.5) / bins for at in range(bins)], histogram.counts, 0.92 / bins, color=layout.BLUE
    )
    axes.set(xlim=(0, 1), xlabel="share of neighbours in the node's class", ylabel="nodes")
    axes.spines[["top", "right"]].set_visible(False)


def _plane(axes: Any, plane: Plane) -> None:
    horizontal, vertical = layout.plane_limits(plane.points)
    axes.figure.set_size_inches(5.5, 3.6)
    axes.set(
        xlim=horizontal, ylim=vertical, xlabel="adjusted homophily", ylabel="label informativeness"
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color=layout.GRID, linewidth=0.5)
    axes.set_axisbelow(True)
    looks = {
        False: (10, layout.MUTED, "published (Platonov et al.)"),
        True: (30, layout.ACCENT, "measured"),
    }
    for measured, (size, colour, label) in looks.items():
        if chosen := [(p.h_adj, p.li_edge) for p in plane.points if p.measured == measured]:
            axes.scatter(*zip(*chosen, strict=True), s=size, color=colour, label=label)
    letter, line = (horizontal[1] - horizontal[0]) / 100, (vertical[1] - vertical[0]) / 30
    for point, x, y, side in layout.label_places(plane.points, letter, line):
        look = {"color": looks[point.measured][1], "weight": "bold" if point.measured else "normal"}
        axes.text(
            x,
            y,
            visible(point.name),
            ha=_ALIGNMENTS[side],
            va="center",
            size=6.5,
            **look,
        )
    axes.legend(loc="lower right", framealpha=1, edgecolor=layout.GRID)
