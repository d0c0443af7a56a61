from typing import Annotated, Any

import typer

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import working
from graphaudit.cli.output import Output

_TRAINING: options.Group = {
    "width": (options.option(int | None, "Hidden units. Default: 64.", metavar="N"), None),
    "layers": (
        options.option(int | None, "Message-passing layers. Default: 2.", metavar="N"),
        None,
    ),
    "steps": (options.option(int | None, "Training steps. Default: 100.", metavar="N"), None),
    "learning_rate": (options.option(float | None, "For Adam. Default: 0.003.", metavar="X"), None),
    "dropout": (options.option(float | None, "Default: 0.2.", metavar="X"), None),
    "runs": (options.option(int | None, "Runs of each model. Default: 3.", metavar="N"), None),
    "seed": (options.option(int | None, "For weights and splits. Default: 0.", metavar="N"), None),
    "random_splits": (
        options.option(bool, "Ignore the dataset's own splits.", "--random-splits"),
        False,
    ),
}


@options.shared(
    training=_TRAINING, reading=options.READING | options.ENGINE, writing=options.OUTPUT
)
def run(
    source: options.Source,
    *,
    models: Annotated[
        str | None,
        typer.Option(metavar="NAMES", help="Some of MLP,GCN,GraphSAGE,Dir-GCN,Dir-SAGE."),
    ] = None,
    paper: Annotated[
        bool,
        typer.Option(
            "--paper", help="The paper's settings: width 512, 1000 steps at 3e-5, 10 runs."
        ),
    ] = False,
    training: dict[str, Any],
    reading: dict[str, Any],
    writing: dict[str, Any],
) -> None:
    """Train small models to test what the measures suggest.

    \b
    Examples:
      graphaudit probe cora
      graphaudit probe my-graph/ --features features.npy --runs 5
    """
    output = Output(writing)
    with working():
        result = graphaudit.probe(source, models=models, paper=paper, **training, **reading)
    output.send(result)
