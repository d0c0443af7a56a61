"""The `signal` command, which tests with simple models whether the graph helps a prediction."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from graphaudit import footprint
from graphaudit.aggregates.columns import Column
from graphaudit.aggregates.sources import unaggregated_attributes
from graphaudit.checks.rules import RULES
from graphaudit.checks.settings import Settings, load_settings
from graphaudit.commands.request import LabelsLike, PathLike, SourceLike, Sources, public, run_each
from graphaudit.commands.sections import origin_notes
from graphaudit.commands.signal_result import MODEL_NAMES, RelationGain, Signal, SignalTable
from graphaudit.commands.stats import Stats
from graphaudit.engines.memory.order import runs_one_way
from graphaudit.errors import UsageError, listed
from graphaudit.kernels.types import Array
from graphaudit.leaks.exclusion import Exclusion, exclude_leaks, exclude_suspicious, keep_embedding
from graphaudit.leaks.results import LeakAudit
from graphaudit.learn import ablations, metrics, plan, splitting, stacking, user_model
from graphaudit.learn.canonical import canonical_form
from graphaudit.learn.comparison import AblationScores
from graphaudit.learn.splitting import Split, SplitOrigin
from graphaudit.model.features import missing_row_notes
from graphaudit.model.graph import Graph, route_text
from graphaudit.model.links import Edges, RowCounts
from graphaudit.model.targets import Classification
from graphaudit.model.verdict import Verdict
from graphaudit.needs import Needs
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline
from graphaudit.privacy import with_cause

NEEDS = Needs(
    cost=footprint.signal,
    features=True,
    default_features=True,
    attributes=True,
    graph_for="signal",
    splits=True,
    reach="chains",
    columns=True,
)
_MAX_UNSEEN_CLASS_SHARE = 0.05  # of the test nodes; more get a caveat
_RARE_CLASS_RATIO = 0.2  # a class is rare below this share of the mean class size
_MAX_NAMED_COLUMNS = 8
_NO_RELATION = Verdict("not tested", "no relation remains once suspected leaks are left out")


class UserPredictions(NamedTuple):
    """The predictions of the user's own model."""

    rows: Array  # one for each node, with NaN where there is no prediction
    note: str  # how they were read


@public
def signal(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    predictions: LabelsLike | None = None,
    runs: int | None = None,
    seed: int | None = None,
    random_splits: bool | None = None,
    config: PathLike | None = None,
    **options: Unpack[Options],
) -> Signal:
    """Fit simple models, to see whether the graph helps to predict the label, and which part of it.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        predictions: A path or an object with your model's predictions, to compare with these.
        runs: How many splits to use. Default: 3.
        seed: For splits and samples. Default: 0.
        random_splits: Ignore the dataset's own splits.
        config: The settings of `check`, whose waivers keep a suspected leak in.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.signal("cora").graph_helps
    'yes'
    """
    training = plan.Training.from_options(runs=runs, seed=seed, random_splits=random_splits)
    pipeline, settings = Pipeline(labels, options), find_settings(config)
    if predictions is not None and (runs or 1) > 1:
        raise UsageError("Predictions are held out in one split only.", "leave out --runs")
    if isinstance(predictions, str | os.PathLike):
        predictions = pipeline.locate_input(predictions)  # type: ignore[assignment]
    graph = pipeline.graph(pipeline.source(source), NEEDS)
    user = None if predictions is None else _read_predictions(predictions, graph)
    return compute_signal(*without_leaks(graph, settings), training, user)


@public
def signal_table(
    sources: Sources | None = None,
    labels: LabelsLike | None = None,
    *,
    suite: str | None = None,
    runs: int | None = None,
    seed: int | None = None,
    random_splits: bool | None = None,
    config: PathLike | None = None,
    **options: Unpack[Options],
) -> SignalTable:
    """Run `signal` on several graphs, and return the results as one table.

    Args:
        sources: A list of sources, or a dict of them by name.
        labels: A path or an object, for each source.
        suite: The name of a set of benchmarks to add.
        runs: How many splits to use. Default: 3.
        seed: For splits and samples. Default: 0.
        random_splits: Ignore the datasets' own splits.
        config: The settings of `check`, whose waivers keep a suspected leak in.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> [row.graph_helps for row in graphaudit.signal_table(["cora"], runs=1)]
    ['yes']
    """
    training = plan.Training.from_options(runs=runs, seed=seed, random_splits=random_splits)
    pipeline, settings = Pipeline(labels, options), find_settings(config)
    rows, failures = run_each(
        pipeline,
        sources,
        suite,
        lambda source: compute_signal(
            *without_leaks(pipeline.graph(source, NEEDS), settings), training
        ),
    )
    return SignalTable(rows=rows, failures=failures)


