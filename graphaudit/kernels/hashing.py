"""Vectorised hashes of strings and matrix rows, and a hash table that takes whole arrays.

Arrow's `index_in` rebuilds its table on every call, so it cannot follow a stream of batches.
`HashTable` persists, and NumPy's gathers overlap the cache misses that a scalar loop waits for.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphaudit.kernels import matrices
from graphaudit.kernels.arrays import is_numpy, text_buffers, to_text
from graphaudit.kernels.runs import run_starts
from graphaudit.kernels.types import Array, Arrow, Ids, Matrix

# Multiplying by an odd number is one-to-one modulo 2**64. The first is 2**64 / the golden ratio.
_MULTIPLIERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
# Row k keeps the first k bytes of two 64-bit words.
_MASKS = (np.tri(17, 16, -1, np.uint8) * np.uint8(255)).view(np.uint64)
_FEW_INTEGERS = 100_000  # NumPy formats this many in less time than Arrow takes to import


def scramble(words: Array) -> Array:
    """Return a one-to-one hash of each uint64, in which every input bit affects the whole word."""
    mixed = words * _MULTIPLIERS[0]
    mixed ^= mixed >> np.uint64(32)
    mixed *= _MULTIPLIERS[1]
    mixed ^= mixed >> np.uint64(29)
    return mixed


def fingerprints(texts: Arrow) -> Array:
    """Return a 128-bit hash of each string, as a row of two uint64.

    Among a billion distinct strings, the probability of any collision is below 1e-20.
    """
    return _fingerprint_buffers(*text_buffers(texts))


def _fingerprint_buffers(offsets: Array, data: Array) -> Array:
    """Fingerprint the strings `data[offsets[i]:offsets[i + 1]]`."""
    padded = np.concatenate([data, np.zeros(16, np.uint8)])
    at_any_byte: Array = np.ndarray(len(data) + 1, "V16", padded, strides=(1,))
    starts, remaining = offsets[:-1], np.diff(offsets)
    hashes = np.empty((len(starts), 2), np.uint64)
    rows: Array | slice = slice(None)
    first, second = scramble(remaining.astype(np.uint64)), np.zeros(len(starts), np.uint64)
    while len(remaining):
        words = at_any_byte[starts].view(np.uint64).reshape(-1, 2)
        if remaining.min() < 16:
            words &= _MASKS.take(remaining, axis=0, mode="clip")
        first ^= words[:, 0]
        second ^= words[:, 1]
        second += scramble(first)  # each step can be undone, so no two states merge
        first += scramble(second)
        hashes[rows, 0], hashes[rows, 1] = first, second
        longer = np.flatnonzero(remaining > 16)
        rows = longer if isinstance(rows, slice) else rows[longer]
        starts, remaining, first, second = (
            starts[longer] + 16,
            remaining[longer] - 16,
            first[longer],
            second[longer],
        )
    return hashes


def text_hashes(values: Ids) -> Array:
    """Return a 64-bit hash of each value's text, so that 7 and "7" have the same hash."""
    if not len(values):
        return np.empty(0, np.uint64)
    if is_numpy(values) and values.dtype.kind in "iu" and len(values) <= _FEW_INTEGERS:
        digits = values.astype(bytes)
        offsets = np.append(0, np.strings.str_len(digits).cumsum())
        data = digits.view(np.uint8)
        return _fingerprint_buffers(offsets, data[data != 0])[:, 0]
    return fingerprints(to_text(values))[:, 0]


def mixed(keys: Array, values: Array | int = 0) -> Array:
    """Return a hash of each key combined with a non-negative integer.

    One is added first, since 0 would otherwise hash to 0.
    """
    return scramble(scramble(keys + np.uint64(1)) + np.asarray(values).astype(np.uint64))


def position_keys(count: int) -> Array:
    """Return a 64-bit hash of each integer in `range(count)`."""
    return mixed(np.arange(count, dtype=np.uint64))


def float_bits(values: Array) -> Array:
    """Return the bit pattern of each value as a float32, with -0 treated as 0."""
    with np.errstate(over="ignore"):
        return (values.astype(np.float32, copy=False) + np.float32(0)).view(np.uint32)


def column_keys(matrix: Matrix, of_rows: Array) -> Array:
    """Return a hash of each column, from its values and the hashes of their rows."""
    keys, factors, start = np.zeros(matrix.shape[1], np.uint64), of_rows | np.uint64(1), 0
    for block in _bits_by_rows(matrix):
        rows = factors[start : start + block.shape[0]]
        keys += np.einsum("i,ij->j", rows, block) if isinstance(block, np.ndarray) else rows @ block
        start += block.shape[0]
    return mixed(keys)


