"""A dataset as its files have it, and the views of it that become graphs."""

from collections.abc import Mapping
from dataclasses import dataclass

from graphaudit.model.graph import Origin
from graphaudit.model.raw import RawEdges, RawNodes


@dataclass(frozen=True, kw_only=True, eq=False)
class View:
    nodes: RawNodes
    edges: RawEdges
    origin: Origin


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset:
    nodes: Mapping[str, RawNodes]
    edges: Mapping[str, RawEdges]
    origin: Origin

    def view(self) -> View:
        (nodes,), (edges,) = self.nodes.values(), self.edges.values()
        return View(nodes=nodes, edges=edges, origin=self.origin)
