"""`signal`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from graphaudit import storage
from graphaudit.analyses.request import Request
from graphaudit.analyses.types import LabelsLike, SourceLike, Sources
from graphaudit.engines.base import Needs
from graphaudit.errors import DownloadError
from graphaudit.kernels.types import Array
from graphaudit.learn import gains, ladder, metrics, plan, rival
from graphaudit.learn.verdict import judge, too_few
from graphaudit.model.graph import Graph
from graphaudit.options import Options
from graphaudit.reports.parts import origin_notes
from graphaudit.reports.signal import RUNGS, Signal, SignalTable
from graphaudit.reports.stats import Stats

NEEDS = Needs(
    edge_bytes=60, node_bytes=200, class_bytes=40, feature_copies=2, graph_for="signal", splits=True
)


@storage.protecting()
def signal(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    predictions: LabelsLike | None = None,
    runs: int | None = None,
    seed: int | None = None,
    random_splits: bool | None = None,
    **options: Unpack[Options],
) -> Signal:
    """Fit simple models, to see whether the graph helps to predict the label, and which part of it.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        predictions: A path or an object with your own model's, to set it on the ladder.
        runs: How many splits to use. Default: 3.
        seed: For splits and samples. Default: 0.
        random_splits: Ignore the dataset's own splits.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.signal("cora").graph_helps
    'yes'
    """
    training = plan.Training.of(runs=runs, seed=seed, random_splits=random_splits)
    request = Request(labels, options)
    if isinstance(predictions, str | os.PathLike):
        predictions = request.place(predictions)  # type: ignore[assignment]
    graph = request.graph(request.source(source), NEEDS)
    return compute_signal(
        graph, training, None if predictions is None else _read(predictions, graph)
    )


@storage.protecting()
def signal_table(
    sources: Sources | None = None,
    labels: LabelsLike | None = None,
    *,
    suite: str | None = None,
    runs: int | None = None,
    seed: int | None = None,
    random_splits: bool | None = None,
    **options: Unpack[Options],
) -> SignalTable:
    """`signal` for many graphs, side by side.

    Args:
        sources: A list of sources, or a dict of them by name.
        labels: A path or an object, for each source.
        suite: The name of a set of benchmarks to add.
        runs: How many splits to use. Default: 3.
        seed: For splits and samples. Default: 0.
        random_splits: Ignore the datasets' own splits.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> [row.graph_helps for row in graphaudit.signal_table(["cora"], runs=1)]
    ['yes']
    """
    training = plan.Training.of(runs=runs, seed=seed, random_splits=random_splits)
    request = Request(labels, options)
    rows, failures = request.each(
        sources, suite, lambda source: compute_signal(request.graph(source, NEEDS), training)
    )
    return SignalTable(rows=rows, failures=failures)


def with_graph_gain(stats: Stats, graph: Graph) -> Stats:
    """The gain is undefined where `signal` could not tell."""
    try:
        found = compute_signal(graph, plan.Training())
        reason = found.too_few
    except plan.CannotFit as error:
        reason = error.message.removesuffix(".")
    if reason:
        undefined = {**stats.undefined, "graph_gain": reason}
        return replace(stats, gain={"graph_gain": None}, undefined=undefined)
    return replace(
        stats, gain={"graph_gain": found.gain}, footnotes=stats.footnotes + found.caveats
    )


def _read(predictions: Any, graph: Graph) -> Array:
    from graphaudit.clean.predictions import predictions_by_node
    from graphaudit.schema.predictions import read_predictions

    return predictions_by_node(read_predictions(predictions, graph), graph)


def compute_signal(graph: Graph, training: plan.Training, theirs: Array | None = None) -> Signal:
    """`theirs` has a row of the user's own predictions for each node."""
    if len(graph.classes) < 2 and (graph.classes or graph.targets is None):
        raise plan.CannotFit(f"{graph.name} has fewer than two classes.", "check the label column")
    if theirs is None:
        splits, split_origin = plan.splits(graph, training, repeat=False)
    else:
        split, split_origin = rival.split_for(graph, theirs, training)
        splits = [split]
    directed, caveats = plan.has_direction(graph), list[str]()
    try:
        runs = ladder.climb(graph, splits, training.seed, directed=directed)
    except DownloadError as error:
        caveats.append(f"The features could not be fetched, so none were used. {error.message}")
        runs = ladder.climb(replace(graph, features=None), splits, training.seed, directed=directed)
    tests = [test for test, _ in runs]
    if theirs is not None:
        runs[0][1]["predictions"] = theirs[tests[0]]
    metric, truth = metrics.metric_for(graph), metrics.truth_of(graph)
    rungs = [rung for rung in RUNGS if rung in runs[0][1]]
    scores = {r: [metric(found[r], truth[test]) for test, found in runs] for r in rungs}

    def lead(ours: str, other: str) -> gains.Estimate:
        return gains.lead(scores[ours], scores[other], tests)

    gain = lead("all", "features" if "features" in scores else "chance")
    direction, over_chance, few = (
        lead("all", "undirected"),
        lead("all", "chance"),
        too_few(graph, tests),
    )
    notes = [*caveats, *_sample_notes(splits)]
    if theirs is not None:
        notes += _rival_notes(graph, theirs[tests[0]], split_origin)
    return Signal(
        name=graph.name,
        metric=metric.__name__,
        estimates={rung: gains.estimate(scores[rung], tests) for rung in rungs},
        precisions=_precisions(graph, splits, runs) if len(graph.classes) == 2 else {},
        gain_estimate=gain,
        direction_estimate=direction if directed else None,
        graph_helps="unclear" if few else judge(gain, over_chance),
        direction_helps="no"
        if not directed
        else "unclear"
        if few
        else judge(direction, over_chance),
        too_few=few,
        rival_lead=None if theirs is None else lead("predictions", "all"),
        breakdown=()
        if theirs is None
        else rival.breakdown(graph, tests[0], scores["predictions"][0], scores["all"][0]),
        test_nodes=min(map(len, tests)),
        test_classes=_rare_classes(graph, tests),
        runs=len(splits),
        splits=split_origin,
        caveats=tuple(caveats),
        notes=(*notes, *origin_notes(graph.origin)),
    )


