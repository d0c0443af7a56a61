"""Pieces that several reports show."""

from collections.abc import Mapping
from typing import Any

from graphaudit.errors import listed
from graphaudit.measures.catalogue import FIGURES
from graphaudit.model.graph import Origin
from graphaudit.privacy import Private, public_path
from graphaudit.render.document import Block, Grid, Label, Paragraph
from graphaudit.reports.base import Failures
from graphaudit.reports.row_notes import row_notes, row_records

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
    if origin.benchmark:
        return [*origin.notes, *row_notes(origin.row_accounts)]
    files = {**origin.files, **{name: keys["edges"] for name, keys in origin.relations.items()}}
    notes: list[str] = []
    if files:
        public = {role: public_path(path) for role, path in files.items()}
        notes.append(Private(_by_role("Files used", files), _by_role("Files used", public)))
    if origin.columns:
        notes.append(_by_role("Columns used", origin.columns))
    if origin.passed_over:
        notes.append(f"Passed over: {listed(origin.passed_over, 12)}.")
    return [*notes, *origin.notes, *row_notes(origin.row_accounts)]


def _by_role(heading: str, names: Mapping[str, str]) -> str:
    return f"{heading}: {', '.join(f'{role} = {name}' for role, name in names.items())}."


def origin_keys(origin: Origin) -> dict[str, Any]:
    """What JSON says of how a graph was read."""
    return {
        "files": {} if origin.benchmark else dict(origin.files),
        "relation": origin.relation,
        "passed_over": list(origin.passed_over),
        "columns": dict(origin.columns),
        "input_rows": row_records(origin.row_accounts),
    }


def failure_notes(failures: Failures) -> list[Block]:
    return [
        Paragraph(Private(f"{name} is left out: {error.message}", f"{name} is left out."), "error")
        for name, error in failures
    ]
