"""Sending a report where the user asked."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click.exceptions import Exit

from graphaudit import storage
from graphaudit.cli.console import print_error, say
from graphaudit.cli.stdout import use_utf8
from graphaudit.errors import UsageError

if TYPE_CHECKING:
    from graphaudit.commands.result import Failures, Report


class Output:
    """Checked before the work starts, so that a slip in an option wastes no long run."""

    def __init__(
        self,
        *,
        output: Path | None = None,
        format: str | None = None,
        digits: int | None = None,
        figures: Path | None = None,
        caption: str | None = None,
        bib: Path | None = None,
        show_ids: bool | None = None,
        formats: tuple[str, ...] | None = None,
    ) -> None:
        from graphaudit.commands.result import FORMATS, check_caption, choose_format

        self._path = None if output == Path("-") else output
        self.format = choose_format(format, self._path, formats or FORMATS)
        check_caption(self.format, caption)
        self._caption, self._bib = caption, bib
        self._show_ids = bool(show_ids)
        self._digits, self.figures = digits, figures
        if bib and (bib.suffix.lower() != ".bib" or bib == self._path):
            raise UsageError(f"{bib} cannot be the BibTeX file.", "give it its own name, with .bib")
        if self._path and self._path.is_dir():
            raise UsageError(f"{self._path} is a folder.", "give -o a file name")
        if self.figures:
            from graphaudit.render.figures import require_matplotlib

            require_matplotlib()

    @classmethod
    def taken_from(cls, given: dict[str, Any], *, formats: tuple[str, ...] | None = None) -> Output:
        """Remove the output options from a command's, which leaves those of its function."""
        keys = ("output", "format", "digits", "figures", "caption", "bib", "show_ids")
        return cls(**{key: given.pop(key, None) for key in keys}, formats=formats)

    @property
    def is_for_ci(self) -> bool:
        return self.format in ("junit", "github")

    def send(self, report: Report) -> None:
        style: dict[str, Any] = {
            "digits": self._digits,
            "caption": self._caption,
            "show_ids": self._show_ids,
        }
        if self._path:
            report.save(self._path, self.format, **style)
            say(f"Wrote {self._path}.")
        elif self.format == "text" and sys.stdout.isatty():
            self._paint(report)
        else:
            text = report.render(self.format, **style)
            print_result(text, for_programs=self.format != "text")
        if self._bib:
            report.save_bib(self._bib)
            say(f"Wrote {self._bib}.")
        if self.figures:
            say(f"Wrote {len(report.save_figures(self.figures))} figure files to {self.figures}.")

    def _paint(self, report: Report) -> None:
        from rich.console import Console
        from rich.text import Text

        from graphaudit.render.terminal import lines

        document = report.shown(self._digits)
        found = [
            Text.assemble(*line) for line in lines(document, shutil.get_terminal_size().columns)
        ]
        Console(soft_wrap=True).print(Text("\n").join(found))

    def finish(
        self, report: Report, failures: Failures = (), *, has_rows: bool = True, passed: bool = True
    ) -> None:
        """Write what could be done, name what could not, and exit as the two deserve."""
        if has_rows or not failures:
            self.send(report)
        for name, error in failures:
            print_error(error, name)
        if failures:
            raise Exit(2)
        if not passed:
            raise Exit(1)


def print_result(text: str, path: Path | None = None, *, for_programs: bool = False) -> None:
    if path and path != Path("-"):
        storage.write_text(path, text)
        return
    if for_programs:
        use_utf8()
    print(text, end="", flush=True)
