"""The layouts in which benchmarks are published. `LAYOUTS`, at the end, lists them.

A layout is a function that returns a Card for its own files, and None for any others. It sees the
source, then each subfolder that wraps the data, and last the files with the roles that ordinary
inference gave them. It names a folder's files with `Located.with_roles`, and passes what it knows
about their contents to `make_card` as `Conventions`.
"""

from collections.abc import Callable
from dataclasses import replace

from msgspec import structs

from graphaudit.errors import InputError, listed
from graphaudit.infer import folders, named_arrays
from graphaudit.infer.assembly import make_card
from graphaudit.infer.edge_columns import Edges
from graphaudit.infer.inputs import text_matrix_format
from graphaudit.infer.located import Inputs, Located
from graphaudit.infer.named_arrays import HeterogeneousGraph
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.profiles import profile
from graphaudit.infer.structure import Conventions
from graphaudit.model.card import BenchmarkTable, Card, NodeSpec
from graphaudit.options import ReadOptions
from graphaudit.readers.feature_matrices import InlineFeatures
from graphaudit.readers.files import File, Folder
from graphaudit.readers.inputs import Input, input_files
from graphaudit.readers.layouts import ogb
from graphaudit.sources.cards import load_yaml

_TUDATASET_ENDINGS = (r"_A\.txt", r"_node_labels\.txt")
_GRAPHSAGE_ENDINGS = (r"-G\.json", r"-(class|label)_map\.json")
_CITES_COLUMNS = {"source_col": "2", "target_col": "1", "header": "none"}  # the cited paper first
_GEOM_GCN_FILES = {"edges": "out1_graph_edges.txt", "labels": "out1_node_feature_label.txt"}
_GRAPHLAND_FILES = {"info.yaml", "edgelist.csv", "targets.csv"}
_GRAPHLAND_KEYS = {"label_col": "target_name", "category_cols": "categorical_features_names"}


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


def planetoid(located: Located) -> Card | None:
    """Describe the ind.* files of Planetoid."""
    if any(name.startswith("ind.") for name in located.graph_files.files):
        located = located.with_roles(_planetoid_files(located.graph_files))
    elif located.reader != "planetoid":
        return None
    files = {
        role: file.source for role, file in located.inputs.items() if isinstance(file.source, File)
    }
    source = Input(Folder("Planetoid", files))  # together, they hold both the edges and the nodes
    _, stored = source.planetoid
    nodes = _nodes(source, BenchmarkTable(layout="planetoid", part="nodes"))
    nodes = structs.replace(nodes, features=stored.features, splits=stored.splits)
    edges = Edges.of(source, BenchmarkTable(layout="planetoid", part="edges"))
    graph = structs.replace(edges, nodes=nodes)
    return make_card(located, Conventions(reader="planetoid", graph=graph, directed=False))


def _planetoid_files(folder: Folder) -> Inputs:
    """Return the files by their last part: ind.cora.test.index has the role test_index."""
    paths = [path for path in folder.files if path.startswith("ind.")]
    if len(graphs := sorted({path.split(".")[1] for path in paths})) > 1:
        raise InputError(
            f"{folder.name} holds the Planetoid files of {listed(graphs)}.",
            f"choose one with a glob, such as '{folder.name}/ind.{graphs[0]}.*'",
        )
    return {path.split(".", 2)[-1].replace(".", "_"): Input(folder.files[path]) for path in paths}


def linqs(located: Located) -> Card | None:
    """Describe the .cites and .content files of LINQS, or either one beside an ordinary table."""
    by_suffix = {file.suffix: file for file in located.graph_files.files.values()}
    if ".cites" in by_suffix and ".content" in by_suffix:
        chosen = {"edges": Input(by_suffix[".cites"]), "labels": Input(by_suffix[".content"])}
        located = replace(located.with_roles(chosen), reader="linqs")
    if (edges := located.inputs.get("edges")) is None:
        return None
    labels, is_stated = located.inputs.get("labels"), located.reader == "linqs"
    columns = _CITES_COLUMNS if is_stated or edges.suffix == ".cites" else {}
    if not (is_stated or (labels and labels.suffix == ".content")):
        return make_card(located, Conventions(column_options=columns)) if columns else None
    features = InlineFeatures(labels.name, labels.source, has_header=False) if labels else None
    conventions = Conventions(
        reader=located.reader, column_options=columns, is_label_last=True, features=features
    )
    return make_card(located, conventions)


def geom_gcn(located: Located) -> Card | None:
    """Describe the two text files of Geom-GCN. The label rows of its "actor" are out of order."""
    files = {role: located.graph_files.child(name) for role, name in _GEOM_GCN_FILES.items()}
    if all(map(input_files, files.values())):
        located = located.with_roles({role: Input(file) for role, file in files.items()})
    elif located.reader != "geom-gcn":
        return None
    labels, features = located.inputs.get("labels"), None
    if labels and isinstance(labels.source, File):
        features = InlineFeatures(labels.name, labels.source, has_header=True)
    return make_card(located, Conventions(reader="geom-gcn", features=features, masks_by_id=True))


def graphland(located: Located) -> Card | None:
    """Describe a GraphLand folder, whose info.yaml names the target and the categories."""
    folder = located.folder
    if folder is None or located.parent or not set(folder.files) >= _GRAPHLAND_FILES:
        return None
    if not isinstance(info := load_yaml(folder.files["info.yaml"]), dict):
        return None
    declared = {option: info.get(key) or None for option, key in _GRAPHLAND_KEYS.items()}
    located = replace(located, options=located.options.over(ReadOptions.parse(declared)))
    return make_card(folders.assign_roles(located), Conventions())


def konect(located: Located) -> Card | None:
    """Describe an edge file that begins with KONECT's comment line, such as "% sym unweighted"."""
    edges = located.inputs.get("edges")
    if not (edges and isinstance(edges.source, File) and edges.is_table_file):
        return None
    words = edges.source.first_bytes(16).split() if edges.file_format == "text" else []
    if len(words) <= 2 or words[0] != b"%" or words[1] not in (b"sym", b"asym", b"bip"):
        return None
    if text_matrix_format(edges, located.options) is not None:
        return None
    conventions = Conventions(
        counts_from_one=True,
        is_bipartite=words[1] == b"bip",
        directed=None if words[1] == b"asym" else False,
    )
    return make_card(located, conventions)


def tudataset(located: Located) -> Card | None:
    """Describe the files NAME_A.txt and NAME_node_labels.txt of TUDataset."""
    if is_tu_folder := folders.has_file(located, _TUDATASET_ENDINGS[0]):
        located = folders.assign_roles(located, _TUDATASET_ENDINGS)
    labels = located.inputs.get("labels") if located.folder is None else None
    has_tu_labels = labels is not None and "_node_labels.txt" in labels.name
    if not (is_tu_folder or has_tu_labels):
        return None
    return make_card(located, Conventions(counts_from_one=has_tu_labels))


def graphsage(located: Located) -> Card | None:
    """Describe the files NAME-G.json and NAME-class_map.json of GraphSAGE."""
    if not folders.has_file(located, _GRAPHSAGE_ENDINGS[0]):
        return None
    return make_card(folders.assign_roles(located, _GRAPHSAGE_ENDINGS), Conventions())


# The first layout that returns a Card is used.
LAYOUTS: tuple[Callable[[Located], Card | None], ...] = (
    open_graph_benchmark,
    planetoid,
    linqs,
    geom_gcn,
    graphland,
    konect,
    tudataset,
    graphsage,
)
