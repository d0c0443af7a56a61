"""A user's predictions, from the rows of their table to the graph's nodes."""

import numpy as np

from graphaudit.build.joining import Join
from graphaudit.build.labels import distinct
from graphaudit.errors import InputError, listed, quoted
from graphaudit.infer.predictions import PredictionRows
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model import booleans, missing_values, names
from graphaudit.model.graph import Graph
from graphaudit.model.id_equality import canonical_label
from graphaudit.model.ids import id_order
from graphaudit.model.targets import MultiLabel

_LARGEST_SCORE = 1e30  # stands in for infinity, such as the logarithm of a probability of 0
_MOST_CLASS_NUMBERS = 10  # with more distinct values, integers for two classes are taken as scores
_ROUNDING = 0.02  # how far rounded probabilities may add up from their total, as a share of it
_SAME_SCORE_CORRELATION = 0.5  # the probabilities of two classes would correlate negatively
_SAME_LOGIT_CORRELATION = 0.8  # higher, since the logits of two classes may share an offset


def predictions_by_node(rows: PredictionRows, graph: Graph) -> tuple[Array, str]:
    """A row of scores for each node, NaN where there is none; and how they were read."""
    nodes = _nodes(rows, graph)
    matrix, meaning = _scores(rows, graph, graph.labels[nodes])
    if np.isinf(matrix).any():
        matrix = matrix.clip(-_LARGEST_SCORE, _LARGEST_SCORE)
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


def _scores(rows: PredictionRows, graph: Graph, truth: Array) -> tuple[Array, str]:
    first, classes = rows.columns[0], graph.target.names
    if not arrays.is_numpy(first) and hasattr(first, "value_lengths"):
        matrix = arrays.lists_to_matrix(first)
    elif len(rows.columns) == 1 and graph.classes:
        return _of_one_column(rows, classes, truth)
    else:
        matrix = np.column_stack([_numbers(rows.name, column) for column in rows.columns])
    if matrix.shape[1] != max(len(classes), 1):
        raise InputError(
            f"{rows.name} has {matrix.shape[1]} scores for a node, and {graph.name} has "
            f"{len(classes)} classes.",
            "give one prediction for each node, or one score for each class",
        )
    if graph.classes:  # a row of zeros is what an array has where nothing was predicted
        matrix = np.where(matrix.any(axis=1, keepdims=True), matrix, np.nan)
    if classes:
        _check_class_scores(rows, matrix, is_multi_label=isinstance(graph.target, MultiLabel))
    return matrix, f"scores for {listed(classes, 12)}, in that order" if classes else "values"


def _check_class_scores(rows: PredictionRows, matrix: Array, *, is_multi_label: bool) -> None:
    """Refuse a matrix that has as many columns as there are classes only by accident."""
    matrix = matrix[np.isfinite(matrix).all(axis=1)]
    if not len(matrix) or _has_equal_totals(matrix):
        return
    is_whole, varies = (matrix == matrix.round()).all(axis=0), np.ptp(matrix, axis=0) > 0
    is_in_unit_range = matrix.min() >= 0 and matrix.max() <= 1
    may_be_classes = is_whole.all() or (is_whole & varies).any()
    if may_be_classes and not rows.named_as_scores and not (is_multi_label and is_in_unit_range):
        raise InputError(
            f"{rows.name} has columns of whole numbers, which may be ids or the classes that "
            "several runs predict, and not one score for each class.",
            "give one run's classes in a column named prediction; if they are scores, name each "
            "column score_ and its class",
        )
    may_be_two_runs = len(varies) == 2 and varies.all() and not is_multi_label
    limit = _SAME_SCORE_CORRELATION if is_in_unit_range else _SAME_LOGIT_CORRELATION
    if may_be_two_runs and np.corrcoef(matrix.T)[0, 1] > limit:
        raise InputError(
            f"The two columns of {rows.name} rise and fall together, so they look like two runs' "
            "scores for one class, and not one score for each class.",
            "give one of the columns, named score; for the logits of two classes, their difference",
        )


def _has_equal_totals(matrix: Array) -> bool:
    """Whether the rows are probabilities, percentages, votes or one-hot vectors."""
    totals = matrix.sum(axis=1)
    if matrix.min() < 0 or np.ptp(totals) > _ROUNDING * totals.max():
        return False
    # Runs that all predict one class for every node also have equal totals.
    return bool(abs(totals[0] - 1) <= _ROUNDING or np.ptp(matrix, axis=0).any())


