"""A dataset's own files and tables, and their description in Croissant 1.0."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from graphaudit import storage
from graphaudit.errors import UsageError
from graphaudit.model.graph import Origin
from graphaudit.render.document import Document, Grid
from graphaudit.reports.base import Report
from graphaudit.reports.bibliography import citation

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


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Croissant(Report):
    """The files that a dataset was read from."""

    formats: ClassVar[tuple[str, ...]] = ("croissant",)

    origin: Origin
    files: Sequence[DataFile]

    def to_dict(self, folder: Path = Path()) -> dict[str, Any]:
        """Local files are named relative to `folder`, where the description will lie."""
        if not self.files:
            raise UsageError(f"{self.origin.name} has no files to describe.", "give its files")
        ids = [f"{_as_id(file.path.name)}-{at}" for at, file in enumerate(self.files, 1)]
        origin, files = self.origin, dict(zip(ids, self.files, strict=True))
        stated = {
            "description": origin.description,
            "license": origin.licence,
            "citeAs": citation(origin),
        }
        return {
            "@context": _CONTEXT,
            "@type": "sc:Dataset",
            "conformsTo": f"{_CR}1.0",
            "name": _as_id(origin.name),
            **{key: text for key, text in stated.items() if text},
            "distribution": [_file_object(key, file, folder) for key, file in files.items()],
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


def _file_object(key: str, file: DataFile, folder: Path) -> dict[str, str]:
    return {
        "@type": "cr:FileObject",
        "@id": key,
        "name": _as_id(file.path.name),
        "contentUrl": file.url or Path(os.path.relpath(file.path, folder.resolve())).as_posix(),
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
