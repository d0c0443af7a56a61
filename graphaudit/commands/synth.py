"""`synth`."""

import os
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from graphaudit import footprint, manifest
from graphaudit.commands.request import LabelsLike, PathLike, SourceLike, public
from graphaudit.errors import UsageError
from graphaudit.generators.models import choose_model
from graphaudit.model.graph import Graph
from graphaudit.options import Given, Options
from graphaudit.pipeline import Needs, Pipeline
from graphaudit.version import __version__

NEEDS = Needs(
    cost=footprint.synth,
    features=True,
    splits=True,
    graph_for="synth",
    edges_for="synth",
    one_label_for="synth",
)


def _read_graph(pipeline: Pipeline, source: SourceLike) -> Graph:
    return pipeline.graph(pipeline.source(source), NEEDS, collect=True)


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
    """Draw a graph from one of the papers' models and, with `output`, write it as a folder.

    Args:
        model: sbm, uniform, add-edges, configuration, attachment or in-out.
        source: The graph that add-edges and configuration start from.
        labels: A path or an object, where the source has no labels.
        output: The folder to write. One that exists is replaced only if it is empty, or an
            earlier draw to which nothing was added and in which nothing has changed.
        seed: The same seed gives the same graph.
        features_from: Draw features by class from this graph.
        h_adj: sbm: the adjusted homophily, with `li`.
        li: sbm: the label informativeness, with `h_adj`.
        p0: sbm: the share of edge ends within a class, with `p1`.
        p1: sbm: the share that go to the partner class.
        homophily: uniform: the share within a class. attachment: the compatibility diagonal.
        classes: uniform, attachment: the number of classes. Default: 5.
        nodes: Default: as in the model's paper.
        degree: The mean degree; in directed models, out-degree.
        k: add-edges: adjacency entries to add, two for each edge.
        gamma: add-edges: the chance of a random class. Default: 0.
        **options: How to read `source`; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.synth("sbm", h_adj=-0.2, li=0.5, nodes=400).nodes
    400
    """
    shared = Given.parse(options)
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
    given: dict[str, Any] = {key: value for key, value in parameters.items() if value is not None}
    generate = choose_model(model, given if source is None else {**given, "source": source})
    if source is None:
        _refuse_reading_options(model, shared, labels)
    for key in {"nodes", "classes", "k"} & set(given):
        given[key] = int(given[key])  # so that 1e6 will do
    if seed < 0:
        raise UsageError(f"The seed cannot be {seed}.", "give a whole number of at least 0")
    folder = None if output is None else Path(output)
    if folder:
        paths = (Path(one) for one in (source, features_from) if isinstance(one, str | os.PathLike))
        if any(path.resolve().is_relative_to(folder.resolve()) for path in paths):
            raise UsageError(f"{folder} holds the source graph.", "give -o a new folder")
        manifest.check_replaceable(folder)
    recipe = [model, *(f"{key}={value}" for key, value in {**given, "seed": seed}.items())]
    if source is not None:
        given["source"] = _read_graph(Pipeline(labels, options), source)
        if given["source"].edges.weights is not None:
            raise UsageError("synth makes graphs without weights.", "leave out --weight-col")
        recipe.append(f"source={given['source'].name}")
    random = np.random.default_rng(seed)
    draw = generate(random, **given)
    if features_from is not None:
        donor = _read_graph(Pipeline(None, {"offline": shared.offline}), features_from)
        draw = draw.with_features_from(donor, random)
        recipe.append(f"features_from={donor.name}")
    if folder:
        draw.write(
            folder, f"graphaudit {__version__} synth: {', '.join(recipe)}", shared.reading.name
        )
    return draw.graph(shared.reading.name or (folder.resolve().name if folder else model))


def _refuse_reading_options(model: str, shared: Given, labels: LabelsLike | None) -> None:
    inputs = {"labels": labels, "features": shared.features, "splits": shared.splits}
    keys = [key for key, value in inputs.items() if value is not None]
    keys += [key for key in shared.reading.given() if key != "name"]
    if keys:
        flag = "--" + keys[0].replace("_", "-")
        raise UsageError(f"{flag} does not apply: {model} reads no SOURCE.", f"leave out {flag}")
