"""Parquet, Arrow and Feather files, and Arrow tables in memory."""

import json
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from graphaudit import budget, footprint
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, matrices, parallel
from graphaudit.model.table import (
    SAMPLE_ROWS,
    Batch,
    Keys,
    Parts,
    Table,
    positions_in_part,
    row_of,
    sample_of,
    stored_from,
)
from graphaudit.readers.files import File, local, reading

_LARGEST_PART = 1 << 21  # a larger row group is streamed, so that memory does not follow it
_STREAMED_ROWS, _STREAMED_BYTES = 1 << 19, 1 << 22
_SHARE_OF_ROOM = 40  # groups are read whole if so many would fit for each thread
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
# A parquet file's first page header, in Thrift's compact form: three integers (0x15, then a varint)
# for its type and sizes, and then one of the structs that follow where a checksum would stand.
_NO_CHECKSUM = re.compile(rb"PAR1(\x15[\x80-\xff]*[\x00-\x7f]){3}[\x2c\x3c\x4c\x5c]")


def arrow_table(name: str, table: Any) -> Table:
    def batch(wanted: Sequence[int], block: slice) -> Batch:
        columns = [arrays.plain(table.column(at)[block]) for at in wanted]
        return Batch(columns, row_of(name, block.start))

    return Table(
        name=name,
        columns=tuple(table.column_names),
        parts=lambda wanted: (partial(batch, wanted, b) for b in parallel.blocks(len(table))),
        stored_columns=lambda wanted: list(map(table.column, wanted)),
        sample=lambda at: arrays.python_values(table.column(at)[:SAMPLE_ROWS]),
        rows=len(table),
    )


def spark_table(name: str, frame: Any) -> Table:
    """A Spark DataFrame. Only a sample reaches the driver, unless another engine reads it."""
    first = frame.limit(SAMPLE_ROWS).toArrow()

    def collect(wanted: Sequence[int]) -> Any:
        return frame.select([frame[at].alias(f"c{n}") for n, at in enumerate(wanted)]).toArrow()

    return replace(
        arrow_table(name, first),
        parts=lambda wanted: arrow_table(name, collect(wanted)).parts(range(len(wanted))),
        stored_columns=lambda wanted: collect(wanted).columns,
        native=frame,
        native_types=_types(first.schema),
    )


class _Parquet:
    """One parquet file."""

    def __init__(self, file: File) -> None:
        self.file = file
        self.metadata = None
        self._held = None
        with reading(file.name, "parquet"):
            if file.compression:
                self._held = pa.py_buffer(file.open_seekable().read())
            with self._open() as opened:
                self.metadata = opened.metadata
                self.schema = opened.schema_arrow
        self.rows: int = self.metadata.num_rows

    def _open(self) -> Any:
        from pyarrow import parquet

        source = self._held or (self.file.open_stored() if self.file.path is None else None)
        return parquet.ParquetFile(
            source or pa.OSFile(str(self.file.path)),
            metadata=self.metadata,
            buffer_size=1 << 17,
            pre_buffer=False,
            page_checksum_verification=True,
        )

    def _limits(self, columns: list[str]) -> tuple[int, int]:
        """The most rows to read at once, and how many at a time where there are more."""
        assert self.metadata is not None
        row_bytes = max(sum(self._row_bytes[title] for title in columns), 8)
        group = min(self.metadata.row_group(0).num_rows if self.rows else 0, _LARGEST_PART)
        if budget.fits(_SHARE_OF_ROOM * parallel.THREADS * group * row_bytes):
            return _LARGEST_PART, _STREAMED_ROWS
        pages = min(2 * group * row_bytes, footprint.PARQUET_COLUMN_BUFFER * len(columns))
        budget.claim(pages, f"Reading {self.file.name}")
        step = _STREAMED_BYTES // row_bytes // parallel.THREADS + 1
        return step, step

    def parts(self, columns: list[str]) -> Iterator[tuple[int, Callable[[], Any]]]:
        """Each part's row count, and a function that reads it."""
        assert self.metadata is not None
        groups: list[int] = []
        rows, (most, step) = 0, self._limits(columns)
        for group in range(self.metadata.num_row_groups):
            groups.append(group)
            rows += self.metadata.row_group(group).num_rows
            if rows > most:
                with reading(self.file.name, "parquet"):
                    for batch in self._open().iter_batches(step, groups, columns):
                        yield len(batch), partial(batch.select, columns)
            elif rows >= parallel.BLOCK or group == self.metadata.num_row_groups - 1:
                yield rows, partial(self._read, groups, columns)
            else:
                continue
            groups, rows = [], 0

    @cached_property
    def _row_bytes(self) -> Counter[str]:
        """By column: about, once decoded. Parquet's own encodings may be far smaller."""
        assert self.metadata is not None
        found = Counter[str]()
        if not self.rows:
            return found
        first, titles = self.metadata.row_group(0), set(self.schema.names)
        for chunk in map(first.column, range(first.num_columns)):
            path = chunk.path_in_schema  # that of a list goes on, after a dot
            title = path if path in titles else path.partition(".")[0]
            size = max(chunk.total_uncompressed_size, 8 * chunk.num_values)
            found[title] += size // max(first.num_rows, 1)
        return found

    def _read(self, groups: list[int], columns: list[str]) -> Any:
        with self._open() as opened:
            return opened.read_row_groups(groups, columns, use_threads=False)


