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


def predictions_by_node(rows: PredictionRows, graph: Graph) -> tuple[Array, str]:
    """A row of scores for each node, NaN where there is none; and how they were read."""
    nodes, (matrix, meaning) = _nodes(rows, graph), _scores(rows, graph)
    if np.isinf(matrix).any():
        matrix = np.clip(matrix, -1e30, 1e30)  # the logarithm of a probability of 0
    found = np.full((graph.nodes, matrix.shape[1]), np.nan)
    found[nodes] = matrix
    if not np.array_equal(found[nodes], matrix, equal_nan=True):
        raise InputError(f"{rows.name} gives a node two predictions.", "keep one row for each node")
    columns = f" ({listed(rows.titles, 4)})" if rows.titles else ""
    return found, f"The predictions{columns} are read as {meaning}."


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


def _scores(rows: PredictionRows, graph: Graph) -> tuple[Array, str]:
    first, classes = rows.columns[0], graph.label_sets.names if graph.label_sets else graph.classes
    if not arrays.is_numpy(first) and hasattr(first, "value_lengths"):
        matrix = arrays.lists_to_matrix(first)
    elif len(rows.columns) == 1 and graph.classes:
        return _of_one_column(rows, classes)
    else:
        matrix = np.column_stack([_numbers(rows.name, column) for column in rows.columns])
    if matrix.shape[1] != max(len(classes), 1):
        raise InputError(
            f"{rows.name} has {matrix.shape[1]} scores for a node, and {graph.name} has "
            f"{len(classes)} classes.",
            "give one prediction for each node, or one score for each class",
        )
    return matrix, f"scores for {listed(classes, 12)}, in that order" if classes else "values"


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


def _answers(name: str, column: Column, classes: tuple[str, ...]) -> tuple[Array, list[object]]:
    """Classes by name, or by number from 0, as one-hot rows; and the values that are neither."""
    values, codes = distinct(name, column)
    exact = {text: at for at, text in enumerate(classes)}
    loose = {_plain(text) or text: at for text, at in exact.items()}
    if not any(map(names.is_number, classes)):
        loose |= {str(at): at for at in range(len(classes))}
    if classes == ("0", "1"):
        loose |= {"false": 0, "true": 1}
    found = [exact.get(str(value), loose.get(_plain(value))) for value in values]
    none, every = np.full(len(classes), np.nan), np.arange(len(classes))
    rows = np.array([none if at is None else every == at for at in found], float)[codes]
    return rows, [
        value for value, at in zip(values, found, strict=True) if at is None and _plain(value)
    ]


def _of_one_column(rows: PredictionRows, classes: tuple[str, ...]) -> tuple[Array, str]:
    found, strays = _answers(rows.name, rows.columns[0], classes)
    if not strays:
        return found, "classes"
    if len(classes) != 2 or not all(names.is_number(_plain(value)) for value in strays):
        raise InputError(
            f"{rows.name} predicts {listed(strays, 3)}, and the classes are {listed(classes)}.",
            "write the classes as the labels do, or give a column of scores for each class",
        )
    scores, of_class = _numbers(rows.name, rows.columns[0]), rows.of_class
    if rows.answers is not None:
        said = _answers(rows.name, rows.answers, classes)[0][:, 1]
        first, second = (scores[(said == at) & ~np.isnan(scores)] for at in (0, 1))
        if len(first) and len(second) and first.min() >= second.max():
            of_class = 0
        elif len(first) and len(second) and first.max() > second.min() >= 0.5 <= first.min():
            sure = np.where(said == 1, scores, 1 - scores)
            return np.column_stack([1 - sure, sure]), "the confidence in each predicted class"
    return np.outer(scores, np.arange(2) == of_class), f"scores for {quoted(classes[of_class])}"
