"""The subgraphs that papers use in place of some benchmarks, such as the largest component."""

import numpy as np

from graphaudit.kernels import parallel
from graphaudit.kernels.components import components
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph
from graphaudit.model.targets import Classification


def subgraph(graph: Graph, keep: Array) -> Graph:
    """Return the subgraph induced by the mask `keep`, without the classes that become empty."""
    graph = graph.subgraph(keep)
    if not isinstance(target := graph.target, Classification):
        return graph
    return graph.with_target(target.take_columns(np.unique(target.labels[target.labelled])))


def labelled_largest_component(graph: Graph) -> Graph:
    """Return the largest connected component of the subgraph of labelled nodes."""
    graph = subgraph(graph, graph.target.labelled)
    component = components(graph.edges.keys, graph.nodes)
    return subgraph(graph, component == np.bincount(component, minlength=1).argmax())


def without_isolated_nodes(graph: Graph) -> Graph:
    has_edge = np.zeros(graph.nodes, bool)
    for block in parallel.blocks(len(graph.edges)):
        for endpoints in graph.edges.pairs(block):
            has_edge[endpoints] = True
    return subgraph(graph, has_edge)


PREPARATIONS = {
    "labelled-largest-component": labelled_largest_component,
    "no-isolated-nodes": without_isolated_nodes,
}
