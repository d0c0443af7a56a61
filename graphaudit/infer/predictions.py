"""Inferring which columns of a user's predictions hold the ids, and which the predictions.

Column names and a sample decide here. `build.predictions` then converts the values to scores.
"""

import re
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from msgspec import structs

from graphaudit.errors import InputError, listed
from graphaudit.infer import columns, named_arrays
from graphaudit.infer.headers import open_side_table
from graphaudit.infer.profiles import TableProfile
from graphaudit.infer.side_tables import LabelTable, find_id_column
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Column
from graphaudit.model import names
from graphaudit.model.dataset import NodeTable
from graphaudit.model.graph import Graph
from graphaudit.model.side_tables import PredictionRows
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import NamedArrays
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats import objects
from graphaudit.readers.formats.detection import load_content
from graphaudit.readers.inputs import input_name

# Column names, normalised as by `names.key`.
_SCORE_NAMES = (
    *("probability", "probabilities", "proba", "probas", "prob", "probs", "yprob", "confidence"),
    *("score", "scores", "yscore", "logit", "logits"),
)
_PREDICTION_NAMES = (
    *("prediction", "predictions", "predicted", "pred", "ypred", "predictedlabel", "yhat"),
)
# Words that stand before or after a class in a column's name, as in p_fraud or fraud_score.
_SCORE_AFFIXES = ("p", *_SCORE_NAMES, "pred")
_CLASS_AFFIXES = (*_SCORE_AFFIXES, "", "class", "label", "is")
_NEGATIONS = frozenset({"no", "non", "not"})
_SHORTEST_STEM = 4  # shorter words, such as "p" or "is", begin class names by accident


def infer_predictions(given: Any, graph: Graph) -> PredictionRows:
    """Return the ids and the prediction columns of a file, a folder or an object."""
    name = input_name(given, "predictions")
    with reading(name, "predictions"):
        content = load_content(given)
        if isinstance(content, File | Folder):
            return _from_table(_open_table(content, graph), graph)
        if isinstance(content, NamedArrays):
            return _from_named_arrays(content)
        if (table := objects.indexed_table(name, content)) is not None:
            return _from_table(TableProfile(table), graph)
        if isinstance(content, dict):
            return _from_array(name, list(content.values()), arrays.to_column(list(content)))
        return _from_array(name, content, None)


def _open_table(file_or_folder: File | Folder, graph: Graph) -> TableProfile:
    """Open a table, whose header may be a name such as prediction, or pandas' 0,1,2,..."""
    table = open_side_table(file_or_folder, ReadOptions())
    if table.has_header:
        return table
    first_row = table.first_row
    words = {names.key(cell) for cell in first_row if cell not in graph.classes}
    is_named = not words.isdisjoint((*_PREDICTION_NAMES, *_SCORE_NAMES))
    is_numbered = first_row == list(map(str, range(len(table.columns))))
    if is_named or (is_numbered and len(table.table.read(0)) == graph.nodes + 1):
        return open_side_table(file_or_folder, ReadOptions(), "both")
    return table


def _from_named_arrays(named: NamedArrays) -> PredictionRows:
    others = [key for key in named.arrays if key != named.find(names.SIDE_IDS)]
    key = others[0] if len(others) == 1 else named.find((*_SCORE_NAMES, *_PREDICTION_NAMES))
    if key is None:
        raise _not_evident(named.name, others)
    return _from_array(named.name, named.arrays[key](), named_arrays.find_ids(named))


def _from_array(name: str, values: Any, ids: Column | None) -> PredictionRows:
    matrix = np.asarray(objects.as_array(values))
    if matrix.ndim not in (1, 2) or (ids is not None and len(ids) != len(matrix)):
        raise ValueError(f"its shape is {matrix.shape}")
    if not matrix.size:
        raise _no_rows(name)
    matrix_columns = [arrays.plain(column) for column in matrix.reshape(len(matrix), -1).T]
    return PredictionRows(name=name, ids=ids, columns=matrix_columns)


