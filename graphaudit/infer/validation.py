"""Signs that the files of a folder are not what the best-fitting pair makes of them."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from graphaudit.errors import AmbiguousError, GraphAuditError, InputError, UsageError
from graphaudit.infer import evidence
from graphaudit.infer.inputs import open_node_side, table_place
from graphaudit.kernels import arrays
from graphaudit.model.id_equality import id_keys
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder, reading

Place = File | Folder
Failures = list[tuple[Place, Any, GraphAuditError]]  # the edges, the labels, and why
Result = TypeVar("Result")

NAME_THEM = "give the edge file, or a glob of its parts, and the label file with --labels"
NODE_ROWS = 4 * evidence.SAMPLE


def tried(work: Callable[[], Result]) -> Result | None:
    try:
        return work()
    except (InputError, UsageError):
        return None


def raise_for_a_rival(
    failed: Failures, found: list[dict[str, Any]], labels: list[Any], options: ReadOptions
) -> None:
    """A file that cannot be read may be the true edges, so no other file wins by default."""
    read = [place for one in found for place in one.values()]
    chosen = [one["labels"] for one in found if "labels" in one] or labels
    for edges, other, error in failed:
        if any(edges is place for place in read) or not any(other is place for place in chosen):
            continue
        if isinstance(error, AmbiguousError):
            raise error
        if tried(partial(_lists_nodes, edges, other, options)):
            raise InputError(error.message, f"{error.hint}; if it is not the edges, {NAME_THEM}")


def _lists_nodes(place: Place, labels: Any, options: ReadOptions) -> bool:
    """Whether most of a text file's first lines begin with two ids of a table that has ids."""
    if not isinstance(place, File) or table_place(place) is None:
        return False
    nodes = open_node_side(labels, options)
    if (at := nodes.ids.columns[0]) is not None and not evidence.is_distinct(nodes.table, at):
        return False
    with reading(place.name, "a table"), place.open() as stream:
        lines = stream.read(4096).decode(errors="replace").splitlines()
    cells = [cell for line in lines for cell in [*re.split(r"[\s,;|]+", line), ""][:2]]
    known = np.isin(id_keys(arrays.text_array(cells)), nodes.keys(at, NODE_ROWS))
    return len(set(cells)) > 4 and known.reshape(-1, 2).all(axis=1).mean() > 0.5


def is_mixed(parts: Folder) -> bool:
    """Whether only some have an id and a class on each row, as in data1.txt and data2.txt."""
    from graphaudit.infer.headers import open_table

    def is_of_nodes(file: File) -> bool:
        table = open_table(file, "labels", ReadOptions()) if table_place(file) else None
        if table is None or len(table.columns) < 2:
            return True
        return evidence.is_distinct(table, 0, 0.99) and not evidence.is_distinct(table, 1, 0.25)

    return len({bool(tried(partial(is_of_nodes, file))) for file in parts.files.values()}) > 1
