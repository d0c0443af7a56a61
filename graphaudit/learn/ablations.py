"""The ablation study of `signal`: models that each see a different part of the data.

Many simple base models are fitted once, each on one group of inputs, such as degrees or
neighbours' labels. An ablation is a blend of the base models whose inputs it may see.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from msgspec import Struct, structs
from threadpoolctl import threadpool_limits

from graphaudit import progress
from graphaudit.aggregates.aggregator import Aggregates
from graphaudit.aggregates.columns import AggregateTable, Column, joined
from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array, Sparse
from graphaudit.learn import estimators, messages, own_models, preprocessing, propagation, screening
from graphaudit.learn.aggregate_models import AggregateModels
from graphaudit.learn.preprocessing import OwnFeatures
from graphaudit.learn.split_models import SplitModels
from graphaudit.learn.splitting import Split
from graphaudit.model.graph import Graph

MAX_SAMPLE_SIZES = (12_000, 4_000, 8_000)  # of a split's train, validation and test nodes
GRAPH_INPUTS = ("structure", "neighbour_labels", "neighbour_features", "attributes")
_LABEL_PROPAGATION_STEPS = 3
_MAX_DIFFUSED_LINKS = 200_000  # bounds the time of deep propagation, at two links for each edge

# The groups of base models that each ablation blends. Those "with features" are not reported, and
# only tell where a gain comes from.
_ABLATIONS = {
    "features": {"features"},
    "structure": {"structure"},
    "neighbour_labels": {"neighbour_labels"},
    "neighbour_features": {"features", "neighbour_features"},
    "attributes": {"features", "attributes"},  # of edges and shared nodes; not reported
    "undirected": {"features", *GRAPH_INPUTS, "undirected"},
    "all": {"features", *GRAPH_INPUTS, "undirected", "all"},
    **{f"{inputs} with features": {"features", inputs} for inputs in GRAPH_INPUTS},
}

Predictions = dict[str, Array]  # by ablation, with a row for each node


class SplitFit(Struct, frozen=True, eq=False):
    """What the ablations predict for the sampled held-out nodes of one split."""

    test: Array
    predictions: Predictions
    validation: Array
    validation_predictions: Predictions  # optimistic, as the models were tuned on these nodes
    # The aggregates that help, the best first. Each has the share of the baseline's squared error
    # on the validation nodes that it removes.
    column_gains: dict[Column, float]


class RelationInputs(Struct, frozen=True, eq=False):
    """The blocks of input columns that one relation gives, whatever the split."""

    name: str | None
    aggregator: propagation.Aggregator
    degrees: Array
    neighbour_features: list[Array]  # by hop
    directed: list[Array]  # degrees and then features, by direction; empty without direction
    diffused: Array | None  # wide features after many hops, which make up for few labels
    senders: messages.Senders | None  # for narrow features


class _FeatureInputs(Struct):
    """The last fields of `RelationInputs`, while they are being computed."""

    by_hop: list[Array]
    by_direction: list[Array]
    diffused: Array | None = None
    senders: messages.Senders | None = None


class _Job(Struct, frozen=True, eq=False):
    """Some base models that are yet to be fitted."""

    group: str  # as in the values of `_ABLATIONS`
    relations: set[str | None]  # those that the models use
    fit: Callable[[], list[Array]]  # returns each model's held-out predictions
    beyond_aggregates: bool = False  # whether no fixed aggregates of two hops could replace them


def relation_ablation(relation: str) -> str:
    """Return the name of the ablation that sees own features and one relation."""
    return f"relation {relation}"


# The matrices are small. BLAS threads gain little on them, and stall on a busy machine.
@threadpool_limits.wrap(1, "blas")  # type: ignore[untyped-decorator]
def fit_ablations(
    graph: Graph, splits: Sequence[Split], seed: int, directed: Collection[str | None]
) -> list[SplitFit]:
    """Fit every ablation on each split.

    The samples follow the order of the nodes, so `graph` should be in canonical order.
    `directed` names the relations whose direction counts; a plain graph's relation is None.
    """
    random = np.random.default_rng(seed)
    samples = [
        Split(*map(partial(subsample, graph, random), split, MAX_SAMPLE_SIZES)) for split in splits
    ]
    rows = np.unique(np.concatenate([part for sample in samples for part in sample]))
    fit_nodes = np.ones(graph.nodes, bool)
    fit_nodes[np.concatenate([split.test for split in splits])] = False
    own, relations = build_inputs(
        graph,
        np.flatnonzero(fit_nodes) if fit_nodes.any() else splits[0].train,
        rows,
        random,
        directed,
    )
    # Aggregates of single words say little, and there are thousands of them.
    task = graph.task if _is_tabular(own) else replace(graph.task, features=None)
    aggregates = Aggregates(replace(graph, task=task), rows, directed=directed)
    label_free, fits = aggregates.label_free(), []
    with progress.task("Fitting", len(splits)) as advance:
        for split, sample in zip(splits, samples, strict=True):
            models = _BaseModels(graph, rows, split.train, sample)
            tables = [label_free, aggregates.of_labels(split.train)]
            fits.append(_fit_split(models, own, relations, tables, graph.relations))
            advance(1)
    return fits


def _is_tabular(own: OwnFeatures | None) -> bool:
    """Return whether there are features other than counts of words or an embedding."""
    if own is None:
        return False
    return own.wide is None or own.measurements is not None or bool(own.categories)


def subsample(graph: Graph, random: np.random.Generator, nodes: Array, size: int) -> Array:
    """Return up to `size` shuffled nodes. Of two classes, the rarer may fill half of the sample."""
    nodes = random.permutation(nodes)
    if len(graph.classes) != 2 or len(nodes) <= size:
        return nodes[:size]
    is_positive = graph.labels[nodes] == 1
    rank_in_class = np.where(is_positive, is_positive.cumsum(), (~is_positive).cumsum())
    return nodes[np.sort(rank_in_class.argsort(kind="stable")[:size])]


def build_inputs(
    graph: Graph,
    fit_nodes: Array,
    rows: Array,
    random: np.random.Generator,
    directed: Collection[str | None],
    *,
    all_forms: bool = True,
) -> tuple[OwnFeatures | None, list[RelationInputs]]:
    """Return the inputs of the nodes `rows` that need no labels, with scales from `fit_nodes`.

    Features are aggregated first, so that they and all adjacency matrices are never held at once.
    Without `all_forms`, own features come only in their narrow and wide forms.
    """
    variants = [(part, part.origin.relation in directed) for part in graph.each_relation()]
    # Weights may be noise, so a weighted relation also counts without them.
    variants += [
        (replace(part, links=replace(part.edges, weights=None)), False)
        for part, _ in variants
        if part.relation.weights is not None
    ]
    own, feature_inputs = None, [_FeatureInputs([], []) for _ in variants]
    if graph.features is not None:
        fit_nodes = random.permutation(fit_nodes)
        own, narrow = preprocessing.transform_features(
            graph.features.usable(),
            fit_nodes,
            rows,
            random,
            all_forms=all_forms,
            raw=graph.features.raw_columns(),
        )
        for inputs, (part, is_directed) in zip(feature_inputs, variants, strict=True):
            aggregator = propagation.make_aggregator(part, rows, directed=False)
            inputs.by_hop = aggregator.hop_means(narrow)
            if all_forms and isinstance(aggregator, propagation.EdgeAggregator):
                adjacency = aggregator.matrices[0]
                if own.wide is not None and adjacency.nnz <= _MAX_DIFFUSED_LINKS:
                    inputs.diffused = aggregator.diffuse(narrow)
                elif own.wide is None and part.relation.weights is None:
                    inputs.senders = messages.find_senders(adjacency, rows, narrow)
                del adjacency
            del aggregator
            if is_directed:
                inputs.by_direction = propagation.directed_means(part, rows, narrow)
        if all_forms:
            one_hop = [inputs.by_hop[0] for inputs in feature_inputs]
            coordinates = preprocessing.coordinate_ranks(own, narrow, one_hop, fit_nodes)
            own = structs.replace(own, coordinates=coordinates)
        del narrow
    relations = []
    for inputs, (part, is_directed) in zip(feature_inputs, variants, strict=True):
        aggregator = propagation.make_aggregator(part, rows, directed=is_directed)
        if is_directed and isinstance(aggregator, propagation.EdgeAggregator):
            inputs.by_direction.insert(0, aggregator.directed_degree_features())
        relations.append(
            RelationInputs(
                part.origin.relation,
                aggregator,
                aggregator.degree_features(),
                *structs.astuple(inputs),
            )
        )
    return own, relations


class _BaseModels(SplitModels):
    """Adds the base models that use the graph."""

    def fit_adjacency(self, matrix: Sparse) -> list[Array]:
        """Fit a linear model that has a column for each neighbour."""
        train_rows = len(self.known.train)
        x = preprocessing.adjacency_features(matrix[self.nodes], train_rows)
        return [estimators.least_squares(x, np.arange(len(self.nodes)), self.known)[train_rows:]]

    def fit_label_propagation(
        self, aggregator: propagation.Aggregator, start: Array
    ) -> list[Array]:
        """Propagate labels with the training nodes clamped. Each step counts as a model."""
        predictions, current = [], start
        for _ in range(_LABEL_PROPAGATION_STEPS):
            current = aggregator.propagate(current)
            current[self.train] = self.train_targets[self.train]
            predictions.append(current[self.held_out])
        return predictions


def _fit_split(
    models: _BaseModels,
    own: OwnFeatures | None,
    relations: Sequence[RelationInputs],
    tables: Sequence[AggregateTable],
    relation_names: Collection[str],
) -> SplitFit:
    """Fit the base models of one split, and blend them into each ablation's predictions."""
    baseline = own_models.prepare_baseline(models, own)
    own_columns = None if own is None else models.stack([own.narrow])
    residuals = screening.linear_residuals(own_columns, models.known)
    aggregates = AggregateModels(models, tables, residuals)
    jobs = chain(
        (_Job("features", set(), fit) for fit in baseline.fits),
        _aggregate_jobs(models, aggregates, baseline.tree_columns),
        _weighted_label_jobs(models, own, tables),
        _message_jobs(models, relations, residuals),
        _propagation_jobs(models, own, relations, baseline.propagation_start),
    )
    fitted = list(parallel.ordered_map(lambda job: (job, job.fit()), jobs))
    members = {
        ablation: [model for job, results in fitted if job.group in groups for model in results]
        for ablation, groups in _ABLATIONS.items()
        if own is not None or not groups <= {"features", "neighbour_features"}
    }
    members["aggregates"] = [
        model for job, results in fitted if not job.beyond_aggregates for model in results
    ]
    for name in relation_names:
        members[relation_ablation(name)] = [
            model for job, results in fitted if job.relations <= {name} for model in results
        ]
    constant = [np.zeros((len(models.held_out), models.known.train.shape[1]), np.float32)]
    blends = {ablation: models.blend(group or constant) for ablation, group in members.items()}
    count, errors = len(models.known.validation), models.known.validation
    if own is not None:
        errors = errors - estimators.blend(members["features"], models.known)[:count]
    return SplitFit(
        test=models.held_out[count:],
        predictions={ablation: rows[count:] for ablation, rows in blends.items()},
        validation=models.held_out[:count],
        validation_predictions={ablation: rows[:count] for ablation, rows in blends.items()},
        column_gains=aggregates.column_gains(errors),
    )


