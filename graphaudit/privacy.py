"""Keep node ids and the user's folders out of documents that are made to be shared.

A sentence that quotes an id or a cell is a `Private` string, which also holds a redacted version
to publish in its place. A path is published without the folders that lead to it.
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
    """Return the redacted version of a `Private` string, and any other string unchanged."""
    return text.public if isinstance(text, Private) else text


def with_cause(sentence: str, error: GraphAuditError) -> Private:
    """Append an error's message to a sentence, as private: it may quote a cell, path or URL."""
    return Private(f"{sentence} {error.message}", sentence)


def public_path(path: str) -> str:
    """Return the last part of a path or URL. A path below the working directory stays whole."""
    return _split_folders(path)[1]


def _split_folders(path: str) -> tuple[str, str]:
    """Split a path into the folders to hide and the name to publish.

    The name of a glob includes the folder in which the pattern starts.
    """
    if is_url := bool(_URL.match(path)):
        path = path.partition("?")[0]
    trimmed = path.rstrip("/" + os.sep)
    parts = _SEPARATORS.split(trimmed)
    if not (is_url or os.path.isabs(path) or path.startswith("~") or ".." in parts):  # noqa: PTH117
        return "", path
    if is_url and len(parts) == 3:  # only a host, perhaps with a password before it
        return path, ""
    glob_positions = [index for index, part in enumerate(parts) if "*" in part]
    first_kept = max(glob_positions[0] - 1, 1) if glob_positions else len(parts) - 1
    folders = path[: sum(len(part) + 1 for part in parts[:first_kept])]
    return folders, trimmed[len(folders) :]


def make_redactor(paths: Iterable[str]) -> Callable[[str], str]:
    """Return a function that redacts a text's private parts and the folders of these paths."""
    folders, queries = set[str](), set[str]()
    for path in paths:
        folders |= {_split_folders(path)[0], _split_folders(os.path.expanduser(path))[0]}  # noqa: PTH111
        if _URL.match(path) and "?" in path:
            queries.add(path[path.index("?") :])  # a signed URL has its secret here
    longest_first = sorted(folders - {"", "/"}, key=len, reverse=True)
    patterns = [rf"(?<![\w./-]){re.escape(folder)}" for folder in longest_first]
    patterns += map(re.escape, queries)
    if not patterns:
        return public_text
    pattern = re.compile("|".join(patterns))
    return lambda text: pattern.sub("", public_text(text))
