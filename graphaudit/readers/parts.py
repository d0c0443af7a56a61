"""Group a folder's files into tables. Files whose names share a pattern are parts of one."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import PurePosixPath

from graphaudit.errors import InputError
from graphaudit.readers.files import File, Folder
from graphaudit.readers.inputs import holds_table
from graphaudit.readers.locating import locate, open_container

_IGNORED_SUFFIXES = (
    *(".md", ".rst", ".pdf", ".html", ".png", ".jpg", ".svg", ".py", ".r", ".ipynb", ".sh"),
    *(".crc", ".log", ".toml", ".yaml", ".yml", ".bib", ".tex", ".docx", ".cfg", ".ini"),
)
_IGNORED_STEMS = ("license", "licence", "notice", "citation", "changelog")
# What varies among parts: counters, hashes, Hive's values, and the letters that `split` appends.
_VARYING = re.compile(
    r"(?<==)[^/]*|(?=[a-f-]*\d)[0-9a-f-]{8,}|\d+|(?<=\bx)[a-z]{2}\b|(?<=part[._-])[a-z]{2}\b"
)


def is_data(file: File) -> bool:
    """Return False for an empty file, a document, an image or a script."""
    if file.table is not None:  # a database holds no prose, even in a table named citation
        return True
    is_prose = file.stem in _IGNORED_STEMS or file.stem.startswith("readme")  # as in readme2014.txt
    return file.size > 0 and file.suffix not in _IGNORED_SUFFIXES and not is_prose


def all_parts(folder: Folder) -> Folder:
    """Return all the folder's data files as the parts of one table."""
    return Folder(folder.name, {path: file for path, file in folder.files.items() if is_data(file)})


def group_parts(folder: Folder) -> dict[str, File | Folder]:
    """Return the folder's tables by path. For several parts, that is a subfolder or a glob."""
    by_pattern: dict[str, dict[str, File]] = {}
    for path, file in folder.files.items():
        if file.table is not None:  # a table of a database is never a part of another
            by_pattern[f"table {path}"] = {path: file}
        elif is_data(file):
            uncompressed = path.lower().removesuffix(file.compression or "")
            pattern = _VARYING.sub("#", uncompressed) if holds_table(file) else path
            by_pattern.setdefault(pattern, {})[path] = file
    tables: dict[str, File | Folder] = {}
    for files in by_pattern.values():
        path, file = next(iter(files.items()))
        if len(files) == 1 and ("=" not in path or file.table is not None):
            tables[path] = file
            with suppress(InputError):  # a damaged archive matters only if it is chosen
                tables[path] = open_container(file) if file.is_archive else file
        else:
            path = common_glob(list(files), folder)
            tables[path] = Folder(f"{folder.name.rstrip('/')}/{path}".rstrip("/"), files)
    return tables


def common_glob(paths: list[str], folder: Folder) -> str:
    """Return a subfolder or a glob that stands for these files of a folder."""
    parent = "/".join(_common_prefix([PurePosixPath(path).parts[:-1] for path in paths]))
    parent = parent.partition("=")[0].rpartition("/")[0] if "=" in parent else parent
    prefix = f"{parent}/" if parent else ""
    if sum(path.startswith(prefix) for path in all_parts(folder).files) == len(paths):
        return parent
    start = "".join(_common_prefix(paths)).rstrip("0123456789")
    reversed_tails = [path[len(start) :][::-1] for path in paths]
    end = "".join(_common_prefix(reversed_tails))[::-1].lstrip("0123456789")
    depth = max(path[len(start) : len(path) - len(end)].count("/") for path in paths)
    glob = start + "/".join(["*"] * (depth + 1)) + end
    narrower = glob.replace("*", "[0-9]*", 1)
    is_wide = sum(fnmatchcase(path, glob) for path in folder.files) > len(paths)
    return narrower if is_wide and all(fnmatchcase(path, narrower) for path in paths) else glob


def is_exact_glob(source: object) -> bool:
    """Return False for parts whose name from `common_glob` would find other files too, or none."""
    if not isinstance(source, Folder) or "*" not in source.name:
        return True
    try:
        matches = locate(source.name)
    except InputError:
        return False
    return isinstance(matches, Folder) and len(matches.files) == len(source.files)


def _common_prefix(sequences: Sequence[Sequence[str]]) -> list[str]:
    columns = zip(*sequences, strict=False)
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
