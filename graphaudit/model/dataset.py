"""A dataset as its files have it, and the views of it that become graphs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from graphaudit.errors import InputError, listed, quoted
from graphaudit.model.graph import Origin
from graphaudit.model.routes import Reach, Route, evident, named_route, routes_of, with_choice
from graphaudit.model.tables import EDGES, EdgeTable, NodeTable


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
