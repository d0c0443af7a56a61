"""The aggregates of every node for one split, and the choice of those that help a model."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from graphaudit.aggregates.aggregator import Aggregates
from graphaudit.aggregates.columns import joined
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.learn import ablations, preprocessing, screening
from graphaudit.learn.canonical import canonical_form
from graphaudit.learn.split_models import SplitModels
from graphaudit.learn.splitting import Split
from graphaudit.model.graph import Graph
from graphaudit.model.targets import Regression


def with_labels_of(graph: Graph, nodes: Array) -> Graph:
    """Return the graph with only these nodes' labels, and only the classes that occur in them."""
    is_known = np.zeros(graph.nodes, bool)
    is_known[nodes] = True
    target = graph.target.masked(is_known)
    if isinstance(target, Regression):
        return graph.with_target(target)
    truth = target.truth(nodes)
    present = np.unique(truth) if graph.classes else np.flatnonzero(truth.any(axis=0))
    return graph.with_target(target.take_columns(present))


@threadpool_limits.wrap(1, "blas")  # type: ignore[untyped-decorator]
def feature_columns(
    graph: Graph, split: Split, directed: Collection[str | None], seed: int, *, select: bool
) -> tuple[dict[str, Array], int]:
    """Return the aggregates by name, each with a value for every node, and how many there are.

    The values use only training labels. With `select`, only the columns that help on the
    validation nodes are returned, the most helpful first. No test label is read.
    """
    # Labels break ties in the canonical order, and would thereby affect samples and rounding.
    unlabelled = graph.with_target(graph.target.masked(np.zeros(graph.nodes, bool)))
    canonical = canonical_form(unlabelled.with_splits(None))
    graph = replace(canonical.graph, task=graph.task.take(canonical.nodes))
    numbers = arrays.inverse_permutation(canonical.nodes)
    train, validation = (np.sort(numbers[nodes]) for nodes in (split.train, split.validation))

    aggregates = Aggregates(with_labels_of(graph, train), directed=directed)
    table = joined([aggregates.label_free(), aggregates.of_labels(train)])
    names = table.names
    kept = list(range(len(names)))
    if select:
        graph = graph.with_features(canonical.graph.features)
        kept = _helpful_columns(graph, train, validation, table.values, seed)
    return {names[column]: table.values[numbers, column] for column in kept}, len(names)


def _helpful_columns(
    graph: Graph, train: Array, validation: Array, candidates: Array, seed: int
) -> list[int]:
    """Return the candidate columns that improve on a linear model of the nodes' own features."""
    graph = with_labels_of(graph, np.append(train, validation))
    random = np.random.default_rng(seed)
    without_test = Split(train, validation, validation[:0])
    subsample = partial(ablations.subsample, graph, random)
    sample = Split(*map(subsample, without_test, ablations.MAX_SAMPLE_SIZES))
    rows = np.sort(np.concatenate(sample))
    models, own = SplitModels(graph, rows, train, sample), None
    if graph.features is not None:
        forms, _ = preprocessing.transform_features(
            graph.features.usable(),
            random.permutation(rows),
            rows,
            random,
            all_forms=False,
            raw=graph.features.raw_columns(),
        )
        own = models.stack([forms.narrow])
    return list(screening.helpful_columns(candidates[models.nodes], own, models.known))
