"""Read parquet, Arrow and Feather files, in-memory Arrow tables and Spark DataFrames."""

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
from graphaudit.model.keys import ForeignKey, Keys
from graphaudit.model.table import (
    SAMPLE_ROWS,
    Batch,
    Parts,
    Table,
    positions_in_part,
    row_locator,
    sample_column,
    stored_reader,
)
from graphaudit.readers.files import File, local_file, reading
from graphaudit.readers.formats.pandas_index import find_range_index

_MAX_PART_ROWS = 1 << 21  # a larger row group is streamed, to bound the memory use
_STREAMED_ROWS, _STREAMED_BYTES = 1 << 19, 1 << 22
_ROW_GROUP_HEADROOM = 40  # a row group is read whole if this many fit in memory for each thread
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
# A parquet file's first page header, in Thrift's compact form: three integers (0x15, then a varint)
# for its type and sizes, and then one of the structs that follow where a checksum would stand.
_NO_CHECKSUM = re.compile(rb"PAR1(\x15[\x80-\xff]*[\x00-\x7f]){3}[\x2c\x3c\x4c\x5c]")


def arrow_table(name: str, table: Any) -> Table:
    def batch(wanted: Sequence[int], block: slice) -> Batch:
        columns = [arrays.plain(table.column(position)[block]) for position in wanted]
        return Batch(columns, row_locator(name, block.start))

    return Table(
        name=name,
        columns=tuple(table.column_names),
        parts=lambda wanted: (
            partial(batch, wanted, block) for block in parallel.blocks(len(table))
        ),
        stored_columns=lambda wanted: list(map(table.column, wanted)),
        sample=lambda position: arrays.python_values(table.column(position)[:SAMPLE_ROWS]),
        rows=len(table),
    )


def spark_table(name: str, frame: Any) -> Table:
    """Wrap a Spark DataFrame. Only a sample is collected, unless another engine reads it."""
    sample = frame.limit(SAMPLE_ROWS).toArrow()

    def collect(wanted: Sequence[int]) -> Any:
        columns = [frame[position].alias(f"c{index}") for index, position in enumerate(wanted)]
        return frame.select(columns).toArrow()

    return replace(
        arrow_table(name, sample),
        parts=lambda wanted: arrow_table(name, collect(wanted)).parts(range(len(wanted))),
        stored_columns=lambda wanted: collect(wanted).columns,
        native=frame,
        native_types=_type_names(sample.schema),
    )


class _ParquetFile:
    """A reader of one parquet file, in parts of one or more row groups."""

    def __init__(self, file: File) -> None:
        self.file = file
        self.metadata = None
        self._decompressed = None
        with reading(file.name, "parquet"):
            if file.compression:
                self._decompressed = pa.py_buffer(file.open_seekable().read())
            with self._open() as opened:
                self.metadata = opened.metadata
                self.schema = opened.schema_arrow
        self.rows: int = self.metadata.num_rows

    def _open(self) -> Any:
        from pyarrow import parquet

        source = self._decompressed or (self.file.open_stored() if self.file.path is None else None)
        return parquet.ParquetFile(
            source or pa.OSFile(str(self.file.path)),
            metadata=self.metadata,
            buffer_size=1 << 17,
            pre_buffer=False,
            page_checksum_verification=True,
        )

    def _batch_sizes(self, columns: list[str]) -> tuple[int, int]:
        """Return the most rows to read in one piece, and the batch size for larger row groups."""
        assert self.metadata is not None
        row_bytes = max(sum(self._row_bytes[name] for name in columns), 8)
        group = min(self.metadata.row_group(0).num_rows if self.rows else 0, _MAX_PART_ROWS)
        if budget.fits(_ROW_GROUP_HEADROOM * parallel.THREADS * group * row_bytes):
            return _MAX_PART_ROWS, _STREAMED_ROWS
        pages = min(2 * group * row_bytes, footprint.PARQUET_COLUMN_BUFFER * len(columns))
        budget.claim(pages, f"Reading {self.file.name}")
        batch_rows = _STREAMED_BYTES // row_bytes // parallel.THREADS + 1
        return batch_rows, batch_rows

    def parts(self, columns: list[str]) -> Iterator[tuple[int, Callable[[], Any]]]:
        """Yield each part's row count and a function that reads the part."""
        assert self.metadata is not None
        groups: list[int] = []
        rows, (max_rows, batch_rows) = 0, self._batch_sizes(columns)
        for group in range(self.metadata.num_row_groups):
            groups.append(group)
            rows += self.metadata.row_group(group).num_rows
            if rows > max_rows:
                with reading(self.file.name, "parquet"):
                    for batch in self._open().iter_batches(batch_rows, groups, columns):
                        yield len(batch), partial(batch.select, columns)
            elif rows >= parallel.BLOCK or group == self.metadata.num_row_groups - 1:
                yield rows, partial(self._read, groups, columns)
            else:
                continue
            groups, rows = [], 0

    @cached_property
    def _row_bytes(self) -> Counter[str]:
        """The estimated decoded bytes per row of each column. The encoded size may be far less."""
        assert self.metadata is not None
        sizes = Counter[str]()
        if not self.rows:
            return sizes
        group, column_names = self.metadata.row_group(0), set(self.schema.names)
        for chunk in map(group.column, range(group.num_columns)):
            path = chunk.path_in_schema  # a list column has a dotted path
            name = path if path in column_names else path.partition(".")[0]
            size = max(chunk.total_uncompressed_size, 8 * chunk.num_values)
            sizes[name] += size // max(group.num_rows, 1)
        return sizes

    def _read(self, groups: list[int], columns: list[str]) -> Any:
        with self._open() as opened:
            return opened.read_row_groups(groups, columns, use_threads=False)


