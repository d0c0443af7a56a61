"""Cleaning node ids, mapping them to node numbers from 0, and matching them across files."""

import numpy as np

from graphaudit import budget, footprint, limits
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.hashing import HashTable, fingerprints
from graphaudit.kernels.types import Array, Arrow, Column, Ids
from graphaudit.model.ids import WHOLE_NUMBER, as_integers, numeric_values
from graphaudit.model.table import RowLocator

EXACT_IDS_HINT = "--exact-ids takes the ids as they are"
_BLOCK_SIZE = 1 << 16  # the temporary arrays for this many ids fit in the CPU cache
_MAX_EXACT_INT = {2: 2**11, 4: 2**24, 8: 2**53}  # by the float's size in bytes


class NonIntegerId(Exception):
    """An id is not a plain integer, so the caller must start again and compare ids as text."""


def missing_id_error(location: str) -> InputError:
    return InputError(
        f"{location} lacks a node id.",
        "fill in or remove the row; if it is the last one, the file may be cut short",
    )


def clean_ids(column: Column, where: RowLocator) -> Ids:
    """Return a column as int64 or as trimmed text, or raise an error for an invalid id."""
    column = arrays.plain(column)
    if not arrays.is_numpy(column):
        if column.null_count:
            raise missing_id_error(where(arrays.first_true(column.is_null()) or 0))
        return _normalise_text(_as_text(column, where), where)
    if column.dtype.kind == "f":
        exact = (np.abs(column) <= _MAX_EXACT_INT[column.itemsize]) & (column == np.floor(column))
        if (row := arrays.first_true(~exact)) is not None:
            if np.isnan(column[row]):
                raise missing_id_error(where(row))
            raise InputError(
                f"{where(row)}: the id {column[row]} is not an exact whole number.",
                "store ids as integers or text, and check that the right column is used",
            )
    elif column.dtype.kind not in "biu" or (column.dtype == np.uint64 and (column >> 63).any()):
        return arrays.to_text(column)
    return column.astype(np.int64, copy=False)


def _as_text(column: Arrow, where: RowLocator) -> Arrow:
    import pyarrow as pa

    if arrays.is_text(column):
        return column
    try:
        return arrays.to_text(column)
    except pa.ArrowException as error:
        (first,) = arrays.python_values(column[:1])
        raise InputError(
            f"{where(0)}: {quoted(first)} is a {column.type}, which cannot be an id.",
            "choose columns of integers or text with --source-col, --target-col and --id-col",
        ) from error


def _normalise_text(texts: Arrow, where: RowLocator) -> Arrow:
    """Trim whitespace, apply Unicode normalisation, and refuse an empty id."""
    offsets, data = arrays.text_buffers(texts)
    if data.view(np.int8).min(initial=127) <= ord(" "):  # a space, or a byte outside ASCII
        from pyarrow import compute

        texts = compute.utf8_trim_whitespace(texts)
        if data.max() > 127:  # an accent may be one character or two
            texts = compute.utf8_normalize(texts, "NFC")
        offsets, _ = arrays.text_buffers(texts)
    if (row := arrays.first_true(offsets[1:] == offsets[:-1])) is not None:
        raise missing_id_error(where(row))
    return texts


def union_ids(first: Ids, second: Ids) -> tuple[Ids, Array, Array]:
    """Return the union of two arrays of ids, and the indices of each array's ids in it."""

    def union(*, text: bool) -> tuple[Ids, Array, Array]:
        index, numbers = IdIndex.from_ids(first, text=text)
        others = index.encode(second)
        return index.ids(), numbers.astype(np.int64), others.astype(np.int64)

    try:
        return union(text=False)
    except NonIntegerId:
        return union(text=True)


