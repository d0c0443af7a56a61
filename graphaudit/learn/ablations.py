"""`signal`'s rungs: each blends the models that its view of the data allows."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import Struct
from threadpoolctl import threadpool_limits

from graphaudit import progress
from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array
from graphaudit.learn import preprocessing, propagation
from graphaudit.learn.base_models import Fits
from graphaudit.learn.preprocessing import Own
from graphaudit.model.graph import Graph

MOST_NODES = (12_000, 4_000, 8_000)  # of a split's train, validation and test nodes
VIEWS = ("structure", "neighbour_labels", "neighbour_features")

# The views whose models each rung may use. A view "with features" tells where a gain comes from.
_USES = {
    "features": {"features"},
    "structure": {"structure"},
    "neighbour_labels": {"neighbour_labels"},
    "neighbour_features": {"features", "neighbour_features"},
    "undirected": {"features", *VIEWS, "undirected"},
    "all": {"features", *VIEWS, "undirected", "all"},
    **{f"{view} with features": {"features", view} for view in VIEWS},
}

Predictions = dict[str, Array]  # by rung, a row for each test node


class _Part(Struct, frozen=True, eq=False):
    """One relation, and the blocks of columns that it gives whatever the split."""

    relation: str | None
    links: propagation.Links
    structure: Array
    near: list[Array]  # neighbours' features
    directed: list[Array]  # degrees and then features, by direction


class _Job(Struct, frozen=True, eq=False):
    view: str
    relation: str | None  # None: its models use no relation, or all
    fit: Callable[[], list[Array]]


def alone(relation: str) -> str:
    """The rung of own features and one relation."""
    return f"relation {relation}"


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
    graph: Graph, splits: list[list[Array]], seed: int, directed: Collection[str | None]
) -> list[tuple[Array, Predictions]]:
    """For each split, its test nodes and the predictions for them.

    The samples follow the order of the nodes, so `graph` should be in canonical order.
    `directed` has the relations whose direction counts; None stands for a plain graph's one.
    """
    random = np.random.default_rng(seed)
    samples = [
        [_sampled(graph, part, most, random) for part, most in zip(split, MOST_NODES, strict=True)]
        for split in splits
    ]
    rows = np.unique(np.concatenate([part for sample in samples for part in sample]))
    own, parts = prepared(graph, splits, rows, random, directed)
    runs = []
    with progress.task("Fitting", len(splits)) as advance:
        for (train, _, _), sample in zip(splits, samples, strict=True):
            rungs = _rungs(Fits(graph, rows, train, sample), own, parts, list(graph.relations))
            runs.append((sample[2], rungs))
            advance(1)
    return runs


def prepared(
    graph: Graph,
    splits: list[list[Array]],
    rows: Array,
    random: np.random.Generator,
    directed: Collection[str | None],
) -> tuple[Own | None, list[_Part]]:
    """Features are passed along the links first, so that the two are not held whole at once."""
    each = [(one, one.origin.relation in directed) for one in graph.each_relation()]
    # Weights may be noise, so a weighted relation also counts without them.
    each += [
        (replace(one, links=replace(one.edges, weights=None)), False)
        for one, _ in each
        if one.relation.weights is not None
    ]
    own, passed = None, [(list[Array](), list[Array]()) for _ in each]
    if graph.features is not None:
        untested = np.ones(graph.nodes, bool)
        untested[np.concatenate([test for _, _, test in splits])] = False
        seen = random.permutation(np.flatnonzero(untested) if untested.any() else splits[0][0])
        own, narrow = preprocessing.own_columns(graph.features.usable(), seen, rows, random)
        for (near, apart), (one, is_directed) in zip(passed, each, strict=True):
            near += propagation.links_of(one, rows, directed=False).near(narrow)
            apart += propagation.directed_means(one, rows, narrow) if is_directed else []
        own = preprocessing.with_places(own, narrow, [near[0] for near, _ in passed], seen)
        del narrow
    parts = []
    for (near, apart), (one, is_directed) in zip(passed, each, strict=True):
        steps = propagation.links_of(one, rows, directed=is_directed)
        if is_directed and isinstance(steps, propagation.Steps):
            apart.insert(0, steps.directed_structure())
        parts.append(_Part(one.origin.relation, steps, steps.structure(), near, apart))
    return own, parts


def _jobs(fits: Fits, own: Own | None, parts: Sequence[_Part]) -> Iterator[_Job]:
    def labels_of(asked: tuple[_Part, bool]) -> list[Array]:
        return list(asked[0].links.labels(fits.shown, directed=asked[1]))

    passed = list(
        parallel.ordered_map(labels_of, [(p, way) for p in parts for way in (False, True)])
    )
    features, everything = [] if own is None else [own.block], []
    on_words, belief = fits.on_all_columns(None if own is None else own.wide)
    if own is not None:
        yield _Job("features", None, lambda: on_words + fits.on_own(own))
    for part, labels, apart in zip(parts, passed[0::2], passed[1::2], strict=True):
        job, seen = partial(_Job, relation=part.relation), [*part.near, *labels, part.structure]
        everything += seen
        yield job("undirected", fit=partial(fits.diffused, part.links, belief))
        yield job("undirected", fit=partial(fits.on_blocks, features + seen))
        yield job("structure", fit=partial(fits.on_blocks, [part.structure]))
        yield job("neighbour_labels", fit=partial(fits.on_blocks, labels))
        if features:
            yield job("neighbour_features", fit=partial(fits.on_blocks, features + part.near))
        if part.directed:
            yield job("all", fit=partial(fits.on_blocks, features + apart + part.directed))
            yield job("all", fit=partial(fits.on_blocks, apart + part.directed[:1]))
        for at, way in enumerate(part.links.ways):
            yield job("all" if at else "undirected", fit=partial(fits.on_neighbours, way))
    if len(parts) > 1:
        yield _Job("undirected", EVERY, partial(fits.on_blocks, features + everything))


EVERY = ","  # in place of a relation, for the models that see them all


def _rungs(
    fits: Fits, own: Own | None, parts: Sequence[_Part], relations: list[str]
) -> Predictions:
    done = list(parallel.ordered_map(lambda job: (job, job.fit()), _jobs(fits, own, parts)))
    chosen = {
        rung: [one for job, found in done if job.view in views for one in found]
        for rung, views in _USES.items()
        if own is not None or not views <= {"features", "neighbour_features"}
    }
    for name in relations:
        chosen[alone(name)] = [
            one for job, found in done if job.relation in (None, name) for one in found
        ]
    return {rung: fits.blended(models) for rung, models in chosen.items()}
