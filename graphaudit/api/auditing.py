"""`check`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphaudit import progress, storage
from graphaudit.api.opening import Request
from graphaudit.checks import baseline as baselines
from graphaudit.checks.evidence import Evidence
from graphaudit.checks.requirements import Requirement
from graphaudit.checks.rules import RULES, run_rules
from graphaudit.checks.settings import load_settings
from graphaudit.engines import choice
from graphaudit.errors import UsageError
from graphaudit.measures.catalogue import FULL, MEASURES, SIZES, TARGET
from graphaudit.reports.check import Check, CheckTable
from graphaudit.reports.stats import compute_stats
from graphaudit.sources.source import Source

PathLike = str | os.PathLike[str]


@storage.protecting()
def check_table(
    sources: Any = None,
    labels: Any = None,
    *,
    suite: str | None = None,
    require: str | Sequence[str] = (),
    baseline: PathLike | None = None,
    update_baseline: bool = False,
    tolerance: float | None = None,
    strict: bool | None = None,
    config: PathLike | None = None,
    **options: Any,
) -> CheckTable:
    """Run the rules on many graphs. Arguments add to, or overrule, the project's settings."""
    request, settings = (
        Request(labels, options),
        load_settings(Path(config) if config else None, RULES),
    )
    if tolerance is not None and not tolerance >= 0:
        raise UsageError(f"The tolerance cannot be {tolerance}.", "give a number of at least 0")
    given = {"strict": strict, "tolerance": tolerance, "baseline": baseline and Path(baseline)}
    settings = replace(
        settings,
        require=(
            *settings.require,
            *map(Requirement.parse, [require] if isinstance(require, str) else require),
        ),
        **{key: value for key, value in given.items() if value is not None},  # type: ignore[arg-type]
    )
    path = settings.baseline
    if update_baseline and path is None:
        raise UsageError("There is no baseline to update.", "name its file with --baseline")
    if path:
        storage.protect(path)
    accepted = baselines.read_baseline(path) if path and not update_baseline else None
    full, seen = any(requirement.key in FULL for requirement in settings.require), set()

    def run(source: Source) -> Check:
        if path and source.name in seen:
            raise UsageError(
                f"Two graphs are called {source.name}, so a baseline cannot tell them apart.",
                "name them in cards",
            )
        seen.add(source.name)
        with request.open(
            source, choice.FULL if full else choice.CHECK, "That requirement" if full else None
        ) as engine:
            stats = compute_stats(engine, full=full)
            evidence = Evidence(
                engine=engine,
                figures=stats.figures,
                undefined=stats.undefined,
                chance=stats.chance,
                judgement=stats.judgement,
                settings=settings,
                baseline=accepted,
            )
            findings, not_run = run_rules(evidence)
        return Check(
            name=stats.name,
            findings=findings,
            not_run=not_run,
            strict=settings.strict,
            figures=stats.figures,
            origin=stats.origin,
        )

    rows, failures = request.each(sources, suite, run)
    if not rows and not failures:
        raise UsageError("There is no graph to check.", "give a source or a suite")
    if path and update_baseline:
        _accept(path, rows)
    return CheckTable(rows=rows, failures=failures)


def _accept(path: Path, checks: Sequence[Check]) -> None:
    """Store the graphs' figures in the baseline, unless they have errors that it cannot mend."""
    watched, accepted = {*SIZES, *MEASURES, *TARGET, "measured_edges"}, {}
    for one in checks:
        errors = {f.rule for f in one.findings if f.severity == "error" and not f.waived} - {
            "drift"
        }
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


def check(source: Any, labels: Any = None, **options: Any) -> Check:
    """Run the rules on one graph; `passed` is the gate. The options are those of `check_table`."""
    found = check_table([source], labels, **options)
    for _, error in found.failures:
        raise error
    return found.rows[0]