def find_settings(config: PathLike | None) -> Settings:
    """Read the settings of `check` from a file, or from the nearest one."""
    return load_settings(Path(config) if config else None, RULES)


def without_leaks(
    graph: Graph, settings: Settings, audit: LeakAudit | None = None
) -> tuple[Graph, Exclusion]:
    """Return the graph without the leaks that the settings do not waive, and a record of them."""
    remaining, exclusion = exclude_leaks(graph, partial(settings.waiver_reason, graph.name), audit)
    return keep_embedding(graph, remaining, exclusion)


def with_measured_gain(graph: Graph, all_stats: Sequence[Stats], settings: Settings) -> list[Stats]:
    """Run `signal` on the graph, and add its gain as `graph_gain` to each of its `Stats`."""
    try:
        result = compute_signal(*without_leaks(graph, settings), plan.Training())
    except plan.CannotFit as error:
        return [with_undefined_gain(stats, error.clause) for stats in all_stats]
    return [with_gain(stats, result) for stats in all_stats]


def with_gain(stats: Stats, result: Signal) -> Stats:
    """Return the statistics with `graph_gain`, or with the reason why it is undefined."""
    if result.graph_verdict.reason:
        return with_undefined_gain(stats, result.graph_verdict.reason)
    footnotes = (*stats.footnotes, *result.qualifications(), *result.caveats)
    return replace(stats, gain={"graph_gain": result.gain}, footnotes=footnotes)


def with_undefined_gain(stats: Stats, reason: str) -> Stats:
    """Return the statistics with the reason why `graph_gain` is undefined."""
    undefined = {**stats.undefined, "graph_gain": reason}
    return replace(stats, gain={"graph_gain": None}, undefined=undefined)


def _read_predictions(predictions: Any, graph: Graph) -> UserPredictions:
    from graphaudit.build.predictions import predictions_by_node
    from graphaudit.infer.predictions import infer_predictions

    return UserPredictions(*predictions_by_node(infer_predictions(predictions, graph), graph))


def compute_signal(
    graph: Graph, exclusion: Exclusion, training: plan.Training, user: UserPredictions | None = None
) -> Signal:
    """Test whether a graph helps, once the leaks in `exclusion` have been left out of it.

    A suspicious column is left out too. It may be honest, and the graph would then be credited
    with what the column gives, so a "yes" must also hold with the column.
    """
    if not (suspicious := exclusion.suspicious):
        return _fit_and_compare(graph, exclusion, training, user)
    result = _fit_and_compare(*exclude_suspicious(graph, exclusion), training, user)
    if not result.graph_verdict.is_yes:
        return result
    with_columns = _fit_and_compare(graph, exclusion, training, user)
    if with_columns.graph_verdict.is_yes:
        return result
    reason = (
        f"the graph clearly helps only without {listed(suspicious)}, which may be a leak or an "
        f"honest feature; with it, the gain is {100 * with_columns.gain:+z.1f} points"
    )
    return replace(result, graph_verdict=Verdict("unclear", reason))


