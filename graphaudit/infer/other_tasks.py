"""Signs that data poses a graph-level or a link-level task, which graphaudit does not audit.

Such data is refused, unless it has a file of node labels, or the user or a card has chosen some.
Then those are audited, and the report begins with a caveat. Each `check_` function raises that
error or returns those caveats.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from graphaudit.errors import InputError, listed, quoted
from graphaudit.infer.columns import mostly_names_parts
from graphaudit.model import names
from graphaudit.model.dataset import View
from graphaudit.model.graph import Caveat
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import NamedArrays
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats import objects
from graphaudit.readers.inputs import Input

# The files of TUDataset and Network Repository, and those of OGB's graph property prediction.
_GRAPH_LABEL_FILE = re.compile(
    r"(_graph_(labels|attributes)\.txt|\.graph_(labels|attrs)|(^|/)graph-label\.\w+)(\.gz)?$"
)
_NODE_LABEL_FILE = re.compile(r"(_node_labels\.txt|\.node_labels)(\.gz)?$")
_EDGE_SPLIT_FILE = re.compile(
    r"(edge|link)s?[_-]?(splits?|masks?|train|val|valid|test)(\b|_)"
    r"|(\b|_)(split|train|val|valid|test)[_-](pos_|neg_)?(edge|link)s?(\b|_)"
)
# What PyG's RandomLinkSplit and train_test_split_edges add to a graph.
_LINK_KEYS = ("edgelabelindex", "posedgelabelindex", "negedgelabelindex", "testposedgeindex")


def check_files(inputs: Mapping[str, Input], *, has_card_file: bool) -> tuple[Caveat, ...]:
    """Look for a file of graph labels beside the edges, before the files have their roles."""
    if "edges" not in inputs:
        return ()
    edges, labels = inputs["edges"].source, inputs["labels"].source if "labels" in inputs else None
    file = next((name for name in _files_beside(edges) if _GRAPH_LABEL_FILE.search(name)), None)
    if file is None:
        return ()
    has_chosen_labels = labels is not None and not (
        isinstance(labels, File) and _GRAPH_LABEL_FILE.search(labels.name)
    )
    has_node_label_file = labels is None and any(map(_NODE_LABEL_FILE.search, _files_beside(edges)))
    if not (has_chosen_labels or has_node_label_file or has_card_file):
        raise _graph_task_error(edges.name, quoted(file), "--labels FILE")
    return (_graph_caveat(quoted(file)),)


def _files_beside(edges: Any) -> Iterable[str]:
    """Return the names in a folder, or the graph-level files beside TUDataset's edge file."""
    if isinstance(edges, Folder):
        return edges.files
    if isinstance(edges, File) and edges.path and edges.name.endswith("_A.txt"):
        stem = str(edges.path).removesuffix("_A.txt")
        siblings = (Path(f"{stem}_graph_{ending}.txt") for ending in ("labels", "attributes"))
        return [path.name for path in siblings if path.is_file()]
    return ()


def check_unused_files(paths: Iterable[str]) -> tuple[Caveat, ...]:
    """Look for edge splits among the files of a folder that are not read."""
    files = [path for path in paths if _EDGE_SPLIT_FILE.search(path.lower())]
    return (_edge_caveat(listed(files, 3)),) if files else ()


def check_content(
    inputs: Mapping[str, Input], options: ReadOptions, *, has_card_file: bool
) -> tuple[Caveat, ...]:
    """Look for graph labels or link splits in a PyG object, or among named arrays."""
    edges = inputs.get("edges")
    if edges is None or not edges.may_hold_arrays:
        return ()
    name, content, has_labels = edges.name, edges.content, "labels" in inputs
    caveats = []
    has_chosen_labels = has_labels or has_card_file or options.label_col is not None
    if key := next((key for key in _array_keys(content) if names.key(key) in _LINK_KEYS), None):
        if not has_chosen_labels or isinstance(content, tuple | list):
            raise InputError(
                f"{name} has a link-prediction split ({quoted(key)}), and graphaudit audits "
                "node classification only.",
                "give the graph from before its edges were split; or, for one part of the split, "
                "name its node labels with --label-col",
            ).about(name)
        caveats.append(_edge_caveat(quoted(key)))
    with reading(name, "a graph"):
        key = _graph_label_key(name, content)
    if key is not None:
        would_read_graph_labels = not has_labels and names.key(
            options.label_col or key
        ) == names.key(key)
        if would_read_graph_labels and not has_card_file:
            raise _graph_task_error(name, quoted(key), "--label-col or --labels")
        caveats.append(_graph_caveat(quoted(key)))
    return tuple(caveats)