def _input_group(column: Column) -> str:
    """Return which of `GRAPH_INPUTS` an aggregate belongs to."""
    return column.group if column.group in GRAPH_INPUTS else "attributes"


def _aggregate_jobs(
    models: SplitModels, aggregates: AggregateModels, own_columns: Array | None
) -> Iterator[_Job]:
    """Yield the jobs of the models that use the named aggregates."""

    def job(columns: list[Column], fit: Callable[[], list[Array]]) -> _Job:
        groups = set(map(_input_group, columns))
        group = next((inputs for inputs in GRAPH_INPUTS if groups == {inputs}), "undirected")
        has_direction = any(column.direction for column in columns)
        return _Job("all" if has_direction else group, {column.relation for column in columns}, fit)

    for columns, predictions in aggregates.additive:
        yield job(columns, predictions.copy)
    has_attributes = "attributes" in map(_input_group, aggregates.passed)
    if own_columns is None and not has_attributes:
        return  # trees pay for their time only on tabular data
    for columns, values in aggregates.tree_inputs():
        if own_columns is not None:
            trees = job(columns, partial(models.fit_trees, np.hstack([own_columns, values])))
            # The ablations of degrees alone and of labels alone must not see own features.
            is_alone = trees.group in ("structure", "neighbour_labels")
            yield structs.replace(trees, group="undirected") if is_alone else trees
        else:
            yield job(columns, partial(models.fit_trees, values))


