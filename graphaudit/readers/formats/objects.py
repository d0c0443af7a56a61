"""Graphs and labels that are already in memory. Types are recognised without importing them."""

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
from graphaudit.readers.contents import Bundle, Network
from graphaudit.readers.formats import matrices, networks


def is_from(thing: Any, library: str, *kinds: str) -> bool:
    return any(
        kind.__module__.partition(".")[0] == library and (not kinds or kind.__name__ in kinds)
        for kind in type(thing).__mro__
    )


def is_network(thing: Any) -> bool:
    return is_from(thing, "networkx", "Graph") or is_from(thing, "igraph", "Graph")


def hetero_data(content: Any) -> Any:
    """Return a PyG HeteroData object, also from a dataset of one graph, or else None."""
    if is_from(content, "torch_geometric", "Dataset") and len(content) == 1:
        content = content[0]
    return content if is_from(content, "torch_geometric", "HeteroData") else None


def as_array(thing: Any) -> Any:
    """A tensor or a list as NumPy, sharing memory where it can; sparse matrices stay sparse."""
    if is_from(thing, "torch", "Tensor"):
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
        is_pair = len(thing) == 2 and all(is_from(item, "torch") for item in thing)
        exact = np.array(list(map(as_array, thing)) if is_pair else thing, object)
        flat = arrays.column_of(exact.ravel().tolist())
        return flat.reshape(exact.shape) if arrays.is_numpy(flat) else exact
    return thing if is_from(thing, "scipy") else np.asarray(thing)


def as_table(name: str, thing: Any, *, with_index: bool) -> Table | None:
    if is_from(thing, "pyspark", "DataFrame"):
        from graphaudit.readers.formats.columnar import spark_table

        return spark_table(name, thing)
    thing = thing.collect() if is_from(thing, "polars", "LazyFrame") else thing
    records = _records(name, thing)
    if not records and not (hasattr(thing, "__arrow_c_stream__") and hasattr(thing, "columns")):
        return None
    import pyarrow as pa

    from graphaudit.readers.formats.columnar import arrow_table

    if records:
        found = [arrays.to_arrow(arrays.column_of(values)) for values in records.values()]
        return arrow_table(name, pa.table(found, names=list(map(str, records))))
    if is_from(thing, "pandas"):
        frame = thing.rename(columns=str)
        if with_index:
            frame = frame.reset_index(allow_duplicates=True)
        found = [_pandas_column(column) for _, column in frame.items()]
        table = arrow_table(name, pa.table(found, names=list(frame.columns)))
        return replace(table, leads_with_index=with_index)
    return arrow_table(name, pa.table(thing))


def indexed_table(name: str, thing: Any) -> Table | None:
    """A table with pandas' index as a column, which is called "index" unless it has a name."""
    if is_from(thing, "pandas", "Series"):
        thing = thing.to_frame("values")
    if is_from(thing, "pandas", "DataFrame") and thing.index.name is not None:
        titled = any(names.key(title) in names.SIDE_IDS for title in thing.columns)
        thing = thing.rename_axis("index" if titled else "id")
    return as_table(name, thing, with_index=True)


def _records(name: str, thing: Any) -> dict[Any, list[Any]]:
    """The columns of a list of dicts, or of the dict of dicts that pandas writes as JSON."""
    if isinstance(thing, list) and thing and all(isinstance(row, dict) for row in thing):
        titles = dict.fromkeys(chain.from_iterable(thing))
        return {title: [row.get(title) for row in thing] for title in titles}
    if isinstance(thing, dict) and thing and all(isinstance(v, dict) for v in thing.values()):
        first, index = next(iter(thing.items()))
        for title, column in thing.items():
            # These may be nodes and their neighbours, whose table would be nodes by nodes.
            if not column.keys() <= index.keys():
                raise InputError(
                    f"In {name}, {quoted(title)} has keys that {quoted(first)} lacks.",
                    "give a list of records, or a dict of columns that all have the same keys",
                )
        columns = {title: list(map(column.get, index)) for title, column in thing.items()}
        return {"index": list(index)} | columns
    return {}


