"""Pieces that several reports show."""

from collections.abc import Mapping
from typing import Any

from graphaudit.measures.catalogue import FIGURES
from graphaudit.model.graph import Origin
from graphaudit.render.document import Block, Grid, Label, Paragraph
from graphaudit.reports.base import Failures

NAME = Label("name", "Dataset")


def label(key: str) -> Label:
    return Label(key, FIGURES[key].latex)


def figure_table(values: Mapping[str, Any], undefined: Mapping[str, str]) -> Grid:
    rows = [
        [key, value, f"undefined: {undefined[key]}" if value is None else FIGURES[key].meaning]
        for key, value in values.items()
    ]
    return Grid(["key", "value", "meaning"], rows, show_header=False)


def origin_notes(origin: Origin) -> list[str]:
    if origin.benchmark or not origin.columns:
        return list(origin.notes)
    columns = ", ".join(f"{role} = {title}" for role, title in origin.columns.items())
    return [f"Columns used: {columns}.", *origin.notes]


def failure_notes(failures: Failures) -> list[Block]:
    return [Paragraph(f"{name} is left out: {error.message}", "error") for name, error in failures]
