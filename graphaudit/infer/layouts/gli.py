"""The folders of the Graph Learning Indexer (GLI), which metadata.json and task files describe."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs

from graphaudit.errors import InputError, UsageError, listed, quoted
from graphaudit.infer.assembly import make_card
from graphaudit.infer.edge_columns import FIRST_ATTRIBUTE, Edges
from graphaudit.infer.layouts.declared import with_defaults
from graphaudit.infer.located import Located
from graphaudit.infer.named_arrays import HeterogeneousGraph
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.profiles import profile
from graphaudit.infer.structure import Conventions
from graphaudit.kernels import arrays
from graphaudit.model.card import BenchmarkTable, Card, NodeSpec
from graphaudit.model.dataset import EDGES, NODE
from graphaudit.model.graph import Caveat
from graphaudit.model.side_tables import Extras
from graphaudit.options import ReadOptions
from graphaudit.readers.inputs import Input

if TYPE_CHECKING:
    from graphaudit.readers.layouts.gli import GliFolder, Group

_NODE_TASKS = ("NodeClassification", "NodeRegression")
NodeAttribute = tuple["Group", str]


def gli(located: Located) -> Card | None:
    """Describe the graph with the target, the features and the splits of its node task."""
    if (folder := located.folder) is None or "metadata.json" not in folder.files:
        return None
    from graphaudit.readers.layouts.gli import GliFolder, is_gli

    if not is_gli(folder):
        return None
    source, options = Input(folder), located.options
    stored = source.decoded(GliFolder)
    target = _choose_target(stored, options)
    tasks = [path for path, own in _targets(stored).items() if own == target]
    nodes = _nodes(source, stored, target, tasks[0] if tasks else None, options)
    if tasks and "labels" not in located.inputs:
        is_regression = stored.tasks[tasks[0]].type == "NodeRegression"
        if is_regression and options.bins is None:
            located = with_defaults(located, label_type="quantity")
    if others := [path for path in stored.tasks if path not in tasks[:1]]:
        described = [f"{path} ({stored.tasks[path].type})" for path in others]
        caveat = Caveat(f"These tasks were not audited: {listed(described)}.")
        located = replace(located, caveats=(*located.caveats, caveat))
    node_type = target[0][0] if target[0] else options.node_type or NODE
    graph = HeterogeneousGraph(node_type, nodes, _relations(source, stored, node_type, options))
    return make_card(located.with_roles({"edges": source}), Conventions(graph=graph))


def _find(stored: "GliFolder", wanted: str) -> list[NodeAttribute]:
    """Return the node attributes with this path, such as Node/NodeLabel, or this name or key."""
    return [
        (group, name)
        for group, attributes in stored.nodes.items()
        for name, attribute in attributes.items()
        if wanted.removeprefix("Node/") in (name, "/".join((*group, name)), attribute.key)
    ]


def _only(stored: "GliFolder", wanted: str) -> NodeAttribute:
    if len(matches := _find(stored, wanted)) != 1:
        paths = ["/".join((*group, name)) for group in stored.nodes for name in stored.nodes[group]]
        raise UsageError(
            f"{stored.name} has {len(matches) or 'no'} node attributes called {quoted(wanted)}.",
            f"give one of {listed(paths, 20)}",
        )
    return matches[0]


def _targets(stored: "GliFolder") -> dict[str, NodeAttribute]:
    """Return the target of each node task, by the path of its file."""
    tasks = stored.tasks.items()
    return {path: _only(stored, task.target) for path, task in tasks if task.type in _NODE_TASKS}


def _choose_target(stored: "GliFolder", options: ReadOptions) -> NodeAttribute:
    if options.label_col is not None:
        return _only(stored, options.label_col)
    if len(targets := set(_targets(stored).values())) == 1:
        return targets.pop()
    if stored.tasks and not targets:
        kinds = sorted({task.type for task in stored.tasks.values()})
        raise InputError(
            f"{stored.folder.name} poses {listed(kinds)}, and graphaudit audits node "
            "classification only.",
            "to audit an attribute of its nodes instead, name it with --label-col",
        )
    names = [name for _, name in sorted(targets)] or [
        name for attributes in stored.nodes.values() for name in attributes if name[0] != "_"
    ]
    raise InputError(
        f"{stored.folder.name} has {len(targets) or 'no'} node tasks with targets of their own.",
        f"choose the labels with --label-col, among {listed(names, 20)}",
    )


def _nodes(
    source: Input,
    stored: "GliFolder",
    target: NodeAttribute,
    path: str | None,
    options: ReadOptions,
) -> Nodes:
    """Describe the target's group of nodes. `path` is the target's task file, if it has one."""
    from graphaudit.readers.layouts.gli import ID, TaskFeatures

    group, label = target
    attributes = stored.nodes[group]
    asked = (options.node_time_column, *",".join(options.feature_cols).split(","))
    keys = tuple(dict.fromkeys([label, *(name for name in attributes if name in asked)]))
    format = BenchmarkTable(layout="gli", part="nodes", store=group, keys=keys)
    tasks = [stored.tasks[path]] if path else stored.tasks.values()
    declared = [match for task in tasks for name in task.feature for match in _find(stored, name)]
    features = [name for own, name in dict.fromkeys(declared) if own == group and name != label]
    extras = Extras(stored.name, tuple(sorted(attributes.keys() - {ID, *keys, *features})))
    spec = NodeSpec(input="edges", format=format, id=0, label=1, extras=extras)
    nodes = Nodes(spec, profile(source, format), {"label": label})
    if features:
        matrix = TaskFeatures(stored.name, stored, tuple(attributes[name] for name in features))
        nodes = structs.replace(nodes, features=matrix)
    if path is None:
        return nodes
    unknown = [
        name
        for name in stored.tasks[path].feature
        if not (name.startswith("Edge/") or _find(stored, name))
    ]
    notes = (f"{path} names features that the nodes lack: {listed(unknown)}.",) if unknown else ()
    return structs.replace(
        nodes, splits=stored.splits(path, arrays.to_numpy(nodes.table.table.read(0))), notes=notes
    )


def _relations(
    source: Input, stored: "GliFolder", node_type: str, options: ReadOptions
) -> dict[str, Edges]:
    """Describe each group of edges. As in GLI's loader, its first edge shows the node types."""
    ids = {group[0]: stored.ids(group) for group in stored.nodes if group}
    relations = {}
    for group, attributes in stored.edges.items():
        wanted = (options.weight_col, *options.edge_time_columns)
        keys = tuple(key for key in dict.fromkeys(wanted) if key and key in attributes)
        format = BenchmarkTable(layout="gli", part="edges", store=group, keys=keys)
        table = source.table(format)
        source_type, target_type = (
            next((name for name in ids if np.isin(ids[name], first).any()), node_type)
            for first in (table.sample(0)[:1], table.sample(1)[:1])
        )
        unread = tuple(name for name in attributes if name[0] != "_" and name not in keys)
        relations[group[0] if group else EDGES] = Edges.of(
            source,
            format,
            source_type=source_type,
            target_type=target_type,
            weight=FIRST_ATTRIBUTE if options.weight_col in keys else None,
            extras=Extras(stored.name, unread),
        )
    return relations
