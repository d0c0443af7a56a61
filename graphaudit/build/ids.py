"""Ids are names. Here they are checked, and numbered from 0.

Matching the ids that are left over in two files by their numeric value.
"""

import numpy as np

from graphaudit import budget, footprint, limits
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.hashing import HashTable, fingerprints
from graphaudit.kernels.types import Array, Arrow, Column, Ids
from graphaudit.model.id_equality import WHOLE_NUMBER, as_integers, numeric_values
from graphaudit.model.table import Where

_CACHED = 1 << 16  # ids whose temporaries fit in cache
_EXACT_FLOATS = {2: 2**11, 4: 2**24, 8: 2**53}  # by size in bytes


class TextIds(Exception):
    """An id that is no plain integer has turned up, so all ids must be compared as text."""


def missing_id(place: str) -> InputError:
    return InputError(
        f"{place} lacks a node id.",
        "fill in or remove the row; if it is the last one, the file may be cut short",
    )


def clean_ids(column: Column, where: Where) -> Ids:
    """Int64 or trimmed text, with nothing missing."""
    column = arrays.plain(column)
    if not arrays.is_numpy(column):
        if column.null_count:
            raise missing_id(where(arrays.first_true(column.is_null()) or 0))
        return _trimmed(_as_text(column, where), where)
    if column.dtype.kind == "f":
        exact = (np.abs(column) <= _EXACT_FLOATS[column.itemsize]) & (column == np.floor(column))
        if (row := arrays.first_true(~exact)) is not None:
            if np.isnan(column[row]):
                raise missing_id(where(row))
            raise InputError(
                f"{where(row)}: the id {column[row]} is not an exact whole number.",
                "store ids as integers or text, and check that the right column is used",
            )
    elif column.dtype.kind not in "biu" or (column.dtype == np.uint64 and (column >> 63).any()):
        return arrays.to_text(column)
    return column.astype(np.int64, copy=False)


def _as_text(column: Arrow, where: Where) -> Arrow:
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


def _trimmed(texts: Arrow, where: Where) -> Arrow:
    offsets, data = arrays.text_buffers(texts)
    if data.view(np.int8).min(initial=127) <= ord(" "):  # a space, or a byte outside ASCII
        from pyarrow import compute

        texts = compute.utf8_trim_whitespace(texts)
        if data.max() > 127:  # an accent may be one character or two
            texts = compute.utf8_normalize(texts, "NFC")
        offsets, _ = arrays.text_buffers(texts)
    if (row := arrays.first_true(offsets[1:] == offsets[:-1])) is not None:
        raise missing_id(where(row))
    return texts


def united(first: Ids, second: Ids) -> tuple[Ids, Array, Array]:
    """The ids of both, and the place among them of each one's."""

    def as_one(*, text: bool) -> tuple[Ids, Array, Array]:
        index, numbers = IdIndex.of(first, text=text)
        ids = index.coerce(second)
        others = index.add(ids, index.find(ids)[0])
        return index.ids(), numbers.astype(np.int64), others.astype(np.int64)

    try:
        return as_one(text=False)
    except TextIds:
        return as_one(text=True)


