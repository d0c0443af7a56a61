"""Recognise Delta, Iceberg and Hudi tables, and present each as one parquet file of its rows."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from graphaudit.errors import InputError, import_extra
from graphaudit.readers.files import File, Folder, Spool, is_visible, reading

DELTA, ICEBERG, HUDI = "a Delta table", "an Iceberg table", "a Hudi table"
METADATA_FOLDERS = ("_delta_log", ".hoodie", "metadata")
# A path, from a table's root, that shows its format. A table with two formats has the first.
_MARKERS = {
    HUDI: r"\.hoodie/",
    DELTA: r"_delta_log/",
    ICEBERG: r"metadata/[^/.][^/]*\.metadata\.json(\.gz)?$",
}
_ANY_MARKER = re.compile(f"(?:^|(?<=/))(?:{'|'.join(_MARKERS.values())})")
_ROW_GROUP_BYTES = 1 << 23  # small batches are gathered up to this size before they are written


def table_format(paths: Iterable[str]) -> str | None:
    """Return the format of the table whose root has these relative paths, or None for no table."""
    paths = list(paths)
    for name, marker in _MARKERS.items():
        if any(re.match(marker, path) for path in paths):
            return name
    return None


def may_be_table_data(file: File) -> bool:
    """Return False for a file, such as a CSV file or a card, that no table's metadata governs."""
    return file.table is None and file.suffix in (".parquet", "")


def part_of_table_error(name: str, root: object, format_name: str) -> InputError:
    if format_name == HUDI:
        return _hudi_error(root)
    return InputError(
        f"{name} is a part of {format_name}, and may hold rows that were deleted or overwritten.",
        f"name the whole table, {root}",
    )


def _hudi_error(root: object) -> InputError:
    return InputError(
        f"{root} is {HUDI}, which graphaudit does not read.",
        "export its current rows as parquet, or give it as a Spark DataFrame",
    )


def table_roots(paths: Iterable[str]) -> set[str]:
    """Return the tables' folders, each with a final slash, or "" for the top folder."""
    roots = {path[: marker.start()] for path in paths if (marker := _ANY_MARKER.search(path))}
    return set(filter(is_visible, roots))


def enclosing_root(path: str, roots: set[str]) -> str | None:
    """Return the innermost of `roots` that holds a path."""
    prefixes = ["", *(path[: slash.end()] for slash in re.finditer("/", path))]
    return next((prefix for prefix in reversed(prefixes) if prefix in roots), None)


def with_tables(folder: Folder) -> File | Folder:
    """Replace the files of each table by one File. `folder` must include its hidden files."""
    if not (roots := table_roots(folder.files)):
        return folder
    if "" in roots:
        return open_table(folder)
    files: dict[str, File] = {}
    by_root: dict[str, dict[str, File]] = {root: {} for root in roots}
    for path, file in folder.files.items():
        if (root := enclosing_root(path, roots)) is None:
            files[path] = file
        else:
            by_root[root][path.removeprefix(root)] = file
    for root, inside in sorted(by_root.items()):
        marker_path, marker = next(iter(inside.items()))
        name = marker.name[: -len(marker_path) - 1]
        files[root.rstrip("/")] = open_table(Folder(name, inside))
    return Folder(folder.name, dict(sorted(files.items())))


def open_table(folder: Folder, metadata_path: str | None = None) -> File:
    """Check a table's metadata, and return a File that copies its current rows on first use.

    The copy gives every later read the same version of the table, with its rows in one order.
    `metadata_path` chooses one of an Iceberg table's metadata files.
    """
    format_name = ICEBERG if metadata_path else table_format(folder.files)
    if format_name not in (DELTA, ICEBERG):
        raise _hudi_error(folder.name)
    name = folder.files[metadata_path].name if metadata_path else folder.name
    notes: tuple[str, ...] = ()
    with reading(name, format_name):
        if format_name == DELTA:
            import_extra("deltalake", "delta", f"The Delta table {name}")
            from graphaudit.readers.lakes import delta

            scan, file_count = delta.open_scan(folder)
        else:
            import_extra("pyiceberg", "iceberg", f"The Iceberg table {name}")
            from graphaudit.readers.lakes import iceberg

            scan, file_count, notes = iceberg.open_scan(folder, metadata_path)
    return File(
        name,
        sum(file.size for file in folder.files.values()),
        Spool(partial(_as_parquet, name, format_name, scan)).open,
        table=PurePosixPath(folder.name).name.split(".")[0] or "table",
        stored_in=tuple({path for file in folder.files.values() for path in file.local_paths}),
        is_unordered=file_count > 1,
        notes=notes,
    )


@contextmanager
def _as_parquet(name: str, format_name: str, scan: Callable[[], Any]) -> Iterator[IO[bytes]]:
    """Write the record batches of `scan()` to a temporary parquet file, and yield that file."""
    import tempfile

    import pyarrow as pa
    from pyarrow import parquet

    with tempfile.TemporaryFile() as copy:
        with reading(name, format_name):
            reader = scan()
            with parquet.ParquetWriter(copy, reader.schema) as writer:
                batches, size = [], 0
                for batch in reader:
                    batches.append(batch)
                    if (size := size + batch.nbytes) >= _ROW_GROUP_BYTES:
                        writer.write_table(pa.Table.from_batches(batches))
                        batches, size = [], 0
                if batches:
                    writer.write_table(pa.Table.from_batches(batches))
        copy.seek(0)
        yield copy
