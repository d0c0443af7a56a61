"""Opening an input of any form as edges or as labels.

A table comes back as an `InputTable`, whose columns have no roles yet. A graph, an array or a dict
has roles of its own, and comes back as `Edges` or `Nodes`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import ParamSpec, TypeVar

import numpy as np
from msgspec import structs

from graphaudit.errors import AmbiguousError, InputError, UsageError
from graphaudit.infer import columns, headers, named_arrays
from graphaudit.infer.edge_columns import FIRST_ATTRIBUTE, Edges
from graphaudit.infer.label_candidates import suggesting_labels
from graphaudit.infer.node_columns import NodeIds, Nodes, with_split_columns
from graphaudit.infer.profiles import InputTable, profile
from graphaudit.infer.ragged_labels import nodes_in_ragged_text
from graphaudit.infer.unreadable import raise_if_locked
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Column
from graphaudit.model import names
from graphaudit.model.card import (
    DelimitedText,
    EdgeArray,
    GraphTable,
    NodeArrays,
    NodeSpec,
    TypedTable,
)
from graphaudit.model.ids import id_keys
from graphaudit.model.keys import COMPOSITE_SEPARATOR
from graphaudit.model.side_tables import Extras
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import MODES, TIMELINE, TIMELINE_COLUMNS, NamedArrays, Network
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats import objects
from graphaudit.readers.formats.detection import detect_format
from graphaudit.readers.inputs import MATRIX_MARKET, Input

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# The node attributes of a graph that are labels only if --label-col names them.
_NOT_LABELS = ("viz", "graphics", "id", "name", "pos", "nxname", *TIMELINE_COLUMNS)


def attempt(
    function: Callable[Arguments, Result], *arguments: Arguments.args, **keywords: Arguments.kwargs
) -> Result | None:
    """Call a function on a candidate file, and return None if the file does not suit it."""
    try:
        return function(*arguments, **keywords)
    except (InputError, UsageError) as error:
        raise_if_locked(error)
        return None


def open_labels(
    source: Input, options: ReadOptions, edges: Input | None = None
) -> InputTable | Nodes:
    """Open an input that holds labels."""
    if source.is_table_file and (nodes := nodes_in_ragged_text(source, options)):
        return nodes
    if source.is_table_file or source.suffix in MATRIX_MARKET:
        table = headers.open_label_table(source, options, edges)
        return with_named_keys(table, {"--id-col": options.id_col})
    if isinstance(source.content, NamedArrays):
        keys = list(source.content.arrays)
        label = columns.choose_label(source.name, keys, list(range(len(keys))), options.label_col)
        return named_arrays.nodes_in_arrays(source, keys[label], role="labels")
    if source.frame(with_index=True) is not None:
        return profile(source, TypedTable(with_index=True))
    table = profile(source, NodeArrays())
    id_column, label = (None, 0) if len(table.columns) == 1 else (0, 1)
    return Nodes(NodeSpec(input="labels", format=table.format, id=id_column, label=label), table)


def open_edges(
    source: Input, options: ReadOptions, nodes: NodeIds | None = None, labels: Input | None = None
) -> InputTable | Edges:
    """Open an input that holds edges. `nodes` and `labels` are set if the labels are elsewhere."""
    has_ids = nodes is not None and nodes.likeliest is not None
    if source.suffix == ".npy" and options.weight_col is None:
        return Edges.of(source, EdgeArray())
    if source.suffix in MATRIX_MARKET:
        # The file counts from 1, and so does a label file that names its nodes.
        return _edges_in_graph(source, GraphTable(first_id=int(has_ids)), options)
    if source.is_table_file:
        if (text := text_matrix_format(source, options)) is None:
            table = headers.open_edge_table(source, options, labels, nodes)
            endpoints = {"--source-col": options.source_col, "--target-col": options.target_col}
            return with_named_keys(table, endpoints)
        format = GraphTable(text=text)
    elif objects.is_network(source.graph) or isinstance(source.graph, Network):
        format = GraphTable(by_name=nodes is None or has_ids, view=_view(source.graph, options))
    elif source.frame(with_index=False) is not None:
        return profile(source, TypedTable())
    else:
        with reading(source.name, "a graph"):
            if source.bundle() is not None:
                return named_arrays.edges_in_arrays(source, options, with_labels=nodes is None)
            return _edges_in_array(source, options)
    with reading(source.name, "a graph"):
        if nodes is not None:
            return _edges_in_graph(source, _match_node_names(source, format, nodes), options)
        edges = _edges_in_graph(source, format, options)
        edges = edges.with_spec(extras=None)  # the node attributes are the node table
        return structs.replace(edges, nodes=_nodes_in_graph(source, format, options))


def with_named_keys(table: InputTable, by_option: dict[str, str | None]) -> InputTable:
    """Add a column for each option that names a composite key, as in store_id+terminal_id."""
    return table.with_composite_keys(
        table.key_columns(wanted, option)
        for option, wanted in by_option.items()
        if wanted and COMPOSITE_SEPARATOR in wanted
        if wanted.casefold() not in map(str.casefold, table.columns)
    )


def _view(graph: object, options: ReadOptions) -> str | None:
    """Return the key of `Network.views` that the options ask for, if the graph has it."""
    is_wanted = {
        TIMELINE: any(names.key(name) in TIMELINE_COLUMNS for name in options.edge_time_columns),
        MODES[0]: options.node_type == MODES[0] or options.via == MODES[1],
        MODES[1]: options.node_type == MODES[1] or options.via == MODES[0],
    }
    views = graph.views if isinstance(graph, Network) else ()
    return next((view for view in views if is_wanted[view]), None)


def text_matrix_format(source: Input, options: ReadOptions) -> DelimitedText | None:
    """Return how to read a text table or a sheet, if it holds an adjacency matrix."""
    if not isinstance(source.source, File) or detect_format(source.source) not in ("text", "sheet"):
        return None
    if options.source_col or options.target_col or options.via:
        return None
    format = headers.open_table(source, "edges", replace(options, header="none")).format
    return format if isinstance(format, DelimitedText) and source.text_matrix(format) else None


def _edges_in_array(source: Input, options: ReadOptions) -> Edges:
    """Decide whether one array is an adjacency matrix, a list of edges or a membership matrix."""
    name, content = source.name, source.graph
    if not isinstance(content, list | tuple) and not hasattr(content, "shape"):
        raise UsageError(
            f"A {type(content).__name__} is not a graph that graphaudit can read.",
            "give a name, a path, an array, a table, or a networkx, igraph or PyG graph",
        )
    array, is_weighted = source.array, options.weight_col is not None
    is_sparse = not arrays.is_numpy(array)
    if options.via and is_sparse:  # a row for each node, and a column for each shared node
        return Edges.of(source, EdgeArray(holds="nonzeros"))
    are_triples = isinstance(content, list) and is_weighted and array.shape[1:] == (3,)
    if not is_sparse and array.shape == (3, 3) and not are_triples and array.max() > 1:
        raise InputError(
            f"{name} could be an adjacency matrix or three weighted edges.",
            "give a SciPy sparse matrix, or a list of rows with weight_col=3",
        )
    is_square = array.ndim == 2 and array.shape[0] == array.shape[1] > 2
    if is_sparse or (is_square and not are_triples):
        return _edges_in_graph(source, GraphTable(), options)
    if not is_weighted:
        return Edges.of(source, EdgeArray())
    if array.ndim != 2 or array.shape[1] != 3:
        raise UsageError(f"{name} has no weights.", "give rows of source, target and weight")
    edges = Edges.of(source, EdgeArray(holds="triples"), weight=FIRST_ATTRIBUTE)
    if edges.table.given(options.weight_col, "--weight-col") != edges.spec.weight:
        raise UsageError(f"The weights of {name} are its third column.", "give weight_col=3")
    return edges


def _edges_in_graph(source: Input, format: GraphTable, options: ReadOptions) -> Edges:
    """Return a graph's edges. Their attributes, such as the weight, follow the two endpoints."""
    network, table, weight = source.network(format), profile(source, format), None
    if options.weight_col and network.is_matrix:
        weight = FIRST_ATTRIBUTE
    elif options.weight_col:
        weight = FIRST_ATTRIBUTE + columns.named(
            table.name, table.columns[FIRST_ATTRIBUTE:], options.weight_col, "--weight-col"
        )
    nodes = profile(source, structs.replace(format, part="nodes"))
    used = {0, *nodes.split_columns.values()}
    extras = Extras(
        nodes.name, tuple(column.name for column in nodes if column.position not in used)
    )
    format = structs.replace(format, weight=weight)
    edges = Edges.of(source, format, weight=weight, lists_nodes=True, extras=extras)
    return structs.replace(edges, directed=network.directed)


