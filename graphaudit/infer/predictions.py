"""Which columns of a user's predictions are the ids, and which the model's answers."""

import re
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit.errors import InputError, listed
from graphaudit.infer import bundle, columns, evidence
from graphaudit.infer.headers import open_side_table
from graphaudit.infer.id_column import LabelTable, id_column, ids_in
from graphaudit.infer.inputs import name_of
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Column
from graphaudit.model import names
from graphaudit.model.dataset import NodeTable
from graphaudit.model.graph import Graph
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions
from graphaudit.readers.contents import Bundle
from graphaudit.readers.files import File, Folder, reading
from graphaudit.readers.formats import objects
from graphaudit.readers.formats.loading import loaded

_SCORES = (
    *("probability", "probabilities", "proba", "probas", "prob", "probs", "yprob", "confidence"),
    *("score", "scores", "yscore", "logit", "logits"),
)
_ANSWERS = ("prediction", "predictions", "predicted", "pred", "ypred", "predictedlabel", "yhat")
_BEFORE_A_SCORE = ("p", *_SCORES, "pred")
_BEFORE_A_CLASS = (*_BEFORE_A_SCORE, "", "class", "label", "is")
_SHORTEST_STEM = 4  # shorter words, such as "p" or "is", begin class names by accident
_NEGATIONS = frozenset({"no", "non", "not"})


class PredictionRows(Struct, frozen=True, eq=False):
    name: str
    ids: Column | None  # None: one row for each label row
    columns: list[Column]  # one of answers or scores, or one of scores for each class in order
    titles: Sequence[str] = ()
    of_class: int | None = None  # of two classes, the one that a lone column is named after
    answers: Column | None = None  # beside that column, which may then be their confidence
    answers_may_be_truth: bool = False  # their column is named label
    named_as_scores: bool = False  # so that whole numbers are scores too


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
    """The first line is a header if it has a name such as prediction, or if pandas numbered it."""
    table = open_side_table(place, ReadOptions())
    first = [table.sample(at)[:1] for at in range(len(table.columns))]
    is_counting = not table.has_header and first == [[str(at)] for at in range(len(first))]
    words = {names.key(cell) for cells in first for cell in cells if cell not in graph.classes}
    is_named = not table.has_header and not words.isdisjoint((*_ANSWERS, *_SCORES))
    if is_named or (is_counting and len(table.read(0)) == graph.nodes + 1):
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
    if not matrix.size:
        raise _no_rows(name)
    return PredictionRows(name, ids, list(map(arrays.plain, matrix.reshape(len(matrix), -1).T)))


def _no_rows(name: str) -> InputError:
    return InputError(f"{name} holds no predictions.", "give a row for each predicted node")


def _not_evident(name: str, titles: Sequence[str]) -> InputError:
    return InputError(
        f"It is not evident which columns of {name} are the predictions; it has "
        f"{listed(titles, 20)}.",
        "name one column prediction, or name a column of scores after each class",
    )


def _of_table(table: Table, graph: Graph) -> PredictionRows:
    if not table.columns or not table.sample(0):
        raise _no_rows(table.name)
    ids = graph.ids if graph.listing is None else arrays.take(graph.ids, graph.listing)
    nodes = NodeTable(table=Table.of(graph.name, {"id": ids}), id=0, label=0)
    labels = LabelTable(graph.origin.columns.get("id"), None, nodes, ReadOptions())
    classes = graph.target.names
    every = range(len(table.columns))
    used = _named_columns(table, classes)
    free = [at for at in every if at not in used and not evidence.has_fractions(table, at)]
    can_lack_ids = len(every) == len(classes) > 2
    node = id_column(table, free, [] if can_lack_ids else free[:1], labels) if every[1:] else None
    rest = [at for at in every if at != node and not names.is_index(table.columns[at])]
    label_name = graph.origin.columns.get("label", "")
    if not used and len(rest) == 2:  # the true labels, and the predictions beside them
        rest = [at for at in rest if table.columns[at] != label_name]
    is_matrix = not table.has_header and len(rest) == len(classes)
    only_ids = len(every) == 1 and names.key(table.columns[0]) in names.SIDE_IDS
    if not used and (only_ids or (len(rest) != 1 and not is_matrix)):
        raise _not_evident(table.name, table.columns)
    used, beside, is_named_label = used or rest, None, False
    if _leaves_out_numbered_columns(table, used, rest):
        raise _not_evident(table.name, table.columns)
    title = table.columns[used[0]] if table.has_header else ""
    if len(used) == 1 and names.key(title) in _SCORES:
        answers = columns.matching(table.columns, (*_ANSWERS, "label"))
        answers.sort(key=lambda at: names.key(table.columns[at]) == "label")  # it may be the truth
        is_named_label = bool(answers) and names.key(table.columns[answers[0]]) == "label"
        if answers and len(classes) == 2:
            beside = table.read(answers[0])
        elif answers and not is_named_label:
            used, title = answers[:1], table.columns[answers[0]]
    of_class = None
    if len(used) == 1 and len(classes) == 2:
        of_class = _class_named_by(title, classes, is_score=evidence.has_fractions(table, used[0]))
    return PredictionRows(
        table.name,
        None if node is None else ids_in(table, node, [table.read(node)], labels),
        [table.read(at) for at in used],
        [table.title(at) for at in used],
        of_class,
        beside,
        answers_may_be_truth=is_named_label,
        named_as_scores=of_class is not None or _names_a_score(title, classes),
    )


