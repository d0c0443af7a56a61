"""The text files of TUDataset."""

from graphaudit.infer import folders
from graphaudit.infer.assembly import make_card
from graphaudit.infer.located import Located
from graphaudit.infer.structure import Conventions
from graphaudit.model.card import Card

_TUDATASET_ENDINGS = (r"_A\.txt", r"_node_labels\.txt")


def tudataset(located: Located) -> Card | None:
    """Describe the files NAME_A.txt and NAME_node_labels.txt of TUDataset."""
    if is_tu_folder := folders.has_edge_file(located, _TUDATASET_ENDINGS[0]):
        located = folders.assign_roles(located, _TUDATASET_ENDINGS)
    labels = located.inputs.get("labels") if located.folder is None else None
    has_tu_labels = labels is not None and "_node_labels.txt" in labels.name
    if not (is_tu_folder or has_tu_labels):
        return None
    return make_card(located, Conventions(counts_from_one=has_tu_labels))
