"""Reducing a table of edge additions and removals to the edges that exist after its last row."""

import numpy as np

from graphaudit.build import reshaping
from graphaudit.build.times import append_times
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model.card import EdgeEvents, TimeColumn
from graphaudit.model.ids import id_keys
from graphaudit.model.row_accounts import REMOVED_EDGE
from graphaudit.model.table import Table

_COPIES = 4  # of the columns that are held while the events are sorted


def surviving_edges(table: Table, endpoints: tuple[int, int], events: EdgeEvents) -> Table:
    """Keep the additions that no later row undoes. Rows with equal times apply in file order."""
    positions = [*endpoints, events.sign]
    if events.time is not None:
        positions.append(len(table.columns))
        table = append_times(table, TimeColumn(position=events.time, format="number"), "--time-col")

    def decode(columns: list[Column]) -> tuple[Array, Array, Array]:
        """Return each row's pair of nodes as one key, whether it is a removal, and its time."""
        source, target = map(id_keys, columns[:2])
        if events.is_symmetric:
            source, target = np.minimum(source, target), np.maximum(source, target)
        times = np.zeros(len(source)) if events.time is None else arrays.to_numpy(columns[3])
        return (source << 32) + target, _is_removal(table.name, columns[2]), times

    batches = list(map(decode, table.gather(positions, copies=_COPIES)))
    if not batches:
        return table
    pairs, cutoffs = _earliest_surviving_times(*map(np.concatenate, zip(*batches, strict=True)))
    if not len(pairs):
        return table

    def survives(columns: list[Column]) -> Array:
        keys, is_removal, times = decode(columns)
        places = pairs.searchsorted(keys).clip(max=len(pairs) - 1)
        is_kept: Array = ~is_removal & ((pairs[places] != keys) | (times >= cutoffs[places]))
        return is_kept

    return reshaping.filtered(table, positions, survives, REMOVED_EDGE)


def _is_removal(name: str, signs: Column) -> Array:
    encoded = arrays.to_text(arrays.plain(signs)).dictionary_encode(null_encoding="encode")
    values = [text.strip() for text in encoded.dictionary.tolist()]
    if invalid := [value for value in values if value not in ("1", "+1", "-1")]:
        raise InputError(
            f"{name} is a dynamic network, but has {quoted(invalid[0])} in its third column.",
            "write +1 where an edge is added, and -1 where it is removed",
        ).about(name)
    return np.array([value == "-1" for value in values], bool)[arrays.to_numpy(encoded.indices)]


def _earliest_surviving_times(keys: Array, is_removal: Array, times: Array) -> tuple[Array, Array]:
    """Return the pairs that are ever removed, sorted, and from when their additions count."""
    latest_first = np.argsort(times, kind="stable")[::-1]
    removals = latest_first[is_removal[latest_first]]
    pairs, last_removals = np.unique(keys[removals], return_index=True)
    all_pairs, last_events = np.unique(keys[latest_first], return_index=True)
    stays_removed = is_removal[latest_first[last_events[all_pairs.searchsorted(pairs)]]]
    return pairs, np.where(stays_removed, np.inf, times[removals[last_removals]])
