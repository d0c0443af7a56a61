"""One input of a dataset, and the tables that a Card's formats describe in it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, TypeVar, TypeVarTuple, assert_never

import numpy as np
from msgspec import structs

from graphaudit import storage
from graphaudit.errors import attributed_to
from graphaudit.kernels.types import Column
from graphaudit.model import names
from graphaudit.model.card import (
    AnyFormat,
    BenchmarkTable,
    DelimitedText,
    EdgeArray,
    GraphTable,
    LabelLists,
    NodeArrays,
    TypedTable,
)
from graphaudit.model.dataset import EdgeTable, NodeTable
from graphaudit.model.table import Parts, Table
from graphaudit.readers.contents import NamedArrays, Network
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats import (
    array_files,
    json_graphs,
    matrices,
    matrix_text,
    objects,
    sheets,
)
from graphaudit.readers.formats.detection import (
    LOADERS,
    common_format,
    data_files,
    load_content,
    open_typed,
)
from graphaudit.readers.layouts import ogb

Value = TypeVar("Value")
Arguments = TypeVarTuple("Arguments")

MATRIX_MARKET = (".mtx", ".mm")


def input_name(source: Any, role: str) -> str:
    """Return the name of a file or a folder. An object in memory is named after its role."""
    return source.name if isinstance(source, File | Folder) else role


def holds_table(source: Any) -> bool:
    """Return whether this is a file, or a folder of parts, in a tabular format."""
    if isinstance(source, File):
        return source.suffix not in (*LOADERS, *MATRIX_MARKET)
    return isinstance(source, Folder)


def input_files(source: Any) -> list[File]:
    """Return the files behind an input. An object in memory has none."""
    if isinstance(source, Folder):
        return list(source.files.values())
    return [source] if isinstance(source, File) else []


def protected(source: Value) -> Value:
    """Return an input, after making sure that no output will replace its files."""
    for file in input_files(source):
        for path in file.local_paths:
            storage.protect(path)
    return source


class Input:
    """A file, a folder of parts or an object in memory.

    It is decoded at most once, so inference and loading share the work.
    """

    def __init__(self, source: Any, role: str = "") -> None:
        self.source = source
        self.name = input_name(source, role)
        self.suffix = source.suffix if isinstance(source, File) else None
        self.files = input_files(source)
        self.is_file = isinstance(source, File | Folder)
        self.is_table_file = holds_table(source)
        self.may_hold_arrays = not self.is_file or self.suffix in (".mat", ".npz", ".pt")
        self._cache: dict[Hashable, Any] = {}

    def cached(self, function: Callable[[*Arguments], Value], *arguments: *Arguments) -> Value:
        """Return `function(*arguments)`, which is computed once until this input is released.

        The function and its arguments are the key, so it must be a named function or a method.
        """
        key = (function, *arguments)
        if key not in self._cache:
            self._cache[key] = function(*arguments)
        value: Value = self._cache[key]
        return value

    def release(self) -> None:
        """Forget what has been decoded, so that it lives only as long as the tables that use it."""
        self._cache.clear()
        for name in ("content", "graph", "array", "planetoid"):
            vars(self).pop(name, None)

    @cached_property
    def file_format(self) -> str:
        """The format of a table's file or parts, such as "text"."""
        return common_format(self.source)

    @cached_property
    def content(self) -> Any:
        """The arrays or the object in a file. A table's file, and an object, stay as they are."""
        with attributed_to(self.name):
            return load_content(self.source)

    @cached_property
    def graph(self) -> Any:
        """The content, for use as a graph: JSON is decoded, and a view of edges becomes a list."""
        if self.suffix == ".json":
            return json_graphs.as_graph(self.name, load_content(self.source))
        if objects.is_from(self.content, "networkx") and not objects.is_network(self.content):
            return [edge[:2] for edge in self.content]
        return self.content

    @cached_property
    def array(self) -> Any:
        """The graph as one NumPy array or sparse matrix."""
        return objects.as_array(self.graph)

    def frame(self, *, with_index: bool) -> Table | None:
        """Return the table in a data frame or in records, or None for any other content.

        Node tables are read with their index, and edge tables without.
        """
        return self.cached(self._open_frame, with_index)

    def _open_frame(self, with_index: bool) -> Table | None:
        content = self.content if with_index else self.graph
        with reading(self.name, "labels" if with_index else "a graph"):
            return objects.as_table(self.name, content, with_index=with_index)

    def bundle(self, store: tuple[str, ...] = ()) -> NamedArrays | None:
        """Return the named arrays, if there are any. `store` is a type in a HeteroData object."""
        return self.cached(self._open_bundle, store)

    def _open_bundle(self, store: tuple[str, ...]) -> NamedArrays | None:
        if isinstance(self.source, Folder):
            return ogb.binary_arrays(self.source)
        if not store:
            return objects.as_bundle(self.name, self.graph)
        graph = objects.hetero_data(self.graph)
        name, attributes = (
            (store[0], graph[store[0]]) if len(store) == 1 else (store[1], graph[store])
        )
        arrays = {key: partial(objects.as_array, value) for key, value in attributes.items()}
        return NamedArrays(f"{self.name}: {name}", arrays)

    def named_arrays(self, store: tuple[str, ...] = ()) -> NamedArrays:
        """Return the named arrays of an input that is known to have them."""
        bundle = self.bundle(store)
        assert bundle is not None
        return bundle

    def matrix(self, store: tuple[str, ...], key: str) -> Any:
        """Return one of the named arrays."""
        return self.cached(self.named_arrays(store).arrays[key])

    def text_files(self, sheet_names: Sequence[str] = ()) -> list[File]:
        """Return the parts of a text table. The named sheet of each workbook becomes CSV."""
        files = list(data_files(self.source).values())
        if not sheet_names:
            return files
        return [
            self.cached(sheets.as_csv_file, file, name)
            for file, name in zip(files, sheet_names, strict=True)
        ]

    def table(self, format: AnyFormat) -> Table:
        """Return the table that `format` describes."""
        return self.cached(self._open_table, format)

    def _open_table(self, format: AnyFormat) -> Table:
        match format:
            case DelimitedText():
                return self._text_table(format)
            case TypedTable():
                is_file = self.is_file and self.suffix not in LOADERS
                table = (
                    open_typed(self.source) if is_file else self.frame(with_index=format.with_index)
                )
                assert table is not None
                return table
            case GraphTable():
                network = self.network(format)
                if format.part == "edges" and format.weight and network.weighted_edges:
                    return network.weighted_edges(format.weight)
                return network.edges if format.part == "edges" else network.nodes
            case EdgeArray():
                with reading(self.name, "a graph"):
                    return self._edge_array(format)
            case NodeArrays(keys=()):
                with reading(self.name, "labels"):
                    return objects.label_table(self.name, self.content)
            case NodeArrays(keys=keys):
                bundle = self.named_arrays(format.store)
                columns = _lazy_columns(bundle, keys)
                return Table.lazy(f"{bundle.name}: {keys[0]}", len(columns[keys[0]]()), columns)
            case LabelLists():
                from graphaudit.readers.formats.label_lists import label_table

                return label_table(self.source, format)
            case BenchmarkTable():
                return self._benchmark_table(format)
            case _:
                assert_never(format)

    def _benchmark_table(self, format: BenchmarkTable) -> Table:
        from graphaudit.readers.layouts import gli, hgb, pubmed_diabetes

        is_edges = format.part == "edges"
        match format.layout:
            case "ogb" if is_edges:
                return ogb.edge_table(self.source, format.store)
            case "ogb":
                return ogb.node_table(self.source, format.store, format.keys)
            case "planetoid":
                edges, nodes = self.planetoid
                return edges.table if is_edges else nodes.table
            case "gli":
                return self.decoded(gli.GliFolder).table(format)
            case "hgb":
                return self.decoded(hgb.HgbFolder).table(format)
            case "pubmed-diabetes":
                read = pubmed_diabetes.edge_table if is_edges else pubmed_diabetes.node_table
                return read(self.source)

    def decoded(self, reader: Callable[[Folder], Value]) -> Value:
        """Return a layout's reader for this folder, which is shared by all of its tables."""
        return self.cached(self._decode, reader)

    def _decode(self, reader: Callable[[Folder], Value]) -> Value:
        return reader(self.source)

    @cached_property
    def planetoid(self) -> tuple[EdgeTable, NodeTable]:
        """The decoded Planetoid files, for an input that is a folder of them by role."""
        from graphaudit.readers.layouts.planetoid import read_planetoid

        return read_planetoid(self.source.files)

    def _text_table(self, format: DelimitedText) -> Table:
        from graphaudit.readers.formats.text import read_head, text_table

        files = self.text_files(format.sheets)
        head = read_head(files[0], quotes=format.quotes, delimiter=format.delimiter)
        table = text_table(self.name, files, head, format.first_line != "data")
        if format.first_line == "counts":
            numbered = self.table(structs.replace(format, first_line="data")).columns
            table = replace(table, columns=numbered, has_header=False)
            note = f"The first line of {table.name} is read as counts"
        elif format.first_line == "numbers":
            note = f"Line {','.join(table.columns)} of {table.name} is read as pandas' header"
        else:
            return table
        return replace(table, notes=(*table.notes, f"{note}; --header none makes it a row."))

    def text_matrix(self, format: DelimitedText) -> Network | None:
        """Return the adjacency matrix in a text table, or None if it holds something else."""
        return self.cached(matrix_text.as_network, self.table(format))

    def network(self, format: GraphTable) -> Network:
        """Return the graph that has the table `format`, with its nodes named as that says."""
        whole = structs.replace(format, part="edges", weight=None)
        return self.cached(self._open_network, whole)

    def _open_network(self, format: GraphTable) -> Network:
        if format.node_ids != "id":
            network = self.network(structs.replace(format, node_ids="id"))
            assert network.renamed is not None
            if format.node_ids == "position":
                return network.renamed(np.arange(network.nodes.rows))
            return network.renamed(network.aliases[format.node_ids])
        if format.view is not None:
            with reading(self.name, "a graph"):
                return self.network(structs.replace(format, view=None)).views[format.view]()
        if self.suffix in MATRIX_MARKET:
            return matrix_text.read_matrix_market(self.source, first_id=format.first_id)
        if format.text is not None and (text_matrix := self.text_matrix(format.text)):
            return text_matrix
        with reading(self.name, "a graph"):
            if format.key is not None or format.sparse_prefix is not None:
                return self._named_matrix(format)
            graph = objects.as_network(self.name, self.graph, by_name=format.by_name)
            return graph or matrices.adjacency(self.name, self.array)

    def _named_matrix(self, format: GraphTable) -> Network:
        bundle = self.named_arrays(format.store)
        if format.key is not None:
            matrix = self.matrix(format.store, format.key)
            bundle.check_nodes(max(matrix.shape))
            return matrices.adjacency(f"{bundle.name}: {format.key}", matrix)
        sparse = matrices.find_sparse_matrix(bundle, [format.sparse_prefix or ""])
        assert sparse is not None
        bundle.check_nodes(size := max(sparse.shape))
        if sparse.is_compressed and min(sparse.shape) != size:
            raise ValueError("its sparse matrix is not square")
        return matrices.from_entries(bundle.name, *sparse.entries(), np.arange(size))

    def _edge_array(self, format: EdgeArray) -> Table:
        if format.key is not None and format.holds == "nonzeros":
            rows, columns = self.matrix(format.store, format.key).nonzero()
            return Table.of(f"{self.name}: {format.key}", {"row": rows, "column": columns})
        if format.key is not None:
            return _named_edge_list(self.named_arrays(format.store), format.key, format.attributes)
        if format.holds == "pairs" and self.suffix == ".npy":
            return array_files.read_edges(self.source)
        if format.holds == "pairs":
            by_columns = objects.is_from(self.graph, "torch")
            return matrices.edge_list(self.name, self.array, by_columns=by_columns)
        values = self.array.T if format.holds == "triples" else self.array.nonzero()
        return Table.of(self.name, dict(zip(("source", "target", "weight"), values, strict=False)))


