"""Render a document for a terminal. The layout also reads well without colour."""

import math
import textwrap
from collections.abc import Iterator

from graphaudit.render.colours import heat_colours
from graphaudit.render.document import (
    BarChart,
    Block,
    Command,
    Document,
    Heading,
    HeatMap,
    Histogram,
    Paragraph,
    TableBlock,
    format_cell,
    split_columns,
)
from graphaudit.render.text import escape_ci_commands, visible

Line = list[tuple[str, str]]  # pieces of text, each with a Rich style

_STYLE_BY_TONE = {
    "": "",
    "info": "",
    "note": "dim",
    "good": "green",
    "warning": "yellow",
    "error": "red",
}
_SHADES = " .:-=+*#%@"
# Widths in characters.
_PLAIN_WIDTH = 80  # of prose in a file or a pipe
_MAX_PROSE_WIDTH = 100  # of prose in a wide terminal
_NAME_WIDTH = 24  # of a class name in a heat map
_BAR_WIDTH = 40  # of a histogram's longest bar
_SCORE_WIDTH = 24  # of the bar for a score of 1


def as_text(document: Document) -> str:
    """Return plain text for a file or a pipe. Prose is wrapped, and table rows are not."""
    styled_lines = lines(document, _PLAIN_WIDTH, fit_tables=False)
    return "".join("".join(text for text, _ in line).rstrip() + "\n" for line in styled_lines)


def lines(document: Document, width: int, *, fit_tables: bool = True) -> list[Line]:
    """Return the document as styled lines of at most `width` columns, where it can be wrapped."""
    output: list[Line] = []
    previous: Block | None = None
    title = [Heading(document.title)] if document.title else []
    for block in [*title, *document.flat_blocks()]:
        if isinstance(block, Heading):
            block_lines = _wrap(block.text, width, "bold")
        elif isinstance(block, Paragraph):
            block_lines = _wrap(block.text, width, _STYLE_BY_TONE[block.tone])
        elif isinstance(block, Command):
            block_lines = [[(escape_ci_commands(f"  {visible(block.text)}"), "bold")]]
        elif isinstance(block, TableBlock):
            block_lines = list(_table(block, document.digits, width, fit_tables))
        elif isinstance(block, HeatMap):
            block_lines = [*_wrap(block.title, width, "bold"), *_heat_map(block, width)]
        elif isinstance(block, Histogram):
            block_lines = [*_wrap(block.title, width, "bold"), *_histogram(block)]
        elif isinstance(block, BarChart):
            block_lines = list(_table(_bar_table(block), document.digits, width, fit_tables))
        else:
            continue
        if previous is not None and not _belong_together(previous, block):
            output.append([])
        output += block_lines
        previous = block
    return output


def _belong_together(previous: Block, block: Block) -> bool:
    """Return whether two consecutive blocks have no blank line between them."""
    if isinstance(previous, Paragraph) and isinstance(block, Paragraph):
        return block.tone == "note" or previous.tone == block.tone == "info"
    follows_heading = isinstance(previous, Heading) and not isinstance(block, Heading)
    return follows_heading or isinstance(block, Command)


def _wrap(text: str, width: int, style: str, indent: str = "") -> list[Line]:
    """Wrap a text into escaped lines of one style, never breaking a word."""
    parts = textwrap.wrap(
        visible(text),
        min(width, _MAX_PROSE_WIDTH),
        initial_indent=indent,
        break_long_words=False,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )
    return [[(escape_ci_commands(part), style)] for part in parts]


