"""Features as the columns that `signal`'s models see.

Bringing features to one scale, by what the training nodes show.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec import Struct, structs
from scipy import sparse

from graphaudit.kernels import matrices
from graphaudit.kernels.arrays import dense, without_empty_columns
from graphaudit.kernels.types import Array, Matrix, Sparse

NARROW = 128  # up to this many columns, features are held dense
SPARSE_SHARE = 0.1  # wider ones are held sparse if under this share of the values is not 0


def _centre_and_spread(rows: Any) -> tuple[Array, Array]:
    """Quantities are standardised. That would magnify rare words, so a column of zeros and ones,
    or of mostly zeros, keeps its zeros. Among many it only shrinks to at most 1; among few, where
    it may be an amount, its usual value becomes 1.
    """
    filled, ones = (rows != 0).sum(axis=0), (rows == 1).sum(axis=0)
    quantity = np.flatnonzero((2 * filled > rows.shape[0]) & (filled > ones))
    spread = np.maximum(dense(abs(rows).max(axis=0)), 1).astype(np.float32)
    if len(spread) <= NARROW:
        for at in np.flatnonzero(filled > ones):
            column = np.abs(dense(rows[:, [at]]))
            spread[at] = np.median(column[column > 0])
    centre, values = np.zeros_like(spread), dense(rows[:, quantity])
    centre[quantity] = values.mean(axis=0, dtype=np.float64)
    varies = values.min(axis=0) < values.max(axis=0)
    spread[quantity[varies]] = values[:, varies].std(axis=0, dtype=np.float64)
    return centre, spread


def on_one_scale(
    features: Any, training: Array, bend: Callable[[Array], Array] = np.asarray
) -> Matrix:
    """Wide features that are mostly zeros come back sparse, so `bend` must keep 0 at 0."""
    centre, spread = _centre_and_spread(matrices.take(features, training))
    if (
        features.shape[1] > NARROW
        and (rows := matrices.as_sparse(features, SPARSE_SHARE)) is not None
    ):
        ones = sparse.csr_array(np.ones((features.shape[0], 1), np.float32))
        rows = rows.astype(np.float32, copy=False) - ones @ sparse.csr_array([centre])
        rows.data = bend(rows.data / spread[rows.indices])
        return rows
    found, done = np.empty(features.shape, np.float32), 0
    for block in matrices.by_rows(lambda part: bend((dense(part) - centre) / spread), features):
        found[done : done + len(block)] = block
        done += len(block)
    return found


_COMPONENTS = 96
_SCALE_ROWS, _COMPONENT_ROWS, _LIKENESS_ROWS = 2000, 10_000, 100_000
_RANKED = 48  # up to this many columns are also seen by rank
_SMOOTH, _MOST_PLACES = 0.7, 10


class Own(Struct, frozen=True, eq=False):
    """A node's own features. The blocks have a row for each sampled node."""

    block: Array
    straight: Array | None  # narrow features as they are, for trends that go on past training
    ranks: Array | None
    wide: Matrix | None  # for all nodes: every column, if they are too many for a block
    places: Array | None = None  # for all nodes: the few columns that the graph may be built from


def own_columns(
    features: Matrix, seen: Array, rows: Array, random: np.random.Generator
) -> tuple[Own, Array]:
    """Also the columns that are passed between nodes. Scales come from the `seen` nodes."""
    features = without_empty_columns(features)
    straight = ranks = None
    if features.shape[1] <= _RANKED:
        straight, sample = (dense(matrices.take(features, at)) for at in (rows, seen[:_SCALE_ROWS]))
        ranks = _ranks(straight, sample)
        straight = (straight - sample.mean(axis=0)) / np.where(
            (spread := sample.std(axis=0)) > 0, spread, 1
        )
    scaled = on_one_scale(features, seen[:_SCALE_ROWS], np.arcsinh)  # draws in long tails
    narrow = components(scaled, seen, random)
    wide = None if narrow is scaled else scaled
    return Own(narrow[rows], straight, ranks, wide), narrow


def _ranks(values: Array, sample: Array) -> Array:
    """The share of a sample that lies below each value."""
    found = np.empty(values.shape, np.float32)
    for at, ordered in enumerate(np.sort(sample, axis=0).T):
        found[:, at] = ordered.searchsorted(values[:, at]) + ordered.searchsorted(
            values[:, at], "right"
        )
    return found / (2 * len(sample))


def with_places(own: Own, narrow: Array, near: list[Array], seen: Array) -> Own:
    """A column that hardly differs between neighbours may be what the edges were made from.

    A model that knows only that column's nearest nodes needs no graph, and gets its credit.
    """
    if own.wide is not None:
        return own
    some = slice(None, None, len(own.block) // _LIKENESS_ROWS + 1)
    ours = own.block[some] - own.block[some].mean(axis=0)
    likeness = np.zeros(ours.shape[1])
    for means in near:
        theirs = means[some] - means[some].mean(axis=0)
        squares = np.einsum("ij,ij->j", ours, ours) * np.einsum("ij,ij->j", theirs, theirs)
        likeness = np.maximum(
            likeness, np.einsum("ij,ij->j", ours, theirs) / np.sqrt(squares + 1e-20)
        )
    smooth = np.flatnonzero(likeness > _SMOOTH)
    if not 0 < len(smooth) <= _MOST_PLACES:
        return own
    return structs.replace(
        own, places=_ranks(narrow[:, smooth], narrow[seen[:_COMPONENT_ROWS]][:, smooth])
    )


def components(features: Matrix, seen: Array, random: np.random.Generator) -> Array:
    """Wide features along their main directions, found by subspace iteration."""
    if features.shape[1] <= NARROW:
        return np.asarray(features)
    rows = features[seen[:_COMPONENT_ROWS]]
    basis = random.standard_normal((features.shape[1], _COMPONENTS), np.float32)
    for _ in range(3):
        along = rows @ basis
        along = (along - along.mean(axis=0)).astype(np.float64)
        basis = rows.T @ _orthonormal(along).astype(np.float32)
    return features @ _orthonormal(basis.astype(np.float64)).astype(np.float32)


def _orthonormal(columns: Array) -> Array:
    values, vectors = np.linalg.eigh(columns.T @ columns)
    kept = values > 1e-10 * values[-1]
    return columns @ (vectors * kept / np.sqrt(np.where(kept, values, 1)))


def shared_neighbours(rows: Sparse, training: int) -> Sparse:
    """Who the neighbours are, as columns: those that both a training row and a later one have."""
    parts = np.split(rows.indices, [rows.indptr[training]])
    earlier, later = (np.bincount(part, minlength=rows.shape[1]) for part in parts)
    found = rows[:, np.flatnonzero(earlier * later)]
    found.data = np.sqrt(found.data)  # a row of means then has length 1
    return found