def _nodes_in_graph(source: Input, format: GraphTable, options: ReadOptions) -> Nodes | None:
    """Choose the label among a graph's node attributes, which follow the id."""
    table = profile(source, structs.replace(format, part="nodes"))
    attributes, splits = table.columns[1:], table.split_columns
    candidates = [
        index
        for index, name in enumerate(attributes)
        if names.key(name) not in _NOT_LABELS and index + 1 not in splits.values()
        if not (names.key(name) == "label" and _are_captions(table.table.read(index + 1).tolist()))
    ]
    if not candidates and not (attributes and options.label_col):
        return None
    with suggesting_labels(table, [] if options.label_col else [1 + index for index in candidates]):
        label = 1 + columns.choose_label(table.name, attributes, candidates, options.label_col)
    spec = NodeSpec(input="edges", format=table.format, id=0, label=label)
    return with_split_columns(Nodes(spec, table, {"label": table.columns[label]}), options)


def _are_captions(values: list[object]) -> bool:
    return columns.are_display_names(values) or len(set(map(str, values))) == len(values)


def _match_node_names(source: Input, format: GraphTable, nodes: NodeIds) -> GraphTable:
    """Choose whichever of the graph's ids, names and positions the label table uses."""
    network, labels = source.network(format), nodes.table
    if network.renamed is None:
        return format
    if nodes.likeliest is not None:
        alias = _best_alias(network, nodes, nodes.likeliest) if network.aliases else None
        return format if alias is None else structs.replace(format, node_ids=alias)
    if not network.by_position:
        return format
    if labels.exact_rows != network.nodes.rows:
        raise InputError(
            f"{labels.name} has {labels.exact_rows:,} labels for the {network.nodes.rows:,} "
            f"nodes of {network.nodes.name}.",
            "give one label for each node, or a table with a column of ids",
        )
    is_pajek = labels.name.lower().endswith((".clu", ".vec"))  # these always go by position
    if not is_pajek and _has_shuffled_numbers(network):
        raise _name_or_number(labels.name, network, "a row may stand for")
    return structs.replace(format, node_ids="position")


