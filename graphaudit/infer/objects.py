"""What an object in memory, or the content of a file that holds one, is as edges or as labels."""

from typing import Any

from graphaudit.errors import InputError, UsageError
from graphaudit.infer import columns
from graphaudit.infer.bundle import links_of_bundle
from graphaudit.infer.networks import links_of_network, named_as
from graphaudit.infer.tables import Labels, Links
from graphaudit.kernels import arrays
from graphaudit.model.dataset import EdgeTable, NodeTable
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.files import reading
from graphaudit.readers.formats import matrices, objects


def links_of_object(name: str, thing: Any, options: ReadOptions, given: NodeTable | None) -> Links:
    """`given` is the labels, if they come from elsewhere."""
    with_labels, by_name = given is None, given is None or given.id is not None
    if objects.is_from(thing, "networkx") and not objects.is_network(thing):  # such as graph.edges
        thing = [edge[:2] for edge in thing]
    with reading(name, "a graph"):
        if (network := objects.as_network(name, thing, by_name=by_name)) is not None:
            return links_of_network(named_as(network, given), options, with_labels=with_labels)
        if (bundle := objects.as_bundle(name, thing)) is not None:
            return links_of_bundle(bundle, options, with_labels=with_labels)
        if not isinstance(thing, list | tuple) and not hasattr(thing, "shape"):
            raise UsageError(
                f"A {type(thing).__name__} is not a graph that graphaudit can read.",
                "give a name, a path, an array, a table, or a networkx, igraph or PyG graph",
            )
        return _links_of_array(name, thing, options)


def _links_of_array(name: str, thing: Any, options: ReadOptions) -> Links:
    array, weighted = objects.as_array(thing), options.weight_col is not None
    if options.via and not arrays.is_numpy(array):  # a row for each node, a column for each far one
        table = Table.of(name, dict(zip(("source", "target"), array.nonzero(), strict=True)))
        return Links(edges=EdgeTable(table=table))
    triples = isinstance(thing, list) and weighted and array.shape[1:] == (3,)
    square = array.ndim == 2 and array.shape[0] == array.shape[1] > 2
    if arrays.is_numpy(array) and array.shape == (3, 3) and not triples and array.max() > 1:
        raise InputError(
            f"{name} could be an adjacency matrix or three weighted edges.",
            "give a SciPy sparse matrix, or a list of rows with weight_col=3",
        )
    if not arrays.is_numpy(array) or (square and not triples):
        return links_of_network(matrices.adjacency(name, array), options, with_labels=False)
    if not weighted:
        by_columns = objects.is_from(thing, "torch")
        return Links(edges=EdgeTable(table=matrices.edge_list(name, array, by_columns=by_columns)))
    if array.ndim != 2 or array.shape[1] != 3:
        raise UsageError(f"{name} has no weights.", "give rows of source, target and weight")
    table = Table.of(name, dict(zip(("source", "target", "weight"), array.T, strict=True)))
    if columns.given(table, options.weight_col, "--weight-col") != 2:
        raise UsageError(f"The weights of {name} are its third column.", "give weight_col=3")
    return Links(edges=EdgeTable(table=table, weight=2))


def labels_of_object(name: str, thing: Any, options: ReadOptions) -> Labels:
    with reading(name, "labels"):
        table = objects.label_table(name, thing)
    if len(table.columns) == 1:
        return Labels(nodes=NodeTable(table=table, id=None, label=0))
    return Labels(nodes=NodeTable(table=table, id=0, label=1))
