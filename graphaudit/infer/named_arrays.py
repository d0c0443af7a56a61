"""Which of some named arrays are the edges, the labels, the features and the splits.

Named arrays are what .npz and .mat files, dicts, and PyG's Data and HeteroData objects hold.
"""

import re
from collections.abc import Iterable, Mapping

import numpy as np
from msgspec import Struct, structs

from graphaudit.errors import InputError, UsageError, listed, quoted
from graphaudit.infer import columns
from graphaudit.infer.edge_columns import FIRST_ATTRIBUTE, Edges
from graphaudit.infer.node_columns import Nodes
from graphaudit.infer.profiles import profile
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model import names
from graphaudit.model.card import EdgeArray, EdgeSpec, GraphTable, NodeArrays, NodeSpec
from graphaudit.model.dataset import NODE
from graphaudit.model.graph import Splits
from graphaudit.model.side_tables import Extras, SplitRows, StoredMatrix
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import NamedArrays
from graphaudit.readers.feature_matrices import NamedMatrix, SparseParts
from graphaudit.readers.files import reading
from graphaudit.readers.formats import matrices, objects
from graphaudit.readers.formats.split_arrays import build_splits
from graphaudit.readers.inputs import Input

EdgeType = tuple[str, str, str]  # the source's type, the relation and the target's type

_EDGE_LISTS = ("edges", "edgeindex", "edgelist")
_MATRICES = ("a", "adj", "adjacency", "adjmatrix", "network")
# A sparse matrix may be stored as several arrays, such as adj_data, adj_indices and adj_indptr.
_MATRIX_PREFIXES = ("adj", "adjmatrix", "")
_FEATURE_PREFIXES = ("attr", "attrmatrix", "features")
_FEATURE_KEYS = (*names.FEATURES, "attrmatrix", "attributes")
# The keys of arrays that have no row for each node: names of other things, and counts.
_NOT_BY_NODE = re.compile(r"(class|attr)names|attrmatrix|idxto.*|metadata|num(nodes|classes)")


class HeterogeneousGraph(Struct, frozen=True, eq=False):
    """An input that declares several relations."""

    node_type: str  # the labelled one
    nodes: Nodes | None
    relations: dict[str, Edges]
    relation_aliases: dict[str, str] = {}  # as in `Dataset`


def edges_in_arrays(
    source: Input, options: ReadOptions, *, with_labels: bool, store: tuple[str, ...] = ()
) -> Edges:
    """Find the edge list or the adjacency matrix, and the labels too if they are wanted."""
    bundle = source.named_arrays(store)
    format: EdgeArray | GraphTable
    with reading(bundle.name, "a graph"):
        if name := bundle.find(_EDGE_LISTS):
            format = EdgeArray(store=store, key=name, attributes=_edge_keys(bundle, name, options))
        else:
            name, format = _find_matrix(bundle, store)
        table = profile(source, format)
        label = _find_label(bundle, options) if with_labels else None
        nodes = nodes_in_arrays(source, label, role="edges") if label else None
    spec = EdgeSpec(
        input="edges",
        format=format,
        weight=FIRST_ATTRIBUTE if options.weight_col else None,
        lists_nodes=isinstance(format, GraphTable),
        extras=find_extras(bundle, _feature_and_class_name_keys(bundle) if label else ()),
    )
    column_names = {"edges": name} | ({"weight": options.weight_col} if options.weight_col else {})
    return Edges(spec, table, nodes, column_names)


def _edge_keys(bundle: NamedArrays, edge_list: str, options: ReadOptions) -> tuple[str, ...]:
    """Return the arrays with a value for each edge, beginning with the weights."""

    def given(wanted: str | None, option: str) -> list[str]:
        keys = list(bundle.arrays)
        return [keys[columns.named(bundle.name, keys, wanted, option)]] if wanted else []

    keys = [key for key in bundle.arrays if key != edge_list and names.key(key).startswith("edge")]
    times = [name for name in options.edge_time_columns if "=" not in name]
    keys += [key for name in times for key in given(name, "--time-col")]
    keys += given(options.type_col, "--type-col")
    return tuple(dict.fromkeys(given(options.weight_col, "--weight-col") + keys))


def _find_matrix(bundle: NamedArrays, store: tuple[str, ...]) -> tuple[str, GraphTable]:
    """Return the adjacency matrix's name in reports, and its format."""
    if key := bundle.find(_MATRICES):
        return key, GraphTable(store=store, key=key)
    for prefix in _MATRIX_PREFIXES:
        if sparse := matrices.find_sparse_matrix(bundle, [prefix]):
            return sparse.index_names, GraphTable(store=store, sparse_prefix=prefix)
    raise InputError(
        f"{bundle.name} holds no edges; it has {listed(bundle.arrays, 20) or 'nothing'}.",
        "store them under edges or edge_index, or as a sparse matrix under A or adj_*",
    )


