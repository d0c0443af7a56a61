"""The Dataset: tables of nodes and edges with their roles, and the views that become graphs.

The tables are lazy and keep all their columns. A role is a position among those columns. A View
takes the labelled nodes and one or more routes, which are the ways in which they are linked.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from msgspec import Struct

from graphaudit.errors import (
    MAX_CHOICES,
    Candidate,
    InputError,
    UsageError,
    attributed_to,
    listed,
    quoted,
    suggestion,
)
from graphaudit.kernels.types import Column
from graphaudit.model.graph import Origin, route_text
from graphaudit.model.side_tables import (
    AttributeColumns,
    Extras,
    FeatureSource,
    ReferringTable,
    SharedTable,
    SplitSource,
    node_feature_columns,
)
from graphaudit.model.table import Scan, Table

NODE, EDGES = "node", "edges"  # the names of the type and the relation where there is one of each
_TYPICAL_EDGES_PER_NODE = 5  # a rough guess for labels on the edge rows, used only for estimates


@dataclass(frozen=True, kw_only=True, eq=False)
class NodeTable:
    """The table of labelled nodes, and its columns by role."""

    table: Table
    id: int | None  # None: row i is node i
    label: int
    # If the labels are on the edge rows, these are the id and label columns of each edge's target,
    # and `id` and `label` are those of its source.
    target_columns: tuple[int, int] | None = None
    class_names: tuple[str, ...] = ()  # for the labels 0, 1, ...
    splits: tuple[SplitSource, ...] = ()
    features: FeatureSource | None = None
    referring_tables: tuple[ReferringTable, ...] = ()
    # The columns of zeros and ones that `label` is made from.
    indicator_columns: tuple[int, ...] = ()
    is_regression: bool = False  # the files or the options declare a regression target
    is_multilabel: bool = False  # a node may have several labels
    time: int | None = None  # a column of floats: seconds from 1970 if `is_date`
    is_date: bool = False
    is_numbered: bool = False  # the ids are not the file's, but count its rows
    label_in_doubt: bool = False  # only its name or place says that the column holds classes
    header_in_doubt: bool = False  # the first line, "0", may be the header that pandas writes
    extras: Extras | None = None

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def feature_columns(self) -> tuple[int, ...]:
        """The columns of this table that are features."""
        chosen = node_feature_columns(self.features)
        return chosen.columns if chosen else ()

    @property
    def by_row(self) -> bool:
        """Whether the file has no ids, so that the labels go by the order of its rows."""
        return self.id is None or self.is_numbered

    @property
    def roles(self) -> dict[str, int]:
        """The positions of the id and label columns, by role."""
        roles = {"label": self.label} if self.id is None else {"id": self.id, "label": self.label}
        if self.target_columns is not None:
            roles["other_id"], roles["other_label"] = self.target_columns
        return roles

    @property
    def rows(self) -> int:
        """An estimate of the number of nodes that it lists."""
        return (
            self.table.rows // _TYPICAL_EDGES_PER_NODE if self.target_columns else self.table.rows
        )

    @cached_property
    def exact_rows(self) -> int:
        with attributed_to(self.name):
            return sum(map(len, self.table.batches([self.label])))

    @property
    def scan(self) -> Scan | None:
        """Where a SQL engine can read the columns with a role directly, or None if it cannot."""
        return None if self.id is None else self.table.scan(self.roles)


@dataclass(frozen=True, kw_only=True, eq=False)
class EdgeTable:
    """The table of one relation, its columns by role, and the node types that it links."""

    table: Table
    source: int = 0
    target: int = 1
    weight: int | None = None
    time: int | None = None  # a column of floats: seconds from 1970 if `is_date`
    is_date: bool = False
    source_type: str = NODE
    target_type: str = NODE
    declared: Column | None = None  # nodes that the file lists, with or without edges
    attributes: AttributeColumns | None = None
    extras: Extras | None = None

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def roles(self) -> dict[str, int]:
        """The positions of the endpoint and weight columns, by role."""
        endpoints = {"source": self.source, "target": self.target}
        return endpoints if self.weight is None else {**endpoints, "weight": self.weight}

    @property
    def rows(self) -> int:
        return self.table.rows

    @property
    def weighted(self) -> bool:
        return self.weight is not None

    @property
    def scan(self) -> Scan | None:
        """Where a SQL engine can read the columns with a role directly, or None if it cannot."""
        return self.table.scan(self.roles)

    def with_endpoints_swapped(self) -> "EdgeTable":
        """Return the same edges with the source and the target swapped."""
        swapped = replace(self, source=self.target, target=self.source)
        return replace(swapped, source_type=self.target_type, target_type=self.source_type)

    def where_declared(self, row: int) -> str:
        """Return the place of one of the `declared` nodes, for an error message."""
        return f"{self.name}, node {row + 1}"


# The routes that a job takes if --relation is not given: the default one, each relation, or each
# relation and each chain of two.
Reach = Literal["one", "relations", "chains"]

MOST_ROUTES = 40  # each is audited separately, so this bounds the time and the report's length


class Route(Struct, frozen=True, eq=False):
    """A relation among the labelled nodes, or one or two steps to neighbours that they share."""

    steps: tuple[EdgeTable, ...]  # each directed away from the labelled nodes

    @property
    def is_shared(self) -> bool:
        """Whether the nodes are linked by sharing a neighbour, and not by edges of their own."""
        first = self.steps[0]
        return len(self.steps) > 1 or first.source_type != first.target_type

    @property
    def node_types(self) -> tuple[str, ...]:
        """The types along the route, there and back: (user, device, user)."""
        types = [self.steps[0].source_type, *(step.target_type for step in self.steps)]
        return tuple([*types, *types[-2::-1]] if self.is_shared else types)

    @property
    def path(self) -> str:
        return route_text(self.node_types)


def _relations_from(
    node_type: str, edges: Mapping[str, EdgeTable]
) -> Iterator[tuple[str, EdgeTable]]:
    """Yield each relation that touches a node type, directed away from that type."""
    for name, table in edges.items():
        if node_type in (table.source_type, table.target_type):
            yield name, table if table.source_type == node_type else table.with_endpoints_swapped()


def routes_of(node_type: str, edges: Mapping[str, EdgeTable], *, chains: bool) -> dict[str, Route]:
    """Return the routes from a node type, by name.

    A chain leads through a second type to a third. Chains come last, up to `MOST_ROUTES`.
    """
    first_steps = dict(_relations_from(node_type, edges))
    routes = {name: Route((step,)) for name, step in first_steps.items()}
    for name, first in first_steps.items() if chains else ():
        for other, second in _relations_from(first.target_type, edges):
            is_new = len({node_type, first.target_type, second.target_type}) == 3
            if is_new and len(routes) < MOST_ROUTES:
                routes[f"{name},{other}"] = Route((first, second))
    return routes


def named_route(node_type: str, edges: Mapping[str, EdgeTable], wanted: str) -> Route:
    """Return the route that `--relation` names: one relation, or a chain written as "a,b"."""
    steps = []
    for name in [wanted] if wanted in edges else [part.strip() for part in wanted.split(",")]:
        if name not in edges:
            raise no_such_relation(name, edges)
        if (step := dict(_relations_from(node_type, edges)).get(name)) is None:
            raise UsageError(
                f"The relation {quoted(name)} has no endpoint of the type {quoted(node_type)}.",
                "begin at the labelled nodes, as in --relation a,b; graphaudit relations lists all",
            )
        steps.append(step)
        node_type = step.target_type
    if len(steps) > 2:
        raise UsageError("A chain has at most two relations.", "give --relation a or a,b")
    return Route(tuple(steps))


def no_such_relation(name: str, known: Mapping[str, object]) -> UsageError:
    hint = suggestion(name, known, f"give --relation one of {listed(known, MAX_CHOICES)}")
    return UsageError(f"{quoted(name)} is not a relation.", hint)


class SeveralRelations(UsageError):
    """The job takes one relation, and the user must choose it."""

    def __init__(self, graph: str, names: list[str], best_first: list[str]) -> None:
        rest = f" and {len(names) - MAX_CHOICES} more" if len(names) > MAX_CHOICES else ""
        super().__init__(
            f"{graph} has several relations: {listed(best_first[:MAX_CHOICES])}{rest}.",
            "choose one with --relation, or rank them with graphaudit relations",
        )
        self.names = names
        self.offering(Candidate({"relation": name}) for name in best_first)

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        """Pickle as a plain `UsageError`, since `__init__` does not take a message and a hint."""
        return UsageError, (self.message, self.hint)


def default_relation(origin: Origin, is_shared: Mapping[str, bool]) -> str:
    """Return the only relation among the labelled nodes, or else the only relation.

    In either case, a column of the node table yields to a table of edges.
    """
    candidates = [name for name, shared in is_shared.items() if not shared] or list(is_shared)
    candidates = [name for name in candidates if name not in origin.column_relations] or candidates
    if len(candidates) > 1:
        direct_first = sorted(is_shared, key=is_shared.__getitem__)
        raise SeveralRelations(origin.name, list(is_shared), direct_first)
    return candidates[0]


def with_chosen_relation(origin: Origin, name: str, path: str, known: Iterable[str]) -> Origin:
    """Return `origin` with a note that names the chosen relation and the other `known` ones.

    `path` is the chosen route's node types as text.
    """
    others = tuple(other for other in (*known, *origin.unused_columns) if other != name)
    rest = f" graphaudit relations sets it beside {listed(others)}." if others else ""
    note = f"The relation is {quoted(name)} ({path}).{rest}"
    return replace(origin, named_relation=name, other_relations=others, notes=(*origin.notes, note))


@dataclass(frozen=True, kw_only=True, eq=False)
class View:
    """The labelled nodes of one type, and some routes between them."""

    nodes: NodeTable
    routes: Mapping[str, Route]
    origin: Origin
    shared_tables: Mapping[str, SharedTable] = field(default_factory=dict)  # by node type

    @classmethod
    def plain(cls, nodes: NodeTable, edges: EdgeTable, origin: Origin) -> "View":
        """Return the view of a graph with one edge table."""
        return cls(nodes=nodes, routes={EDGES: Route((edges,))}, origin=origin)

    @property
    def route(self) -> Route:
        return next(iter(self.routes.values()))

    @property
    def edges(self) -> EdgeTable:
        """The first step of the first route, which is all there is in a plain graph."""
        return self.route.steps[0]

    def shared_table(self, route: Route) -> SharedTable | None:
        """Return the table of a route's shared nodes, unless its rows are the route's own."""
        last = route.steps[-1]
        shared = self.shared_tables.get(last.target_type) if route.is_shared else None
        is_own = shared and len(route.steps) == 1 and shared.table.name == last.name
        return None if is_own else shared

    @property
    def attribute_names(self) -> list[str]:
        """The attributes of the routes' rows and shared nodes, as TABLE.COL."""
        names = []
        for route in self.routes.values():
            if len(route.steps) == 1 and (attributes := route.steps[0].attributes):
                names += attributes.names(route.steps[0].table)
            if shared := self.shared_table(route):
                names += shared.attributes.names(shared.table)
        return names

    def along(self, name: str) -> "View":
        """Return the view that has only one of these routes."""
        origin = replace(self.origin, relation=name, route_types=self.routes[name].node_types)
        return replace(self, routes={name: self.routes[name]}, origin=origin)


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset:
    """Everything that a Card describes, opened but not yet read."""

    nodes: NodeTable
    node_type: str  # the type of the labelled nodes
    edges: Mapping[str, EdgeTable]  # by relation
    origin: Origin
    shared_tables: Mapping[str, SharedTable] = field(default_factory=dict)  # by node type
    unmet_options: tuple[str, ...] = ()  # given, but without what they require
    # The relation that --relation means, if it gives a column's position or another spelling.
    relation_aliases: Mapping[str, str] = field(default_factory=dict)

    def _full_name(self, wanted: str) -> str:
        """Let a table's name, or that of a column of shared nodes, stand for its only relation.

        Among the relations of a table, those between labelled nodes come first.
        """
        reaching = dict(_relations_from(self.node_type, self.edges))
        in_table = [name for name in reaching if name.startswith(f"{wanted}.")]
        if wanted in self.edges:
            return wanted
        if not in_table:
            by_column = [
                name
                for name, step in reaching.items()
                if step.target_type != self.node_type
                and step.table.column_name(step.target) == wanted
            ]
            return by_column[0] if len(by_column) == 1 else wanted
        direct = [name for name in in_table if reaching[name].target_type == self.node_type]
        if len(direct) == 1:
            return direct[0]
        if len(in_table) > 1:
            raise SeveralRelations(f"The table {quoted(wanted)}", in_table, in_table)
        return in_table[0]

    def view(self, relation: str | None = None, reach: Reach = "one") -> View:
        """Return the labelled nodes with the routes that a job will use.

        If `relation` is given, it names the only route. Otherwise `reach` asks for the default
        relation, for every relation, or for the chains too. Where a single route is chosen, the
        view's origin gets a note that names it.
        """
        node_type = self.node_type
        routes = routes_of(node_type, self.edges, chains=reach == "chains")
        if not routes:
            raise InputError(
                f"No relation of {self.origin.name} reaches the labelled type {quoted(node_type)}; "
                f"it has {listed(self.edges)}.",
                "check node_type, and each relation's from and to",
            )
        view = View(
            nodes=self.nodes, routes=routes, origin=self.origin, shared_tables=self.shared_tables
        )
        if relation is not None:
            relation = self._full_name(self.relation_aliases.get(relation, relation))
            chosen = replace(view, routes={relation: named_route(node_type, self.edges, relation)})
        elif (reach != "one" and len(routes) > 1) or (
            list(self.edges) == [EDGES] and not view.route.is_shared
        ):
            return view  # the job takes every route, or a plain graph leaves nothing to choose
        else:
            is_shared = {name: route.is_shared for name, route in routes.items()}
            relation = default_relation(self.origin, is_shared)
            chosen = view
        chosen = chosen.along(relation)
        origin = with_chosen_relation(chosen.origin, relation, chosen.route.path, routes)
        return replace(chosen, origin=origin)
