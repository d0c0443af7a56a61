"""Access to what a source stores, which `diff` compares and `fix` copies.

Both work on the stored cells and never on encoded features. Whatever lies outside the dataset's
tables is named by `unread_data`, so that neither command passes over it in silence.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType

import numpy as np

from graphaudit.build.features import read_features
from graphaudit.build.joining import Join
from graphaudit.errors import InputError, listed
from graphaudit.infer.headers import Role, unused_sheets
from graphaudit.kernels import arrays, matrices
from graphaudit.kernels.types import Array, Matrix
from graphaudit.model.dataset import Dataset, EdgeTable, NodeTable
from graphaudit.model.graph import Graph, Splits
from graphaudit.model.side_tables import FeatureRows, ReadableFeatures
from graphaudit.model.table import RowFilter, Table
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import objects, sheets
from graphaudit.readers.inputs import Input, input_name
from graphaudit.readers.layouts import ogb
from graphaudit.sources.source import Source

MAX_LISTED_NAMES = 20  # a message names at most this many columns, arrays or tables


@dataclass(frozen=True, eq=False)
class StoredNodes:
    """A graph, with the way from its nodes to their stored rows and features."""

    graph: Graph
    dataset: Dataset | None  # None for a graph that was loaded or prepared

    @property
    def nodes(self) -> NodeTable | None:
        """The table of the labelled node type."""
        return self.dataset.nodes if self.dataset else None

    @property
    def has_feature_columns(self) -> bool:
        """Whether the features are columns of the node table."""
        return self.nodes is not None and bool(self.nodes.feature_columns)

    @cached_property
    def join(self) -> Join:
        return Join.to_graph(self.graph)

    @cached_property
    def features(self) -> FeatureRows | None:
        """The stored features, in the order of their own rows and in their stored precision."""
        if self.nodes and isinstance(self.nodes.features, ReadableFeatures):
            return read_features(self.nodes.features)
        return None

    @cached_property
    def feature_row_nodes(self) -> Array:
        """The node of each row of `features`."""
        assert self.features is not None
        return self.join.nodes(self.features.name, self.features.ids)


def unique_name(name: str, taken: Collection[str]) -> str:
    """Return the name with as many underscores appended as it needs to be new."""
    while name in taken:
        name += "_"
    return name


def column_names(
    table: Table, roles: Mapping[int, str] = MappingProxyType({}), skip: Collection[int] = ()
) -> dict[int, str]:
    """Return a unique name, by position, for each column that is stored or has one of the `roles`.

    A column keeps its own name where it has one. Otherwise it is named after its role, or it is
    called "index" in a table with a header and "column_1", "column_2", ... in one without.
    """
    stored_count = len(table.columns) - table.derived
    header = table.columns if table.has_header else ()
    names: dict[int, str] = {}
    for position, own_name in enumerate(table.columns):
        is_stored = position < stored_count
        if position in skip or not (
            position in roles or (is_stored and _is_column(table, position))
        ):
            continue
        name = own_name if table.has_header and is_stored else ""
        is_placeholder = position in roles and name.startswith("(") and name.endswith(")")
        if not name or is_placeholder:
            default = "index" if table.has_header else f"column_{position + 1}"
            name = unique_name(roles.get(position, default), header)
        if name in names.values():
            name = unique_name(name, [*header, *names.values()])
        names[position] = name
    return names


def _is_column(table: Table, position: int) -> bool:
    """Return whether there is one value for each row, which a named array need not have."""
    if table.delimiter is not None or table.keys is not None or table.native_types:
        return True
    try:
        table.stored([position])
    except InputError:
        return False
    return True


def kept_rows(row_filter: RowFilter) -> Array:
    """Return a mask of the rows of `row_filter.table` that the filter keeps."""
    batches = (part().columns for part in row_filter.table.parts(row_filter.by))
    masks = [row_filter.keep(list(map(arrays.plain, columns))) for columns in batches]
    return np.concatenate([np.empty(0, bool), *masks])


def take_rows(matrix: Matrix, rows: Array, columns: slice = slice(None)) -> Matrix:
    """Return rows of a dense or CSR matrix in its own dtype. Row -1 gives a row of zeros."""
    block: Matrix = matrices.take(matrix, rows.clip(0), columns)
    if isinstance(block, np.ndarray):
        block[rows < 0] = 0
    elif (rows < 0).any():
        block.data[np.repeat(rows < 0, np.diff(block.indptr))] = 0
        block.eliminate_zeros()
    return block


def part_codes(splits: Splits | None, nodes: int) -> Array:
    """Return a code for each split and node, with 1 for train, 2 for validation and 4 for test."""
    if splits is None:
        return np.zeros((0, nodes), np.uint8)
    return np.packbits(list(vars(splits).values()), axis=0, bitorder="little")[0]


def unread_data(source: Source, dataset: Dataset) -> list[str]:
    """Return a noun phrase for each part of the source that none of the dataset's tables holds."""
    phrases = [*_unread_columns(dataset), *_unread_sheets(source)]
    edges = source.inputs.get("edges")
    has_ogb_card = source.card is not None and source.card.reader == "ogb"
    if has_ogb_card or (isinstance(edges, Folder) and ogb.is_ogb(edges)):
        phrases.append("OGB's edge features, and the features of unlabelled node types")
    if objects.is_from(edges, "torch_geometric") or Input(edges).suffix == ".pt":
        node_types = {table.source_type for table in dataset.edges.values()}
        node_types |= {table.target_type for table in dataset.edges.values()}
        if unlabelled := sorted(node_types - {dataset.node_type}):
            phrases.append(f"the attributes of the node types {listed(unlabelled)}")
    files = dataset.origin.files
    if "features" in files and source.all_options.feature_cols:
        phrases.append(f"{files['features']}, which --feature-cols replaces")
    return list(dict.fromkeys(phrases))


def _unread_columns(dataset: Dataset) -> Iterator[str]:
    """Name the columns, attributes and arrays that the inputs hold besides those that were read."""
    nodes = dataset.nodes
    parts: list[NodeTable | EdgeTable] = [nodes, *dataset.edges.values()]
    extras = [part.extras for part in parts] + [split.extras for split in nodes.splits]
    extras += [nodes.features.extras] if isinstance(nodes.features, FeatureRows) else []
    for extra in dict.fromkeys(filter(None, extras)):
        # A file of named arrays gives tables that are called "file: array".
        tables = [part.table for part in parts if part.name.startswith(f"{extra.input_name}: ")]
        unread = [
            name
            for name in extra.names
            if name.removeprefix("net_") not in dataset.edges  # as YelpChi names its relations
            and not any(_has_column(table, name) for table in tables)
        ]
        if unread:
            yield f"{listed(unread, MAX_LISTED_NAMES)} of {extra.input_name}"


def _has_column(table: Table, name: str) -> bool:
    return name in table.columns and _is_column(table, table.columns.index(name))


def _unread_sheets(source: Source) -> Iterator[str]:
    """Name the sheets of a workbook that hold neither the edges nor the labels."""
    edges = source.inputs.get("edges")
    files: dict[Role, object] = {"edges": edges, "labels": source.inputs.get("labels", edges)}
    for file in files.values():
        if isinstance(file, File) and file.suffix in sheets.SUFFIXES:
            roles = [role for role in files if input_name(files[role], role) == file.name]
            if unused := unused_sheets(file, roles):
                yield f"the sheets {listed(unused, MAX_LISTED_NAMES)} of {file.name}"
