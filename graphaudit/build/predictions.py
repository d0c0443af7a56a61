"""Converting a user's predictions to a matrix with a row of scores for each node.

The functions that convert return the matrix together with a phrase that says how the values were
read, which the report shows to the user.
"""

import numpy as np
from msgspec import structs

from graphaudit.build.joining import Join
from graphaudit.build.labels import factorize
from graphaudit.errors import InputError, listed, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column
from graphaudit.model import booleans, missing_values, names
from graphaudit.model.graph import Graph
from graphaudit.model.ids import canonical_label, id_order
from graphaudit.model.side_tables import PredictionRows
from graphaudit.model.targets import MultiLabel

_LARGEST_SCORE = 1e30  # stands in for infinity, such as the logarithm of a probability of 0
_MOST_CLASS_NUMBERS = 10  # with more distinct values, integers for two classes are taken as scores
_ROUNDING = 0.02  # how far rounded probabilities may add up from their total, as a share of it
_SAME_SCORE_CORRELATION = 0.5  # the probabilities of two classes would correlate negatively
_SAME_LOGIT_CORRELATION = 0.8  # higher, since the logits of two classes may share an offset


def predictions_by_node(rows: PredictionRows, graph: Graph) -> tuple[Array, str]:
    """Return each node's scores, with NaN if it has none, and a sentence on how they were read."""
    row_nodes = _row_nodes(rows, graph)
    scores, meaning = _to_scores(rows, graph, graph.labels[row_nodes])
    if np.isinf(scores).any():
        scores = scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE)
    by_node = np.full((graph.nodes, scores.shape[1]), np.nan)
    by_node[row_nodes] = scores
    if not np.array_equal(by_node[row_nodes], scores, equal_nan=True):
        raise InputError(f"{rows.name} gives a node two predictions.", "keep one row for each node")
    columns = f" ({listed(rows.column_names, 4)})" if rows.column_names else ""
    return by_node, f"The predictions{columns} are read as {meaning}."


def _row_nodes(rows: PredictionRows, graph: Graph) -> Array:
    """Return the node of each row. Without ids, a benchmark's rows are in the order of its ids."""
    if rows.ids is not None:
        return structs.replace(Join.to_graph(graph), exact_ids=False).nodes(rows.name, rows.ids)
    order = id_order(graph.ids) if graph.origin.benchmark else graph.listing
    if order is None or len(order) != len(rows.columns[0]):
        raise InputError(
            f"{rows.name} has {len(rows.columns[0]):,} rows and no ids, and {graph.name} has "
            f"{graph.nodes:,} nodes{', not all listed with the labels' if order is None else ''}.",
            "add a column named id",
        )
    return order


def _to_scores(rows: PredictionRows, graph: Graph, row_labels: Array) -> tuple[Array, str]:
    """Convert the columns to a score for each class, or to the values of a regression target."""
    first, classes = rows.columns[0], graph.target.names
    if not arrays.is_numpy(first) and hasattr(first, "value_lengths"):
        scores = arrays.lists_to_matrix(first)
    elif len(rows.columns) == 1 and graph.classes:
        return _from_one_column(rows, classes, row_labels)
    else:
        scores = np.column_stack([_to_numbers(rows.name, column) for column in rows.columns])
    if scores.shape[1] != graph.target.width:
        raise InputError(
            f"{rows.name} has {scores.shape[1]} scores for a node, and {graph.name} has "
            f"{len(classes)} classes.",
            "give one prediction for each node, or one score for each class",
        )
    if not classes:
        return scores, "values"
    if graph.classes:  # a row of zeros is what an array has where nothing was predicted
        scores = np.where(scores.any(axis=1, keepdims=True), scores, np.nan)
    _check_class_scores(rows, scores, is_multi_label=isinstance(graph.target, MultiLabel))
    return scores, f"scores for {listed(classes, 12)}, in that order"


def _check_class_scores(rows: PredictionRows, scores: Array, *, is_multi_label: bool) -> None:
    """Refuse a matrix that has as many columns as there are classes only by accident."""
    scores = scores[np.isfinite(scores).all(axis=1)]
    if not len(scores) or _has_equal_totals(scores):
        return
    is_whole, varies = (scores == scores.round()).all(axis=0), np.ptp(scores, axis=0) > 0
    is_in_unit_range = scores.min() >= 0 and scores.max() <= 1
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
    if may_be_two_runs and np.corrcoef(scores.T)[0, 1] > limit:
        raise InputError(
            f"The two columns of {rows.name} rise and fall together, so they look like two runs' "
            "scores for one class, and not one score for each class.",
            "give one of the columns, named score; for the logits of two classes, their difference",
        )


