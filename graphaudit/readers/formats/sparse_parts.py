"""A sparse matrix stored as several arrays, such as adj_data, adj_indices and adj_indptr."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphaudit import budget
from graphaudit.kernels.types import Array, Matrix
from graphaudit.readers.contents import Bundle
from graphaudit.readers.files import reading

_ENTRY_BYTES = 32
_PLACES = (("indices", "indptr"), ("row", "col"), ("coords",))


@dataclass(frozen=True, eq=False)
class Stored:
    bundle: Bundle
    keys: Mapping[str, str]  # each part's name in the bundle

    def _read(self, part: str) -> Any:
        return self.bundle.arrays[self.keys[part]]()

    @property
    def is_compressed(self) -> bool:
        return "indptr" in self.keys

    @property
    def title(self) -> str:
        parts = ("indices", "row", "col", "coords")
        return ", ".join(self.keys[part] for part in parts if part in self.keys)

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = map(int, self._read("shape").ravel())
        return rows, columns

    def _is_by_columns(self, lines: int) -> bool:
        if "format" not in self.keys:
            return lines != self.shape[0]
        kind = self._read("format").item()
        kind = kind.decode() if isinstance(kind, bytes) else kind
        if kind not in ("csr", "csc"):
            raise ValueError(f"its sparse format is {kind}, and not CSR, CSC or COO")
        return kind == "csc"

    def entries(self) -> tuple[Array, Array, Array]:
        """Rows, columns and values."""
        value = self._read("data")
        budget.claim(_ENTRY_BYTES * value.size, f"Reading {self.bundle.name}")
        if "coords" in self.keys:
            row, column = self._read("coords")
            return row, column, value
        if not self.is_compressed:
            return self._read("row"), self._read("col"), value
        inner, starts = self._read("indices"), self._read("indptr")
        by_columns = self._is_by_columns(lines := len(starts) - 1)
        expected = self.shape[1] if by_columns else self.shape[0]
        if lines != expected or starts[0] or not starts[-1] == len(inner) == len(value):
            raise ValueError("the parts of its sparse matrix do not fit together")
        outer = np.repeat(np.arange(lines, dtype=np.int32), np.diff(starts))
        return (inner, outer, value) if by_columns else (outer, inner, value)

    def matrix(self) -> Matrix:
        from scipy import sparse

        with reading(self.bundle.name, "a sparse matrix"):
            self.bundle.check_nodes(self.shape[0])
            row, column, value = self.entries()
            return sparse.csr_array((value, (row, column)), shape=self.shape)


def find(bundle: Bundle, prefixes: Iterable[str]) -> Stored | None:
    for prefix in prefixes:
        for places in _PLACES:
            needed = ("data", "shape", *places)
            found = {part: bundle.find([prefix + part]) for part in (*needed, "format")}
            keys = {part: key for part, key in found.items() if key}
            if keys.keys() >= set(needed):
                return Stored(bundle, keys)
    return None
