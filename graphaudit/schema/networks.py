"""Which attributes of a network are its label, its splits and its weight."""

from graphaudit.model import names
from graphaudit.model.dataset import EdgeTable, NodeTable
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import Network
from graphaudit.schema import columns
from graphaudit.schema.tables import Labels, Links, with_split_columns

_NOT_LABELS = ("viz", "graphics", "id", "name", "pos", "nxname")


def links_of_network(network: Network, options: ReadOptions, *, with_labels: bool) -> Links:
    table, weight = network.edges, None
    if options.weight_col and network.is_matrix:
        weight = 2
    elif options.weight_col:
        weight = 2 + columns.named(
            table.name, table.columns[2:], options.weight_col, "--weight-col"
        )
    return Links(
        edges=EdgeTable(table=table, weight=weight, declared=network.nodes.read(0)),
        labels=_labels(network.nodes, options) if with_labels else None,
        directed=network.directed,
    )


def _labels(table: Table, options: ReadOptions) -> Labels | None:
    keys, splits = table.columns[1:], columns.table_splits(table)
    candidates = [
        at
        for at, key in enumerate(keys)
        if names.key(key) not in _NOT_LABELS and at + 1 not in splits.values()
        if not (names.key(key) == "label" and _names_nodes(table.read(at + 1).tolist()))
    ]
    if not candidates and not (keys and options.label_col):
        return None
    label = 1 + columns.choose_label(table.name, keys, candidates, options.label_col)
    nodes = NodeTable(table=table, id=0, label=label)
    if label not in splits.values():
        nodes = with_split_columns(nodes, splits)
    return Labels(nodes=nodes, titles={"label": table.columns[label]})


def _names_nodes(values: list[object]) -> bool:
    return columns.is_display_name(values) or len(set(map(str, values))) == len(values)
