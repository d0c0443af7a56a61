"""Every metric that a report can show, with its key, its LaTeX heading and its meaning."""

from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct

from graphaudit.errors import UsageError, quoted, suggestion
from graphaudit.measures import formulas as f
from graphaudit.measures import multi_label
from graphaudit.measures.formulas import Mixing, Undefined
from graphaudit.model.summaries import MultiLabelSummary


class Metric(Struct, frozen=True):
    key: str
    latex: str
    meaning: str


class Measure(Metric, frozen=True):
    """A metric that a formula computes from the class-by-class summary."""

    formula: Callable[[Mixing], float]


MetricT = TypeVar("MetricT", bound=Metric)


def _by_key(*metrics: MetricT) -> dict[str, MetricT]:
    return {metric.key: metric for metric in metrics}


def _h(subscript: str) -> str:
    return rf"$h_{{\mathrm{{{subscript}}}}}$"


def _li(subscript: str) -> str:
    return rf"$\mathrm{{LI}}_{{\mathrm{{{subscript}}}}}$"


SIZES = _by_key(
    Metric("nodes", "$n$", "nodes in either file"),
    Metric("edges", "$|E|$", "simple undirected edges"),
    Metric("classes", "$C$", "labels that occur"),
)
MEASURES = _by_key(
    Measure("h_edge", _h("edge"), "share of edges within a class", f.edge_homophily),
    Measure(
        "h_node", _h("node"), "mean share of a node's neighbours in its class", f.node_homophily
    ),
    Measure(
        "h_class", _h("class"), "excess of same-class neighbours over class size", f.class_homophily
    ),
    Measure("h_bal", _h("bal"), "h_edge with every class weighted equally", f.balanced_homophily),
    Measure(
        "h_bal_adj", _h("bal,adj"), "h_bal corrected for chance", f.adjusted_balanced_homophily
    ),
    Measure("modularity", "$Q$", "h_edge minus its chance level", f.modularity),
    Measure(
        "h_adj", _h("adj"), "h_edge corrected for chance: 0 random, 1 perfect", f.adjusted_homophily
    ),
    Measure("h_unb", _h("unb"), "unbiased homophily, from -1 to 1", f.unbiased_homophily),
    Measure(
        "li_edge",
        _li("edge"),
        "what a neighbour's label tells of a node's, 0 to 1",
        f.edge_informativeness,
    ),
    Measure(
        "li_node",
        _li("node"),
        "the same with nodes weighted equally, as published",
        f.node_informativeness,
    ),
    Measure(
        "li_node_mi",
        _li("node,MI"),
        "li_node as true mutual information, 0 to 1",
        f.node_mutual_information,
    ),
)
TARGET = _by_key(
    Metric(
        "target_assortativity", r"$r_{\mathrm{target}}$", "correlation of the target across edges"
    ),
)
SETS = _by_key(Metric("h_jaccard", _h("Jac"), "mean Jaccard index of the endpoints' labels"))
INPUT = _by_key(
    Metric("rows", "Rows", "edge rows read"),
    Metric("self_loops", "Self-loops", "self-loops removed"),
    Metric("duplicate_rows", "Duplicates", "repeated rows merged"),
    Metric("reciprocal_pairs", "Reciprocal", "pairs listed both ways, merged"),
    Metric("zero_weight_rows", "Zero weight", "rows of weight 0, which are no edge"),
    Metric("unlabelled_nodes", "Unlabelled", "unlabelled nodes, left out with their edges"),
    Metric("isolated_nodes", "Isolated", "isolated labelled nodes"),
    Metric("measured_edges", "Measured", "edges measured"),
)
# What some of those counts mean where nodes are linked by shared neighbours.
SHARED_INPUT_MEANINGS = {
    "rows": "membership rows read",
    "unlabelled_nodes": "unlabelled nodes, left out with their memberships",
    "measured_edges": "half the memberships measured: two weigh as one edge",
}
NEIGHBOURHOODS = _by_key(
    Metric("h_adj_se", rf"SE({_h('adj')})", "jackknife standard error of h_adj"),
    Metric("h_two_hop", _h("2-hop"), "h_node over walks of two steps"),
    Metric("h_agg", _h("agg"), "how well averaging neighbours separates classes"),
    Metric("ccns_same", r"CCNS$_{=}$", "similarity of neighbourhoods within a class"),
    Metric("ccns_different", r"CCNS$_{\neq}$", "similarity of neighbourhoods between classes"),
    Metric("feature_similarity", r"$\cos_{\mathrm{edge}}$", "mean cosine of features across edges"),
    Metric("feature_chance", r"$\cos_{\mathrm{chance}}$", "the same if edges were rewired"),
)
STRUCTURE = _by_key(
    Metric("mean_degree", "Mean degree", "mean degree"),
    Metric("median_degree", "Median degree", "median degree"),
    Metric("max_degree", "Max degree", "largest degree"),
    Metric("components", "Components", "connected components"),
    Metric("largest_component", "Largest component", "nodes in the largest component"),
    Metric("global_clustering", "Global clustering", "share of two-step paths that close"),
    Metric("local_clustering", "Local clustering", "the same for each node, averaged"),
    Metric("degree_assortativity", "Degree assortativity", "correlation of degrees across edges"),
    Metric("diameter", "Diameter", "longest shortest path in the largest component"),
)
FULL = NEIGHBOURHOODS | STRUCTURE
GAIN = _by_key(Metric("graph_gain", "Graph gain", "what the graph adds to a model's score"))
METRICS: dict[str, Metric] = {**SIZES, **MEASURES, **TARGET, **SETS, **INPUT, **FULL, **GAIN}
TABLE_1 = (*SIZES, "h_edge", "h_node", "h_class", "h_adj", "li_edge", "li_node")


