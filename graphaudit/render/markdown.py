"""Documents as GitHub-flavoured Markdown."""

import re

from graphaudit.render.document import (
    Bars,
    Command,
    Document,
    Grid,
    Heading,
    HeatMap,
    Histogram,
    Paragraph,
)
from graphaudit.render.text import visible


def _escaped(text: str) -> str:
    """Underscores inside a word are harmless, so h_adj stays readable."""
    text = re.sub(r"[\\`*\[\]<>|~$&@]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", visible(text))
    return re.sub(r"^(#|[-+] )", r"\\\1", text).replace("://", ":\\/\\/")


def as_markdown(document: Document) -> str:
    parts = [f"## {_escaped(document.title)}"] if document.title else []
    for block in document.plain_blocks():
        if isinstance(block, Heading):
            parts.append(f"### {_escaped(block.text)}")
        elif isinstance(block, Paragraph):
            parts.append(_escaped(block.text))
        elif isinstance(block, Command):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            parts.append("\n".join([fence, *map(visible, block.text.splitlines()), fence]))
        elif isinstance(block, Grid):
            parts.append(_table(block, document.digits))
        elif isinstance(block, Bars):
            parts.append(_table(block.table(), document.digits))
        elif isinstance(block, HeatMap | Histogram):
            parts += [f"### {_escaped(block.title)}", _table(block.table(), document.digits)]
    return "\n\n".join(parts) + "\n"


def _table(table: Grid, digits: int) -> str:
    header, *rows = (
        [_escaped(str(c)) for c in row] for row in [table.header, *table.cells(digits)]
    )
    rule = ["---:" if right else ":---" for right in table.numeric()]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *rows])
