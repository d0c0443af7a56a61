"""The files behind a dataset, with their hashes and columns."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from msgspec import structs

from graphaudit import manifest, progress, storage
from graphaudit.analyses.request import Request, public
from graphaudit.analyses.types import LabelsLike, SourceLike
from graphaudit.kernels import arrays, parallel, spelling
from graphaudit.model import names
from graphaudit.model.dataset import Dataset
from graphaudit.model.tables import EdgeTable, NodeTable
from graphaudit.options import Options
from graphaudit.readers import databases
from graphaudit.readers.descriptors import keeping_locks
from graphaudit.readers.files import local
from graphaudit.reports.inventory import Croissant, DataFile, Field
from graphaudit.sources import store
from graphaudit.sources.placing import read_dataset
from graphaudit.sources.source import Source

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".parquet": None}
_Columns = dict[int, tuple[str, str]]  # by position: the stored name and the schema.org type
_ROLES = {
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
    found = Request(labels, options).source(source)
    if found.loaded is not None:
        return Croissant(origin=found.loaded.origin, files=[])
    dataset = read_dataset(replace(found, reach="relations"))
    tables, files = dict(_tables(dataset)), files_read(found)
    if not tables:
        progress.notice(
            "No fields are described: no table is plain CSV, TSV or parquet with a header."
        )
    typed = {path.resolve(): path for path in tables}  # a link has the telling name
    for at, file in enumerate(files):
        if (path := typed.get(file.path)) is not None:
            files[at] = structs.replace(file, path=path, fields=tables[path])
    description = Croissant(
        origin=dataset.origin, files=files, card=found.card, show_ids=shows_ids(found, show_ids)
    )
    if missing := description.missing_keys:
        progress.notice(
            f"Croissant 1.0 also requires these, which no card states: {', '.join(missing)}. "
            "The description does not conform without them; stats --write-card FILE starts a card."
        )
    return description


def shows_ids(source: Source, show_ids: bool | None) -> bool:
    """The option if it is given, and otherwise the card's key."""
    return bool(source.card and source.card.show_ids) if show_ids is None else show_ids


def _sha256(path: Path) -> str:
    if not databases.is_database(local(path)):
        return manifest.sha256(path)
    with keeping_locks(path) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def files_read(source: Source) -> list[DataFile]:
    """Those of the current call. A downloaded or packaged one is shown without its folder."""
    card, urls = source.card, {}
    for spec in card.files.values() if card else ():
        if card and (card.benchmark or not spec.path):
            path = Path(spec.path or store.path_of(card, spec))
            urls[path.resolve()] = spec.urls[0] if spec.urls else spec.filename

    def described(path: Path) -> DataFile:
        is_below = path.is_relative_to(Path.cwd().resolve()) and path not in urls
        name = Path(os.path.relpath(path)).as_posix() if is_below else path.name
        return DataFile(name, path, urls.get(path), path.stat().st_size, _sha256(path))

    paths = [path for path in sorted({*storage.inputs(), *urls}) if path.is_file()]
    return list(parallel.ordered_map(described, paths))


def _tables(dataset: Dataset) -> Iterator[tuple[Path, list[Field]]]:
    parts: list[EdgeTable | NodeTable] = [*dataset.edges.values(), *dataset.nodes.values()]
    for table, roles in ((part.table, part.roles) for part in parts):
        path = Path(table.name).expanduser()
        if not table.has_header or _DELIMITERS.get(path.suffix.lower(), "") != table.delimiter:
            continue
        if not path.is_file():
            continue
        role_of = {column: _ROLES.get(role) for role, column in roles.items()}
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
    """Croissant has no dialects, so the file is read as plain CSV, with its header as written.

    Returns None if that gives another table than the one that graphaudit reads.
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
                if spelling.matches(arrays.to_text(rows.column(0)), "^#").any():
                    return None
                for seen, column in zip(types, rows.columns, strict=True):
                    seen.add(_type_of_text(column))
    except pa.ArrowInvalid:
        return None
    columns: _Columns = {}
    for position, (name, seen) in enumerate(zip(header, types, strict=False)):
        if not name.strip() or name in header[:position]:
            continue  # a reader makes up another name for it
        if name.strip(" \t#%\"'") != expected[position].strip(" \t#%\"'"):
            return None
        columns[position] = name, next(one for one in ("Text", "Float", "Integer") if one in seen)
    return columns


def _type_of_text(column: Any) -> str:
    cells = arrays.to_text(column.unique())
    if spelling.matches(cells, r"^ *-?(0|[1-9]\d{0,17})$").all():
        return "Integer"
    is_float = spelling.matches(cells, r"^( *-?(0|[1-9]\d{0,14})(\.\d*)?([eE][-+]?\d+)?)?$").all()
    return "Float" if is_float else "Text"


def _parquet_columns(path: Path, expected: Sequence[str]) -> _Columns:
    """Columns of a type that a field cannot state, such as lists and durations, are left out."""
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
