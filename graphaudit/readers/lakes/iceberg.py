"""Read the current rows of an Iceberg table with pyiceberg, from the table's own folder alone."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NoReturn

import pyarrow as pa
from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.expressions import AlwaysTrue
from pyiceberg.io import FileIO, InputFile
from pyiceberg.io.pyarrow import ArrowScan, schema_to_pyarrow
from pyiceberg.manifest import DataFileContent
from pyiceberg.table import StaticTable
from pyiceberg.table.metadata import TableMetadataUtil

from graphaudit.errors import InputError, listed
from graphaudit.readers import databases
from graphaudit.readers.files import File, Folder, local_file

# A catalog names its files 00002-UUID.metadata.json. A table without one has v2.metadata.json.
_METADATA = re.compile(r"metadata/v?(\d*)[^/]*\.metadata\.json(\.gz)?")
_WITHOUT_CATALOG = re.compile(r"metadata/v\d+(\.gz)?\.metadata\.json(\.gz)?")
_VERSION_HINT = "metadata/version-hint.text"
_CATALOG_LEVELS = 3  # a catalog is sought in the namespace, the warehouse and the folder above it


def open_scan(folder: Folder, path: str | None) -> tuple[Callable[[], Any], int, tuple[str, ...]]:
    """Return a function that gives a record batch reader, the count of data files, and notes.

    `path` is the metadata file to read, or None for the current one.
    """
    notes: tuple[str, ...] = ()
    if path is None and (path := _committed_metadata(folder)) is None:
        path = _newest_metadata(folder)
        notes = (
            f"No catalog of {folder.name} was found, so its newest metadata file is read: {path}. "
            "If the catalog names another, give that file.",
        )
    metadata = TableMetadataUtil.parse_obj(_read_json(folder.files[path]))
    files = _FolderIO(folder, metadata.location)
    table = StaticTable(("table",), metadata, path, files, NoopCatalog("none"))
    snapshot = table.current_snapshot()
    for manifest in snapshot.manifests(files) if snapshot else ():
        for entry in manifest.fetch_manifest_entry(files):
            if entry.data_file.content == DataFileContent.EQUALITY_DELETES:
                raise InputError(
                    f"The Iceberg table {folder.name} has equality deletes, which pyiceberg "
                    "cannot apply.",
                    "compact the table, as with Spark's rewrite_data_files",
                )
            files.new_input(entry.data_file.file_path)  # raises if the folder lacks the file
    tasks = list(table.scan().plan_files())

    def batches(schema: Any) -> Iterator[Any]:
        """Yield the rows, holding one data file at a time."""
        scan = ArrowScan(metadata, files, table.schema(), AlwaysTrue())
        for task in tasks:
            yield from (batch.cast(schema) for batch in scan.to_record_batches([task]))

    schema = schema_to_pyarrow(table.schema(), include_field_ids=False)
    return lambda: pa.RecordBatchReader.from_batches(schema, batches(schema)), len(tasks), notes


def _read_json(file: File) -> Any:
    import gzip

    with file.open() as stream:
        content = stream.read()
    return json.loads(gzip.decompress(content) if ".gz.metadata" in file.filename else content)


def _versions(folder: Folder) -> dict[str, int]:
    """Return the version number of each metadata file, or -1 if its name has none."""
    matches = filter(None, map(_METADATA.fullmatch, folder.files))
    return {match[0]: int(match[1] or -1) for match in matches}


def _committed_metadata(folder: Folder) -> str | None:
    """Return the metadata file that is known to be the current one, if there is such a file."""
    versions = _versions(folder)
    # Without a catalog, renaming a file to vN is the commit, and the hint may lag behind it.
    if renamed := list(filter(_WITHOUT_CATALOG.fullmatch, versions)):
        return max(renamed, key=versions.__getitem__)
    names = set(_catalog_entries(folder.files[next(iter(versions))].path))
    current = [path for path in versions if PurePosixPath(path).name in names]
    if not current and (hint_file := folder.find(_VERSION_HINT)):
        with hint_file.open() as stream:
            hint = stream.read().decode().strip()
        spellings = (f"metadata/{hint}", f"metadata/{hint}.metadata.json")
        current = [path for path in versions if path in spellings or str(versions[path]) == hint]
    if len(current) > 1:
        _refuse_ambiguous(folder, current)
    return current[0] if current else None


def _catalog_entries(metadata_file: Path | None) -> Iterator[str]:
    """Yield the names of the current metadata files in the SQLite catalogs near a local table."""
    parents = metadata_file.resolve().parents[2:][:_CATALOG_LEVELS] if metadata_file else ()
    for parent in parents:
        for path in parent.glob("*"):
            if path.suffix not in (".db", ".sqlite", ".sqlite3"):
                continue
            with suppress(InputError, OSError):  # most databases are not catalogs
                catalog = databases.find_table(local_file(path), "iceberg_tables")
                assert catalog.snapshot is not None
                with catalog.snapshot.cursor() as cursor:
                    rows = cursor.execute("SELECT metadata_location FROM iceberg_tables").fetchall()
                yield from (PurePosixPath(location or "").name for (location,) in rows)


def _newest_metadata(folder: Folder) -> str:
    """Return the highest version, unless a failed commit or another table competes with it."""
    versions = _versions(folder)
    newest = max(versions, key=versions.__getitem__)
    metadata = _read_json(folder.files[newest])
    history = {PurePosixPath(old["metadata-file"]).name for old in metadata.get("metadata-log", ())}
    competing = [
        path
        for path, version in versions.items()
        if PurePosixPath(path).name not in history
        and (
            version == versions[newest]
            or _read_json(folder.files[path])["last-updated-ms"] > metadata["last-updated-ms"]
        )
    ]
    if len(competing) > 1:
        _refuse_ambiguous(folder, competing)
    return newest


def _refuse_ambiguous(folder: Folder, paths: list[str]) -> NoReturn:
    raise InputError(
        f"The Iceberg table {folder.name} has several metadata files that could be the current "
        f"one: {listed(paths)}.",
        f"name the one that its catalog lists, as in {folder.files[paths[-1]].name}",
    )


class _FolderIO(FileIO):
    """Finds the absolute locations in a table's metadata among the files of its folder.

    So a copied or moved table is read where it now lies, and nothing else is ever opened.
    """

    def __init__(self, folder: Folder, location: str) -> None:
        super().__init__()
        self._folder, self._root = folder, _without_scheme(location).rstrip("/") + "/"

    def new_input(self, location: str) -> InputFile:
        file = self._folder.find(_without_scheme(location).removeprefix(self._root))
        if file is None:
            raise InputError(
                f"The Iceberg table {self._folder.name} needs {location}, which is not in its "
                "folder.",
                "copy the whole table, with all of its data files, into one folder",
            )
        return _InputFile(location, file)

    def new_output(self, location: str) -> NoReturn:
        raise PermissionError("tables are only read")

    def delete(self, location: Any) -> NoReturn:
        raise PermissionError("tables are only read")


def _without_scheme(location: str) -> str:
    """Return one spelling for file:/a and file:///a, or for s3://a and s3a://a."""
    return re.sub(r"^(\w+:)?/*", "", location)


class _InputFile(InputFile):
    def __init__(self, location: str, file: File) -> None:
        super().__init__(location)
        self._file = file

    def __len__(self) -> int:
        return self._file.size

    def exists(self) -> bool:
        return True

    def open(self, seekable: bool = True) -> Any:
        return pa.OSFile(str(self._file.path)) if self._file.path else self._file.open_stored()
