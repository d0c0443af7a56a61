"""What the SQL needs from a database.

Queries are templates: `{name}` is a table of ours, or one of the few words on which the dialects
differ. Users' paths, column names and values never enter a template.
"""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graphaudit.clean.overlap import WHOLE_NUMBER
from graphaudit.errors import GraphAuditError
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
