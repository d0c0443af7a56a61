from functools import partial
from typing import Any

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import working
from graphaudit.cli.declare import Option, command
from graphaudit.cli.output import Output

_training = partial(Option, heading="Training")


@command(
    options.SOURCE,
    Option("--models", "NAMES", "Some of MLP,GCN,GraphSAGE,Dir-GCN,Dir-SAGE."),
    Option("--paper", None, "The paper's settings: width 512, 1000 steps at 3e-5, 10 runs."),
    Option("--dir-gnn", None, "The network and settings of Rossi et al. for chameleon."),
    _training("--width", "N", "Hidden units. Default: 64."),
    _training("--layers", "N", "Message-passing layers. Default: 2."),
    _training("--steps", "N", "Training steps. Default: 100."),
    _training("--learning-rate", "X", "For Adam. Default: 0.003."),
    _training("--dropout", "X", "Default: 0.2."),
    _training("--runs", "N", "Runs of each model. Default: 3."),
    _training("--seed", "N", "For weights and splits. Default: 0."),
    _training("--random-splits", None, "Ignore the dataset's own splits."),
    *options.READING,
    *options.ENGINE,
    *options.OUTPUT,
)
def run(source: str, **given: Any) -> None:
    """Train small models to test what the measures suggest.

    \b
    Examples:
      graphaudit probe cora
      graphaudit probe my-graph/ --features features.npy --runs 5
    """
    output = Output.taken_from(given)
    with working():
        result = graphaudit.probe(source, **given)
    output.send(result)
