"""`check`. Its rules are in `graphaudit.checks`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from graphaudit import progress, storage
from graphaudit.analyses.request import Request
from graphaudit.analyses.stats import NEEDS_FULL, compute_stats, stats_of_graph
from graphaudit.analyses.types import LabelsLike, PathLike, SourceLike, Sources
from graphaudit.checks import baseline as baselines
from graphaudit.checks.baseline import Figures
from graphaudit.checks.evidence import Evidence
from graphaudit.checks.requirements import Requirement
from graphaudit.checks.rules import RULES, run_rules
from graphaudit.checks.settings import Settings, load_settings
from graphaudit.engines.base import Engine, Needs
from graphaudit.engines.choice import engine_for
from graphaudit.errors import UsageError
from graphaudit.measures.catalogue import FULL, MEASURES, SIZES, TARGET
from graphaudit.options import Options
from graphaudit.reports.check import Check, CheckTable
from graphaudit.reports.stats import Stats
from graphaudit.sources.source import Source

NEEDS = Needs(edge_bytes=9, node_bytes=250, splits=True)
NEEDS_FULL_FIGURES = replace(NEEDS_FULL, graph_for="That requirement", splits=True)


def check(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    require: str | Sequence[str] = (),
    baseline: PathLike | None = None,
    update_baseline: bool = False,
    tolerance: float | None = None,
    strict: bool | None = None,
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
        config=config,
        **options,
    )
    for _, error in found.failures:
        raise error
    return found.rows[0]


@storage.protecting()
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
        if "graph_gain" in required:
            from graphaudit.analyses import signal  # it imports SciPy

            graph = request.graph(source, signal.NEEDS)
            stats = signal.with_graph_gain(stats_of_graph(graph, full=full), graph)
            return _check(engine_for(graph), stats, settings, accepted)
        if full:
            graph = request.graph(source, NEEDS_FULL_FIGURES)
            return _check(engine_for(graph), stats_of_graph(graph, full=True), settings, accepted)
        with request.open(source, NEEDS) as engine:
            return _check(engine, compute_stats(engine), settings, accepted)

    rows, failures = request.each(sources, suite, run)
    if not rows and not failures:
        raise UsageError("There is no graph to check.", "give a source or a suite")
    if path and update_baseline:
        _accept(path, rows)
    return CheckTable(rows=rows, failures=failures)


def _check(
    engine: Engine, stats: Stats, settings: Settings, baseline: Mapping[str, Figures] | None
) -> Check:
    evidence = Evidence(
        engine=engine,
        figures=stats.figures,
        undefined=stats.undefined,
        chance=stats.chance,
        judgement=stats.judgement,
        settings=settings,
        baseline=baseline,
    )
    findings, not_run = run_rules(evidence)
    return Check(
        name=stats.name,
        rules=tuple(RULES),
        findings=findings,
        not_run=not_run,
        strict=settings.strict,
        figures=stats.figures,
        origin=stats.origin,
    )


def _accept(path: Path, checks: Sequence[Check]) -> None:
    """Store the graphs' figures in the baseline, unless they have errors that it cannot mend."""
    watched, accepted = {*SIZES, *MEASURES, *TARGET, "measured_edges"}, {}
    for one in checks:
        errors = {f.rule for f in one.findings if f.severity == "error" and not f.waived}
        errors.discard("drift")
        if errors:
            progress.notice(
                f"Left the baseline of {one.name} as it was, because of its errors: "
                f"{', '.join(sorted(errors))}. Mend or waive them first."
            )
        else:
            accepted[one.name] = {k: v for k, v in one.figures.items() if k in watched}
    if accepted:
        baselines.update_baseline(path, accepted)
        progress.notice(f"Updated the baseline {path}.")
