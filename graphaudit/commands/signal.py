"""`signal`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from graphaudit import footprint
from graphaudit.commands.request import LabelsLike, SourceLike, Sources, public, run_each
from graphaudit.commands.sections import origin_notes
from graphaudit.commands.signal_result import RUNGS, Share, Signal, SignalTable
from graphaudit.commands.stats import Stats
from graphaudit.engines.memory.order import runs_one_way
from graphaudit.errors import UsageError
from graphaudit.kernels.types import Array
from graphaudit.learn import ablations, metrics, plan, user_model
from graphaudit.learn.canonical import canonical
from graphaudit.learn.conclusions import Scored
from graphaudit.model.graph import Graph, route_text
from graphaudit.model.targets import Classification
from graphaudit.model.verdict import Verdict
from graphaudit.options import Options
from graphaudit.pipeline import Needs, Pipeline
from graphaudit.privacy import with_cause

NEEDS = Needs(
    cost=footprint.signal,
    features=True,
    graph_for="signal",
    splits=True,
    reach="chains",
    sets_need_edges=False,
)


@public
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
    pipeline = Pipeline(labels, options)
    if predictions is not None and (runs or 1) > 1:
        raise UsageError("Predictions are held out in one split only.", "leave out --runs")
    if isinstance(predictions, str | os.PathLike):
        predictions = pipeline.place(predictions)  # type: ignore[assignment]
    graph = pipeline.graph(pipeline.source(source), NEEDS)
    return compute_signal(
        graph, training, None if predictions is None else _read(predictions, graph)
    )


@public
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
    pipeline = Pipeline(labels, options)
    rows, failures = run_each(
        pipeline,
        sources,
        suite,
        lambda source: compute_signal(pipeline.graph(source, NEEDS), training),
    )
    return SignalTable(rows=rows, failures=failures)


def with_measured_gain(graph: Graph, each: Sequence[Stats]) -> list[Stats]:
    """Run `signal` on the graph, and add its gain as `graph_gain` to each of its `Stats`."""
    try:
        result = compute_signal(graph, plan.Training())
    except plan.CannotFit as error:
        return [with_undefined_gain(stats, error.clause) for stats in each]
    return [with_gain(stats, result) for stats in each]


def with_gain(stats: Stats, result: Signal) -> Stats:
    """Return the statistics with `graph_gain`, which is undefined if the test nodes are too few."""
    if not result.graph_verdict.was_tested:
        return with_undefined_gain(stats, result.graph_verdict.reason)
    footnotes = stats.footnotes + result.caveats
    return replace(stats, gain={"graph_gain": result.gain}, footnotes=footnotes)


def with_undefined_gain(stats: Stats, reason: str) -> Stats:
    undefined = {**stats.undefined, "graph_gain": reason}
    return replace(stats, gain={"graph_gain": None}, undefined=undefined)


def _read(predictions: Any, graph: Graph) -> tuple[Array, str]:
    from graphaudit.build.predictions import predictions_by_node
    from graphaudit.infer.predictions import infer_predictions

    return predictions_by_node(infer_predictions(predictions, graph), graph)


def compute_signal(
    graph: Graph, training: plan.Training, theirs: tuple[Array, str] | None = None
) -> Signal:
    """`theirs` has a row of the user's own predictions for each node, and how they were read."""
    if isinstance(graph.target, Classification):
        plan.need_classes(graph)
    original, ordered = graph, canonical(graph)
    graph = ordered.graph
    if theirs is not None:
        theirs = theirs[0][np.ix_(ordered.nodes, ordered.classes)], theirs[1]
    if theirs is None:
        splits, split_origin = plan.splits(graph, training, repeat=False)
    else:
        split, split_origin = user_model.split_for(graph, theirs[0], training)
        splits = [split]
    (directed, no_direction), caveats = directions(original), _caveats(graph, splits)
    if error := graph.task.download_error:
        caveats.append(with_cause("The features could not be fetched, so none were used.", error))
    runs = ablations.climb(graph, splits, training.seed, directed)
    if theirs is not None:
        runs[0][1]["predictions"] = theirs[0][runs[0][0]]
    scored = Scored(graph, runs)
    verdict, base, notes = scored.verdict("all", scored.base), scored.base, list[str]()
    if not verdict.is_yes and (hidden := scored.hidden_gain()):
        verdict = Verdict("unclear")
        caveats.append(
            "Accuracy hides the small classes: in ROC AUC, averaged over the classes, the graph "
            f"adds {100 * hidden.value:.1f} points."
        )
    if scored.is_useless():
        caveats.append(
            "No model beats the test nodes' own mean. The target may drift, or have a long tail "
            "that its logarithm or --bins would tame."
        )
    if graph.features is None and not error and graph.origin.files and not graph.origin.benchmark:
        notes.append(
            "No features were used; give --feature-cols rest or --features FILE if there are any."
        )
    breakdown, original_tests = [], [ordered.nodes[test] for test in scored.tests]
    if theirs is not None:
        notes += [theirs[1], *_rival_notes(scored, runs[0][1]["predictions"], split_origin)]
        both = (scored.scores[rung][0] for rung in ("predictions", "all"))
        breakdown = user_model.breakdown(original, original_tests[0], *both)
    shares = [
        Share(
            name,
            route_text(graph.along(name).origin.route_types),
            scored.lead(ablations.alone(name), base),
            scored.verdict(ablations.alone(name), base).answer,
        )
        for name in graph.relations
    ]
    source, source_gain = scored.source()
    precisions = scored.precisions(splits) if len(graph.classes) == 2 else {}
    return Signal(
        name=graph.name,
        origin=graph.origin,
        metric=scored.metric.key,
        estimates={rung: scored.estimate(rung) for rung in RUNGS if rung in scored.scores},
        precisions={rung: value for rung, value in precisions.items() if rung in RUNGS},
        gain_estimate=scored.lead("all", base),
        baseline=base,
        source=source,
        source_gain=source_gain,
        relations=sorted(shares, key=lambda share: -share.gain.value),
        direction_estimate=scored.lead("all", "undirected") if directed else None,
        no_direction=no_direction,
        graph_verdict=verdict,
        direction_verdict=scored.verdict("all", "undirected") if directed else Verdict("no"),
        rival_lead=None if theirs is None else scored.lead("predictions", "all"),
        breakdown=breakdown,
        test_nodes=min(map(len, scored.tests)),
        test_classes=_rare_classes(original, original_tests),
        runs=len(splits),
        split_origin=split_origin,
        caveats=(*caveats, *(graph.origin.notes if graph.origin.benchmark else ())),
        notes=(*caveats, *notes, *origin_notes(graph.origin)),
    )


