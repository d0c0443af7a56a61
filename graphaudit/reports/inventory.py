"""A dataset's own files and tables, and their description in Croissant 1.0."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct, structs

from graphaudit import progress, storage
from graphaudit.errors import UsageError
from graphaudit.model.graph import Origin
from graphaudit.render.document import Document, Grid
from graphaudit.reports.base import Report
from graphaudit.reports.bibliography import citation
from graphaudit.sources.cards import Card

_CR, _DCT = "http://mlcommons.org/croissant/", "http://purl.org/dc/terms/"
_TERMS = (
    *("citeAs", "column", "extract", "field", "fileProperty", "fileObject", "fileSet", "format"),
    *("includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField", "path", "recordSet"),
    *("references", "regex", "repeated", "replace", "separator", "source", "subField", "transform"),
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": _CR,
    "rai": f"{_CR}RAI/",
    "dct": _DCT,
    "conformsTo": "dct:conformsTo",
    **{term: f"cr:{term}" for term in _TERMS},
    **{term: {"@id": f"cr:{term}", "@type": "@json"} for term in ("data", "examples")},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
}
# The properties that Croissant 1.0 requires and no file tells, with the card key for each.
_REQUIRED = {
    "description": "description",
    "license": "licence",
    "url": "url",
    "creator": "creator",
    "datePublished": "date_published",
}
_MEDIA_TYPES = {
    ".csv": "text/csv",
    ".tsv": "text/tab-separated-values",
    ".parquet": "application/x-parquet",
    ".json": "application/json",
    ".zip": "application/zip",
    ".gz": "application/gzip",
    ".txt": "text/plain",
}


class Field(Struct, frozen=True):
    title: str
    kind: str  # a type of schema.org
    role: str | None


class DataFile(Struct, frozen=True):
    name: str  # as a report may show it
    path: Path
    url: str | None
    size: int
    sha256: str
    fields: Sequence[Field] = ()  # where it is a table that a Croissant reader can open


def without_folders(files: Sequence[DataFile]) -> list[DataFile]:
    """Each file under its own name. Files that share a name are told apart by their hashes."""
    return [structs.replace(file, name=file.path.name) for file in files]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Croissant(Report):
    """The files that a dataset was read from."""

    formats: ClassVar[tuple[str, ...]] = ("croissant",)

    origin: Origin
    files: Sequence[DataFile]
    card: Card | None = None
    show_ids: bool = False

    @property
    def missing_keys(self) -> list[str]:
        """The card keys without which the description does not conform to Croissant 1.0."""
        stated = self._stated()
        return [key for name, key in _REQUIRED.items() if name not in stated]

    def _stated(self) -> dict[str, Any]:
        """The properties that only the dataset's card can give."""
        stated: dict[str, Any] = {
            "description": self.origin.description,
            "license": self.origin.licence,
            "citeAs": citation(self.origin),
        }
        if self.card:
            stated["url"] = self.card.url
            stated["creator"] = [_creator(name) for name in self.card.creator]
            stated["datePublished"] = self.card.date_published
        return {name: value for name, value in stated.items() if value}

    def _location(self, file: DataFile, folder: Path) -> str:
        """A URL, or a path from `folder`. Unless ids are shown, it gives away no other folders."""
        if file.url:
            return file.url if self.show_ids else re.sub(r"(?<=://)[^/]*@", "", file.url)
        folder, here = folder.resolve(), Path.cwd().resolve()
        relative = Path(os.path.relpath(file.path, folder))
        names_one_folder = sum(part != ".." for part in relative.parent.parts) <= 1
        # Seen from the root, a relative path is the absolute one.
        is_nearby = any(
            base != base.parent and folder.is_relative_to(base) and file.path.is_relative_to(base)
            for base in (folder, here)
        )
        if self.show_ids or names_one_folder or is_nearby:
            return relative.as_posix()
        progress.notice(
            f"{file.path.name} is named without its folder. Keep the description beside it, or "
            "give --show-ids for the whole path."
        )
        return file.path.name

    def to_dict(self, folder: Path = Path()) -> dict[str, Any]:
        """Local files are named relative to `folder`, where the description will lie."""
        if not self.files:
            raise UsageError(f"{self.origin.name} has no files to describe.", "give its files")
        ids = [f"{_as_id(file.path.name)}-{at}" for at, file in enumerate(self.files, 1)]
        origin, files = self.origin, dict(zip(ids, self.files, strict=True))
        return {
            "@context": _CONTEXT,
            "@type": "sc:Dataset",
            "conformsTo": f"{_CR}1.0",
            "name": _as_id(origin.name),
            **self._stated(),
            # conformsTo must stay even so: without it mlcroissant assumes version 0.8, and fails.
            **({"creativeWorkStatus": "Incomplete"} if self.missing_keys else {}),
            "distribution": [
                _file_object(key, file, self._location(file, folder)) for key, file in files.items()
            ],
            "recordSet": [_record_set(key, file) for key, file in files.items() if file.fields],
        }

    def render(self, format: str = "croissant", **_: Any) -> str:
        return json.dumps(self.to_dict(), indent=2) + "\n"

    def save(self, path: str | os.PathLike[str], format: str | None = None, **_: Any) -> None:
        with storage.protecting(self._inputs()):
            text = json.dumps(self.to_dict(Path(path).parent), indent=2)
            storage.write_text(Path(path), text + "\n")

    def records(self) -> Grid:
        return Grid(["file", "bytes", "SHA-256"], [[f.name, f.size, f.sha256] for f in self.files])

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        return Document(self.origin.name, [self.records()], digits)


def _as_id(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", text)[:200] or "_"


def _creator(name: str) -> dict[str, str]:
    """Croissant wants a person or an organisation. As in BibTeX, braces mark an organisation."""
    if name.startswith("{") and name.endswith("}"):
        return {"@type": "sc:Organization", "name": name[1:-1]}
    return {"@type": "sc:Person", "name": name}


def _file_object(key: str, file: DataFile, location: str) -> dict[str, str]:
    return {
        "@type": "cr:FileObject",
        "@id": key,
        "name": _as_id(file.path.name),
        "contentUrl": location,
        "contentSize": f"{file.size} B",
        "encodingFormat": _MEDIA_TYPES.get(file.path.suffix.lower(), "application/octet-stream"),
        "sha256": file.sha256,
    }


def _record_set(key: str, file: DataFile) -> dict[str, Any]:
    name, fields = f"{_as_id(file.path.stem)}-{key.rpartition('-')[2]}-rows", {}
    for at, field in enumerate(file.fields, 1):
        title = _as_id(field.title)
        title = f"{title}-{at}" if title in fields else title
        fields[title] = {
            "@type": "cr:Field",
            "@id": f"{name}/{title}",
            "name": title,
            **({"description": f"The {field.role}."} if field.role else {}),
            "dataType": f"sc:{field.kind}",
            "source": {"fileObject": {"@id": key}, "extract": {"column": field.title}},
        }
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "field": list(fields.values())}
