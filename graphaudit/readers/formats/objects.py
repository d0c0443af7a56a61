"""Graphs and labels that are already in memory. Types are recognised without importing them."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from graphaudit.errors import InputError, UsageError
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.model import names, raw
from graphaudit.model.graph import Origin
from graphaudit.model.raw import RawGraph, RawNodes
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.files import reading
from graphaudit.readers.formats import networks
from graphaudit.schema import columns, tables
from graphaudit.schema.bundle import Bundle, read_bundle


def _is_from(thing: Any, library: str, *kinds: str) -> bool:
    return any(
        kind.__module__.partition(".")[0] == library and (not kinds or kind.__name__ in kinds)
        for kind in type(thing).__mro__
    )


def is_network(thing: Any) -> bool:
    return _is_from(thing, "networkx", "Graph") or _is_from(thing, "igraph", "Graph")


def as_array(thing: Any) -> Any:
    """A tensor or a list as NumPy, sharing memory where it can; sparse matrices stay sparse."""
    if _is_from(thing, "torch", "Tensor"):
        tensor = thing.detach().cpu()
        if str(tensor.layout) == "torch.strided":
            return tensor.numpy()
        from scipy import sparse

        entries = tensor.to_sparse_coo().coalesce()
        return sparse.coo_array((entries.values(), tuple(entries.indices())), tuple(tensor.shape))
    if isinstance(thing, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(thing), None, thing.data)  # type: ignore[call-overload]
    if isinstance(thing, set | frozenset):
        return as_array(list(thing))
    if isinstance(thing, list | tuple):
        exact = np.array([as_array(item) for item in thing] if len(thing) == 2 else thing, object)
        flat = arrays.column_of(exact.ravel().tolist())
        return flat.reshape(exact.shape) if arrays.is_numpy(flat) else exact
    return thing if _is_from(thing, "scipy") else np.asarray(thing)


def _table(name: str, thing: Any, *, with_index: bool) -> Table | None:
    if _is_from(thing, "pyspark", "DataFrame"):
        from graphaudit.readers.formats.columnar import spark_table

        return spark_table(name, thing)
    thing = thing.collect() if _is_from(thing, "polars", "LazyFrame") else thing
    records = _records(thing)
    if not records and not (hasattr(thing, "__arrow_c_stream__") and hasattr(thing, "columns")):
        return None
    import pyarrow as pa

    from graphaudit.readers.formats.columnar import arrow_table

    if records:
        found = [arrays.to_arrow(arrays.column_of(values)) for values in records.values()]
        return arrow_table(name, pa.table(found, names=list(map(str, records))))
    if _is_from(thing, "pandas"):
        frame = thing.rename(columns=str)
        if with_index:
            frame = frame.reset_index(allow_duplicates=True)
        found = [_pandas_column(column) for _, column in frame.items()]
        return arrow_table(name, pa.table(found, names=list(frame.columns)))
    return arrow_table(name, pa.table(thing))


def indexed_table(name: str, thing: Any) -> Table | None:
    """A table with pandas' index as a column, which is called "index" unless it has a name."""
    if _is_from(thing, "pandas", "Series"):
        thing = thing.to_frame("values")
    if _is_from(thing, "pandas", "DataFrame") and thing.index.name is not None:
        titled = columns.matching(list(map(str, thing.columns)), names.SIDE_IDS)
        thing = thing.rename_axis("index" if titled else "id")
    return _table(name, thing, with_index=True)


def _records(thing: Any) -> dict[Any, list[Any]]:
    """The columns of a list of dicts, or of the dict of dicts that pandas writes as JSON."""
    if isinstance(thing, list) and thing and all(isinstance(row, dict) for row in thing):
        return {key: [row.get(key) for row in thing] for key in thing[0]}
    if isinstance(thing, dict) and thing and all(isinstance(v, dict) for v in thing.values()):
        index = list(next(iter(thing.values())))
        return {"index": index} | {k: list(map(column.get, index)) for k, column in thing.items()}
    return {}


def _pandas_column(series: Any) -> Any:
    import pyarrow as pa

    try:
        return pa.array(series)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):  # such as 1 beside "a"
        return arrays.to_arrow(arrays.column_of(series.tolist()))