def _weighted_label_jobs(
    models: SplitModels, own: OwnFeatures | None, tables: Sequence[AggregateTable]
) -> Iterator[_Job]:
    """Yield the jobs of ridge models of weighted labels, which screening fits only in steps."""
    weighted = joined(
        [
            table.where(lambda column: column.weight is not None and not column.direction)
            for table in tables
        ]
    )
    for relation in dict.fromkeys(column.relation for column in weighted.columns):
        values = weighted.values[:, [column.relation == relation for column in weighted.columns]]
        means = np.ma.masked_invalid(values[models.block_rows[: len(models.known.train)]]).mean(
            axis=0
        )
        labels = np.where(np.isnan(values), means.filled(0), values).astype(np.float32)
        yield _Job("neighbour_labels", {relation}, partial(models.fit_ridges, [labels]))
        if own is not None:
            yield _Job("undirected", {relation}, partial(models.fit_ridges, [own.narrow, labels]))


def _message_jobs(
    models: SplitModels, relations: Sequence[RelationInputs], residuals: estimators.KnownTargets
) -> Iterator[_Job]:
    """Yield the jobs of learnt messages. Each class would need trees of its own, so two at most."""
    if models.task == "multi-label" or residuals.train.shape[1] > 2:
        return
    for relation in relations:
        if relation.senders is not None:
            inputs = relation.aggregator.matrices[0], relation.senders, residuals
            fit = partial(messages.fit_messages, models, *inputs)
            yield _Job("undirected", {relation.name}, fit, beyond_aggregates=True)


