"""Documents for a terminal. Colour only adds to a layout that reads well without it."""

import math
import textwrap
from collections.abc import Iterator

from graphaudit.render.colours import heat_colours
from graphaudit.render.document import (
    Bars,
    Block,
    Command,
    Document,
    Grid,
    Heading,
    HeatMap,
    Histogram,
    Paragraph,
    panels,
    shown,
)
from graphaudit.render.text import inert, visible

Line = list[tuple[str, str]]  # pieces of text, each with a Rich style

_TONES = {"": "", "note": "dim", "good": "green", "warning": "yellow", "error": "red"}
_SHADES = " .:-=+*#%@"
_NAME_WIDTH, _BAR_WIDTH, _SCORE_WIDTH = 24, 40, 24


def as_text(document: Document) -> str:
    """For a file or a pipe: prose fits 80 columns, and each table row stays on one line."""
    found = lines(document, 80, fit_tables=False)
    return "".join("".join(text for text, _ in line).rstrip() + "\n" for line in found)


def lines(document: Document, width: int, *, fit_tables: bool = True) -> list[Line]:
    found: list[Line] = []
    previous: Block | None = None
    title = [Heading(document.title)] if document.title else []
    for block in [*title, *document.plain_blocks()]:
        if isinstance(block, Heading):
            new = _wrapped(block.text, width, "bold")
        elif isinstance(block, Paragraph):
            new = _wrapped(block.text, width, _TONES[block.tone])
        elif isinstance(block, Command):
            new = [[(inert(f"  {visible(block.text)}"), "bold")]]
        elif isinstance(block, Grid):
            new = list(_table(block, document.digits, width, fit_tables))
        elif isinstance(block, HeatMap):
            new = [*_wrapped(block.title, width, "bold"), *_heat_map(block, width)]
        elif isinstance(block, Histogram):
            new = [*_wrapped(block.title, width, "bold"), *_histogram(block)]
        elif isinstance(block, Bars):
            new = list(_table(_with_bars(block), document.digits, width, fit_tables))
        else:
            continue
        if previous is not None and not _belong_together(previous, block):
            found.append([])
        found += new
        previous = block
    return found


def _belong_together(previous: Block, block: Block) -> bool:
    if isinstance(previous, Paragraph) and isinstance(block, Paragraph):
        return block.tone == "note"
    follows_heading = isinstance(previous, Heading) and not isinstance(block, Heading)
    return follows_heading or isinstance(block, Command)


def _wrapped(text: str, width: int, style: str, indent: str = "") -> list[Line]:
    parts = textwrap.wrap(
        visible(text),
        min(width, 100),
        initial_indent=indent,
        break_long_words=False,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )
    return [[(inert(part), style)] for part in parts]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _table(table: Grid, digits: int, width: int, fit: bool) -> Iterator[Line]:
    """To fit, gaps narrow, then headings stack, then the table is cut into panels."""
    titles = [visible(str(title)) for title in table.header]
    rows, numeric = table.cells(digits), table.numeric()
    fit = fit and table.show_header
    stacked = [
        [title.partition("_")[0] if "_" in title else "" for title in titles],
        [title.split("_", 1)[-1] for title in titles],
    ]
    plain = [titles] if table.show_header else []
    indent = "" if table.show_header else "  "
    ways = (plain, "  "), (plain, " "), (stacked, "  "), (stacked, " "), (plain, "  ")
    for header, gap in ways:
        widths = [max(map(_width, column)) for column in zip(*header, *rows, strict=True)]
        if not fit or sum(widths) + len(gap) * (len(widths) - 1) <= width:
            break

    def line(panel: list[int], cells: list[str], style: str = "") -> Line:
        pads = ((at, " " * (widths[at] - _width(cells[at]))) for at in panel)
        text = gap.join(pad + cells[at] if numeric[at] else cells[at] + pad for at, pad in pads)
        return [(indent + inert(text.rstrip()), style)]

    for number, panel in enumerate(panels(widths, len(gap), width if fit else math.inf)):
        rule: Line = [("-" * (sum(widths[at] + len(gap) for at in panel) - len(gap)), "dim")]
        if number > 0:
            yield []
        if table.show_header:
            yield from (line(panel, cells, "bold") for cells in header)
            yield rule
        for at, row in enumerate(rows):
            if at == table.rule:
                yield rule
            yield line(panel, row)


def _heat_map(heat: HeatMap, width: int) -> Iterator[Line]:
    """Percentages where they fit, and otherwise one shaded character a cell."""
    count = len(heat.classes)
    names = [
        f"{at:>2} {visible(name)[:_NAME_WIDTH]}" if name != str(at) else f"{at:>2}"
        for at, name in enumerate(heat.classes)
    ]
    margin = max(map(_width, names)) + 3
    roomy = margin + 4 * count <= width
    if margin + count > width:
        yield from _wrapped(
            f"{count} classes do not fit here; see -o report.html.", width, "dim", "  "
        )
        return
    key = "in percent" if roomy else f"from 0 to 1 as '{_SHADES}'"
    yield from _wrapped(
        f"Rows: {heat.axes[0]}. Columns: {heat.axes[1]}. Values {key}.", width, "dim", "  "
    )
    numbers = "".join(f"{at:>3} " if roomy else str(at % 10) for at in range(count))
    yield [(" " * margin + numbers, "bold")]
    for name, row in zip(names, heat.values, strict=True):
        head = inert("  " + name + " " * (margin - 2 - _width(name)))
        yield [(head, ""), *(_heat_cell(value, roomy=roomy) for value in row)]


def _heat_cell(value: float | None, *, roomy: bool) -> tuple[str, str]:
    if value is None:
        return "  - " if roomy else " ", ""
    shade = _SHADES[min(int(value * len(_SHADES)), len(_SHADES) - 1)]
    background, ink = heat_colours(value)
    return f"{shown(value * 100, 0):>3} " if roomy else shade, f"{ink} on {background}"


def _histogram(histogram: Histogram) -> Iterator[Line]:
    most = max(*histogram.counts, 1)
    for label, count in zip(histogram.labels(), histogram.counts, strict=True):
        yield [
            (f"  {label}  {count:>{len(f'{most:,}')},}  ", ""),
            ("#" * math.ceil(_BAR_WIDTH * count / most), "blue"),
        ]


def _with_bars(chart: Bars) -> Grid:
    """Each bar is solid up to its interval, and shaded across it."""
    table, rows = chart.table(), []
    for row, bar in zip(table.rows, chart.bars, strict=True):
        ends = bar.value - bar.margin, bar.value + bar.margin
        low, high = (round(_SCORE_WIDTH * min(max(end, 0), 1)) for end in ends)
        rows.append([*row, "█" * low + "░" * (high - low)])
    return Grid([*table.header, ""], rows)