def directions(graph: Graph) -> tuple[set[str | None], str]:
    """The relations whose direction counts, and what to say if there are none."""
    found, otherwise = set(), "The edges have no direction."
    for one in filter(plan.has_direction, graph.each_relation()):
        if one.origin.directed or not runs_one_way(one):
            found.add(one.origin.relation)
        else:  # in- and out-degrees would give away the ids, which are often sorted by class
            otherwise = (
                "Direction is not used, as the rows only follow the order of the ids; give "
                "--directed if it is real."
            )
    return found, otherwise


def _caveats(graph: Graph, splits: Sequence[list[Array]]) -> list[str]:
    found, (train, _, test) = [], splits[0]
    if any(len(part) > most for part, most in zip(splits[0], ablations.MOST_NODES, strict=True)):
        sizes = "{:,} training, {:,} validation and {:,} test nodes".format(*ablations.MOST_NODES)
        found.append(f"The models use a seeded sample of at most {sizes}.")
    if (new := np.isin(graph.labels[test], graph.labels[train], invert=True).mean()) > 0.05:
        found.append(f"{new:.0%} of the test nodes have a class that no training node has.")
    return found


def _rare_classes(graph: Graph, tests: list[Array]) -> dict[str, int]:
    """The test nodes of each class, if one is rare."""
    if not graph.classes:
        return {}
    counts = np.min([np.bincount(graph.labels[t], minlength=len(graph.classes)) for t in tests], 0)
    sizes = np.bincount(graph.labels[graph.labels >= 0], minlength=len(graph.classes))
    is_rare = sizes.min() < 0.2 * sizes.mean()
    return dict(zip(graph.classes, counts.tolist(), strict=True)) if is_rare else {}


def _rival_notes(scored: Scored, predicted: Array, split_origin: plan.SplitOrigin) -> list[str]:
    notes = ["Your model's score holds only if it was not trained on these test nodes."]
    if split_origin.source == "random":
        notes.append(
            "So they must be out-of-fold; or give --splits, or predict held-out nodes only."
        )
    if scored.metric is metrics.ROC_AUC and len(np.unique(predicted, axis=0)) <= 2:
        notes.append("Your predictions are classes; probabilities would give a fairer ROC AUC.")
    if scored.metric is metrics.ROC_AUC and scored.estimate("predictions").interval[1] < 0.5:
        notes.append("Your model is worse than chance, so its scores may be the other class's.")
    return notes