def read_graph(name: str, thing: Any, options: ReadOptions, given: RawNodes | None) -> RawGraph:
    """`given` is the labels, if they come from elsewhere."""
    with_labels = given is None
    if _is_from(thing, "networkx") and not is_network(thing):  # a view such as graph.edges
        thing = [edge[:2] for edge in thing]
    with reading(name, "a graph"):
        if is_network(thing):
            read = networks.read_networkx if _is_from(thing, "networkx") else networks.read_igraph
            return read(name, thing, options, given)
        if (table := _table(name, thing, with_index=False)) is not None:
            return tables.read_edge_table(table, options, with_labels=with_labels)
        if (named := named_arrays(name, thing)) is not None:
            lazy = {key: partial(as_array, value) for key, value in named.items()}
            return read_bundle(Bundle(name, lazy), options, with_labels=with_labels)
        if not isinstance(thing, list | tuple) and not hasattr(thing, "shape"):
            raise UsageError(
                f"A {type(thing).__name__} is not a graph that graphaudit can read.",
                "give a name, a path, an array, a table, or a networkx, igraph or PyG graph",
            )
        return RawGraph(edges=_edges(name, thing, options), nodes=None)


def _edges(name: str, thing: Any, options: ReadOptions) -> raw.RawEdges:
    array, weighted = as_array(thing), options.weight_col is not None
    triples = isinstance(thing, list) and weighted and array.shape[1:] == (3,)
    square = array.ndim == 2 and array.shape[0] == array.shape[1] > 2
    if arrays.is_numpy(array) and array.shape == (3, 3) and not triples and array.max() > 1:
        raise InputError(
            f"{name} could be an adjacency matrix or three weighted edges.",
            "give a SciPy sparse matrix, or a list of rows with weight_col=3",
        )
    if not arrays.is_numpy(array) or (square and not triples):
        return raw.edges_of_matrix(name, array, weighted=weighted)
    if weighted:
        if array.ndim != 2 or array.shape[1] != 3:
            raise UsageError(f"{name} has no weights.", "give rows of source, target and weight")
        return raw.edges_of(name, *array.T)
    return raw.edges_of_array(name, array, by_columns=_is_from(thing, "torch"))


def named_arrays(name: str, thing: Any) -> Mapping[str, Any] | None:
    if _is_from(thing, "ogb", "NodePropPredDataset"):
        return {**thing.graph, "labels": thing.labels, **thing.get_idx_split()}
    if _is_from(thing, "torch_geometric", "Dataset"):
        if len(thing) != 1:
            raise InputError(f"{name} holds {len(thing)} graphs.", "give one, such as dataset[0]")
        split = thing.get_idx_split() if _is_from(thing, "ogb") else {}
        return {**(named_arrays(name, thing[0]) or {}), **split}
    if _is_from(thing, "torch_geometric", "HeteroData"):
        raise InputError(f"{name} has several node types.", "give data.to_homogeneous()")
    if _is_from(thing, "torch_geometric", "Data"):
        return thing.to_dict()
    if isinstance(thing, tuple) and thing and isinstance(thing[0], Mapping):
        return thing[0]  # PyG's processed data.pt: the arrays, their slices and their class
    if isinstance(thing, tuple) and thing and _is_from(thing[0], "torch_geometric", "Data"):
        return thing[0].to_dict()
    return thing if isinstance(thing, Mapping) else None


def read_labels(name: str, thing: Any, options: ReadOptions) -> tuple[RawNodes, Origin]:
    with reading(name, "labels"):
        if (table := _table(name, thing, with_index=True)) is not None:
            return tables.read_node_table(table, options)
        ids = None
        if isinstance(thing, Mapping):
            ids, labels = arrays.column_of(list(thing)), _vector(list(thing.values()))
        elif _is_from(thing, "pandas", "Series"):
            labels = _pandas_column(thing)
            ids = arrays.plain(_pandas_column(thing.index.to_series()))
        elif _is_from(thing, "pyarrow") or _is_from(thing, "polars"):
            labels = thing.to_arrow() if _is_from(thing, "polars") else thing
        else:
            labels = _vector(thing)
        return raw.nodes_of(name, labels, ids=ids), Origin(name="")


def _vector(thing: Any) -> Array:
    array = as_array(thing)
    return array if arrays.is_numpy(array) else array.toarray()
