"""Opening the tables that refer to the labelled nodes without being a relation."""

from graphaudit.build import transforms
from graphaudit.build.keys import KeyLookup, append_node_ids
from graphaudit.infer.located import Located
from graphaudit.infer.node_columns import Nodes
from graphaudit.model.side_tables import ReferringTable


def referring_tables(located: Located, nodes: Nodes) -> tuple[ReferringTable, ...]:
    """Return the tables that a folder or a database has beside the graph, with their node ids."""
    if nodes.spec.id is None or nodes.spec.target_columns:
        return ()
    tables = []
    for reference in located.references:
        table, column = reference.table.table, reference.column
        if reference.node_key:
            key = nodes.table.key_columns(reference.node_key, "a foreign key")
            table = append_node_ids(table, column, KeyLookup(nodes.table.table, key, nodes.spec.id))
            column = len(table.columns) - 1
        table = transforms.respell_ids(table, [column], located.options)
        tables.append(ReferringTable(reference.name, table, column, reference.other_columns))
    return tuple(tables)
