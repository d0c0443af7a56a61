"""The default features of a user's data: every column of the node table without another role.

Nobody asked for these columns, so none of them may stop a run. A column that cannot be used is
left out, and named with the reason.
"""

from msgspec import structs

from graphaudit.build.features import read_features
from graphaudit.errors import GraphAuditError
from graphaudit.infer.features import inspect_features, other_columns
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.profiles import TableProfile
from graphaudit.model.card import GraphTable
from graphaudit.model.dataset import NodeTable
from graphaudit.model.side_tables import FeatureColumns, ReadableFeatures, UninspectedFeatures
from graphaudit.options import ReadOptions


def with_default_features(nodes: Nodes, options: ReadOptions) -> Nodes:
    """Take the columns without a role as the features, unless the dataset has other features."""
    has_open_columns = nodes.has_chosen_columns or isinstance(nodes.spec.format, GraphTable)
    if not has_open_columns or nodes.spec.target_columns or nodes.features is not None:
        return nodes
    loaded = nodes.load(options)
    table = loaded.table
    taken = [loaded.id, loaded.label, *loaded.indicator_columns]
    stored_count = len(table.columns) - table.derived
    free = [column for column in other_columns(TableProfile(table), taken) if column < stored_count]
    if not free or table.is_on_spark:
        return nodes
    usable, unexamined = [], {}
    for column in free:
        try:
            read_features(_inspected(loaded, [column], options))
        except GraphAuditError as error:
            unexamined[table.column_name(column)] = error.message
        else:
            usable.append(column)
    features = _inspected(loaded, usable, options) if usable else None
    return structs.replace(nodes, features=features, unexamined_columns=unexamined)


def _inspected(nodes: NodeTable, chosen: list[int], options: ReadOptions) -> ReadableFeatures:
    content = FeatureColumns(
        table=nodes.table, id=nodes.id, columns=tuple(chosen), in_node_table=True, is_default=True
    )
    features = UninspectedFeatures(content=content, options=options, label_columns={})
    return inspect_features(features, nodes)
