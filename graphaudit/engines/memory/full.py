"""The measures of `stats --full`, which need whole neighbourhoods and not only a summary."""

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
from graphaudit.measures.neighbourhoods import Neighbourhoods, feature_similarity
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import MATRIX_CLASSES, Summary
from graphaudit.model.targets import Regression

_LABEL_MEASURES = ("h_adj_se", "h_two_hop", "h_agg", "ccns_same", "ccns_different")


def compute_full_measures(graph: Graph, summary: Summary) -> Full:
    """Compute the neighbourhood, feature and structure measures of a graph of direct edges."""
    measures = Values({}, {})
    _record_feature_similarity(graph, measures)
    adjacency = Adjacency(graph)
    local_homophily, degrees = np.full(graph.nodes, np.nan), np.zeros(graph.nodes)
    neighbourhoods = Neighbourhoods(adjacency.histograms(), adjacency.labels[: adjacency.labelled])
    measurable = bool(graph.classes and summary.measured_edges)
    estimated: list[str] = []

    def record_label_measures() -> None:
        degrees[adjacency.order[: adjacency.labelled]] = neighbourhoods.degrees
        if not measurable:
            is_regression = isinstance(graph.target, Regression)
            for key in _LABEL_MEASURES:
                measures.mark_undefined(
                    key, NO_CLASSES if is_regression else "no edge joins two labelled nodes"
                )
            return
        local_homophily[adjacency.order[: adjacency.labelled]] = neighbourhoods.local_homophily()
        measures.record("h_adj_se", neighbourhoods.jackknife_error)
        measures.record("h_agg", neighbourhoods.aggregation_homophily)
        measures.record("ccns_same", neighbourhoods.mean_similarity, True)
        measures.record("ccns_different", neighbourhoods.mean_similarity, False)

    with progress.task("Measuring neighbourhoods and structure"):
        jobs = [record_label_measures, lambda: estimated.extend(_structure(adjacency, measures))]
        parallel.for_each(lambda job: job(), jobs)
    if graph.classes:
        measures.record("h_two_hop", _two_hop_homophily, adjacency)
    class_ends = similarity = None
    if measurable and len(graph.classes) <= MATRIX_CLASSES:
        class_ends, similarity = summary.table.matrix, neighbourhoods.similarity_matrix()
        unlinked = summary.table.class_ends == 0
        similarity[unlinked] = similarity[:, unlinked] = np.nan
    undefined = {key: measures.undefined[key] for key in FULL if measures.values[key] is None}
    return Full(
        figures=Values({key: measures.values[key] for key in FULL}, undefined),
        estimated=tuple(estimated),
        per_class=per_class(graph.classes, summary),
        class_ends=class_ends,
        similarity=similarity,
        local_homophily=local_homophily,
        degrees=degrees,
    )


def _two_hop_homophily(adjacency: Adjacency) -> float:
    """Return the mean share of a node's two-step walks that end at another node of its class."""
    # "U" is the undirected adjacency matrix, and `strict` omits walks that return to their start.
    shares = WalkSums(adjacency, {"UU": ("U", "U")}).strict("UU")
    if not shares.rows:
        raise Undefined("no two-step walk joins labelled nodes")
    return shares.mean


def _record_feature_similarity(graph: Graph, measures: Values) -> None:
    """Record the feature similarity of linked nodes and its chance level, or why there is none."""
    keys = "feature_similarity", "feature_chance"
    if graph.features and len(graph.edges):
        adjacency = upper_matrix(graph.edges.keys, graph.nodes)
        values = feature_similarity(adjacency, graph.features.usable())
        measures.values.update(zip(keys, values, strict=True))
        return
    reason = "there are no edges" if graph.features else "the graph has no features"
    if graph.task.download_error:
        reason = "the features could not be fetched"
    for key in keys:
        measures.mark_undefined(key, reason)


def _structure(adjacency: Adjacency, measures: Values) -> list[str]:
    """Record the structure of the whole simple graph, and return the keys that are estimates."""
    graph, matrix = adjacency.graph, adjacency.simple
    if not len(graph.edges):
        for key in STRUCTURE:
            measures.mark_undefined(key, "there are no edges")
        return []
    degrees = np.diff(matrix.indptr).take(adjacency.rank)
    component = components(graph.edges.keys, graph.nodes).take(adjacency.order)
    sizes = np.bincount(component)
    global_clustering, local_clustering, is_clustering_exact = structure.clustering(matrix)
    diameter, is_diameter_exact = structure.diameter(matrix, component == sizes.argmax())
    measures.values.update(
        mean_degree=float(degrees.mean()),
        median_degree=float(np.median(degrees)),
        max_degree=int(degrees.max()),
        components=len(sizes),
        largest_component=int(sizes.max()),
        global_clustering=global_clustering,
        local_clustering=local_clustering,
        diameter=diameter,
    )
    if global_clustering is None:
        measures.mark_undefined("global_clustering", "no node has two neighbours")
    moments = moments_across_edges(Measured.unweighted(graph), degrees, degrees)
    measures.record("degree_assortativity", correlation, moments, "degree")
    is_exact = {
        "global_clustering": is_clustering_exact,
        "local_clustering": is_clustering_exact,
        "diameter": is_diameter_exact,
    }
    return [key for key, exact in is_exact.items() if not exact]
