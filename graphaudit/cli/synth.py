from pathlib import Path
from typing import Annotated, Any

import typer

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import say, working
from graphaudit.cli.output import Output

_MODELS = "sbm, uniform, add-edges, configuration, attachment or in-out."


def _number(kind: type, help: str) -> tuple[Any, None]:
    return options.option(kind | None, help, metavar="N" if kind is int else "X"), None


_PARAMETERS: options.Group = {
    "h_adj": _number(float, "sbm: the adjusted homophily, with --li."),
    "li": _number(float, "sbm: the label informativeness, with --h-adj."),
    "p0": _number(float, "sbm: the share of edge ends within a class, with --p1."),
    "p1": _number(float, "sbm: the share that go to the partner class."),
    "homophily": _number(
        float, "uniform: the share within a class. attachment: the compatibility diagonal."
    ),
    "classes": _number(int, "uniform, attachment: the number of classes. Default: 5."),
    "nodes": _number(int, "The number of nodes. Default: as in the model's paper."),
    "degree": _number(float, "The mean degree; in directed models, out-degree."),
    "k": _number(int, "add-edges: adjacency entries to add, two for each edge."),
    "gamma": _number(float, "add-edges: the chance of a random class. Default: 0."),
}


@options.shared(
    parameters=_PARAMETERS,
    reading=options.READING,
    writing={k: options.OUTPUT[k] for k in ("format", "digits")},
)
def run(
    model: Annotated[str, typer.Argument(metavar="MODEL", help=_MODELS, show_default=False)],
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="[SOURCE]",
            help="The graph for add-edges and configuration.",
            autocompletion=options.complete_source,
            show_default=False,
        ),
    ] = None,
    *,
    folder: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="DIR", help="The folder to write.", show_default=False
        ),
    ],
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same graph.")] = 0,
    features_from: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="Draw features by class from this graph.")
    ] = None,
    parameters: dict[str, Any],
    reading: dict[str, Any],
    writing: dict[str, Any],
) -> None:
    """Make a graph with chosen homophily and label informativeness.

    \b
    Examples:
      graphaudit synth sbm --h-adj -0.2 --li 0.5 --features-from cora -o my-sbm
      graphaudit synth add-edges cora --k 8024 --gamma 0.2 -o noisy-cora
      graphaudit synth in-out --seed 1 -o in-out
    """
    output = Output({**writing, "output": None})
    with working():
        graph = graphaudit.synth(
            model,
            source,
            output=folder,
            seed=seed,
            features_from=features_from,
            **parameters,
            **reading,
        )
        measured = graphaudit.table([graph])
    say(f"Wrote {folder}.")
    output.send(measured)
