"""Render a document as one self-contained HTML page, with no scripts and nothing fetched.

The markup is in `templates/`, one file for each type of block. Every value that a template
prints has its control characters escaped by `visible`, and is then HTML-escaped.
"""

from functools import cache

import jinja2

from graphaudit.render import charts
from graphaudit.render.colours import COLOURS
from graphaudit.render.document import (
    Answer,
    Block,
    Command,
    Document,
    Heading,
    Paragraph,
    TableBlock,
)
from graphaudit.render.text import visible

_TEMPLATES = {
    Heading: "heading.html",
    Paragraph: "paragraph.html",
    Command: "command.html",
    Answer: "answer.html",
    TableBlock: "table.html",
}
_CHART_WIDTHS = {"wide": 640, "narrow": 350}  # in pixels, by CSS class: for desktops and phones


def as_fragment(document: Document) -> str:
    """Return the document as a styled <div>, for display in a notebook."""
    return _environment().get_template("fragment.html").render(document=document)


def as_page(document: Document) -> str:
    """Return the document as a complete HTML page."""
    return _environment().get_template("page.html").render(document=document)


@cache
def _environment() -> jinja2.Environment:
    """Return the Jinja environment, with the helpers that the templates call."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("graphaudit.render"),
        autoescape=True,
        finalize=lambda value: visible(str(value)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(COLOURS=COLOURS, template_of=_template_of)
    environment.globals["drawings"] = lambda chart: [
        (size, charts.draw(chart, width)) for size, width in _CHART_WIDTHS.items()
    ]
    environment.tests["instance_of"] = lambda mark, name: type(mark).__name__ == name
    return environment


def _template_of(block: Block) -> str:
    return _TEMPLATES.get(type(block), "chart.html")