CHECK_COUNTS = ("splits", "train_nodes", "validation_nodes", "test_nodes", "features")


def check_metric_keys(keys: list[str], option: str, others: tuple[str, ...] = ()) -> None:
    """Raise a `UsageError` that names `option` if a key is neither a metric nor in `others`."""
    known = [*METRICS, *others]
    for key in keys:
        if key not in known:
            hint = suggestion(key, known, f"use {', '.join(known)}")
            raise UsageError(
                f"{option} names {quoted(key)}, which is not a measure or a count.", hint
            )


class Values(Struct, frozen=True):
    """Metric values by key. An undefined value is None, and its reason is in `undefined`."""

    values: dict[str, float | None]
    undefined: dict[str, str]

    def record(self, key: str, compute: Callable[..., float], *arguments: object) -> None:
        """Store `compute(*arguments)` under `key`, or the reason if it raises `Undefined`."""
        try:
            self.values[key] = compute(*arguments)
        except Undefined as reason:
            self.mark_undefined(key, str(reason))

    def mark_undefined(self, key: str, reason: str) -> None:
        self.values[key], self.undefined[key] = None, reason


MULTI_LABEL_REASON = "the target is multi-label"
NO_CLASSES = "the labels are a regression target; --bins K turns it into classes"


def measure(mixing: Mixing, *, regression: bool = False) -> Values:
    """Compute every homophily and informativeness measure that the target allows."""
    values = Values({}, {})
    for key, metric in MEASURES.items():
        if regression:
            values.mark_undefined(key, NO_CLASSES)
        else:
            values.record(key, metric.formula, mixing)
    if (moments := mixing.summary.target_moments) is not None:
        values.record("target_assortativity", f.correlation, moments, "target")
    return values


def measure_multi_label(summary: MultiLabelSummary) -> Values:
    """Compute the measures of a multi-label target, and mark the others as undefined."""
    values = Values({}, {})
    values.record("h_jaccard", multi_label.jaccard_homophily, summary)
    for key in MEASURES:
        if key == "h_adj":
            values.record(key, multi_label.pooled_homophily, summary)
        else:
            values.mark_undefined(key, MULTI_LABEL_REASON)
    return values
