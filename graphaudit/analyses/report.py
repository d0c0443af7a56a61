"""`report`."""

import os
import re
import shlex
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar, Unpack

from threadpoolctl import threadpool_limits

from graphaudit import budget
from graphaudit.analyses import costs, signal, suspects
from graphaudit.analyses.check import check_each
from graphaudit.analyses.directed import compute_directed
from graphaudit.analyses.full import full_stats
from graphaudit.analyses.inventory import files_read, shows_ids
from graphaudit.analyses.patterns import patterns
from graphaudit.analyses.periods import stats_by_period
from graphaudit.analyses.relations import ranked
from graphaudit.analyses.request import Request, public
from graphaudit.analyses.stats import compute_stats
from graphaudit.analyses.types import LabelsLike, PathLike, SourceLike
from graphaudit.checks.baseline import read_baseline
from graphaudit.checks.rules import RULES
from graphaudit.checks.settings import Settings, load_settings
from graphaudit.clean.periods import suited_period
from graphaudit.engines.choice import engine_for
from graphaudit.engines.sizes import Size
from graphaudit.errors import GraphAuditError
from graphaudit.learn import plan
from graphaudit.measures.catalogue import ONE_LABEL
from graphaudit.model.features import FeatureMatrix, Features, HeldFeatures
from graphaudit.model.graph import Graph
from graphaudit.options import Options
from graphaudit.privacy import Private, public_path, public_text
from graphaudit.reports.answers import Typed
from graphaudit.reports.audit import Audit
from graphaudit.reports.inventory import DataFile
from graphaudit.reports.suspects import Suspects

NEEDS = replace(signal.NEEDS, cost=costs.report, graph_for="report", sets_need_edges=True)
Result = TypeVar("Result")
_PATH_ARGUMENTS = ("source", "labels", "features", "splits", "config")
_QUOTATION = re.compile(r"(?<!\w)['\"]")  # an opening quote, as opposed to an apostrophe


@public
def report(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    config: PathLike | None = None,
    show_ids: bool | None = None,
    **options: Unpack[Options],
) -> Audit:
    """Read a dataset once, and run every analysis that applies. `save("page.html")` writes it.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        config: The settings of `check`. Default: the nearest graphaudit.toml or pyproject.toml.
        show_ids: Put node ids and full paths in the page and the dataset card. Default: what the
            source's card says, or else no. The result's attributes and its JSON always have them.
        **options: How to read; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.report("cora").signal.graph_helps
    'yes'
    """
    request = Request(labels, options)
    found = request.source(source)
    graph = request.graph(found, NEEDS)
    if graph.features is not None:
        graph = replace(graph, features=Features(HeldFeatures.of(graph.features).read))
    files = files_read(found)
    settings = load_settings(Path(config) if config else None, RULES)
    settings = replace(settings, one_relation=options.get("relation") is not None)
    has_baseline = settings.baseline is not None or Path("baseline.json").exists()
    arguments = {"source": source, "labels": labels, "config": config, **options}
    typed = _typed(arguments, has_baseline)
    public_typed = _typed(_public_arguments(arguments), has_baseline)
    return _audit(graph, settings, files, typed, public_typed, shows_ids(found, show_ids))


