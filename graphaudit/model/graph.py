"""The Graph, with its Task and its Origin. Nodes are numbered from 0.

The variants of a graph's links are in `model.links`, and those of its target in `model.targets`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from graphaudit.errors import DownloadError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.attributes import qualified_name
from graphaudit.model.features import Features
from graphaudit.model.links import Edges, Links, Relation, Relations, is_chain
from graphaudit.model.relation_rows import RelationRows, RowsPerNode
from graphaudit.model.row_accounts import RowAccount
from graphaudit.model.targets import Classification, Target


class Times(Struct, frozen=True, eq=False):
    """The time of each node."""

    values: Array  # NaN for a node without a time
    is_date: bool  # if so, the values are seconds since 1970, in UTC


def route_text(node_types: tuple[str, ...]) -> str:
    """Return a metapath such as user-device-user, only for display: a type may contain hyphens."""
    return "-".join(node_types)


@dataclass(frozen=True, kw_only=True, eq=False)
class Splits:
    """The training, validation and test sets, as boolean masks of shape (splits, nodes)."""

    train: Array
    validation: Array
    test: Array

    def map(self, change: Callable[[Array], Array]) -> Splits:
        """Return the result of applying `change` to each of the three arrays."""
        return Splits(**{part: change(masks) for part, masks in vars(self).items()})


@dataclass(frozen=True, kw_only=True, eq=False)
class Task:
    """What is to be predicted for each node, from which features, and how it is evaluated."""

    target: Target
    features: Features | None = None
    splits: Splits | None = None
    times: Times | None = None
    referring_tables: tuple[RowsPerNode, ...] = ()  # only the leak tests use them
    download_error: DownloadError | None = None  # why a dataset's features are absent here

    def take(self, nodes: Array) -> Task:
        """Return the task whose node `i` is node `nodes[i]` of this one."""
        return replace(
            self,
            target=self.target.take(nodes),
            features=self.features and self.features.of_nodes(nodes),
            referring_tables=tuple(table.take(nodes) for table in self.referring_tables),
            splits=self.splits and self.splits.map(lambda masks: masks[:, nodes]),
            times=self.times and Times(self.times.values[nodes], self.times.is_date),
        )

    def __getstate__(self) -> dict[str, Any]:
        """Read the features for pickling, so that the copy needs none of the files."""
        return {**vars(self), "features": self.features and self.features.held()}


class Caveat(str):
    """A note about a part of the input that the report does not cover. It is shown first."""

    __slots__ = ()


@dataclass(frozen=True, kw_only=True)
class TimeColumns:
    """The names of the columns that date the nodes and the edges, whether stated or inferred."""

    node: str | None = None
    edges: Mapping[str, str] = field(default_factory=dict)  # by relation


@dataclass(frozen=True, kw_only=True)
class LabelCopy:
    """A relation from a column of the node table whose values and classes determine each other."""

    relation: str
    column: str
    is_used: bool  # it is left out unless --relation or a card names it


OVER_MEMORY_LIMIT = "the memory limit leaves no room"


@dataclass(frozen=True, kw_only=True)
class ColumnUse:
    """What serves as the features and the relations of a user's data."""

    features: tuple[str, ...] = ()  # the columns of the node table
    # Features that are not such columns were given separately, or stored with the graph.
    feature_source: Literal["given", "stored"] | None = None
    is_default: bool = False  # no option, card or file says what the features are
    relations: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()  # of the relations' rows and shared nodes, as TABLE.COL


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where a graph came from, and how it was read."""

    name: str
    benchmark: bool = False
    has_user_inputs: bool = False  # labels, features or splits were given besides its card
    directed: bool | None = None  # None: nobody has said whether the rows' direction is real
    files: Mapping[str, str] = field(default_factory=dict)  # by role, as a user would type them
    passed_over: tuple[str, ...] = ()  # the other files of its folder
    # Those of them that the leak rules test as referring tables, or that hold nothing but ids.
    covered_tables: tuple[str, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)  # what a card would state
    no_card: str | None = None  # why `files` and `options` cannot stand as a card
    notes: tuple[str, ...] = ()
    published: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    published_fill: int | None = None  # the class that papers give to unlabelled nodes
    path: str | None = None
    relations: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # as a card has them
    # The shared nodes' own tables, by node type, as a card has them.
    node_tables: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    time_columns: TimeColumns = field(default_factory=TimeColumns)
    relation: str | None = None  # the one that this is, unless the dataset is a plain graph
    description: str = ""  # these four only as a card states them
    licence: str = ""
    citation: str = ""
    cite: tuple[str, ...] = ()  # keys of the registry
    route_types: tuple[str, ...] = ()  # the node types along its path, from end to end
    named_relation: str | None = None  # for headlines, if the job is about one that has a name
    other_relations: tuple[str, ...] = ()  # those that choosing `relation` left out
    column_relations: tuple[str, ...] = ()  # the relations that are columns of the node table
    # Those of them that only `Needs.columns` added. `check` tests them only for leaks.
    optional_columns: tuple[str, ...] = ()
    unused_columns: tuple[str, ...] = ()  # id-like columns that the job did not take as relations
    label_copies: tuple[LabelCopy, ...] = ()
    # The node columns that have no role and are not features either, each with the reason.
    unexamined_columns: Mapping[str, str] = field(default_factory=dict)
    # The attributes that the job would take and cannot use, as TABLE.COL, each with the reason.
    unused_attributes: Mapping[str, str] = field(default_factory=dict)
    column_use: ColumnUse | None = None  # for a user's data, if the job takes default features
    name_has_relation: bool = False  # as in a table with a row for each relation
    row_accounts: tuple[RowAccount, ...] = ()  # once the rows are read

    @property
    def subject(self) -> str:
        """What a headline is about: the graph's name, with its relation if that has a name."""
        if self.named_relation is None or self.name_has_relation:
            return self.name
        only = " only" if self.other_relations else ""
        return f"{self.name} (relation {self.named_relation}{only})"

    @property
    def route(self) -> str | None:
        return route_text(self.route_types) or None

    @property
    def is_chain(self) -> bool:
        """Whether its path is longer than a step to a shared node and a step back."""
        return is_chain(self.route_types)

    @property
    def is_optional_column(self) -> bool:
        """Whether its relation is one of `optional_columns`."""
        return self.relation in self.optional_columns

    @property
    def first_split(self) -> int:
        """The dataset's number for the graph's first split: 1, unless `--split` chose another."""
        return self.options.get("split", 1)

    @property
    def caveats(self) -> list[Caveat]:
        return [note for note in self.notes if isinstance(note, Caveat)]

    def describe_class(self, name: str) -> str:
        """Return a phrase such as "is_fraud = 1", or "the class '1'" if the label has no name."""
        column = self.columns.get("label")
        return f"{column} = {name}" if column else f"the class {quoted(name)}"

    def column_of(self, relation: str) -> str:
        """Return the node table's column that gives one of `column_relations`."""
        return self.relations.get(relation, {}).get("target_col", relation)

    def with_attributes(self, used: Iterable[str], unused: Mapping[str, str]) -> Origin:
        """Return a copy that names the attributes in use, and the reason for each other one."""
        use = self.column_use and replace(self.column_use, attributes=tuple(used))
        return replace(self, column_use=use, unused_attributes=unused)

    def with_rows_of(self, origins: Iterable[Origin]) -> Origin:
        """Return a copy whose row accounts are merged from the origins of a graph's relations."""
        accounts = {
            (account.relation, account.step): account
            for origin in origins
            for account in origin.row_accounts
        }
        return replace(self, row_accounts=tuple(accounts.values()))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Graph:
    """A cleaned, labelled graph. Get one from `graphaudit.load`.

    Pickling it reads its features and stores them, so that the copy needs none of its files.
    """

    origin: Origin
    ids: Ids  # the user's id of each node
    links: Links
    task: Task
    label_rows: Array | None = None  # the node of each row of the node table
    streamed: tuple[RelationRows, ...] = ()  # on a SQL engine, the relations that `links` lacks
    # From `load`: the same source with its `optional_columns`, for the jobs that take them.
    with_columns: Graph | None = None

    @property
    def name(self) -> str:
        return self.origin.name

    @property
    def nodes(self) -> int:
        """The number of nodes."""
        return len(self.ids)

    @property
    def target(self) -> Target:
        return self.task.target

    @property
    def labels(self) -> Array:
        """Each node's index into `classes`, or -1 for none. Without classes, a label is 0."""
        return self.target.labels

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the classes. Regression and multi-label targets have none."""
        return self.target.names if isinstance(self.target, Classification) else ()

    @property
    def features(self) -> Features | None:
        return self.task.features

    @property
    def splits(self) -> Splits | None:
        return self.task.splits

    def with_target(self, target: Target) -> Graph:
        return replace(self, task=replace(self.task, target=target), with_columns=None)

    def with_features(self, features: Features | None) -> Graph:
        return replace(self, task=replace(self.task, features=features), with_columns=None)

    def with_splits(self, splits: Splits | None) -> Graph:
        return replace(self, task=replace(self.task, splits=splits), with_columns=None)

    @property
    def relation(self) -> Relation:
        """The links of a graph that has one relation, such as those from `each_relation`."""
        if isinstance(self.links, Relations):
            raise TypeError(f"{self.name} does not have exactly one relation.")
        return self.links

    @property
    def edges(self) -> Edges:
        """The links of a graph that has one relation, of direct edges."""
        if not isinstance(self.links, Edges):
            raise TypeError(f"{self.name} does not have exactly one relation of direct edges.")
        return self.links

    @property
    def relations(self) -> Mapping[str, Relation]:
        """The relations by name, if the graph has several, and otherwise nothing."""
        return self.links.by_name if isinstance(self.links, Relations) else {}

    @property
    def link_count(self) -> int:
        """The number of simple edges and memberships in all relations."""
        return sum(len(graph.relation) for graph in self.each_relation())

    @property
    def attribute_names(self) -> tuple[str, ...]:
        """The attributes of all relations' rows and shared nodes, as TABLE.COL."""
        names = (
            qualified_name(attributes.table, column.name)
            for graph in self.each_relation()
            for attributes in (graph.relation.attributes, graph.relation.shared_attributes)
            if attributes is not None
            for column in attributes.columns
        )
        return tuple(dict.fromkeys(names))

    def without_attributes(self, reason: str | None = None) -> Graph:
        """Return the graph without any attribute. With a reason, they are named as not used."""
        names, origin = self.attribute_names, self.origin
        if not names and not origin.unused_attributes:
            return self
        unused = {**origin.unused_attributes, **dict.fromkeys(names, reason)} if reason else {}
        links = self.links.without_attributes(names)
        return replace(self, origin=origin.with_attributes((), unused), links=links)

    def along(self, name: str) -> Graph:
        """Return the graph that has only the relation `name`, of this graph's several."""
        if not isinstance(self.links, Relations):
            raise KeyError(name)
        accounts = (
            account for account in self.origin.row_accounts if account.relation in (None, name)
        )
        origin = replace(
            self.origin,
            relation=name,
            route_types=self.links.route_types[name],
            row_accounts=tuple(accounts),
        )
        return replace(self, origin=origin, links=self.links.by_name[name], with_columns=None)

    def each_relation(self, *, chains: bool = True) -> list[Graph]:
        """Return a graph for each relation. A graph of one relation returns itself."""
        if not isinstance(self.links, Relations):
            return [self]
        relations = self.links if chains else self.links.without_chains()
        return [self.along(name) for name in relations.by_name]

    def reordered(self, order: Array) -> Graph:
        """Return the graph whose node `i` is node `order[i]` of this one, for a permutation."""
        numbers = arrays.inverse_permutation(order)
        return replace(
            self,
            ids=arrays.take(self.ids, order),
            links=self.links.renumbered(numbers),
            task=self.task.take(order),
            label_rows=None if self.label_rows is None else numbers[self.label_rows],
            with_columns=None,
        )

    def subgraph(self, keep: Array) -> Graph:
        """Return the subgraph induced by the mask `keep`. Its row counts describe what is left."""
        nodes = np.flatnonzero(keep)
        return Graph(
            origin=self.origin,
            ids=arrays.take(self.ids, nodes),
            links=self.links.among(keep).renumbered(keep.cumsum() - 1),
            task=self.task.take(nodes),
        )

    @property
    def listing(self) -> Array | None:
        """The node of each row of the node table, or None unless that table lists every node."""
        rows = self.label_rows
        return rows if rows is not None and np.bincount(rows, minlength=self.nodes).all() else None

    def endpoint_ids(self, keys: Array) -> tuple[Ids, Ids]:
        """Return the user's ids of the sources and the targets of some rows, given their keys."""
        source, target = self.relation.endpoints(keys)
        target_ids = self.relation.target_ids(self.ids)
        return arrays.take(self.ids, source), arrays.take(target_ids, target)

    def names(self, nodes: Array) -> list[str]:
        """Return the user's ids of some nodes, as text."""
        return [str(self.ids[int(node)]) for node in nodes]

    def __repr__(self) -> str:
        relations = list(self.relations)
        links = f"relations={relations}" if relations else f"edges={self.link_count}"
        return f"Graph({self.name!r}, nodes={self.nodes}, {links}, classes={len(self.classes)})"
