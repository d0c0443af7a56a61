"""The JSON files of GraphSAGE."""

from graphaudit.infer import folders
from graphaudit.infer.assembly import make_card
from graphaudit.infer.located import Located
from graphaudit.infer.structure import Conventions
from graphaudit.model.card import Card

_GRAPHSAGE_ENDINGS = (r"-G\.json", r"-(class|label)_map\.json")


def graphsage(located: Located) -> Card | None:
    """Describe the files NAME-G.json and NAME-class_map.json of GraphSAGE."""
    if not folders.has_edge_file(located, _GRAPHSAGE_ENDINGS[0]):
        return None
    return make_card(folders.assign_roles(located, _GRAPHSAGE_ENDINGS), Conventions())