class _ArrowFile:
    """A reader of one Arrow IPC file or stream."""

    def __init__(self, file: File) -> None:
        self.file = file
        with reading(file.name, "an Arrow file"):
            with file.open_seekable() as stream:
                self._content: Any = (
                    matrices.map_file(stream, (file.size,), np.uint8)
                    if file.plain_path
                    else stream.read()
                )
            data = pa.py_buffer(self._content)
            if data[:6].to_pybytes() == b"ARROW1":
                reader = pa.ipc.open_file(data)
                batch_share = 1 / max(reader.num_record_batches, 1)
                file.claim(footprint.ARROW_BATCH_COPIES * batch_share)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            else:
                batches = reader = pa.ipc.open_stream(data)
            self._table = pa.Table.from_batches(map(self._validate, batches), reader.schema)
        self.schema = self._table.schema
        self.rows = len(self._table)

    def _validate(self, batch: Any) -> Any:
        """Validate a record batch, and check that it fits in memory once decompressed."""
        batch.validate(full=True)
        matrices.release(self._content)
        budget.claim(batch.nbytes, f"Reading {self.file.name}")
        return batch

    def parts(self, columns: list[str]) -> Iterator[tuple[int, Callable[[], Any]]]:
        for block in parallel.blocks(self.rows):
            matrices.release(self._content)
            yield block.stop - block.start, partial(self._table[block].select, columns)


