"""A folder's files as tables: those that share a pattern of names are parts of one."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import PurePosixPath

from graphaudit.errors import InputError
from graphaudit.infer.inputs import table_place
from graphaudit.readers.files import File, Folder
from graphaudit.readers.locating import unzipped

Groups = dict[str, File | Folder]  # by path in the folder; for parts, a subfolder's or a glob

_NOT_DATA = (
    *(".md", ".rst", ".pdf", ".html", ".png", ".jpg", ".svg", ".py", ".r", ".ipynb", ".sh"),
    *(".crc", ".log", ".toml", ".yaml", ".yml", ".bib", ".tex", ".docx", ".cfg", ".ini"),
)
_PROSE = ("readme", "license", "licence", "notice", "citation", "changelog")
# Counters, hashes, hive values, and the letters that `split` appends.
_VARYING = re.compile(
    r"(?<==)[^/]*|(?=[a-f-]*\d)[0-9a-f-]{8,}|\d+|(?<=\bx)[a-z]{2}\b|(?<=part[._-])[a-z]{2}\b"
)


def is_data(file: File) -> bool:
    if file.table is not None:  # a database holds no prose, even in a table named citation
        return True
    return file.size > 0 and file.suffix not in _NOT_DATA and file.stem not in _PROSE


def all_parts(folder: Folder) -> Folder:
    return Folder(folder.name, {path: file for path, file in folder.files.items() if is_data(file)})


def groups_of(folder: Folder) -> Groups:
    patterns: dict[str, dict[str, File]] = {}
    for path, file in folder.files.items():
        if file.table is not None:  # a table of a database is never a part of another
            patterns[f"table {path}"] = {path: file}
        elif is_data(file):
            plain = path.lower().removesuffix(file.compression or "")
            pattern = _VARYING.sub("#", plain) if table_place(file) else path
            patterns.setdefault(pattern, {})[path] = file
    found: Groups = {}
    for files in patterns.values():
        path, file = next(iter(files.items()))
        if len(files) == 1 and ("=" not in path or file.table is not None):
            found[path] = file
            with suppress(InputError):  # a damaged archive matters only if it is chosen
                found[path] = unzipped(file) if file.suffix == ".zip" else file
        else:
            path = glob_of(list(files), folder)
            found[path] = Folder(f"{folder.name.rstrip('/')}/{path}".rstrip("/"), files)
    return found


def glob_of(paths: list[str], folder: Folder) -> str:
    """A subfolder or a glob that stands for these files of a folder."""
    parent = "/".join(_common([PurePosixPath(path).parts[:-1] for path in paths]))
    parent = parent.partition("=")[0].rpartition("/")[0] if "=" in parent else parent
    prefix = f"{parent}/" if parent else ""
    inside = [path for path in all_parts(folder).files if path.startswith(prefix)]
    if len(inside) == len(paths):
        return parent
    start = "".join(_common(paths)).rstrip("0123456789")
    end = "".join(_common([path[len(start) :][::-1] for path in paths]))[::-1].lstrip("0123456789")
    depth = max(path[len(start) : len(path) - len(end)].count("/") for path in paths)
    glob = start + "/".join(["*"] * (depth + 1)) + end
    narrower = glob.replace("*", "[0-9]*", 1)
    is_wide = sum(fnmatchcase(path, glob) for path in folder.files) > len(paths)
    return narrower if is_wide and all(fnmatchcase(path, narrower) for path in paths) else glob


def _common(rows: Sequence[Sequence[str]]) -> list[str]:
    """What they all begin with."""
    columns = zip(*rows, strict=False)
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
