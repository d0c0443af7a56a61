"""`signal`'s rungs: each blends the models that its view of the data allows."""

from collections.abc import Iterator

import numpy as np

from graphaudit import progress
from graphaudit.kernels.types import Array, Matrix
from graphaudit.learn import experts, views
from graphaudit.learn.experts import Known
from graphaudit.model.graph import Graph

MOST_NODES = (12_000, 4_000, 8_000)  # of a split's train, validation and test nodes

Predictions = dict[str, Array]  # by rung, a row for each test node


def sampled(split: list[Array], random: np.random.Generator) -> list[Array]:
    return [random.permutation(part)[:most] for part, most in zip(split, MOST_NODES, strict=True)]


def climb(
    graph: Graph, features: Matrix | None, splits: list[list[Array]], seed: int, *, directed: bool
) -> Iterator[tuple[Array, Predictions]]:
    """For each split, its test nodes and the predictions for them."""
    random = np.random.default_rng(seed)
    samples = [sampled(split, random) for split in splits]
    rows = np.unique(np.concatenate([part for sample in samples for part in sample]))
    steps = views.Steps(graph, rows, directed=directed)
    blocks = {"structure": [steps.structure()]}
    blocks["directed"] = [steps.directed_structure()] if directed else []
    wide = None
    if features is not None:
        seen = np.setdiff1d(np.arange(graph.nodes), np.concatenate([split[2] for split in splits]))
        seen = random.permutation(seen if len(seen) else splits[0][0])
        wide = views.scaled(features, seen)
        narrow = views.components(wide, seen, random)
        blocks["own"], blocks["near"] = [narrow[rows]], steps.two_steps(narrow)
        blocks["directed"] += [steps.near(step, narrow) for step in steps.directions]
        wide = None if narrow is wide else wide
    with progress.task("Fitting", len(splits)) as advance:
        for split, sample in zip(splits, samples, strict=True):
            yield sample[2], _predictions(graph, steps, blocks, wide, split[0], sample)
            advance(1)


def _targets(graph: Graph, nodes: Array) -> Array:
    if graph.classes or graph.targets is None:
        return (graph.labels[nodes, None] == np.arange(len(graph.classes))).astype(np.float64)
    return graph.targets[nodes, None]


def _predictions(
    graph: Graph,
    steps: views.Steps,
    blocks: dict[str, list[Array]],
    wide: Matrix | None,
    train: Array,
    sample: list[Array],
) -> Predictions:
    """`train` is all the training nodes, whose labels their neighbours see."""
    targets, nodes = _targets(graph, train), np.concatenate(sample)
    mean, scale = targets.mean(axis=0), targets.std() or 1
    shown = np.zeros((graph.nodes, len(mean)), np.float32)
    shown[train] = (targets - mean) / scale
    known = Known(
        shown[sample[0]], ((_targets(graph, sample[1]) - mean) / scale).astype(np.float32)
    )
    at, held = steps.rows.searchsorted(nodes), nodes[len(sample[0]) :]

    def fitted(*chosen: Array, alike: bool = False) -> list[Array]:
        columns = experts.joined([block[at] for block in chosen], known)
        models = [experts.ridge, experts.radial, *([experts.nearest] if alike else [])]
        return [model(columns, known) for model in models]

    labels, structure = list(steps.without_returns(shown, [steps.both])), blocks["structure"]
    found = {"structure": fitted(*structure), "neighbour_labels": fitted(*labels)}
    own, near, guess = blocks.get("own", []), blocks.get("near", []), shown
    if own:
        found["features"] = fitted(*own, alike=True)
        if wide is not None:
            guess = wide @ experts.wide_weights(wide, nodes, known)
            guess -= guess[sample[0]].mean(axis=0)
            found["features"].append(guess[held])
            guess[train] = shown[train]
        found["neighbour_features"] = [*found["features"], *fitted(*own, *near)]
    diffused = []
    for _ in range(3):
        guess = steps.both @ guess
        diffused.append(guess[held])
        guess[train] = shown[train]
    everything = [*own, *near, *labels, *structure]
    lower = [*found["structure"], *found["neighbour_labels"], *found.get("neighbour_features", [])]
    found["all"] = found["undirected"] = [*lower, *diffused, *fitted(*everything)]
    if steps.directions:
        apart = list(steps.without_returns(shown, steps.directions))
        directed = [
            *fitted(*apart, *blocks["directed"][:1]),
            *fitted(*own, *apart, *blocks["directed"]),
        ]
        found["all"] = [*found["undirected"], *directed]
    rungs = {rung: mean + scale * experts.blend(models, known) for rung, models in found.items()}
    return {"chance": np.tile(mean, (len(sample[2]), 1)), **rungs}
