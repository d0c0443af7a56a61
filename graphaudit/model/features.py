"""A graph's features, which are read only when they are wanted."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct, structs

from graphaudit.budget import OverLimit
from graphaudit.errors import GraphAuditError, InputError, listed
from graphaudit.kernels import matrices
from graphaudit.kernels.arrays import dense
from graphaudit.kernels.types import Array, Matrix


class FeatureMatrix(Struct, frozen=True, eq=False):
    matrix: Matrix  # nodes by features
    # The title of the user's column behind each of its columns. Empty for a plain, full matrix.
    sources: tuple[str, ...] = ()
    marks: int = 0  # how many of the last columns only say where a number was missing
    infinite: tuple[str, ...] = ()  # the titles of columns that held infinity, now missing
    # By title, the names of its columns. One more column, if there is one, pools the rarest.
    categories: Mapping[str, Sequence[str]] = {}

    @property
    def width(self) -> int:
        return self.matrix.shape[1] - self.marks

    def title(self, at: int) -> str:
        return self.sources[at] if self.sources else f"column {at + 1}"

    def by_title(self) -> dict[str, list[int]]:
        """Without the marks."""
        found: dict[str, list[int]] = {}
        for at in range(self.width):
            found.setdefault(self.title(at), []).append(at)
        return found

    def missing(self) -> dict[str, Array]:
        """The rows that lacked a number, by title."""
        marks = dense(matrices.take(self.matrix, slice(None), slice(self.width, None)))
        return dict(zip(self.sources[self.width :], marks.T > 0, strict=True))

    def empty(self) -> list[str]:
        return [title for title, rows in self.missing().items() if rows.all()]


class Features(Struct, frozen=True, eq=False):
    """Calling it gives the matrix for models; `read` also tells where its columns came from."""

    read: Callable[[], FeatureMatrix]

    def __call__(self) -> Matrix:
        return matrix.copy() if matrices.is_mapped(matrix := self.usable()) else matrix

    def usable(self) -> Matrix:
        """The same, but it may be mapped from its file, and so read-only."""
        if (found := self.read()).infinite:
            raise InputError(
                f"The features hold infinity, or a number beyond 3e38: {listed(found.infinite)}.",
                "write a smaller number there, or leave the cell empty",
            )
        return found.matrix

    def of_nodes(self, nodes: Array) -> Features:
        def read() -> FeatureMatrix:
            whole = self.read()
            return structs.replace(whole, matrix=matrices.selected(whole.matrix, nodes))

        return Features(read)


class HeldFeatures(Struct, frozen=True, eq=False):
    """What reading the features came to: the matrix, or the reason that there is none."""

    found: FeatureMatrix | GraphAuditError

    @classmethod
    def of(cls, features: Features) -> HeldFeatures:
        try:
            return cls(features.read())
        except OverLimit:
            raise
        except GraphAuditError as error:
            return cls(error)

    def read(self) -> FeatureMatrix:
        if isinstance(self.found, GraphAuditError):
            raise self.found
        return self.found