class IdIndex:
    """A mapping from ids to node numbers, which grows as ids are added.

    Ids that fill a range of integers are numbered by subtraction, and all others by a hash
    table. Threads may call `find` while one thread calls `add`.
    """

    def __init__(self, *, text: bool, first: int = 0, span: int = 0) -> None:
        self.text, self._first, self._span = text, first, span
        self._table = HashTable(2 if text else 1)
        self._added: list[Ids] = []

    @classmethod
    def from_ids(cls, ids: Ids, *, text: bool) -> tuple["IdIndex", Array]:
        """Return an index of these ids, and the node number of each."""
        index = cls(text=text)
        ids = index.coerce(ids)
        if arrays.is_numpy(ids) and len(ids):
            first = int(ids.min())
            if (span := int(ids.max()) - first + 1) <= len(ids):
                nodes, present = ids - first if first else ids, np.zeros(span, bool)
                present[nodes] = True
                if present.all():
                    return cls(text=False, first=first, span=span), nodes
        return index, index.add(ids, np.full(len(ids), -1))

    def __len__(self) -> int:
        return self._span + self._table.size

    def encode(self, ids: Ids) -> Array:
        """Return the node number of each id, and add the ids that are new."""
        ids = self.coerce(ids)
        return self.add(ids, self.find(ids)[0])

    def coerce(self, ids: Ids) -> Ids:
        """Convert ids to this index's type, which `find` and `add` require."""
        if self.text:
            return ids if arrays.is_text(ids) else arrays.to_text(ids)
        if (numbers := as_integers(ids)) is None:
            raise NonIntegerId
        return numbers

    def find(self, ids: Ids) -> tuple[Array, bool]:
        """Return each id's node number, or -1 if it is new, and whether all were found."""
        if self._span and arrays.is_numpy(ids):
            nodes = ids - self._first if self._first else ids
            if nodes.view(np.uint64).max(initial=0) < self._span:
                return nodes, True
            outside = np.flatnonzero(nodes.view(np.uint64) >= self._span)
            hashed = self._look_up(ids.take(outside))
            nodes = nodes.copy()
            nodes[outside] = np.where(hashed < 0, -1, hashed + self._span)
        else:
            nodes = hashed = self._look_up(ids)
        return nodes, bool(hashed.min(initial=0) >= 0)

    def add(self, ids: Ids, nodes: Array) -> Array:
        """Number the new ids in order, and fill them into `nodes`, the result of `find`."""
        new_rows = np.flatnonzero(nodes < 0)
        if not len(new_rows):
            return nodes
        entry_bytes = footprint.TEXT_ID_TABLE_ENTRY if self.text else footprint.ID_TABLE_ENTRY
        budget.claim(entry_bytes * (self._table.size + len(new_rows)), "Numbering the nodes")
        ids = ids if len(new_rows) == len(ids) else arrays.take(ids, new_rows)
        numbers, first_rows = self._table.add(self._keys(ids))
        nodes[new_rows] = numbers + self._span
        self._added.append(arrays.take(ids, first_rows))
        if len(self) > limits.NODES:
            raise InputError(
                f"The graph has over {limits.NODES:,} nodes, the limit of the memory engine.",
                "use --engine duckdb or --engine spark",
            )
        return nodes

    def ids(self) -> Ids:
        """Return the id of each node."""
        ranged = np.arange(self._first, self._first + self._span)
        return arrays.concatenate([ranged, *self._added] if self._span else self._added)

    def _keys(self, ids: Ids) -> Array:
        if arrays.is_numpy(ids):
            return np.ascontiguousarray(ids).view(np.uint64)[:, None]
        pieces = [fingerprints(ids[block]) for block in parallel.blocks(len(ids), _BLOCK_SIZE)]
        return np.concatenate([np.empty((0, 2), np.uint64), *pieces])

    def _look_up(self, ids: Ids) -> Array:
        nodes = np.empty(len(ids), np.int32)
        for block in parallel.blocks(len(ids), _BLOCK_SIZE):
            nodes[block] = self._table.find(self._keys(ids[block]))
        return nodes


def ambiguous_number_error(name: str, first: str, second: str) -> InputError:
    return InputError(
        f"{name} has both {quoted(first)} and {quoted(second)}, so its ids cannot be matched to "
        "the other file's by their numeric value.",
        f"write the ids in the same way in both files; {EXACT_IDS_HINT}",
    ).about(name)


def match_numbers(
    ids: Ids, in_edges: Array, table_nodes: int, files: tuple[str, str]
) -> Array | None:
    """Match ids that only the edges have to equal numbers that only the labels have, as 7.0 to 7.

    The first `table_nodes` ids come from the node table. Return, for each node, the node that it
    matches or else itself. Return None if nothing matches.
    """
    from pyarrow import compute

    def whole_numbers(nodes: Array) -> tuple[Array, Column]:
        texts = arrays.to_arrow(arrays.take(ids, nodes))
        is_whole = compute.match_substring_regex(texts, WHOLE_NUMBER)
        return nodes[arrays.to_numpy(is_whole)], numeric_values(texts.filter(is_whole))

    label_only, label_values = whole_numbers(np.flatnonzero(~in_edges[:table_nodes]))
    if not len(label_only):
        return None
    edge_only, edge_values = whole_numbers(np.arange(table_nodes, len(ids)))
    indices = compute.index_in(edge_values, label_values)
    if indices.null_count == len(indices):
        return None
    for name, members in ((files[0], np.flatnonzero(in_edges)), (files[1], np.arange(table_nodes))):
        nodes, values = whole_numbers(members)
        first_rows = arrays.to_numpy(compute.index_in(values, values))
        if (row := arrays.first_true(first_rows != np.arange(len(nodes)))) is not None:
            pair = (str(ids[int(node)]) for node in (nodes[first_rows[row]], nodes[row]))
            raise ambiguous_number_error(name, *pair)
    matches = np.arange(len(ids))
    matched = edge_only[arrays.to_numpy(indices.is_valid())]
    matches[matched] = label_only[arrays.to_numpy(indices.drop_null())]
    return matches
