"""The interface between the SQL engine and a database, and moving rows in and out of it.

Queries are templates. `{name}` stands for one of the engine's tables, or for one of the few
expressions on which the SQL dialects differ. Users' paths, column names and values never enter a
template.
"""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from graphaudit import budget, footprint, progress
from graphaudit.errors import GraphAuditError
from graphaudit.kernels import arrays, matrices
from graphaudit.kernels.types import Arrow, Column, Ids
from graphaudit.model.findings import Rows
from graphaudit.model.ids import WHOLE_NUMBER
from graphaudit.model.table import Scan

# Printable ASCII without outer spaces, which normalising an id leaves unchanged.
_PLAIN_ID = r"^[!-~]([ -~]*[!-~])?\z"


class _Placeholders(dict[str, str]):
    """Fills a template's placeholders. Any name that is not listed is the name of a table."""

    def __missing__(self, table: str) -> str:
        return f"{self['prefix']}{table}"


class Backend(ABC):
    """A connection to a database, with a scratch folder. Its queries are all templates."""

    name: str

    def __init__(self, folder: Path, **dialect: str) -> None:
        """Take the dialect's spellings of `prefix`, `row_id`, `hash`, `matches` and `raw`.

        `prefix` begins every table's name, and `raw` marks a string literal without escapes.
        """
        self.folder = folder
        literals = {"plain_id": _PLAIN_ID, "whole_number": WHOLE_NUMBER}
        self._placeholders = _Placeholders(
            dialect, **{key: f"{dialect['raw']}'{text}'" for key, text in literals.items()}
        )

    def sql(self, template: str) -> str:
        """Return the template as SQL in this dialect."""
        return template.format_map(self._placeholders)

    def rows(self, template: str) -> list[tuple[Any, ...]]:
        """Return a small result as tuples."""
        return list(
            zip(*(column.to_pylist() for column in self.fetch(template).columns), strict=True)
        )

    def row(self, template: str) -> tuple[Any, ...] | None:
        """Return the first row of a result, or None if it is empty."""
        return next(iter(self.rows(f"{template} LIMIT 1")), None)

    def numbers(self, template: str) -> list[Any]:
        """Return one row of aggregates, with 0 in place of the NULL that an empty table gives."""
        return [value or 0 for value in self.rows(template)[0]]

    @abstractmethod
    def fetch(self, template: str) -> Any:
        """Return a small result as an Arrow table."""

    def batches(self, template: str) -> Iterator[Any]:
        """Return a result of any size as Arrow record batches."""
        return iter(self.fetch(template).to_batches())

    @abstractmethod
    def view(self, name: str, template: str) -> None:
        """Define a view, which is computed whenever a query reads it."""

    @abstractmethod
    def keep(self, name: str, template: str) -> None:
        """Compute a table now and store it. It may replace a table that the query reads."""

    def step(self, name: str, template: str, rows: int) -> None:
        """Define an intermediate result of about `rows` rows, as a view or as a stored table."""
        self.view(name, template)

    @abstractmethod
    def upload(self, name: str, table: Any) -> None:
        """Make a small Arrow table available to queries."""

    @abstractmethod
    def scan(self, name: str, scan: Scan) -> None:
        """Define a view of the scan's columns, named after their roles."""

    def staged(self, name: str, path: Path, columns: Mapping[str, str]) -> None:
        """Define a view of a parquet file in the scratch folder."""
        self.scan(name, Scan([str(path)], columns, {}))


def _disk_full(folder: Path) -> GraphAuditError:
    return GraphAuditError(
        f"The disk that holds {folder.parent} is full.",
        "free some space, or point TMPDIR at a larger disk",
    )


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Provide a private folder that is removed on success, on error and on Ctrl-C."""
    folder = Path(tempfile.gettempdir(), "graphaudit")
    try:
        with tempfile.TemporaryDirectory(prefix="graphaudit-", ignore_cleanup_errors=True) as name:
            yield Path(name)
    except Exception as error:
        disk_full_messages = (
            "No space left on device",
            "max_temp_directory_size",
            "File too large",
            "quota exceeded",
        )
        if not isinstance(error, GraphAuditError) and any(
            text in str(error) for text in disk_full_messages
        ):
            raise _disk_full(folder) from error
        raise


def engine_failed(engine: str, error: object) -> GraphAuditError:
    """Return an error that quotes the first line of the database's own message."""
    detail = str(error).strip().partition("\n")[0][:300].rstrip(".")
    return GraphAuditError(
        f"{engine} could not finish: {detail}.",
        "check that the files are whole and that every machine can read them",
    )


