"""The arguments and options that several commands share."""

from collections.abc import Collection, Sequence
from functools import partial
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from graphaudit.cli.output import Output
from graphaudit.cli.parameters import OptionGroup, keyword, option
from graphaudit.errors import UsageError
from graphaudit.options import Options
from graphaudit.options.declared import OPTION_SPECS, OPTION_TYPES, Panel
from graphaudit.options.validation import base_type, choices
from graphaudit.render.formats import FORMATS


def _complete_benchmark(incomplete: str) -> list[str]:
    """Return the benchmark names with this prefix. If there are none, the shell offers files."""
    from graphaudit.sources.registry import names

    return [name for name in names() if name.startswith(incomplete)]


def source_argument(metavar: str, description: str) -> object:
    """Return a `typer.Argument` for which the shell completes benchmark names."""
    return typer.Argument(
        metavar=metavar, description=description, autocompletion=_complete_benchmark
    )


Source = Annotated[str, source_argument("SOURCE", "A benchmark, file, glob, folder or card.")]
Sources = Annotated[
    list[str] | None, source_argument("SOURCE", "Benchmarks, files, globs, folders or cards.")
]
Suite = Annotated[
    str | None,
    option("--suite", "NAME", "Add a suite of benchmarks, such as table1; fetch lists them."),
]
# This is text and not a Path, so that a URI or a glob is kept as it was typed.
Labels = Annotated[
    str | None,
    option("--labels", "FILE", "The label file, if SOURCE has only edges.", panel=Panel.FILES),
]


def is_single_source(sources: Sequence[str] | None, suite: str | None) -> bool:
    """Return whether exactly one graph was named. Raise a UsageError if none was."""
    if not sources and not suite:
        raise UsageError("No graph was named.", "give a SOURCE, such as cora, or a --suite")
    return not suite and len(sources or ()) == 1


def shared_options(
    *, in_memory: bool = False, without: Collection[str] = (), hidden: Collection[str] = ()
) -> OptionGroup:
    """Return the flags of the keys of `Options`, which reach a command as one dict.

    Args:
        in_memory: The command cannot run on DuckDB or Spark, so its help does not offer them.
        without: The keys that the command does not have.
        hidden: Keys that the command cannot apply, and that its help leaves out. They are still
            parsed, because they describe the dataset: `--since ""` clears a card's value.
    """
    without = {*without, "master"} if in_memory else without
    parameters = [
        _shared_option(key, in_memory=in_memory, hidden=key in hidden)
        for key in OPTION_SPECS
        if key not in without
    ]
    return OptionGroup(parameters, _api_keywords)


def _shared_option(key: str, *, in_memory: bool, hidden: bool) -> Parameter:
    """Return the command-line parameter for one key of `Options`."""
    spec = OPTION_SPECS[key]
    flags, description = "--" + key.replace("_", "-"), spec.help
    if key == "engine" and in_memory:
        description = "auto (default), or memory to ignore the default memory limit."
    elif allowed := choices(OPTION_TYPES[key]):
        description += f" One of {', '.join(allowed)}."
    value_type: Any = base_type(OPTION_TYPES[key])
    if spec.repeatable:
        value_type = list[str]
    elif spec.opposite:
        flags, value_type = f"{flags}/--{spec.opposite}", bool | None
    elif value_type not in (bool, int, float):
        value_type = str
    declaration = option(
        flags,
        spec.metavar,
        description,
        panel=spec.panel,
        repeatable=spec.repeatable,
        hidden=hidden,
    )
    return keyword(key, value_type, declaration)


def _api_keywords(**values: object) -> dict[str, object]:
    """Return the options as the API takes them. An absent one is None, so a card's value holds."""
    for key, value in values.items():
        if isinstance(value, list):
            values[key] = tuple(value) or None
        elif value is False and not OPTION_SPECS[key].opposite:
            values[key] = None
    return values


AllOptions = Annotated[Options, shared_options()]
InMemoryOptions = Annotated[Options, shared_options(in_memory=True)]

OutputOption = Literal["path", "digits", "show_ids", "caption", "bib", "figures"]
# For each keyword of `Output`: its type, flags, metavar and help.
_OUTPUT_OPTIONS: dict[OutputOption, tuple[type, str, str | None, str]] = {
    "path": (Path, "--output -o", "FILE", "Write to this file; its suffix sets the format."),
    "digits": (int, "--digits", "N", "Decimal places. CSV and JSON keep full precision."),
    "show_ids": (bool, "--show-ids", None, "Keep node ids and full paths in shareable formats."),
    "caption": (str, "--caption", "TEXT", "Make the LaTeX table a float, with citations."),
    "bib": (Path, "--bib", "FILE", "Add the cited works to this BibTeX file."),
    "figures": (Path, "--figures", "DIR", "Save plots as PDF and PNG in this folder."),
}


def output_options(*names: OutputOption, formats: tuple[str, ...] = FORMATS) -> OptionGroup:
    """Return `--format` and the named output options, which reach a command as an `Output`."""
    format_help = f"One of {', '.join(formats)}."
    parameters = [keyword("format", str, option("--format", "NAME", format_help, panel="Output"))]
    for name in names:
        value_type, flags, metavar, description = _OUTPUT_OPTIONS[name]
        declaration = option(flags, metavar, description, panel="Output")
        parameters.append(keyword(name, value_type, declaration))
    return OptionGroup(parameters, partial(Output, formats=formats))


ReportOutput = Annotated[Output, output_options("path", "digits", "show_ids")]
PaperOutput = Annotated[
    Output, output_options("path", "digits", "show_ids", "caption", "bib", "figures")
]
