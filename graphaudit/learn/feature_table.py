"""The aggregates of every node for one split, and the choice of those that help a model."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
from msgspec import structs
from threadpoolctl import threadpool_limits

from graphaudit import budget
from graphaudit.aggregates.aggregator import Aggregates
from graphaudit.aggregates.columns import AggregateTable, Column, joined
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.learn import ablations, preprocessing, screening
from graphaudit.learn.canonical import canonical_form
from graphaudit.learn.split_models import SplitModels
from graphaudit.learn.splitting import Split
from graphaudit.model.graph import Graph
from graphaudit.model.targets import Regression

_MIN_IMPROVEMENT_Z = 2.0  # standard errors by which more columns must lower the validation error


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
    graph = canonical.graph.with_target(graph.target.take(canonical.nodes))
    numbers = arrays.inverse_permutation(canonical.nodes)
    train, validation = (np.sort(numbers[nodes]) for nodes in (split.train, split.validation))

    aggregates = Aggregates(with_labels_of(graph, train), directed=directed)
    tables = [aggregates.label_free(), aggregates.of_labels(train)]
    # Joining the tables copies them, and so does putting the rows back in the input's order.
    budget.claim(2 * sum(part.values.nbytes for part in tables), "The table of features")
    table = joined(tables)
    names = table.names
    kept = _choose_columns(graph, train, validation, table, seed) if select else range(len(names))
    return {names[column]: table.values[numbers, column] for column in kept}, len(names)


def _choose_columns(
    graph: Graph, train: Array, validation: Array, table: AggregateTable, seed: int
) -> list[int]:
    """Return the positions of the columns that help beside the nodes' own features.

    Screening finds the columns that help one at a time. Others may help only in combination, so
    a larger set replaces those if boosted trees do clearly better with it.
    """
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
    candidates = table.values[models.nodes]
    helpful = list(screening.helpful_columns(candidates, own, models.known))

    def squared_errors(columns: list[int]) -> Array:
        x = candidates[:, columns] if own is None else np.hstack([own, candidates[:, columns]])
        # Where no trees can be fitted, the prediction is the mean of the centred targets.
        (predicted,) = models.fit_trees(x) or [np.zeros(1)]
        return np.square(models.known.validation - predicted).sum(axis=1)

    chosen, *larger_sets = _nested_sets(table.columns, helpful)
    errors = squared_errors(chosen)
    for columns in larger_sets:
        gains = errors - (new_errors := squared_errors(columns))
        if gains.sum() > _MIN_IMPROVEMENT_Z * np.linalg.norm(gains):
            chosen, errors = columns, new_errors
    return chosen


def _nested_sets(columns: Sequence[Column], helpful: list[int]) -> list[list[int]]:
    """Return up to three growing lists of positions, each of which starts with `helpful`.

    The first adds the same statistics for the other classes. The second adds the columns of the
    same relations and groups, with those relations' counts. The last has every column.
    """

    def without_class(column: Column) -> Column:
        is_label = column.group == "neighbour_labels"
        return structs.replace(column, category=None) if is_label else column

    statistics = {without_class(columns[index]) for index in helpful}
    groups = {(column.relation, column.group) for column in statistics}
    groups |= {(column.relation, "structure") for column in statistics}
    additions = (
        [i for i, column in enumerate(columns) if without_class(column) in statistics],
        [i for i, column in enumerate(columns) if (column.relation, column.group) in groups],
        list(range(len(columns))),
    )
    by_size = {len(added): list(dict.fromkeys([*helpful, *added])) for added in additions}
    return list(by_size.values())
