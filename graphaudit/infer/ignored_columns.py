"""Which columns `--ignore-cols` names: COL in the node table, or TABLE.COL in any table."""

from collections.abc import Iterable, Iterator

from graphaudit.errors import InputError, UsageError, quoted, suggestion
from graphaudit.infer import columns, node_types
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions

_OPTION = "--ignore-cols"


def ignored_columns(table: Table, options: ReadOptions, *, is_node_table: bool) -> set[int]:
    """Return the positions of a table's ignored columns.

    A bare name means a column of the node table, or of a table of features.
    """
    return {
        column
        for name in _names(options, [table])
        for column in _matches(table, name, is_node_table=is_node_table)
    }


def refuse_unmatched_names(
    node_tables: list[Table], other_tables: list[Table], options: ReadOptions
) -> None:
    """Raise an error for a name that matches no column of these tables."""
    tables = [*node_tables, *other_tables]
    for name in _names(options, tables):
        if not any(_matches(table, name, is_node_table=table in node_tables) for table in tables):
            known = [column for table in node_tables for column in table.columns]
            qualified = [full for table in other_tables for full in _qualified_names(table)]
            same_column = [full for full in qualified if full.endswith(f".{name}")]
            hint = f"give a column of {tables[0].name}, or TABLE.COL for another table"
            raise UsageError(
                f"{_OPTION} names {quoted(name)}, and there is no such column.",
                f"did you mean {' or '.join(dict.fromkeys(same_column))}?"
                if same_column
                else suggestion(name, dict.fromkeys([*known, *qualified]), hint),
            )


def needed_column(table: Table, column: int, role: str) -> UsageError:
    """Return the error for an ignored column that the run cannot do without."""
    return UsageError(
        f"Column {quoted(table.column_name(column))} of {table.name} is {role}, so it cannot be "
        "ignored.",
        f"leave it out of {_OPTION}",
    )


def _names(options: ReadOptions, tables: Iterable[Table]) -> list[str]:
    if not options.ignore_cols:
        return []
    whole = [name for table in tables for name in (*table.columns, *_qualified_names(table))]
    return columns.split_at_commas(options.ignore_cols, whole)


def _qualified_names(table: Table) -> Iterator[str]:
    return (f"{node_types.name_in_keys(table)}.{column}" for column in table.columns)


def _matches(table: Table, name: str, *, is_node_table: bool) -> list[int]:
    """Return the columns that one name means: all that have the name, or the one at a position."""
    spellings = [name] if is_node_table else []
    file_name = table.name.replace("\\", "/").rpartition("/")[2]
    for prefix in (node_types.name_in_keys(table), file_name):
        if name.casefold().startswith(f"{prefix.casefold()}."):
            spellings.append(name[len(prefix) + 1 :])
    for spelling in spellings:
        if exact := [column for column, own in enumerate(table.columns) if own == spelling]:
            return exact
        try:
            return [columns.named(table.name, table.columns, spelling, _OPTION)]
        except InputError:
            continue
    return []
