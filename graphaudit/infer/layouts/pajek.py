"""The relations and the two modes that a Pajek file declares."""

from dataclasses import replace

from graphaudit.errors import attributed_to
from graphaudit.infer.assembly import make_card
from graphaudit.infer.edge_columns import Edges
from graphaudit.infer.inputs import open_edges, open_labels
from graphaudit.infer.located import Located
from graphaudit.infer.node_columns import possible_ids
from graphaudit.infer.structure import Conventions
from graphaudit.model.card import Card, GraphTable
from graphaudit.model.graph import Caveat
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import MODES
from graphaudit.readers.formats.detection import LOADERS
from graphaudit.readers.formats.pajek import load_network
from graphaudit.readers.inputs import Input


def pajek(located: Located) -> Card | None:
    """Describe a Pajek file, whose relations and modes stand for `--type-col` and `--via`."""
    source, options = located.inputs.get("edges"), located.options
    if source is None or LOADERS.get(source.suffix or "") is not load_network:
        return None
    network, caveats = source.network(GraphTable()), located.caveats
    declared = {"type_col": network.relation_column}
    if MODES[0] in network.views:
        if len(modes := _labelled_modes(located, source)) == 1:
            (other,) = set(MODES) - set(modes)
            declared |= {"node_type": modes[0], "via": other}
        else:
            caveats += (
                Caveat(
                    f"{source.name} is a two-mode network, and the labels are not those of one "
                    f"mode, so it is read as one type of node. --node-type '{MODES[0]}' audits "
                    "the first mode by its shared neighbours."
                ),
            )
    options = options.over(ReadOptions.parse(declared))
    return make_card(replace(located, options=options, caveats=caveats), Conventions())


def _labelled_modes(located: Located, source: Input) -> list[str]:
    """Return the mode that an option names, or else those whose vertices have several labels."""
    options = located.options
    if options.node_type in MODES:
        return [options.node_type]
    if options.via in MODES:
        return [mode for mode in MODES if mode != options.via]
    networks = {mode: source.network(GraphTable(view=mode)) for mode in MODES}
    if (labels := located.inputs.get("labels")) is None:
        edges = open_edges(source, options)
        if not isinstance(edges, Edges) or (nodes := edges.nodes) is None:
            return []
        values = {mode: networks[mode].nodes.read(nodes.spec.label).tolist() for mode in MODES}
        return [mode for mode in MODES if len(set(values[mode]) - {None, ""}) > 1]
    with attributed_to(labels.name):
        ids = possible_ids(open_labels(labels, options, source), options)
    if ids.likeliest is None:  # if the modes are equally large, the first is meant
        return [mode for mode in MODES if networks[mode].nodes.rows == ids.table.exact_rows][:1]
    wanted = {str(node).strip() for node in ids.table.table.read(ids.likeliest).tolist()}
    return [
        mode
        for mode, network in networks.items()
        if any(
            wanted.intersection(map(str, column.tolist()))
            for column in (network.nodes.read(0), *network.aliases)
        )
    ]
