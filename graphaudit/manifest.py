"""Folders that graphaudit writes, with a record of each file's hash.

Such a folder is replaced only while the record vouches for everything in it, so nothing that a
user added or edited is ever lost.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphaudit import storage
from graphaudit.errors import UsageError, quoted

MANIFEST = ".graphaudit-manifest.json"  # readers pass over names that start with a dot
_FOLDER = "folder"


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _fingerprint(path: Path) -> str | None:
    """None for links and devices, which graphaudit never writes."""
    if path.is_symlink():
        return None
    if not path.is_file():
        return _FOLDER if path.is_dir() else None
    return sha256(path)


def _contents(folder: Path) -> Iterator[tuple[str, Path]]:
    """Everything but the manifest, by relative name. A folder comes before what it holds."""
    for path in folder.rglob("*"):
        if path != folder / MANIFEST:
            yield path.relative_to(folder).as_posix(), path


def _recorded(folder: Path) -> dict[str, str]:
    if not (folder / MANIFEST).exists():
        return {}
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes())["sha256"])
    except (ValueError, KeyError, TypeError):
        raise _in_use(folder, f"{MANIFEST} is damaged") from None


def _in_use(folder: Path, reason: str) -> UsageError:
    return UsageError(
        f"{folder} is in use: {reason}.", "give -o a new folder, or remove this one yourself"
    )


def check_replaceable(folder: Path) -> None:
    """Refuse a folder whose replacement could lose anything."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise _in_use(folder, "it is not a folder")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise _in_use(folder, "it holds the working directory")
    if any(path.is_relative_to(folder.resolve()) for path in storage.inputs()):
        raise _in_use(folder, "it holds one of the input files")
    try:
        recorded = _recorded(folder)
        for name, path in _contents(folder):
            if name not in recorded:
                raise _in_use(folder, f"there is no record that graphaudit wrote {quoted(name)}")
            if _fingerprint(path) != recorded[name]:
                raise _in_use(folder, f"{quoted(name)} has changed since it was written")
    except OSError as error:
        raise _in_use(folder, f"it could not be read ({error.strerror})") from error


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that, with its manifest, becomes `folder` if the block succeeds."""
    check_replaceable(folder)
    with storage.replacing(folder, even_folder=True, holds_data=True) as temporary:
        temporary.mkdir()
        yield temporary
        hashes = {name: _fingerprint(path) for name, path in sorted(_contents(temporary))}
        (temporary / MANIFEST).write_text(json.dumps({"sha256": hashes}, indent=2) + "\n")
        check_replaceable(folder)  # again, since a file may have been added while the block ran
