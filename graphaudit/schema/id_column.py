"""Which column of a table of splits or features says which node a row is about."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct

from graphaudit.kernels import arrays
from graphaudit.kernels.types import Column
from graphaudit.model import names
from graphaudit.model.table import Table
from graphaudit.schema.columns import matching, only

_ENDS_IN_ID = re.compile(r"[\W_](id|ID)$|[a-z](Id|ID)$")


class LabelTable(Struct, frozen=True):
    """What a table of splits or features is read against."""

    id_title: str | None
    label_title: str | None
    count_rows: Callable[[], int]


def id_column(table: Table, free: list[int], likely: list[int], labels: LabelTable) -> int | None:
    """One of the `free` columns: by its name, else a `likely` one, else the row index."""
    columns = table.columns
    indexes = [at for at in free if names.is_index(columns[at])]
    for found in (
        matching(columns, [names.key(labels.id_title)] if labels.id_title else []),
        matching(columns, names.SIDE_IDS),
        [at for at in free if _ENDS_IN_ID.search(columns[at])],
        likely,
    ):
        if found := [at for at in found if at in free and at not in indexes]:
            return only(table.name, columns, found, "node id", "the title id")
    return indexes[0] if indexes else None


def ids_in(table: Table, at: int, pieces: Sequence[Column], labels: LabelTable) -> Column | None:
    """The ids; None for a nameless index that only counts as many rows as the labels have."""
    ids = arrays.concatenate(pieces)
    if not names.is_index(table.columns[at]) or len(ids) != labels.count_rows():
        return ids
    return None if arrays.to_text(ids).equals(arrays.to_text(np.arange(len(ids)))) else ids