# The models set this limit too, and from two threads they would not restore it.
@threadpool_limits.wrap(1, "blas")  # type: ignore[untyped-decorator]
def _audit(
    graph: Graph,
    settings: Settings,
    files: list[DataFile],
    typed: Typed,
    public_typed: Typed,
    show_ids: bool,
) -> Audit:
    baseline = read_baseline(settings.baseline) if settings.baseline else None
    not_run: dict[str, str] = {}

    def attempt(name: str, work: Callable[[], Result], obstacles: dict[str, bool]) -> Result | None:
        """One analysis that cannot be done stops no other. `obstacles` says which reasons hold."""
        reason = next((reason for reason, holds in obstacles.items() if holds), None)
        try:
            if reason is None:
                return work()
        except GraphAuditError as error:
            reason = _reason(error, graph)
        not_run[name] = reason or ""
        return None

    each = [
        (one, engine := engine_for(one), compute_stats(engine)) for one in graph.each_relation()
    ]
    sets = {ONE_LABEL: graph.label_sets is not None}
    classes = sets | {"there are no classes": not graph.classes}
    several = {"there is one relation": not graph.relations}
    relations = attempt("relations", lambda: ranked([one[2] for one in each]), several | classes)
    main, engine, stats = next(
        one for one in each if not relations or one[2] is relations.rows[0].stats
    )
    edges = {"the nodes are linked by shared neighbours": main.shared is not None}
    size = _size_of(graph)
    direction = {"the edges have no direction": not plan.has_direction(main)}
    dates = {"no dates were given": not (main.dated or main.times)}
    find_suspects: Callable[[], Suspects] = partial(_suspects_if_room, graph, size)
    if not any(classes.values()) and budget.fits(costs.suspects(size) + costs.report(size)):
        # Much of it, and of the others, keeps only one core busy.
        find_suspects = _started(partial(suspects.compute_suspects, graph)).result
    ladder = attempt("signal", lambda: signal.compute_signal(graph, plan.Training()), {})
    directed = attempt("directed", lambda: compute_directed(engine, 2), classes | edges | direction)
    full = attempt(
        "stats --full", lambda: full_stats(main, stats.against_chance.mixing.summary), sets | edges
    )
    periods = attempt("time", lambda: stats_by_period(main, suited_period(main)), dates)
    doubts = attempt("suspects", find_suspects, classes)
    undefined = {**stats.undefined, **(full.undefined if full else {})}
    shown = replace(stats, full=full, periods=periods, undefined=undefined)
    gain = public_text(not_run["signal"]) if ladder is None else ladder.too_few or ladder
    checked = [
        (own, signal.with_gain(shown if one is main else figures, gain))
        for one, own, figures in each
        if not (graph.relations and graph.relations[one.origin.relation or ""].is_chain)
    ]
    noise = partial(
        suspects.noise_defects, public_text(not_run["suspects"]) if doubts is None else doubts
    )
    return Audit(
        name=graph.name,
        stats=shown,
        check=check_each(checked, settings, baseline, noise),
        signal=ladder,
        suspects=doubts,
        relations=relations,
        directed=directed,
        patterns=list(patterns(shown)),
        not_run=not_run,
        files=files,
        typed=typed,
        public_typed=public_typed,
        show_ids=show_ids,
    )


def _reason(error: GraphAuditError, graph: Graph) -> str:
    """Why an analysis stopped. A message that may hold one of the user's values stays private."""
    reason = error.message.removesuffix(".")
    features = HeldFeatures.of(graph.features).found if graph.features else None
    if isinstance(features, GraphAuditError) and features.message in error.message:
        return Private(reason, "The features could not be read")
    if _QUOTATION.search(reason):
        return Private(reason, "It stopped with an error that quotes the data; --show-ids shows it")
    return reason


def _suspects_if_room(graph: Graph, size: Size) -> Suspects:
    budget.claim(costs.suspects(size), "it", how="about")
    return suspects.compute_suspects(graph)


def _started(work: Callable[[], Result]) -> Future[Result]:
    """In a thread that, unlike an executor's, does not delay the exit after Ctrl-C."""
    future = Future[Result]()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=copy_context().run, args=[run], daemon=True).start()
    return future


def _size_of(graph: Graph) -> Size:
    found, size = HeldFeatures.of(graph.features).found if graph.features else None, Size.of(graph)
    return size.with_features(found.matrix) if isinstance(found, FeatureMatrix) else size


def _public_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments as a shared page gives them: no folders, no ids and no cluster address."""
    public = {**arguments, "master": None}
    for key in _PATH_ARGUMENTS:
        if isinstance(value := arguments.get(key), str | os.PathLike):
            path = os.fspath(value)
            # Without ./, a folder named cora would stand for the benchmark.
            public[key] = path if public_path(path) == path else f"./{public_path(path)}"
    if (skipped := arguments.get("skip_id")) is not None:
        public["skip_id"] = ["ID"] * (1 if isinstance(skipped, str | int) else len(skipped))
    return public


def _typed(arguments: Mapping[str, Any], has_baseline: bool) -> Typed:
    options = dict(arguments)
    source, config = options.pop("source"), options.pop("config")
    flag = f" --config {shlex.quote(os.fspath(config))}" if config else ""
    return Typed(_as_typed(source, options), flag, has_baseline)


def _as_typed(source: SourceLike, options: Mapping[str, Any]) -> str | None:
    """The words of a command that reads the same; None if some input is an object."""
    words: list[Any] = [
        f"./{source}" if isinstance(source, str) and source.startswith("-") else source
    ]
    for key, value in options.items():
        flag = f"--{key.replace('_', '-')}"
        if isinstance(value, bool):
            words += [flag] if value else ["--undirected"] if key == "directed" else []
        elif isinstance(value, list | tuple | set) and key not in ("labels", "features", "splits"):
            words += [word for one in value for word in (flag, one)]
        elif value is not None:
            words += [flag, value]
    if not all(isinstance(word, str | int | float | os.PathLike) for word in words):
        return None
    return shlex.join(map(str, words))