def _find_label(bundle: NamedArrays, options: ReadOptions) -> str | None:
    keys = list(bundle.arrays)
    if options.label_col is not None:
        return keys[columns.named(bundle.name, keys, options.label_col, "--label-col")]
    if standard := columns.matching(keys, names.LABELS):
        return keys[columns.only(bundle.name, keys, standard, "label", "--label-col")]
    return None


def nodes_in_arrays(source: Input, label: str, *, role: str, store: tuple[str, ...] = ()) -> Nodes:
    """Return the array `label` as a node table, whose other columns are the other node arrays.

    `role` is the key of the file in `Card.inputs`, which is "edges" if it holds the edges too.
    `store` selects a node type of a HeteroData object.
    """
    bundle = source.named_arrays(store)
    format = NodeArrays(store=store, keys=tuple(dict.fromkeys([label, *_node_keys(bundle)])))
    table = profile(source, format)
    class_names = _class_names(bundle) if names.key(label) in names.LABELS else ()
    extras = find_extras(bundle, _feature_and_class_name_keys(bundle))
    spec = NodeSpec(input=role, format=format, class_names=class_names, extras=extras)
    masks = read_splits(bundle, table.table.rows)
    splits = () if masks is None else (SplitRows(table.name, None, masks),)
    features = find_features(bundle, table.name)
    return Nodes(spec, table, {"label": label}, features=features, splits=splits)


def _node_keys(bundle: NamedArrays) -> list[str]:
    """Return the arrays that may have a value for each node, by name, so that none is loaded."""
    sparse = (matrices.find_sparse_matrix(bundle, [prefix]) for prefix in (*_FEATURE_PREFIXES, ""))
    sparse_parts = {key for matrix in sparse if matrix for key in matrix.keys.values()}

    def is_by_node(key: str) -> bool:
        is_about_edges = key.startswith(("edge", "adj"))
        lists_nodes = key in names.PART_OF_MASK and ("idx" in key or "index" in key)
        return not (is_about_edges or lists_nodes or _NOT_BY_NODE.fullmatch(key))

    return [key for key in bundle.arrays if key not in sparse_parts and is_by_node(names.key(key))]


def other_node_arrays(nodes: Nodes) -> set[str]:
    """Return the names of a node table's arrays that have no role, if it consists of arrays."""
    if not isinstance(nodes.spec.format, NodeArrays) or nodes.spec.extras is None:
        return set()
    keys = set(nodes.spec.format.keys[1:]).intersection(nodes.spec.extras.names)
    return {key for key in keys if names.key(key) not in names.SIDE_IDS}


def _class_names(bundle: NamedArrays) -> tuple[str, ...]:
    try:
        class_names = bundle.arrays["class_names"]()
    except (KeyError, InputError):  # absent, or pickled
        return ()
    return tuple(map(str, class_names)) if class_names.ndim == 1 else ()


def split_arrays(bundle: NamedArrays) -> dict[str, Array]:
    """Return the masks or index arrays, by "train", "validation" and "test"."""
    keys = {part: bundle.find(spellings) for part, spellings in names.MASKS.items()}
    return {part: bundle.arrays[key]() for part, key in keys.items() if key}


def read_splits(bundle: NamedArrays, node_count: int) -> Splits | None:
    return build_splits(bundle.name, split_arrays(bundle), node_count)


def find_ids(bundle: NamedArrays) -> Column | None:
    """Return the array of node ids in a file of features, splits or predictions, if it has one."""
    key = bundle.find(names.SIDE_IDS)
    return arrays.plain(bundle.arrays[key]().reshape(-1)) if key else None


def find_features(bundle: NamedArrays, name: str, *, alone: bool = False) -> StoredMatrix | None:
    """Return the feature matrix. If it is `alone` in its file, a sparse one needs no name."""
    if sparse := matrices.find_sparse_matrix(
        bundle, (*_FEATURE_PREFIXES, "") if alone else _FEATURE_PREFIXES
    ):
        return SparseParts(name, sparse)
    key = bundle.find(_FEATURE_KEYS)
    return NamedMatrix(name, bundle, key) if key else None


def feature_keys(bundle: NamedArrays) -> list[str | None]:
    """Return the names of the arrays that hold the feature matrix."""
    sparse = matrices.find_sparse_matrix(bundle, _FEATURE_PREFIXES)
    return list(sparse.keys.values()) if sparse else [bundle.find(_FEATURE_KEYS)]


def _feature_and_class_name_keys(bundle: NamedArrays) -> list[str | None]:
    """Return the names of the arrays that are read as features or as class names."""
    return [*feature_keys(bundle), "class_names"]


def _graph_keys(bundle: NamedArrays) -> list[str]:
    """Return the names of the arrays that hold the edge list or the adjacency matrix, if any."""
    if key := bundle.find((*_EDGE_LISTS, *_MATRICES)):
        return [key]
    sparse = matrices.find_sparse_matrix(bundle, _MATRIX_PREFIXES)
    return list(sparse.keys.values()) if sparse else []


