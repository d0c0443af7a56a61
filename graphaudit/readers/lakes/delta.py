"""Read the current rows of a Delta table with deltalake."""

import json
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from deltalake import DeltaTable
from pyarrow import parquet

from graphaudit.errors import InputError
from graphaudit.readers.files import File, Folder

_LOG = "_delta_log/"
# A URI, an absolute path or a path that climbs. URL parsers ignore leading spaces and any tab.
_OUTSIDE = re.compile(r"^\s*([a-zA-Z][\w+.\s-]*:|[/\\])|(^|[/\\])\.\.[/\\]")
# With one partition, DataFusion reads the files in turn, and so always in the same order.
_SESSION = {"datafusion.execution.target_partitions": "1"}


def open_scan(folder: Folder) -> tuple[Callable[[], Any], int]:
    """Return a function that gives a `pyarrow.RecordBatchReader`, and the count of data files."""
    log = {path: file for path, file in folder.files.items() if path.startswith(_LOG)}
    for file in log.values():
        if any(_OUTSIDE.search(unquote(path)) for path in _referenced_paths(file)):
            raise InputError(
                f"The Delta table {folder.name} refers to files outside its folder, as a shallow "
                "clone does.",
                "name the table that holds the files, or make a deep clone",
            )
    log_path, log_file = next(iter(log.items()))
    if log_file.path:
        table = DeltaTable(log_file.path.parents[log_path.count("/")].resolve())
    else:
        table = _open_copy(folder)

    def scan() -> Any:
        reader = pa.RecordBatchReader.from_stream(table.scan(session_config=_SESSION))
        return reader.cast(pa.schema(table.schema().to_arrow()))

    return scan, len(table.file_uris())


def _referenced_paths(file: File) -> Iterator[str]:
    """Yield the data files, deletion vectors and checkpoint parts that one log file names.

    They are checked before deltalake sees the log, since it would fetch a remote one.
    """
    if file.filename.startswith("."):  # a checksum, an unfinished commit or macOS's attributes
        return
    if file.suffix == ".parquet":
        with file.open_seekable() as stream:
            columns = ["add.path", "add.deletionVector", "sidecar.path"]
            for batch in parquet.ParquetFile(stream).iter_batches(columns=columns):
                yield from _paths_in(batch.to_pylist())
    elif file.suffix == ".json":
        with file.open() as stream:
            yield from _paths_in(
                [json.loads(line) for line in stream.read().splitlines() if line.strip()]
            )
    elif file.filename == "_last_checkpoint":
        with file.open() as stream:
            checkpoint = json.load(stream).get("v2Checkpoint") or {}
        parts = [checkpoint, *(checkpoint.get("sidecarFiles") or ())]
        yield from (part.get("path", "") for part in parts)


def _paths_in(actions: list[dict[str, Any]]) -> Iterator[str]:
    for action in actions:
        if file := action.get("add") or action.get("sidecar"):
            yield file["path"]
            vector = file.get("deletionVector") or {}
            if vector.get("storageType") == "p":  # by absolute path
                yield vector["pathOrInlineDv"]
            elif vector.get("storageType") == "u":  # a folder, then a UUID in 20 characters
                yield vector["pathOrInlineDv"][:-20] + "x"


def _open_copy(folder: Folder) -> DeltaTable:
    """Open a table from an archive or a remote folder, through a temporary local copy."""
    scratch = tempfile.TemporaryDirectory(prefix="graphaudit-")
    root = Path(scratch.name).resolve()
    for path, file in folder.files.items():
        if (target := (root / path).resolve()).is_relative_to(root):
            target.parent.mkdir(parents=True, exist_ok=True)
            with file.open_stored() as stored, target.open("wb") as copy:
                shutil.copyfileobj(stored, copy)
    table = DeltaTable(root)
    weakref.finalize(table, scratch.cleanup)
    return table
