"""`report`."""

import os
import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, Unpack

from graphaudit import storage
from graphaudit.analyses import signal, suspects
from graphaudit.analyses.check import check_each
from graphaudit.analyses.directed import compute_directed
from graphaudit.analyses.full import full_stats
from graphaudit.analyses.inventory import files_read
from graphaudit.analyses.patterns import patterns
from graphaudit.analyses.periods import stats_by_period
from graphaudit.analyses.relations import ranked
from graphaudit.analyses.request import Request
from graphaudit.analyses.stats import compute_stats
from graphaudit.analyses.types import LabelsLike, PathLike, SourceLike
from graphaudit.checks.baseline import read_baseline
from graphaudit.checks.rules import RULES
from graphaudit.checks.settings import load_settings
from graphaudit.clean.periods import suited_period
from graphaudit.engines.choice import engine_for
from graphaudit.errors import GraphAuditError
from graphaudit.learn import plan
from graphaudit.measures.catalogue import ONE_LABEL
from graphaudit.model.features import Features, HeldFeatures
from graphaudit.model.graph import Graph
from graphaudit.options import Options
from graphaudit.reports.audit import Audit
from graphaudit.reports.periods import Periods
from graphaudit.reports.stats import Stats

NEEDS = replace(
    signal.NEEDS, edge_bytes=100, node_bytes=400, graph_for="report", sets_need_edges=True
)
Result = TypeVar("Result")


@storage.protecting()
def report(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    config: PathLike | None = None,
    **options: Unpack[Options],
) -> Audit:
    """Read a dataset once, and run every analysis that applies. `save("page.html")` writes it.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        config: The settings of `check`. Default: the nearest graphaudit.toml or pyproject.toml.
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
    files, not_run = files_read(found), dict[str, str]()
    settings = load_settings(Path(config) if config else None, RULES)
    settings = replace(settings, one_relation=options.get("relation") is not None)

    def attempt(name: str, lack: str | bool | None, work: Callable[[], Result]) -> Result | None:
        """One analysis that cannot be done stops no other."""
        try:
            if not lack:
                return work()
        except GraphAuditError as error:
            lack = error.message.removesuffix(".")
        not_run[name] = str(lack)
        return None

    each = [
        (one, engine := engine_for(one), compute_stats(engine)) for one in graph.each_relation()
    ]
    no_classes = ONE_LABEL if graph.label_sets else not graph.classes and "there are no classes"
    relations = attempt(
        "relations",
        no_classes if graph.relations else "there is one relation",
        lambda: ranked([stats for _, _, stats in each]),
    )
    main, engine, stats = next(
        one for one in each if not relations or one[2] is relations.rows[0].stats
    )
    no_edges = main.shared is not None and "the nodes are linked by shared neighbours"
    ladder = attempt("signal", None, lambda: signal.compute_signal(graph, plan.Training()))
    doubts = attempt(
        "suspects",
        no_classes or _too_large(graph, request),
        lambda: suspects.compute_suspects(graph),
    )
    lack = (
        no_classes or no_edges or (not plan.has_direction(main) and "the edges have no direction")
    )
    directed = attempt("directed", lack, lambda: compute_directed(engine, 2))
    lack = no_edges or (graph.label_sets is not None and ONE_LABEL)
    full = attempt(
        "stats --full", lack, lambda: full_stats(main, stats.against_chance.mixing.summary)
    )
    periods = attempt(
        "time", not (main.dated or main.times) and "no dates were given", lambda: _periods(main)
    )
    shown = replace(
        stats,
        full=full,
        periods=periods,
        undefined={**stats.undefined, **(full.undefined if full else {})},
    )
    checked = [
        (own, _with_all_figures(shown, ladder) if one is main else figures)
        for one, own, figures in each
        if not (graph.relations and graph.relations[one.origin.relation or ""].is_chain)
    ]
    baseline = settings.baseline and settings.baseline.exists() and read_baseline(settings.baseline)
    noise = partial(suspects.noise_defects, not_run["suspects"] if doubts is None else doubts)
    return Audit(
        name=graph.name,
        stats=shown,
        check=check_each(checked, settings, baseline or None, noise),
        signal=ladder,
        suspects=doubts,
        relations=relations,
        directed=directed,
        patterns=list(patterns(shown)),
        not_run=not_run,
        files=files,
        source=_as_typed(source, {"labels": labels, **options}),
    )


def _too_large(graph: Graph, request: Request) -> str | None:
    try:
        features = graph.features.read().matrix if graph.features else None
    except GraphAuditError:
        features = None
    return (
        "it would not fit in memory"
        if suspects.bytes_needed(graph, features) > request.limit()
        else None
    )


def _periods(graph: Graph) -> Periods:
    return stats_by_period(graph, suited_period(graph))


def _with_all_figures(stats: Stats, ladder: Any) -> Stats:
    """So that a requirement on the gain can be judged."""
    return stats if ladder is None else signal.with_gain(stats, ladder.too_few or ladder)


def _as_typed(source: SourceLike, options: Mapping[str, Any]) -> str | None:
    """The words of a command that reads the same; None if some input is an object."""
    words: list[Any] = [source]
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
