"""The ways in which labelled nodes are linked, and choosing among them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Literal

from msgspec import Struct

from graphaudit.errors import UsageError, listed, quoted, suggestion
from graphaudit.model.graph import Origin, route_text
from graphaudit.model.tables import EdgeTable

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
