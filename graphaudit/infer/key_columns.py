"""Endpoints that hold another key of the node table than its id, such as an email address."""

from collections.abc import Mapping

from graphaudit.errors import InputError, quoted
from graphaudit.infer import node_types
from graphaudit.infer.edge_columns import Edges
from graphaudit.infer.node_columns import Nodes
from graphaudit.model.keys import ForeignKey, composite_name
from graphaudit.model.table import Table

NODE_KEYS = ("source_key", "target_key")  # as a relation of a YAML card states them


def with_node_keys(edges: Edges, nodes: Nodes, node_type: str, stated: Mapping[str, str]) -> Edges:
    """Note which columns of the node table each endpoint refers to, if they are not the id.

    `stated` has a relation's keys from a YAML card. Without them, a declared foreign key decides.
    """
    spec, node_keys = edges.spec, []
    types = (spec.source_type, spec.target_type)
    for column, endpoint_type, name in zip(edges.endpoints, types, NODE_KEYS, strict=True):
        key = stated.get(name)
        if key and endpoint_type != node_type:
            raise InputError(
                f"{name} is given for an endpoint of the type {quoted(endpoint_type)}.",
                f"it names a column of the labels, whose type is {quoted(node_type)}",
            )
        if not key and endpoint_type == node_type:
            key = _declared_key(edges.table.table, column, nodes)
        is_id = not key or (nodes.spec.id is not None and key == nodes.table.columns[nodes.spec.id])
        node_keys.append(() if not key or is_id else nodes.table.key_columns(key, name))
    return edges.with_spec(node_keys=tuple(node_keys)) if any(node_keys) else edges


def refuse_composite_references(edges: Table, nodes: Table) -> None:
    """Refuse to offer parts of a composite foreign key as the endpoints of one edge table."""
    for key in edges.keys.foreign if edges.keys else ():
        if len(key.columns) > 1 and key.parent == node_types.name_in_keys(nodes):
            raise InputError(
                f"{edges.name} refers to {nodes.name} by the composite key "
                f"{quoted(composite_name(key.columns))}, so no single column is an endpoint.",
                "give the whole database as the source, and name the labels with --label-col",
            )


def _declared_key(edges: Table, column: int, nodes: Nodes) -> str | None:
    """Return the columns of the node table that an endpoint is declared to refer to."""
    table, reference = nodes.table.table, _reference(edges, column)
    if reference is None or table.keys is None:
        return None
    if reference.parent == node_types.name_in_keys(table):
        return composite_name(reference.parent_columns or table.keys.primary)
    return None


def _reference(table: Table, column: int) -> ForeignKey | None:
    return table.keys.reference(table.columns[column]) if table.keys else None