def _numbers(name: str, column: Column) -> Array:
    if arrays.is_numpy(column):
        return column.astype(np.float64)
    values, codes = distinct(name, column)
    texts = [_plain(value) for value in values]
    if words := [text for text in texts if text and not names.is_number(text)]:
        raise InputError(f"{name} has {quoted(words[0])} among its scores.", "give numbers")
    return np.array([float(text.replace(",", ".") or "nan") for text in texts])[codes]


def _plain(value: object) -> str:
    text = canonical_label(value)
    return "" if text in missing_values.WORDS else text


def _answers(name: str, column: Column, classes: tuple[str, ...]) -> tuple[Array, list[object]]:
    """Classes by name, or by number from 0, as one-hot rows; and the values that are neither."""
    values, codes = distinct(name, column)
    exact = {text: at for at, text in enumerate(classes)}
    loose = {_plain(text) or text: at for text, at in exact.items()}
    if not any(map(names.is_number, classes)):
        loose |= {str(at): at for at in range(len(classes))}
    if classes == ("0", "1"):
        loose |= {word: int(value) for word, value in booleans.LITERALS.items()}
    found = [exact.get(str(value), loose.get(_plain(value))) for value in values]
    none, every = np.full(len(classes), np.nan), np.arange(len(classes))
    rows = np.array([none if at is None else every == at for at in found], float)[codes]
    return rows, [
        value for value, at in zip(values, found, strict=True) if at is None and _plain(value)
    ]


def _of_one_column(
    rows: PredictionRows, classes: tuple[str, ...], truth: Array
) -> tuple[Array, str]:
    column = rows.columns[0]
    one_hot, strays = _answers(rows.name, column, classes)
    values = {_plain(value) for value in distinct(rows.name, column)[0]} - {""}
    is_numeric = all(map(names.is_number, values))
    if rows.of_class is not None and values <= {"0", "1", *booleans.LITERALS}:  # such as is_fraud
        flags = _answers(rows.name, column, ("0", "1"))[0]
        meaning = f"whether the class is {quoted(classes[rows.of_class])}"
        return flags if rows.of_class == 1 else flags[:, ::-1], meaning
    if not strays and not (is_numeric and rows.of_class is not None):
        if is_numeric and not any(map(names.is_number, classes)):
            return one_hot, f"class numbers, counted from 0 in the order {listed(classes, 12)}"
        return one_hot, "classes"
    may_be_classes = (
        2 < len(values) <= _MOST_CLASS_NUMBERS
        and all(value.removeprefix("-").isdecimal() for value in values)
        and not rows.named_as_scores
    )
    if len(classes) != 2 or not is_numeric or may_be_classes:
        raise InputError(
            f"{rows.name} predicts {listed(strays, 3)}, and the classes are {listed(classes)}.",
            "write the classes as the labels do, or name each column of scores after its class",
        )
    return _of_two_classes(rows, classes, truth)


def _of_two_classes(
    rows: PredictionRows, classes: tuple[str, ...], truth: Array
) -> tuple[Array, str]:
    """One column of scores. Predicted classes beside it can show what it is a score of."""
    scores = _numbers(rows.name, rows.columns[0])
    of_class = 1 if rows.of_class is None else rows.of_class
    if rows.answers is not None:
        predicted = _answers(rows.name, rows.answers, classes)[0][:, 1]
        first, second = (scores[(predicted == index) & ~np.isnan(scores)] for index in (0, 1))
        if len(first) and len(second) and first.min() >= second.max():
            of_class = 0
        elif len(first) and len(second) and first.max() > second.min():
            for certain in (1, 100):  # a probability or a percentage
                if certain / 2 <= np.nanmin(scores) and np.nanmax(scores) <= certain:
                    if rows.answers_may_be_truth and (predicted == truth)[truth >= 0].all():
                        raise InputError(
                            f"The label column of {rows.name} equals the true labels, so the "
                            "scores beside it may not be a confidence in it.",
                            "remove that column, or name it prediction if it is your model's",
                        )
                    chance = np.where(predicted == 1, scores, certain - scores) / certain
                    chance[np.isnan(predicted)] = np.nan
                    meaning = "the confidence in each predicted class"
                    return np.column_stack([1 - chance, chance]), meaning
    matrix = np.outer(scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE), np.arange(2) == of_class)
    return matrix, f"scores for {quoted(classes[of_class])}"