class IdIndex:
    """Gives each id a node number.

    Ids that fill a range of integers are numbered by subtraction, and all others by a hash
    table. Threads may call `find` while one thread calls `add`.
    """

    def __init__(self, *, text: bool, first: int = 0, span: int = 0) -> None:
        self.text, self._first, self._span = text, first, span
        self._table = HashTable(2 if text else 1)
        self._added: list[Ids] = []

    @classmethod
    def of(cls, ids: Ids, *, text: bool) -> tuple["IdIndex", Array]:
        """An index that begins with these ids, and their node numbers."""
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

    def coerce(self, ids: Ids) -> Ids:
        if self.text:
            return ids if arrays.is_text(ids) else arrays.to_text(ids)
        if (numbers := as_integers(ids)) is None:
            raise TextIds
        return numbers

    def find(self, ids: Ids) -> tuple[Array, bool]:
        """Node numbers, -1 for an id not yet added, and whether all were found."""
        if self._span and arrays.is_numpy(ids):
            nodes = ids - self._first if self._first else ids
            if nodes.view(np.uint64).max(initial=0) < self._span:
                return nodes, True
            outside = np.flatnonzero(nodes.view(np.uint64) >= self._span)
            found = self._look_up(ids.take(outside))
            nodes = nodes.copy()
            nodes[outside] = np.where(found < 0, -1, found + self._span)
        else:
            nodes = found = self._look_up(ids)
        return nodes, bool(found.min(initial=0) >= 0)

    def add(self, ids: Ids, nodes: Array) -> Array:
        """Complete the result of `find`, numbering new ids in their order."""
        absent = np.flatnonzero(nodes < 0)
        if not len(absent):
            return nodes
        growth = footprint.TEXT_ID_TABLE_ENTRY if self.text else footprint.ID_TABLE_ENTRY
        budget.claim(growth * (self._table.size + len(absent)), "Numbering the nodes")
        ids = ids if len(absent) == len(ids) else arrays.take(ids, absent)
        numbers, firsts = self._table.add(self._keys(ids))
        nodes[absent] = numbers + self._span
        self._added.append(arrays.take(ids, firsts))
        if len(self) > limits.NODES:
            raise InputError(
                f"The graph has over {limits.NODES:,} nodes, the most for the memory engine.",
                "use --engine duckdb or --engine spark",
            )
        return nodes

    def ids(self) -> Ids:
        """Every node's id."""
        ranged = np.arange(self._first, self._first + self._span)
        return arrays.concatenate([ranged, *self._added] if self._span else self._added)

    def _keys(self, ids: Ids) -> Array:
        if arrays.is_numpy(ids):
            return np.ascontiguousarray(ids).view(np.uint64)[:, None]
        pieces = [fingerprints(ids[block]) for block in parallel.blocks(len(ids), _CACHED)]
        return np.concatenate([np.empty((0, 2), np.uint64), *pieces])

    def _look_up(self, ids: Ids) -> Array:
        nodes = np.empty(len(ids), np.int32)
        for block in parallel.blocks(len(ids), _CACHED):
            nodes[block] = self._table.find(self._keys(ids[block]))
        return nodes


AS_THEY_ARE = "--exact-ids takes the ids as they are"


def same_number(name: str, first: str, second: str) -> InputError:
    return InputError(
        f"{name} has both {quoted(first)} and {quoted(second)}, so its ids cannot be matched to "
        "the other file's by their numeric value.",
        f"write ids alike in both files; {AS_THEY_ARE}",
    )


def match_numbers(ids: Ids, in_edges: Array, known: int, files: tuple[str, str]) -> Array | None:
    """For each node, the node that it is by numeric value; None if that changes nothing.

    The first `known` nodes come from the label file.
    """
    from pyarrow import compute

    def numeric(nodes: Array) -> tuple[Array, Column]:
        texts = arrays.to_arrow(arrays.take(ids, nodes))
        fits = compute.match_substring_regex(texts, WHOLE_NUMBER)
        return nodes[arrays.to_numpy(fits)], numeric_values(texts.filter(fits))

    idle, idle_values = numeric(np.flatnonzero(~in_edges[:known]))
    if not len(idle):
        return None
    strays, stray_values = numeric(np.arange(known, len(ids)))
    found = compute.index_in(stray_values, idle_values)
    if found.null_count == len(found):
        return None
    for name, members in zip(files, (np.flatnonzero(in_edges), np.arange(known)), strict=True):
        nodes, values = numeric(members)
        firsts = arrays.to_numpy(compute.index_in(values, values))
        if (row := arrays.first_true(firsts != np.arange(len(nodes)))) is not None:
            raise same_number(name, str(ids[int(nodes[firsts[row]])]), str(ids[int(nodes[row])]))
    meant = np.arange(len(ids))
    meant[strays[arrays.to_numpy(found.is_valid())]] = idle[arrays.to_numpy(found.drop_null())]
    return meant
