"""The options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from graphaudit.errors import UsageError


def complete_source(incomplete: str) -> list[str]:
    from graphaudit.sources.registry import names

    return [name for name in names() if name.startswith(incomplete.lower())]


def option(kind: Any, help: str, *names: str, metavar: str | None = None, **more: Any) -> Any:
    return Annotated[
        kind, typer.Option(*names, help=help, metavar=metavar, show_default=False, **more)
    ]


def _text(help: str, metavar: str) -> tuple[Any, None]:
    return option(str | None, help, metavar=metavar), None


def _flag(name: str, help: str) -> tuple[Any, None]:
    """None when absent, so that a card's value stands."""
    return option(bool | None, help, name), None


_SOURCE = {"autocompletion": complete_source, "show_default": False}
Source = Annotated[
    str,
    typer.Argument(metavar="SOURCE", help="A benchmark, file, glob, folder or card.", **_SOURCE),
]
Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[SOURCE...]", help="Benchmarks, files, globs, folders or cards.", **_SOURCE
    ),
]
Suite = Annotated[
    str | None, typer.Option(metavar="NAME", help="Add a suite: table1, directed or heterophilous.")
]
AsPublished = Annotated[
    bool,
    typer.Option(
        "--as-published", help="Use the 2022 table's conventions, such as isolated nodes scoring 0."
    ),
]
Verify = Annotated[
    bool, typer.Option("--verify", help="Compare with published figures; exit 1 on a difference.")
]

Group = dict[str, tuple[Any, Any]]  # each option's annotation and default

READING: Group = {
    "labels": _text("The label file, where SOURCE has only edges.", "FILE"),
    "source_col": _text("The edges' source column: a name, or a position from 1.", "COL"),
    "target_col": _text("The edges' target column.", "COL"),
    "weight_col": _text("Weight the edges by this column.", "COL"),
    "id_col": _text("The label file's id column; none if row i is node i.", "COL"),
    "label_col": _text("The label column, array or attribute.", "COL"),
    "missing": (
        option(
            list[str] | None,
            "A value that means no label (repeatable); none makes every value a class.",
            metavar="VALUE",
        ),
        None,
    ),
    "header": _text("Which files have a header: both, edges, labels or none.", "WHICH"),
    "label_type": _text("Read the labels as classes or as a quantity.", "TYPE"),
    "label_case": _text("keep or fold labels that differ in letter case.", "HOW"),
    "bins": (option(int | None, "Cut a numeric label into K quantile classes.", metavar="K"), None),
    "exact_ids": _flag("--exact-ids", "Take ids as written, however badly the files match."),
    "literal_quotes": _flag("--literal-quotes", "Quotes in text files are ordinary characters."),
    "features": _text("Node features: a table joined by id, or a matrix by label row.", "FILE"),
    "splits": _text("Splits: a table joined by id, or masks by label row.", "FILE"),
    "name": _text("The graph's name in the report.", "NAME"),
    "offline": _flag("--offline", "Never use the network."),
}
ENGINE: Group = {
    "engine": _text("auto (default), memory, duckdb or spark.", "NAME"),
    "memory_limit": _text("Such as 2GB. Default: 80% of the free memory.", "SIZE"),
    "master": _text("The Spark master, if no session is active.", "URL"),
}
OUTPUT: Group = {
    "format": _text(
        "text, csv, json, markdown, latex or html; for check also junit or github.", "NAME"
    ),
    "output": (
        option(
            Path | None,
            "Write to this file; its suffix gives the format.",
            "--output",
            "-o",
            metavar="FILE",
        ),
        None,
    ),
    "digits": (
        option(
            int | None, "Decimal places. CSV and JSON keep them all.", metavar="N", min=0, max=17
        ),
        None,
    ),
}
FIGURES: Group = {
    "figures": (
        option(Path | None, "Draw figures as PDF and PNG into this folder.", metavar="DIR"),
        None,
    )
}


def is_one_source(sources: list[str] | None, suite: str | None) -> bool:
    if not sources and not suite:
        raise UsageError("No graph was named.", "give a SOURCE, such as cora, or a --suite")
    return not suite and len(sources or ()) == 1


def shared(**groups: Group) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add groups of options to a command, which gets each group as one dict argument."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            grouped = {
                name: {key: given.pop(key) for key in group} for name, group in groups.items()
            }
            command(**given, **grouped)

        own = [p for name, p in inspect.signature(command).parameters.items() if name not in groups]
        added = [
            inspect.Parameter(
                key, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default
            )
            for group in groups.values()
            for key, (annotation, default) in group.items()
        ]
        run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
        return run

    return decorate
