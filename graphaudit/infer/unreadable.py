"""Keep track of the tables that inference could not read, so that the result names them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from graphaudit.errors import InputError, listed
from graphaudit.model.graph import Caveat
from graphaudit.readers.connections import DatabaseInUse
from graphaudit.readers.formats.dialect import LineBreakInCell
from graphaudit.readers.inputs import Input

# Such a file may be a table, but if it cannot be read as one, it is prose.
_DESCRIPTION = re.compile(r"(?i)(^|/)(meta(data)?|info|about|description|notes?)\.txt$")
_failed_inputs: ContextVar[set[str] | None] = ContextVar("failed_inputs", default=None)


@contextmanager
def recording_failures() -> Iterator[set[str]]:
    """Yield a set that collects the names of the tables that the block fails to read."""
    token = _failed_inputs.set(failed := set[str]())
    try:
        yield failed
    finally:
        _failed_inputs.reset(token)


@contextmanager
def reading_table(name: str) -> Iterator[None]:
    """Record that a table is unreadable if the block, which only reads it, fails."""
    try:
        yield
    except InputError as error:
        # Free text with line breaks is no damage.
        if (failed := _failed_inputs.get()) is not None and not isinstance(error, LineBreakInCell):
            failed.update(error.input_names or [name])  # another table may be at fault
        raise


def raise_if_locked(error: Exception) -> None:
    """Stop at a locked database, since a result must not depend on another program's timing."""
    if isinstance(error, DatabaseInUse):
        raise error


def unreadable_caveats(unused: Mapping[str, Input], failed: set[str]) -> tuple[Caveat, ...]:
    """Name those of the unused tables, given by path, that could not be read."""
    paths = [
        path
        for path, table in unused.items()
        if table.is_table_file
        and not _DESCRIPTION.search(path)
        and failed & {table.name, *(file.name for file in table.files)}
    ]
    return _caveats("could not be read", paths, " Give one as the SOURCE to see why.")


def denied_caveats(tables: Iterable[str]) -> tuple[Caveat, ...]:
    """Name the tables of a server that the user may not read."""
    return _caveats("need the SELECT privilege", list(dict.fromkeys(tables)))


def _caveats(reason: str, tables: list[str], advice: str = "") -> tuple[Caveat, ...]:
    text = f"These tables {reason}, and were not examined: {listed(tables, len(tables))}.{advice}"
    return (Caveat(text),) if tables else ()
