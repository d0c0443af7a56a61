"""One read-only snapshot of a PostgreSQL database, shared by all the reads of an API call.

Short queries run on the connection that holds the snapshot. A connection can stream only one result
at a time, so each long read opens another, which imports the snapshot.
"""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from graphaudit import database_urls
from graphaudit.errors import InputError, MachineError, import_extra
from graphaudit.readers.connections import LOCK_WAIT_SECONDS, POSTGRESQL, DatabaseInUse

_CONNECT_SECONDS = 10  # by default, libpq waits for as long as the operating system does
_BATCH_BYTES = 1 << 21  # the driver's default of 16 MiB would delay the work on the first rows
_BEGIN = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_SETTINGS = {
    # These four make every scan of a table return its rows in storage order.
    "synchronize_seqscans": "off",
    "max_parallel_workers_per_gather": "0",
    "enable_indexonlyscan": "off",
    "enable_seqscan": "on",
    "jit": "off",  # compiling costs more than it saves in a scan
    "client_encoding": "UTF8",
    "lock_timeout": f"{LOCK_WAIT_SECONDS:.0f}s",
    "idle_in_transaction_session_timeout": "0",  # the snapshot must outlast a long analysis
}
_CONNECTION_HINTS = {
    "password": "check the user, and give the password in the URL, PGPASSWORD or ~/.pgpass",
    "database .* does not exist": "check the database's name; psql --list shows the names",
    "role .* does not exist|pg_hba": "check the user, and that the server lets it connect",
    "URI|invalid .*(option|value)": "check the URL's parameters and the PG* variables",
}
_UNREACHABLE_HINT = "check the host and the port, and that the server is running"
_LOCK_NOT_AVAILABLE, _INSUFFICIENT_PRIVILEGE = "55P03", "42501"  # SQLSTATE codes
# The SQLSTATE classes of a lost connection, a conflict on a standby, scarce resources and timeouts.
_TEMPORARY_FAILURES = ("08", "40", "53", "57")
_DRIVER_PREFIX = re.compile(r"^.*?(FATAL: +|ERROR: +|failed: |Failed to connect: )+")


