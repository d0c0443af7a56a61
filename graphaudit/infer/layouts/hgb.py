"""The folders of the Heterogeneous Graph Benchmark (HGB)."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from graphaudit.errors import InputError
from graphaudit.infer.assembly import make_card
from graphaudit.infer.edge_columns import FIRST_ATTRIBUTE, Edges
from graphaudit.infer.layouts.declared import with_defaults
from graphaudit.infer.located import Located
from graphaudit.infer.named_arrays import HeterogeneousGraph, choose_node_type
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.profiles import profile
from graphaudit.infer.structure import Conventions
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.model.card import BenchmarkTable, Card, NodeSpec
from graphaudit.model.side_tables import Extras
from graphaudit.options import ReadOptions
from graphaudit.readers.inputs import Input

if TYPE_CHECKING:
    from graphaudit.readers.layouts.hgb import HgbFolder


def hgb(located: Located) -> Card | None:
    """Describe node.dat, link.dat and the label files, with the names that info.dat gives."""
    folder = located.folder
    if folder is None or not {"node.dat", "link.dat"} <= folder.files.keys():
        return None
    from graphaudit.readers.layouts.hgb import HgbFolder

    if "label.dat" not in folder.files:
        if "link.dat.test" in folder.files and "labels" not in located.inputs:
            raise InputError(
                f"{folder.name} poses link prediction (link.dat.test), and graphaudit audits "
                "node classification only.",
                "to audit labels of its nodes instead, put them in label.dat",
            )
        return None
    source, options = Input(folder), located.options
    stored = source.decoded(HgbFolder)
    type_names = {
        number: stored.names.node_types.get(number, f"type{number}")
        for number in sorted(set(stored.node_types.values()))
    }
    labels = [node for part in stored.labels.values() for node in part]
    labelled = sorted({type_names[node.type] for node in labels})
    node_type = choose_node_type(folder.name, labelled, list(type_names.values()), options)
    number = next(number for number, name in type_names.items() if name == node_type)
    has_sets = any("," in node.values for node in labels if node.type == number)
    if has_sets and "labels" not in located.inputs:
        located = with_defaults(located, label_type="multi")
    aliases = _aliases(options.relation, _link_names(stored))
    wanted = [name for chain in aliases.values() for name in chain.split(",")]
    relations = _relations(source, stored, type_names, number, wanted, options)
    graph = HeterogeneousGraph(node_type, _nodes(source, stored, number), relations, aliases)
    return make_card(located.with_roles({"edges": source}), Conventions(graph=graph))


def _nodes(source: Input, stored: "HgbFolder", node_type: str) -> Nodes:
    format = BenchmarkTable(layout="hgb", part="nodes", store=(node_type,))
    table, classes = profile(source, format), stored.names.classes.get(node_type, {})
    class_names = tuple(classes.get(str(number), str(number)) for number in range(len(classes)))
    extras = Extras(stored.files["node.dat"].name, ("names", "other node types"))
    return Nodes(
        NodeSpec(
            input="edges", format=format, id=0, label=1, class_names=class_names, extras=extras
        ),
        table,
        features=stored.features(node_type, arrays.to_numpy(table.table.read(0))),
        splits=stored.splits(node_type),
    )


def _link_names(stored: "HgbFolder") -> dict[str, str]:
    """Return the name of each type of link, by number. Names that repeat are not used."""
    names = {number: stored.names.link_types.get(number, number) for number in stored.links}
    return names if len(set(names.values())) == len(names) else {number: number for number in names}


def _aliases(relation: str | None, names: Mapping[str, str]) -> dict[str, str]:
    """Map `--relation` to the same relation or chain, with names in place of type numbers."""
    if relation is None:
        return {}
    steps = map(str.strip, relation.split(","))
    return {relation: ",".join(names.get(step, step) for step in steps)}


def _relations(
    source: Input,
    stored: "HgbFolder",
    type_names: Mapping[str, str],
    labelled_type: str,
    wanted: list[str],
    options: ReadOptions,
) -> dict[str, Edges]:
    """Name each type of link, and leave out the reversed copies that message passing needs."""
    names = _link_names(stored)
    types = {
        number: (stored.endpoint_type(number, "source"), stored.endpoint_type(number, "target"))
        for number in names
    }

    def priority(number: str) -> tuple[bool, bool]:
        return names[number] not in wanted, types[number][0] != labelled_type

    kept: list[str] = []
    for number in sorted(names, key=priority):
        opposites = (other for other in kept if types[other] == types[number][::-1])
        is_copy = any(_is_reverse(stored.links[number], stored.links[other]) for other in opposites)
        if names[number] in wanted or not is_copy:
            kept.append(number)
    return {
        names[number]: Edges.of(
            source,
            BenchmarkTable(layout="hgb", part="edges", store=(number,)),
            source_type=type_names[types[number][0]],
            target_type=type_names[types[number][1]],
            weight=FIRST_ATTRIBUTE if options.weight_col and len(set(types[number])) == 1 else None,
        )
        for number in kept
    }


def _is_reverse(links: Mapping[str, Array], other: Mapping[str, Array]) -> bool:
    def sorted_pairs(sources: Array, targets: Array) -> Array:
        return np.stack([sources, targets])[:, np.lexsort((targets, sources))]

    return np.array_equal(
        sorted_pairs(links["source"], links["target"]),
        sorted_pairs(other["target"], other["source"]),
    )
