"""The text files of TUDataset, and those of Network Repository, which has the same conventions."""

from dataclasses import replace

from graphaudit.infer import folders
from graphaudit.infer.headers import open_table
from graphaudit.infer.layouts.declared import with_defaults, with_features_beside
from graphaudit.infer.layouts.konect import make_card_with_header
from graphaudit.infer.located import Located
from graphaudit.infer.node_columns import ROW_ORDER
from graphaudit.infer.structure import Conventions
from graphaudit.model.card import Card
from graphaudit.model.graph import Caveat
from graphaudit.readers.inputs import Input

_TUDATASET_ENDINGS = (r"_A\.txt", r"_node_labels\.txt")
_MIN_ID_SHARE = 0.75  # of the rows; ids may repeat a little, but labels repeat much more
_REPOSITORY_EDGES = (".edges", ".mtx")
_REPOSITORY_LABELS = (".node_labels", ".types")


def tudataset(located: Located) -> Card | None:
    """Describe the files NAME_A.txt, NAME_node_labels.txt and NAME_node_attributes.txt."""
    if is_tu_folder := folders.has_edge_file(located, _TUDATASET_ENDINGS[0]):
        assigned = folders.assign_roles(located, _TUDATASET_ENDINGS)
        located = with_features_beside(located, assigned, "_A.txt", "_node_attributes.txt")
    labels = located.inputs.get("labels") if located.folder is None else None
    if labels is None or "_node_labels.txt" not in labels.name:
        return make_card_with_header(located, Conventions()) if is_tu_folder else None
    if (edges := located.inputs.get("edges")) and "_A.txt" in edges.name:
        located = _with_label_components(located, labels)
    return make_card_with_header(located, Conventions(counts_from_one=True))


def _with_label_components(located: Located, labels: Input) -> Located:
    """Take the first of several columns as the label. TUDataset never has a column of ids."""
    table = open_table(labels, "labels", located.options)
    if table.has_header or len(table.columns) == 1 or table[0].is_distinct(_MIN_ID_SHARE):
        return located
    if located.options.label_col is None:
        note = (
            f"{labels.name} has {len(table.columns)} label columns. The first is used; "
            "--label-col 2 takes the second."
        )
        located = replace(located, caveats=(*located.caveats, Caveat(note)))
    return with_defaults(located, id_col=ROW_ORDER, label_col="1")


def network_repository(located: Located) -> Card | None:
    """Describe NAME.edges with NAME.node_labels or NAME.types, and NAME.node_attrs.

    The labels have an id on each line, or else go by row from node 1. A table such as labels.csv
    beside them was added by the user, and comes first.
    """
    files = located.graph_files.files.values()
    edges = [file for file in files if file.suffix in _REPOSITORY_EDGES]
    labels = [file for suffix in _REPOSITORY_LABELS for file in files if file.suffix == suffix]
    is_one_graph = len(edges) == len({file.stem for file in labels}) == 1
    if is_one_graph and not folders.has_standard_labels(located):
        assigned = located.with_roles({"edges": Input(edges[0]), "labels": Input(labels[0])})
        located = with_features_beside(located, assigned, edges[0].suffix, ".node_attrs")
    suffixes = {role: source.suffix for role, source in located.inputs.items()}
    if suffixes.get("edges") not in _REPOSITORY_EDGES:
        return None
    if suffixes.get("labels") not in _REPOSITORY_LABELS:
        return None
    is_matrix = suffixes["edges"] == ".mtx"  # its reader numbers the rows to suit the labels
    return make_card_with_header(located, Conventions(counts_from_one=not is_matrix))
