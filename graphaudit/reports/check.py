"""The results of `check`."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from graphaudit.model.findings import Finding
from graphaudit.model.graph import Origin
from graphaudit.render import ci
from graphaudit.render.document import Block, Document, Grid, Heading, Paragraph, as_notes
from graphaudit.render.text import inert, visible
from graphaudit.reports.base import (
    CHECK_FORMATS,
    SCHEMA,
    Failures,
    NodeReport,
    choose_format,
    plural,
)
from graphaudit.reports.parts import origin_notes
from graphaudit.reports.row_notes import row_records
from graphaudit.reports.several import Several


def _in_full(finding: Finding) -> list[str]:
    examples = [f"Examples: {', '.join(finding.examples)}."] if finding.examples else []
    last = f"Waived: {finding.waived}" if finding.waived else f"Remedy: {finding.remedy}."
    return [finding.message, *examples, last]


class _Gate(NodeReport):
    """What the result for one graph and that for several have in common."""

    formats: ClassVar[tuple[str, ...]] = CHECK_FORMATS

    @abstractmethod
    def _parts(self) -> tuple[Sequence["Check"], Failures]: ...

    @property
    def passed(self) -> bool:
        checks, failures = self._parts()
        return not failures and not any(c.fails(f) for c in checks for f in c.findings)

    def __bool__(self) -> bool:
        return self.passed

    def records(self) -> Grid:
        rows = [
            [c.name, f.rule, f.severity, f.message, " ".join(f.examples), f.remedy, f.waived or ""]
            for c in self._parts()[0]
            for f in c.findings
        ]
        return Grid(["name", "rule", "severity", "message", "examples", "remedy", "waived"], rows)

    def per_node(self) -> Any:
        """An Arrow table of every flagged node, with its rule and its group if it has one."""
        from graphaudit.reports.flagged import flagged_nodes

        return flagged_nodes((one.name, f) for one in self._parts()[0] for f in one.findings)

    def paper_table(self) -> tuple[Grid, list[str]]:
        table = self.records()
        return Grid(table.header[:3], [row[:3] for row in table.rows]), []

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        checks, failures = self._parts()
        blocks: list[Block] = []
        for check in checks:
            blocks.append(Heading(check.headline))
            blocks += as_notes(origin_notes(check.origin))
            blocks += check.finding_blocks()
            blocks += as_notes(check.omissions())
        return Document(
            "", blocks + [Heading(f"{name}: could not be read") for name, _ in failures], digits
        )

    def render(self, format: str = "text", **options: Any) -> str:
        kind = choose_format(format, None, self.formats)
        if kind not in ("junit", "github"):
            return super().render(kind, **options)
        checks, failures = self._parts()
        cases = [case for check in checks for case in check.cases()]
        cases += [
            ci.Case(graph=name, path=None, rule="read", outcome="unreadable", message=error.message)
            for name, error in failures
        ]
        if kind == "junit":
            return ci.as_junit(cases)
        lines = (
            line
            for check in checks
            for line in (*check.origin.caveats, check.headline, *check.omissions())
        )
        return ci.as_annotations(cases) + "".join(f"{inert(visible(line))}\n" for line in lines)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Check(_Gate):
    """One graph's findings. `passed` is the gate."""

    name: str
    rules: tuple[str, ...]  # every rule, whether or not it found anything
    findings: tuple[Finding, ...]
    not_run: Mapping[str, str]  # why a rule had nothing to look at
    strict: bool
    figures: Mapping[str, float | None]
    relations: Mapping[str, Mapping[str, float | None]]  # the figures of each
    fingerprints: Mapping[str, str]  # of labels and splits, where a baseline is named
    origin: Origin

    def _parts(self) -> tuple[Sequence["Check"], Failures]:
        return [self], ()

    def fails(self, finding: Finding) -> bool:
        return not finding.waived and (self.strict or finding.severity == "error")

    @property
    def headline(self) -> str:
        levels = ["waived" if finding.waived else finding.severity for finding in self.findings]
        counts = [plural(levels.count(level), level) for level in ("error", "warning")]
        if "waived" in levels:
            counts.append(f"{levels.count('waived')} waived")
        outcome = "passed" if self.passed else "failed"
        if self.strict:
            outcome += " under --strict"
        return f"{self.origin.subject}: {outcome} ({', '.join(counts)})"

    def finding_blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for finding in self.findings:
            message, *rest = _in_full(finding)
            level = "waived" if finding.waived else finding.severity
            tone = "" if finding.waived else finding.severity
            blocks.append(Paragraph(f"{level} {finding.rule}: {message}", tone))
            blocks += [Grid(["", "baseline", "now"], finding.changes)] if finding.changes else []
            blocks += as_notes(rest)
        return blocks

    def omissions(self) -> list[str]:
        rules: dict[str, list[str]] = {}
        for rule, reason in self.not_run.items():
            rules.setdefault(reason, []).append(rule)
        return [f"Not run, as {reason}: {', '.join(own)}." for reason, own in rules.items()]

    def cases(self) -> Iterator[ci.Case]:
        for rule in self.rules:
            found = [finding for finding in self.findings if finding.rule == rule]
            outcome = "passed"
            if found and found[0].waived:
                outcome = "waived"
            elif found:
                outcome = "failed" if self.fails(found[0]) else "warned"
            message = " ".join(text for finding in found for text in _in_full(finding))
            if rule in self.not_run:
                outcome, message = "not run", f"Not run, as {self.not_run[rule]}."
            yield ci.Case(
                graph=self.name, path=self.origin.path, rule=rule, outcome=outcome, message=message
            )

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "name": self.name,
            "passed": self.passed,
            "findings": [finding.to_dict() for finding in self.findings],
            "not_run": dict(self.not_run),
            "strict": self.strict,
            "figures": dict(self.figures),
            "input_rows": row_records(self.origin.row_accounts),
            "notes": list(self.origin.notes),
            **({"relations": dict(self.relations)} if len(self.relations) > 1 else {}),
        }


class CheckTable(_Gate, Several[Check]):
    """A sequence of `Check`. A source that could not be read does not pass."""

    def _parts(self) -> tuple[Sequence[Check], Failures]:
        return self.rows, self.failures

    def to_dict(self) -> list[dict[str, Any]]:
        unread = [
            {"schema": SCHEMA, "name": name, "passed": False, "findings": [], "error": why.message}
            for name, why in self.failures
        ]
        return super().to_dict() + unread
