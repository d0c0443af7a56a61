"""Detect the format of a table's files, and open the formats that have typed columns."""

from graphaudit.errors import InputError
from graphaudit.model.table import Table
from graphaudit.readers.databases import database_kind
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import sheets

_PARQUET = (".parquet", ".parq", ".pq")
_ARROW = (".arrow", ".feather", ".ipc", ".arrows")
_NOT_DATA = (".md", ".crc", ".html", ".pdf")


def data_files(source: File | Folder) -> dict[str, File]:
    """Return the files of a table by relative path, without empty files and documentation."""
    if isinstance(source, File):
        return {"": source}
    files = {
        path: file
        for path, file in source.files.items()
        if file.size and file.suffix not in _NOT_DATA and file.stem not in ("readme", "license")
    }
    if not files:
        raise InputError(f"{source.name} holds no data files.", "check the path")
    return files


def kind_of(file: File) -> str:
    """Return "parquet", "arrow", "sheet", "database" or "text", by suffix or magic bytes."""
    if file.suffix in _PARQUET + _ARROW:
        return "parquet" if file.suffix in _PARQUET else "arrow"
    if file.suffix in sheets.SUFFIXES:
        return "sheet"
    if database_kind(file):
        return "database"
    magic = file.first_bytes(6)
    return "parquet" if magic[:4] == b"PAR1" else "arrow" if magic == b"ARROW1" else "text"


def common_kind(source: File | Folder) -> str:
    """Return the format that all of a table's files share, or raise if they differ."""
    file_by_suffix = {
        file.suffix if file.suffix[1:].isalpha() else "": file
        for file in data_files(source).values()
    }
    formats = {kind_of(file) for file in file_by_suffix.values()}
    if len(formats) > 1:
        raise InputError(
            f"{source.name} mixes {' and '.join(sorted(formats))} files.",
            "choose the parts with a glob, such as 'folder/*.parquet'",
        )
    return formats.pop()


def open_typed(source: File | Folder) -> Table | None:
    """Open a parquet, Arrow or database table. Return None for text, which needs a dialect."""
    if (table_format := common_kind(source)) == "database":
        from graphaudit.readers.formats.database_tables import database_table, single_table

        return database_table(single_table(source.name, list(data_files(source).values())))
    if table_format not in ("parquet", "arrow"):
        return None
    from graphaudit.readers.formats.columnar import columnar_table

    return columnar_table(source.name, data_files(source), parquet=table_format == "parquet")