def _fit_and_compare(
    graph: Graph, exclusion: Exclusion, training: plan.Training, user: UserPredictions | None
) -> Signal:
    """Fit the ablations on a graph, and compare them with each other and with the user's model."""
    if isinstance(graph.target, Classification):
        plan.require_classes(graph)
    has_relations = bool(graph.each_relation())
    if not has_relations:  # the models of own features can still be fitted
        no_rows = np.empty(0, np.int64)
        graph = replace(graph, links=Edges(keys=no_rows, loops=no_rows, counts=RowCounts(rows=0)))
    original, canonical = graph, canonical_form(graph)
    graph = canonical.graph
    if user is None:
        splits, split_origin = splitting.choose_splits(graph, training, repeat=False)
    else:
        user = user._replace(rows=user.rows[np.ix_(canonical.nodes, canonical.classes)])
        split, split_origin = user_model.choose_split(graph, user.rows, training)
        splits = [split]
    directed, no_direction = directed_relations(original)
    caveats = _split_caveats(graph, splits[0])
    caveats += missing_row_notes(canonical.lacks_feature_row, original.target.labelled)
    caveats += _attribute_caveats(graph)
    if download_error := graph.task.download_error:
        caveats.append(
            with_cause("The features could not be fetched, so none were used.", download_error)
        )
    fits = ablations.fit_ablations(graph, splits, training.seed, directed)
    if user is None:
        scores = judged = AblationScores(graph, [(fit.test, fit.predictions) for fit in fits])
        why_not_stacked = None
    else:
        scores, judged, why_not_stacked = _score_with_user_model(graph, fits[0], user.rows)
    graph_verdict, verdict_caveats = _graph_verdict(judged) if has_relations else (_NO_RELATION, [])
    caveats += verdict_caveats
    notes, breakdown = [], []
    has_no_features = graph.features is None and not download_error and not exclusion.columns
    if has_no_features and graph.origin.files and not graph.origin.benchmark:
        notes.append("No features were used; give --features FILE if there are any.")
    original_tests = [canonical.nodes[test] for test in scores.tests]
    if user is not None:
        notes += [user.note, *_user_model_notes(scores, user.rows[fits[0].test], split_origin)]
        compared = (scores.scores[model][0] for model in ("predictions", "all"))
        breakdown = user_model.breakdown(original, original_tests[0], scores.metric, *compared)
    source, source_gain = judged.main_source()
    models = (
        MODEL_NAMES if has_relations else ("chance", "features", "predictions", "stacked_features")
    )
    estimates = {name: scores.estimate(name) for name in models if name in scores.scores}
    is_stacked_baseline = judged is not scores and judged.baseline == "features"
    return Signal(
        name=graph.name,
        origin=graph.origin,
        metric=scores.metric.key,
        estimates=estimates,
        rarer_class=scores.rarer_class(splits, estimates) if len(graph.classes) == 2 else None,
        gain_estimate=judged.gain("all", judged.baseline),
        baseline="stacked_features" if is_stacked_baseline else judged.baseline,
        source=source,
        column_gains=_mean_column_gains(fits) if graph_verdict.is_yes else {},
        source_gain=source_gain,
        beyond_aggregates=judged.gain_beyond_aggregates() if graph_verdict.is_yes else None,
        relations=_relation_gains(graph, judged),
        direction_estimate=judged.gain("all", "undirected") if directed else None,
        no_direction=no_direction if has_relations else "Direction was not tested either.",
        exclusion=exclusion,
        has_dated_edges=has_relations and _has_dated_edges(original),
        graph_verdict=graph_verdict,
        direction_verdict=judged.verdict("all", "undirected") if directed else Verdict("no"),
        user_gain=None if user is None else scores.gain("predictions", "all"),
        why_not_stacked=why_not_stacked,
        breakdown=breakdown,
        test_nodes=min(map(len, scores.tests)),
        test_classes=_test_class_counts(original, original_tests),
        runs=len(splits),
        split_origin=split_origin,
        caveats=(*caveats, *(graph.origin.notes if graph.origin.benchmark else ())),
        notes=(*caveats, *notes, *origin_notes(graph.origin)),
    )


def _score_with_user_model(
    graph: Graph, fit: ablations.SplitFit, user_rows: Array
) -> tuple[AblationScores, AblationScores, str | None]:
    """Return the scores to show, the scores to judge by, and any reason against stacking.

    Where it is possible, the answers come from ablations that each include the user's model.
    """
    user = {"predictions": user_rows[fit.test]}
    try:
        stacked = stacking.stack_with_user_model(graph, fit, user_rows)
    except stacking.CannotStack as error:
        scores = AblationScores(graph, [(fit.test, fit.predictions | user)])
        return scores, scores, str(error)
    shown = {f"stacked_{ablation}": stacked[ablation] for ablation in ("features", "all")}
    scores = AblationScores(graph, [(fit.test, fit.predictions | user | shown)])
    return scores, AblationScores(graph, [(fit.test, stacked | user)]), None


def _mean_column_gains(fits: Sequence[ablations.SplitFit]) -> dict[Column, float]:
    """Return the aggregates that help the most, with their mean gains over the splits."""
    totals = defaultdict[Column, float](float)
    for fit in fits:
        for column, gain in fit.column_gains.items():
            totals[column] += gain / len(fits)
    return dict(sorted(totals.items(), key=lambda pair: -pair[1])[:_MAX_NAMED_COLUMNS])


