"""The commands that measure a graph: `stats`, `table`, `directed` and `relations`."""

from pathlib import Path
from typing import Annotated

import graphaudit
from graphaudit import storage
from graphaudit.cli.console import print_notice, showing_progress
from graphaudit.cli.options import (
    AllOptions,
    Labels,
    PaperOutput,
    Source,
    Sources,
    Suite,
    is_single_source,
    shared_options,
)
from graphaudit.cli.output import Output, validate_per_node_path, write_per_node
from graphaudit.cli.parameters import option
from graphaudit.errors import UsageError
from graphaudit.options import Options

_DEFAULT_HOPS = 2

AsPublished = Annotated[
    bool,
    option(
        "--as-published",
        None,
        "Follow the conventions of Platonov et al. (2022), such as scoring isolated nodes as 0.",
    ),
]
Verify = Annotated[
    bool, option("--verify", None, "Compare with published values; exit with 1 if any differs.")
]
# For the commands that use only edges and labels.
StructureOptions = Annotated[
    Options,
    shared_options(
        hidden=("features", "feature_cols", "category_cols", "text_cols", "splits", "split")
    ),
]


def stats(
    source: Source,
    *,
    full: Annotated[
        bool, option("--full", None, "Add classes, neighbourhoods, uncertainty and structure.")
    ] = False,
    per_node: Annotated[
        Path | None,
        option("--per-node", "FILE", "Write each node's metrics as .parquet, .xlsx or .csv."),
    ] = None,
    write_card: Annotated[
        Path | None,
        option("--write-card", "FILE", "Save the files and columns that were used as a card."),
    ] = None,
    every: Annotated[
        str | None,
        option("--every", "PERIOD", "Also measure each period: hour, day, month, 6h or a number."),
    ] = None,
    as_published: AsPublished = False,
    labels: Labels = None,
    options: AllOptions,
    output: PaperOutput,
) -> None:
    """Measure one graph, and explain the results.

    Examples:
      graphaudit stats cora
      graphaudit stats edges.csv --labels nodes.csv --label-col team
      graphaudit stats my-graph/ --full -o report.html
    """
    output.validate()
    validate_per_node_path(per_node)
    full = bool(full or per_node or (output.figures and not every))
    with showing_progress():
        result = graphaudit.stats(
            source, labels, full=full, every=every, as_published=as_published, **options
        )
        if per_node:
            write_per_node(result, per_node)
        if write_card:
            result.save_card(write_card)
            storage.protect(write_card)
            print_notice(f"Wrote {write_card}.")
    output.write(result)


def table(
    sources: Sources = None,
    *,
    suite: Suite = None,
    columns: Annotated[
        str | None, option("--columns", "KEYS", "The measures to show, comma-separated, or all.")
    ] = None,
    sort: Annotated[
        str | None, option("--sort", "KEY", "Sort by a measure, descending; KEY:asc for ascending.")
    ] = None,
    transpose: Annotated[bool, option("--transpose", None, "Give each graph a column.")] = False,
    full: Annotated[bool, option("--full", None, "Add the columns of stats --full.")] = False,
    as_published: AsPublished = False,
    verify: Verify = False,
    labels: Labels = None,
    options: AllOptions,
    output: PaperOutput,
) -> None:
    """Compare graphs side by side; by default, the cached benchmarks.

    Examples:
      graphaudit table cora actor my-graph/ -o table.tex
      graphaudit table --suite table1 --columns h_adj,li_edge --sort h_adj
      graphaudit table --verify
    """
    if verify:
        _refuse_with_verify(output, columns=columns, sort=sort, transpose=transpose, full=full)
        output.validate()
        with showing_progress():
            check = graphaudit.verify(sources or None, labels, suite=suite, **options)
        output.finish(check, check.failures, has_rows=bool(check.cells), passed=check.passed)
        return
    output.validate()
    with showing_progress():
        result = graphaudit.table(
            sources or None,
            labels,
            suite=suite,
            columns=columns,
            sort=sort,
            transpose=transpose,
            full=full,
            as_published=as_published,
            **options,
        )
    output.finish(result, result.failures, has_rows=bool(result.rows))


def directed(
    sources: Sources = None,
    *,
    suite: Suite = None,
    hops: Annotated[
        int, option("--hops", "K", "The length of the longest walks, from 1 to 4. Default: 2.")
    ] = _DEFAULT_HOPS,
    verify: Verify = False,
    labels: Labels = None,
    options: StructureOptions,
    output: PaperOutput,
) -> None:
    """Test whether edge direction raises homophily.

    Examples:
      graphaudit directed cora
      graphaudit directed follows.csv --labels users.csv --weight-col count
      graphaudit directed --suite directed -o table.tex
    """
    if verify:
        _refuse_with_verify(output, hops=hops != _DEFAULT_HOPS)
        output.validate()
        with showing_progress():
            check = graphaudit.verify_directed(sources or None, labels, suite=suite, **options)
        output.finish(check, check.failures, has_rows=bool(check.cells), passed=check.passed)
        return
    output.validate()
    is_single = is_single_source(sources, suite)
    with showing_progress():
        result = graphaudit.directed_table(sources, labels, suite=suite, hops=hops, **options)
    report = result.rows[0] if is_single and result.rows else result
    output.finish(report, result.failures, has_rows=bool(result.rows))


def relations(
    source: Source,
    *,
    as_published: Annotated[
        bool,
        option(
            "--as-published", None, "Project by pairs, keep self-pairs, and add the H2GB index."
        ),
    ] = False,
    labels: Labels = None,
    options: StructureOptions,
    output: PaperOutput,
) -> None:
    """Rank the relations by how much they reveal about the label.

    Examples:
      graphaudit relations shop.sqlite --label-col is_fraud
      graphaudit relations payments.csv --labels users.csv --type-col channel
      graphaudit relations acm-heco --as-published
    """
    output.validate()
    with showing_progress():
        result = graphaudit.relations(source, labels, as_published=as_published, **options)
    output.write(result)


def _refuse_with_verify(output: Output, **values: object) -> None:
    """Raise a UsageError if `--digits`, `--figures` or one of these options was given."""
    for name, value in (values | {"digits": output.digits, "figures": output.figures}).items():
        if value is not None and value is not False:
            raise UsageError(
                f"--{name} does not apply to --verify, which follows each published table.",
                f"leave out --{name} or --verify",
            )
