"""A hash table that takes whole arrays at once.

Arrow's `index_in` rebuilds its table on every call, so it cannot follow a stream of batches.
This one persists, and NumPy's gathers overlap the cache misses that a scalar loop waits for.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphaudit.kernels import matrices
from graphaudit.kernels.arrays import is_numpy, text_buffers, to_text
from graphaudit.kernels.runs import run_starts
from graphaudit.kernels.types import Array, Arrow, Ids, Matrix

_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
# Row k keeps the first k bytes of two 64-bit words.
_MASKS = (np.tri(17, 16, -1, np.uint8) * np.uint8(255)).view(np.uint64)
_FEW_INTEGERS = 100_000  # NumPy formats this many in less time than Arrow takes to import


def scramble(words: Array) -> Array:
    """Spread every bit of unsigned 64-bit words over the whole word, one to one."""
    mixed = words * _ODD[0]
    mixed ^= mixed >> np.uint64(32)
    mixed *= _ODD[1]
    mixed ^= mixed >> np.uint64(29)
    return mixed


def fingerprints(texts: Arrow) -> Array:
    """128 bits for each string: two ids in a billion share them with a chance below 1e-20."""
    return _fingerprint_buffers(*text_buffers(texts))


def _fingerprint_buffers(offsets: Array, data: Array) -> Array:
    """Fingerprint the strings `data[offsets[i]:offsets[i + 1]]`."""
    padded = np.concatenate([data, np.zeros(16, np.uint8)])
    at_any_byte: Array = np.ndarray(len(data) + 1, "V16", padded, strides=(1,))
    starts, left = offsets[:-1], np.diff(offsets)
    found = np.empty((len(starts), 2), np.uint64)
    rows: Array | slice = slice(None)
    first, second = scramble(left.astype(np.uint64)), np.zeros(len(starts), np.uint64)
    while len(left):
        words = at_any_byte[starts].view(np.uint64).reshape(-1, 2)
        if left.min() < 16:
            words &= _MASKS.take(left, axis=0, mode="clip")
        first ^= words[:, 0]
        second ^= words[:, 1]
        second += scramble(first)  # each step can be undone, so no two states merge
        first += scramble(second)
        found[rows, 0], found[rows, 1] = first, second
        longer = np.flatnonzero(left > 16)
        rows = longer if isinstance(rows, slice) else rows[longer]
        starts, left, first, second = (
            starts[longer] + 16,
            left[longer] - 16,
            first[longer],
            second[longer],
        )
    return found


def text_hashes(values: Ids) -> Array:
    """64 bits for each, the same for 7 as a number and as text."""
    if not len(values):
        return np.empty(0, np.uint64)
    if is_numpy(values) and values.dtype.kind in "iu" and len(values) <= _FEW_INTEGERS:
        digits = values.astype(bytes)
        offsets = np.append(0, np.strings.str_len(digits).cumsum())
        data = digits.view(np.uint8)
        return _fingerprint_buffers(offsets, data[data != 0])[:, 0]
    return fingerprints(to_text(values))[:, 0]


def mixed(keys: Array, values: Array | int = 0) -> Array:
    """New keys from keys and non-negative integers. The added 1 keeps 0 from hashing to 0."""
    return scramble(scramble(keys + np.uint64(1)) + np.asarray(values).astype(np.uint64))


def position_keys(count: int) -> Array:
    """A key for each position."""
    return mixed(np.arange(count, dtype=np.uint64))


def float_bits(values: Array) -> Array:
    """The bits of each value as a 32-bit float, with -0 as 0."""
    with np.errstate(over="ignore"):
        return (values.astype(np.float32, copy=False) + np.float32(0)).view(np.uint32)


def column_keys(matrix: Matrix, of_rows: Array) -> Array:
    """A key for each column, from its values and the keys of the rows that hold them."""
    keys, factors, start = np.zeros(matrix.shape[1], np.uint64), of_rows | np.uint64(1), 0
    for block in _bits_by_rows(matrix):
        rows = factors[start : start + block.shape[0]]
        keys += np.einsum("i,ij->j", rows, block) if isinstance(block, np.ndarray) else rows @ block
        start += block.shape[0]
    return mixed(keys)


def row_keys(matrix: Matrix, of_columns: Array) -> Array:
    """A key for each row, from its values and the keys of the columns that hold them."""
    factors = of_columns | np.uint64(1)
    return mixed(np.concatenate([block @ factors for block in _bits_by_rows(matrix)]))


def _bits_by_rows(matrix: Matrix) -> Iterator[Any]:
    def bits_of(rows: Any) -> Any:
        if isinstance(rows, np.ndarray):
            return float_bits(rows).astype(np.uint64)
        data = float_bits(rows.data).astype(np.uint64)
        return type(rows)((data, rows.indices, rows.indptr), shape=rows.shape)

    return matrices.by_rows(bits_of, matrix)


class HashTable:
    """Numbers distinct keys from 0 in the order given. A key is a row of 64-bit words.

    One thread may add while others find: they then miss a new key at worst.
    """

    def __init__(self, width: int) -> None:
        self.size = 0
        # A slot holds a key's number plus 1, so that 0 means empty; row 0 of the keys is unused.
        self._state = np.zeros(8, np.int32), np.zeros((3, width), np.uint64)

    def find(self, keys: Array) -> Array:
        """Each key's number, or -1."""
        slots, stored = self._state
        at = _home(keys, len(slots))
        entries = slots.take(at)
        pending = np.flatnonzero(_collides(stored, entries, keys))
        at = at.take(pending)
        while len(pending):
            at += 1
            entries[pending] = probed = slots.take(at, mode="wrap")
            again = np.flatnonzero(_collides(stored, probed, keys.take(pending, axis=0)))
            pending, at = pending.take(again), at.take(again)
        return entries - 1

    def add(self, keys: Array) -> tuple[Array, Array]:
        """Each key's number, and the rows at which new keys first stood."""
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
        at = _home(stored[unplaced:stop], len(slots))
        while len(entries):
            free = slots.take(at) == 0
            slots[at[free]] = entries[free]
            beaten = np.flatnonzero(slots.take(at) != entries)
            last_slot = len(slots) - 1  # all ones, so masking with it wraps around
            entries, at = entries.take(beaten), (at.take(beaten) + 1) & last_slot
        self._state, self.size = (slots, stored), stop - 1


def _home(keys: Array, slots: int) -> Array:
    """The slot at which each key's search starts: the top bits of its hash."""
    is_fingerprint = keys.shape[1] > 1  # and so is scrambled already
    mixed = keys[:, 0] if is_fingerprint else scramble(keys[:, 0])
    slot_bits = slots.bit_length() - 1  # `slots` is a power of two
    return (mixed >> np.uint64(64 - slot_bits)).view(np.int64)


def _collides(stored: Array, entries: Array, keys: Array) -> Array:
    """Whether each slot is taken by another key."""
    return _any_in_row(stored.take(entries, axis=0) != keys) & (entries != 0)


def _any_in_row(flags: Array) -> Array:
    """`flags.any(axis=1)`, which is slow on short rows, by reading a row as one integer."""
    return flags.view(f"u{flags.shape[1]}")[:, 0] != 0
