"""The SQL engine's answers to what reports ask. Only class-level rows leave the database."""

from dataclasses import replace

import numpy as np

from graphaudit import progress
from graphaudit.engines.base import CannotServe, NodeKind
from graphaudit.engines.sql import inputs, structure, walks
from graphaudit.engines.sql.backend import Backend
from graphaudit.engines.sql.nodes import build_nodes, some_ids
from graphaudit.graph import Array, Graph, RowCounts
from graphaudit.options import ReadOptions
from graphaudit.readers.raw import RawGraph
from graphaudit.summaries import EXAMPLES, Components, Profile, Summary, Twins, Walks

_MEASURED = "apart = 1 AND near >= 0 AND far >= 0"
_KINDS = {
    "self-loop": "node IN (SELECT low FROM {pairs} WHERE low = high)",
    "repeated": """node IN (
        SELECT low FROM {pairs} WHERE low <> high AND n > sign(forward) + sign(backward))""",
    "isolated": f"""class >= 0 AND NOT EXISTS (
        SELECT 1 FROM {{ends}} WHERE centre = node AND {_MEASURED})""",
    "unlabelled": "class < 0",
}


class SqlEngine:
    """{pairs} has a row for each pair of nodes with an edge, and for each node with a loop.

    {ends} sees each pair from both its nodes, and each loop once: `centre` and `other`, their
    classes `near` and `far`, the entries of U, A and At, and `apart`, which is 0 for a loop.
    """

    def __init__(self, db: Backend, raw: RawGraph, options: ReadOptions) -> None:
        assert raw.nodes is not None
        self.name, self._db = db.name, db
        self.has_splits = raw.nodes.has_split_columns or raw.nodes.splits is not None
        text, weighted = inputs.register(db, raw), raw.edges.weighted
        with progress.task("Numbering nodes"):
            meaning = build_nodes(db, raw, options, text=text)
        self._has_targets = meaning.targets is not None
        self._classes = len(meaning.classes) or int(self._has_targets)
        with progress.task("Merging edges"):
            self._merge_edges(weighted)
        kept, loops, edges, reciprocal = map(
            int,
            db.numbers("""
            SELECT sum(n), sum(CASE WHEN low = high THEN n END), count_if(low <> high),
                count_if(forward > 0 AND backward > 0) FROM {pairs}"""),
        )
        weightless = (
            db.numbers("SELECT count(*) FROM {edge_rows} WHERE weight = 0")[0] if weighted else 0
        )
        self.profile = Profile(
            origin=replace(raw.origin, notes=raw.origin.notes + meaning.notes),
            nodes=db.numbers("SELECT count(*) FROM {nodes}")[0],
            edges=edges,
            counts=RowCounts(
                rows=kept + weightless,
                self_loops=loops,
                duplicate_rows=kept - loops - edges - reciprocal,
                reciprocal_pairs=reciprocal,
                zero_weight_rows=weightless,
            ),
            classes=meaning.classes,
            sizes=self._per_class(
                "SELECT class, count(*) FROM {nodes} WHERE class >= 0 GROUP BY class"
            ),
            weighted=weighted,
            regression=self._has_targets and not meaning.classes,
        )

    def _merge_edges(self, weighted: bool) -> None:
        total = "sum" if weighted else "max"
        self._db.keep(
            "pairs",
            f"""
            SELECT least(a.node, b.node) AS low, greatest(a.node, b.node) AS high,
                max(CASE WHEN a.node < b.node THEN a.class ELSE b.class END) AS low_class,
                max(CASE WHEN a.node < b.node THEN b.class ELSE a.class END) AS high_class,
                {total}(CASE WHEN a.node <= b.node THEN weight ELSE 0 END) AS forward,
                {total}(CASE WHEN a.node > b.node THEN weight ELSE 0 END) AS backward, count(*) AS n
            FROM {{edge_rows}} e JOIN {{names}} a ON e.source = a.id
            JOIN {{names}} b ON e.target = b.id
            WHERE weight > 0 GROUP BY 1, 2""",
        )
        union = "away + towards" if weighted else "1"
        self._db.view(
            "ends",
            f"""
            SELECT centre, other, near, far, apart, CAST({union} AS DOUBLE) AS w_U,
                CAST(away AS DOUBLE) AS w_A, CAST(towards AS DOUBLE) AS w_At
            FROM (
                SELECT low AS centre, high AS other, low_class AS near, high_class AS far,
                    forward AS away, CASE WHEN low = high THEN forward ELSE backward END AS towards,
                    CASE WHEN low = high THEN 0 ELSE 1 END AS apart FROM {{pairs}}
                UNION ALL SELECT high, low, high_class, low_class, backward, forward, 1
                FROM {{pairs}} WHERE low <> high)""",
        )

    def _per_class(self, query: str) -> Array:
        found = np.zeros(self._classes, np.int64)
        for label, count in self._db.rows(query):
            found[label] = count
        return found

    def graph(self, purpose: str) -> Graph:
        raise CannotServe(purpose, self.name)

    def summary(self) -> Summary:
        db = self._db
        with progress.task("Counting edges between classes"):
            db.keep(
                "degrees",
                f"""
                SELECT centre, near, sum(w_U) AS degree, count(*) AS n, sum(w_U * w_U) AS squares
                FROM {{ends}} WHERE {_MEASURED} GROUP BY centre, near""",
            )
            cells = db.fetch("""
                SELECT e.near, far, sum(w_U), sum(w_U / degree) FROM {ends} e
                JOIN {degrees} USING (centre)
                WHERE apart = 1 AND far >= 0 GROUP BY e.near, far ORDER BY e.near, far""")
        first, second, ends, shares = (column.to_numpy() for column in cells.columns)
        count, squares = db.numbers("SELECT sum(n), sum(squares) FROM {degrees}")
        return Summary(
            sizes=self.profile.sizes,
            connected=self._per_class("SELECT near, count(*) FROM {degrees} GROUP BY near"),
            first=first,
            second=second,
            ends=ends,
            shares=shares,
            measured_edges=int(count) // 2,
            effective_edges=float(ends.sum() ** 2 / squares / 2) if squares else 0.0,
            target_moments=self._target_moments() if self._has_targets else None,
        )

    def _target_moments(self) -> tuple[float, float]:
        self._db.keep(
            "centred",
            """
            WITH linked AS (SELECT node, degree, value FROM {nodes} JOIN {degrees} ON node = centre)
            SELECT node, degree, CASE WHEN varies THEN value - mean ELSE 0 END AS value FROM linked
            CROSS JOIN (SELECT sum(degree * value) / sum(degree) AS mean,
                min(value) < max(value) AS varies FROM linked)""",
        )
        (covariance,) = self._db.numbers("""
            SELECT sum(w_U * a.value * b.value) FROM {ends}
            JOIN {centred} a ON centre = a.node JOIN {centred} b ON other = b.node
            WHERE apart = 1""")
        return covariance, self._db.numbers("SELECT sum(degree * value * value) FROM {centred}")[0]

    def walks(self, hops: int) -> Walks:
        if hops > 2:
            raise CannotServe("--hops above 2", self.name)
        with progress.task("Following walks"):
            return walks.walks(self._db, hops, self._classes)

    def twins(self) -> list[Twins]:
        with progress.task("Looking for twins"):
            return structure.twins(self._db, undirected=self.profile.origin.directed is False)

    def components(self) -> Components:
        with progress.task("Finding components"):
            return structure.components(self._db)

    def examples(self, kind: NodeKind) -> tuple[str, ...]:
        return some_ids(self._db, _KINDS[kind], EXAMPLES)

    def members(self, classes: list[int]) -> tuple[str, ...]:
        return some_ids(self._db, f"class IN ({', '.join(map(str, classes))})", EXAMPLES)
