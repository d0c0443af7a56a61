"""The DuckDB backend: an embedded database that spills to a scratch folder."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graphaudit import budget, footprint
from graphaudit.engines.sql.backend import Backend, engine_failed, scratch_folder
from graphaudit.kernels import arrays, parallel
from graphaudit.model.table import Scan


class DuckDB(Backend):
    """A connection to a temporary DuckDB database."""

    name = "duckdb"

    def __init__(self, connection: Any, folder: Path, memory_limit: int) -> None:
        """Give `Backend` DuckDB's dialect, in which a raw string literal needs no prefix."""
        dialect = {"row_id": "row_number() OVER ()", "hash": "hash", "matches": "regexp_matches"}
        super().__init__(folder, prefix="t_", raw="", **dialect)
        self._connection, self._memory_limit = connection, memory_limit

    def fetch(self, template: str) -> Any:
        return self._connection.sql(self.sql(template)).to_arrow_table()

    def batches(self, template: str) -> Iterator[Any]:
        return iter(self._connection.sql(self.sql(template)).to_arrow_reader(parallel.BLOCK))

    def view(self, name: str, template: str) -> None:
        self._connection.execute(self.sql(f"CREATE OR REPLACE TEMP VIEW {{{name}}} AS {template}"))

    def keep(self, name: str, template: str) -> None:
        self._connection.execute(self.sql(f"CREATE OR REPLACE TABLE {{{name}}} AS {template}"))

    def step(self, name: str, template: str, rows: int) -> None:
        """Define an intermediate result as a view, or store it if `rows` rows exceed the memory.

        A join or an aggregation spills to disk well only if it runs as a query of its own.
        """
        if rows * footprint.DUCKDB_ROW > self._memory_limit:
            self.keep(f"{name}_kept", template)
            template = f"SELECT * FROM {{{name}_kept}}"
        self.view(name, template)

    def upload(self, name: str, table: Any) -> None:
        self._connection.register(self.sql(f"{{{name}}}"), table)

    def scan(self, name: str, scan: Scan) -> None:
        paths = [glob.escape(str(Path(path).absolute())) for path in scan.table]
        self._connection.execute(f"SET VARIABLE paths_of_{name} = ?", [paths])
        quoted = {role: column.replace('"', '""') for role, column in scan.columns.items()}
        chosen = ", ".join(f'"{column}" AS {role}' for role, column in quoted.items())
        # Parquet's statistics leave NaN out, and DuckDB would otherwise trust them.
        flags = "hive_partitioning = false, can_have_nan = true"
        files = f"read_parquet(getvariable('paths_of_{name}'), {flags})"
        self._connection.execute(
            f"CREATE OR REPLACE TEMP VIEW {self.sql(f'{{{name}}}')} AS SELECT {chosen} FROM {files}"
        )


@contextmanager
def connect() -> Iterator[DuckDB]:
    """Open a temporary database that keeps to the memory and CPU limits."""
    import duckdb

    arrays.release_memory()
    budget.claim(footprint.DUCKDB_MINIMUM, "DuckDB")
    memory_limit = footprint.duckdb_limit(budget.room())
    with _translated_errors(duckdb), scratch_folder() as folder:
        settings: dict[str, Any] = {
            "memory_limit": f"{memory_limit}B",
            "threads": max(1, min(parallel.USABLE, memory_limit // footprint.DUCKDB_THREAD)),
            "temp_directory": str(folder / "spill"),
            "preserve_insertion_order": False,
            # Freed memory goes back to the system soon.
            "allocator_flush_threshold": f"{memory_limit // 32}B",
            "allocator_bulk_deallocation_flush_threshold": f"{memory_limit // 32}B",
            "autoinstall_known_extensions": False,
        }
        with duckdb.connect(folder / "tables.duckdb", config=settings) as connection:
            connection.execute(
                "SET enable_progress_bar = false; PRAGMA disable_checkpoint_on_shutdown"
            )
            try:
                yield DuckDB(connection, folder, memory_limit)
            finally:
                connection.interrupt()  # after a signal, closing would wait for the query's threads


@contextmanager
def _translated_errors(duckdb: Any) -> Iterator[None]:
    """Turn DuckDB's exceptions into graphaudit's, or into the interruption that caused them."""
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise budget.OverLimit(
            f"DuckDB could not work within {budget.format_bytes(budget.limit())}.",
            f"raise --memory-limit; try {budget.format_bytes(2 * budget.limit())}",
        ) from error
    except (duckdb.Error, RuntimeError) as error:
        # A signal that arrives while DuckDB calls back into Python comes wrapped as its error.
        if re.search("(?i:interrupted)|failed: (SystemExit|KeyboardInterrupt)", str(error)):
            raise KeyboardInterrupt from error
        raise engine_failed("DuckDB", error) from error
