"""The `check` command and its results. The rules are in `graphaudit.checks`."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Unpack

import numpy as np

from graphaudit import footprint, progress, storage
from graphaudit.checks import baseline as baselines
from graphaudit.checks import splits
from graphaudit.checks.baseline import Baseline, Fingerprints, Metrics, Owner
from graphaudit.checks.coverage import Coverage, describe_coverage
from graphaudit.checks.evidence import Defects, Evidence, NodeEvidence, NotRequested, NotRun
from graphaudit.checks.revisions import waive_new_findings
from graphaudit.checks.rules import RULES, Outcome, lost_relations, merge, run_rules
from graphaudit.checks.settings import Requirement, Settings, load_settings
from graphaudit.commands.request import LabelsLike, PathLike, SourceLike, Sources, public, run_each
from graphaudit.commands.result import SCHEMA, Failures, NodeReport, ResultTable, plural
from graphaudit.commands.sections import origin_notes, row_records
from graphaudit.commands.stats import Stats, compute_stats, measure_graph
from graphaudit.engines.base import Engine
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.errors import UsageError, listed
from graphaudit.kernels import arrays
from graphaudit.leaks.results import LeakAudit
from graphaudit.measures.catalogue import CHECK_COUNTS, FULL, MEASURES, SETS, SIZES, TARGET
from graphaudit.model.dataset import EDGES
from graphaudit.model.findings import Finding
from graphaudit.model.graph import Origin
from graphaudit.model.ids import id_order
from graphaudit.needs import Needs
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline
from graphaudit.render import ci
from graphaudit.render.document import Block, Document, Heading, Paragraph, TableBlock, as_notes
from graphaudit.render.formats import CHECK_FORMATS, choose_format
from graphaudit.render.text import escape_ci_commands, visible
from graphaudit.sources.source import Source

NEAR_PERFECT = "near-perfect-score"
_LEVELS = ("error", "warning", "waived", "info")  # in the order in which they are shown
# By level, the most severe first: the outcome in CI of a rule whose findings do not fail.
_OUTCOMES = {"warning": "warned", "waived": "waived", "info": "noted"}


def _describe(finding: Finding) -> list[str]:
    """Return a finding's message, its examples, and its remedy or the reason for its waiver."""
    examples = [f"Examples: {', '.join(finding.examples)}."] if finding.examples else []
    last = f"Waived: {finding.waived}" if finding.waived else f"Remedy: {finding.remedy}."
    return [finding.message, *examples, last]


def _describe_property(findings: Sequence[Finding]) -> str:
    """State the `info` findings of one rule in a line, however many relations have one."""
    first, *others = findings
    relations = [name for finding in others for name in finding.relations]
    also = f" Likewise in {listed(relations)}." if relations else ""
    return f"info {first.rule}: {first.message}{also}"


