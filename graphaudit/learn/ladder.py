"""`signal`'s rungs: each blends the models that its view of the data allows."""

import numpy as np
from threadpoolctl import threadpool_limits

from graphaudit import progress
from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array, Matrix
from graphaudit.learn import experts, views
from graphaudit.learn.experts import Known
from graphaudit.learn.metrics import guess, target_rows
from graphaudit.learn.scaling import on_one_scale
from graphaudit.model.graph import Graph

MOST_NODES = (12_000, 4_000, 8_000)  # of a split's train, validation and test nodes

_SCALE_ROWS = 2000

Predictions = dict[str, Array]  # by rung, a row for each test node


def _sampled(graph: Graph, nodes: Array, most: int, random: np.random.Generator) -> Array:
    """Of two classes, the rarer may take up to half of the sample."""
    nodes = random.permutation(nodes)
    if len(graph.classes) != 2 or len(nodes) <= most:
        return nodes[:most]
    is_one = graph.labels[nodes] == 1
    place_in_class = np.where(is_one, is_one.cumsum(), (~is_one).cumsum())
    return nodes[np.sort(place_in_class.argsort(kind="stable")[:most])]


# The matrices are small. BLAS threads gain little on them, and stall on a busy machine.
@threadpool_limits.wrap(1, "blas")  # type: ignore[untyped-decorator]
def climb(
    graph: Graph, splits: list[list[Array]], seed: int, *, directed: bool
) -> list[tuple[Array, Predictions]]:
    """For each split, its test nodes and the predictions for them."""
    random = np.random.default_rng(seed)
    samples = [
        [_sampled(graph, part, most, random) for part, most in zip(split, MOST_NODES, strict=True)]
        for split in splits
    ]
    rows = np.unique(np.concatenate([part for sample in samples for part in sample]))
    wide, narrow = _features(graph, splits, random)
    steps = views.Steps(graph, rows, directed=directed)
    blocks = {"structure": [steps.structure()]}
    blocks["directed"] = [steps.directed_structure()] if directed else []
    if narrow is not None:
        blocks["own"], blocks["near"] = [narrow[rows]], steps.two_steps(narrow)
        blocks["directed"] += [steps.near(step, narrow) for step in steps.directions]
    del narrow
    with progress.task("Fitting", len(splits)) as advance:

        def fit(at: int) -> tuple[Array, Predictions]:
            found = _predictions(graph, steps, blocks, wide, splits[at][0], samples[at])
            advance(1)
            return samples[at][2], found

        return list(parallel.ordered_map(fit, range(len(splits))))


def _features(
    graph: Graph, splits: list[list[Array]], random: np.random.Generator
) -> tuple[Matrix | None, Array | None]:
    """All the columns if they are too many to pass between nodes, and those that are passed."""
    if graph.features is None:
        return None, None
    untested = np.ones(graph.nodes, bool)
    untested[np.concatenate([test for _, _, test in splits])] = False
    seen = random.permutation(np.flatnonzero(untested) if untested.any() else splits[0][0])
    wide = on_one_scale(graph.features(), seen[:_SCALE_ROWS], np.arcsinh)  # draws in long tails
    narrow = views.components(wide, seen, random)
    return None if narrow is wide else wide, narrow


def _predictions(
    graph: Graph,
    steps: views.Steps,
    blocks: dict[str, list[Array]],
    wide: Matrix | None,
    train: Array,
    sample: list[Array],
) -> Predictions:
    """`train` is all the training nodes, whose labels their neighbours see."""
    targets, nodes = target_rows(graph, train), np.concatenate(sample)
    scale = targets.std() or 1
    shown = np.zeros((graph.nodes, targets.shape[1]), np.float32)
    shown[train] = (targets - targets.mean(axis=0)) / scale
    mean = target_rows(graph, sample[0]).mean(axis=0)
    known = Known(
        *(((target_rows(graph, part) - mean) / scale).astype(np.float32) for part in sample[:2])
    )
    at, held = steps.rows.searchsorted(nodes), nodes[len(sample[0]) :]

    def fitted(*chosen: Array, alike: bool = False) -> list[Array]:
        columns = experts.joined([block[at] for block in chosen], known)
        models = [experts.ridge, experts.radial, *([experts.nearest] if alike else [])]
        return [model(columns, known) for model in models]

    labels, structure = list(steps.without_returns(shown, [steps.both])), blocks["structure"]
    found = {"structure": fitted(*structure), "neighbour_labels": fitted(*labels)}
    own, near, belief = blocks.get("own", []), blocks.get("near", []), shown
    if own:
        found["features"] = fitted(*own, alike=True)
        if wide is not None:
            belief = wide @ experts.wide_weights(wide, nodes, known)
            belief -= belief[sample[0]].mean(axis=0)
            found["features"].append(belief[held])
            belief[train] = shown[train]
        found["neighbour_features"] = [*found["features"], *fitted(*own, *near)]
    diffused = []
    for _ in range(3):
        belief = steps.both @ belief
        diffused.append(belief[held])
        belief[train] = shown[train]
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
    return {"chance": guess(graph, train, len(sample[2])), **rungs}
