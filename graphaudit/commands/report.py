"""The `report` command: every analysis that applies to a dataset, on one page."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any, ClassVar, TypeVar, Unpack

from msgspec import structs
from threadpoolctl import threadpool_limits

from graphaudit import budget, footprint
from graphaudit.build.periods import default_period
from graphaudit.checks.baseline import read_baseline
from graphaudit.checks.evidence import Defects, NodeEvidence, NotRun
from graphaudit.checks.rules import RULES
from graphaudit.checks.settings import Settings, load_settings
from graphaudit.commands import report_sections, signal, suspects
from graphaudit.commands.bibliography import citation
from graphaudit.commands.check import Check, check_relations
from graphaudit.commands.command_line import CommandLine, shortest_command_line
from graphaudit.commands.croissant import DataFile, describe_input_files, resolve_show_ids
from graphaudit.commands.directed import Directed, compute_directed
from graphaudit.commands.relations import Relations, rank_relations
from graphaudit.commands.request import LabelsLike, PathLike, SourceLike, public
from graphaudit.commands.result import SCHEMA, Report, is_benchmark
from graphaudit.commands.sections import origin_notes
from graphaudit.commands.signal_result import Signal
from graphaudit.commands.stats import Stats, benchmark_scatter, compute_stats
from graphaudit.commands.stats_full import full_stats
from graphaudit.commands.stats_periods import stats_by_period
from graphaudit.commands.suspects import Suspects
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.errors import GraphAuditError, UsageError, listed, quoted
from graphaudit.footprint import Size
from graphaudit.leaks.exclusion import Exclusion
from graphaudit.learn import plan
from graphaudit.measures.catalogue import MULTI_LABEL_REASON
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.graph import Graph, Origin
from graphaudit.model.links import SharedNeighbours
from graphaudit.model.targets import MultiLabel
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline
from graphaudit.privacy import Private, public_text
from graphaudit.render.document import (
    Answer,
    Block,
    Chart,
    Command,
    Document,
    Heading,
    Paragraph,
    TableBlock,
    as_notes,
)
from graphaudit.render.formats import choose_format
from graphaudit.version import __version__

# The sizes and licences that the Hugging Face Hub accepts in a dataset card's front matter.
_HUB_SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M", "100M<n<1B")
_HUB_LICENCE = (
    r"mit|apache-2\.0|cc0-1\.0|cc-by(-nc)?(-sa|-nd)?-[34]\.0|odc-by|odbl|bsd-[23]-clause"
    r"|[al]?gpl-[23]\.0"
)
NEEDS = replace(signal.NEEDS, cost=footprint.report, graph_for="report")
Result = TypeVar("Result")
_LISTED_SUSPECTS = 10
# These errors are about counts, limits and options. Any other may quote the user's data.
_PUBLIC_ERRORS = (plan.CannotFit, budget.OverLimit, UsageError)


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
    pipeline = Pipeline(labels, options)
    located = pipeline.source(source)
    graph = pipeline.graph(located, NEEDS)
    if graph.features is not None:
        graph = graph.with_features(graph.features.held())
    files = describe_input_files(located)
    settings = load_settings(Path(config) if config else None, RULES)
    settings = replace(settings, one_relation=options.get("relation") is not None)
    has_baseline = settings.baseline is not None or Path("baseline.json").exists()
    command_line = shortest_command_line(
        source, located, graph.origin, options, config, has_baseline=has_baseline
    )
    # The models set this limit too, and from two threads they would not restore it.
    with threadpool_limits(1, "blas"):
        analyses = _run_analyses(graph, settings)
    return Audit(
        name=graph.name,
        files=files,
        command_line=command_line,
        show_ids=resolve_show_ids(located, show_ids),
        **analyses,
    )


def _run_analyses(graph: Graph, settings: Settings) -> dict[str, Any]:
    """Run each analysis that applies, and return the results as fields of `Audit`."""
    baseline = read_baseline(settings.baseline) if settings.baseline else None
    not_run: dict[str, str] = {}

    def attempt(name: str, work: Callable[[], Result], obstacles: dict[str, bool]) -> Result | None:
        """Run an analysis, or record its error or the first reason in `obstacles` that holds."""
        reason = next((reason for reason, holds in obstacles.items() if holds), None)
        try:
            if reason is None:
                return work()
        except GraphAuditError as error:
            reason = _failure_reason(error, graph)
        not_run[name] = reason or ""
        return None

    measured = [
        (relation, engine := MemoryEngine(relation, graph), compute_stats(engine))
        for relation in graph.each_relation()
    ]
    needs_one_label = {MULTI_LABEL_REASON: isinstance(graph.target, MultiLabel)}
    needs_classes = needs_one_label | {"there are no classes": not graph.classes}
    relations = attempt(
        "relations",
        lambda: rank_relations([stats for _, _, stats in measured]),
        {"there is one relation": not graph.relations} | needs_classes,
    )
    # The analyses of a single relation use the most informative one.
    main, engine, stats = next(
        (relation, engine, stats)
        for relation, engine, stats in measured
        if not relations or stats is relations.rows[0].stats
    )
    is_shared = isinstance(main.links, SharedNeighbours)
    needs_edges = {"the nodes are linked by shared neighbours": is_shared}
    needs_direction = {"the edges have no direction": not plan.has_direction(main)}
    needs_arcs = needs_classes | needs_edges | needs_direction
    needs_dates = {_why_undated(main): not (main.relation.dated or main.task.times)}
    nodes = NodeEvidence(engine)  # the rules and the models share its leak audit
    clean, exclusion = signal.without_leaks(graph, settings, nodes.leak_audit)
    if relations is not None:
        relations = relations.with_leaks(exclusion)
    find_suspects = _schedule_suspects(clean, exclusion, may_start=not any(needs_classes.values()))
    ablations = attempt(
        "signal", partial(signal.compute_signal, clean, exclusion, plan.Training()), {}
    )
    directed = attempt("directed", lambda: compute_directed(engine, 2), needs_arcs)
    full = attempt(
        "stats --full", lambda: full_stats(main, stats.summary), needs_one_label | needs_edges
    )
    periods = attempt("time", lambda: stats_by_period(main, default_period(main)), needs_dates)
    suspect_labels = attempt("suspects", find_suspects, needs_classes)
    main_stats = replace(stats.with_full(full) if full else stats, periods=periods)

    def with_gain(stats: Stats) -> Stats:
        if ablations is None:
            return signal.with_undefined_gain(stats, public_text(not_run["signal"]))
        return signal.with_gain(stats, ablations)

    def label_noise() -> Defects:
        if suspect_labels is None:
            raise NotRun(public_text(not_run["suspects"]))
        return suspects.noise_defects(suspect_labels)

    checked = [
        (engine, with_gain(main_stats if relation is main else stats))
        for relation, engine, stats in measured
        if not (
            graph.relations and (relation.origin.is_chain or relation.origin.is_optional_column)
        )
    ]
    return {
        "stats": main_stats,
        "check": check_relations(checked, settings, baseline, label_noise, nodes),
        "signal": ablations,
        "suspects": suspect_labels,
        "relations": relations,
        "directed": directed,
        "not_run": not_run,
    }


def _why_undated(main: Graph) -> str:
    """Say why the relation that the report describes cannot be divided into periods."""
    if not (dated := list(main.origin.time_columns.edges)):
        return "no dates were found or given"
    return (
        f"{quoted(main.origin.relation)}, the relation described here, has no dates; "
        f"give --relation with a dated one: {listed(dated)}"
    )


def _failure_reason(error: GraphAuditError, graph: Graph) -> str:
    """Return why an analysis stopped, marked private if it may quote the user's data."""
    reason = error.clause
    if graph.features is not None and graph.features.held().outcome is error:
        return Private(reason, "The features could not be read")
    if isinstance(error, _PUBLIC_ERRORS):
        return reason
    return Private(reason, "It stopped with an error that may quote the data; --show-ids shows it")


