"""The passes over the whole graph that `stats --full` takes."""

import numpy as np

from graphaudit import progress
from graphaudit.engines.memory.adjacency import Adjacency
from graphaudit.engines.memory.measured import Measured
from graphaudit.engines.memory.summary import moments_across_edges
from graphaudit.engines.memory.walks import WalkSums
from graphaudit.kernels import parallel
from graphaudit.kernels.components import components
from graphaudit.kernels.keys import upper_matrix
from graphaudit.measures import structure
from graphaudit.measures.catalogue import FULL, NO_CLASSES, STRUCTURE, Values
from graphaudit.measures.formulas import Undefined, correlation
from graphaudit.measures.full import Full, per_class
from graphaudit.measures.neighbourhoods import Neighbourhoods
from graphaudit.measures.similarity import feature_similarity
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import MATRIX_CLASSES, Summary
from graphaudit.model.targets import Regression

_OF_LABELS = ("h_adj_se", "h_two_hop", "h_agg", "ccns_same", "ccns_different")


def measure_fully(graph: Graph, summary: Summary) -> Full:
    found = Values({}, {})
    _features(graph, found)
    adjacency = Adjacency(graph)
    local, degrees = np.full(graph.nodes, np.nan), np.zeros(graph.nodes)
    near = Neighbourhoods(adjacency.histograms(), adjacency.labels[: adjacency.labelled])
    measurable = bool(graph.classes and summary.measured_edges)
    estimated: list[str] = []

    def of_labels() -> None:
        degrees[adjacency.order[: adjacency.labelled]] = near.degrees
        if not measurable:
            quantity = isinstance(graph.target, Regression)
            for key in _OF_LABELS:
                found.refuse(key, NO_CLASSES if quantity else "no edge joins two labelled nodes")
            return
        local[adjacency.order[: adjacency.labelled]] = near.local_homophily()
        found.record("h_adj_se", near.jackknife_error)
        found.record("h_agg", near.aggregation_homophily)
        found.record("ccns_same", near.mean_similarity, True)
        found.record("ccns_different", near.mean_similarity, False)

    with progress.task("Measuring neighbourhoods and structure"):
        jobs = [of_labels, lambda: estimated.extend(_structure(adjacency, found))]
        parallel.for_each(lambda job: job(), jobs)
    if graph.classes:
        found.record("h_two_hop", _two_hop_homophily, adjacency)
    ends = similarity = None
    if measurable and len(graph.classes) <= MATRIX_CLASSES:
        ends, similarity = summary.table.matrix, near.similarity_matrix()
        unlinked = summary.table.class_ends == 0
        similarity[unlinked] = similarity[:, unlinked] = np.nan
    undefined = {key: found.undefined[key] for key in FULL if found.values[key] is None}
    return Full(
        figures=Values({key: found.values[key] for key in FULL}, undefined),
        estimated=tuple(estimated),
        per_class=per_class(graph.classes, summary),
        class_ends=ends,
        similarity=similarity,
        local_homophily=local,
        degrees=degrees,
    )


def _two_hop_homophily(adjacency: Adjacency) -> float:
    shares = WalkSums(adjacency, {"UU": ("U", "U")}).strict("UU")
    if not shares.rows:
        raise Undefined("no two-step walk joins labelled nodes")
    return shares.mean


def _features(graph: Graph, found: Values) -> None:
    keys = "feature_similarity", "feature_chance"
    if graph.features and len(graph.edges):
        adjacency = upper_matrix(graph.edges.keys, graph.nodes)
        values = feature_similarity(adjacency, graph.features.usable())
        found.values.update(zip(keys, values, strict=True))
        return
    reason = "there are no edges" if graph.features else "the graph has no features"
    if graph.task.download_error:
        reason = "the features could not be fetched"
    for key in keys:
        found.refuse(key, reason)


def _structure(adjacency: Adjacency, found: Values) -> list[str]:
    """Record the structure of the whole simple graph, and return the keys that are estimates."""
    graph, matrix = adjacency.graph, adjacency.simple
    if not len(graph.edges):
        for key in STRUCTURE:
            found.refuse(key, "there are no edges")
        return []
    degrees = np.diff(matrix.indptr).take(adjacency.rank)
    component = components(graph.edges.keys, graph.nodes).take(adjacency.order)
    sizes = np.bincount(component)
    overall, local, counted = structure.clustering(matrix)
    diameter, searched = structure.diameter(matrix, component == sizes.argmax())
    found.values.update(
        mean_degree=float(degrees.mean()),
        median_degree=float(np.median(degrees)),
        max_degree=int(degrees.max()),
        components=len(sizes),
        largest_component=int(sizes.max()),
        global_clustering=overall,
        local_clustering=local,
        diameter=diameter,
    )
    if overall is None:
        found.refuse("global_clustering", "no node has two neighbours")
    moments = moments_across_edges(Measured.plain(graph), degrees, degrees)
    found.record("degree_assortativity", correlation, moments, "degree")
    is_exact = {"global_clustering": counted, "local_clustering": counted, "diameter": searched}
    return [key for key, exact in is_exact.items() if not exact]
