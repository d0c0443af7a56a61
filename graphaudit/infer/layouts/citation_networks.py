"""The layouts of Cora, CiteSeer and PubMed: Planetoid, LINQS and Geom-GCN."""

from dataclasses import replace

from msgspec import structs

from graphaudit.errors import InputError, attributed_to, listed
from graphaudit.infer.assembly import make_card
from graphaudit.infer.edge_columns import Edges
from graphaudit.infer.headers import open_label_table
from graphaudit.infer.layouts.declared import with_defaults
from graphaudit.infer.layouts.konect import make_card_with_header
from graphaudit.infer.located import Inputs, Located
from graphaudit.infer.named_arrays import HeterogeneousGraph
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.profiles import profile
from graphaudit.infer.ragged_labels import pubmed_kind
from graphaudit.infer.structure import Conventions
from graphaudit.model.card import BenchmarkTable, Card, DelimitedText, NodeSpec
from graphaudit.model.dataset import EDGES, NODE
from graphaudit.options import ReadOptions
from graphaudit.readers.feature_matrices import InlineFeatures
from graphaudit.readers.files import File, Folder
from graphaudit.readers.inputs import Input, input_files

_PUBMED_EDGES = ("directed", "undirected")
_CITES_COLUMNS = {"source_col": "2", "target_col": "1", "header": "none"}  # the cited paper first
_GEOM_GCN_FILES = {"edges": "out1_graph_edges.txt", "labels": "out1_node_feature_label.txt"}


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
    format = BenchmarkTable(layout="planetoid", part="nodes")
    nodes = Nodes(NodeSpec(input="edges", format=format), profile(source, format))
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
        if columns and labels and _has_header(labels, edges, located.options):
            columns = columns | {"header": "labels"}
        return make_card(located, Conventions(column_options=columns)) if columns else None
    features = InlineFeatures(labels.name, labels.source, has_header=False) if labels else None
    conventions = Conventions(
        reader=located.reader, column_options=columns, is_label_last=True, features=features
    )
    return make_card_with_header(located, conventions)


def _has_header(labels: Input, edges: Input, options: ReadOptions) -> bool:
    """Return whether the labels are a text table whose first line is not data."""
    if not labels.is_table_file:
        return False
    with attributed_to(labels.name):
        format = open_label_table(labels, options, edges).format
    return isinstance(format, DelimitedText) and format.first_line != "data"


def pubmed_diabetes(located: Located) -> Card | None:
    """Describe the .tab files of LINQS's Pubmed-Diabetes, which may lie in a subfolder."""
    files = located.graph_files.files.values()
    edge_files = [file for file in files if pubmed_kind(file) in _PUBMED_EDGES]
    node_files = [file for file in files if pubmed_kind(file) == "node"]
    if len(edge_files) == len(node_files) == 1:
        chosen = {"edges": Input(edge_files[0]), "labels": Input(node_files[0])}
        located = located.with_roles(chosen)
    edges = located.inputs.get("edges")
    if edges is None or (kind := pubmed_kind(edges.source)) not in _PUBMED_EDGES:
        return None
    node_type = located.options.node_type or NODE
    format = BenchmarkTable(layout="pubmed-diabetes", part="edges")
    relation = Edges.of(edges, format, source_type=node_type, target_type=node_type)
    located = with_defaults(located, directed=kind == "directed")
    graph = HeterogeneousGraph(node_type, None, {EDGES: relation})
    return make_card(located, Conventions(graph=graph))


def geom_gcn(located: Located) -> Card | None:
    """Describe the two text files of Geom-GCN.

    Its split masks go by node id, because the label rows of its graph "actor" are not in id order.
    """
    files = {role: located.graph_files.child(name) for role, name in _GEOM_GCN_FILES.items()}
    if all(map(input_files, files.values())):
        located = located.with_roles({role: Input(file) for role, file in files.items()})
    elif located.reader != "geom-gcn":
        return None
    labels, features = located.inputs.get("labels"), None
    if labels and isinstance(labels.source, File):
        features = InlineFeatures(labels.name, labels.source, has_header=True)
    return make_card(located, Conventions(reader="geom-gcn", features=features, masks_by_id=True))
