"""The files behind a dataset, with their hashes and columns."""

import os
from collections.abc import Iterator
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
from graphaudit.model.table import Table
from graphaudit.model.tables import EdgeTable, NodeTable
from graphaudit.options import Options
from graphaudit.reports.inventory import Croissant, DataFile, Field
from graphaudit.sources import store
from graphaudit.sources.placing import read_dataset
from graphaudit.sources.source import Source

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".parquet": None}
_ROLES = {
    "id": "node's id",
    "label": "node's label",
    "source": "edge's source",
    "target": "edge's target",
    "weight": "edge's weight",
}


@public
def croissant(
    source: SourceLike, labels: LabelsLike | None = None, **options: Unpack[Options]
) -> Croissant:
    """Describe a dataset's own files in Croissant 1.0. Nothing is measured.

    Args:
        source: A benchmark's name, or a path.
        labels: A path, where the source has no labels.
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
    return Croissant(origin=dataset.origin, files=files)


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
        return DataFile(name, path, urls.get(path), path.stat().st_size, manifest.sha256(path))

    paths = [path for path in sorted({*storage.inputs(), *urls}) if path.is_file()]
    return list(parallel.ordered_map(described, paths))


def _tables(dataset: Dataset) -> Iterator[tuple[Path, list[Field]]]:
    parts: list[EdgeTable | NodeTable] = [*dataset.edges.values(), *dataset.nodes.values()]
    for table, roles in ((part.table, part.roles) for part in parts):
        path = Path(table.name).expanduser()
        if table.has_header and _DELIMITERS.get(path.suffix.lower(), "") == table.delimiter:
            role_of = {at: _ROLES.get(role) for role, at in roles.items()}
            own = range(len(table.columns) - table.derived - table.partitions)
            kinds = ((at, _kind(table, at)) for at in own if not names.is_index(table.columns[at]))
            yield (
                path.parent.resolve() / path.name,
                [Field(table.columns[at], kind, role_of.get(at)) for at, kind in kinds if kind],
            )


def _kind(table: Table, at: int) -> str | None:
    """Of the whole column. None for lists and the like, which a field cannot name."""
    import pyarrow as pa

    if any(isinstance(value, list | dict) for value in table.sample(at)):
        return None
    column = arrays.to_arrow(table.read(at))
    if table.delimiter:
        return _kind_of_text(column)
    tests = {
        "Integer": pa.types.is_integer,
        "Float": pa.types.is_floating,
        "Boolean": pa.types.is_boolean,
        "Date": pa.types.is_timestamp,
    }
    kind = next((kind for kind, test in tests.items() if test(column.type)), "Text")
    return "Float" if kind == "Integer" and column.null_count else kind


def _kind_of_text(column: Any) -> str:
    cells = arrays.to_text(column.unique())
    if spelling.matches(cells, r"^-?(0|[1-9]\d{0,17})$").all():
        return "Integer"
    is_float = spelling.matches(cells, r"^(-?(0|[1-9]\d{0,14})(\.\d*)?([eE][-+]?\d+)?)?$").all()
    return "Float" if is_float else "Text"
