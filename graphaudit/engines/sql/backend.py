"""What the SQL needs from a database.

Queries are templates: `{name}` is a table of ours, or one of the few words on which the dialects
differ. Users' paths, column names and values never enter a template.

Rows from Python into the database, by way of scratch parquet files.

Bringing the ids of a finding's nodes and rows out of the database.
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

from graphaudit import budget, progress
from graphaudit.errors import GraphAuditError
from graphaudit.kernels import arrays, matrices
from graphaudit.kernels.types import Arrow, Column, Ids
from graphaudit.model.findings import Rows
from graphaudit.model.id_equality import WHOLE_NUMBER
from graphaudit.model.table import Scan

_TIDY = r"^[!-~]([ -~]*[!-~])?\z"  # printable ASCII without outer spaces, which no rule changes


class _Words(dict[str, str]):
    def __missing__(self, table: str) -> str:
        return f"{self['prefix']}{table}"


class Backend(ABC):
    name: str

    def __init__(self, folder: Path, **words: str) -> None:
        """`words` has prefix, row_id, hash, matches and raw (a string's mark)."""
        self.folder = folder
        literals = {"tidy": _TIDY, "whole_number": WHOLE_NUMBER}
        self._words = _Words(
            words, **{key: f"{words['raw']}'{text}'" for key, text in literals.items()}
        )

    def sql(self, template: str) -> str:
        return template.format_map(self._words)

    def rows(self, template: str) -> list[tuple[Any, ...]]:
        return list(
            zip(*(column.to_pylist() for column in self.fetch(template).columns), strict=True)
        )

    def row(self, template: str) -> tuple[Any, ...] | None:
        return next(iter(self.rows(f"{template} LIMIT 1")), None)

    def numbers(self, template: str) -> list[Any]:
        """One row of aggregates, with 0 for the null that an empty table gives."""
        return [value or 0 for value in self.rows(template)[0]]

    @abstractmethod
    def fetch(self, template: str) -> Any:
        """A small result as an Arrow table."""

    def batches(self, template: str) -> Iterator[Any]:
        """A result of any size, as Arrow record batches."""
        return iter(self.fetch(template).to_batches())

    @abstractmethod
    def view(self, name: str, template: str) -> None: ...

    @abstractmethod
    def keep(self, name: str, template: str) -> None:
        """Compute a table now and store it. It may replace a table that the query reads."""

    def step(self, name: str, template: str, rows: int) -> None:
        """A part of a longer query, with about so many rows. It may be a view or a table."""
        self.view(name, template)

    @abstractmethod
    def upload(self, name: str, table: Any) -> None: ...

    @abstractmethod
    def scan(self, name: str, scan: Scan) -> None:
        """Make a view of the scan's columns, named by their roles."""

    def staged(self, name: str, path: Path, columns: Mapping[str, str]) -> None:
        """Make a view of a parquet file in `folder`."""
        self.scan(name, Scan([str(path)], columns, {}))


def disk_full(folder: Path) -> GraphAuditError:
    return GraphAuditError(
        f"The disk that holds {folder.parent} is full.",
        "free some space, or point TMPDIR at a larger disk",
    )


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder that goes away on success, on error and on Ctrl-C."""
    folder = Path(tempfile.gettempdir(), "graphaudit")
    try:
        with tempfile.TemporaryDirectory(prefix="graphaudit-", ignore_cleanup_errors=True) as name:
            yield Path(name)
    except Exception as error:
        signs = (
            "No space left on device",
            "max_temp_directory_size",
            "File too large",
            "quota exceeded",
        )
        if not isinstance(error, GraphAuditError) and any(sign in str(error) for sign in signs):
            raise disk_full(folder) from error
        raise


def engine_failed(engine: str, error: object) -> GraphAuditError:
    detail = str(error).strip().partition("\n")[0][:300].rstrip(".")
    return GraphAuditError(
        f"{engine} could not finish: {detail}.",
        "check that the files are whole and that every machine can read them",
    )


Piece = tuple[str, Mapping[str, str]]  # a view, and the Arrow type of each column in it
Columns = Mapping[str, Column]


def stage(db: Backend, name: str, batches: Iterable[Columns], rows: int | None) -> list[Piece]:
    """Write batches to one file for each set of types that they come in."""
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
    for at, schema in enumerate(writers):
        view = f"{name}_{at}"
        db.staged(view, db.folder / f"{view}.parquet", {role: role for role in schema.names})
        pieces.append((view, {field.name: str(field.type) for field in schema}))
    return pieces


def apply_rule(db: Backend, name: str, query: str, rule: Callable[[Arrow], Column]) -> str:
    """A table of a query's text ids, as `id`, and what a rule makes of each, as `value`.

    This is how the database follows rules that are written once, in `clean`.
    """
    found = (arrays.to_text(batch.column(0)) for batch in db.batches(query))
    columns = chain(found, [arrays.text_array([])])
    batches = ({"id": ids, "value": arrays.to_text(rule(ids))} for ids in columns)
    ((view, _),) = stage(db, name, batches, None)
    return f"{{{view}}}"


_FOUND = "SELECT * FROM {found}"
_ROW_BYTES = 50
_COPIES = 3  # to join a finding's pieces, and to sort it for examples


def columns(db: Backend, template: str) -> list[Column]:
    """A query's columns: NumPy for numbers, Arrow for text. Many integer ids stay on disk."""
    db.keep("found", template)
    (count,), first = db.numbers("SELECT count(*) FROM {found}"), db.fetch(f"{_FOUND} LIMIT 1000")
    if count == len(first):
        return [arrays.plain(column) for column in first.columns]
    size = first.nbytes * count / len(first)
    if first.schema.types == [pa.int64()] and not matrices.is_roomy(size):
        pieces = (arrays.to_numpy(batch.column(0)) for batch in db.batches(_FOUND))
        return [matrices.of_pieces(pieces, (count,), np.int64)]
    budget.claim(_COPIES * size, "Listing what was found")
    return [arrays.plain(column) for column in db.fetch(_FOUND).columns]


def ids_where(db: Backend, condition: str) -> Ids:
    return columns(db, f"SELECT id FROM {{nodes}} WHERE {condition}")[0]


def repeated_rows(db: Backend, *, shared: bool) -> Rows:
    repeated = """
        SELECT low AS one, high AS other, n_forward - 1 AS repeats FROM {pairs}
        WHERE low <> high AND n_forward > 1
        UNION ALL SELECT high, low, n - n_forward - 1 FROM {pairs} WHERE n - n_forward > 1"""
    query = f"""
        SELECT s.id AS source, t.id AS target, repeats FROM ({repeated}) r
        JOIN {{nodes}} s ON r.one = s.node JOIN {{nodes}} t ON r.other = t.node"""
    if shared:
        query = (
            "SELECT id, far, n - 1 AS repeats FROM {members} JOIN {nodes} USING (node) WHERE n > 1"
        )
    source, target, repeats = columns(db, query)
    budget.claim(_ROW_BYTES * int(arrays.to_numpy(repeats).sum()), "Listing the repeated rows")
    each = np.arange(len(repeats)).repeat(arrays.to_numpy(repeats))
    return Rows(arrays.take(source, each), arrays.take(target, each))
