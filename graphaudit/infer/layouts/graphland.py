"""GraphLand's folders, which info.yaml describes."""

from dataclasses import replace

from graphaudit.infer import folders
from graphaudit.infer.assembly import make_card
from graphaudit.infer.located import Located
from graphaudit.infer.structure import Conventions
from graphaudit.model.card import Card
from graphaudit.options import ReadOptions
from graphaudit.sources.cards import load_yaml

_GRAPHLAND_FILES = {"info.yaml", "edgelist.csv", "targets.csv"}
_GRAPHLAND_KEYS = {"label_col": "target_name", "category_cols": "categorical_features_names"}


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
