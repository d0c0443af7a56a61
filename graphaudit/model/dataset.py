"""A dataset as its files have it, and the views of it that become graphs.

Tables of nodes and of edges, with their roles.

Nothing is read until it is wanted, and nothing is dropped: a table keeps all its columns, and its
roles are positions among them.

The ways in which labelled nodes are linked, and choosing among them.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from msgspec import Struct

from graphaudit.errors import InputError, UsageError, listed, quoted, suggestion
from graphaudit.kernels.types import Column
from graphaudit.model.graph import Origin, route_text
from graphaudit.model.side_tables import (
    Extras,
    FeatureColumns,
    FeatureSource,
    SplitSource,
    UninspectedFeatures,
)
from graphaudit.model.table import Scan, Table

NODE, EDGES = "node", "edges"  # the names of the type and the relation where there is one of each


@dataclass(frozen=True, kw_only=True, eq=False)
class NodeTable:
    table: Table
    id: int | None  # None: row i is node i
    label: int
    # Where the table is the edge rows, `id` and `label` are the source's, and these the target's.
    other_end: tuple[int, int] | None = None
    class_names: tuple[str, ...] = ()  # for the labels 0, 1, ...
    splits: tuple[SplitSource, ...] = ()
    features: FeatureSource | None = None
    label_parts: tuple[int, ...] = ()  # the columns of zeros and ones that `label` is made from
    has_sets: bool = False  # a node may have several labels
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
        """The columns of this table that --feature-cols chose."""
        features = self.features
        chosen = features.content if isinstance(features, UninspectedFeatures) else features
        return chosen.columns if isinstance(chosen, FeatureColumns) and chosen.in_node_table else ()

    @property
    def by_row(self) -> bool:
        return self.id is None or self.is_numbered

    @property
    def roles(self) -> dict[str, int]:
        roles = {"label": self.label} if self.id is None else {"id": self.id, "label": self.label}
        if self.other_end is not None:
            roles["other_id"], roles["other_label"] = self.other_end
        return roles

    @property
    def rows(self) -> int:
        """About how many nodes it lists."""
        return self.table.rows // 5 if self.other_end else self.table.rows

    @cached_property
    def exact_rows(self) -> int:
        return sum(len(part().columns[0]) for part in self.table.parts([self.label]))

    @property
    def scan(self) -> Scan | None:
        return None if self.id is None else self.table.scan(self.roles)


@dataclass(frozen=True, kw_only=True, eq=False)
class EdgeTable:
    table: Table
    source: int = 0
    target: int = 1
    weight: int | None = None
    time: int | None = None  # a column of floats: seconds from 1970 if `is_date`
    is_date: bool = False
    source_type: str = NODE
    target_type: str = NODE
    declared: Column | None = None  # nodes that the file lists, with or without edges
    extras: Extras | None = None

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def roles(self) -> dict[str, int]:
        ends = {"source": self.source, "target": self.target}
        return ends if self.weight is None else {**ends, "weight": self.weight}

    @property
    def rows(self) -> int:
        return self.table.rows

    @property
    def weighted(self) -> bool:
        return self.weight is not None

    @property
    def scan(self) -> Scan | None:
        return self.table.scan(self.roles)

    def turned(self) -> "EdgeTable":
        turned = replace(self, source=self.target, target=self.source)
        return replace(turned, source_type=self.target_type, target_type=self.source_type)

    def where_declared(self, row: int) -> str:
        return f"{self.name}, node {row + 1}"


# What a job takes where --relation is not given: the one evident route, each relation, or those
# and the chains of two.
Reach = Literal["one", "relations", "chains"]

MOST_ROUTES = 40


class Route(Struct, frozen=True, eq=False):
    """A relation among labelled nodes; or one or two steps to far nodes, which they share."""

    steps: tuple[EdgeTable, ...]  # each turned so that its source is the nearer end

    @property
    def is_shared(self) -> bool:
        first = self.steps[0]
        return len(self.steps) > 1 or first.source_type != first.target_type

    @property
    def node_types(self) -> tuple[str, ...]:
        kinds = [self.steps[0].source_type, *(step.target_type for step in self.steps)]
        return tuple([*kinds, *kinds[-2::-1]] if self.is_shared else kinds)

    @property
    def path(self) -> str:
        return route_text(self.node_types)


def _from(kind: str, edges: Mapping[str, EdgeTable]) -> Iterator[tuple[str, EdgeTable]]:
    for name, table in edges.items():
        if kind in (table.source_type, table.target_type):
            yield name, table if table.source_type == kind else table.turned()


def routes_of(kind: str, edges: Mapping[str, EdgeTable], *, chains: bool) -> dict[str, Route]:
    """Chains lead through another type to a third. They come last, and only up to the limit."""
    firsts = dict(_from(kind, edges))
    routes = {name: Route((step,)) for name, step in firsts.items()}
    for name, first in firsts.items() if chains else ():
        for other, second in _from(first.target_type, edges):
            is_new = len({kind, first.target_type, second.target_type}) == 3
            if is_new and len(routes) < MOST_ROUTES:
                routes[f"{name},{other}"] = Route((first, second))
    return routes


def named_route(kind: str, edges: Mapping[str, EdgeTable], wanted: str) -> Route:
    steps = []
    for name in [wanted] if wanted in edges else [part.strip() for part in wanted.split(",")]:
        if name not in edges:
            raise no_such_relation(name, edges)
        if (step := dict(_from(kind, edges)).get(name)) is None:
            raise UsageError(
                f"The relation {quoted(name)} has no end of the type {quoted(kind)}.",
                "begin at the labelled nodes, as in --relation a,b; graphaudit relations lists all",
            )
        steps.append(step)
        kind = step.target_type
    if len(steps) > 2:
        raise UsageError("A chain has at most two relations.", "give --relation a or a,b")
    return Route(tuple(steps))


def no_such_relation(name: str, known: Mapping[str, object]) -> UsageError:
    hint = suggestion(name, known, f"give --relation one of {listed(known, MOST_ROUTES)}")
    return UsageError(f"{quoted(name)} is not a relation.", hint)


class SeveralRelations(UsageError):
    def __init__(self, graph: str, names: list[str]) -> None:
        super().__init__(
            f"{graph} has several relations: {listed(names, MOST_ROUTES)}.",
            "choose one with --relation, or rank them with graphaudit relations",
        )
        self.names = names

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return UsageError, (self.message, self.hint)


def evident(graph: str, is_shared: Mapping[str, bool]) -> str:
    """The only relation among the labelled nodes, or else the only relation."""
    direct = [name for name, shared in is_shared.items() if not shared]
    if len(found := direct or list(is_shared)) > 1:
        raise SeveralRelations(graph, list(is_shared))
    return found[0]


def with_choice(origin: Origin, name: str, path: str, known: Iterable[str]) -> Origin:
    """Record that one of the `known` relations was chosen."""
    others = tuple(other for other in known if other != name)
    rest = f" graphaudit relations sets it beside {listed(others)}." if others else ""
    note = f"The relation is {quoted(name)} ({path}).{rest}"
    return replace(origin, other_relations=others, notes=(*origin.notes, note))


@dataclass(frozen=True, kw_only=True, eq=False)
class View:
    """The labelled nodes of one type, and some routes between them."""

    nodes: NodeTable
    routes: Mapping[str, Route]
    origin: Origin

    @classmethod
    def plain(cls, nodes: NodeTable, edges: EdgeTable, origin: Origin) -> "View":
        return cls(nodes=nodes, routes={EDGES: Route((edges,))}, origin=origin)

    @property
    def route(self) -> Route:
        return next(iter(self.routes.values()))

    @property
    def edges(self) -> EdgeTable:
        return self.route.steps[0]

    def along(self, name: str) -> "View":
        origin = replace(self.origin, relation=name, route_types=self.routes[name].node_types)
        return replace(self, routes={name: self.routes[name]}, origin=origin)


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset:
    nodes: Mapping[str, NodeTable]  # by type; the first has the target
    edges: Mapping[str, EdgeTable]  # by relation
    origin: Origin
    unmet_options: tuple[str, ...] = ()  # given, but without what they require

    def view(self, relation: str | None = None, reach: Reach = "one") -> View:
        kind, nodes = next(iter(self.nodes.items()))
        routes = routes_of(kind, self.edges, chains=reach == "chains")
        if not routes:
            raise InputError(
                f"No relation of {self.origin.name} reaches the labelled type {quoted(kind)}; "
                f"it has {listed(self.edges)}.",
                "check node_type, and each relation's from and to",
            )
        view = View(nodes=nodes, routes=routes, origin=self.origin)
        if relation is not None:
            chosen = replace(view, routes={relation: named_route(kind, self.edges, relation)})
        elif (reach != "one" and len(routes) > 1) or (
            list(self.edges) == [EDGES] and not view.route.is_shared
        ):
            return view
        else:
            relation = evident(self.origin.name, {n: r.is_shared for n, r in routes.items()})
            chosen = view
        chosen = chosen.along(relation)
        origin = with_choice(chosen.origin, relation, chosen.route.path, routes)
        return replace(chosen, origin=origin)