def columnar_table(name: str, files: dict[str, File], *, parquet: bool) -> Table:
    """Join files, keyed by relative path, into a table.

    A pandas RangeIndex adds a column after the stored ones, and so do Hive folders (year=2020).
    """
    format_name = "parquet" if parquet else "an Arrow file"
    readers = [(_ParquetFile if parquet else _ArrowFile)(file) for file in files.values()]
    partitions = [dict(_hive_partitions(path)) for path in files]
    index = find_range_index(
        [reader.schema for reader in readers],
        [reader.rows for reader in readers],
        is_in_order=not partitions[0],
    )
    stored_names = readers[0].schema.names
    own_names = [*stored_names, *([index.name] if index and index.name not in stored_names else [])]
    columns = (*own_names, *(key for key in partitions[0] if key not in own_names))

    def is_range(part: int, column: str) -> bool:
        return index is not None and column == index.name and index.parts[part] is not None

    def read_batch(
        part: int,
        selected: list[str],
        offset: int,
        rows: int,
        read_part: Any,
        as_stored: bool,
    ) -> Batch:
        file, partition = readers[part].file, partitions[part]
        with reading(file.name, format_name):
            table = read_part()
            table.validate(full=True)
            if table.num_columns and len(table) != rows:
                raise ValueError(f"{len(table)} rows were read where its footer declares {rows}")
            values = [
                index.column(part, offset, rows)
                if index and is_range(part, column)
                else table[column]
                if column in own_names
                else _partition_column(partition[column], rows, as_stored=as_stored)
                for column in selected
            ]
            values = values if as_stored else list(map(arrays.plain, values))
        return Batch(values, row_locator(file.name, offset))

    def parts(positions: Sequence[int], *, as_stored: bool = False) -> Parts:
        selected = [columns[position] for position in positions]
        own = list(dict.fromkeys(column for column in selected if column in own_names))
        for part, (reader, partition) in enumerate(zip(readers, partitions, strict=True)):
            in_file = [column for column in own if not is_range(part, column)]
            positions_in_part(reader.file.name, reader.schema.names, in_file)
            for column in set(selected).difference(own, partition):
                raise InputError(
                    f"{reader.file.name} is not under a {quoted(column + '=...')} folder.",
                    "partition every part in the same way",
                )
            offset, batch = 0, partial(read_batch, part, selected)
            for rows, read in reader.parts(in_file):
                yield partial(batch, offset, rows, read, as_stored)
                offset += rows
            if as_stored and not reader.rows:  # an empty file still has types
                yield partial(batch, 0, 0, partial(pa.Table.from_batches, [], reader.schema), True)

    paths = [str(file.path) for file in files.values() if file.plain_path]
    is_uniform = all(reader.schema.equals(readers[0].schema) for reader in readers)
    is_uniform &= len(set(map(str.casefold, stored_names))) == len(stored_names)
    rows = sum(reader.rows for reader in readers)
    return Table(
        name=name,
        columns=columns,
        parts=parts,
        stored_columns=stored_reader(name, rows, partial(parts, as_stored=True)),
        sample=cache(partial(sample_column, parts)),
        partitions=len(columns) - len(own_names),
        rows=rows,
        native=paths if parquet and is_uniform and len(paths) == len(files) else None,
        native_types=_type_names(readers[0].schema),
        keys=_relbench_keys(readers[0].schema),
    )


def _relbench_keys(schema: Any) -> Keys | None:
    with suppress(KeyError, ValueError, TypeError, AttributeError):
        primary = json.loads(schema.metadata[b"pkey_col"])
        foreign = json.loads(schema.metadata[b"fkey_col_to_pkey_table"]).items()
        primary = primary if primary in schema.names else None
        references = tuple(ForeignKey((column,), str(table)) for column, table in foreign)
        return Keys((primary,) if primary else (), references)
    return None


def verify_checksums(path: Path, columns: Iterable[str]) -> None:
    """Raise if a parquet file's page checksums show damage to these columns.

    Only the page headers say whether there are any, and a writer gives them to every page or to
    none. So a file without them costs one short read.
    """
    with reading(str(path), "parquet"), path.open("rb") as stream:
        if _NO_CHECKSUM.match(stream.read(32)):
            return
    table = columnar_table(str(path), {path.name: local_file(path)}, parquet=True)
    parts = table.parts([table.columns.index(name) for name in columns])
    for _ in parallel.ordered_map(operator.call, parts):
        pass


def _type_names(schema: Any) -> tuple[str, ...]:
    types = (dtype.value_type if pa.types.is_dictionary(dtype) else dtype for dtype in schema.types)
    return tuple(map(str, types))


def _hive_partitions(path: str) -> Iterator[tuple[str, str]]:
    """Yield the key and value of each folder such as year=2020 in a relative path."""
    for folder in path.split("/")[:-1]:
        key, equals, value = map(unquote, folder.partition("="))
        if equals:
            yield key, value


def _partition_column(value: str, rows: int, *, as_stored: bool) -> Any:
    if value == _HIVE_NULL and as_stored:
        return pa.nulls(rows, pa.large_string())
    return pa.repeat(arrays.text_array(["" if value == _HIVE_NULL else value])[0], rows)
