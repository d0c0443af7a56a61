from functools import partial
from pathlib import Path
from typing import Any

import graphaudit
from graphaudit.cli import options
from graphaudit.cli.console import say, working
from graphaudit.cli.declare import Argument, Option, command
from graphaudit.cli.output import Output

_parameter = partial(Option, heading="Model parameters")


@command(
    Argument("model", "MODEL", "sbm, uniform, add-edges, configuration, attachment or in-out."),
    options.source_argument(
        "source", "[SOURCE]", "The graph for add-edges and configuration.", required=False
    ),
    Option("--output -o folder", "DIR", "The folder to write.", required=True),
    Option("--seed", "N", "The same seed gives the same graph. Default: 0.", default=0),
    Option("--features-from", "SOURCE", "Draw features by class from this graph."),
    _parameter("--h-adj", "X", "sbm: the adjusted homophily, with --li."),
    _parameter("--li", "X", "sbm: the label informativeness, with --h-adj."),
    _parameter("--p0", "X", "sbm: the share of edge ends within a class, with --p1."),
    _parameter("--p1", "X", "sbm: the share that go to the partner class."),
    _parameter(
        "--homophily",
        "X",
        "uniform: the share within a class. attachment: the compatibility diagonal.",
    ),
    _parameter("--classes", "N", "uniform, attachment: the number of classes. Default: 5."),
    _parameter("--nodes", "N", "The number of nodes. Default: as in the model's paper."),
    _parameter("--degree", "X", "The mean degree; in directed models, out-degree."),
    _parameter("--k", "N", "add-edges: adjacency entries to add, two for each edge."),
    _parameter("--gamma", "X", "add-edges: the chance of a random class. Default: 0."),
    *options.READING,
    *(option for option in options.ENGINE if option.name == "memory_limit"),
    options.FORMAT,
    options.DIGITS,
)
def run(model: str, source: str | None, folder: Path, **given: Any) -> None:
    """Make a graph with chosen homophily and label informativeness.

    \b
    Examples:
      graphaudit synth sbm --h-adj -0.2 --li 0.5 --features-from cora -o my-sbm
      graphaudit synth add-edges cora --k 8024 --gamma 0.2 -o noisy-cora
      graphaudit synth in-out --seed 1 -o in-out
    """
    output = Output.taken_from(given)
    # Click gives options in the order typed, which must not show in the folder's card.
    given = {one.name: given[one.name] for one in run.params if one.name in given}
    with working():
        graph = graphaudit.synth(model, source, output=folder, **given)
        measured = graphaudit.table([graph])
    say(f"Wrote {folder}.")
    output.send(measured)
