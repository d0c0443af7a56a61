"""Write folders with a manifest of each file's hash.

Such a folder is replaced only if all its contents match the manifest, so nothing that a user
added or edited is ever lost.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphaudit import storage
from graphaudit.errors import UsageError, quoted

MANIFEST = ".graphaudit-manifest.json"  # readers skip names that start with a dot
_FOLDER_FINGERPRINT = "folder"


def sha256(path: Path) -> str:
    """Return the SHA-256 digest of a file, in hexadecimal."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _fingerprint(path: Path) -> str | None:
    """Return a path's manifest entry, or None for a link or device, which is never written."""
    if path.is_symlink():
        return None
    if not path.is_file():
        return _FOLDER_FINGERPRINT if path.is_dir() else None
    return sha256(path)


def _contents(folder: Path) -> Iterator[tuple[str, Path]]:
    """Yield the relative name and path of everything but the manifest, parents first."""
    for path in folder.rglob("*"):
        if path != folder / MANIFEST:
            yield path.relative_to(folder).as_posix(), path


def _read_manifest(folder: Path) -> dict[str, str]:
    """Return the recorded fingerprints by relative name, or none if there is no manifest."""
    if not (folder / MANIFEST).exists():
        return {}
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes())["sha256"])
    except (ValueError, KeyError, TypeError):
        raise _in_use_error(folder, f"{MANIFEST} is damaged") from None


def _in_use_error(folder: Path, reason: str) -> UsageError:
    return UsageError(
        f"{folder} is in use: {reason}.", "give -o a new folder, or remove this one yourself"
    )


def check_replaceable(folder: Path) -> None:
    """Raise a UsageError if replacing the folder could lose anything."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise _in_use_error(folder, "it is not a folder")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise _in_use_error(folder, "it holds the working directory")
    if any(path.is_relative_to(folder.resolve()) for path in storage.inputs()):
        raise _in_use_error(folder, "it holds one of the input files")
    try:
        recorded = _read_manifest(folder)
        for name, path in _contents(folder):
            if name not in recorded:
                raise _in_use_error(
                    folder, f"there is no record that graphaudit wrote {quoted(name)}"
                )
            if _fingerprint(path) != recorded[name]:
                raise _in_use_error(folder, f"{quoted(name)} has changed since it was written")
    except OSError as error:
        raise _in_use_error(folder, f"it could not be read ({error.strerror})") from error


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that, with its manifest, becomes `folder` if the block succeeds."""
    check_replaceable(folder)
    with storage.replacing(folder, replace_folder=True, holds_data=True) as temporary:
        temporary.mkdir()
        yield temporary
        hashes = {name: _fingerprint(path) for name, path in sorted(_contents(temporary))}
        (temporary / MANIFEST).write_text(json.dumps({"sha256": hashes}, indent=2) + "\n")
        check_replaceable(folder)  # again, since a file may have been added while the block ran
