"""Sets of small numbers as rows of 64-bit words."""

import numpy as np

from graphaudit.kernels.types import Array

_BITS_OF_A_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")


def packed(matrix: Array) -> Array:
    """From a row of truth values for each set."""
    found = np.zeros((len(matrix), -(-matrix.shape[1] // 64) * 8), np.uint8)
    found[:, : -(-matrix.shape[1] // 8)] = np.packbits(matrix, axis=1, bitorder="little")
    return found.view("<u8")


def of_pairs(rows: Array, members: Array, shape: tuple[int, int]) -> Array:
    found = np.zeros((shape[0], -(-shape[1] // 64)), "<u8")
    np.bitwise_or.at(found, (rows, members // 64), np.uint64(1) << (members % 64).astype(np.uint64))
    return found


def unpacked(words: Array, count: int) -> Array:
    return np.unpackbits(words.view(np.uint8), axis=1, count=count, bitorder="little")


def sizes(words: Array) -> Array:
    return sum(np.bitwise_count(words).T, np.zeros(len(words), np.int32))


def totals(words: Array, count: int, weights: Array | None = None) -> Array:
    """For each member, the sets that have it, or their weight. It counts whole bytes at once."""
    columns = words.view(np.uint8).T[: -(-count // 8)]
    found = [np.bincount(column, weights, 256) @ _BITS_OF_A_BYTE for column in columns]
    return np.concatenate([np.empty(0), *found])[:count]
