"""Bitsets: each row of 64-bit words holds one set of small integers, such as a node's labels."""

import numpy as np

from graphaudit.kernels.types import Array

_BITS_OF_A_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")


def packed(matrix: Array) -> Array:
    """Return a bitset for each row of a boolean matrix."""
    row_bytes = np.zeros((len(matrix), -(-matrix.shape[1] // 64) * 8), np.uint8)
    row_bytes[:, : -(-matrix.shape[1] // 8)] = np.packbits(matrix, axis=1, bitorder="little")
    return row_bytes.view("<u8")


def from_pairs(rows: Array, members: Array, shape: tuple[int, int]) -> Array:
    """Return bitsets of `shape` (sets, bits) in which set `rows[i]` contains `members[i]`."""
    words = np.zeros((shape[0], -(-shape[1] // 64)), "<u8")
    np.bitwise_or.at(words, (rows, members // 64), np.uint64(1) << (members % 64).astype(np.uint64))
    return words


def unpacked(words: Array, count: int) -> Array:
    """Return the first `count` bits of each bitset as a matrix of zeros and ones."""
    return np.unpackbits(words.view(np.uint8), axis=1, count=count, bitorder="little")


def sizes(words: Array) -> Array:
    """Return the number of members of each bitset."""
    return sum(np.bitwise_count(words).T, np.zeros(len(words), np.int32))


def totals(words: Array, count: int, weights: Array | None = None) -> Array:
    """Return, for each of the first `count` members, the number or weight of sets that contain it.

    It counts the 256 values of each byte, which is faster than unpacking the bits.
    """
    columns = words.view(np.uint8).T[: -(-count // 8)]
    per_byte = [np.bincount(column, weights, 256) @ _BITS_OF_A_BYTE for column in columns]
    return np.concatenate([np.empty(0), *per_byte])[:count]


def column(words: Array, member: int) -> Array:
    """Return 1 for each bitset that contains `member`, and 0 for the others."""
    return (words.view(np.uint8)[:, member // 8] >> (member % 8)) & 1
