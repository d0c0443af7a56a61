"""The names of the output formats, and the choice of one from `--format` or a file's suffix."""

from pathlib import Path

from graphaudit.errors import UsageError, quoted

FORMATS = ("text", "csv", "json", "markdown", "latex", "html")
CI_FORMATS = ("junit", "github")
CHECK_FORMATS = (*FORMATS, *CI_FORMATS)
_BY_SUFFIX = {"txt": "text", "md": "markdown", "tex": "latex", "htm": "html", "xml": "junit"}


def choose_format(requested: str | None, path: Path | None, allowed: tuple[str, ...]) -> str:
    """Return the requested format, or else the one that the file's suffix names, or else text."""
    name = requested or (path.suffix[1:] if path else "") or "text"
    format = _BY_SUFFIX.get(name.lower(), name.lower())
    if format not in allowed:
        raise UsageError(
            f"{quoted(name)} is not a format of this report.",
            f"give --format one of {', '.join(allowed)}",
        )
    return format


def check_caption(format: str, caption: str | None) -> None:
    """Raise a UsageError if a caption is given for any format but LaTeX."""
    if caption is not None and format != "latex":
        raise UsageError("--caption is for LaTeX.", "give --format latex, or -o table.tex")
