"""Which columns of a user's predictions are the ids, and which the model's answers."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit.errors import InputError, listed
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Column
from graphaudit.model import names
from graphaudit.model.graph import Graph
from graphaudit.model.table import Table
from graphaudit.model.tables import NodeTable
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import Bundle
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats import objects
from graphaudit.readers.formats.loading import loaded
from graphaudit.schema import bundle, columns, evidence
from graphaudit.schema.headers import open_side_table
from graphaudit.schema.id_column import LabelTable, id_column, ids_in
from graphaudit.schema.inputs import name_of

_SCORES = (
    *("probability", "probabilities", "proba", "probas", "prob", "probs", "yprob", "confidence"),
    *("score", "scores", "yscore", "logit", "logits"),
)
_ANSWERS = ("prediction", "predictions", "predicted", "pred", "ypred", "predictedlabel", "yhat")
_BEFORE_A_CLASS = ("", "p", "class", "label", "is", *_SCORES, "pred")


class PredictionRows(Struct, frozen=True, eq=False):
    name: str
    ids: Column | None  # None: one row for each label row
    columns: list[Column]  # one of answers or scores, or one of scores for each class in order
    titles: Sequence[str] = ()
    of_class: int = 1  # whose score one column is, with two classes
    answers: Column | None = None  # beside that column, which may then be their confidence


def read_predictions(thing: Any, graph: Graph) -> PredictionRows:
    name = name_of(thing, "predictions")
    with reading(name, "predictions"):
        content = loaded(thing)
        if isinstance(content, File | Folder):
            return _of_table(_opened(content, graph), graph)
        if isinstance(content, Bundle):
            return _of_bundle(content)
        if (table := objects.indexed_table(name, content)) is not None:
            return _of_table(table, graph)
        if isinstance(content, dict):
            return _of_array(name, list(content.values()), arrays.column_of(list(content)))
        return _of_array(name, content, None)


def _opened(place: File | Folder, graph: Graph) -> Table:
    """A first line that counts from 0, above a line for each node, is pandas' header."""
    table = open_side_table(place, ReadOptions())
    first = [table.sample(at)[:1] for at in range(len(table.columns))]
    is_counting = not table.has_header and first == [[str(at)] for at in range(len(first))]
    if is_counting and len(table.read(0)) == graph.nodes + 1:
        return open_side_table(place, ReadOptions(), "both")
    return table


def _of_bundle(found: Bundle) -> PredictionRows:
    others = [key for key in found.arrays if key != found.find(names.SIDE_IDS)]
    key = others[0] if len(others) == 1 else found.find((*_SCORES, *_ANSWERS))
    if key is None:
        raise _not_evident(found.name, others)
    return _of_array(found.name, found.arrays[key](), bundle.ids_of(found))


def _of_array(name: str, thing: Any, ids: Column | None) -> PredictionRows:
    matrix = np.asarray(objects.as_array(thing))
    if matrix.ndim not in (1, 2) or (ids is not None and len(ids) != len(matrix)):
        raise ValueError(f"its shape is {matrix.shape}")
    return PredictionRows(name, ids, list(map(arrays.plain, matrix.reshape(len(matrix), -1).T)))


def _not_evident(name: str, titles: Sequence[str]) -> InputError:
    return InputError(
        f"It is not evident which columns of {name} are the predictions; it has "
        f"{listed(titles, 20)}.",
        "name one column prediction, or name a column of scores after each class",
    )


def _of_table(table: Table, graph: Graph) -> PredictionRows:
    ids = graph.ids if graph.listing is None else arrays.take(graph.ids, graph.listing)
    nodes = NodeTable(table=Table.of(graph.name, {"id": ids}), id=0, label=0)
    labels = LabelTable(graph.origin.columns.get("id"), None, nodes, ReadOptions())
    classes = graph.label_sets.names if graph.label_sets else graph.classes
    every = range(len(table.columns))
    used, of_class = _by_title(table, classes)
    free = [at for at in every if at not in used and not evidence.has_fractions(table, at)]
    can_lack_ids = len(every) == len(classes) > 2
    node = id_column(table, free, [] if can_lack_ids else free[:1], labels) if every[1:] else None
    rest = [at for at in every if at != node and not names.is_index(table.columns[at])]
    if not used and len(rest) > 1 and (table.has_header or len(rest) != len(classes)):
        raise _not_evident(table.name, [table.columns[at] for at in rest])
    used, beside = used or rest, None
    if len(used) == 1 and names.key(table.columns[used[0]]) in _SCORES:
        answers = columns.matching(table.columns, (*_ANSWERS, "label"))
        answers.sort(key=lambda at: names.key(table.columns[at]) == "label")  # it may be the truth
        if answers and len(classes) == 2:
            beside = table.read(answers[0])
        elif answers and names.key(table.columns[answers[0]]) != "label":
            used = answers[:1]
    return PredictionRows(
        table.name,
        None if node is None else ids_in(table, node, [table.read(node)], labels),
        [table.read(at) for at in used],
        [table.title(at) for at in used],
        of_class,
        beside,
    )


def _by_title(table: Table, classes: Sequence[str]) -> tuple[list[int], int]:
    """The columns that their titles single out, and the class of a lone column of scores."""
    if not table.has_header:
        return [], 1
    namings = [list(map(names.key, classes))]
    if not any(map(names.is_number, classes)):
        namings.append(list(map(str, range(len(classes)))))
    lone = []
    for words, start in product(namings, _BEFORE_A_CLASS):
        found = [columns.matching(table.columns, [start + word, word + start]) for word in words]
        single = [one[0] for one in found if len(one) == 1]
        if found and len(set(single)) == len(found):
            return single, 1
        lone += [(one, at) for at, one in enumerate(found) if len(one) == 1]
    lone = [(one, at) for one, at in lone if evidence.has_fractions(table, one[0])]
    if len(classes) == 2 and lone and (table.columns[lone[0][0][0]] != "0"):
        return lone[0]
    for spellings in (_SCORES, _ANSWERS):
        if titled := columns.matching(table.columns, spellings):
            at = columns.only(table.name, table.columns, titled, "prediction", "one such title")
            return [at], 1
    return [], 1
