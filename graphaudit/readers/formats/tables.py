"""Which format a table's files have, and opening them."""

from graphaudit.errors import InputError
from graphaudit.model.table import Table
from graphaudit.readers.databases import database_kind
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import sheets

_PARQUET = (".parquet", ".parq", ".pq")
_ARROW = (".arrow", ".feather", ".ipc", ".arrows")
_NOT_DATA = (".md", ".crc", ".html", ".pdf")


def data_files(place: File | Folder) -> dict[str, File]:
    if isinstance(place, File):
        return {"": place}
    files = {
        path: file
        for path, file in place.files.items()
        if file.size and file.suffix not in _NOT_DATA and file.stem not in ("readme", "license")
    }
    if not files:
        raise InputError(f"{place.name} holds no data files.", "check the path")
    return files


def kind_of(file: File) -> str:
    if file.suffix in _PARQUET + _ARROW:
        return "parquet" if file.suffix in _PARQUET else "arrow"
    if file.suffix in sheets.SUFFIXES:
        return "sheet"
    if database_kind(file):
        return "database"
    start = file.first_bytes(6)
    return "parquet" if start[:4] == b"PAR1" else "arrow" if start == b"ARROW1" else "text"


def common_kind(place: File | Folder) -> str:
    one_of_each = {
        file.suffix if file.suffix[1:].isalpha() else "": file
        for file in data_files(place).values()
    }
    kinds = {kind_of(file) for file in one_of_each.values()}
    if len(kinds) > 1:
        raise InputError(
            f"{place.name} mixes {' and '.join(sorted(kinds))} files.",
            "choose the parts with a glob, such as 'folder/*.parquet'",
        )
    return kinds.pop()


def open_typed(place: File | Folder) -> Table | None:
    """The table in typed files; None for text, whose header is a matter of judgement."""
    if (kind := common_kind(place)) == "database":
        from graphaudit.readers.formats.database_tables import database_table, only_table

        return database_table(only_table(place.name, list(data_files(place).values())))
    if kind not in ("parquet", "arrow"):
        return None
    from graphaudit.readers.formats.columnar import columnar_table

    return columnar_table(place.name, data_files(place), parquet=kind == "parquet")
