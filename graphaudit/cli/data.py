"""The commands that obtain or generate datasets: `fetch` and `synth`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import graphaudit
from graphaudit.cli.console import ExitCode, print_error, print_notice, showing_progress
from graphaudit.cli.options import Labels, Suite, output_options, shared_options, source_argument
from graphaudit.cli.output import Output
from graphaudit.cli.parameters import option
from graphaudit.errors import GraphAuditError, UsageError, VerificationError
from graphaudit.options import Options
from graphaudit.options.declared import OPTION_SPECS
from graphaudit.render.text import visible

_model_parameter = partial(option, panel="Model parameters")


def fetch(
    names: Annotated[list[str] | None, source_argument("NAME", "Benchmarks or cards.")] = None,
    *,
    suite: Suite = None,
    from_path: Annotated[
        Path | None, option("--from", "PATH", "Take the files from this file, folder or zip.")
    ] = None,
    features: Annotated[
        bool, option("--features", None, "Also fetch features that come in separate files.")
    ] = False,
    cite: Annotated[bool, option("--cite", None, "Print BibTeX and fetch nothing.")] = False,
    offline: Annotated[bool, option("--offline", None, OPTION_SPECS["offline"].help)] = False,
    output: Annotated[Output, output_options("path")],
) -> None:
    """Download and verify benchmarks; with no NAME, list them.

    Examples:
      graphaudit fetch
      graphaudit fetch --suite heterophilous
      graphaudit fetch twitter-hate --from ~/Downloads/archive.zip
      graphaudit fetch --cite actor
    """
    from graphaudit.sources import registry

    names = list(dict.fromkeys([*(names or ()), *(registry.suite(suite) if suite else ())]))
    if (from_path and len(names) != 1) or (cite and not names):
        raise UsageError(
            "--from takes one NAME, and --cite at least one.", "see graphaudit fetch --help"
        )
    if not names:
        output.validate()
        output.write(graphaudit.benchmarks())
        return
    if cite:
        output.write_text(graphaudit.cite(*names))
        return
    if output.path or output.format:
        raise UsageError("-o and --format are for the list and for --cite.", "leave them out")
    exit_code = ExitCode.OK
    for name in names:
        try:
            with showing_progress():
                summary = graphaudit.fetch(
                    name, from_path=from_path, features=features, offline=offline
                )
            print(visible(summary), flush=True)
        except GraphAuditError as error:
            print_error(error, name if len(names) > 1 else None)
            is_mismatch = isinstance(error, VerificationError)
            exit_code = max(exit_code, ExitCode.CHECK_FAILED if is_mismatch else ExitCode.ERROR)
    raise typer.Exit(exit_code)


def synth(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL",
            description="One of sbm, uniform, add-edges, configuration, attachment, in-out.",
        ),
    ],
    source: Annotated[
        str | None,
        source_argument("SOURCE", "The graph that add-edges and configuration start from."),
    ] = None,
    *,
    folder: Annotated[Path, option("--output -o", "DIR", "The folder to write.")],
    seed: Annotated[
        int, option("--seed", "N", "The same seed gives the same graph. Default: 0.")
    ] = 0,
    features_from: Annotated[
        str | None, option("--features-from", "SOURCE", "Sample features by class from this graph.")
    ] = None,
    h_adj: Annotated[
        float | None, _model_parameter("--h-adj", "X", "sbm: the adjusted homophily, with --li.")
    ] = None,
    li: Annotated[
        float | None, _model_parameter("--li", "X", "sbm: the label informativeness, with --h-adj.")
    ] = None,
    p0: Annotated[
        float | None,
        _model_parameter("--p0", "X", "sbm: the share of edges within a class, with --p1."),
    ] = None,
    p1: Annotated[
        float | None, _model_parameter("--p1", "X", "sbm: the share of edges to the paired class.")
    ] = None,
    homophily: Annotated[
        float | None,
        _model_parameter(
            "--homophily",
            "X",
            "uniform: the share of edges within a class. attachment: the diagonal of the "
            "compatibility matrix.",
        ),
    ] = None,
    classes: Annotated[
        int | None,
        _model_parameter(
            "--classes", "N", "uniform, attachment: the number of classes. Default: 5."
        ),
    ] = None,
    nodes: Annotated[
        int | None,
        _model_parameter("--nodes", "N", "The number of nodes. Default: as in the model's paper."),
    ] = None,
    degree: Annotated[
        float | None,
        _model_parameter("--degree", "X", "The mean degree, or out-degree in directed models."),
    ] = None,
    k: Annotated[
        int | None,
        _model_parameter("--k", "N", "add-edges: adjacency entries to add, two for each edge."),
    ] = None,
    gamma: Annotated[
        float | None,
        _model_parameter(
            "--gamma", "X", "add-edges: the probability of a random class. Default: 0."
        ),
    ] = None,
    labels: Labels = None,
    options: Annotated[
        Options, shared_options(without=("engine", "master"), hidden=("weight_col",))
    ],
    output: Annotated[Output, output_options("digits")],
) -> None:
    """Generate a graph with chosen homophily and label informativeness.

    Examples:
      graphaudit synth sbm --h-adj -0.2 --li 0.5 --features-from cora -o my-sbm
      graphaudit synth add-edges cora --k 8024 --gamma 0.2 -o noisy-cora
      graphaudit synth in-out --seed 1 -o in-out
    """
    output.validate()
    with showing_progress():
        graph = graphaudit.synth(
            model,
            source,
            labels=labels,
            output=folder,
            seed=seed,
            features_from=features_from,
            h_adj=h_adj,
            li=li,
            p0=p0,
            p1=p1,
            homophily=homophily,
            classes=classes,
            nodes=nodes,
            degree=degree,
            k=k,
            gamma=gamma,
            **options,
        )
        measures = graphaudit.table([graph])
    print_notice(f"Wrote {folder}.")
    output.write(measures)