def directed_relations(graph: Graph) -> tuple[set[str | None], str]:
    """Return the relations whose direction counts, and what to say if there are none."""
    names, explanation = set(), "The edges have no direction."
    for relation in filter(plan.has_direction, graph.each_relation()):
        if relation.origin.directed or not runs_one_way(relation):
            names.add(relation.origin.relation)
        else:  # in- and out-degrees would give away the ids, which are often sorted by class
            explanation = (
                "Direction is not used, as the rows only follow the order of the ids; give "
                "--directed if it is real."
            )
    return names, explanation


def _has_dated_edges(graph: Graph) -> bool:
    """Return whether a relation in use, or a step of a chain in use, has dates."""
    dated = graph.origin.time_columns.edges
    for name in (part.origin.relation for part in graph.each_relation()):
        steps = dated if name is None else (name, *name.split(","))
        if any(step in dated for step in steps):
            return True
    return False


def _graph_verdict(scores: AblationScores) -> tuple[Verdict, list[str]]:
    """Return whether the graph helps, and the caveats to that verdict."""
    verdict, caveats = scores.graph_verdict("all"), []
    if not verdict.is_yes and (auc_gain := scores.macro_auc_gain()):
        verdict = Verdict("unclear")
        caveats.append(
            "Accuracy hides the small classes: in ROC AUC, averaged over the classes, the graph "
            f"adds {100 * auc_gain.value:.1f} points."
        )
    if scores.explains_no_variance():
        caveats.append(
            "No model beats the test nodes' own mean. The target may drift, or have a long tail; "
            "try its logarithm, or --bins."
        )
    return verdict, caveats


def _relation_gains(graph: Graph, scores: AblationScores) -> list[RelationGain]:
    """Return the gain from each of several relations alone, the largest first."""
    gains = []
    for name in graph.relations:
        pair = ablations.relation_ablation(name), scores.baseline
        path = route_text(graph.along(name).origin.route_types)
        helps = scores.graph_verdict(ablations.relation_ablation(name)).answer
        gains.append(RelationGain(name, path, scores.gain(*pair), helps))
    return sorted(gains, key=lambda relation: -relation.gain.value)


def _attribute_caveats(graph: Graph) -> list[str]:
    """Return a caveat if some attributes of the edges or shared nodes reach no model."""
    names = [*graph.origin.unused_attributes, *unaggregated_attributes(graph)]
    if not names:
        return []
    return [f"No model uses {listed(names)}, so the graph may help more than is shown."]


def _split_caveats(graph: Graph, split: Split) -> list[str]:
    """Return caveats if the split is subsampled, or tests classes that it does not train."""
    caveats, limits = [], ablations.MAX_SAMPLE_SIZES
    if any(len(part) > limit for part, limit in zip(split, limits, strict=True)):
        sizes = "{:,} training, {:,} validation and {:,} test nodes".format(*limits)
        caveats.append(f"The models use a seeded sample of at most {sizes}.")
    unseen = np.isin(graph.labels[split.test], graph.labels[split.train], invert=True).mean()
    if unseen > _MAX_UNSEEN_CLASS_SHARE:
        caveats.append(f"{unseen:.0%} of the test nodes have a class that no training node has.")
    return caveats


def _test_class_counts(graph: Graph, tests: Sequence[Array]) -> dict[str, int]:
    """Return each class's fewest test nodes in any split if a class is rare, and else nothing."""
    if not (classes := len(graph.classes)):
        return {}
    sizes = np.bincount(graph.labels[graph.target.labelled], minlength=classes)
    if sizes.min() >= _RARE_CLASS_RATIO * sizes.mean():
        return {}
    counts = np.min([np.bincount(graph.labels[test], minlength=classes) for test in tests], axis=0)
    return dict(zip(graph.classes, counts.tolist(), strict=True))


def _user_model_notes(
    scores: AblationScores, predicted: Array, split_origin: SplitOrigin
) -> list[str]:
    """Return the notes on what could make the score of the user's model misleading."""
    notes = ["Your model's score holds only if it was not trained on these test nodes."]
    if split_origin.source == "random":
        notes.append(
            "The predictions must therefore be out-of-fold; or give --splits, or predict held-out "
            "nodes only."
        )
    if scores.metric is metrics.ROC_AUC and len(np.unique(predicted, axis=0)) <= 2:
        notes.append("Your predictions are classes; probabilities would give a fairer ROC AUC.")
    if scores.metric is metrics.ROC_AUC and scores.estimate("predictions").interval[1] < 0.5:
        notes.append("Your model is worse than chance, so its scores may be the other class's.")
    return notes
