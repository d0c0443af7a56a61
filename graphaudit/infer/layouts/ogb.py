"""The raw folders of the Open Graph Benchmark."""

from msgspec import structs

from graphaudit.infer import named_arrays
from graphaudit.infer.assembly import make_card
from graphaudit.infer.edge_columns import Edges
from graphaudit.infer.located import Located
from graphaudit.infer.named_arrays import HeterogeneousGraph
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.profiles import profile
from graphaudit.infer.structure import Conventions
from graphaudit.model.card import BenchmarkTable, Card, NodeSpec
from graphaudit.options import ReadOptions
from graphaudit.readers.inputs import Input
from graphaudit.readers.layouts import ogb


def _nodes(source: Input, format: BenchmarkTable) -> Nodes:
    return Nodes(NodeSpec(input="edges", format=format), profile(source, format))


def open_graph_benchmark(located: Located) -> Card | None:
    """Describe a raw folder of the Open Graph Benchmark."""
    if located.folder is not None and ogb.is_ogb(located.folder):
        located = located.with_roles({"edges": Input(located.folder)})
    elif located.reader != "ogb":
        return None
    source, options = located.inputs["edges"], located.options
    graph: Edges | HeterogeneousGraph
    if ogb.is_heterogeneous(source.source):
        graph = _heterogeneous_ogb_graph(source, options)
    else:
        graph = _ogb_graph(source, options, with_labels="labels" not in located.inputs)
    return make_card(located, Conventions(reader="ogb", graph=graph))


def _ogb_graph(source: Input, options: ReadOptions, *, with_labels: bool) -> Edges:
    """Describe an OGB folder with one node type, in CSV or in binary form."""
    if source.bundle() is not None:
        edges = named_arrays.edges_in_arrays(source, options, with_labels=with_labels)
        nodes = edges.nodes and _with_ogb_splits(edges.nodes, options, ())
        return structs.replace(edges, nodes=nodes)
    return structs.replace(
        Edges.of(source, BenchmarkTable(layout="ogb", part="edges")),
        nodes=_ogb_nodes(source, options, ()) if with_labels else None,
        column_names={"source": "column 1", "target": "column 2"},
    )


def _heterogeneous_ogb_graph(source: Input, options: ReadOptions) -> HeterogeneousGraph:
    """Describe an OGB folder with several node types."""
    edge_types = ogb.edge_types(source.source)
    all_types = sorted({name for edge_type in edge_types for name in edge_type[::2]})
    labelled = ogb.labelled_types(source.source)
    node_type = named_arrays.choose_node_type(source.name, labelled, all_types, options)
    nodes = _ogb_nodes(source, options, (node_type,))
    relations = {
        edge_type: Edges.of(source, BenchmarkTable(layout="ogb", part="edges", store=edge_type))
        for edge_type in edge_types
    }
    return HeterogeneousGraph(node_type, nodes, named_arrays.name_relations(relations))


def _ogb_nodes(source: Input, options: ReadOptions, store: tuple[str, ...]) -> Nodes:
    """Describe the nodes. Their label or time may be another file, such as node_year."""
    label = options.label_col or ogb.LABEL
    keys = tuple(dict.fromkeys(filter(None, (label, options.node_time_column))))
    nodes = _nodes(source, BenchmarkTable(layout="ogb", part="nodes", store=store, keys=keys))
    features = ogb.node_features(source.source, store)
    nodes = structs.replace(nodes, features=features, column_names={"label": label})
    return _with_ogb_splits(nodes, options, store)


def _with_ogb_splits(nodes: Nodes, options: ReadOptions, store: tuple[str, ...]) -> Nodes:
    """Add the splits, but only for the benchmark's own label: a split by year reveals node_year."""
    if options.label_col not in (None, ogb.LABEL, "node_label"):
        return structs.replace(nodes, splits=())
    splits = ogb.read_splits(nodes.table.input.source, store, nodes.table.table.rows)
    return structs.replace(nodes, splits=splits)