def _has_equal_totals(scores: Array) -> bool:
    """Return whether the rows are probabilities, percentages, votes or one-hot vectors."""
    totals = scores.sum(axis=1)
    if scores.min() < 0 or np.ptp(totals) > _ROUNDING * totals.max():
        return False
    # Runs that all predict one class for every node also have equal totals.
    return bool(abs(totals[0] - 1) <= _ROUNDING or np.ptp(scores, axis=0).any())


def _from_one_column(
    rows: PredictionRows, classes: tuple[str, ...], row_labels: Array
) -> tuple[Array, str]:
    """Convert a column of flags, of predicted classes, or of scores for one of two classes."""
    column = rows.columns[0]
    values = {_normalised(value) for value in factorize(rows.name, column)[0]} - {""}
    if rows.named_class is not None and values <= {"0", "1", *booleans.LITERALS}:  # as in is_fraud
        flags = _one_hot(rows.name, column, ("0", "1"))[0]
        meaning = f"whether the class is {quoted(classes[rows.named_class])}"
        return flags if rows.named_class == 1 else flags[:, ::-1], meaning
    is_numeric = all(map(names.is_number, values))
    one_hot, unknown = _one_hot(rows.name, column, classes)
    if not unknown and not (is_numeric and rows.named_class is not None):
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
            f"{rows.name} predicts {listed(unknown, 3)}, and the classes are {listed(classes)}.",
            "write the classes as the labels do, or name each column of scores after its class",
        )
    return _from_binary_scores(rows, classes, row_labels)


def _from_binary_scores(
    rows: PredictionRows, classes: tuple[str, ...], row_labels: Array
) -> tuple[Array, str]:
    """Convert one column of scores. Predicted classes beside it can show what it is a score of."""
    scores = _to_numbers(rows.name, rows.columns[0])
    scored_class = 1 if rows.named_class is None else rows.named_class
    if rows.predicted_classes is not None:
        predicted = _one_hot(rows.name, rows.predicted_classes, classes)[0][:, 1]
        first, second = (scores[(predicted == index) & ~np.isnan(scores)] for index in (0, 1))
        has_both = len(first) and len(second)
        if has_both and first.min() >= second.max():
            scored_class = 0
        elif has_both and first.max() > second.min() and (scale := _confidence_scale(scores)):
            if rows.classes_may_be_labels and (predicted == row_labels)[row_labels >= 0].all():
                raise InputError(
                    f"The label column of {rows.name} equals the true labels, so the scores "
                    "beside it may not be a confidence in it.",
                    "remove that column, or name it prediction if it is your model's",
                )
            probability = np.where(predicted == 1, scores, scale - scores) / scale
            probability[np.isnan(predicted)] = np.nan
            meaning = "the confidence in each predicted class"
            return np.column_stack([1 - probability, probability]), meaning
    matrix = np.outer(scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE), np.arange(2) == scored_class)
    return matrix, f"scores for {quoted(classes[scored_class])}"


def _confidence_scale(scores: Array) -> int | None:
    """Return 1 or 100 if the scores lie in the upper half of that range, as confidences do."""
    lowest, highest = np.nanmin(scores), np.nanmax(scores)
    return next((scale for scale in (1, 100) if scale / 2 <= lowest and highest <= scale), None)


def _one_hot(name: str, column: Column, classes: tuple[str, ...]) -> tuple[Array, list[object]]:
    """Encode classes that are given by name or by number from 0, and list any other values.

    The row of a missing or unknown value is NaN.
    """
    values, codes = factorize(name, column)
    exact = {text: index for index, text in enumerate(classes)}
    loose = {_normalised(text) or text: index for text, index in exact.items()}
    if not any(map(names.is_number, classes)):
        loose |= {str(index): index for index in range(len(classes))}
    if classes == ("0", "1"):
        loose |= {word: int(value) for word, value in booleans.LITERALS.items()}
    encoded, unknown = np.full((len(values), len(classes)), np.nan), []
    for row, value in zip(encoded, values, strict=True):
        if (index := exact.get(str(value), loose.get(_normalised(value)))) is not None:
            row[:] = np.arange(len(classes)) == index
        elif _normalised(value):
            unknown.append(value)
    return encoded[codes], unknown


def _to_numbers(name: str, column: Column) -> Array:
    if arrays.is_numpy(column):
        return column.astype(np.float64)
    values, codes = factorize(name, column)
    texts = [_normalised(value) for value in values]
    if words := [text for text in texts if text and not names.is_number(text)]:
        raise InputError(f"{name} has {quoted(words[0])} among its scores.", "give numbers")
    return np.array([float(text.replace(",", ".") or "nan") for text in texts])[codes]


def _normalised(value: object) -> str:
    """Return a cell as it is compared with the classes, or "" if it is missing."""
    text = canonical_label(value)
    return "" if text in missing_values.WORDS else text
