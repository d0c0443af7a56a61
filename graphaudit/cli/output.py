"""Write a command's result to stdout or to files, and exit with the matching code."""

from __future__ import annotations

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from graphaudit import storage
from graphaudit.cli.console import ExitCode, print_error, print_notice, use_utf8
from graphaudit.errors import UsageError
from graphaudit.render.formats import CI_FORMATS, FORMATS, check_caption, choose_format

if TYPE_CHECKING:
    from graphaudit.commands.result import Failures, NodeReport, Report

_STDOUT = Path("-")
_MAX_DIGITS = 17  # enough to tell any two float64 values apart


@dataclass(frozen=True, kw_only=True)
class Output:
    """The output options as they were given, and the methods that write a result with them."""

    formats: tuple[str, ...] = FORMATS  # those that the command offers
    format: str | None = None
    path: Path | None = None
    digits: int | None = None
    show_ids: bool = False
    caption: str | None = None
    bib: Path | None = None
    figures: Path | None = None

    @property
    def file(self) -> Path | None:
        """The file to write, or None for stdout."""
        return None if self.path == _STDOUT else self.path

    @property
    def chosen_format(self) -> str:
        """The format that `--format` or the file's suffix selects."""
        return choose_format(self.format, self.file, self.formats)

    @property
    def is_for_ci(self) -> bool:
        return self.chosen_format in CI_FORMATS

    def validate(self) -> None:
        """Refuse unusable options. Commands call this first, so that a typo wastes no long run."""
        check_caption(self.chosen_format, self.caption)
        if self.digits is not None and not 0 <= self.digits <= _MAX_DIGITS:
            raise UsageError(
                f"--digits cannot be {self.digits}.", f"give a whole number from 0 to {_MAX_DIGITS}"
            )
        if self.bib and (self.bib.suffix.lower() != ".bib" or self.bib == self.file):
            raise UsageError(
                f"{self.bib} cannot be the BibTeX file.", "give it its own name, ending in .bib"
            )
        if self.file and self.file.is_dir():
            raise UsageError(f"{self.file} is a folder.", "give -o a file name")
        if self.figures:
            from graphaudit.render.figures import require_matplotlib

            require_matplotlib()

    def write(self, report: Report) -> None:
        """Write the report, and its BibTeX entries and plots if they were asked for."""
        format, digits, caption = self.chosen_format, self.digits, self.caption
        if self.file:
            report.save(self.file, format, digits=digits, caption=caption, show_ids=self.show_ids)
            print_notice(f"Wrote {self.file}.")
        elif format == "text" and sys.stdout.isatty():
            _print_in_colour(report, digits)
        else:
            if format != "text":
                use_utf8()
            text = report.render(format, digits=digits, caption=caption, show_ids=self.show_ids)
            print(text, end="", flush=True)
        if self.bib:
            report.save_bib(self.bib)
            print_notice(f"Wrote {self.bib}.")
        if self.figures:
            paths = report.save_figures(self.figures)
            print_notice(f"Wrote {len(paths)} figure files to {self.figures}.")

    def write_text(self, text: str) -> None:
        """Write text that has only one format, such as BibTeX, in UTF-8."""
        if self.file:
            storage.write_text(self.file, text)
        else:
            use_utf8()
            print(text, end="", flush=True)

    def finish(
        self, report: Report, failures: Failures = (), *, has_rows: bool = True, passed: bool = True
    ) -> None:
        """Write the report, print an error for each source that failed, and set the exit code.

        A report without rows is not written if any source failed.
        """
        if has_rows or not failures:
            self.write(report)
        has_several_sources = has_rows or len(failures) > 1
        for source_name, error in failures:
            print_error(error, source_name if has_several_sources else None)
        if failures:
            raise typer.Exit(ExitCode.ERROR)
        if not passed:
            raise typer.Exit(ExitCode.CHECK_FAILED)


def _print_in_colour(report: Report, digits: int | None) -> None:
    """Print the report as styled text that fits the terminal's width."""
    from rich.console import Console
    from rich.text import Text

    from graphaudit.render.terminal import lines

    width = shutil.get_terminal_size().columns
    styled_lines = [Text.assemble(*line) for line in lines(report.for_display(digits), width)]
    Console(soft_wrap=True).print(Text("\n").join(styled_lines))


def validate_per_node_path(path: Path | None) -> None:
    """Refuse a `--per-node` file whose suffix names no table format."""
    if path:
        from graphaudit.render.table_files import check_table_path

        check_table_path(path)


def write_per_node(report: NodeReport, path: Path) -> None:
    """Write the `--per-node` table, which no later output of this run may then replace."""
    report.save_per_node(path)
    storage.protect(path)
    print_notice(f"Wrote {path}.")
