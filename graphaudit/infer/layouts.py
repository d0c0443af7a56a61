"""What is known about the layouts in which benchmarks are published.

Planetoid, OGB and LINQS fix the role of every file and column. Geom-GCN, TUDataset, GraphSAGE,
KONECT and GraphLand fix some, and ordinary inference finds the rest.
"""

from collections.abc import Mapping
from dataclasses import replace

from msgspec import structs

from graphaudit.errors import InputError, listed
from graphaudit.infer import named_arrays
from graphaudit.infer.edge_columns import Edges
from graphaudit.infer.named_arrays import HeterogeneousGraph
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.profiles import profile
from graphaudit.model.card import BenchmarkTable, EdgeSpec, Layout, NodeSpec
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder
from graphaudit.readers.inputs import Input
from graphaudit.readers.layouts import ogb
from graphaudit.sources.cards import load_yaml

# The endings of the edge file and the label file in TUDataset, and in GraphSAGE.
FILE_ENDINGS = ((r"_A\.txt", r"_node_labels\.txt"), (r"-G\.json", r"-(class|label)_map\.json"))
_GEOM_GCN_FILES = {"edges": "out1_graph_edges.txt", "labels": "out1_node_feature_label.txt"}
_GRAPHLAND_FILES = {"info.yaml", "edgelist.csv", "targets.csv"}
_GRAPHLAND_KEYS = {"label_col": "target_name", "category_cols": "categorical_features_names"}


def recognise_folder(folder: Folder) -> tuple[Layout, Mapping[str, File | Folder]] | None:
    """Return the layout and the files by role, for a folder of Planetoid, LINQS or Geom-GCN."""
    children = folder.children()
    if any(name.startswith("ind.") for name in children):
        return "planetoid", _planetoid_files(folder)
    by_suffix = {file.suffix: file for file in folder.files.values()}
    if ".cites" in by_suffix and ".content" in by_suffix:
        return "linqs", {"edges": by_suffix[".cites"], "labels": by_suffix[".content"]}
    if all(name in children for name in _GEOM_GCN_FILES.values()):
        return "geom-gcn", {role: children[name] for role, name in _GEOM_GCN_FILES.items()}
    return None


def _planetoid_files(folder: Folder) -> dict[str, File]:
    """Return the files by their last part: ind.cora.test.index has the role test_index."""
    paths = [path for path in folder.files if path.startswith("ind.")]
    if len(graphs := sorted({path.split(".")[1] for path in paths})) > 1:
        raise InputError(
            f"{folder.name} holds the Planetoid files of {listed(graphs)}.",
            f"choose one with a glob, such as '{folder.name}/ind.{graphs[0]}.*'",
        )
    return {path.split(".", 2)[-1].replace(".", "_"): folder.files[path] for path in paths}


def _edges(source: Input, format: BenchmarkTable) -> Edges:
    return Edges(EdgeSpec(input="edges", format=format), profile(source, format))


def _nodes(source: Input, format: BenchmarkTable) -> Nodes:
    return Nodes(NodeSpec(input="edges", format=format), profile(source, format))


def planetoid_input(inputs: Mapping[str, Input]) -> Input:
    """Gather Planetoid's files into the one input that holds both its edges and its nodes."""
    files = {role: file.source for role, file in inputs.items() if isinstance(file.source, File)}
    return Input(Folder("Planetoid", files))


def planetoid_graph(source: Input) -> Edges:
    """Describe Planetoid's edges and nodes."""
    _, stored = source.planetoid
    nodes = _nodes(source, BenchmarkTable(layout="planetoid", part="nodes"))
    nodes = structs.replace(nodes, features=stored.features, splits=stored.splits)
    edges = _edges(source, BenchmarkTable(layout="planetoid", part="edges"))
    return structs.replace(edges, nodes=nodes, directed=False)


def ogb_graph(source: Input, options: ReadOptions, *, with_labels: bool) -> Edges:
    """Describe an OGB folder with one node type, in CSV or in binary form."""
    if source.bundle() is not None:
        edges = named_arrays.edges_in_arrays(source, options, with_labels=with_labels)
        nodes = edges.nodes and _with_ogb_splits(edges.nodes, options, ())
        return structs.replace(edges, nodes=nodes)
    return structs.replace(
        _edges(source, BenchmarkTable(layout="ogb", part="edges")),
        nodes=_ogb_nodes(source, options, ()) if with_labels else None,
        column_names={"source": "column 1", "target": "column 2"},
    )


def heterogeneous_ogb_graph(source: Input, options: ReadOptions) -> HeterogeneousGraph:
    """Describe an OGB folder with several node types."""
    edge_types = ogb.edge_types(source.source)
    all_types = sorted({name for edge_type in edge_types for name in edge_type[::2]})
    labelled = ogb.labelled_types(source.source)
    node_type = named_arrays.choose_node_type(source.name, labelled, all_types, options)
    nodes = _ogb_nodes(source, options, (node_type,))
    relations = {
        edge_type: _edges(source, BenchmarkTable(layout="ogb", part="edges", store=edge_type))
        for edge_type in edge_types
    }
    return HeterogeneousGraph(node_type, nodes, named_arrays.name_relations(relations))


def _ogb_nodes(source: Input, options: ReadOptions, store: tuple[str, ...]) -> Nodes:
    """Describe the nodes. Their label or time may be another file, such as node_year."""
    label = options.label_col or ogb.LABEL
    keys = tuple(dict.fromkeys(filter(None, (label, options.node_time_col))))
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


def linqs_edge_options(options: ReadOptions) -> ReadOptions:
    """Fix the columns of a .cites file, which has the cited paper first and no header."""
    return replace(options, source_col="2", target_col="1", header="none")


def linqs_node_options(options: ReadOptions, width: int) -> ReadOptions:
    """Fix the columns of a .content file, which has the id, the words, and then the label."""
    return replace(options, id_col="1", label_col=str(width))


def graphland_options(folder: Folder) -> ReadOptions:
    """Return the target and the categorical features that GraphLand's info.yaml names."""
    is_graphland = set(folder.files) >= _GRAPHLAND_FILES
    if not is_graphland or not isinstance(info := load_yaml(folder.files["info.yaml"]), dict):
        return ReadOptions()
    return ReadOptions.parse(
        {option: info.get(key) or None for option, key in _GRAPHLAND_KEYS.items()}
    )


def konect_type(edges: Edges) -> str | None:
    """Return "sym", "asym" or "bip" if the edge file begins with KONECT's comment line."""
    file = edges.table.input.source
    if not isinstance(file, File) or edges.table.table.delimiter is None:
        return None
    words = file.first_bytes(16).split()
    is_konect = len(words) > 2 and words[0] == b"%" and words[1] in (b"sym", b"asym", b"bip")
    return words[1].decode() if is_konect else None


def counts_from_one(edges: Edges, nodes: Nodes) -> bool:
    """Return whether the files are KONECT's or TUDataset's, whose first node is 1."""
    return konect_type(edges) is not None or "_node_labels.txt" in nodes.table.name