def _named_edge_list(bundle: NamedArrays, key: str, attributes: Sequence[str]) -> Table:
    """Return the endpoints in one array, followed by other arrays that are loaded on demand."""
    by_columns = names.key(key) == "edgeindex"
    if key in bundle.streams:
        endpoints = bundle.streams[key](by_columns=by_columns)
    else:
        name = f"{bundle.name}: {key}"
        endpoints = matrices.edge_list(name, bundle.arrays[key](), by_columns=by_columns)
    columns = {
        f"({name})": partial(endpoints.read, position)
        for position, name in enumerate(endpoints.columns)
    }
    whole = Table.lazy(endpoints.name, endpoints.rows, columns | _lazy_columns(bundle, attributes))

    # The endpoints alone can be streamed.
    def sample(position: int) -> list[object]:
        return (endpoints if position < 2 else whole).sample(position)

    def parts(wanted: Sequence[int]) -> Parts:
        return (endpoints if max(wanted) < 2 else whole).parts(wanted)

    return replace(whole, parts=parts, sample=sample)


def _lazy_columns(bundle: NamedArrays, keys: Iterable[str]) -> dict[str, Callable[[], Column]]:
    def load(key: str) -> Column:
        with reading(bundle.name, "a graph"):
            return matrices.label_column(f"{bundle.name}: {key}", bundle.arrays[key]())

    return {key: cache(partial(load, key)) for key in keys}
