"""Steps that several layouts take to apply what their files declare."""

from dataclasses import replace
from typing import Any

from graphaudit.infer.located import Located
from graphaudit.options import ReadOptions
from graphaudit.readers.inputs import Input


def with_defaults(located: Located, **options: Any) -> Located:
    """Apply reading options that the files declare. The user's own options override them."""
    return replace(located, options=located.options.over(ReadOptions.parse(options)))


def with_features_beside(
    located: Located, assigned: Located, edge_ending: str, feature_ending: str
) -> Located:
    """Add the feature file that is named like the edge file, except for its ending.

    `located` has the folder, and `assigned` has the roles that its files got.
    """
    if "features" in assigned.inputs or "edges" not in assigned.inputs:
        return assigned
    name = assigned.inputs["edges"].name.rpartition(edge_ending)[0] + feature_ending
    for file in located.graph_files.files.values():
        if name in (file.name, file.name.removesuffix(file.compression or "")):
            return located.with_roles({**assigned.inputs, "features": Input(file)})
    return assigned
