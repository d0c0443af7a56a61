"""The `croissant` function: a dataset's files, hashes and columns in Croissant 1.0."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Unpack

from msgspec import Struct, structs

from graphaudit import manifest, progress, storage
from graphaudit.commands.bibliography import citation
from graphaudit.commands.request import LabelsLike, SourceLike, public
from graphaudit.commands.result import Report
from graphaudit.errors import UsageError
from graphaudit.kernels import arrays, parallel, text
from graphaudit.model import names
from graphaudit.model.dataset import Dataset, EdgeTable, NodeTable
from graphaudit.model.graph import Origin
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline, read_dataset
from graphaudit.readers import databases
from graphaudit.readers.descriptors import open_keeping_locks
from graphaudit.readers.files import local_file
from graphaudit.render.document import Document, TableBlock
from graphaudit.sources import cache
from graphaudit.sources.cards import CardFile
from graphaudit.sources.source import Source

_CROISSANT_URL, _DUBLIN_CORE_URL = "http://mlcommons.org/croissant/", "http://purl.org/dc/terms/"
_TERMS = (
    *("citeAs", "column", "extract", "field", "fileProperty", "fileObject", "fileSet", "format"),
    *("includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField", "path", "recordSet"),
    *("references", "regex", "repeated", "replace", "separator", "source", "subField", "transform"),
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": _CROISSANT_URL,
    "rai": f"{_CROISSANT_URL}RAI/",
    "dct": _DUBLIN_CORE_URL,
    "conformsTo": "dct:conformsTo",
    **{term: f"cr:{term}" for term in _TERMS},
    **{term: {"@id": f"cr:{term}", "@type": "@json"} for term in ("data", "examples")},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
}
# The properties that Croissant 1.0 requires and only a card can give, with the card key for each.
_REQUIRED_PROPERTIES = {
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


_DELIMITERS = {".csv": ",", ".tsv": "\t", ".parquet": None}
_Columns = dict[int, tuple[str, str]]  # by position: the stored name and the schema.org type
_ROLE_DESCRIPTIONS = {
    "id": "node's id",
    "label": "node's label",
    "source": "edge's source",
    "target": "edge's target",
    "weight": "edge's weight",
}


@public
def croissant(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    show_ids: bool | None = None,
    **options: Unpack[Options],
) -> Croissant:
    """Describe a dataset's own files in Croissant 1.0. Nothing is measured.

    Args:
        source: A benchmark's name, or a path.
        labels: A path, where the source has no labels.
        show_ids: Keep the whole path from the description to each file, however far away it is.
        **options: How to read; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.croissant("cora").to_dict()["name"]
    'cora'
    """
    located = Pipeline(labels, options).source(source)
    if located.loaded is not None:
        return Croissant(origin=located.loaded.origin, files=[])
    dataset = read_dataset(replace(located, reach="relations"))
    tables, files = dict(_describe_tables(dataset)), describe_input_files(located)
    if not tables:
        progress.notice(
            "No fields are described: no table is plain CSV, TSV or parquet with a header."
        )
    given_paths = {path.resolve(): path for path in tables}  # a symbolic link keeps its own name
    for index, file in enumerate(files):
        if (path := given_paths.get(file.path)) is not None:
            files[index] = structs.replace(file, path=path, fields=tables[path])
    description = Croissant(
        origin=dataset.origin,
        files=files,
        card=located.card,
        show_ids=resolve_show_ids(located, show_ids),
    )
    if missing := description.missing_keys:
        progress.notice(
            f"Croissant 1.0 also requires these, which no card states: {', '.join(missing)}. "
            "The description does not conform without them; stats --write-card FILE starts a card."
        )
    return description


def resolve_show_ids(source: Source, show_ids: bool | None) -> bool:
    """Return the option if it is given, and otherwise the card's key."""
    return bool(source.card and source.card.show_ids) if show_ids is None else show_ids


