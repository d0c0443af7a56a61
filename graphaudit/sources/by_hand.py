"""Putting files that the user got by hand into the cache."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphaudit.errors import InputError
from graphaudit.readers.files import File, Folder, local, members
from graphaudit.readers.locating import locate
from graphaudit.sources.cards import Card, FileSpec
from graphaudit.sources.store import accept, beside, path_of, writing


@contextmanager
def taking(card: Card, source: str | os.PathLike[str]) -> Iterator[None]:
    """Copy a card's files into the cache. If the block fails, the earlier ones come back."""
    earlier = [path for spec in card.needed if (path := path_of(card, spec)).is_file()]
    try:
        _take(card, source)
        yield
    except BaseException:
        for path in earlier:
            if (replaced := beside(path, "earlier")).exists():
                replaced.replace(path)
            elif not path.exists():
                beside(path, "rejected").replace(path)
        raise
    for path in earlier:
        beside(path, "earlier").unlink(missing_ok=True)


def _take(card: Card, source: str | os.PathLike[str]) -> None:
    """`source` is a file, a folder or a zip archive."""
    given = Path(source).expanduser()
    place = local(given) if given.is_file() else locate(source)
    offered = list(place.files.values()) if isinstance(place, Folder) else [place]
    specs = list({spec.filename: spec for spec in card.files.values() if not spec.path}.values())

    def matches(files: list[File]) -> dict[FileSpec, File]:
        by_name = {Path(file.name).name.casefold(): file for file in files}
        spellings = ((s, name.casefold()) for s in specs for name in (*s.aliases, s.filename))
        return {spec: by_name[name] for spec, name in spellings if name in by_name}

    found = matches(offered)
    if not found and isinstance(place, File):
        found = matches(list(members(place).files.values())) if place.suffix == ".zip" else {}
        found = found or ({card.needed[0]: place} if len(card.needed) == 1 else {})
    if not found:
        raise InputError(
            f"{source} holds none of the files of {card.name}.",
            f"give a file, folder or zip archive with {', '.join(s.filename for s in specs)}",
        )
    for spec, file in found.items():
        path = path_of(card, spec)
        with writing(path) as part:
            with file.open_stored() as stored, part.open("wb") as copy:
                shutil.copyfileobj(stored, copy, 1 << 20)
            if path.exists() and spec in card.needed:
                path.replace(beside(path, "earlier"))
            accept(part, path, spec, Path(file.name))
