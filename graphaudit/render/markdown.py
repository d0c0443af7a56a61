"""Render a document as GitHub-flavoured Markdown."""

import re

from graphaudit.render.document import (
    BarChart,
    Command,
    Document,
    Heading,
    HeatMap,
    Histogram,
    Paragraph,
    TableBlock,
)
from graphaudit.render.text import visible


def _escape(text: str) -> str:
    """Escape Markdown's syntax. Underscores inside a word are harmless, so h_adj is kept."""
    text = re.sub(r"[\\`*\[\]<>|~$&@]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", visible(text))
    return re.sub(r"^(#|[-+] )", r"\\\1", text).replace("://", ":\\/\\/")


def as_markdown(document: Document) -> str:
    """Return the document as Markdown. Charts become tables, or are left out if they have none."""
    parts = [f"## {_escape(document.title)}"] if document.title else []
    for block in document.flat_blocks():
        if isinstance(block, Heading):
            parts.append(f"### {_escape(block.text)}")
        elif isinstance(block, Paragraph):
            parts.append(_escape(block.text))
        elif isinstance(block, Command):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            parts.append("\n".join([fence, *map(visible, block.text.splitlines()), fence]))
        elif isinstance(block, TableBlock):
            parts.append(_table(block, document.digits))
        elif isinstance(block, BarChart):
            parts.append(_table(block.table(), document.digits))
        elif isinstance(block, HeatMap | Histogram):
            parts += [f"### {_escape(block.title)}", _table(block.table(), document.digits)]
    return "\n\n".join(parts) + "\n"


def _table(table: TableBlock, digits: int) -> str:
    """Return a Markdown table, with its numeric columns aligned to the right."""
    header, *rows = (
        [_escape(str(cell)) for cell in row] for row in [table.header, *table.cells(digits)]
    )
    alignments = ["---:" if is_numeric else ":---" for is_numeric in table.numeric()]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, alignments, *rows])
