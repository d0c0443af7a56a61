"""The keys that a database, or RelBench's parquet metadata, declares for a table."""

from collections.abc import Sequence

from msgspec import Struct

COMPOSITE_SEPARATOR = "+"  # options and cards name a composite key as store_id+terminal_id


def composite_name(columns: Sequence[str]) -> str:
    """Return the name of the key that consists of these columns."""
    return COMPOSITE_SEPARATOR.join(columns)


class ForeignKey(Struct, frozen=True):
    """Columns whose values identify a row of the parent table."""

    columns: tuple[str, ...]
    parent: str  # as `Table.name_in_database` spells it, or the stem of a file
    parent_columns: tuple[str, ...] = ()  # in the order of `columns`; none means the primary key


class Keys(Struct, frozen=True):
    """A table's keys, each of one or more columns. Names are spelt as in `Table.columns`."""

    primary: tuple[str, ...] = ()
    foreign: tuple[ForeignKey, ...] = ()

    @property
    def primary_column(self) -> str | None:
        """The primary key, if it is a single column."""
        return self.primary[0] if len(self.primary) == 1 else None

    def reference(self, column: str) -> ForeignKey | None:
        """Return the foreign key that consists of this column alone."""
        return next((key for key in self.foreign if key.columns == (column,)), None)


class TableSchema(Struct, frozen=True):
    """What a catalogue says about a table, which is known without reading any row."""

    columns: tuple[str, ...]
    keys: Keys