def _is_pyg_graph(content: Any) -> bool:
    return objects.is_from(content, "torch_geometric", "Data", "HeteroData")


def _array_keys(content: Any) -> Iterator[str]:
    """Yield the names of the arrays in a file of arrays, a dict or a PyG object."""
    if isinstance(content, NamedArrays):
        yield from content.arrays
    elif _is_pyg_graph(content):
        yield from sorted(key for store in content.stores for key in store)
    elif isinstance(content, dict) and "edge_index" in content:
        yield from map(str, content)
    elif isinstance(content, tuple | list) and content and _is_pyg_graph(content[0]):
        yield from _array_keys(content[0])


def _graph_label_key(name: str, content: Any) -> str | None:
    """Return the array that has a label for each graph of a batch, or one for a single graph."""
    if objects.is_from(content, "torch_geometric", "HeteroData"):
        return "y" if "y" in content.stores[0] else None  # the first store is the graph's own
    arrays = objects.as_bundle(name, content) if "edge_index" in _array_keys(content) else None
    if arrays is None:
        return None
    if (key := arrays.find(names.LABELS)) is None:
        return None
    try:
        shape = np.shape(arrays.arrays[key]())
    except InputError:  # it is refused later, if it is used at all
        return None
    rows = shape[0] if shape else 1
    if "batch" in arrays.arrays and "ptr" in arrays.arrays:
        starts = arrays.arrays["ptr"]()
        graphs, nodes = len(starts) - 1, starts[-1]
        return key if rows != nodes and graphs > 0 and rows % graphs == 0 else None
    if "batch" in arrays.arrays:
        graph_of_node = arrays.arrays["batch"]()
        return key if len(graph_of_node) != rows == len(np.unique(graph_of_node)) else None
    if rows != 1:
        return None
    # One row may also be a vector of node labels, as MATLAB stores it.
    nodes = np.max(arrays.arrays["edge_index"](), initial=0) + 1
    return key if math.prod(shape) < nodes else None


def check_view(view: View) -> tuple[Caveat, ...]:
    """Look for split columns in the tables of the relations that are used."""
    tables = [step.table for route in view.routes.values() for step in route.steps]
    # Where a foreign key of the node table gives the edges, that table's split is one of nodes.
    if not view.nodes.target_columns:
        tables = [table for table in tables if table.name != view.nodes.name]
    locations = [
        f"column {quoted(table.columns[position])} of {table.name}"
        for table in {table.name: table for table in tables}.values()
        for position in _split_columns(table)[:1]
    ]
    return (_edge_caveat(" and ".join(locations)),) if locations else ()


def _split_columns(table: Table) -> list[int]:
    """Return a column of words such as train and test, or the masks of two parts."""
    keys = [re.sub("edges?|links?", "", names.key(name)) for name in table.columns]
    masks = [position for position, key in enumerate(keys) if key in names.PART_OF_MASK]
    if len(masks) > 1 or any(keys[position].endswith("mask") for position in masks):
        return masks
    columns = []
    for position, key in enumerate(keys):
        if key in (*names.SPLIT, *names.MAYBE_SPLIT):
            with suppress(InputError):  # an array of another length is no column of the edges
                if key in names.SPLIT or mostly_names_parts(table.sample(position)):
                    columns.append(position)
    return columns


def _graph_task_error(name: str, labels: str, option: str) -> InputError:
    return InputError(
        f"{name} has graph labels ({labels}), so it poses graph classification or regression, "
        "and graphaudit audits node classification only.",
        f"to audit labels of its nodes instead, name them with {option}",
    )


def _graph_caveat(labels: str) -> Caveat:
    return Caveat(
        f"The graph labels ({labels}) were not audited. This report treats the data as one graph, "
        "and covers its node labels only."
    )


def _edge_caveat(location: str) -> Caveat:
    return Caveat(
        f"The edge splits ({location}) were not audited. This report covers node classification "
        "only, and says nothing about link prediction."
    )
