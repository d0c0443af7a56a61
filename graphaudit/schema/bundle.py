"""A graph kept as named arrays, which is what .npz, .mat, PyG's Data and OGB's dicts are."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from graphaudit.errors import InputError, listed
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column, Matrix
from graphaudit.model import names, raw
from graphaudit.model.graph import Origin, Splits
from graphaudit.model.raw import RawEdges, RawGraph, RawNodes
from graphaudit.options import ReadOptions
from graphaudit.readers.files import reading
from graphaudit.schema import columns, splits

_EDGE_LISTS = ("edges", "edgeindex", "edgelist")
_MATRICES = ("a", "adj", "adjacency", "adjmatrix", "network")
_CSR = ("data", "indices", "indptr", "shape")


@dataclass(frozen=True)
class Bundle:
    name: str
    arrays: Mapping[str, Callable[[], Any]]  # each is read only if it is needed
    streams: Mapping[str, Callable[..., RawEdges]] = field(default_factory=dict)
    check_nodes: Callable[[int], None] = lambda nodes: None

    def find(self, spellings: Iterable[str]) -> str | None:
        keys = {names.key(title): title for title in self.arrays}
        return next((keys[spelling] for spelling in spellings if spelling in keys), None)

    def csr_parts(self, prefixes: Iterable[str]) -> list[str] | None:
        """The four arrays of a matrix stored as adj_data, adj_indices and so on."""
        for prefix in prefixes:
            found = [self.find([prefix + part]) for part in _CSR]
            if all(found):
                return list(map(str, found))
        return None


def read_bundle(bundle: Bundle, options: ReadOptions, *, with_labels: bool) -> RawGraph:
    with reading(bundle.name, "a graph"):
        title, edges = _edges(bundle, options)
        titles = {"edges": title} | ({"weight": options.weight_col} if options.weight_col else {})
        nodes = None
        if with_labels and (label := _label_key(bundle, options)):
            titles["label"], nodes = label, read_nodes(bundle, label)
    return RawGraph(
        edges=edges,
        nodes=nodes,
        origin=Origin(name="", columns=titles),
        splits=partial(read_splits, bundle) if bundle.find(names.MASKS["train"]) else None,
    )


def _edges(bundle: Bundle, options: ReadOptions) -> tuple[str, RawEdges]:
    keys, weighted = list(bundle.arrays), options.weight_col is not None
    if key := bundle.find(_EDGE_LISTS):
        by_columns = names.key(key) == "edgeindex"
        if key in bundle.streams and not weighted:
            return key, bundle.streams[key](by_columns=by_columns)
        weight = None
        if options.weight_col:
            at = columns.named(bundle.name, keys, options.weight_col, "--weight-col")
            weight = bundle.arrays[keys[at]]()
        name = f"{bundle.name}: {key}"
        return key, raw.edges_of_array(name, bundle.arrays[key](), weight, by_columns=by_columns)
    if key := bundle.find(_MATRICES):
        matrix = bundle.arrays[key]()
        bundle.check_nodes(max(matrix.shape))
        return key, raw.edges_of_matrix(f"{bundle.name}: {key}", matrix, weighted=weighted)
    if parts := bundle.csr_parts(("adj", "adjmatrix", "")):
        value, column, starts, shape = (bundle.arrays[part]() for part in parts)
        size = len(starts) - 1
        if shape.tolist() != [size, size] or not starts[-1] == len(column) == len(value):
            raise ValueError("its sparse matrix is not square, or its parts do not fit together")
        row = np.repeat(np.arange(size, dtype=np.int32), np.diff(starts))
        if "format" in bundle.arrays and bundle.arrays["format"]().item() in (b"csc", "csc"):
            row, column = column, row
        return parts[1], raw.edges_of_entries(bundle.name, row, column, value, size, weighted)
    if {"row", "col", "data", "shape"} <= set(keys):
        row, column, value, shape = (bundle.arrays[k]() for k in ("row", "col", "data", "shape"))
        bundle.check_nodes(int(shape.max()))
        size = int(shape.max())
        return "row, col", raw.edges_of_entries(bundle.name, row, column, value, size, weighted)
    raise InputError(
        f"{bundle.name} holds no edges; it has {listed(keys, 20) or 'nothing'}.",
        "store them under edges or edge_index, or as a sparse matrix under A or adj_*",
    )


def _label_key(bundle: Bundle, options: ReadOptions) -> str | None:
    keys = list(bundle.arrays)
    if options.label_col is not None:
        return keys[columns.named(bundle.name, keys, options.label_col, "--label-col")]
    known = columns.matching(keys, names.LABELS)
    return keys[columns.only(bundle.name, keys, known, "label", "--label-col")] if known else None


def read_nodes(bundle: Bundle, label: str) -> RawNodes:
    labels = bundle.arrays[label]()
    if hasattr(labels, "toarray"):
        labels = labels.toarray()
    name = f"{bundle.name}: {label}"
    is_class = names.key(label) in names.LABELS
    return raw.nodes_of(
        name,
        labels,
        splits=read_splits(bundle, raw.nodes_of(name, labels).rows),
        class_names=_class_names(bundle) if is_class else (),
        features=features_of(bundle),
    )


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
    return splits.from_arrays(bundle.name, split_arrays(bundle), nodes)


def ids_of(bundle: Bundle) -> Column | None:
    key = bundle.find(names.SIDE_IDS)
    return arrays.plain(bundle.arrays[key]().reshape(-1)) if key else None


def features_of(bundle: Bundle, *, alone: bool = False) -> Callable[[], Matrix] | None:
    """`alone` says that the file holds nothing else, so a nameless sparse matrix is the one."""
    if parts := bundle.csr_parts(["attr", "attrmatrix", "features", *[""] * alone]):
        return partial(_sparse, bundle, parts)
    key = bundle.find((*names.FEATURES, "attrmatrix", "attributes"))
    return bundle.arrays[key] if key else None


def _sparse(bundle: Bundle, parts: list[str]) -> Matrix:
    from scipy import sparse

    with reading(bundle.name, "a sparse matrix"):
        value, column, starts, shape = (bundle.arrays[part]() for part in parts)
        matrix = sparse.csr_array((value, column, starts), shape=tuple(shape))
        matrix.check_format(full_check=True)
    return matrix
