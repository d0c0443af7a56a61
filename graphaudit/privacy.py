"""Keeping node ids and the user's folders out of documents that are made to be shared.

A sentence that quotes an id or a cell is written as `Private`, together with the sentence that may
be published in its place. A path is published without the folders that lead to it.
"""

import os
import re
from collections.abc import Callable, Iterable

from graphaudit.errors import GraphAuditError

_URL = re.compile(r"[a-z][a-z0-9+]+://")
_SEPARATORS = re.compile(f"[/{re.escape(os.sep)}]")


class Private(str):
    """Text that quotes the user's data. `public` says the same without quoting it.

    Adding text with `+` keeps both versions. Formatting it into another string does not.
    """

    public: str

    def __new__(cls, text: str, public: str = "") -> "Private":
        private = super().__new__(cls, text)
        private.public = public
        return private

    def __add__(self, other: str) -> "Private":
        return Private(str(self) + str(other), self.public + public_text(other))

    def __radd__(self, other: str) -> "Private":
        return Private(str(other) + str(self), public_text(other) + self.public)


def public_text(text: str) -> str:
    return text.public if isinstance(text, Private) else text


def with_cause(sentence: str, error: GraphAuditError) -> Private:
    """A sentence followed by an error's message, which may quote any cell, path or URL."""
    return Private(f"{sentence} {error.message}", sentence)


def public_path(path: str) -> str:
    """The last part of a path or URL. A relative path below the working directory stays whole."""
    return _split(path)[1]


def _split(path: str) -> tuple[str, str]:
    """The folders that lead to a file, and its name. A glob keeps the folder that it starts in."""
    if is_url := bool(_URL.match(path)):
        path = path.partition("?")[0]
    trimmed = path.rstrip("/" + os.sep)
    parts = _SEPARATORS.split(trimmed)
    if not (is_url or os.path.isabs(path) or path.startswith("~") or ".." in parts):  # noqa: PTH117
        return "", path
    if is_url and len(parts) == 3:  # only a host, perhaps with a password before it
        return path, ""
    patterns = [index for index, part in enumerate(parts) if "*" in part]
    kept = max(patterns[0] - 1, 1) if patterns else len(parts) - 1
    folders = path[: sum(len(part) + 1 for part in parts[:kept])]
    return folders, trimmed[len(folders) :]


def publisher(paths: Iterable[str]) -> Callable[[str], str]:
    """A function that gives a text's public version, with these inputs named without folders."""
    folders, queries = set[str](), set[str]()
    for path in paths:
        folders |= {_split(path)[0], _split(os.path.expanduser(path))[0]}  # noqa: PTH111
        if _URL.match(path) and "?" in path:
            queries.add(path[path.index("?") :])  # a signed URL has its secret here
    longest_first = sorted(folders - {"", "/"}, key=len, reverse=True)
    hidden = [rf"(?<![\w./-]){re.escape(folder)}" for folder in longest_first]
    hidden += map(re.escape, queries)
    if not hidden:
        return public_text
    pattern = re.compile("|".join(hidden))
    return lambda text: pattern.sub("", public_text(text))