class ServerSnapshot:
    """A PostgreSQL database as it was when it was opened. Once closed, it cannot be read."""

    dbms = POSTGRESQL
    has_log = True  # as for a file with a write-ahead log, a writer may be active

    def __init__(self, url: str) -> None:
        self.name = url
        self._lock = threading.Lock()
        self._streams: set[ExitStack] = set()
        driver = import_extra("adbc_driver_postgresql", "postgres", "Reading PostgreSQL")
        defaults = {"fallback_application_name": "graphaudit"}
        if "PGCONNECT_TIMEOUT" not in os.environ:
            defaults["connect_timeout"] = str(_CONNECT_SECONDS)
        with ExitStack() as stack:
            self._database = self._open_database(driver, defaults)
            stack.callback(self._database.close)
            with self._reporting(url):
                self._connection = stack.enter_context(self._connect())
                exported = _fetch(self._connection, "SELECT pg_catalog.pg_export_snapshot()")
            self._snapshot_id = exported[0][0].as_py()
            self._stack = stack.pop_all()
        self._is_open = True

    def _open_database(self, driver: Any, defaults: dict[str, str]) -> Any:
        from adbc_driver_manager import Error

        try:
            return driver.connect(database_urls.with_password(self.name, **defaults))
        except Error as error:
            reason = _reason(error)
        # Raised out here, so that the driver's error, which may quote the password, is not chained.
        hints = (hint for cause, hint in _CONNECTION_HINTS.items() if re.search(cause, reason))
        raise InputError(
            f"{self.name} could not be opened: {reason}.", next(hints, _UNREACHABLE_HINT)
        )

    @contextmanager
    def _connect(self, snapshot_id: str | None = None) -> Iterator[Any]:
        """Yield a connection in a read-only transaction, which sees the given snapshot."""
        from adbc_driver_manager import AdbcConnection

        statements = [_BEGIN]
        statements += [f"SET TRANSACTION SNAPSHOT '{snapshot_id}'"] if snapshot_id else []
        statements += [f"SET LOCAL {name} = '{value}'" for name, value in _SETTINGS.items()]
        with AdbcConnection(self._database) as connection:
            for statement in statements:
                _execute(connection, statement)
            yield connection

    def fetch(self, name: str, query: str) -> Any:
        """Return the whole result of a short query as an Arrow table. Errors are about `name`."""
        with self._lock, self._reporting(name):
            self._check_open()
            # Without a savepoint, one view that fails would end the transaction.
            _execute(self._connection, "SAVEPOINT before_query")
            try:
                result = _fetch(self._connection, query)
            except Exception:
                _execute(self._connection, "ROLLBACK TO before_query")
                raise
            _execute(self._connection, "RELEASE before_query")
            return result

    def stream(self, name: str, query: str) -> Iterator[Any]:
        """Yield a query's result in Arrow batches. Closing the iterator stops the query."""
        self._check_open()
        with self._reporting(name), ExitStack() as stack:
            self._streams.add(stack)
            stack.callback(self._streams.discard, stack)
            connection = stack.enter_context(self._connect(self._snapshot_id))
            for batch in stack.enter_context(_query(connection, query)):
                yield batch
                self._check_open()

    def close(self) -> None:
        self._is_open = False
        with self._stack:
            while self._streams:  # unfinished reads
                self._streams.pop().close()

    def _check_open(self) -> None:
        if not self._is_open:
            raise DatabaseInUse(
                f"The snapshot of {self.name} ended when the graph had been read.",
                "give the function the database's URL in place of the loaded graph",
            )

    @contextmanager
    def _reporting(self, name: str) -> Iterator[None]:
        """Convert the driver's errors.

        A temporary failure is no InputError, for which inference would go on without the table.
        """
        import pyarrow as pa
        from adbc_driver_manager import Error

        try:
            yield
        except MemoryError:
            raise
        except (Error, pa.ArrowException, OSError) as error:
            message = f"{name} could not be read: {_reason(error)}."
            state = getattr(error, "sqlstate", None)
            if state == _INSUFFICIENT_PRIVILEGE:
                raise InputError(message, "ask for the SELECT privilege").about(name) from None
            if state == _LOCK_NOT_AVAILABLE:
                raise MachineError(message, "try again when the lock on it is released") from None
            if _is_temporary(error, state):
                raise MachineError(message, "check the server and its limits, and retry") from None
            raise InputError(message, "check that psql can select from it").about(name) from None


def _is_temporary(error: Exception, state: str | None) -> bool:
    """Return whether the server or the connection failed, rather than the table's definition."""
    if state:
        return state.startswith(_TEMPORARY_FAILURES)
    # An error that arrives among the rows has lost its SQLSTATE.
    text = str(error)
    return "ERROR:" not in text or bool(re.search("canceling|out of memory|could not", text))


def _reason(error: Exception) -> str:
    """Return the first line of a driver's error, without its prefixes."""
    line = database_urls.without_secret_parameters(str(error)).strip().partition("\n")[0]
    while (shorter := _DRIVER_PREFIX.sub("", line)) != line:
        line = shorter
    return line.rstrip(". ")


def _execute(connection: Any, sql: str) -> None:
    from adbc_driver_manager import AdbcStatement

    with AdbcStatement(connection) as statement:
        statement.set_sql_query(sql)
        statement.execute_update()


@contextmanager
def _query(connection: Any, query: str) -> Iterator[Any]:
    """Yield a reader of a query's batches. ADBC's DB-API would import pandas, which is slow."""
    import pyarrow as pa
    from adbc_driver_manager import AdbcStatement

    with AdbcStatement(connection) as statement:
        options = {"adbc.postgresql.batch_size_hint_bytes": str(_BATCH_BYTES)}
        if query.startswith("EXPLAIN"):  # which COPY, the driver's fast path, cannot run
            options["adbc.postgresql.use_copy"] = "false"
        statement.set_options(**options)
        statement.set_sql_query(query)
        handle, _ = statement.execute_query()
        with closing(pa.RecordBatchReader.from_stream(handle)) as reader:
            yield reader


def _fetch(connection: Any, query: str) -> Any:
    with _query(connection, query) as reader:
        return reader.read_all()
