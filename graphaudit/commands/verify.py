"""The `--verify` option of `table` and `directed`: computed values against published ones."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Unpack

from graphaudit.commands.directed import score_direction
from graphaudit.commands.request import LabelsLike, Sources, available_offline, public, run_each
from graphaudit.commands.result import SCHEMA, Failures, Report
from graphaudit.commands.sections import failure_notes
from graphaudit.commands.stats import NEEDS, NEEDS_FILL, Stats, compute_stats, measure_graph
from graphaudit.measures.catalogue import SIZES
from graphaudit.model.graph import Origin
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline
from graphaudit.render.document import (
    Block,
    Cell,
    Document,
    Heading,
    Paragraph,
    TableBlock,
    format_cell,
)
from graphaudit.sources import registry
from graphaudit.sources.source import Source

_Compared = tuple[str, list["Comparison"]]  # a graph's name and its cells


@public
def verify(
    sources: Sources | None = None,
    labels: LabelsLike | None = None,
    *,
    suite: str | None = None,
    **options: Unpack[Options],
) -> Verification:
    """Recompute published statistics, each under its own paper's conventions.

    Args:
        sources: A list of sources, or a dict of them by name.
        labels: A path or an object, for each source.
        suite: The name of a set of benchmarks to add.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.verify("cora").passed
    True
    """
    pipeline = Pipeline(labels, options)
    papers = {key: paper for key, paper in registry.papers().items() if not paper.directed}

    def by_paper(name: str, origin: Origin, measure: Callable[..., Stats]) -> _Compared:
        """Measure the graph under the conventions of each paper that reports it."""
        cells = []
        for key, published in origin.published.items():
            if key in papers:
                result = measure(isolated_score_zero=papers[key].isolated_score_zero)
                cells += _compare(name, key, result.figures, published)
        return name, cells

    def compare(source: Source) -> _Compared:
        if source.published_fill is not None:
            graph = pipeline.graph(source, NEEDS_FILL)
            return by_paper(source.name, graph.origin, partial(measure_graph, graph, fill=True))
        with pipeline.engine(source, NEEDS) as engine:
            return by_paper(source.name, engine.profile.origin, partial(compute_stats, engine))

    if sources is None and suite is None:
        sources = available_offline(
            name for name in registry.names() if papers.keys() & registry.card(name).published
        )
    return _verification(*run_each(pipeline, sources, suite, compare))


@public
def verify_directed(
    sources: Sources | None = None,
    labels: LabelsLike | None = None,
    *,
    suite: str | None = None,
    **options: Unpack[Options],
) -> Verification:
    """Recompute the scores of `directed`, and compare them with the published ones.

    Those are from Rossi's talk "A Tale of Edge Directionality in Graph Neural Networks" (2023).

    Args:
        sources: A list of sources, or a dict of them by name.
        labels: A path or an object, for each source.
        suite: The name of a set of benchmarks to add.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.verify_directed("cora").unpublished
    ('cora',)
    """
    pipeline = Pipeline(labels, options)
    papers = [key for key, paper in registry.papers().items() if paper.directed]

    def compare(source: Source) -> _Compared:
        result = score_direction(pipeline, source, 2)
        scores, cells = result.published, []
        computed = {
            **scores.operators,
            "h_eff_undirected": scores.h_eff_undirected,
            "h_eff_directed": scores.h_eff_directed,
        }
        for key in papers:
            cells += _compare(source.name, key, computed, result.origin.published.get(key, {}))
        return source.name, cells

    if sources is None and suite is None:
        sources = available_offline(registry.suite("directed"))
    return _verification(*run_each(pipeline, sources, suite, compare))


def _compare(
    name: str, paper: str, computed: Mapping[str, float | None], published: Mapping[str, float]
) -> list[Comparison]:
    """Compare each published value with the computed one, which must round to it."""
    tolerance = 0.5 * 10 ** -registry.papers()[paper].digits + 1e-12
    return [
        Comparison(
            name=name,
            paper=paper,
            key=key,
            computed=(value := computed.get(key)),
            published=int(printed) if key in SIZES else printed,
            matches=value is not None and abs(value - printed) <= tolerance,
        )
        for key, printed in published.items()
    ]


def _verification(graphs: list[_Compared], failures: Failures) -> Verification:
    return Verification(
        cells=[cell for _, cells in graphs for cell in cells],
        unpublished=tuple(name for name, cells in graphs if not cells),
        failures=failures,
    )


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One cell of a paper's table, with the value computed for it."""

    name: str
    paper: str
    key: str
    computed: float | None
    published: float
    matches: bool


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Verification(Report):
    """The comparisons for several graphs. It is true if there are some and all match."""

    cells: Sequence[Comparison]
    unpublished: tuple[str, ...] = ()  # graphs with nothing to compare
    failures: Failures = ()

    @property
    def passed(self) -> bool:
        return bool(self.cells) and all(cell.matches for cell in self.cells) and not self.failures

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "passed": self.passed,
            "cells": list(map(asdict, self.cells)),
            "unpublished": list(self.unpublished),
        }

    def records(self) -> TableBlock:
        rows: list[list[Cell]] = [
            [c.name, c.paper, c.key, c.computed, c.published, str(c.matches).lower()]
            for c in self.cells
        ]
        return TableBlock(["name", "paper", "key", "computed", "published", "matches"], rows)

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        blocks: list[Block] = []
        for key, paper in registry.papers().items():
            if not (cells := [cell for cell in self.cells if cell.paper == key]):
                continue
            keys, rows = list(dict.fromkeys(cell.key for cell in cells)), []
            for name in dict.fromkeys(cell.name for cell in cells):
                by_key = {cell.key: cell for cell in cells if cell.name == name}
                computed = {
                    k: format_cell(c.computed, paper.digits) + ("" if c.matches else "!")
                    for k, c in by_key.items()
                }
                printed = {k: format_cell(c.published, paper.digits) for k, c in by_key.items()}
                rows += [[name, *map(computed.get, keys)], ["  published", *map(printed.get, keys)]]
            matching = sum(cell.matches for cell in cells)
            verdict, tone = f"{matching} of {len(cells)} cells match", "good"
            if matching < len(cells):
                verdict, tone = f"{verdict}; ! marks the others", "error"
            table = TableBlock(["name", *keys], rows)
            blocks += [Heading(paper.title), table, Paragraph(f"{verdict}.", tone)]
        if self.unpublished:
            blocks.append(
                Paragraph(f"No published values for {', '.join(self.unpublished)}.", "note")
            )
        if pictures:
            blocks += failure_notes(self.failures)
        return Document("", blocks, digits)