def describe_input_files(source: Source) -> list[DataFile]:
    """Describe the files that this call read. A cached or packaged one has no folder shown."""
    card, urls = source.card, {}
    for spec in card.files.values() if card else ():
        if card and (card.benchmark or not spec.path):
            path = Path(spec.path or cache.cached_path(card, spec))
            urls[path.resolve()] = spec.urls[0] if spec.urls else spec.filename

    def describe(path: Path) -> DataFile:
        is_in_working_directory = path.is_relative_to(Path.cwd().resolve()) and path not in urls
        name = Path(os.path.relpath(path)).as_posix() if is_in_working_directory else path.name
        return DataFile(name, path, urls.get(path), path.stat().st_size, _sha256(path))

    paths = [path for path in sorted({*storage.inputs(), *urls}) if path.is_file()]
    return list(parallel.ordered_map(describe, paths))


def _sha256(path: Path) -> str:
    """Hash a file. A database is read without releasing this process's locks on it."""
    if not databases.is_database(local_file(path)):
        return manifest.sha256(path)
    with open_keeping_locks(path) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _describe_tables(dataset: Dataset) -> Iterator[tuple[Path, list[Field]]]:
    """Yield the path and fields of each table that a Croissant reader can open."""
    parts: list[EdgeTable | NodeTable] = [*dataset.edges.values(), dataset.nodes]
    for table, roles in ((part.table, part.roles) for part in parts):
        path = Path(table.name).expanduser()
        if not table.has_header or _DELIMITERS.get(path.suffix.lower(), "") != table.delimiter:
            continue
        if not path.is_file():
            continue
        role_of = {column: _ROLE_DESCRIPTIONS.get(role) for role, column in roles.items()}
        stored = table.columns[: len(table.columns) - table.derived - table.partitions]
        if table.delimiter:
            columns = _csv_columns(path, table.delimiter, stored)
        else:
            columns = _parquet_columns(path, stored)
        if columns is None:
            progress.notice(
                f"The fields of {table.name} are not described: it has a comment, a title or other "
                "text that a Croissant reader would not parse as plain UTF-8 CSV."
            )
            continue
        fields = [
            Field(name, data_type, role_of.get(position))
            for position, (name, data_type) in columns.items()
            if not names.is_index(stored[position])
        ]
        yield path.parent.resolve() / path.name, fields


def _csv_columns(path: Path, delimiter: str, expected: Sequence[str]) -> _Columns | None:
    """Return the columns of a file read as plain CSV, since Croissant has no dialects.

    Return None if that gives a different table from the one that graphaudit reads.
    """
    import pyarrow as pa
    from pyarrow import csv

    keys = [str(position) for position in range(len(expected))]
    try:
        with csv.open_csv(
            path,
            csv.ReadOptions(column_names=keys),
            csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        ) as batches:
            header, types = list[str](), [set[str]() for _ in keys]
            for batch in batches:
                rows = batch if header else batch.slice(1)
                header = header or [column[0].as_py() for column in batch.columns]
                if text.matches(arrays.to_text(rows.column(0)), "^#").any():
                    return None
                for seen, column in zip(types, rows.columns, strict=True):
                    seen.add(_infer_data_type(column))
    except pa.ArrowInvalid:
        return None
    columns: _Columns = {}
    for position, (name, seen) in enumerate(zip(header, types, strict=False)):
        if not name.strip() or name in header[:position]:
            continue  # a reader makes up another name for it
        if name.strip(" \t#%\"'") != expected[position].strip(" \t#%\"'"):
            return None
        columns[position] = (
            name,
            next(data_type for data_type in ("Text", "Float", "Integer") if data_type in seen),
        )
    return columns


def _infer_data_type(column: Any) -> str:
    """Return the narrowest schema.org type that holds every cell of a text column exactly."""
    cells = arrays.to_text(column.unique())
    if text.matches(cells, r"^ *-?(0|[1-9]\d{0,17})$").all():
        return "Integer"
    is_float = text.matches(cells, r"^( *-?(0|[1-9]\d{0,14})(\.\d*)?([eE][-+]?\d+)?)?$").all()
    return "Float" if is_float else "Text"