def _precisions(
    graph: Graph, splits: Sequence[list[Array]], runs: Sequence[tuple[Array, ladder.Predictions]]
) -> dict[str, float]:
    """Of the rarer class. A sample may favour that class, so weights restore its true share."""
    rare = int(np.count_nonzero(graph.labels == 1) <= np.count_nonzero(graph.labels == 0))
    found: dict[str, list[float]] = {}
    for split, (test, predictions) in zip(splits, runs, strict=True):
        labels = graph.labels[test]
        weights = (np.bincount(graph.labels[split[2]]) / np.bincount(labels))[labels]
        for rung, rows in predictions.items():
            leaning = rows[:, rare] - rows[:, 1 - rare]
            precision = metrics.average_precision(leaning, labels == rare, weights)
            found.setdefault(rung, []).append(precision)
    return {rung: float(np.mean(values)) for rung, values in found.items()}


def _sample_notes(splits: Sequence[list[Array]]) -> list[str]:
    if all(len(part) <= most for part, most in zip(splits[0], ladder.MOST_NODES, strict=True)):
        return []
    sizes = "{:,} training, {:,} validation and {:,} test nodes".format(*ladder.MOST_NODES)
    return [f"The models use a seeded sample of at most {sizes}."]


def _rare_classes(graph: Graph, tests: list[Array]) -> dict[str, int]:
    """The test nodes of each class, if one is rare."""
    if not graph.classes:
        return {}
    counts = np.min([np.bincount(graph.labels[t], minlength=len(graph.classes)) for t in tests], 0)
    sizes = np.bincount(graph.labels[graph.labels >= 0], minlength=len(graph.classes))
    is_rare = sizes.min() < 0.2 * sizes.mean()
    return dict(zip(graph.classes, counts.tolist(), strict=True)) if is_rare else {}


def _rival_notes(graph: Graph, predicted: Array, split_origin: str) -> list[str]:
    notes = ["Your model's score holds only if it was not trained on these test nodes."]
    if split_origin == plan.RANDOM:
        notes.append(
            "Give it --splits, or predictions for held-out nodes only, to be sure of that."
        )
    if len(graph.classes) == 2 and len(np.unique(predicted[:, 1])) <= 2:
        notes.append("Your predictions are classes; probabilities would give a fairer ROC AUC.")
    return notes
