"""Convert in-memory graphs, tables and labels. Types are recognised without importing them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.model import names
from graphaudit.model.table import Table
from graphaudit.readers.contents import NamedArrays, Network
from graphaudit.readers.formats import matrices, networks
from graphaudit.readers.formats.pandas_index import with_range_index


def is_from(content: Any, library: str, *class_names: str) -> bool:
    """Return whether an object is an instance of a library's class, or of the named ones."""
    return any(
        cls.__module__.partition(".")[0] == library
        and (not class_names or cls.__name__ in class_names)
        for cls in type(content).__mro__
    )


def is_network(content: Any) -> bool:
    return is_from(content, "networkx", "Graph") or is_from(content, "igraph", "Graph")


def hetero_data(content: Any) -> Any:
    """Return a PyG HeteroData object, also from a dataset of one graph, or else None."""
    if is_from(content, "torch_geometric", "Dataset") and len(content) == 1:
        content = content[0]
    return content if is_from(content, "torch_geometric", "HeteroData") else None


def as_array(content: Any) -> Any:
    """Convert a tensor or list to NumPy, sharing memory if possible. Sparse stays sparse."""
    if is_from(content, "torch", "Tensor"):
        tensor = content.detach().cpu()
        if str(tensor.layout) == "torch.strided":
            return tensor.numpy()
        from scipy import sparse

        entries = tensor.to_sparse_coo().coalesce()
        return sparse.coo_array((entries.values(), tuple(entries.indices())), tuple(tensor.shape))
    if isinstance(content, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(content), None, content.data)  # type: ignore[call-overload]
    if isinstance(content, set | frozenset):
        return as_array(list(content))
    if isinstance(content, list | tuple):
        is_pair = len(content) == 2 and all(is_from(item, "torch") for item in content)
        as_objects = np.array(list(map(as_array, content)) if is_pair else content, object)
        flat = arrays.to_column(as_objects.ravel().tolist())
        return flat.reshape(as_objects.shape) if arrays.is_numpy(flat) else as_objects
    return content if is_from(content, "scipy") else np.asarray(content)


def as_table(name: str, content: Any, *, with_index: bool) -> Table | None:
    """Convert a data frame or records to a Table, or return None for any other object."""
    if is_from(content, "pyspark", "DataFrame"):
        from graphaudit.readers.formats.columnar import spark_table

        return spark_table(name, content)
    content = content.collect() if is_from(content, "polars", "LazyFrame") else content
    records = _columns_of_records(name, content)
    if not records and not (hasattr(content, "__arrow_c_stream__") and hasattr(content, "columns")):
        return None
    import pyarrow as pa

    from graphaudit.readers.formats.columnar import arrow_table

    if records:
        columns = [arrays.to_arrow(arrays.to_column(values)) for values in records.values()]
        return arrow_table(name, pa.table(columns, names=list(map(str, records))))
    if is_from(content, "pandas"):
        frame = content.rename(columns=str)
        if with_index:
            frame = frame.reset_index(allow_duplicates=True)
        columns = [_pandas_column(column) for _, column in frame.items()]
        table = arrow_table(name, pa.table(columns, names=list(frame.columns)))
        return replace(table, starts_with_index=with_index)
    stored = pa.table(content)
    return arrow_table(name, with_range_index(stored) if with_index else stored)


def indexed_table(name: str, content: Any) -> Table | None:
    """Convert to a Table with pandas' index as a column: "id" if it is the ids, or "index"."""
    if is_from(content, "pandas", "Series"):
        content = content.to_frame("values")
    if is_from(content, "pandas", "DataFrame") and content.index.name is not None:
        has_id_column = any(names.key(key) in names.SIDE_IDS for key in content.columns)
        content = content.rename_axis("index" if has_id_column else "id")
    return as_table(name, content, with_index=True)


def _columns_of_records(name: str, content: Any) -> dict[Any, list[Any]]:
    """Return the columns of a list of dicts, or of the dict of dicts of pandas' `to_json`."""
    if isinstance(content, list) and content and all(isinstance(row, dict) for row in content):
        keys = dict.fromkeys(chain.from_iterable(content))
        return {key: [row.get(key) for row in content] for key in keys}
    columns = content if isinstance(content, dict) else {}
    if columns and all(isinstance(column, dict) for column in columns.values()):
        first, index = next(iter(content.items()))
        for key, column in content.items():
            # These may be nodes and their neighbours, whose table would be nodes by nodes.
            if not column.keys() <= index.keys():
                raise InputError(
                    f"In {name}, {quoted(key)} has keys that {quoted(first)} lacks.",
                    "give a list of records, or a dict of columns that all have the same keys",
                )
        columns = {key: list(map(column.get, index)) for key, column in content.items()}
        return {"index": list(index)} | columns
    return {}


