"""Records of a dataset's features and splits, before they are joined to the graph's nodes.

These come from side tables, which have rows of their own. A side table's rows are matched to the
nodes by id. If it has no ids, its row i belongs to row i of the node table.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from graphaudit.errors import DownloadError, GraphAuditError
from graphaudit.kernels.types import Column, Matrix
from graphaudit.model.attributes import qualified_name
from graphaudit.model.columns import RawColumns
from graphaudit.model.graph import Splits
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions


class Extras(Struct, frozen=True):
    """The columns or arrays of an input that have no role. `diff` and `fix` account for them."""

    input_name: str
    names: tuple[str, ...]


class ReferringTable(Struct, frozen=True, eq=False):
    """A table whose rows refer to the labelled nodes but link nothing, such as chargebacks."""

    name: str
    table: Table
    id: int
    other_columns: tuple[str, ...]


class AttributeColumns(Struct, frozen=True):
    """The columns of a table that are attributes of a relation's rows or of shared nodes."""

    table_name: str  # the TABLE of TABLE.COL
    positions: tuple[int, ...]

    def names(self, table: Table) -> list[str]:
        """Return TABLE.COL for each column."""
        columns = map(table.column_name, self.positions)
        return [qualified_name(self.table_name, column) for column in columns]


class SharedTable(Struct, frozen=True, eq=False):
    """The table that has a row for each shared node of one type, such as devices."""

    table: Table
    id: int
    attributes: AttributeColumns


class SplitRows(Struct, frozen=True, eq=False):
    """Train, validation and test masks over the rows of a side table."""

    name: str
    ids: Column | None
    masks: Splits
    extras: Extras | None = None


class SplitColumns(Struct, frozen=True, kw_only=True, eq=False):
    """The columns of a table that hold splits."""

    table: Table
    id: int | None = None
    # For each split, its columns by role. The role is "split" for a column of words such as train
    # and test, "set" for one that may have other words too, or the name of a part for a mask.
    splits: tuple[Mapping[str, int], ...]
    may_be_empty: bool = True  # False for a table that was given only for its splits
    extras: Extras | None = None


SplitSource = SplitRows | SplitColumns


class FeatureColumns(Struct, frozen=True, kw_only=True, eq=False):
    """The columns of a table that hold features, and how to encode them."""

    table: Table
    id: int | None
    columns: tuple[int, ...]
    in_node_table: bool = False
    is_default: bool = False  # nobody asked for them, so their values must not cause an error
    declared_categories: tuple[int, ...] = ()  # the columns that --category-cols names
    declared_texts: tuple[int, ...] = ()  # the columns that --text-cols names


class FeatureRows(Struct, frozen=True, eq=False):
    """A feature matrix with a row for each row of a side table. A missing number is NaN."""

    name: str
    ids: Column | None
    matrix: Matrix
    sources: tuple[str, ...] = ()  # as in `FeatureMatrix`
    encoded_from: FeatureColumns | None = None  # None if the features were stored as a matrix
    extras: Extras | None = None
    raw: RawColumns = RawColumns()  # as in `FeatureMatrix`

    @property
    def table(self) -> Table | None:
        return None if self.encoded_from is None else self.encoded_from.table


class StoredMatrix(Struct, frozen=True, eq=False):
    """A feature matrix at a place that a format fixes. Each such format has a subclass."""

    name: str

    def read(self) -> Matrix:
        """Return the matrix, which has a row for each row of the node table."""
        raise NotImplementedError


class UninspectedFeatures(Struct, frozen=True, kw_only=True, eq=False):
    """Features whose values inference has not read, because the command does not use them.

    `infer.features.inspect_features` turns this record into one that can be read.
    """

    content: Any  # a file, a folder, an object, or FeatureColumns without declared kinds
    options: ReadOptions
    label_columns: Mapping[str, str]  # the names of the node table's columns, by role
    has_time_step: bool = False  # the first column after the id is a time step, and no feature


class UnreadableFeatures(Struct, frozen=True, eq=False):
    """Features that inference refused. The error is raised only where they are used."""

    error: GraphAuditError


class UnfetchedFeatures(Struct, frozen=True, eq=False):
    """Features whose files the locate step did not download."""

    error: DownloadError | None  # None if it did not try, because the command does not use them


ReadableFeatures = FeatureRows | FeatureColumns | StoredMatrix | UnreadableFeatures
FeatureSource = ReadableFeatures | UninspectedFeatures | UnfetchedFeatures


def node_feature_columns(features: FeatureSource | None) -> FeatureColumns | None:
    """Return the columns of the node table that these features are, if they are such columns."""
    if isinstance(features, FeatureRows):
        features = features.encoded_from
    chosen = features.content if isinstance(features, UninspectedFeatures) else features
    return chosen if isinstance(chosen, FeatureColumns) and chosen.in_node_table else None


class PredictionRows(Struct, frozen=True, kw_only=True, eq=False):
    """A user's predictions, with a row for each row of their table or array."""

    name: str
    ids: Column | None
    # One column of predicted classes, values or scores, or a column of scores for each class.
    columns: list[Column]
    column_names: Sequence[str] = ()
    named_as_scores: bool = False  # the names show that even whole numbers are scores
    # The remaining fields describe a single column of scores for a target with two classes.
    named_class: int | None = None  # the class that the column is named after
    predicted_classes: Column | None = None  # if present, the scores may be confidences in them
    classes_may_be_labels: bool = False  # their column is named label, so it may hold the truth
