"""A view as the tables {edge_rows}, {names}, {nodes} and, if it has splits, {splits}."""

from dataclasses import dataclass

from graphaudit import progress
from graphaudit.clean.labels import Meaning
from graphaudit.engines.sql import inputs, splits
from graphaudit.engines.sql.backend import Backend
from graphaudit.engines.sql.nodes import build_nodes
from graphaudit.model.dataset import View
from graphaudit.options import ReadOptions


@dataclass(frozen=True)
class Loaded:
    meaning: Meaning
    splits: int  # how many there are


def load(db: Backend, view: View, options: ReadOptions) -> Loaded:
    text, count = inputs.register(db, view), 0
    with progress.task("Numbering nodes"):
        meaning = build_nodes(db, view, options, text=text)
    if view.nodes.has_split_columns or view.nodes.split_tables:
        count = splits.build_splits(db, view.nodes, text=text, exact_ids=options.exact_ids)
    return Loaded(meaning, count)
