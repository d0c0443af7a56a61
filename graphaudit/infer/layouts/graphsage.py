"""The files of GraphSAGE, and those of GraphSAINT, which derive from them."""

from dataclasses import replace

from graphaudit.infer import folders
from graphaudit.infer.assembly import make_card
from graphaudit.infer.layouts.declared import with_features_beside
from graphaudit.infer.located import Located
from graphaudit.infer.structure import Conventions
from graphaudit.model.card import Card
from graphaudit.readers.inputs import Input

_GRAPHSAGE_ENDINGS = (r"-G\.json", r"-(class|label)_map\.json")
_GRAPHSAINT_FILES = {
    "edges": "adj_full.npz",
    "labels": "class_map.json",
    "features": "feats.npy",
    "splits": "role.json",
}


def graphsage(located: Located) -> Card | None:
    """Describe NAME-G.json, NAME-class_map.json, and NAME-feats.npy with its NAME-id_map.json."""
    if not folders.has_edge_file(located, _GRAPHSAGE_ENDINGS[0]):
        return None
    assigned = folders.assign_roles(located, _GRAPHSAGE_ENDINGS)
    assigned = with_features_beside(located, assigned, "-G.json", "-feats.npy")
    if (features := assigned.inputs.get("features")) and features.name.endswith("-feats.npy"):
        id_map = features.name.removesuffix("feats.npy") + "id_map.json"
        unused = tuple(path for path in assigned.unused_files if not id_map.endswith(path))
        assigned = replace(assigned, unused_files=unused)
    return make_card(assigned, Conventions())


def graphsaint(located: Located) -> Card | None:
    """Describe adj_full.npz, class_map.json, feats.npy and role.json."""
    files = {role: located.graph_files.find(name) for role, name in _GRAPHSAINT_FILES.items()}
    if not (files["edges"] and (files["labels"] or "labels" in located.inputs)):
        return None
    chosen = {role: Input(file) for role, file in files.items() if file}
    return make_card(located.with_roles(chosen), Conventions())
