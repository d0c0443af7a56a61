"""Tables of nodes and of edges, with their roles.

Nothing is read until it is wanted, and nothing is dropped: a table keeps all its columns, and its
roles are positions among them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec import Struct

from graphaudit.kernels.types import Column, Matrix
from graphaudit.model.graph import Splits
from graphaudit.model.table import Scan, Table

NODE, EDGES = "node", "edges"  # the names of the type and the relation where there is one of each


@dataclass(frozen=True, eq=False)
class SplitRows:
    name: str
    ids: Column | None  # None: one row for each row of the node table
    masks: Splits  # over the rows


class FeatureRows(Struct, frozen=True, eq=False):
    name: str
    ids: Column | None  # None: one row for each row of the node table
    matrix: Matrix  # NaN where a number is missing
    sources: tuple[str, ...] = ()  # the title behind each column; none for a plain matrix
    categories: Mapping[str, Sequence[str]] = {}  # as in `FeatureMatrix`
    table: Table | None = None  # that the rows were read from


@dataclass(frozen=True, kw_only=True, eq=False)
class NodeTable:
    table: Table
    id: int | None  # None: row i is node i
    label: int
    # Where the table is the edge rows, `id` and `label` are the source's, and these the target's.
    other_end: tuple[int, int] | None = None
    class_names: tuple[str, ...] = ()  # for the labels 0, 1, ...
    splits: Callable[[], Sequence[SplitRows]] | None = None
    features: Callable[[], FeatureRows] | None = None
    feature_columns: tuple[int, ...] = ()  # those that --feature-cols chose
    label_parts: tuple[int, ...] = ()  # the columns of zeros and ones that `label` is made from
    has_sets: bool = False  # a node may have several labels
    time: int | None = None  # a column of floats: seconds from 1970 if `is_date`
    is_date: bool = False
    is_numbered: bool = False  # the ids are not the file's, but count its rows
    label_in_doubt: bool = False  # only its name or place says that the column holds classes
    header_in_doubt: bool = False  # the first line, "0", may be the header that pandas writes

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def by_row(self) -> bool:
        return self.id is None or self.is_numbered

    @property
    def roles(self) -> dict[str, int]:
        roles = {"label": self.label} if self.id is None else {"id": self.id, "label": self.label}
        if self.other_end is not None:
            roles["other_id"], roles["other_label"] = self.other_end
        return roles

    @property
    def rows(self) -> int:
        """About how many nodes it lists."""
        return self.table.rows // 5 if self.other_end else self.table.rows

    @cached_property
    def exact_rows(self) -> int:
        return sum(len(part().columns[0]) for part in self.table.parts([self.label]))

    @property
    def scan(self) -> Scan | None:
        return None if self.id is None else self.table.scan(self.roles)


@dataclass(frozen=True, kw_only=True, eq=False)
class EdgeTable:
    table: Table
    source: int = 0
    target: int = 1
    weight: int | None = None
    time: int | None = None  # a column of floats: seconds from 1970 if `is_date`
    is_date: bool = False
    source_type: str = NODE
    target_type: str = NODE
    declared: Column | None = None  # nodes that the file lists, with or without edges
    is_optional: bool = False  # a row that lacks an endpoint is no link, and no error

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def roles(self) -> dict[str, int]:
        ends = {"source": self.source, "target": self.target}
        return ends if self.weight is None else {**ends, "weight": self.weight}

    @property
    def rows(self) -> int:
        return self.table.rows

    @property
    def weighted(self) -> bool:
        return self.weight is not None

    @property
    def scan(self) -> Scan | None:
        return self.table.scan(self.roles)

    def turned(self) -> "EdgeTable":
        turned = replace(self, source=self.target, target=self.source)
        return replace(turned, source_type=self.target_type, target_type=self.source_type)

    def where_declared(self, row: int) -> str:
        return f"{self.name}, node {row + 1}"
