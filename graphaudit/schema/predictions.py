"""Which columns of a user's predictions are the ids, and which the model's answers."""

from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit.errors import InputError, listed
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
from graphaudit.schema import columns
from graphaudit.schema.id_column import LabelTable, id_column, ids_in
from graphaudit.schema.side_files import open_side_table

# Best first: a score ranks the nodes, and a class does not.
_SCORES = ("probability", "proba", "prob", "score", "scores", "logit", "logits", "yscore", "yprob")
_ANSWERS = ("prediction", "predictions", "predicted", "pred", "ypred", "predictedlabel", "yhat")
_BEFORE_A_CLASS = ("", "p", "class", "label", *_SCORES, "pred")


class PredictionRows(Struct, frozen=True, eq=False):
    name: str
    ids: Column | None  # None: one row for each label row
    columns: list[Column]  # one of answers, or one of scores for each class in order


def read_predictions(thing: Any, graph: Graph) -> PredictionRows:
    name = thing.name if isinstance(thing, File | Folder) else "predictions"
    with reading(name, "predictions"):
        content = loaded(thing)
        if isinstance(content, File | Folder):
            return _of_table(open_side_table(content, ReadOptions()), graph)
        if isinstance(content, Bundle):
            loaders = content.arrays.items()
            content = {key: load() for key, load in loaders}
            if len(content) == 1:
                return _of_array(name, *content.values())
            return _of_table(Table.of(name, content), graph)
        if (table := objects.indexed_table(name, content)) is not None:
            return _of_table(table, graph)
        if isinstance(content, dict):
            found = _of_array(name, list(content.values()))
            return PredictionRows(name, arrays.column_of(list(content)), found.columns)
        return _of_array(name, content)


def _of_array(name: str, thing: Any) -> PredictionRows:
    matrix = np.asarray(objects.as_array(thing))
    if matrix.ndim not in (1, 2):
        raise ValueError(f"its shape is {matrix.shape}")
    return PredictionRows(name, None, list(map(arrays.plain, matrix.reshape(len(matrix), -1).T)))


def _of_table(table: Table, graph: Graph) -> PredictionRows:
    ids = graph.ids if graph.listing is None else arrays.take(graph.ids, graph.listing)
    nodes = NodeTable(table=Table.of(graph.name, {"id": ids}), id=0, label=0)
    labels = LabelTable(graph.origin.columns.get("id"), None, nodes, ReadOptions())
    every, used = list(range(len(table.columns))), _by_title(table, graph)
    free = [at for at in every if at not in used]
    can_lack_ids = len(every) == 1 or (len(every) == len(graph.classes) > 2)
    node = id_column(table, free, [] if can_lack_ids else free[:1], labels) if every[1:] else None
    rest = [at for at in every if at != node and not names.is_index(table.columns[at])]
    if not used and len(rest) > 1 and (table.has_header or len(rest) != len(graph.classes)):
        raise InputError(
            f"It is not evident which columns of {table.name} are the predictions; it has "
            f"{listed(table.columns, 20)}.",
            "name one column prediction, or name a column of scores after each class",
        )
    found = None if node is None else ids_in(table, node, [table.read(node)], labels)
    return PredictionRows(table.name, found, [table.read(at) for at in used or rest])


def _by_title(table: Table, graph: Graph) -> list[int]:
    if not table.has_header:
        return []
    for start in _BEFORE_A_CLASS if graph.classes else ():
        found = [columns.matching(table.columns, [start + names.key(c)]) for c in graph.classes]
        if all(len(one) == 1 for one in found) and len({one[0] for one in found}) == len(found):
            return [one[0] for one in found]
    for spellings in (_SCORES, _ANSWERS) if len(graph.classes) == 2 else (_ANSWERS, _SCORES):
        if titled := columns.matching(table.columns, spellings):
            return [columns.only(table.name, table.columns, titled, "prediction", "one such title")]
    return []
