"""A dataset's citation, and adding to a user's BibTeX file."""

import re
from pathlib import Path

from graphaudit import storage
from graphaudit.errors import UsageError
from graphaudit.model.graph import Origin
from graphaudit.sources import registry


def add_entries(path: Path, keys: list[str]) -> None:
    if path.suffix.lower() != ".bib":
        raise UsageError(f"{path} is no BibTeX file.", "end its name in .bib")
    with storage.replacing(path) as temporary:
        kept = path.read_bytes() if path.is_file() else b""
        known = {
            key.decode("latin-1").lower() for key in re.findall(rb"@\w+\s*[{(]\s*([^,\s]+)", kept)
        }
        new = [
            registry.entry(key).encode() for key in dict.fromkeys(keys) if key.lower() not in known
        ]
        temporary.write_bytes(b"\n".join(filter(None, [kept, *new])))


def citation(origin: Origin) -> str:
    return origin.citation or "\n".join(map(registry.entry, origin.cite))