def _from_table(table: TableProfile, graph: Graph) -> PredictionRows:
    stored = table.table
    if not table.columns or not table[0].values:
        raise _no_rows(table.name)
    classes = graph.target.names
    chosen = _named_columns(table, classes)
    id_column = _id_column(table, chosen, graph)
    others = [
        column
        for column, name in enumerate(table.columns)
        if column != id_column and not names.is_index(name)
    ]
    if not chosen:
        chosen = others = _unnamed_columns(table, others, graph)
    if _splits_a_numbered_series(table, chosen, others):
        raise _not_evident(table.name, table.columns)

    beside = None
    if len(chosen) == 1 and names.key(table[chosen[0]].header) in _SCORE_NAMES:
        beside = _predicted_class_column(table)
    may_be_labels = beside is not None and names.key(table.columns[beside]) == "label"
    if beside is not None and len(classes) != 2 and not may_be_labels:
        chosen = [beside]  # one score cannot rank several classes
    name = table[chosen[0]].header
    rows = PredictionRows(
        name=table.name,
        ids=None if id_column is None else stored.read(id_column),
        columns=[stored.read(column) for column in chosen],
        column_names=[stored.column_name(column) for column in chosen],
        named_as_scores=_names_a_score(name, classes),
    )
    if len(chosen) > 1 or len(classes) != 2:
        return rows
    named_class = _class_named_by(name, classes, is_score=table[chosen[0]].has_fractions)
    return structs.replace(
        rows,
        named_as_scores=rows.named_as_scores or named_class is not None,
        named_class=named_class,
        predicted_classes=None if beside is None else stored.read(beside),
        classes_may_be_labels=may_be_labels,
    )


def _id_column(table: TableProfile, taken: Sequence[int], graph: Graph) -> int | None:
    """Return the id column, which is not one of those that are `taken` as predictions."""
    width = len(table.columns)
    if width == 1:
        return None
    candidates = [
        column for column in range(width) if column not in taken and not table[column].has_fractions
    ]
    may_lack_ids = width == len(graph.target.names) > 2  # it may be one score for each class
    ids = graph.ids if graph.listing is None else arrays.take(graph.ids, graph.listing)
    nodes = NodeTable(table=Table.of(graph.name, {"id": ids}), id=0, label=0)
    labels = LabelTable(nodes, graph.origin.columns, ReadOptions())
    return find_id_column(table, candidates, [] if may_lack_ids else candidates[:1], labels)


def _named_columns(table: TableProfile, classes: Sequence[str]) -> list[int]:
    """Return the columns whose names mark them as predictions, in the order of the classes."""
    if not table.has_header:
        return []
    complete: list[tuple[str, list[int]]] = []  # an affix, and its column for every class
    scores_of_a_class = []
    for words, affix in product(_class_spellings(classes), _CLASS_AFFIXES):
        matches = [table.matching([affix + word, word + affix]) for word in words]
        unique = [match[0] for match in matches if len(match) == 1]
        if matches and len(set(unique)) == len(matches):
            complete.append((affix, unique))
        scores_of_a_class += [column for column in unique if table[column].has_fractions]
    # Whole numbers under names such as spam or is_spam may be the true labels, so they come last.
    for _, chosen in complete:
        if any(table[column].has_fractions for column in chosen):
            return chosen
    for affix, chosen in complete:
        if affix in _SCORE_AFFIXES:
            return chosen
    if len(classes) == 2 and scores_of_a_class and table.columns[scores_of_a_class[0]] != "0":
        return scores_of_a_class[:1]
    for spellings in (_PREDICTION_NAMES,) if complete else (_SCORE_NAMES, _PREDICTION_NAMES):
        if named := table.matching(spellings):
            return [
                columns.only(
                    table.name,
                    table.columns,
                    named,
                    "prediction",
                    "one such header, and rename the others",
                )
            ]
    return complete[0][1] if complete else []


