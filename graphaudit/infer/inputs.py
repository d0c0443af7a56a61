"""An input as edges or as labels: a table whose roles are open, or something that has its own."""

from typing import Any

from graphaudit.infer import bundle, columns
from graphaudit.infer.networks import links_of_network
from graphaudit.infer.node_columns import IdChoices, possible_ids
from graphaudit.infer.objects import labels_of_object, links_of_object
from graphaudit.infer.proposals import NodeSide
from graphaudit.infer.tables import Labels, Links
from graphaudit.model.dataset import EdgeTable, NodeTable
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import Bundle
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats import json_graphs, matrix_text, npy, objects
from graphaudit.readers.formats.loading import LOADERS, loaded

_MARKET = (".mtx", ".mm")


def suffix_of(thing: Any) -> str | None:
    return thing.suffix if isinstance(thing, File) else None


def table_place(thing: Any) -> File | Folder | None:
    """The input, if it is files that hold a table."""
    is_table = isinstance(thing, File | Folder) and suffix_of(thing) not in (*LOADERS, *_MARKET)
    return thing if is_table else None


def name_of(thing: Any, role: str) -> str:
    return thing.name if isinstance(thing, File | Folder) else role


def open_labels(labels: Any, edges: Any, options: ReadOptions) -> Table | Labels:
    if table_place(labels) is not None or suffix_of(labels) in _MARKET:
        from graphaudit.infer.headers import open_label_table

        return open_label_table(labels, options, table_place(edges))
    name, thing = name_of(labels, "labels"), loaded(labels)
    if isinstance(thing, Bundle):
        keys = list(thing.arrays)
        at = columns.choose_label(name, keys, list(range(len(keys))), options.label_col)
        return bundle.labels_of(thing, keys[at])
    with reading(name, "labels"):
        table = objects.as_table(name, thing, with_index=True)
    return labels_of_object(name, thing, options) if table is None else table


def node_side(labels: Table | Labels, options: ReadOptions) -> NodeSide:
    if isinstance(labels, Table):
        return NodeSide(labels, possible_ids(labels, options))
    return NodeSide(labels.nodes.table, IdChoices([labels.nodes.id], usual=True))


def open_node_side(labels: Any, options: ReadOptions) -> NodeSide:
    return node_side(open_labels(labels, None, options), options)


def open_edges(
    edges: Any, labels: Any, nodes: NodeSide | None, options: ReadOptions, content: Any = None
) -> tuple[Table | Links, Any]:
    """Also what the file held, whose other arrays may be of use: `content`, if that is loaded."""
    given = None
    if nodes is not None:  # only its ids matter here
        given = NodeTable(table=nodes.table, id=nodes.ids.columns[0], label=0)
    if suffix_of(edges) == ".npy" and options.weight_col is None:
        return Links(edges=EdgeTable(table=npy.read_edges(edges))), None
    if suffix_of(edges) in _MARKET:
        # The file counts from 1, and so does a label file that names its nodes.
        first_id = 0 if given is None or given.id is None else 1
        network = matrix_text.read_market(edges, first_id=first_id)
        return links_of_network(network, options, with_labels=False), None
    if table_place(edges) is not None:
        from graphaudit.infer.headers import matrix_in, open_edge_table

        if (matrix := matrix_in(edges, options)) is not None:
            return links_of_object(edges.name, matrix, options, given), None
        return open_edge_table(edges, options, table_place(labels), given), None
    name, thing = name_of(edges, "edges"), loaded(edges if content is None else content)
    if suffix_of(edges) == ".json":
        thing = json_graphs.as_graph(name, thing)
    frame = None
    if not objects.is_from(thing, "networkx"):
        with reading(name, "a graph"):
            frame = objects.as_table(name, thing, with_index=False)
    return (links_of_object(name, thing, options, given) if frame is None else frame), thing