def _display_width(text: str) -> int:
    """Return the number of terminal columns that a text takes up."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _table(table: TableBlock, digits: int, width: int, fit: bool) -> Iterator[Line]:
    """Yield a table's lines.

    To fit the width, it first narrows the gaps, then breaks column names over two lines, and
    finally splits the table into panels.
    """
    names = [visible(str(name)) for name in table.header]
    rows, numeric = table.cells(digits), table.numeric()
    fit = fit and table.show_header
    stacked = [
        [name.partition("_")[0] if "_" in name else "" for name in names],
        [name.split("_", 1)[-1] for name in names],
    ]
    plain = [names] if table.show_header else []
    indent = "" if table.show_header else "  "
    layouts = (plain, "  "), (plain, " "), (stacked, "  "), (stacked, " "), (plain, "  ")
    for header, gap in layouts:
        widths = [max(map(_display_width, column)) for column in zip(*header, *rows, strict=True)]
        if not fit or sum(widths) + len(gap) * (len(widths) - 1) <= width:
            break

    def format_row(panel: list[int], cells: list[str], style: str = "") -> Line:
        pads = (
            (column, " " * (widths[column] - _display_width(cells[column]))) for column in panel
        )
        text = gap.join(
            pad + cells[column] if numeric[column] else cells[column] + pad for column, pad in pads
        )
        return [(indent + escape_ci_commands(text.rstrip()), style)]

    panels = split_columns(widths, len(gap), width if fit else math.inf)
    for panel_index, panel in enumerate(panels):
        rule: Line = [
            ("-" * (sum(widths[column] + len(gap) for column in panel) - len(gap)), "dim")
        ]
        if panel_index > 0:
            yield []
        if table.show_header:
            yield from (format_row(panel, cells, "bold") for cells in header)
            yield rule
        for row_index, row in enumerate(rows):
            if row_index == table.rule:
                yield rule
            yield format_row(panel, row)


def _heat_map(chart: HeatMap, width: int) -> Iterator[Line]:
    """Yield a heat map's lines, with percentages if they fit and otherwise shaded characters."""
    count = len(chart.classes)
    names = [
        f"{index:>2} {visible(name)[:_NAME_WIDTH]}" if name != str(index) else f"{index:>2}"
        for index, name in enumerate(chart.classes)
    ]
    margin = max(map(_display_width, names)) + 3
    as_percent = margin + 4 * count <= width
    if margin + count > width:
        yield from _wrap(
            f"{count} classes do not fit here; see -o report.html.", width, "dim", "  "
        )
        return
    legend = "in percent" if as_percent else f"from 0 to 1 as '{_SHADES}'"
    yield from _wrap(
        f"Rows: {chart.axes[0]}. Columns: {chart.axes[1]}. Values {legend}.", width, "dim", "  "
    )
    numbers = "".join(f"{index:>3} " if as_percent else str(index % 10) for index in range(count))
    yield [(" " * margin + numbers, "bold")]
    for name, row in zip(names, chart.values, strict=True):
        row_label = escape_ci_commands("  " + name + " " * (margin - 2 - _display_width(name)))
        yield [(row_label, ""), *(_heat_cell(value, as_percent=as_percent) for value in row)]


def _heat_cell(value: float | None, *, as_percent: bool) -> tuple[str, str]:
    """Return the text and style of one cell of a heat map."""
    if value is None:
        return "  - " if as_percent else " ", ""
    shade = _SHADES[min(int(value * len(_SHADES)), len(_SHADES) - 1)]
    background, ink = heat_colours(value)
    return f"{format_cell(value * 100, 0):>3} " if as_percent else shade, f"{ink} on {background}"


def _histogram(histogram: Histogram) -> Iterator[Line]:
    """Yield one line for each bin, with its range, count and bar."""
    highest = max(*histogram.counts, 1)
    for label, count in zip(histogram.labels(), histogram.counts, strict=True):
        yield [
            (f"  {label}  {count:>{len(f'{highest:,}')},}  ", ""),
            ("#" * math.ceil(_BAR_WIDTH * count / highest), "blue"),
        ]


def _bar_table(chart: BarChart) -> TableBlock:
    """Return a bar chart as a table. A bar is solid up to its interval, and shaded across it."""
    table, rows = chart.table(), []
    for row, bar in zip(table.rows, chart.bars, strict=True):
        bounds = bar.value - bar.margin, bar.value + bar.margin
        low, high = (round(_SCORE_WIDTH * min(max(bound, 0), 1)) for bound in bounds)
        rows.append([*row, "█" * low + "░" * (high - low)])
    return TableBlock([*table.header, ""], rows)
