"""A user's predictions, from the rows of their table to the graph's nodes."""

import numpy as np

from graphaudit.clean.joining import Join
from graphaudit.clean.label_columns import distinct
from graphaudit.errors import InputError, listed, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model import names
from graphaudit.model.graph import Graph
from graphaudit.model.id_order import id_order
from graphaudit.schema.predictions import PredictionRows


def predictions_by_node(rows: PredictionRows, graph: Graph) -> Array:
    """A row of scores for each node, with a column for each class; NaN where there is none."""
    nodes, matrix = _nodes(rows, graph), _scores(rows, graph)
    if np.isinf(matrix).any():
        matrix = np.clip(matrix, -1e30, 1e30)  # the logarithm of a probability of 0
    found = np.full((graph.nodes, matrix.shape[1]), np.nan)
    found[nodes] = matrix
    if not np.array_equal(found[nodes], matrix, equal_nan=True):
        raise InputError(f"{rows.name} gives a node two predictions.", "keep one row for each node")
    return found


def _nodes(rows: PredictionRows, graph: Graph) -> Array:
    order = id_order(graph.ids) if graph.origin.benchmark else graph.listing
    if rows.ids is not None:
        join = Join(labels_name=graph.name, ids=graph.ids, label_nodes=np.empty(0), exact_ids=False)
        return join.nodes(rows.name, rows.ids)
    if order is None or len(order) != len(rows.columns[0]):
        raise InputError(
            f"{rows.name} has {len(rows.columns[0]):,} rows and no ids, and {graph.name} has "
            f"{graph.nodes:,} nodes{', not all listed with the labels' if order is None else ''}.",
            "add a column named id",
        )
    return order


def _scores(rows: PredictionRows, graph: Graph) -> Array:
    first, classes = rows.columns[0], graph.classes
    if not arrays.is_numpy(first) and hasattr(first, "value_lengths"):
        matrix = arrays.lists_to_matrix(first)
    elif len(rows.columns) == 1 and classes:
        return _of_one_column(rows.name, first, classes)
    else:
        matrix = np.column_stack([_numbers(rows.name, column) for column in rows.columns])
    if matrix.shape[1] != max(len(classes), 1):
        raise InputError(
            f"{rows.name} has {matrix.shape[1]} scores for a node, and {graph.name} has "
            f"{len(classes)} classes.",
            "give one prediction for each node, or one score for each class",
        )
    return matrix


def _numbers(name: str, column: Column) -> Array:
    if arrays.is_numpy(column):
        return column.astype(np.float64)
    values, codes = distinct(name, column)
    texts = [_plain(value) for value in values]
    if words := [text for text in texts if text and not names.is_number(text)]:
        raise InputError(f"{name} has {quoted(words[0])} among its scores.", "give numbers")
    return np.array([float(text.replace(",", ".") or "nan") for text in texts])[codes]


def _plain(value: object) -> str:
    text = str(value).strip().casefold()
    return "" if text in names.NOT_A_NUMBER else text.removesuffix(".0")


def _of_one_column(name: str, column: Column, classes: tuple[str, ...]) -> Array:
    """Classes by name or by number from 0, or with two classes the second one's score."""
    values, codes = distinct(name, column)
    exact = {text: at for at, text in enumerate(classes)}
    loose = {_plain(text) or text: at for text, at in exact.items()}
    if not any(map(names.is_number, classes)):
        loose |= {str(at): at for at in range(len(classes))}
    found = [exact.get(str(value), loose.get(_plain(value))) for value in values]
    strays = [v for v, at in zip(values, found, strict=True) if at is None and _plain(v)]
    if not strays:
        none = np.full(len(classes), np.nan)
        return np.array([none if at is None else np.arange(len(classes)) == at for at in found])[
            codes
        ]
    if len(classes) == 2 and all(names.is_number(_plain(value)) for value in strays):
        return np.column_stack([np.zeros(len(column)), _numbers(name, column)])
    raise InputError(
        f"{name} predicts {listed(strays, 3)}, and the classes are {listed(classes)}.",
        "write the classes as the labels do, or give a column of scores for each class",
    )
