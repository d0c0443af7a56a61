"""The commands that find and repair defects: `check`, `suspects`, `diff`, `fix` and `report`."""

from pathlib import Path
from typing import Annotated, Literal, cast

import graphaudit
from graphaudit.cli.console import showing_progress
from graphaudit.cli.options import (
    AllOptions,
    InMemoryOptions,
    Labels,
    ReportOutput,
    Source,
    Sources,
    Suite,
    is_single_source,
    output_options,
    shared_options,
    source_argument,
)
from graphaudit.cli.output import Output, validate_per_node_path, write_per_node
from graphaudit.cli.parameters import option
from graphaudit.errors import GraphAuditError, UsageError
from graphaudit.options import Options
from graphaudit.render.formats import CHECK_FORMATS

_REPORT_FORMATS = ("text", "html", "json", "markdown", "croissant")

Config = Annotated[
    Path | None,
    option(
        "--config",
        "FILE",
        "The rules' settings and waivers. Default: the nearest graphaudit.toml or pyproject.toml.",
    ),
]


def check(
    sources: Sources = None,
    *,
    suite: Suite = None,
    require: Annotated[
        list[str] | None,
        option(
            "--require",
            "TEST",
            "Fail unless this holds, such as 'h_adj < 0.2' (repeatable).",
            repeatable=True,
        ),
    ] = None,
    baseline: Annotated[
        Path | None, option("--baseline", "FILE", "Fail if metrics drift from those in this file.")
    ] = None,
    update_baseline: Annotated[
        bool, option("--update-baseline", None, "Save the current metrics as the baseline.")
    ] = False,
    tolerance: Annotated[
        float | None, option("--tolerance", "X", "The drift that is allowed. Default: 0.01.")
    ] = None,
    strict: Annotated[
        bool | None, option("--strict/--no-strict", None, "Fail on warnings too.")
    ] = None,
    label_noise: Annotated[
        bool, option("--label-noise", None, "Also estimate the share of wrong labels.")
    ] = False,
    per_node: Annotated[
        Path | None,
        option("--per-node", "FILE", "Write every flagged node as .parquet, .xlsx or .csv."),
    ] = None,
    config: Config = None,
    labels: Labels = None,
    options: AllOptions,
    output: Annotated[Output, output_options("path", "digits", "show_ids", formats=CHECK_FORMATS)],
) -> None:
    """Check datasets for leakage, defects and drift, by hand or in CI.

    The exit code is 0 if they pass, 1 if one fails, and 2 if it could not run.

    Examples:
      graphaudit check my-graph/ --require 'h_adj < 0.2'
      graphaudit check my-graph/ --baseline baseline.json --update-baseline
      graphaudit check my-graph/ --baseline baseline.json --format github
    """
    output.validate()
    validate_per_node_path(per_node)
    is_single = is_single_source(sources, suite)
    try:
        with showing_progress():
            table = graphaudit.check_table(
                sources,
                labels,
                suite=suite,
                require=require or (),
                baseline=baseline,
                update_baseline=update_baseline,
                tolerance=tolerance,
                strict=strict,
                label_noise=label_noise,
                config=config,
                **options,
            )
    except GraphAuditError as error:
        if output.is_for_ci:  # CI must not be left with the report of an earlier run that passed
            from graphaudit.commands.check import CheckTable

            output.write(CheckTable(rows=[], failures=(("graphaudit check", error),)))
        raise
    if per_node and table.rows:
        write_per_node(table, per_node)
    result = table.rows[0] if is_single and table.rows else table
    has_rows = not is_single or bool(table.rows)
    if output.is_for_ci and not has_rows:  # the report says that the source could not be read
        output.write(table)
    output.finish(result, table.failures, has_rows=has_rows, passed=table.passed)


def suspects(
    source: Source,
    *,
    config: Config = None,
    labels: Labels = None,
    options: InMemoryOptions,
    output: ReportOutput,
) -> None:
    """List the nodes whose label is probably wrong.

    Examples:
      graphaudit suspects cora
      graphaudit suspects my-graph/ -o suspects.csv
    """
    output.validate()
    with showing_progress():
        result = graphaudit.suspects(source, labels, config=config, **options)
    output.write(result)


