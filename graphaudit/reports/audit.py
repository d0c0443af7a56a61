"""The result of `report`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from graphaudit.model.graph import Origin
from graphaudit.privacy import public_text
from graphaudit.render.document import (
    Answer,
    Block,
    Command,
    Document,
    Grid,
    Heading,
    Paragraph,
    Picture,
    as_notes,
)
from graphaudit.reports import answers
from graphaudit.reports.base import SCHEMA, Report, choose_format
from graphaudit.reports.bibliography import citation
from graphaudit.reports.check import Check
from graphaudit.reports.directed import Directed
from graphaudit.reports.direction import direction_statement
from graphaudit.reports.inventory import DataFile, without_folders
from graphaudit.reports.parts import origin_notes
from graphaudit.reports.relations import Relations
from graphaudit.reports.signal import Signal
from graphaudit.reports.stats import Stats, plane
from graphaudit.reports.suspects import Suspects
from graphaudit.version import __version__

_SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M", "100M<n<1B")
_HUB_LICENCE = (
    r"mit|apache-2\.0|cc0-1\.0|cc-by(-nc)?(-sa|-nd)?-[34]\.0|odc-by|odbl|bsd-[23]-clause"
    r"|[al]?gpl-[23]\.0"
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Audit(Report):
    """Every analysis that applies to a dataset. One that is None has its reason in `not_run`."""

    formats: ClassVar[tuple[str, ...]] = ("text", "json", "markdown", "html")

    name: str
    stats: Stats  # of the relation that tells most
    check: Check
    signal: Signal | None
    suspects: Suspects | None
    relations: Relations | None
    directed: Directed | None
    patterns: Sequence[Picture]
    not_run: Mapping[str, str]
    files: Sequence[DataFile]
    typed: answers.Typed
    public_typed: answers.Typed  # the same without ids and folders
    show_ids: bool  # in the page and the dataset card

    @property
    def answers(self) -> list[Answer]:
        can_probe = self.stats.full is not None and self.stats.classes > 1 and not self.relations
        return [
            answers.trust(self.check),
            answers.gain(self.check, self.signal, self.not_run.get("signal", "")),
            answers.next_step(self.check, self.signal, self.typed, can_probe=can_probe),
        ]

    @property
    def command(self) -> str | None:
        """It makes the page again."""
        source, config = self.typed.source, self.typed.config
        flag = " --show-ids" if self.show_ids else ""
        return source and f"graphaudit report {source}{config}{flag} -o report.html"

    def to_dict(self) -> dict[str, Any]:
        parts = ("stats", "check", "signal", "suspects", "relations", "directed")
        found = {key: getattr(self, key) for key in parts}
        return {
            "schema": SCHEMA,
            "name": self.name,
            "answers": [
                {"question": a.question, "answer": a.in_full, "commands": list(a.commands)}
                for a in self.answers
            ],
            **{key: None if part is None else part.to_dict() for key, part in found.items()},
            "not_run": dict(self.not_run),
            "files": [{"name": f.name, "bytes": f.size, "sha256": f.sha256} for f in self.files],
            "version": __version__,
            "command": self.command,
        }

    def records(self) -> Grid:
        return Grid(["question", "answer"], [[a.question, a.in_full] for a in self.answers])

    def render(self, format: str = "text", **options: Any) -> str:
        kind = choose_format(format, None, self.formats)
        if kind != "markdown":
            return super().render(kind, **options)
        from graphaudit.render.markdown import as_markdown

        digits, show_ids = options.get("digits"), options.get("show_ids", False)
        page = self._for_sharing(digits, pictures=True, show_ids=show_ids)
        return self._front_matter() + as_markdown(page)

    def _for_sharing(self, digits: int | None, *, pictures: bool, show_ids: bool) -> Document:
        if show_ids or self.show_ids:
            return replace(self, show_ids=True).shown(digits, pictures=pictures)
        return self._public_copy().shown(digits, pictures=pictures).reworded(self._publisher())

    def _public_copy(self) -> "Audit":
        """The audit without the folders of its files and, unless it is a benchmark's, node ids."""
        findings = self.check.findings
        if not self._may_name_nodes:
            findings = tuple(finding.without_ids() for finding in findings)
        return replace(
            self,
            check=replace(self.check, findings=findings),
            not_run={part: public_text(reason) for part, reason in self.not_run.items()},
            files=without_folders(self.files),
            typed=self.public_typed,
        )

    @property
    def _may_name_nodes(self) -> bool:
        origin = self.stats.origin
        return self.show_ids or (origin.benchmark and not origin.has_user_inputs)

    def _origins(self) -> list[Origin]:
        return [self.stats.origin]

    def _front_matter(self) -> str:
        import yaml

        keys: dict[str, Any] = {"pretty_name": self.name}
        if licence := self.stats.origin.licence:
            known = re.fullmatch(_HUB_LICENCE, licence.lower().replace(" ", "-"))
            keys["license"] = known[0] if known else "other"
            if not known:  # the Hub takes only lower-case letters, digits, dots and hyphens
                words = re.findall(r"[a-z0-9]+(?:\.[a-z0-9]+)*", licence.lower())
                keys["license_name"] = "-".join(words) or "custom"
        size = _SIZES[min(max(len(str(self.stats.nodes)) - 3, 0), len(_SIZES) - 1)]
        keys |= {"task_categories": ["graph-ml"], "size_categories": [size]}
        return f"---\n{yaml.safe_dump(keys, sort_keys=False, width=10**6)}---\n\n"

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        """Without pictures, only the first screen."""
        title, origin = self.stats.title, self.stats.origin
        about = [" ".join(origin.description.split())] if origin.description else []
        if self.relations:
            about.append(f"The counts are those of the relation {origin.relation}.")
        blocks = as_notes(about)
        blocks += self.answers
        if not pictures:
            blocks.append(Paragraph("-o report.html writes the whole report.", "note"))
            return Document(title, blocks, digits)
        tables = [block for block in self.stats.tables(digits) if not isinstance(block, Picture)]
        said_last = as_notes(origin_notes(origin))
        rest = [*self._findings(), *self._analyses(), *tables]
        blocks += [block for block in rest if block not in said_last]
        return Document(title, [*blocks, *self._record()], digits)

    def _findings(self) -> Iterator[Block]:
        yield Heading("Findings")
        if not self.check.findings:
            yield Paragraph("No rule that was run found anything.")
        yield from self.check.finding_blocks()

    def _analyses(self) -> Iterator[Block]:
        if self.signal is not None:
            yield Heading("What a model gains from the graph")
            yield from self.signal.details()
        yield Heading("Who links to whom")
        where = [f"In {self.stats.origin.relation}:"] if self.relations else []
        yield Paragraph(" ".join(where + self.stats.reading))
        if (among := plane([self.stats], self.stats.landmarks)).points[0].measured:
            yield among
        yield from self.patterns
        if self.relations is not None:
            yield from (Heading("Relations"), Paragraph(self.relations.conclusion))
            yield from self.relations.blocks(pictures=True)
        if direction := direction_statement(self.signal, self.directed):
            yield from (Heading("Direction"), Paragraph(direction))
        if self.stats.periods is not None:
            yield from self.stats.periods.blocks(pictures=True)
        if self.suspects is not None:
            yield Heading("Suspect labels")
            yield from self._suspect_blocks(self.suspects)

    def _suspect_blocks(self, suspects: Suspects) -> list[Block]:
        command = f"graphaudit suspects {self.typed.source or 'SOURCE'} -o suspects.csv"
        if self._may_name_nodes or not len(suspects):
            return suspects.blocks(10, command)
        note = Paragraph("This command lists them, with their ids and labels:", "note")
        return [Paragraph(suspects.summary), note, Command(command)]

    def _record(self) -> Iterator[Block]:
        origin = self.stats.origin
        not_run = [f"{part}: {why}." for part, why in self.not_run.items()]
        if omissions := not_run + self.check.omissions():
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
