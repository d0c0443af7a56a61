"""`signal`."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from graphaudit import storage
from graphaudit.analyses.request import Request
from graphaudit.analyses.types import LabelsLike, SourceLike
from graphaudit.engines.base import Needs
from graphaudit.errors import DownloadError, InputError
from graphaudit.kernels.types import Array, Matrix
from graphaudit.learn import gains, ladder, metrics, plan
from graphaudit.learn.verdict import judge, sample_of
from graphaudit.model.graph import Graph
from graphaudit.options import Options
from graphaudit.reports.parts import origin_notes
from graphaudit.reports.signal import RUNGS, Signal

NEEDS = Needs(edge_bytes=90, node_bytes=1500, graph_for="signal")


@storage.protecting()
def signal(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    runs: int | None = None,
    seed: int | None = None,
    random_splits: bool | None = None,
    **options: Unpack[Options],
) -> Signal:
    """Fit simple models, to see whether the graph helps to predict the label, and which part of it.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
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
    return compute_signal(request.graph(request.source(source), NEEDS), training)


def compute_signal(graph: Graph, training: plan.Training) -> Signal:
    if len(graph.classes) < 2 and (graph.classes or graph.targets is None):
        raise InputError(f"{graph.name} has fewer than two classes.", "check the label column")
    splits, split_origin = plan.splits(graph, training)
    if graph.splits and not training.random_splits:  # these models give the same answer each time
        splits = splits[: len(graph.splits.train)]
    (features, notes), directed = _features(graph), plan.has_direction(graph)
    metric = metrics.metric_for(graph)
    truth = graph.labels if graph.classes or graph.targets is None else graph.targets
    tests, scores = [], dict[str, list[metrics.Score]]()
    for test, predictions in ladder.climb(
        graph, features, splits, training.seed, directed=directed
    ):
        tests.append(test)
        for rung, predicted in predictions.items():
            scores.setdefault(rung, []).append(metric(predicted, truth[test]))
    sample, base = sample_of(graph, tests), "chance" if features is None else "features"
    over_chance = gains.lead(scores["all"], scores["chance"], tests)
    gain, direction = (gains.lead(scores["all"], scores[r], tests) for r in (base, "undirected"))
    return Signal(
        name=graph.name,
        metric=metric.__name__,
        estimates={rung: gains.estimate(scores[rung], tests) for rung in RUNGS if rung in scores},
        gain_estimate=gain,
        direction_estimate=direction if directed else None,
        graph_helps=judge(gain, over_chance, sample),
        direction_helps=judge(direction, over_chance, sample) if directed else "no",
        too_few=sample.too_few,
        test_nodes=min(map(len, tests)),
        runs=len(splits),
        splits=split_origin,
        notes=(*notes, *_sample_notes(graph, splits, tests), *origin_notes(graph.origin)),
    )


def _features(graph: Graph) -> tuple[Matrix | None, list[str]]:
    try:
        return (None if graph.features is None else graph.features()), []
    except DownloadError as error:
        return None, [f"The features could not be fetched. {error.message}"]


def _sample_notes(graph: Graph, splits: Sequence[list[Array]], tests: list[Array]) -> list[str]:
    notes = []
    if any(len(part) > most for part, most in zip(splits[0], ladder.MOST_NODES, strict=True)):
        sizes = "{:,} training, {:,} validation and {:,} test nodes".format(*ladder.MOST_NODES)
        notes.append(f"The models use a seeded sample of at most {sizes}.")
    if graph.classes:
        counts = np.bincount(graph.labels[tests[0]], minlength=len(graph.classes))
        if counts.min() < 0.1 * counts.mean():
            rare = graph.classes[int(counts.argmin())]
            notes.append(f"The rarest class, '{rare}', has {counts.min():,} of the test nodes.")
    return notes