def row_keys(matrix: Matrix, of_columns: Array) -> Array:
    """Return a hash of each row, from its values and the hashes of their columns."""
    factors = of_columns | np.uint64(1)
    return mixed(np.concatenate([block @ factors for block in _bits_by_rows(matrix)]))


def _bits_by_rows(matrix: Matrix) -> Iterator[Any]:
    """Yield blocks of rows with each value replaced by its bit pattern."""

    def bits_of(rows: Any) -> Any:
        if isinstance(rows, np.ndarray):
            return float_bits(rows).astype(np.uint64)
        data = float_bits(rows.data).astype(np.uint64)
        return type(rows)((data, rows.indices, rows.indptr), shape=rows.shape)

    return matrices.map_row_blocks(bits_of, matrix)


class HashTable:
    """A hash table with linear probing that numbers distinct keys from 0, in order of insertion.

    A key is a row of `width` 64-bit words. One thread may call `add` while others call `find`; at
    worst, they miss a new key.
    """

    def __init__(self, width: int) -> None:
        self.size = 0
        # A slot holds a key's number plus 1, so that 0 means empty; row 0 of the keys is unused.
        self._state = np.zeros(8, np.int32), np.zeros((3, width), np.uint64)

    def find(self, keys: Array) -> Array:
        """Return each key's number, or -1 for a key that is not in the table."""
        slots, stored = self._state
        positions = _first_slots(keys, len(slots))
        entries = slots.take(positions)
        pending = np.flatnonzero(_collides(stored, entries, keys))
        positions = positions.take(pending)
        while len(pending):
            positions += 1
            entries[pending] = probed = slots.take(positions, mode="wrap")
            again = np.flatnonzero(_collides(stored, probed, keys.take(pending, axis=0)))
            pending, positions = pending.take(again), positions.take(again)
        return entries - 1

    def add(self, keys: Array) -> tuple[Array, Array]:
        """Insert keys, and return each key's number and the first row of each new key."""
        numbers, firsts = self.find(keys), []
        while len(absent := np.flatnonzero(numbers < 0)):
            leading = keys[absent, 0]
            order = leading.argsort()
            new = absent[np.sort(np.minimum.reduceat(order, run_starts(leading[order])))]
            numbers[new] = np.arange(self.size, self.size + len(new))
            self._append(keys.take(new, axis=0))
            firsts.append(new)
            repeats = np.flatnonzero(numbers < 0)
            numbers[repeats] = self.find(keys.take(repeats, axis=0))
        return numbers, np.concatenate([np.empty(0, np.int64), *firsts])

    def _append(self, keys: Array) -> None:
        """Insert keys that are distinct and new, growing the table to stay under a third full."""
        slots, stored = self._state
        start, stop = self.size + 1, self.size + 1 + len(keys)
        unplaced = start
        if stop > len(stored):
            slots = np.zeros(1 << (3 * stop).bit_length(), np.int32)
            larger = np.zeros((len(slots) // 3 + 1, keys.shape[1]), np.uint64)
            larger[:start] = stored[:start]
            stored = larger
            unplaced = 1  # the new slots are empty, so the old keys are placed again
        stored[start:stop] = keys
        entries = np.arange(unplaced, stop, dtype=np.int32)
        positions = _first_slots(stored[unplaced:stop], len(slots))
        while len(entries):
            free = slots.take(positions) == 0
            slots[positions[free]] = entries[free]
            displaced = np.flatnonzero(slots.take(positions) != entries)
            last_slot = len(slots) - 1  # all ones, so masking with it wraps around
            entries, positions = (
                entries.take(displaced),
                (positions.take(displaced) + 1) & last_slot,
            )
        self._state, self.size = (slots, stored), stop - 1


def _first_slots(keys: Array, slots: int) -> Array:
    """Return the slot at which each key's probing starts: the top bits of its hash."""
    is_fingerprint = keys.shape[1] > 1  # and so is scrambled already
    mixed = keys[:, 0] if is_fingerprint else scramble(keys[:, 0])
    slot_bits = slots.bit_length() - 1  # `slots` is a power of two
    return (mixed >> np.uint64(64 - slot_bits)).view(np.int64)


def _collides(stored: Array, entries: Array, keys: Array) -> Array:
    """Return whether each probed slot holds a key other than the one sought."""
    return _any_in_row(stored.take(entries, axis=0) != keys) & (entries != 0)


def _any_in_row(flags: Array) -> Array:
    """Return `flags.any(axis=1)`, but faster on short rows, by reading a row as one integer."""
    return flags.view(f"u{flags.shape[1]}")[:, 0] != 0
