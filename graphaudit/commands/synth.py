"""The `synth` command: synthetic graphs from the papers' random models."""

import os
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from graphaudit import footprint, manifest
from graphaudit.commands.request import LabelsLike, PathLike, SourceLike, public
from graphaudit.errors import UsageError
from graphaudit.generators.models import choose_model
from graphaudit.model.graph import Graph
from graphaudit.needs import Needs
from graphaudit.options import Options, ParsedOptions
from graphaudit.pipeline import Pipeline
from graphaudit.version import __version__

NEEDS = Needs(
    cost=footprint.synth,
    features=True,
    splits=True,
    graph_for="synth",
    edges_for="synth",
    one_label_for="synth",
)


@public
def synth(
    model: str,
    source: SourceLike | None = None,
    *,
    labels: LabelsLike | None = None,
    output: PathLike | None = None,
    seed: int = 0,
    features_from: SourceLike | None = None,
    h_adj: float | None = None,
    li: float | None = None,
    p0: float | None = None,
    p1: float | None = None,
    homophily: float | None = None,
    classes: int | None = None,
    nodes: int | None = None,
    degree: float | None = None,
    k: int | None = None,
    gamma: float | None = None,
    **options: Unpack[Options],
) -> Graph:
    """Generate a graph from one of the papers' models and, with `output`, write it as a folder.

    Args:
        model: sbm, uniform, add-edges, configuration, attachment or in-out.
        source: The graph that add-edges and configuration start from.
        labels: A path or an object, where the source has no labels.
        output: The folder to write. One that exists is replaced only if it is empty, or an
            earlier output to which nothing was added and in which nothing has changed.
        seed: The same seed gives the same graph.
        features_from: Sample features by class from this graph.
        h_adj: sbm: the adjusted homophily, with `li`.
        li: sbm: the label informativeness, with `h_adj`.
        p0: sbm: the share of edge endpoints within a class, with `p1`.
        p1: sbm: the share that go to the partner class.
        homophily: uniform: the share within a class. attachment: the compatibility diagonal.
        classes: uniform, attachment: the number of classes. Default: 5.
        nodes: Default: as in the model's paper.
        degree: The mean degree; in directed models, out-degree.
        k: add-edges: adjacency entries to add, two for each edge.
        gamma: add-edges: the probability of a random class. Default: 0.
        **options: How to read `source`; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.synth("sbm", h_adj=-0.2, li=0.5, nodes=400).nodes
    400
    """
    parsed = ParsedOptions.parse(options)
    parameters = {
        "h_adj": h_adj,
        "li": li,
        "p0": p0,
        "p1": p1,
        "homophily": homophily,
        "classes": classes,
        "nodes": nodes,
        "degree": degree,
        "k": k,
        "gamma": gamma,
    }
    arguments: dict[str, Any] = {
        key: value for key, value in parameters.items() if value is not None
    }
    generate = choose_model(model, arguments if source is None else {**arguments, "source": source})
    if source is None:
        _refuse_reading_options(model, parsed, labels)
    for key in {"nodes", "classes", "k"} & set(arguments):
        arguments[key] = int(arguments[key])  # so that 1e6 will do
    if seed < 0:
        raise UsageError(f"The seed cannot be {seed}.", "give a whole number of at least 0")
    folder = None if output is None else Path(output)
    if folder:
        paths = (
            Path(path) for path in (source, features_from) if isinstance(path, str | os.PathLike)
        )
        if any(path.resolve().is_relative_to(folder.resolve()) for path in paths):
            raise UsageError(f"{folder} holds the source graph.", "give -o a new folder")
        manifest.check_replaceable(folder)
    recipe = [model, *(f"{key}={value}" for key, value in {**arguments, "seed": seed}.items())]
    if source is not None:
        arguments["source"] = _read_graph(Pipeline(labels, options), source)
        if arguments["source"].edges.weights is not None:
            raise UsageError("synth makes graphs without weights.", "leave out --weight-col")
        recipe.append(f"source={arguments['source'].name}")
    random = np.random.default_rng(seed)
    synthetic = generate(random, **arguments)
    if features_from is not None:
        donor = _read_graph(Pipeline(None, {"offline": parsed.offline}), features_from)
        synthetic = synthetic.with_features_from(donor, random)
        recipe.append(f"features_from={donor.name}")
    if folder:
        synthetic.write(
            folder, f"graphaudit {__version__} synth: {', '.join(recipe)}", parsed.read_options.name
        )
    return synthetic.graph(parsed.read_options.name or (folder.resolve().name if folder else model))


def _read_graph(pipeline: Pipeline, source: SourceLike) -> Graph:
    """Return a source as a graph in memory, even if it is given as Spark DataFrames."""
    return pipeline.graph(pipeline.source(source), NEEDS, collect=True)


def _refuse_reading_options(model: str, parsed: ParsedOptions, labels: LabelsLike | None) -> None:
    inputs = {"labels": labels, "features": parsed.features, "splits": parsed.splits}
    keys = [key for key, value in inputs.items() if value is not None]
    keys += [key for key in parsed.read_options.given() if key != "name"]
    if keys:
        flag = "--" + keys[0].replace("_", "-")
        raise UsageError(f"{flag} does not apply: {model} reads no SOURCE.", f"leave out {flag}")
