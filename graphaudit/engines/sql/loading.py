"""A view as the tables {edge_rows}, {names}, {nodes} and, if it has splits, {splits}."""

from dataclasses import dataclass

from graphaudit import progress
from graphaudit.clean.labels import Meaning
from graphaudit.engines.sql import inputs, splits
from graphaudit.engines.sql.backend import Backend
from graphaudit.engines.sql.nodes import build_nodes
from graphaudit.model.dataset import View
from graphaudit.model.row_accounts import RowTally
from graphaudit.options import ReadOptions


@dataclass(frozen=True)
class Loaded:
    meaning: Meaning
    splits: int  # how many there are
    tally: RowTally  # of the edge rows


def load(db: Backend, view: View, options: ReadOptions) -> Loaded:
    found = inputs.open_inputs(db, view)
    inputs.make_views(db, found, view)
    if view.edges.weighted:
        inputs.check_weights(db, view.edges.name)
    with progress.task("Numbering nodes"):
        meaning = build_nodes(db, view, found, options)
    count = splits.build_splits(db, view.nodes, text=found.text, exact_ids=options.exact_ids)
    return Loaded(meaning, count, found.tally)