def _unnamed_columns(table: TableProfile, others: list[int], graph: Graph) -> list[int]:
    """Accept the columns besides the ids if there is one, or a headerless one for each class."""
    if len(others) == 2:  # perhaps the true labels, and the predictions beside them
        label_name = graph.origin.columns.get("label", "")
        others = [column for column in others if table.columns[column] != label_name]
    is_matrix = not table.has_header and len(others) == len(graph.target.names)
    has_only_ids = len(table.columns) == 1 and names.key(table.columns[0]) in names.SIDE_IDS
    if has_only_ids or not (len(others) == 1 or is_matrix):
        raise _not_evident(table.name, table.columns)
    return others


def _predicted_class_column(table: TableProfile) -> int | None:
    """Return a column of predicted classes. One named label comes last, as it may be the truth."""
    by_preference = table.matching(_PREDICTION_NAMES)
    by_preference += table.matching(["label"])
    return by_preference[0] if by_preference else None


def _class_spellings(classes: Sequence[str]) -> list[list[str]]:
    """Return the ways to refer to the classes: by name and, if they are words, by number."""
    by_name, by_number = list(map(names.key, classes)), list(map(str, range(len(classes))))
    return [by_name] if any(map(names.is_number, classes)) else [by_name, by_number]


def _class_named_by(name: str, classes: Sequence[str], *, is_score: bool) -> int | None:
    """Return which of two classes a name such as p_fraud, prob_1 or fraud_risk refers to.

    Above whole numbers, pred_0 may be the classes that run 0 predicts, so it names no class.
    """
    key = names.key(name)
    if key in ("", "0"):  # pandas calls a nameless column 0
        return None
    for words, affix in product(_class_spellings(classes), _CLASS_AFFIXES):
        may_number_runs = not is_score and affix not in ("p", "is", *_SCORE_NAMES)
        for index, word in enumerate(words):
            if key in (affix + word, word + affix) and not (may_number_runs and word.isdecimal()):
                return index
    parts = set(re.split(r"[\W_]+", name.casefold()))
    mentioned = [
        index
        for index, class_name in enumerate(classes)
        if any(_has_same_stem(class_name.casefold(), part) for part in parts)
        and not names.is_number(class_name)
    ]
    if len(mentioned) != 1:
        return None
    is_negated = bool(parts & _NEGATIONS - {classes[mentioned[0]].casefold()})
    return 1 - mentioned[0] if is_negated else mentioned[0]


def _has_same_stem(class_name: str, word: str) -> bool:
    """Return whether a word names a class, perhaps without its ending: churn for churned."""
    return class_name == word or (len(word) >= _SHORTEST_STEM and class_name.startswith(word))


def _names_a_score(name: str, classes: Sequence[str]) -> bool:
    """Return whether a name rules out predicted classes. One such as pred_3 may count seeds."""
    key = names.key(name)
    words = filter(None, (names.key(word) for word in classes if not names.is_number(word)))
    is_named_after_a_class = any(
        key in (affix + word, word + affix) for word in words for affix in _CLASS_AFFIXES
    )
    return is_named_after_a_class or any(word in key for word in _SCORE_NAMES)


def _splits_a_numbered_series(table: TableProfile, chosen: list[int], others: list[int]) -> bool:
    """Return whether, for example, pred_0 and pred_1 were chosen from pred_0 to pred_4."""
    patterns = [re.sub(r"\d+", "#", names.key(name)) for name in table.columns]
    series = {patterns[column] for column in chosen if "#" in patterns[column]}
    left_out = {patterns[column] for column in others if column not in chosen}
    return table.has_header and not series.isdisjoint(left_out)


def _no_rows(name: str) -> InputError:
    return InputError(f"{name} holds no predictions.", "give a row for each predicted node")


def _not_evident(name: str, column_names: Sequence[str]) -> InputError:
    return InputError(
        f"It is not evident which columns of {name} are the predictions; it has "
        f"{listed(column_names, 20)}.",
        "name one column prediction, or name a column of scores after each class",
    )