def _schedule_suspects(
    graph: Graph, exclusion: Exclusion, *, may_start: bool
) -> Callable[[], Suspects]:
    """Return a function that gives the suspect labels, starting on them now if memory allows."""
    size = Size.of(graph)
    if graph.features and isinstance(features := graph.features.held().outcome, FeatureMatrix):
        size = size.with_features(features.matrix)
    if may_start and budget.fits(footprint.suspects(size) + footprint.report(size)):
        # Much of this analysis, and of the others, keeps only one core busy.
        return _start_in_thread(partial(suspects.compute_suspects, graph, exclusion)).result

    def compute() -> Suspects:
        budget.claim(footprint.suspects(size), "it", how="about")
        return suspects.compute_suspects(graph, exclusion)

    return compute


def _start_in_thread(work: Callable[[], Result]) -> Future[Result]:
    """Start work in a daemon thread which, unlike an executor's, does not delay Ctrl-C."""
    future = Future[Result]()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=copy_context().run, args=[run], daemon=True).start()
    return future


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Audit(Report):
    """The results of every analysis. One that is None has its reason in `not_run`."""

    formats: ClassVar[tuple[str, ...]] = ("text", "json", "markdown", "html")

    name: str
    stats: Stats  # of the most informative relation
    check: Check
    signal: Signal | None
    suspects: Suspects | None
    relations: Relations | None
    directed: Directed | None
    not_run: Mapping[str, str]
    files: Sequence[DataFile]
    command_line: CommandLine
    show_ids: bool  # in the page and the dataset card

    @property
    def answers(self) -> list[Answer]:
        """The three questions that open the page, with their answers."""
        can_probe = self.stats.full is not None and self.stats.classes > 1 and not self.relations
        check, signal = self.check, self.signal
        return [
            report_sections.answer_checks(check, signal),
            report_sections.answer_graph_gain(check, signal, self.not_run.get("signal", "")),
            report_sections.answer_next_step(check, signal, self.command_line, can_probe=can_probe),
        ]

    @property
    def command(self) -> str | None:
        """The command that reproduces the page, or None if an input was an object."""
        source, config = self.command_line.source, self.command_line.config
        flag = " --show-ids" if self.show_ids else ""
        return source and f"graphaudit report {source}{config}{flag} -o report.html"

    def to_dict(self) -> dict[str, Any]:
        keys = ("stats", "check", "signal", "suspects", "relations", "directed")
        parts = {key: getattr(self, key) for key in keys}
        return {
            "schema": SCHEMA,
            "name": self.name,
            "answers": [
                {"question": a.question, "answer": a.in_full, "commands": list(a.commands)}
                for a in self.answers
            ],
            **{key: None if part is None else part.to_dict() for key, part in parts.items()},
            "not_run": dict(self.not_run),
            "files": [{"name": f.name, "bytes": f.size, "sha256": f.sha256} for f in self.files],
            "version": __version__,
            "command": self.command,
        }

    def records(self) -> TableBlock:
        return TableBlock(["question", "answer"], [[a.question, a.in_full] for a in self.answers])

    def render(self, format: str = "text", **options: Any) -> str:
        if choose_format(format, None, self.formats) != "markdown":
            return super().render(format, **options)
        from graphaudit.render.markdown import as_markdown

        digits, show_ids = options.get("digits"), options.get("show_ids", False)
        page = self._shared_document(digits, pictures=True, show_ids=show_ids)
        return self._front_matter() + as_markdown(page)

    def _shared_document(self, digits: int | None, *, pictures: bool, show_ids: bool) -> Document:
        if show_ids or self.show_ids:
            return replace(self, show_ids=True).for_display(digits, pictures=pictures)
        return self._public_copy().for_display(digits, pictures=pictures).map_text(self._redactor())

    def _public_copy(self) -> Audit:
        """Return the audit without folder names and, unless it is a benchmark's, node ids."""
        findings = self.check.findings
        if not self._may_name_nodes:
            findings = tuple(finding.without_ids() for finding in findings)
        return replace(
            self,
            check=replace(self.check, findings=findings),
            not_run={part: public_text(reason) for part, reason in self.not_run.items()},
            files=[structs.replace(file, name=file.path.name) for file in self.files],
            command_line=self.command_line.public(),
        )

    @property
    def _may_name_nodes(self) -> bool:
        return self.show_ids or is_benchmark(self.stats.origin)

    def _names_nodes(self, format: str, *, show_ids: bool) -> bool:
        return super()._names_nodes(format, show_ids=show_ids or self.show_ids)

    def _origins(self) -> list[Origin]:
        return [self.stats.origin]

    def _front_matter(self) -> str:
        """Return the YAML header of a dataset card for the Hugging Face Hub."""
        import yaml

        keys: dict[str, Any] = {"pretty_name": self.name}
        if licence := self.stats.origin.licence:
            known = re.fullmatch(_HUB_LICENCE, licence.lower().replace(" ", "-"))
            keys["license"] = known[0] if known else "other"
            if not known:  # the Hub takes only lower-case letters, digits, dots and hyphens
                words = re.findall(r"[a-z0-9]+(?:\.[a-z0-9]+)*", licence.lower())
                keys["license_name"] = "-".join(words) or "custom"
        size = _HUB_SIZES[min(max(len(str(self.stats.nodes)) - 3, 0), len(_HUB_SIZES) - 1)]
        keys |= {"task_categories": ["graph-ml"], "size_categories": [size]}
        return f"---\n{yaml.safe_dump(keys, sort_keys=False, width=10**6)}---\n\n"

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        """Return the whole page or, without `pictures`, only the three answers."""
        title, origin = self.stats.title, self.stats.origin
        about = [" ".join(origin.description.split())] if origin.description else []
        if self.relations:
            about.append(f"The counts are those of the relation {origin.relation}.")
        blocks = as_notes(about)
        blocks += self.answers
        if not pictures:
            blocks.append(Paragraph("-o report.html writes the whole report.", "note"))
            return Document(title, blocks, digits)
        tables = [block for block in self.stats.tables(digits) if not isinstance(block, Chart)]
        provenance_notes = as_notes(origin_notes(origin))
        blocks += [block for block in (*self._analyses(), *tables) if block not in provenance_notes]
        return Document(title, [*blocks, *self._provenance()], digits)

    def _analyses(self) -> Iterator[Block]:
        yield Heading("Findings")
        if not self.check.findings:
            yield Paragraph("The rules that were run have no findings.")
        yield from self.check.finding_blocks()
        if self.signal is not None:
            yield Heading("What a model gains from the graph")
            yield from self.signal.details()
        yield Heading("Class mixing")
        where = [f"In {self.stats.origin.relation}:"] if self.relations else []
        yield Paragraph(" ".join(where + self.stats.reading))
        if (scatter := benchmark_scatter([self.stats])).points[0].measured:
            yield scatter
        yield from report_sections.mixing_charts(self.stats)
        if self.relations is not None:
            yield from (Heading("Relations"), Paragraph(self.relations.conclusion))
            yield from self.relations.blocks(pictures=True)
        if direction := report_sections.direction_statement(self.signal, self.directed):
            yield from (Heading("Direction"), Paragraph(direction))
        if self.stats.periods is not None:
            yield from self.stats.periods.blocks(pictures=True)
        if self.suspects is not None:
            yield Heading("Suspect labels")
            yield from self._suspect_blocks(self.suspects)

    def _suspect_blocks(self, suspects: Suspects) -> list[Block]:
        command = f"graphaudit suspects {self.command_line.source or 'SOURCE'} -o suspects.csv"
        if self._may_name_nodes or not len(suspects):
            return suspects.blocks(_LISTED_SUSPECTS, command)
        note = Paragraph("This command lists them, with their ids and labels:", "note")
        return [Paragraph(suspects.summary), note, Command(command)]

    def _provenance(self) -> Iterator[Block]:
        """Yield the closing sections: what was not run, the licence, the inputs and the command."""
        origin = self.stats.origin
        if omissions := [f"{part}: {why}." for part, why in self.not_run.items()]:
            yield Heading("Not run")
            yield from as_notes(omissions)
        if (cited := citation(origin)) or origin.licence:
            yield Heading("Licence and citation")
        if origin.licence:
            yield Paragraph(f"Licence: {origin.licence}.")
        if cited:
            yield Command(cited)
        yield Heading("How this was made")
        yield from as_notes(origin_notes(origin))
        for file in self.files:
            yield Paragraph(f"{file.name}: {file.size:,} bytes, SHA-256 {file.sha256}", "note")
        if not self._may_name_nodes:
            yield Paragraph(
                "Node ids and the folders of the input files are left out; --show-ids adds them.",
                "note",
            )
        made = "This command makes its page:" if self.command else "It read objects in Python."
        yield Paragraph(f"Made by graphaudit {__version__}. {made}")
        if self.command:
            yield Command(self.command)