class _CheckReport(NodeReport):
    """The behaviour that the results for one graph and for several graphs share."""

    formats: ClassVar[tuple[str, ...]] = CHECK_FORMATS

    @abstractmethod
    def _checks_and_failures(self) -> tuple[Sequence["Check"], Failures]:
        """Return each graph's result, and the sources that could not be read."""

    @property
    def passed(self) -> bool:
        checks, failures = self._checks_and_failures()
        return not failures and not any(any(map(check.fails, check.findings)) for check in checks)

    def __bool__(self) -> bool:
        return self.passed

    def _named_findings(self) -> Iterator[tuple[str, Finding]]:
        checks, _ = self._checks_and_failures()
        return ((check.name, finding) for check in checks for finding in check.findings)

    def records(self) -> TableBlock:
        rows = [
            [name, f.rule, f.severity, f.message, " ".join(f.examples), f.remedy, f.waived or ""]
            for name, f in self._named_findings()
        ]
        return TableBlock(
            ["name", "rule", "severity", "message", "examples", "remedy", "waived"], rows
        )

    def per_node(self) -> Any:
        """Return an Arrow table of every flagged node, with its rule and any group."""
        return flagged_nodes(self._named_findings())

    def paper_table(self) -> tuple[TableBlock, list[str]]:
        """Return each finding's graph, rule and severity, and an empty list of footnotes."""
        table = self.records()
        return TableBlock(table.header[:3], [row[:3] for row in table.rows]), []

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        checks, failures = self._checks_and_failures()
        blocks: list[Block] = []
        for check in checks:
            blocks.append(Heading(check.headline))
            # The coverage below names the files and columns that were not examined.
            origin = replace(
                check.origin, passed_over=(), unexamined_columns={}, unused_attributes={}
            )
            blocks += as_notes(origin_notes(origin))
            blocks += check.finding_blocks()
            tested, *limits = check.coverage.sentences(brief=True)
            blocks += [Paragraph(tested), *as_notes(limits)]
        return Document(
            "", blocks + [Heading(f"{name}: could not be read") for name, _ in failures], digits
        )

    def render(self, format: str = "text", **options: Any) -> str:
        chosen = choose_format(format, None, self.formats)
        if chosen not in ("junit", "github"):
            return super().render(chosen, **options)
        checks, failures = self._checks_and_failures()
        outcomes = [outcome for check in checks for outcome in check.rule_outcomes()]
        outcomes += [
            ci.RuleOutcome(
                graph=name, path=None, rule="read", outcome="unreadable", message=error.message
            )
            for name, error in failures
        ]
        if chosen == "junit":
            return ci.as_junit(outcomes)
        lines = (
            line
            for check in checks
            for line in (*check.origin.caveats, check.headline, *check.coverage.sentences())
        )
        return ci.as_annotations(outcomes) + "".join(
            f"{escape_ci_commands(visible(line))}\n" for line in lines
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Check(_CheckReport):
    """The findings for one graph. `passed` says whether CI should accept it."""

    name: str
    rules: tuple[str, ...]  # every rule, whether or not it found anything
    findings: tuple[Finding, ...]
    not_run: Mapping[str, str]  # the reason for each rule that could not be applied
    unrequested: frozenset[str]  # those of them that are optional, and that nobody asked for
    leak_audit: LeakAudit
    strict: bool
    figures: Mapping[str, float | None]  # the metrics of the main relation
    relations: Mapping[str, Mapping[str, float | None]]  # the metrics of each relation
    fingerprints: Mapping[str, str]  # of labels and splits, where a baseline is named
    origin: Origin

    def _checks_and_failures(self) -> tuple[Sequence["Check"], Failures]:
        return [self], ()

    def _without_ids(self) -> "Check":
        """Return the result without quoted node ids, unless they are a benchmark's public ones."""
        if self._is_benchmark():
            return self
        return replace(self, findings=tuple(finding.without_ids() for finding in self.findings))

    def fails(self, finding: Finding) -> bool:
        """Return whether a finding fails the check: an unwaived error, or warning if `strict`."""
        return finding.level == "error" or (self.strict and finding.level == "warning")

    @property
    def headline(self) -> str:
        levels = [finding.level for finding in self.findings]
        counts = [plural(levels.count(level), level) for level in ("error", "warning")]
        if "waived" in levels:
            counts.append(f"{levels.count('waived')} waived")
        outcome = "passed" if self.passed else "failed"
        if self.strict:
            outcome += " under --strict"
        return f"{self.origin.subject}: {outcome} ({', '.join(counts)})"

    @property
    def coverage(self) -> Coverage:
        """What was tested, and what could not be."""
        return describe_coverage(
            [rule for rule in self.rules if rule not in self.not_run],
            {rule: why for rule, why in self.not_run.items() if rule not in self.unrequested},
            self.leak_audit,
            self.origin,
            has_features=self.figures["features"] != 0,
        )

    def ranked_findings(self) -> list[Finding]:
        """Return the findings for reading: a near-perfect score first, and then by severity."""
        return sorted(
            self.findings,
            key=lambda finding: (finding.rule != NEAR_PERFECT, _LEVELS.index(finding.level)),
        )

    def finding_blocks(self) -> list[Block]:
        blocks: list[Block] = []
        properties: dict[str, list[Finding]] = {}
        for finding in self.ranked_findings():
            if finding.level == "info":
                properties.setdefault(finding.rule, []).append(finding)
                continue
            message, *rest = _describe(finding)
            blocks.append(Paragraph(f"{finding.level} {finding.rule}: {message}", finding.tone))
            if finding.changes:
                blocks.append(TableBlock(["", "baseline", "now"], finding.changes))
            blocks += as_notes(rest)
        return blocks + [Paragraph(_describe_property(own), "info") for own in properties.values()]

    def rule_outcomes(self) -> Iterator[ci.RuleOutcome]:
        """Yield each rule's outcome, for the CI formats."""
        for rule in self.rules:
            findings = [finding for finding in self.findings if finding.rule == rule]
            levels = {finding.level for finding in findings}
            outcome = next((word for level, word in _OUTCOMES.items() if level in levels), "passed")
            if any(map(self.fails, findings)):
                outcome = "failed"
            message = " ".join(text for finding in findings for text in _describe(finding))
            if rule in self.not_run:
                outcome, message = "not run", f"Not run, as {self.not_run[rule]}."
            yield ci.RuleOutcome(
                graph=self.name, path=self.origin.path, rule=rule, outcome=outcome, message=message
            )

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "name": self.name,
            "passed": self.passed,
            "findings": [finding.to_dict() for finding in self.findings],
            "not_run": dict(self.not_run),
            "tested": list(self.coverage.tested),
            "not_tested": list(self.coverage.untested),
            "strict": self.strict,
            "figures": dict(self.figures),
            "input_rows": row_records(self.origin.row_accounts),
            "notes": list(self.origin.notes),
            **({"relations": dict(self.relations)} if len(self.relations) > 1 else {}),
        }