def _pandas_column(series: Any) -> Any:
    import pyarrow as pa

    try:
        return pa.array(series)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):  # such as 1 beside "a"
        return arrays.to_arrow(arrays.column_of(series.tolist()))


def as_network(name: str, thing: Any, *, by_name: bool) -> Network | None:
    if isinstance(thing, Network):
        return thing
    if is_from(thing, "networkx", "Graph"):
        return networks.from_networkx(name, thing)
    return networks.from_igraph(name, thing, by_name=by_name) if is_network(thing) else None


def as_bundle(name: str, thing: Any) -> Bundle | None:
    if isinstance(thing, Bundle):
        return thing
    if (named := named_arrays(name, thing)) is None:
        return None
    return Bundle(name, {str(key): partial(as_array, value) for key, value in named.items()})


def named_arrays(name: str, thing: Any) -> Mapping[str, Any] | None:
    if is_from(thing, "ogb", "NodePropPredDataset"):
        return {**thing.graph, "labels": thing.labels, **thing.get_idx_split()}
    if is_from(thing, "torch_geometric", "Dataset"):
        if len(thing) != 1:
            raise InputError(f"{name} holds {len(thing)} graphs.", "give one, such as dataset[0]")
        split = thing.get_idx_split() if is_from(thing, "ogb") else {}
        return {**(named_arrays(name, thing[0]) or {}), **split}
    if is_from(thing, "torch_geometric", "Data"):
        return thing.to_dict()
    first = thing[0] if isinstance(thing, tuple | list) and thing else None
    is_data = is_from(first, "torch_geometric", "Data")
    if is_data or (isinstance(thing, tuple) and isinstance(first, Mapping)):
        if (graphs := _count_graphs(thing)) > 1:
            raise InputError(
                f"{name} holds {graphs:,} graphs, whose node ids each start at 0.",
                "give one, such as dataset[0], or all as one graph with "
                "Batch.from_data_list(list(dataset)).to_dict()",
            )
        return named_arrays(name, first)
    return thing if isinstance(thing, Mapping) else None


def _count_graphs(thing: Any) -> int:
    """In a list of graphs, or in PyG's processed data.pt: arrays, their slices and their class."""
    second = thing[1] if len(thing) > 1 else None
    if isinstance(second, Mapping) and np.ndim(second.get("edge_index", ())) < 2:
        return max((len(cuts) - 1 for cuts in second.values()), default=1)
    return sum(isinstance(item, type(thing[0])) for item in thing)


def _are_sets(rows: list[Any]) -> bool:
    """Whether these are collections of labels, and not the rows of a matrix of zeros and ones."""
    if not rows or not isinstance(rows[0], list | tuple | set | frozenset):
        return False
    width = len(rows[0])
    if any(row is None or isinstance(row, set | frozenset) or len(row) != width for row in rows):
        return True
    return width > 1 and len(rows) > 1 and any(cell not in (0, 1) for row in rows for cell in row)


def label_table(name: str, thing: Any) -> Table:
    """A column of labels, after one of ids if the object has them."""
    if isinstance(thing, Mapping):
        labels = label_table(name, list(thing.values())).read(0)
        return Table.of(name, {"id": arrays.column_of(list(thing)), "label": labels})
    if isinstance(thing, list) and _are_sets(thing):
        import pyarrow as pa

        rows = [list(map(str, row or ())) for row in thing]
        return Table.of(name, {"label": pa.array(rows, pa.list_(pa.string()))})
    if is_from(thing, "pandas", "Series"):
        ids = arrays.plain(_pandas_column(thing.index.to_series()))
        return Table.of(name, {"id": ids, "label": _pandas_column(thing)})
    if is_from(thing, "polars"):
        thing = thing.to_arrow()
    labels = thing if is_from(thing, "pyarrow") else as_array(thing)
    return Table.of(name, {"label": matrices.label_column(name, labels)})