def find_extras(bundle: NamedArrays, used: Iterable[str | None]) -> Extras:
    """Return the names of the arrays that have no role, for `diff` and `fix` to account for.

    These are all but the edges, the splits, the counts and those in `used`.
    """
    split_keys = (bundle.find(spellings) for spellings in names.MASKS.values())
    counts = (bundle.find([key]) for key in ("numnodes", "numclasses", "isarray"))  # SciPy's flag
    known = {*used, *_graph_keys(bundle), *split_keys, *counts}
    return Extras(bundle.name, tuple(key for key in bundle.arrays if key not in known))


# Several relations


def find_heterogeneous_graph(source: Input, options: ReadOptions) -> HeterogeneousGraph | None:
    """Return the relations of a HeteroData object or of several matrices, or else None."""
    if not source.may_hold_arrays:
        return None
    content = source.content
    if objects.hetero_data(content) is not None:
        return _from_hetero_data(source, options)
    has_sparse_values = isinstance(content, dict) and any(
        objects.is_from(value, "scipy") for value in content.values()
    )
    return (
        _from_matrices(source, options)
        if has_sparse_values or isinstance(content, NamedArrays)
        else None
    )


def choose_node_type(name: str, labelled: list[str], types: list[str], options: ReadOptions) -> str:
    """Return the type of `--node-type`, or the only one that has labels."""
    if options.node_type is not None and options.node_type not in types:
        raise UsageError(
            f"{name} has no type {quoted(options.node_type)}.", f"give one of {listed(types, 20)}"
        )
    if options.node_type is None and len(labelled) != 1:
        raise InputError(
            f"{name} has labels for {listed(labelled) or 'none'} of its types {listed(types, 20)}.",
            "choose one with --node-type, and its labels with --label-col",
        )
    return options.node_type or labelled[0]


def name_relations(by_edge_type: Mapping[EdgeType, Edges]) -> dict[str, Edges]:
    """Name each relation, and leave out the reversed copies that message passing needs."""
    kept: dict[EdgeType, Edges] = {}
    for edge_type in sorted(by_edge_type, key=lambda edge_type: edge_type[1].startswith("rev_")):
        (source, relation, target), edges = edge_type, by_edge_type[edge_type]
        reverse = kept.get((target, relation.removeprefix("rev_"), source))
        if reverse is None or reverse.table.table.rows != edges.table.table.rows:
            spec = structs.replace(edges.spec, source_type=source, target_type=target)
            kept[edge_type] = Edges(spec, edges.table)
    relations = [relation for _, relation, _ in kept]
    return {
        edge_type[1] if relations.count(edge_type[1]) == 1 else "_".join(edge_type): edges
        for edge_type, edges in kept.items()
    }


def _from_hetero_data(source: Input, options: ReadOptions) -> HeterogeneousGraph:
    graph, spellings = (
        objects.hetero_data(source.content),
        columns.label_spellings(options.label_col),
    )
    label_keys = {name: source.named_arrays((name,)).find(spellings) for name in graph.node_types}
    labelled = [name for name, key in label_keys.items() if key]
    node_type = choose_node_type(source.name, labelled, graph.node_types, options)
    relations = {}
    for edge_type in graph.edge_types:
        # A weight or a time applies to the relations that have it.
        weight, *times = (
            source.named_arrays(edge_type).find([names.key(wanted)]) if wanted else None
            for wanted in (options.weight_col, *options.edge_time_columns)
        )
        own_options = ReadOptions(weight_col=weight, time_col=tuple(filter(None, times)))
        relations[edge_type] = edges_in_arrays(
            source, own_options, with_labels=False, store=edge_type
        )
    label = label_keys[node_type]
    nodes = nodes_in_arrays(source, label, role="edges", store=(node_type,)) if label else None
    return HeterogeneousGraph(node_type, nodes, name_relations(relations))


def _from_matrices(source: Input, options: ReadOptions) -> HeterogeneousGraph | None:
    """Take each matrix with a row for each label as a relation.

    If some are named net_*, as in YelpChi, the others are unions of those, and are left out.
    """
    bundle = source.named_arrays()
    if _graph_keys(bundle) or (label := _find_label(bundle, options)) is None:
        return None
    nodes = nodes_in_arrays(source, label, role="edges")
    node_count = nodes.table.table.rows
    keys = [key for key in bundle.arrays if key.startswith("net_")] or [
        key
        for key in bundle.arrays
        if key != label and not names.key(key).startswith(("feat", "attr", "x"))
    ]
    weight = FIRST_ATTRIBUTE if options.weight_col else None
    square, memberships = {}, {}
    for key in keys:
        if np.shape(matrix := source.matrix((), key)) == (node_count, node_count):
            square[key.removeprefix("net_")] = Edges.of(source, GraphTable(key=key), weight=weight)
        elif hasattr(matrix, "tocoo") and matrix.shape[0] == node_count:
            format = EdgeArray(holds="nonzeros", key=key)
            memberships[key] = Edges.of(source, format, target_type=key)
    return HeterogeneousGraph(NODE, nodes, square | memberships) if square else None