def _parquet_columns(path: Path, expected: Sequence[str]) -> _Columns:
    """Return the columns whose types Croissant can state, which excludes lists and durations."""
    import pyarrow as pa
    from pyarrow import parquet

    tests = (
        ("Integer", pa.types.is_integer),
        ("Float", pa.types.is_floating),
        ("Float", pa.types.is_decimal),
        ("Boolean", pa.types.is_boolean),
        ("Date", pa.types.is_date),
        ("Date", pa.types.is_timestamp),
        ("Text", pa.types.is_string),
        ("Text", pa.types.is_large_string),
        ("Text", pa.types.is_string_view),
        ("Text", pa.types.is_binary),
        ("Text", pa.types.is_large_binary),
    )
    columns: _Columns = {}
    for field in parquet.read_schema(path):
        stored = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
        data_type = next((name for name, test in tests if test(stored)), None)
        if data_type and field.name in expected:
            columns[expected.index(field.name)] = field.name, data_type
    return dict(sorted(columns.items()))


class Field(Struct, frozen=True):
    """A column of a table."""

    name: str
    data_type: str  # a type of schema.org
    role: str | None


class DataFile(Struct, frozen=True):
    """An input file, with its size in bytes and its hash."""

    name: str  # as a report may show it
    path: Path
    url: str | None
    size: int
    sha256: str
    fields: Sequence[Field] = ()  # empty unless it is a table that a Croissant reader can open


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Croissant(Report):
    """The Croissant description of the files that a dataset was read from."""

    formats: ClassVar[tuple[str, ...]] = ("croissant",)

    origin: Origin
    files: Sequence[DataFile]
    card: CardFile | None = None
    show_ids: bool = False

    @property
    def missing_keys(self) -> list[str]:
        """The card keys without which the description does not conform to Croissant 1.0."""
        stated = self._card_properties()
        return [key for name, key in _REQUIRED_PROPERTIES.items() if name not in stated]

    def _card_properties(self) -> dict[str, Any]:
        """Return the properties that only the dataset's card can give."""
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
        """Return the file's URL or its path from `folder`, hiding other folders by default."""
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
        """Return the JSON-LD, with local files named relative to `folder`."""
        if not self.files:
            raise UsageError(f"{self.origin.name} has no files to describe.", "give its files")
        ids = [
            f"{_to_identifier(file.path.name)}-{position}"
            for position, file in enumerate(self.files, 1)
        ]
        origin, files = self.origin, dict(zip(ids, self.files, strict=True))
        return {
            "@context": _CONTEXT,
            "@type": "sc:Dataset",
            "conformsTo": f"{_CROISSANT_URL}1.0",
            "name": _to_identifier(origin.name),
            **self._card_properties(),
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

    def records(self) -> TableBlock:
        return TableBlock(
            ["file", "bytes", "SHA-256"], [[f.name, f.size, f.sha256] for f in self.files]
        )

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        return Document(self.origin.name, [self.records()], digits)


def _to_identifier(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", text)[:200] or "_"


def _creator(name: str) -> dict[str, str]:
    """Describe a person or, if the name is in braces as in BibTeX, an organisation."""
    if name.startswith("{") and name.endswith("}"):
        return {"@type": "sc:Organization", "name": name[1:-1]}
    return {"@type": "sc:Person", "name": name}


def _file_object(file_id: str, file: DataFile, location: str) -> dict[str, str]:
    return {
        "@type": "cr:FileObject",
        "@id": file_id,
        "name": _to_identifier(file.path.name),
        "contentUrl": location,
        "contentSize": f"{file.size} B",
        "encodingFormat": _MEDIA_TYPES.get(file.path.suffix.lower(), "application/octet-stream"),
        "sha256": file.sha256,
    }


def _record_set(file_id: str, file: DataFile) -> dict[str, Any]:
    set_id, fields = f"{_to_identifier(file.path.stem)}-{file_id.rpartition('-')[2]}-rows", {}
    for position, field in enumerate(file.fields, 1):
        field_id = _to_identifier(field.name)
        field_id = f"{field_id}-{position}" if field_id in fields else field_id
        fields[field_id] = {
            "@type": "cr:Field",
            "@id": f"{set_id}/{field_id}",
            "name": field_id,
            **({"description": f"The {field.role}."} if field.role else {}),
            "dataType": f"sc:{field.data_type}",
            "source": {"fileObject": {"@id": file_id}, "extract": {"column": field.name}},
        }
    return {"@type": "cr:RecordSet", "@id": set_id, "name": set_id, "field": list(fields.values())}