def _named_columns(table: Table, classes: Sequence[str]) -> list[int]:
    """The columns whose names mark them as the predictions, in the order of the classes."""
    if not table.has_header:
        return []
    complete: list[tuple[str, list[int]]] = []
    lone = []
    for words, prefix in product(_class_words(classes), _BEFORE_A_CLASS):
        matches = [columns.matching(table.columns, [prefix + w, w + prefix]) for w in words]
        single = [match[0] for match in matches if len(match) == 1]
        if matches and len(set(single)) == len(matches):
            complete.append((prefix, single))
        lone += [at for at in single if evidence.has_fractions(table, at)]
    # Whole numbers under names such as spam or is_spam may be the true labels, so they come last.
    for _, chosen in complete:
        if any(evidence.has_fractions(table, at) for at in chosen):
            return chosen
    for prefix, chosen in complete:
        if prefix in _BEFORE_A_SCORE:
            return chosen
    if len(classes) == 2 and lone and table.columns[lone[0]] != "0":
        return lone[:1]
    for spellings in (_ANSWERS,) if complete else (_SCORES, _ANSWERS):
        if titled := columns.matching(table.columns, spellings):
            return [columns.only(table.name, table.columns, titled, "prediction", "one such title")]
    return complete[0][1] if complete else []


def _class_words(classes: Sequence[str]) -> list[list[str]]:
    """How a column's name may refer to each class: by name or, for named classes, by number."""
    by_name, by_number = list(map(names.key, classes)), list(map(str, range(len(classes))))
    return [by_name] if any(map(names.is_number, classes)) else [by_name, by_number]


def _class_named_by(title: str, classes: Sequence[str], *, is_score: bool) -> int | None:
    """Which of two classes a name such as p_fraud, is_fraud, prob_1 or fraud_risk is about.

    Above whole numbers, pred_0 may be the classes that run 0 predicts, so it names no class.
    """
    key = names.key(title)
    if key in ("", "0"):  # pandas calls a nameless column 0
        return None
    for words, prefix in product(_class_words(classes), _BEFORE_A_CLASS):
        for index, word in enumerate(words):
            may_count_runs = (
                word.isdecimal() and not is_score and prefix not in ("p", "is", *_SCORES)
            )
            if key in (prefix + word, word + prefix) and not may_count_runs:
                return index
    parts = set(re.split(r"[\W_]+", title.casefold()))
    mentioned = [
        index
        for index, name in enumerate(classes)
        if any(_has_same_stem(name.casefold(), part) for part in parts)
        and not names.is_number(name)
    ]
    if len(mentioned) != 1:
        return None
    is_negated = bool(parts & _NEGATIONS - {classes[mentioned[0]].casefold()})
    return 1 - mentioned[0] if is_negated else mentioned[0]


def _has_same_stem(class_name: str, word: str) -> bool:
    """Whether a word names a class, perhaps without its ending: churn for churned."""
    return class_name == word or (len(word) >= _SHORTEST_STEM and class_name.startswith(word))


def _names_a_score(title: str, classes: Sequence[str]) -> bool:
    """Whether a name rules out predicted classes. One such as pred_3 may count seeds."""
    key = names.key(title)
    words = [names.key(name) for name in classes if not names.is_number(name)]
    of_a_class = {form for w in words for p in _BEFORE_A_CLASS for form in (p + w, w + p) if w}
    return key in of_a_class or any(word in key for word in _SCORES)


def _leaves_out_numbered_columns(table: Table, used: list[int], rest: list[int]) -> bool:
    """Whether, say, pred_0 and pred_1 were chosen from pred_0 to pred_4."""
    patterns = {at: re.sub(r"\d+", "#", names.key(table.columns[at])) for at in (*used, *rest)}
    numbered = {patterns[at] for at in used if "#" in patterns[at]}
    return table.has_header and any(patterns[at] in numbered for at in rest if at not in used)
