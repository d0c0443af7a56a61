"""Summaries of the table {splits}."""

import numpy as np

from graphaudit.engines.sql.backend import Backend
from graphaudit.engines.sql.fetching import ids_where
from graphaudit.kernels.types import Ids
from graphaudit.model.split_summary import PAIRS, PARTS, SharedNodes, SplitSummary

_FLAGS = [f"in_{part}" for part in PARTS]


def summarise(db: Backend, count: int, classes: int) -> list[SplitSummary]:
    terms = [*_FLAGS, *(f"in_{one} * in_{other}" for one, other in PAIRS)]
    sums = ", ".join(f"CAST(sum({term}) AS BIGINT)" for term in terms)
    counts = np.zeros((count, len(terms), classes + 1), np.int64)  # the last: no label
    for split, label, *found in db.rows(
        f"SELECT split, class, {sums} FROM {{splits}} JOIN {{nodes}} USING (node) "
        "GROUP BY split, class"
    ):
        counts[split, :, label] = found

    def in_both(split: int, one: str, other: str) -> Ids:
        both = f"SELECT node FROM {{splits}} WHERE split = {split} AND in_{one} * in_{other} = 1"
        return ids_where(db, f"node IN ({both})")

    return [
        SplitSummary(
            nodes={part: int(rows[at].sum()) for at, part in enumerate(PARTS)},
            sizes={part: rows[at, :-1] for at, part in enumerate(PARTS)},
            shared=tuple(
                SharedNodes(pair, in_both(split, *pair))
                for pair, row in zip(PAIRS, rows[len(PARTS) :], strict=True)
                if row.any()
            ),
        )
        for split, rows in enumerate(counts)
    ]