def _best_alias(network: Network, nodes: NodeIds, id_column: int) -> int | None:
    """Return the index of the alias that matches the most label ids, or None if the ids do."""
    labels = nodes.table
    wanted = {str(node).strip() for node in labels.table.read(id_column).tolist()}

    def matched_positions(ids: Column) -> dict[str, int]:
        return {node: row for row, node in enumerate(map(str, ids.tolist())) if node in wanted}

    matches = list(map(matched_positions, [network.nodes.read(0), *network.aliases]))
    best = matches.index(longest := max(matches, key=len))
    if network.by_position and any(
        len(other) == len(longest) and other != longest for other in matches
    ):
        if (id_name := names.key(labels.columns[id_column])) not in ("name", "number"):
            raise _name_or_number(labels.name, network, "an id may be")
        best = 0 if id_name == "name" else len(matches) - 1
    return best - 1 if best else None


def _has_shuffled_numbers(network: Network) -> bool:
    """Return whether the nodes' names count from 0 or 1, but stand in another order."""
    keys = id_keys(network.nodes.read(0))
    if not len(keys) or keys.min() not in (0, 1):
        return False
    counting = keys.min() + np.arange(len(keys))
    return np.array_equal(np.sort(keys), counting) and not np.array_equal(keys, counting)


def _name_or_number(labels_name: str, network: Network, subject: str) -> AmbiguousError:
    return AmbiguousError(
        f"In {labels_name}, {subject} the name or the number of a node of {network.nodes.name}, "
        "and the two differ.",
        "give the labels a column of ids, called name, or number for a node's place in the file",
    )
