"""The tables of a folder or a database: their names and their declared keys."""

import re
from collections.abc import Iterable, Mapping

from graphaudit.errors import InputError
from graphaudit.infer import node_types
from graphaudit.infer.declared_keys import DeclaredKeys
from graphaudit.infer.headers import open_table
from graphaudit.infer.inputs import attempt
from graphaudit.infer.profiles import InputTable, TableProfile
from graphaudit.model.dataset import EDGES
from graphaudit.model.keys import Keys, TableSchema
from graphaudit.options import ReadOptions
from graphaudit.readers.catalogue import read_catalogue
from graphaudit.readers.databases import ServerTable
from graphaudit.readers.files import File
from graphaudit.readers.inputs import Input

MAX_TABLES = 200  # without declared keys, each one has to be profiled
# The names of tables that hold a model's outputs, its evaluation data or backups.
_BY_PRODUCTS = re.compile(
    r"(^|[\W_])(pred(s|icted|ictions?)?|neg(s|atives?)?|old|backup|bak|copy|test|val|valid)([\W_]|$)"
)


class KeysError(InputError):
    """The declared keys leave no way to read the graph, so guessing would only go wrong."""


def name_of_table(source: Input) -> str:
    name_in_database = source.source.table if isinstance(source.source, File) else None
    return name_in_database or node_types.path_stem(source.name)


def catalogued_schema(source: Input) -> TableSchema | None:
    """Return the schema of a database's table, without opening the table."""
    file = source.source
    if isinstance(file, ServerTable):
        return file.schema
    if not isinstance(file, File) or file.snapshot is None or file.table is None:
        return None
    return read_catalogue(file.snapshot).get(file.table)


def other_tables(tables: Mapping[str, Input], labels: Input) -> dict[str, Input]:
    """Return the tables that may hold relations, by the name that their relations get."""
    others: dict[str, Input] = {}
    for path, source in tables.items():
        name_in_database = source.source.table if isinstance(source.source, File) else None
        name = name_in_database or node_types.path_stem(path).strip("*-_") or EDGES
        if source is not labels and source.is_table_file and not _BY_PRODUCTS.search(name.lower()):
            others[path if name in others else name] = source
    return others


def read_declared_keys(others: Iterable[Input], labels: InputTable) -> DeclaredKeys:
    def schema_of(table: TableProfile) -> TableSchema:
        return TableSchema(table.columns, table.table.keys or Keys())

    schemas = {}
    for source in others:
        if schema := catalogued_schema(source):
            schemas[name_of_table(source)] = schema
        elif table := attempt(open_table, source, "edges", ReadOptions(), labels.input):
            schemas[name_of_table(source)] = schema_of(table)
    return DeclaredKeys({node_types.name_in_keys(labels.table): schema_of(labels)} | schemas)
