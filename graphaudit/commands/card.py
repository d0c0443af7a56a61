"""Writing the YAML card of `--write-card`, which states every choice that inference made."""

import os
from pathlib import Path

import yaml

from graphaudit.errors import UsageError
from graphaudit.model.graph import Origin
from graphaudit.readers.files import URI
from graphaudit.sources.cards import ROLES


def card_text(origin: Origin, folder: Path) -> str:
    """Return the YAML for a Card's origin, with paths relative to its `folder`."""
    if origin.no_card:
        raise UsageError(
            f"No card is written for {origin.name}, since {origin.no_card}.",
            "give your own files or folder as the source",
        )
    files = {role: _relative(name, folder) for role in ROLES if (name := origin.files.get(role))}
    relations = {
        name: {**keys, "edges": _relative(keys["edges"], folder)}
        for name, keys in origin.relations.items()
    }
    entry = {"name": origin.name, "files": files, **origin.options}
    entry |= {"relations": relations} if relations else {}
    return yaml.safe_dump(entry, sort_keys=False, allow_unicode=True)


def _relative(name: str, folder: Path) -> str:
    if URI.match(name):
        return name
    path = Path(name).expanduser()
    return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
