"""`signal`'s rungs: each blends the models that its view of the data allows."""

from collections.abc import Callable
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from graphaudit import progress
from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array, Matrix
from graphaudit.learn import views
from graphaudit.learn.fits import Fits
from graphaudit.learn.metrics import guess
from graphaudit.learn.scaling import on_one_scale
from graphaudit.model.graph import Graph

MOST_NODES = (12_000, 4_000, 8_000)  # of a split's train, validation and test nodes

_SCALE_ROWS = 2000

_VIEWS = ("features", "structure", "neighbour_labels", "neighbour_features")
# The other rungs whose models each rung may use.
_BELOW = {
    **dict.fromkeys(_VIEWS, ()),
    "neighbour_features": ("features",),
    "undirected": _VIEWS,
    "all": (*_VIEWS, "undirected"),
}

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
    every, blocks = _features(graph, splits, rows, random, directed=directed)
    steps = views.Steps(graph.edges, graph.nodes, rows, directed=directed)
    blocks["structure"] = [steps.structure()]
    blocks["directed"] = [steps.directed_structure(), *blocks["directed"]] if directed else []
    runs = []
    with progress.task("Fitting", len(splits)) as advance:
        for (train, _, _), sample in zip(splits, samples, strict=True):
            rungs = _rungs(Fits(graph, rows, train, sample), steps, blocks, every)
            runs.append((sample[2], {"chance": guess(graph, train, len(sample[2])), **rungs}))
            advance(1)
    return runs


def _features(
    graph: Graph,
    splits: list[list[Array]],
    rows: Array,
    random: np.random.Generator,
    *,
    directed: bool,
) -> tuple[Matrix | None, dict[str, list[Array]]]:
    """All the columns if they are too many to pass between nodes, and blocks for the `rows`."""
    if graph.features is None:
        return None, {"own": [], "near": [], "directed": []}
    untested = np.ones(graph.nodes, bool)
    untested[np.concatenate([test for _, _, test in splits])] = False
    seen = random.permutation(np.flatnonzero(untested) if untested.any() else splits[0][0])
    every = on_one_scale(graph.features(), seen[:_SCALE_ROWS], np.arcsinh)  # draws in long tails
    narrow = views.components(every, seen, random)
    near = views.Steps(graph.edges, graph.nodes, rows, directed=False).two_steps(narrow)
    apart = views.directed_means(graph, rows, narrow) if directed else []
    blocks = {"own": [narrow[rows]], "near": near, "directed": apart}
    return None if narrow is every else every, blocks


def _rungs(
    fits: Fits, steps: views.Steps, blocks: dict[str, list[Array]], every: Matrix | None
) -> Predictions:
    own, near, structure, directed = (blocks[k] for k in ("own", "near", "structure", "directed"))
    labels, apart = parallel.ordered_map(
        lambda ways: list(steps.without_returns(fits.shown, ways)), [[steps.both], steps.directions]
    )
    on_words, belief = ([], fits.shown) if every is None else fits.on_all_columns(every)
    jobs: list[tuple[str, Callable[[], list[Array]]]] = [
        ("undirected", partial(fits.diffused, steps, belief)),
        ("undirected", partial(fits.on_blocks, [*own, *near, *labels, *structure])),
        ("undirected", partial(fits.on_neighbours, steps.both)),
        ("structure", partial(fits.on_blocks, structure)),
        ("neighbour_labels", partial(fits.on_blocks, labels)),
    ]
    if own:
        jobs.append(("features", lambda: on_words + fits.on_blocks(own, alike=True)))
        jobs.append(("neighbour_features", partial(fits.on_blocks, [*own, *near])))
    if directed:
        jobs.append(("all", partial(fits.on_blocks, [*own, *apart, *directed])))
        jobs.append(("all", partial(fits.on_blocks, [*apart, directed[0]])))
        jobs += [("all", partial(fits.on_neighbours, step)) for step in steps.directions]
    done = list(parallel.ordered_map(lambda job: (job[0], job[1]()), jobs))
    return {
        rung: fits.blended([one for of, found in done if of in (rung, *below) for one in found])
        for rung, below in _BELOW.items()
        if own or "features" not in rung
    }
