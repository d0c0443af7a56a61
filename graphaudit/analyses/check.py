"""`check`. Its rules are in `graphaudit.checks`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from graphaudit import progress, storage
from graphaudit.analyses import costs
from graphaudit.analyses.request import Request, public
from graphaudit.analyses.stats import compute_stats, stats_of_graph
from graphaudit.analyses.types import LabelsLike, PathLike, SourceLike, Sources
from graphaudit.checks import baseline as baselines
from graphaudit.checks import splits
from graphaudit.checks.baseline import Baseline, Figures, Owner
from graphaudit.checks.evidence import Defects, Evidence, NodeEvidence, NotRun
from graphaudit.checks.fingerprints import Prints
from graphaudit.checks.merging import merge
from graphaudit.checks.requirements import Requirement
from graphaudit.checks.rules import RULES, Outcome, lost_relations, run_rules
from graphaudit.checks.settings import Settings, load_settings
from graphaudit.engines.base import Engine, Needs
from graphaudit.engines.choice import engine_for
from graphaudit.errors import UsageError
from graphaudit.measures.catalogue import CHECK_COUNTS, FULL, MEASURES, SETS, SIZES, TARGET
from graphaudit.model.tables import EDGES
from graphaudit.options import Options
from graphaudit.reports.check import Check, CheckTable
from graphaudit.reports.stats import Stats
from graphaudit.sources.source import Source

NEEDS = Needs(cost=costs.check, features=True, splits=True, reach="relations")


def check(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    require: str | Sequence[str] = (),
    baseline: PathLike | None = None,
    update_baseline: bool = False,
    tolerance: float | None = None,
    strict: bool | None = None,
    label_noise: bool = False,
    config: PathLike | None = None,
    **options: Unpack[Options],
) -> Check:
    """Run the rules on one graph; `passed` is the gate.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        require: Conditions such as "h_adj < 0.2", besides those of the settings.
        baseline: A file of accepted figures, from which these must not drift.
        update_baseline: Store today's figures in that file.
        tolerance: The drift that is allowed. Default: 0.01.
        strict: Make warnings fail.
        label_noise: Also estimate the share of wrong labels.
        config: The settings. Default: the nearest graphaudit.toml or pyproject.toml.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.check("cora", require="h_adj > 0.5").passed
    True
    """
    found = check_table(
        [source],
        labels,
        require=require,
        baseline=baseline,
        update_baseline=update_baseline,
        tolerance=tolerance,
        strict=strict,
        label_noise=label_noise,
        config=config,
        **options,
    )
    for _, error in found.failures:
        raise error
    return found.rows[0]


@public
def check_table(
    sources: Sources | None = None,
    labels: LabelsLike | None = None,
    *,
    suite: str | None = None,
    require: str | Sequence[str] = (),
    baseline: PathLike | None = None,
    update_baseline: bool = False,
    tolerance: float | None = None,
    strict: bool | None = None,
    label_noise: bool = False,
    config: PathLike | None = None,
    **options: Unpack[Options],
) -> CheckTable:
    """Run the rules on many graphs. Arguments add to, or overrule, the project's settings.

    Args:
        sources: A list of sources, or a dict of them by name.
        labels: A path or an object, for each source.
        suite: The name of a set of benchmarks to add.
        require: Conditions such as "h_adj < 0.2", besides those of the settings.
        baseline: A file of accepted figures, from which these must not drift.
        update_baseline: Store today's figures in that file.
        tolerance: The drift that is allowed. Default: 0.01.
        strict: Make warnings fail.
        label_noise: Also estimate the share of wrong labels.
        config: The settings. Default: the nearest graphaudit.toml or pyproject.toml.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.check_table(["cora"], require="h_adj < 0").passed
    False
    """
    request = Request(labels, options)
    settings = load_settings(Path(config) if config else None, RULES)
    if tolerance is not None and not tolerance >= 0:
        raise UsageError(f"The tolerance cannot be {tolerance}.", "give a number of at least 0")
    texts = [require] if isinstance(require, str) else require
    settings = replace(
        settings,
        require=(*settings.require, *map(Requirement.parse, texts)),
        strict=settings.strict if strict is None else strict,
        tolerance=settings.tolerance if tolerance is None else tolerance,
        baseline=Path(baseline) if baseline else settings.baseline,
        one_relation=options.get("relation") is not None,
    )
    path = settings.baseline
    if update_baseline and path is None:
        raise UsageError("There is no baseline to update.", "name its file with --baseline")
    if path:
        storage.protect(path)
    accepted = baselines.read_baseline(path) if path and not update_baseline else None
    seen = set()

    def run(source: Source) -> Check:
        if path and source.name in seen:
            raise UsageError(
                f"Two graphs are called {source.name}, so a baseline cannot tell them apart.",
                "name them in cards",
            )
        seen.add(source.name)
        required = {requirement.key for requirement in settings.require}
        full = not required.isdisjoint(FULL)
        if not (full or label_noise or "graph_gain" in required):
            with request.open_each(source, NEEDS) as engines:
                return check_each(
                    ((one, compute_stats(one)) for one in engines), settings, accepted
                )
        from graphaudit.analyses import signal, suspects  # it imports SciPy

        needs = replace(NEEDS, graph_for="--label-noise" if label_noise else "That requirement")
        if full:
            needs = replace(needs.also(costs.full), edges_for="--full", one_label_for="--full")
        if label_noise:
            needs = replace(needs.also(costs.suspects), reach="chains")
        if "graph_gain" in required:
            needs = replace(needs.also(costs.signal), reach="chains")
        graph = request.graph(source, needs)
        each = [
            (engine_for(one), stats_of_graph(one, full=full))
            for one in graph.each_relation(chains=False)
        ]
        if "graph_gain" in required:
            gain = signal.graph_gain(graph)
            each = [(engine, signal.with_gain(stats, gain)) for engine, stats in each]
        noise = partial(suspects.label_noise, graph) if label_noise else None
        return check_each(each, settings, accepted, noise)

    rows, failures = request.each(sources, suite, run)
    if not rows and not failures:
        raise UsageError("There is no graph to check.", "give a source or a suite")
    if path and update_baseline:
        _accept(path, rows, whole=not settings.one_relation)
    return CheckTable(rows=rows, failures=failures)


def check_each(
    each: Iterable[tuple[Engine, Stats]],
    settings: Settings,
    baseline: Baseline | None,
    wrong_labels: Callable[[], Defects] | None = None,
) -> Check:
    """One dataset, from each of its relations."""
    outcomes, measured = dict[str, Outcome](), dict[str, Stats]()
    figures, nodes = dict[str, Figures](), None
    for engine, stats in each:
        relation = stats.origin.relation or EDGES
        if nodes is None:
            nodes = NodeEvidence(engine)
            counts = {**splits.counts(engine.splits()), "features": nodes.count_features()}
        figures[relation] = {**stats.figures, **counts}
        evidence = Evidence(
            engine=engine,
            nodes=nodes,
            wrong_labels=wrong_labels,
            is_first=not outcomes,
            figures=figures[relation],
            undefined=stats.undefined,
            chance=stats.chance,
            judgement=stats.judgement,
            settings=settings,
            baseline=baseline,
            entry=Owner(stats.name, relation),
        )
        outcomes[relation], measured[relation] = run_rules(evidence), stats
    first = measured.get(EDGES) or next(iter(measured.values()))
    found = merge(outcomes) if len(outcomes) > 1 else next(iter(outcomes.values()))
    return Check(
        name=first.name,
        rules=tuple(RULES),
        findings=found.findings + lost_relations(evidence, set(measured)),
        not_run=found.not_run,
        strict=settings.strict,
        figures=figures[first.origin.relation or EDGES],
        relations=figures,
        fingerprints=_fingerprints(evidence) if settings.baseline else {},
        origin=first.origin.with_rows_of(stats.origin for stats in measured.values()),
    )


def _fingerprints(evidence: Evidence) -> Prints:
    try:
        return evidence.nodes.fingerprints
    except NotRun:
        return {}


def _accept(path: Path, checks: Sequence[Check], *, whole: bool) -> None:
    """Store the graphs' figures in the baseline, unless they have errors that it cannot mend."""
    watched, accepted = (
        {*SIZES, *MEASURES, *TARGET, *SETS, *CHECK_COUNTS, "measured_edges"},
        dict[Owner, Figures](),
    )
    prints = {}
    for one in checks:
        errors = {f.rule for f in one.findings if f.severity == "error" and not f.waived}
        errors.discard("drift")
        if errors:
            progress.notice(
                f"Left the baseline of {one.name} as it was, because of its errors: "
                f"{', '.join(sorted(errors))}. Mend or waive them first."
            )
        else:
            prints[one.name] = one.fingerprints
            for relation, figures in one.relations.items():
                kept = {key: value for key, value in figures.items() if key in watched}
                accepted[Owner(one.name, relation)] = kept
    if accepted:
        baselines.update_baseline(path, accepted, prints, prints if whole else ())
        progress.notice(f"Updated the baseline {path}.")