class CheckTable(_CheckReport, ResultTable[Check]):
    """A sequence of `Check`. A source that could not be read does not pass."""

    def _checks_and_failures(self) -> tuple[Sequence[Check], Failures]:
        return self.rows, self.failures

    def _without_ids(self) -> "CheckTable":
        return CheckTable(rows=[row._without_ids() for row in self.rows], failures=self.failures)

    def to_dict(self) -> list[dict[str, Any]]:
        return super().to_dict() + [
            {"schema": SCHEMA, "name": name, "passed": False, "findings": [], "error": e.message}
            for name, e in self.failures
        ]


NEEDS = Needs(
    cost=footprint.check,
    features=True,
    default_features=True,
    attributes=True,
    splits=True,
    reach="relations",
    columns=True,  # `signal` uses them, so they are tested for leaks
    measures_columns=False,
)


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
    """Run the rules on one graph. The result's `passed` says whether CI should accept it.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        require: Conditions such as "h_adj < 0.2", besides those of the settings.
        baseline: A file of accepted metrics, from which the graph must not drift.
        update_baseline: Store the current metrics in that file.
        tolerance: The drift that is allowed. Default: 0.01.
        strict: Make warnings fail.
        label_noise: Also estimate the share of wrong labels.
        config: The settings. Default: the nearest graphaudit.toml or pyproject.toml.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.check("cora", require="h_adj > 0.5").passed
    True
    """
    table = check_table(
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
    for _, error in table.failures:
        raise error
    return table.rows[0]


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
    """Run the rules on many graphs. Arguments add to, or override, the project's settings.

    Args:
        sources: A list of sources, or a dict of them by name.
        labels: A path or an object, for each source.
        suite: The name of a set of benchmarks to add.
        require: Conditions such as "h_adj < 0.2", besides those of the settings.
        baseline: A file of accepted metrics, from which the graph must not drift.
        update_baseline: Store the current metrics in that file.
        tolerance: The drift that is allowed. Default: 0.01.
        strict: Make warnings fail.
        label_noise: Also estimate the share of wrong labels.
        config: The settings. Default: the nearest graphaudit.toml or pyproject.toml.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.check_table(["cora"], require="h_adj < 0").passed
    False
    """
    pipeline = Pipeline(labels, options)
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
        """Check one source, loading the whole graph only if a rule or requirement needs it."""
        if path and source.name in seen:
            raise UsageError(
                f"Two graphs are called {source.name}, so a baseline cannot tell them apart.",
                "name them in cards",
            )
        seen.add(source.name)
        required = {requirement.key for requirement in settings.require}
        full = not required.isdisjoint(FULL)
        if not (full or label_noise or "graph_gain" in required):
            with pipeline.engines(source, NEEDS) as engines:
                measured_engines = ((engine, compute_stats(engine)) for engine in engines)
                return check_relations(measured_engines, settings, accepted)
        from graphaudit.commands import signal, suspects  # they import SciPy

        # Each `_for` field names the option to blame if the data or the engine cannot serve it.
        needs = replace(NEEDS, graph_for="--label-noise" if label_noise else "That requirement")
        if full:
            needs = replace(needs.also(footprint.full), edges_for="--full", one_label_for="--full")
        if label_noise:
            needs = replace(needs.also(footprint.suspects), reach="chains")
        if "graph_gain" in required:
            needs = replace(needs.also(footprint.signal), reach="chains")
        graph = pipeline.graph(source, needs)
        relations = [
            (MemoryEngine(relation, graph), measure_graph(relation, full=full))
            for relation in graph.each_relation(chains=False)
            if not relation.origin.is_optional_column
        ]
        if "graph_gain" in required:
            measured = signal.with_measured_gain(graph, [stats for _, stats in relations], settings)
            relations = [
                (engine, stats) for (engine, _), stats in zip(relations, measured, strict=True)
            ]
        wrong_labels = partial(suspects.label_noise, graph, settings) if label_noise else None
        return check_relations(relations, settings, accepted, wrong_labels)

    rows, failures = run_each(pipeline, sources, suite, run)
    if not rows and not failures:
        raise UsageError("There is no graph to check.", "give a source or a suite")
    if path and update_baseline:
        _update_baseline(path, rows, all_relations=not settings.one_relation)
    return CheckTable(rows=rows, failures=failures)


def check_relations(
    relations: Iterable[tuple[Engine, Stats]],
    settings: Settings,
    baseline: Baseline | None,
    wrong_labels: Callable[[], Defects] | None = None,
    nodes: NodeEvidence | None = None,
) -> Check:
    """Run the rules on each relation of one dataset, and combine their outcomes.

    A caller that has already audited the nodes for leaks passes them as `nodes`.
    """
    outcomes, measured = dict[str, Outcome](), dict[str, Stats]()
    metrics = dict[str, Metrics]()
    for engine, stats in relations:
        relation = stats.origin.relation or EDGES
        nodes = nodes or NodeEvidence(engine)
        if not outcomes:
            counts = {**splits.split_sizes(engine.splits()), "features": nodes.count_features()}
        metrics[relation] = {**stats.figures, **counts}
        evidence = Evidence(
            engine=engine,
            nodes=nodes,
            wrong_labels=wrong_labels,
            is_first=not outcomes,
            metrics=metrics[relation],
            undefined=stats.undefined,
            chance=stats.chance,
            judgement=stats.judgement,
            settings=settings,
            baseline=baseline,
            entry=Owner(stats.name, relation),
        )
        outcomes[relation], measured[relation] = run_rules(evidence), stats
    first = measured.get(EDGES) or next(iter(measured.values()))
    outcome = merge(outcomes, evidence) if len(outcomes) > 1 else next(iter(outcomes.values()))
    outcome = replace(outcome, findings=outcome.findings + lost_relations(evidence, set(measured)))
    if baseline is not None:
        outcome = waive_new_findings(outcome, baseline, first.origin)
    return Check(
        name=first.name,
        rules=tuple(RULES),
        findings=outcome.findings,
        not_run={rule: str(reason) for rule, reason in outcome.not_run.items()},
        unrequested=frozenset(
            rule for rule, reason in outcome.not_run.items() if isinstance(reason, NotRequested)
        ),
        leak_audit=evidence.nodes.leak_audit,
        strict=settings.strict,
        figures=metrics[first.origin.relation or EDGES],
        relations=metrics,
        fingerprints=_fingerprints(evidence) if settings.baseline else {},
        origin=first.origin.with_rows_of(stats.origin for stats in measured.values()),
    )


def _fingerprints(evidence: Evidence) -> Fingerprints:
    """Return the hashes of the labels and splits, or none if they cannot be computed."""
    try:
        return evidence.nodes.fingerprints
    except NotRun:
        return {}


def _update_baseline(path: Path, checks: Sequence[Check], *, all_relations: bool) -> None:
    """Store in the baseline the metrics of each graph that has no error other than drift."""
    stored_keys = {*SIZES, *MEASURES, *TARGET, *SETS, *CHECK_COUNTS, "measured_edges"}
    accepted, fingerprints = dict[Owner, Metrics](), {}
    for result in checks:
        errors = {finding.rule for finding in result.findings if finding.level == "error"}
        errors.discard("drift")
        if errors:
            progress.notice(
                f"The baseline of {result.name} was not updated, because of its errors: "
                f"{', '.join(sorted(errors))}. Fix or waive them first."
            )
        else:
            fingerprints[result.name] = result.fingerprints
            for relation, metrics in result.relations.items():
                kept = {key: value for key, value in metrics.items() if key in stored_keys}
                accepted[Owner(result.name, relation)] = kept
    if accepted:
        baselines.update_baseline(
            path, accepted, fingerprints, fingerprints if all_relations else ()
        )
        progress.notice(f"Updated the baseline {path}.")


def flagged_nodes(findings: Iterable[tuple[str, Finding]]) -> Any:
    """Return the flagged nodes as an Arrow table. An edge row gives `id` and `other`."""
    import pyarrow as pa

    tables = [table for name, finding in findings for table in _finding_table(name, finding)]
    if not tables:
        columns = ("name", "id", "rule", "severity", "group", "other")
        return pa.table({column: pa.array([], pa.string()) for column in columns})
    for column in ("id", "other"):
        if len({table[column].type for table in tables} - {pa.null()}) > 1:
            index = tables[0].column_names.index(column)
            tables = [
                t.set_column(index, column, t[column].cast(pa.large_string())) for t in tables
            ]
    return pa.concat_tables(tables, promote_options="default")


def _finding_table(name: str, finding: Finding) -> Iterator[Any]:
    """Yield a finding's nodes as a table sorted by group and id, unless it has none."""
    import pyarrow as pa

    if not (count := finding.count):
        return
    rows = finding.rows
    ids = finding.nodes if rows is None else rows.source
    columns = {
        "name": pa.repeat(name, count),
        "id": ids,
        "rule": pa.repeat(finding.rule, count),
        "severity": pa.repeat(finding.level, count),
        "group": pa.nulls(count, pa.int64()) if finding.groups is None else finding.groups,
        "other": pa.nulls(count) if rows is None else rows.target,
    }
    order = id_order(ids)
    if finding.groups is not None:
        order = order[np.argsort(finding.groups[order], kind="stable")]
    yield pa.table(columns).take(arrays.to_arrow(order))
