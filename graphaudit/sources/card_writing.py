"""Writing a Card as YAML, for `--write-card` and for the copy that `fix` makes."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from graphaudit.errors import UsageError
from graphaudit.model.graph import Origin
from graphaudit.readers.files import URI
from graphaudit.sources.cards import ROLES

_METADATA = ("description", "licence", "citation", "cite")


def card_text(origin: Origin, folder: Path) -> str:
    """Return the YAML for a Card's origin, with paths relative to its `folder`."""
    if origin.no_card:
        raise UsageError(
            f"No card is written for {origin.name}, since {origin.no_card}.",
            "give your own files or folder as the source",
        )
    files = {role: _relative(name, folder) for role in ROLES if (name := origin.files.get(role))}
    relations = {
        name: _stated({**keys, "edges": _relative(keys["edges"], folder)})
        for name, keys in origin.relations.items()
    }
    entry = {"name": origin.name, "files": files, **origin.options, "relations": relations}
    entry |= {key: getattr(origin, key) for key in _METADATA}
    return yaml.safe_dump(_stated(entry), sort_keys=False, allow_unicode=True)


def _stated(keys: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys that have a value."""
    return {key: value for key, value in keys.items() if value not in (None, "", (), [], {})}


def _relative(name: str, folder: Path) -> str:
    if URI.match(name):
        return name
    path = Path(name).expanduser()
    return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
