"""The base classes of all results, which convert, render and save them."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from msgspec import structs

from graphaudit import privacy, storage
from graphaudit.errors import GraphAuditError
from graphaudit.model.graph import Caveat, Origin
from graphaudit.render import terminal
from graphaudit.render.document import Document, Label, Paragraph, TableBlock
from graphaudit.render.formats import FORMATS, check_caption, choose_format

SCHEMA = 1  # the version of the JSON output
_SHARED_FORMATS = ("markdown", "latex", "html")

Failures = tuple[tuple[str, GraphAuditError], ...]  # each source that could not be read, and why


def is_benchmark(origin: Origin) -> bool:
    """Return whether all of the data is a public benchmark's, whose ids need no protection."""
    return origin.benchmark and not origin.has_user_inputs


class Report(ABC):
    """A command's result. A subclass gives its JSON, its flat table and its document."""

    lists_ids: ClassVar[bool] = False  # it names nodes in every format, since that is its purpose
    formats: ClassVar[tuple[str, ...]] = FORMATS
    digits: ClassVar[int] = 2
    cites: ClassVar[tuple[str, ...]] = ()  # cited if its table has none of the standard measures

    def __post_init__(self) -> None:
        """Remember the files that were read, so that the result is never saved over one."""
        object.__setattr__(self, "_read", storage.take_inputs())

    def _inputs(self) -> set[Path]:
        """Return the files that this result, or a row of it, was read from."""
        rows = vars(self).get("rows", ())
        return set().union(*(getattr(part, "_read", ()) for part in (self, *rows)))

    @abstractmethod
    def to_dict(self) -> Any:
        """Return what `--format json` prints."""

    @abstractmethod
    def records(self) -> TableBlock:
        """Return the result as one flat table, at full precision."""

    @abstractmethod
    def document(self, digits: int, *, pictures: bool = False) -> Document:
        """Return the report for people. `pictures` adds charts that a terminal cannot show."""

    def paper_table(self) -> tuple[TableBlock, list[str]]:
        """Return the table for a paper, and its footnotes."""
        return self.records(), []

    def for_display(self, digits: int | None, *, pictures: bool = False) -> Document:
        """Return the document, by default with enough digits to tell its values apart."""
        document = self._with_caveats_first(self.document(self._digits(digits), pictures=pictures))
        if digits is not None:
            return document
        blocks = [
            b.with_distinct_digits(document.digits) if isinstance(b, TableBlock) else b
            for b in document.blocks
        ]
        return structs.replace(document, blocks=blocks)

    def _with_caveats_first(self, document: Document) -> Document:
        """Move the warnings about unexamined input to the top, before any verdict."""
        origins = self._origins()
        caveats = [
            f"{origin.name}: {caveat}" if len(origins) > 1 else caveat
            for origin in origins
            for caveat in origin.caveats
        ]
        blocks = []
        for block in document.blocks:
            if not (isinstance(block, Paragraph) and isinstance(block.text, Caveat)):
                blocks.append(block)
            elif not origins:
                caveats.append(block.text)
        first = [Paragraph(caveat, "warning") for caveat in dict.fromkeys(caveats)]
        return structs.replace(document, blocks=[*first, *blocks])

    def render(
        self,
        format: str = "text",
        *,
        digits: int | None = None,
        caption: str | None = None,
        show_ids: bool = False,
    ) -> str:
        """Return the report as text in a format. A `caption` makes a LaTeX table a float.

        HTML, Markdown and LaTeX are made to be shared. Unless `show_ids` is set, they name files
        without their folders, and quote no node id or cell.
        """
        format = choose_format(format, None, self.formats)
        check_caption(format, caption)
        if format == "json":
            return json.dumps(self.to_dict(), indent=2, allow_nan=False) + "\n"
        if format == "csv":
            from graphaudit.render.spreadsheet import as_csv

            return as_csv(self.records())
        if format == "latex":
            return self._render_latex(digits, caption, show_ids=show_ids)
        if format == "markdown":
            from graphaudit.render.markdown import as_markdown

            return as_markdown(self._shared_document(digits, pictures=False, show_ids=show_ids))
        if format == "html":
            from graphaudit.render.html import as_page

            return as_page(self._shared_document(digits, pictures=True, show_ids=show_ids))
        return terminal.as_text(self.for_display(digits))

    def _render_latex(self, digits: int | None, caption: str | None, *, show_ids: bool) -> str:
        from graphaudit.render.latex import Caption, as_latex

        table, notes = self._shared_result(show_ids=show_ids).paper_table()
        table = table.with_distinct_digits(self.digits) if digits is None else table
        if not show_ids:
            notes = list(map(self._redactor(), notes))
        cited = None
        if caption is not None:
            cited = Caption(caption, self._measure_citations(), self._dataset_citations())
        return as_latex(table, self._digits(digits), notes, cited)

    def save(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        digits: int | None = None,
        caption: str | None = None,
        show_ids: bool = False,
    ) -> None:
        """Write the report atomically, by default in the format that the suffix names."""
        format = choose_format(format, Path(path), self.formats)
        with storage.protecting(self._inputs()):
            text = self.render(format, digits=digits, caption=caption, show_ids=show_ids)
            holds_data = self._names_nodes(format, show_ids=show_ids) and not self._is_benchmark()
            storage.write_text(Path(path), text, holds_data=holds_data)

    def _names_nodes(self, format: str, *, show_ids: bool) -> bool:
        """Return whether the report may quote node ids in this format."""
        return self.lists_ids or show_ids or format not in _SHARED_FORMATS

    def _is_benchmark(self) -> bool:
        origins = self._origins()
        return bool(origins) and all(map(is_benchmark, origins))

    def _without_ids(self) -> "Report":
        """Return the result without the examples that quote node ids or cells."""
        return self

    def _shared_result(self, *, show_ids: bool) -> "Report":
        return self if show_ids or self._is_benchmark() else self._without_ids()

    def _shared_document(self, digits: int | None, *, pictures: bool, show_ids: bool) -> Document:
        document = self._shared_result(show_ids=show_ids).for_display(digits, pictures=pictures)
        return document if show_ids else document.map_text(self._redactor())

    def _redactor(self) -> Callable[[str], str]:
        """Return a function that removes node ids and the inputs' folders from a sentence."""
        paths = [*map(str, self._inputs()), *(name for name, _ in vars(self).get("failures", ()))]
        for origin in self._origins():
            paths += [origin.path or "", *origin.files.values()]
            paths += [keys["edges"] for keys in origin.relations.values()]
        return privacy.make_redactor(paths)

    def _origins(self) -> list[Origin]:
        origins = (getattr(part, "origin", None) for part in (self, *vars(self).get("rows", ())))
        return [origin for origin in origins if origin]

    def _measure_citations(self) -> list[str]:
        from graphaudit.commands.bibliography import measure_sources

        return measure_sources(self.paper_table()[0]) or list(self.cites)

    def _dataset_citations(self) -> list[str]:
        return list(dict.fromkeys(key for origin in self._origins() for key in origin.cite))

    def save_bib(self, path: str | os.PathLike[str]) -> None:
        """Add the entries that a caption cites to a BibTeX file, keeping its other entries."""
        from graphaudit.commands.bibliography import add_entries

        with storage.protecting(self._inputs()):
            add_entries(Path(path), [*self._measure_citations(), *self._dataset_citations()])

    def save_figures(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write each chart as PDF and PNG, and return the paths. This needs matplotlib."""
        from graphaudit.render.figures import write_figures

        with storage.protecting(self._inputs()):
            return write_figures(self.document(self.digits, pictures=True), Path(folder))

    def to_arrow(self) -> Any:
        import pyarrow as pa

        table = self.records()
        rows = [[str(c) if isinstance(c, Label) else c for c in row] for row in table.rows]
        return pa.table(
            [[row[column] for row in rows] for column in range(len(table.header))],
            list(map(str, table.header)),
        )

    def to_pandas(self) -> Any:
        return self.to_arrow().to_pandas()

    def _digits(self, digits: int | None) -> int:
        return self.digits if digits is None else digits

    def _repr_html_(self) -> str:
        from graphaudit.render.html import as_fragment

        return as_fragment(self.for_display(None))

    def __repr__(self) -> str:
        return self.render().rstrip()


class NodeReport(Report):
    """A result that also has a table with rows for nodes."""

    @abstractmethod
    def per_node(self) -> Any:
        """Return an Arrow table with a row for each node."""

    def save_per_node(self, path: str | os.PathLike[str]) -> None:
        """Write `per_node()` as parquet, xlsx or CSV, by the suffix."""
        from graphaudit.render.table_files import write_table

        with storage.protecting(self._inputs()):
            write_table(self.per_node(), Path(path))


def plural(count: int, noun: str, several: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else several or noun + 's'}"


Row = TypeVar("Row", bound=Report)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ResultTable(Report, Generic[Row]):
    """The results of one command on several graphs, and the sources that failed."""

    rows: Sequence[Row]
    failures: Failures = ()

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def to_dict(self) -> list[dict[str, Any]]:
        return [row.to_dict() for row in self.rows]