def _pandas_column(series: Any) -> Any:
    import pyarrow as pa

    try:
        return pa.array(series)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):  # such as 1 beside "a"
        return arrays.to_arrow(arrays.to_column(series.tolist()))


def as_network(name: str, content: Any, *, by_name: bool) -> Network | None:
    if isinstance(content, Network):
        return content
    if is_from(content, "networkx", "Graph"):
        return networks.from_networkx(name, content)
    return networks.from_igraph(name, content, by_name=by_name) if is_network(content) else None


def as_bundle(name: str, content: Any) -> NamedArrays | None:
    if isinstance(content, NamedArrays):
        return content
    if (named := named_arrays(name, content)) is None:
        return None
    return NamedArrays(name, {str(key): partial(as_array, value) for key, value in named.items()})


def named_arrays(name: str, content: Any) -> Mapping[str, Any] | None:
    """Return the arrays of a dict, or of a PyG or OGB graph. Return None for other objects."""
    if is_from(content, "ogb", "NodePropPredDataset"):
        return {**content.graph, "labels": content.labels, **content.get_idx_split()}
    if is_from(content, "torch_geometric", "Dataset"):
        if len(content) != 1:
            raise InputError(f"{name} holds {len(content)} graphs.", "give one, such as dataset[0]")
        split = content.get_idx_split() if is_from(content, "ogb") else {}
        return {**(named_arrays(name, content[0]) or {}), **split}
    if is_from(content, "torch_geometric", "Data"):
        return content.to_dict()
    first = content[0] if isinstance(content, tuple | list) and content else None
    is_data = is_from(first, "torch_geometric", "Data")
    if is_data or (isinstance(content, tuple) and isinstance(first, Mapping)):
        if (graphs := _count_graphs(content)) > 1:
            raise InputError(
                f"{name} holds {graphs:,} graphs, whose node ids each start at 0.",
                "give one, such as dataset[0], or all as one graph with "
                "Batch.from_data_list(list(dataset)).to_dict()",
            )
        return named_arrays(name, first)
    return content if isinstance(content, Mapping) else None


def _count_graphs(content: Any) -> int:
    """Count the graphs in a list, or in the (arrays, slices, class) tuple of PyG's data.pt."""
    second = content[1] if len(content) > 1 else None
    if isinstance(second, Mapping) and np.ndim(second.get("edge_index", ())) < 2:
        return max((len(offsets) - 1 for offsets in second.values()), default=1)
    return sum(isinstance(item, type(content[0])) for item in content)


def _are_label_sets(rows: list[Any]) -> bool:
    """Return whether the rows are collections of labels rather than a 0/1 indicator matrix."""
    if not rows or not isinstance(rows[0], list | tuple | set | frozenset):
        return False
    width = len(rows[0])
    if any(row is None or isinstance(row, set | frozenset) or len(row) != width for row in rows):
        return True
    return width > 1 and len(rows) > 1 and any(cell not in (0, 1) for row in rows for cell in row)


def label_table(name: str, content: Any) -> Table:
    """Return a table of labels, with a first column of ids if the object has an index."""
    if isinstance(content, Mapping):
        labels = label_table(name, list(content.values())).read(0)
        return Table.of(name, {"id": arrays.to_column(list(content)), "label": labels})
    if isinstance(content, list) and _are_label_sets(content):
        import pyarrow as pa

        rows = [list(map(str, row or ())) for row in content]
        return Table.of(name, {"label": pa.array(rows, pa.list_(pa.string()))})
    if is_from(content, "pandas", "Series"):
        ids = arrays.plain(_pandas_column(content.index.to_series()))
        return Table.of(name, {"id": ids, "label": _pandas_column(content)})
    if is_from(content, "polars"):
        content = content.to_arrow()
    labels = content if is_from(content, "pyarrow") else as_array(content)
    return Table.of(name, {"label": matrices.label_column(name, labels)})