def _propagation_jobs(
    models: _BaseModels, own: OwnFeatures | None, relations: Sequence[RelationInputs], start: Array
) -> Iterator[_Job]:
    """Yield the jobs of the models of neighbours' means. Label propagation begins at `start`."""

    def label_means(task: tuple[RelationInputs, bool]) -> list[Array]:
        relation, directed = task
        return list(relation.aggregator.label_means(models.train_targets, directed=directed))

    tasks = [(relation, directed) for relation in relations for directed in (False, True)]
    means = list(parallel.ordered_map(label_means, tasks))
    features, all_undirected = [] if own is None else [own.narrow], []
    for relation, labels, directed_labels in zip(relations, means[0::2], means[1::2], strict=True):
        undirected = [*relation.neighbour_features, *labels, relation.degrees]
        all_undirected += undirected
        inputs = [
            ("undirected", features + undirected),
            ("structure", [relation.degrees]),
            ("neighbour_labels", labels),
        ]
        if features:
            inputs.append(("neighbour_features", features + relation.neighbour_features))
        if relation.directed:
            inputs.append(("all", features + directed_labels + relation.directed))
            inputs.append(("all", directed_labels + relation.directed[:1]))
        used, aggregator = {relation.name}, relation.aggregator
        deep_job = partial(_Job, relations=used, beyond_aggregates=True)
        yield deep_job("undirected", fit=partial(models.fit_label_propagation, aggregator, start))
        if relation.diffused is not None:
            yield deep_job(
                "neighbour_features", fit=partial(models.fit_ridges, [relation.diffused])
            )
        for group, blocks in inputs:
            yield _Job(group, used, partial(models.fit_ridges, blocks))
        for index, matrix in enumerate(aggregator.matrices):
            yield deep_job(
                "all" if index else "undirected", fit=partial(models.fit_adjacency, matrix)
            )
    if len(relations) > 1:
        used = {relation.name for relation in relations}
        yield _Job("undirected", used, partial(models.fit_ridges, features + all_undirected))