Piece = tuple[str, Mapping[str, str]]  # a view, and the Arrow type of each column in it
Columns = Mapping[str, Column]


def stage(db: Backend, name: str, batches: Iterable[Columns], rows: int | None) -> list[Piece]:
    """Pass batches to the database through scratch parquet files, one for each schema."""
    writers: dict[Any, Any] = {}
    with ExitStack() as stack, progress.task(f"Reading {name}", rows) as advance:
        for columns in batches:
            table = pa.table(list(map(arrays.to_arrow, columns.values())), list(columns))
            if table.schema not in writers:
                path = db.folder / f"{name}_{len(writers)}.parquet"
                writer = parquet.ParquetWriter(path, table.schema, use_dictionary=False)
                writers[table.schema] = stack.enter_context(writer)
            writers[table.schema].write_table(table)
            advance(len(table))
    arrays.release_memory()
    pieces: list[Piece] = []
    for index, schema in enumerate(writers):
        view = f"{name}_{index}"
        db.staged(view, db.folder / f"{view}.parquet", {role: role for role in schema.names})
        pieces.append((view, {field.name: str(field.type) for field in schema}))
    return pieces


def apply_rule(db: Backend, name: str, query: str, rule: Callable[[Arrow], Column]) -> str:
    """Apply a Python function to a query's text ids, and return the placeholder of the result.

    The result has the columns `id` and `value`. This is how the database follows the rules for ids
    that are written once, in `build`.
    """
    id_batches = (arrays.to_text(batch.column(0)) for batch in db.batches(query))
    columns = chain(id_batches, [arrays.text_array([])])
    batches = ({"id": ids, "value": arrays.to_text(rule(ids))} for ids in columns)
    ((view, _),) = stage(db, name, batches, None)
    return f"{{{view}}}"


_RESULT = "SELECT * FROM {result}"


def columns(db: Backend, template: str) -> list[Column]:
    """Return a query's columns, as NumPy arrays for numbers and Arrow arrays for text.

    A single integer column that is too large for memory is mapped from a scratch file.
    """
    db.keep("result", template)
    (count,), first = db.numbers("SELECT count(*) FROM {result}"), db.fetch(f"{_RESULT} LIMIT 1000")
    if count == len(first):
        return [arrays.plain(column) for column in first.columns]
    size = first.nbytes * count / len(first)
    if first.schema.types == [pa.int64()] and not matrices.fits_in_memory(size):
        pieces = (arrays.to_numpy(batch.column(0)) for batch in db.batches(_RESULT))
        return [matrices.map_buffers(pieces, (count,), np.int64)]
    budget.claim(footprint.sql_result(size), "Listing the findings")
    return [arrays.plain(column) for column in db.fetch(_RESULT).columns]


def ids_where(db: Backend, condition: str) -> Ids:
    """Return the ids of the rows of {nodes} that meet a SQL condition."""
    return columns(db, f"SELECT id FROM {{nodes}} WHERE {condition}")[0]


def repeated_rows(db: Backend, *, shared: bool) -> Rows:
    """Return each edge row, or membership row if `shared`, that repeats an earlier one."""
    repeated = """
        SELECT low AS from_node, high AS to_node, n_forward - 1 AS repeats FROM {pairs}
        WHERE low <> high AND n_forward > 1
        UNION ALL SELECT high, low, n - n_forward - 1 FROM {pairs} WHERE n - n_forward > 1"""
    query = f"""
        SELECT s.id AS source, t.id AS target, repeats FROM ({repeated}) r
        JOIN {{nodes}} s ON r.from_node = s.node JOIN {{nodes}} t ON r.to_node = t.node"""
    if shared:
        query = """
            SELECT id, shared_node, n - 1 AS repeats
            FROM {members} JOIN {nodes} USING (node) WHERE n > 1"""
    source, target, repeats = columns(db, query)
    budget.claim(
        footprint.SQL_REPEATED_ROW * int(arrays.to_numpy(repeats).sum()),
        "Listing the repeated rows",
    )
    row_indices = np.arange(len(repeats)).repeat(arrays.to_numpy(repeats))
    return Rows(arrays.take(source, row_indices), arrays.take(target, row_indices))
