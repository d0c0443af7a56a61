"""GraphLand's folders, which info.yaml describes."""

from graphaudit.infer import folders
from graphaudit.infer.assembly import make_card
from graphaudit.infer.layouts.declared import with_defaults
from graphaudit.infer.located import Located
from graphaudit.infer.structure import Conventions
from graphaudit.model import booleans
from graphaudit.model.card import Card
from graphaudit.sources.cards import load_yaml

_FILES = {"info.yaml", "edgelist.csv", "targets.csv"}


def graphland(located: Located) -> Card | None:
    """Describe a folder whose info.yaml gives the target, task, direction and categories."""
    folder, options = located.folder, located.options
    if folder is None or not set(folder.files) >= _FILES:
        return None
    if not isinstance(info := load_yaml(folder.files["info.yaml"]), dict):
        return None
    target = info.get("target_name") or None
    has_own_labels = "labels" in located.inputs or options.label_col not in (None, target)
    is_regression = info.get("task") == "regression" and not (has_own_labels or options.bins)
    located = with_defaults(
        located,
        label_col=None if "labels" in located.inputs else target,
        label_type="quantity" if is_regression else None,
        category_cols=info.get("categorical_features_names") or None,
        directed=booleans.WORDS.get(str(info.get("graph_is_directed")).lower()),
    )
    return make_card(folders.assign_roles(located), Conventions())
