"""Which of some named arrays are the edges, the labels, the splits and the features."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from graphaudit.errors import InputError, listed
from graphaudit.infer import columns
from graphaudit.infer.networks import links_of_network
from graphaudit.infer.tables import Labels, Links
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model import names
from graphaudit.model.dataset import EdgeTable, NodeTable
from graphaudit.model.graph import Splits
from graphaudit.model.side_tables import Extras, SplitRows, StoredMatrix
from graphaudit.model.table import Parts, Table
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import Bundle, Network
from graphaudit.readers.feature_matrices import NamedMatrix, SparseParts
from graphaudit.readers.files import reading
from graphaudit.readers.formats import matrices
from graphaudit.readers.formats.masks import splits_of

_EDGE_LISTS = ("edges", "edgeindex", "edgelist")
_MATRICES = ("a", "adj", "adjacency", "adjmatrix", "network")
_MATRIX_PREFIXES = ("adj", "adjmatrix", "")
_FEATURE_PREFIXES = ("attr", "attrmatrix", "features")
_FEATURE_KEYS = (*names.FEATURES, "attrmatrix", "attributes")
# Keys of arrays that have no row for each node: names of other things, and counts.
_NOT_BY_NODE = re.compile(r"(class|attr)names|attrmatrix|idxto.*|metadata|num(nodes|classes)")


def has_one_graph(bundle: Bundle) -> bool:
    stored = matrices.find(bundle, _MATRIX_PREFIXES)
    return bool(bundle.find((*_EDGE_LISTS, *_MATRICES)) or stored)


def links_of_bundle(bundle: Bundle, options: ReadOptions, *, with_labels: bool) -> Links:
    with reading(bundle.name, "a graph"):
        if title := bundle.find(_EDGE_LISTS):
            edges = _edge_list(bundle, title, options)
        else:
            title, network = _matrix(bundle)
            edges = links_of_network(network, options, with_labels=False).edges
        titles = {"edges": title} | ({"weight": options.weight_col} if options.weight_col else {})
        label = label_key(bundle, options) if with_labels else None
        edges = replace(edges, extras=extras_of(bundle, _node_roles(bundle) if label else ()))
        return Links(edges=edges, titles=titles, labels=labels_of(bundle, label) if label else None)


def _edge_list(bundle: Bundle, key: str, options: ReadOptions) -> EdgeTable:
    """The arrays whose names begin with "edge", and the weights, are the other columns."""
    keys, name = list(bundle.arrays), f"{bundle.name}: {key}"
    by_columns = names.key(key) == "edgeindex"
    others = [other for other in keys if other != key and names.key(other).startswith("edge")]
    asked = {"--time-col": options.time_col, "--type-col": options.type_col}
    others += [keys[columns.named(bundle.name, keys, it, flag)] for flag, it in asked.items() if it]
    if options.weight_col:
        weight = keys[columns.named(bundle.name, keys, options.weight_col, "--weight-col")]
        others = list(dict.fromkeys([weight, *others]))
    if key in bundle.streams:
        ends = bundle.streams[key](by_columns=by_columns)
    else:
        ends = matrices.edge_list(name, bundle.arrays[key](), by_columns=by_columns)
    named = {f"({title})": partial(ends.read, at) for at, title in enumerate(ends.columns)}
    whole = Table.lazy(ends.name, ends.rows, {**named, **_columns(bundle, others)})

    def sample(at: int) -> list[object]:
        return (ends if at < 2 else whole).sample(at)

    def parts(wanted: Sequence[int]) -> Parts:
        return (ends if max(wanted) < 2 else whole).parts(wanted)

    return EdgeTable(
        table=replace(whole, parts=parts, sample=sample), weight=2 if options.weight_col else None
    )


def _columns(bundle: Bundle, keys: Iterable[str]) -> dict[str, Callable[[], Column]]:
    def column(key: str) -> Column:
        with reading(bundle.name, "a graph"):
            return matrices.label_column(f"{bundle.name}: {key}", bundle.arrays[key]())

    return {key: cache(partial(column, key)) for key in keys}


def _matrix(bundle: Bundle) -> tuple[str, Network]:
    if key := bundle.find(_MATRICES):
        matrix = bundle.arrays[key]()
        bundle.check_nodes(max(matrix.shape))
        return key, matrices.adjacency(f"{bundle.name}: {key}", matrix)
    if stored := matrices.find(bundle, _MATRIX_PREFIXES):
        bundle.check_nodes(size := max(stored.shape))
        if stored.is_compressed and min(stored.shape) != size:
            raise ValueError("its sparse matrix is not square")
        return stored.title, matrices.of_entries(bundle.name, *stored.entries(), np.arange(size))
    raise InputError(
        f"{bundle.name} holds no edges; it has {listed(bundle.arrays, 20) or 'nothing'}.",
        "store them under edges or edge_index, or as a sparse matrix under A or adj_*",
    )


def label_key(bundle: Bundle, options: ReadOptions) -> str | None:
    keys = list(bundle.arrays)
    if options.label_col is not None:
        return keys[columns.named(bundle.name, keys, options.label_col, "--label-col")]
    known = columns.matching(keys, names.LABELS)
    return keys[columns.only(bundle.name, keys, known, "label", "--label-col")] if known else None


def labels_of(bundle: Bundle, label: str) -> Labels:
    """The arrays that may have a value for each node are the other columns."""
    name = f"{bundle.name}: {label}"
    found = _columns(bundle, [label, *_node_keys(bundle)])
    table, features = Table.lazy(name, len(found[label]()), found), features_of(bundle, name)
    masks = read_splits(bundle, table.rows)
    nodes = NodeTable(
        table=table,
        id=None,
        label=0,
        class_names=_class_names(bundle) if names.key(label) in names.LABELS else (),
        splits=() if masks is None else (SplitRows(name, None, masks),),
        features=features,
        extras=extras_of(bundle, _node_roles(bundle)),
    )
    return Labels(nodes=nodes, titles={"label": label})


def extras_of(bundle: Bundle, used: Iterable[str | None]) -> Extras:
    """Return the arrays besides the edges, the splits, the counts and those that are `used`."""
    edge_key = bundle.find((*_EDGE_LISTS, *_MATRICES))
    adjacency = None if edge_key else matrices.find(bundle, _MATRIX_PREFIXES)
    split_keys = (bundle.find(forms) for forms in names.MASKS.values())
    counts = (bundle.find([key]) for key in ("numnodes", "numclasses", "isarray"))  # SciPy's flag
    known = {*used, edge_key, *(adjacency.keys.values() if adjacency else ()), *split_keys, *counts}
    return Extras(bundle.name, tuple(key for key in bundle.arrays if key not in known))


def feature_keys(bundle: Bundle) -> list[str | None]:
    """Return the names of the arrays that hold the feature matrix."""
    stored = matrices.find(bundle, _FEATURE_PREFIXES)
    return list(stored.keys.values()) if stored else [bundle.find(_FEATURE_KEYS)]


def _node_roles(bundle: Bundle) -> list[str | None]:
    return [*feature_keys(bundle), "class_names"]


def _node_keys(bundle: Bundle) -> list[str]:
    """Judged by their names, so that no array is loaded."""
    stored = (matrices.find(bundle, [prefix]) for prefix in (*_FEATURE_PREFIXES, ""))
    in_matrices = {key for matrix in stored if matrix for key in matrix.keys.values()}

    def is_by_node(key: str) -> bool:
        is_about_edges = key.startswith(("edge", "adj"))
        lists_nodes = key in names.PART_OF_MASK and ("idx" in key or "index" in key)
        return not (is_about_edges or lists_nodes or _NOT_BY_NODE.fullmatch(key))

    return [key for key in bundle.arrays if key not in in_matrices and is_by_node(names.key(key))]


def _class_names(bundle: Bundle) -> tuple[str, ...]:
    try:
        found = bundle.arrays["class_names"]()
    except (KeyError, InputError):  # absent, or pickled
        return ()
    return tuple(map(str, found)) if found.ndim == 1 else ()


def split_arrays(bundle: Bundle) -> dict[str, Array]:
    keys = {part: bundle.find(forms) for part, forms in names.MASKS.items()}
    return {part: bundle.arrays[key]() for part, key in keys.items() if key}


def read_splits(bundle: Bundle, nodes: int) -> Splits | None:
    return splits_of(bundle.name, split_arrays(bundle), nodes)


def ids_of(bundle: Bundle) -> Column | None:
    key = bundle.find(names.SIDE_IDS)
    return arrays.plain(bundle.arrays[key]().reshape(-1)) if key else None


def features_of(bundle: Bundle, name: str, *, alone: bool = False) -> StoredMatrix | None:
    """`alone` says that the file holds nothing else, so a nameless sparse matrix is the one."""
    prefixes = (*_FEATURE_PREFIXES, "") if alone else _FEATURE_PREFIXES
    if stored := matrices.find(bundle, prefixes):
        return SparseParts(name, stored)
    key = bundle.find(_FEATURE_KEYS)
    return NamedMatrix(name, bundle, key) if key else None
