"""Which attributes of a network are its label, its splits and its weight."""

import numpy as np

from graphaudit.errors import AmbiguousError, InputError
from graphaudit.infer import columns
from graphaudit.infer.tables import Labels, Links, with_split_columns
from graphaudit.kernels.types import Column
from graphaudit.model import names
from graphaudit.model.dataset import EdgeTable, NodeTable
from graphaudit.model.id_equality import id_keys
from graphaudit.model.side_tables import Extras
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import Network

_NOT_LABELS = ("viz", "graphics", "id", "name", "pos", "nxname")


def links_of_network(network: Network, options: ReadOptions, *, with_labels: bool) -> Links:
    table, weight = network.edges, None
    if options.weight_col and network.is_matrix:
        weight = 2
    elif options.weight_col:
        attributes = table.columns[2:]
        weight = 2 + columns.named(table.name, attributes, options.weight_col, "--weight-col")
    nodes, extras = network.nodes, None
    if not with_labels:  # otherwise the nodes' attributes are the node table
        used = {0, *columns.table_splits(nodes).values()}
        extras = Extras(nodes.name, tuple(n for c, n in enumerate(nodes.columns) if c not in used))
    return Links(
        edges=EdgeTable(table=table, weight=weight, declared=nodes.read(0), extras=extras),
        labels=_labels(network.nodes, options) if with_labels else None,
        directed=network.directed,
    )


def named_as(network: Network, given: NodeTable | None) -> Network:
    """The network under whichever of its nodes' ids, names and numbers the labels use."""
    if given is None or network.renamed is None:
        return network
    if given.id is None:
        if not network.by_position:
            return network
        if given.exact_rows != network.nodes.rows:
            raise InputError(
                f"{given.name} has {given.exact_rows:,} labels for the {network.nodes.rows:,} "
                f"nodes of {network.nodes.name}.",
                "give one label for each node, or a table with a column of ids",
            )
        if not given.name.lower().endswith((".clu", ".vec")) and _are_mixed_numbers(network):
            raise _name_or_number(given, network, "a row may stand for")
        return network.renamed(np.arange(network.nodes.rows))
    if not network.aliases:
        return network
    wanted = {str(node).strip() for node in given.table.read(given.id).tolist()}

    def matches(ids: Column) -> dict[str, int]:
        return {node: at for at, node in enumerate(map(str, ids.tolist())) if node in wanted}

    namings = [network.nodes.read(0), *network.aliases]
    found = list(map(matches, namings))
    best = max(found, key=len)
    rival = next((one for one in found if len(one) == len(best) and one != best), None)
    if rival is not None and network.by_position:
        if (title := names.key(given.table.columns[given.id])) not in ("name", "number"):
            raise _name_or_number(given, network, "an id may be")
        best = found[0] if title == "name" else found[-1]
    at = next(at for at, one in enumerate(found) if one is best)
    return network.renamed(namings[at]) if at else network


def _are_mixed_numbers(network: Network) -> bool:
    """Whether the nodes are named by counting, but stand in another order."""
    keys = id_keys(network.nodes.read(0))
    if not len(keys) or keys.min() not in (0, 1):
        return False
    counting = keys.min() + np.arange(len(keys))
    return np.array_equal(np.sort(keys), counting) and not np.array_equal(keys, counting)


def _name_or_number(given: NodeTable, network: Network, what: str) -> AmbiguousError:
    return AmbiguousError(
        f"In {given.name}, {what} the name or the number of a node of {network.nodes.name}, "
        "and the two differ.",
        "give the labels a column of ids with the title name, or number for a node's place in "
        "the file",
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