class _Feather:
    """One Arrow IPC file or stream."""

    def __init__(self, file: File) -> None:
        self.file = file
        with reading(file.name, "an Arrow file"):
            with file.open_seekable() as stream:
                is_plain = file.path and not file.compression
                content = (
                    matrices.of_file(stream, (file.size,), np.uint8) if is_plain else stream.read()
                )
            self._content, data = content, pa.py_buffer(content)
            if data[:6].to_pybytes() == b"ARROW1":
                reader = pa.ipc.open_file(data)
                batch_share = 1 / max(reader.num_record_batches, 1)
                file.claim(footprint.ARROW_BATCH_COPIES * batch_share)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            else:
                batches = reader = pa.ipc.open_stream(data)
            self._table = pa.Table.from_batches(map(self._checked, batches), reader.schema)
        self.schema = self._table.schema
        self.rows = len(self._table)

    def _checked(self, batch: Any) -> Any:
        """A compressed batch stays in memory, and another only in the file."""
        batch.validate(full=True)
        matrices.release(self._content)
        budget.claim(batch.nbytes, f"Reading {self.file.name}")
        return batch

    def parts(self, columns: list[str]) -> Iterator[tuple[int, Callable[[], Any]]]:
        for block in parallel.blocks(self.rows):
            matrices.release(self._content)
            yield block.stop - block.start, partial(self._table[block].select, columns)


def columnar_table(name: str, files: dict[str, File], *, parquet: bool) -> Table:
    """One table from parts by relative path. Hive folders such as year=2020 become columns."""
    kind = "parquet" if parquet else "an Arrow file"
    opened = [(_Parquet if parquet else _Feather)(file) for file in files.values()]
    partitions = [dict(_partitions(path)) for path in files]
    stored = opened[0].schema.names
    columns = (*stored, *(key for key in partitions[0] if key not in stored))

    def batch(
        file: File,
        keys: dict[str, str],
        wanted: list[str],
        offset: int,
        rows: int,
        read: Any,
        exact: bool,
    ) -> Batch:
        with reading(file.name, kind):
            table = read()
            table.validate(full=True)
            if table.num_columns and len(table) != rows:
                raise ValueError(f"{len(table)} rows stand where its footer promises {rows}")
            found = [
                table[title] if title in stored else _repeated(keys[title], rows, exact=exact)
                for title in wanted
            ]
            found = found if exact else list(map(arrays.plain, found))
        return Batch(found, row_of(file.name, offset))

    def parts(wanted: Sequence[int], *, exact: bool = False) -> Parts:
        titles = [columns[at] for at in wanted]
        inside = list(dict.fromkeys(title for title in titles if title in stored))
        for part, keys in zip(opened, partitions, strict=True):
            positions_in_part(part.file.name, part.schema.names, inside)
            for title in set(titles).difference(inside, keys):
                raise InputError(
                    f"{part.file.name} is not under a {quoted(title + '=...')} folder.",
                    "partition every part in the same way",
                )
            offset = 0
            for rows, read in part.parts(inside):
                yield partial(batch, part.file, keys, titles, offset, rows, read, exact)
                offset += rows
            if exact and not part.rows:  # an empty file still has types
                empty = partial(pa.Table.from_batches, [], part.schema)
                yield partial(batch, part.file, keys, titles, 0, 0, empty, exact)

    paths = [str(file.path) for file in files.values() if file.path and not file.compression]
    uniform = all(part.schema.equals(opened[0].schema) for part in opened)
    uniform = uniform and len({title.casefold() for title in stored}) == len(stored)
    rows = sum(part.rows for part in opened)
    return Table(
        name=name,
        columns=columns,
        parts=parts,
        stored_columns=stored_from(name, rows, partial(parts, exact=True)),
        sample=cache(partial(sample_of, parts)),
        partitions=len(columns) - len(stored),
        rows=rows,
        native=paths if parquet and uniform and len(paths) == len(files) else None,
        native_types=_types(opened[0].schema),
        keys=_relbench_keys(opened[0].schema),
    )


def _relbench_keys(schema: Any) -> Keys | None:
    with suppress(KeyError, ValueError, TypeError, AttributeError):
        primary = json.loads(schema.metadata[b"pkey_col"])
        foreign = json.loads(schema.metadata[b"fkey_col_to_pkey_table"]).items()
        primary = primary if primary in schema.names else None
        return Keys(primary, {column: (str(table), None) for column, table in foreign})
    return None


def verify_checksums(path: Path, columns: Iterable[str]) -> None:
    """Refuse a parquet file whose page checksums show damage to these columns.

    Only the page headers say whether there are any, and a writer gives them to every page or to
    none. So a file without them costs one short read.
    """
    with reading(str(path), "parquet"), path.open("rb") as stream:
        if _NO_CHECKSUM.match(stream.read(32)):
            return
    table = columnar_table(str(path), {path.name: local(path)}, parquet=True)
    parts = table.parts([table.columns.index(title) for title in columns])
    for _ in parallel.ordered_map(operator.call, parts):
        pass


def _types(schema: Any) -> tuple[str, ...]:
    return tuple(str(t.value_type if pa.types.is_dictionary(t) else t) for t in schema.types)


def _partitions(path: str) -> Iterator[tuple[str, str]]:
    for folder in path.split("/")[:-1]:
        key, equals, value = map(unquote, folder.partition("="))
        if equals:
            yield key, value


def _repeated(value: str, rows: int, *, exact: bool) -> Any:
    if value == _HIVE_NULL:
        return pa.nulls(rows, pa.large_string()) if exact else _repeated("", rows, exact=False)
    return pa.repeat(arrays.text_array([value])[0], rows)
