"""A graph's features. They are read on demand, so that a large matrix is held only while in use."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
from msgspec import Struct, structs

from graphaudit.budget import OverLimit
from graphaudit.errors import DownloadError, GraphAuditError, InputError, listed
from graphaudit.kernels import matrices
from graphaudit.kernels.arrays import dense
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model.columns import RawColumns


class FeatureMatrix(Struct, frozen=True, eq=False):
    """The encoded features, with a row for each node, and where each column came from."""

    matrix: Matrix
    # For each column, the name of the user's column that it encodes. This is empty for features
    # that were stored as a matrix and have no missing values.
    sources: tuple[str, ...] = ()
    indicator_count: int = 0  # so many last columns only indicate where a value was missing
    infinite: tuple[str, ...] = ()  # the sources that held infinity, which now counts as missing
    has_names: bool = False  # the sources are names from a header, and not only positions
    lacks_row: Array | None = None  # the mask of the nodes that had no row, and were imputed
    allows_infinity: bool = False  # nobody asked for these columns, so infinity is no error
    raw: RawColumns = RawColumns()  # the columns that the matrix encodes, as they were read

    @property
    def width(self) -> int:
        """The number of columns, without the missing indicators."""
        return self.matrix.shape[1] - self.indicator_count

    def column_name(self, column: int) -> str:
        """Return the name of a column's source, as a report shows it."""
        return self.sources[column] if self.sources else f"column {column + 1}"

    def columns_by_name(self) -> dict[str, list[int]]:
        """Return the columns of each source, without the missing indicators."""
        columns: dict[str, list[int]] = {}
        for column in range(self.width):
            columns.setdefault(self.column_name(column), []).append(column)
        return columns

    def matrix_only_columns(self) -> list[int]:
        """Return the columns that no raw column stands for: a stored matrix's, or a vector's."""
        raw_names = {column.name for column in self.raw.columns}
        return [column for column in range(self.width) if self.column_name(column) not in raw_names]

    def detailed_sources(self) -> tuple[str, ...]:
        """Return `sources`, with a name of its own for each column that has no raw column."""
        if not self.sources:
            return tuple(f"column_{column + 1}" for column in range(self.matrix.shape[1]))
        names, raw_names = list(self.sources), {column.name for column in self.raw.columns}
        for name, columns in self.columns_by_name().items():
            if name not in raw_names and len(columns) > 1:
                for position, column in enumerate(columns):
                    names[column] = f"{name}_{position + 1}"
        for column in range(self.width, len(names)):
            if names[column] not in raw_names:
                names[column] += "_missing"
        return tuple(names)

    def without(self, names: Collection[str]) -> FeatureMatrix:
        """Return the features without these sources. The other columns keep their names."""
        names = set(names)
        sources = tuple(map(self.column_name, range(self.matrix.shape[1])))
        kept = np.flatnonzero([source not in names for source in sources])
        if len(kept) == len(sources):
            return structs.replace(self, raw=self.raw.without(names))
        matrix: Any = self.matrix
        return structs.replace(
            self,
            matrix=matrix[:, kept],
            sources=tuple(sources[column] for column in kept),
            indicator_count=int(np.count_nonzero(kept >= self.width)),
            infinite=tuple(source for source in self.infinite if source not in names),
            raw=self.raw.without(names),
        )

    def missing(self) -> dict[str, Array]:
        """Return the mask of the nodes without a value, for each source that has such nodes."""
        indicators = dense(matrices.take(self.matrix, slice(None), slice(self.width, None)))
        return dict(zip(self.sources[self.width :], indicators.T > 0, strict=True))

    def empty(self) -> list[str]:
        """Return the sources that have no value for any node."""
        return [source for source, is_missing in self.missing().items() if is_missing.all()]


def missing_row_notes(lacks_row: Array | None, labelled: Array) -> list[str]:
    """Return a sentence on the labelled nodes that have no feature row, if there are any."""
    if lacks_row is None or not (count := int((lacks_row & labelled).sum())):
        return []
    verb = "has" if count == 1 else "have"
    return [
        f"{count:,} of the {int(labelled.sum()):,} labelled nodes {verb} no feature row. "
        "Medians stand in, so the features may seem weaker than they are."
    ]


class Features(Struct, frozen=True, eq=False):
    """The base of the records that say where a graph's features are. Call one for the matrix."""

    def read(self) -> FeatureMatrix:
        """Return the matrix, with the sources of its columns."""
        raise NotImplementedError

    def located(self) -> Features:
        """Return the features with their files on this machine, or raise DownloadError.

        Only a graph from `graphaudit.load` or a prepared copy can still lack those files.
        """
        return self

    def __call__(self) -> Matrix:
        """Return the matrix as a NumPy array that may be changed, or as a SciPy sparse array."""
        return matrix.copy() if matrices.is_mapped(matrix := self.usable()) else matrix

    def usable(self) -> Matrix:
        """Return the matrix for a model, and refuse infinite values. It may be a read-only map."""
        return self.read_finite().matrix

    def read_finite(self) -> FeatureMatrix:
        """Read the features, and refuse infinite values."""
        if (features := self.read()).infinite and not features.allows_infinity:
            raise InputError(
                "The features hold infinity, or a number beyond 3e38: "
                f"{listed(features.infinite)}.",
                "write a smaller number there, or leave the cell empty",
            )
        return features

    def raw_columns(self) -> RawColumns:
        """Return the user's columns in node order. Use `held` first to read the table only once."""
        return self.read().raw

    def without(self, names: Collection[str]) -> Features | None:
        """Read the features and leave out these columns. Return None if no column remains."""
        remaining = self.read().without(names)
        return HeldFeatures(remaining) if remaining.matrix.shape[1] else None

    def of_nodes(self, nodes: Array) -> Features:
        """Return the features whose row `i` is row `nodes[i]` of these."""
        return _SelectedFeatures(self, nodes)

    def held(self) -> HeldFeatures:
        """Read the features now, and keep the matrix or the error for later."""
        try:
            return HeldFeatures(self.read())
        except OverLimit:
            raise
        except GraphAuditError as error:
            return HeldFeatures(error)


class HeldFeatures(Features, frozen=True, eq=False):
    """Features that were read already, or the error that reading them gave."""

    outcome: FeatureMatrix | GraphAuditError

    def read(self) -> FeatureMatrix:
        if isinstance(self.outcome, GraphAuditError):
            raise self.outcome
        return self.outcome

    def located(self) -> Features:
        if isinstance(self.outcome, DownloadError):
            raise self.outcome
        return self


class _SelectedFeatures(Features, frozen=True, eq=False):
    """The features of some nodes of another graph."""

    whole: Features
    nodes: Array

    def read(self) -> FeatureMatrix:
        whole = self.whole.read()
        matrix = matrices.select_rows(whole.matrix, self.nodes)
        lacks_row = None if whole.lacks_row is None else whole.lacks_row[self.nodes]
        raw = whole.raw.take(self.nodes)
        return structs.replace(whole, matrix=matrix, lacks_row=lacks_row, raw=raw)

    def located(self) -> Features:
        return self.whole.located().of_nodes(self.nodes)
