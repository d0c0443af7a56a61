"""Tables with their roles: as edges, as nodes, or as both where labels stand on the edge rows."""

from dataclasses import dataclass, field, replace

from graphaudit.errors import listed, quoted
from graphaudit.infer import columns, respelling
from graphaudit.infer.edge_columns import Ends, end_label_columns, weight_column
from graphaudit.infer.label_matrices import as_one_column, label_columns
from graphaudit.infer.node_columns import node_columns
from graphaudit.model import names
from graphaudit.model.dataset import EdgeTable, NodeTable
from graphaudit.model.side_tables import SplitColumns
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.feature_matrices import ListColumn


@dataclass(frozen=True, kw_only=True, eq=False)
class Labels:
    """A node table, and what a report says of how it was read."""

    nodes: NodeTable
    titles: dict[str, str] = field(default_factory=dict)  # of the columns, by role
    notes: tuple[str, ...] = ()
    is_table: bool = False  # the id and the label were chosen among a table's columns

    def as_asked(self, options: ReadOptions) -> "Labels":
        """Under --skip-id and --id-case."""
        nodes = self.nodes
        table = respelling.as_asked(nodes.table, [] if nodes.id is None else [nodes.id], options)
        return self if table is nodes.table else replace(self, nodes=replace(nodes, table=table))


@dataclass(frozen=True, kw_only=True, eq=False)
class Links:
    """An edge table likewise, and the labels if its file has them too."""

    edges: EdgeTable
    labels: Labels | None = None
    titles: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    directed: bool | None = None

    def as_asked(self, options: ReadOptions) -> "Links":
        edges, ids = self.edges, self.edges.declared
        table = respelling.as_asked(edges.table, [edges.source, edges.target], options)
        if table is edges.table:
            return self
        if ids is not None:
            ids = respelling.as_asked(Table.of(edges.name, {"id": ids}), [0], options).read(0)
        labels = self.labels and self.labels.as_asked(options)
        return replace(self, edges=replace(edges, table=table, declared=ids), labels=labels)


def links_of_table(table: Table, ends: Ends, options: ReadOptions, *, with_labels: bool) -> Links:
    edges = EdgeTable(
        table=table, source=ends[0], target=ends[1], weight=weight_column(table, options)
    )
    notes, labels = table.notes, None
    if edges.weight is None and (unused := columns.matching(table.columns, names.WEIGHTS)):
        title = table.columns[unused[0]]
        notes += (f"Column '{title}' is not used; --weight-col {title} weights the edges.",)
    if with_labels and (at := end_label_columns(table, ends, options)):
        labels = Labels(
            nodes=NodeTable(
                table=table,
                id=ends[0],
                label=at[0],
                other_end=(ends[1], at[1]),
                label_in_doubt=options.label_col is None,
            ),
            titles={"label": " and ".join(table.columns[one] for one in at)},
        )
    titles = {role: table.title(column) for role, column in edges.roles.items()}
    return Links(edges=edges, labels=labels, titles=titles, notes=notes)


def labels_of_table(table: Table, node: int | None, options: ReadOptions) -> Labels:
    found = node_columns(table, options, node)
    table = respelling.as_asked(table, [] if node is None else [node], options)
    label, class_names = found.label, tuple[str, ...]()
    if matrix := label_columns(table, options):
        class_names = tuple(table.columns[at] for at in matrix) if table.has_header else ()
        table, label = as_one_column(table, matrix), len(table.columns)
    is_bare = len(table.columns) == 1 and not table.has_header and options.header is None
    nodes = NodeTable(
        table=table,
        id=node,
        label=label,
        label_parts=tuple(matrix),
        class_names=class_names,
        features=None if found.features is None else ListColumn(table.name, table, found.features),
        label_in_doubt=options.label_col is None,
        header_in_doubt=is_bare and table.sample(0)[:1] == ["0"],
    )
    titles = {"id": "(row order)"} | {role: table.title(at) for role, at in nodes.roles.items()}
    notes = table.notes + _positions_in_frame(table, options)
    if class_names and options.label_col is None and options.label_type is None:
        notes += (f"The labels are the columns {listed(class_names, 5)}. --label-col takes one.",)
    return Labels(
        nodes=with_split_columns(nodes, found.splits), titles=titles, notes=notes, is_table=True
    )


def _positions_in_frame(table: Table, options: ReadOptions) -> tuple[str, ...]:
    """A pandas index counts as a column, as it does in the frame's CSV file. Few expect that."""
    if not table.leads_with_index:
        return ()
    features = map(str.strip, ",".join(options.feature_cols).split(","))
    words = {options.id_col, options.label_col, *features}
    meant = [
        f"{position} is {quoted(title)}"
        for position, title in enumerate(table.columns, 1)
        if str(position) in words and str(position) not in table.columns
    ]
    if not meant:
        return ()
    return (f"Positions in {table.name} count its index first, so {', '.join(meant)}.",)


def with_split_columns(nodes: NodeTable, roles: dict[str, int]) -> NodeTable:
    """`roles` has the column of words as "split", or a column of truth values for each part."""
    # Spark's rows have no order to go by.
    id_column = nodes.id if nodes.table.is_on_spark else None
    splits = SplitColumns(table=nodes.table, id=id_column, splits=(roles,))
    return replace(nodes, splits=(splits,)) if roles else nodes
