"""The arguments and options that several commands share."""

from collections.abc import Sequence
from typing import Any

import click

from graphaudit.cli.completion import complete_source
from graphaudit.cli.declare import Argument, Option
from graphaudit.errors import UsageError
from graphaudit.options.declared import ABOUT, KINDS, Purpose
from graphaudit.options.validation import choices, plain_type

_PATH_AS_TYPED = click.Path(readable=False)  # a URI or a glob must stay text


def shared(key: str) -> Option:
    """The flag of one of `Options`. It is None when absent, so that a card's value stands."""
    about, kind = ABOUT[key], plain_type(KINDS[key])
    flag, help = "--" + key.replace("_", "-"), about.help
    more: dict[str, Any] = {"default": None}
    if about.opposite:
        flag += f"/--{about.opposite}"
    if words := choices(KINDS[key]):
        help += f" One of {', '.join(map(str, words))}."
    if about.repeatable:
        more |= {"multiple": True, "callback": lambda context, option, values: values or None}
    if about.metavar == "FILE":
        more["type"] = _PATH_AS_TYPED
    elif kind is not bool:
        more["type"] = kind if kind in (int, float) else str
    return Option(flag, about.metavar, help, heading=about.purpose.value, **more)


def _shared_for(purpose: Purpose) -> list[Option]:
    return [shared(key) for key, about in ABOUT.items() if about.purpose is purpose]


def source_argument(name: str, metavar: str, about: str, **more: Any) -> Argument:
    return Argument(name, metavar, about, shell_complete=complete_source, **more)


SOURCE = source_argument("source", "SOURCE", "A benchmark, file, glob, folder or card.")
SOURCES = source_argument(
    "sources", "[SOURCE...]", "Benchmarks, files, globs, folders or cards.", nargs=-1
)
SUITE = Option("--suite", "NAME", "Add a suite, such as table1; graphaudit fetch lists them.")
AS_PUBLISHED = Option(
    "--as-published", None, "Use the 2022 table's conventions, such as isolated nodes scoring 0."
)
VERIFY = Option("--verify", None, "Compare with published figures; exit 1 on a difference.")

_LABELS = Option(
    "--labels",
    "FILE",
    "The label file, where SOURCE has only edges.",
    heading=Purpose.FILES.value,
    type=_PATH_AS_TYPED,
)
READING = [
    _LABELS,
    *(one for purpose in Purpose if purpose is not Purpose.ENGINE for one in _shared_for(purpose)),
]
ENGINE = _shared_for(Purpose.ENGINE)

FORMAT = Option(
    "--format",
    "NAME",
    "text, csv, json, markdown, latex or html; for check also junit or github.",
    heading="Output",
)
DIGITS = Option(
    "--digits",
    "N",
    "Decimal places. CSV and JSON keep them all.",
    heading="Output",
    type=click.IntRange(0, 17),
)
OUTPUT_FILE = Option(
    "--output -o", "FILE", "Write to this file; its suffix gives the format.", heading="Output"
)
SHOW_IDS = Option(
    "--show-ids",
    None,
    "Keep node ids and full paths in HTML, Markdown and LaTeX.",
    heading="Output",
)
OUTPUT = [FORMAT, OUTPUT_FILE, DIGITS, SHOW_IDS]
PAPER = [
    Option("--caption", "TEXT", "Make the LaTeX table a float, with citations.", heading="Output"),
    Option("--bib", "FILE", "Add the cited works to this BibTeX file.", heading="Output"),
]
FIGURES = Option(
    "--figures", "DIR", "Draw figures as PDF and PNG into this folder.", heading="Output"
)


def is_one_source(sources: Sequence[str], suite: str | None) -> bool:
    if not sources and not suite:
        raise UsageError("No graph was named.", "give a SOURCE, such as cora, or a --suite")
    return not suite and len(sources) == 1