def diff(
    old: Annotated[str, source_argument("OLD", "A benchmark, file, glob, folder or card.")],
    new: Annotated[str, source_argument("NEW", "The version to compare with it.")],
    *,
    new_labels: Annotated[
        str | None,
        option("--new-labels", "FILE", "The labels of NEW, if --labels has those of OLD."),
    ] = None,
    exit_code: Annotated[
        bool, option("--exit-code", None, "Exit with 1 if anything changed, or may have.")
    ] = False,
    labels: Labels = None,
    options: InMemoryOptions,
    output: ReportOutput,
) -> None:
    """Show what changed between two versions of a dataset.

    Examples:
      graphaudit diff v1/ v2/ --format markdown
      graphaudit diff e1.csv e2.csv --labels n1.csv --new-labels n2.csv
    """
    output.validate()
    with showing_progress():
        result = graphaudit.diff(old, new, labels, new_labels=new_labels, **options)
    may_have_changed = result.changed or result.is_inconclusive
    output.finish(result, passed=not (exit_code and may_have_changed))


def fix(
    source: Source,
    *,
    folder: Annotated[
        Path | None, option("--output -o", "DIR", "The folder to write the copy to.")
    ] = None,
    twins: Annotated[
        str,
        option(
            "--twins",
            "HOW",
            "drop (default) keeps one node of each group of twins or exact duplicates; group "
            "keeps them all, in one part of the split.",
        ),
    ] = "drop",
    resplit: Annotated[
        str | None, option("--resplit", "HOW", "Make a new split: random or time.")
    ] = None,
    seed: Annotated[
        int, option("--seed", "N", "The seed for new splits and moved copies. Default: 0.")
    ] = 0,
    drop_leaks: Annotated[
        bool,
        option("--drop-leaks", None, "Leave out the columns and relations that leak the label."),
    ] = False,
    drop_suspects: Annotated[
        bool, option("--drop-suspects", None, "Remove the nodes whose label is probably wrong.")
    ] = False,
    dry_run: Annotated[
        bool, option("--dry-run", None, "Show what would change, and write nothing.")
    ] = False,
    config: Config = None,
    labels: Labels = None,
    options: Annotated[
        Options, shared_options(in_memory=True, hidden=("relation", "since", "until"))
    ],
    output: Annotated[Output, output_options()],
) -> None:
    """Write a cleaned copy, with a ledger of every change.

    Findings that the settings waive are not repaired. The exit code is 0 if the
    copy passes check, 1 if it still fails, and 2 if fix could not run.

    Examples:
      graphaudit fix squirrel -o clean/
      graphaudit fix my-graph/ -o clean/ --twins group --resplit random
      graphaudit fix my-graph/ --drop-leaks --dry-run
    """
    output.validate()
    with showing_progress():
        result = graphaudit.fix(
            source,
            folder,
            labels,
            twins=cast(Literal["drop", "group"], twins),  # `fix` checks both words
            resplit=cast(Literal["random", "time"] | None, resplit),
            seed=seed,
            drop_leaks=drop_leaks,
            drop_suspects=drop_suspects,
            dry_run=dry_run,
            config=config,
            **options,
        )
    output.finish(result, passed=result.passed is not False)


def report(
    source: Source,
    *,
    config: Config = None,
    labels: Labels = None,
    options: InMemoryOptions,
    output: Annotated[
        Output, output_options("path", "digits", "show_ids", "figures", formats=_REPORT_FORMATS)
    ],
) -> None:
    """Put the whole audit on one page, or in a Markdown dataset card.

    Examples:
      graphaudit report squirrel -o page.html
      graphaudit report my-graph/ -o card.md
      graphaudit report my-graph/ --format croissant -o croissant.json
    """
    output.validate()
    show_ids = output.show_ids or None  # by default, only a benchmark's ids are shown
    if output.chosen_format == "croissant":
        if config:
            raise UsageError(
                "--config has no effect on Croissant, which runs no rule.", "leave it out"
            )
        with showing_progress():
            metadata = graphaudit.croissant(source, labels, show_ids=show_ids, **options)
        output.write(metadata)
        return
    with showing_progress():
        result = graphaudit.report(source, labels, config=config, show_ids=show_ids, **options)
    output.write(result)
