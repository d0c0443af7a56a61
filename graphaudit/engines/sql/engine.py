"""The engine that runs on DuckDB or Spark. Only summaries and findings leave the database."""

from dataclasses import replace
from functools import cached_property

from graphaudit import budget, footprint, progress
from graphaudit.build.graph import build_graph, node_accounts, route_accounts
from graphaudit.build.relation_rows import streamed_rows
from graphaudit.engines.base import NodesUnavailable
from graphaudit.engines.sql import components, inputs, splits, summary, twins, walks
from graphaudit.engines.sql.backend import Backend, ids_where, repeated_rows
from graphaudit.engines.sql.nodes import build_nodes
from graphaudit.errors import attributed_to
from graphaudit.kernels.types import Ids
from graphaudit.model.dataset import View
from graphaudit.model.findings import Rows
from graphaudit.model.graph import Graph
from graphaudit.model.links import RowCounts
from graphaudit.model.row_accounts import RowAccount, RowTally
from graphaudit.model.summaries import Components, Profile, SplitSummary, Summary, Twins, Walks
from graphaudit.options import ReadOptions

_WEIGHTS = """,
    sum(CASE WHEN is_forward THEN weight ELSE 0 END) AS forward,
    sum(CASE WHEN is_forward THEN 0 ELSE weight END) AS backward"""
_DIRECTIONS = "sign(n_forward)", "sign(n - n_forward)"  # the weights of an unweighted graph


class SqlEngine:
    """Loads one relation into a database, and implements `Engine` with queries on these tables:

    {edge_rows}  `source`, `target` and `weight`, as in the input.
    {nodes}      `node` (a number), `id`, `class` (-1 without a label) and `value`.
    {names}      The `node` and `class` of each `id` as the edges spell it.
    {splits}     The splits, if there are any; see `sql.splits`.
    {pairs}      One row for each linked pair of nodes, `low` <= `high`. It counts `n` edge rows,
                 of which `n_forward` run from low to high.
    {endpoints}  Each pair seen from both of its nodes, and each self-loop once: `centre`, `other`,
                 their classes, and `is_edge`, which is 0 for a self-loop. `w_A`, `w_At` and `w_U`
                 are the entries of the adjacency matrix, its transpose and its undirected form.
    """

    is_concurrent = False  # a connection takes one query at a time

    def __init__(
        self, db: Backend, view: View, options: ReadOptions, whole: View | None = None
    ) -> None:
        """`view` has one route. `whole` is the view that it was taken from."""
        self._routes = (whole or view).routes
        self.name, self._db, self._view, self._options = db.name, db, view, options
        tables, weighted = inputs.open_inputs(db, view), view.edges.weighted
        inputs.make_views(db, tables, view)
        if weighted:
            with attributed_to(view.edges.name):
                inputs.check_weights(db, view.edges.name)
        with progress.task("Numbering nodes"):
            encoding = build_nodes(db, view, tables, options)
        self._split_count = splits.build_splits(
            db, view.nodes, text=tables.has_text_ids, exact_ids=options.exact_ids
        )
        self.has_splits = self._split_count > 0
        self._has_targets = encoding.targets is not None
        self._classes = len(encoding.classes)
        if self._has_targets and not encoding.classes:
            self._classes = 1  # all the nodes with a regression target form one class
        self._is_shared = view.route.is_shared
        tallies = tables.tally, RowTally()
        with progress.task("Merging edges"):
            if self._is_shared:
                edges, counts = summary.merge_members(db, view.route, tallies[1])
            else:
                self._merge_edges(weighted)
                edges, counts = self._count_edges(weighted)
        accounts = self._node_accounts()
        accounts += route_accounts(
            next(iter(view.routes)), view.route, tallies[: len(view.route.steps)], counts
        )
        self.profile = Profile(
            origin=replace(
                view.origin, notes=view.origin.notes + encoding.notes, row_accounts=tuple(accounts)
            ),
            nodes=db.numbers("SELECT count(*) FROM {nodes}")[0],
            edges=edges,
            counts=counts,
            classes=encoding.classes,
            sizes=summary.per_class(
                db,
                self._classes,
                "SELECT class, count(*) FROM {nodes} WHERE class >= 0 GROUP BY class",
            ),
            weighted=weighted,
            regression=self._has_targets and not encoding.classes,
            shared=self._is_shared,
            dated=view.edges.time is not None,
        )

    def nodes(self) -> Graph:
        table = self._view.nodes
        if table.table.is_on_spark:
            raise NodesUnavailable("the nodes are a Spark DataFrame")
        if table.features is None and not budget.fits(table.rows * footprint.SQL_NODE):
            raise NodesUnavailable("the node table is over the memory limit")
        budget.claim(table.rows * footprint.SQL_NODE, f"Checking the features of {table.name}")
        return build_graph(replace(self._view, routes={}), self._options)

    def with_all_relations(self, nodes: Graph) -> Graph:
        routes = {name: route for name, route in self._routes.items() if len(route.steps) == 1}
        if any(route.steps[0].table.is_on_spark for route in routes.values()):
            return nodes
        streamed = (streamed_rows(name, route, nodes.ids) for name, route in routes.items())
        return replace(nodes, streamed=tuple(streamed))

    def _node_accounts(self) -> list[RowAccount]:
        """Return how many rows of the node table were kept, and how many repeat an id."""
        if self._view.nodes.target_columns:  # there is no node table to count
            return []
        rows, distinct = self._db.numbers("SELECT count(*), count(DISTINCT id) FROM {label_rows}")
        return node_accounts(self._view.nodes, int(rows), int(distinct))

    def _count_edges(self, weighted: bool) -> tuple[int, RowCounts]:
        """Return the number of simple edges, and what became of the other edge rows."""
        kept, loops, edges, reciprocal = map(
            int,
            self._db.numbers("""
            SELECT sum(n), sum(CASE WHEN low = high THEN n END), count_if(low <> high),
                count_if(0 < n_forward AND n_forward < n) FROM {pairs}"""),
        )
        query = "SELECT count(*) FROM {edge_rows} WHERE weight = 0"
        zero_weight_rows = self._db.numbers(query)[0] if weighted else 0
        return edges, RowCounts(
            rows=kept + zero_weight_rows,
            self_loops=loops,
            duplicate_rows=kept - loops - edges - reciprocal,
            reciprocal_pairs=reciprocal,
            zero_weight_rows=zero_weight_rows,
        )

    def _merge_edges(self, weighted: bool) -> None:
        """Create {pairs} and {endpoints} from the edge rows."""
        self._db.step(
            "from_nodes",
            """
            SELECT node AS a, class AS a_class, target, weight
            FROM {edge_rows} JOIN {names} ON source = id WHERE weight > 0""",
            self._view.edges.rows,
        )
        self._db.step(
            "arcs",
            """
            SELECT least(a, node) AS low, greatest(a, node) AS high,
                a <= node AS is_forward, weight,
                CASE WHEN a < node THEN a_class ELSE class END AS low_class,
                CASE WHEN a < node THEN class ELSE a_class END AS high_class
            FROM {from_nodes} JOIN {names} ON target = id""",
            self._view.edges.rows,
        )
        self._db.keep(
            "pairs",
            f"""
            SELECT low, high, low_class, high_class, count(*) AS n,
                count(CASE WHEN is_forward THEN 1 END) AS n_forward {_WEIGHTS if weighted else ""}
            FROM {{arcs}} GROUP BY 1, 2, 3, 4""",
        )
        forward, backward = ("forward", "backward") if weighted else _DIRECTIONS
        union = "outgoing + incoming" if weighted else "1"
        self._db.view(
            "endpoints",
            f"""
            SELECT centre, other, centre_class, other_class, is_edge,
                CAST({union} AS DOUBLE) AS w_U,
                CAST(outgoing AS DOUBLE) AS w_A, CAST(incoming AS DOUBLE) AS w_At
            FROM (
                SELECT low AS centre, high AS other, low_class AS centre_class,
                    high_class AS other_class, {forward} AS outgoing,
                    CASE WHEN low = high THEN {forward} ELSE {backward} END AS incoming,
                    CASE WHEN low = high THEN 0 ELSE 1 END AS is_edge FROM {{pairs}}
                UNION ALL SELECT high, low, high_class, low_class, {backward}, {forward}, 1
                FROM {{pairs}} WHERE low <> high)""",
        )

    def summary(self) -> Summary:
        return self._summary

    @cached_property
    def _summary(self) -> Summary:
        queries, sizes = (
            summary.SHARED_QUERIES if self._is_shared else summary.EDGE_QUERIES,
            self.profile.sizes,
        )
        with progress.task("Counting edges between classes"):
            return summary.summarise(self._db, queries, sizes, has_targets=self._has_targets)

    def with_self_pairs(self) -> None:
        """Return None, since only the memory engine makes a projection."""

    def multi_label_summary(self) -> None:
        """Return None, since only the memory engine reads a multi-label target."""

    def walks(self, hops: int) -> Walks:
        """Return the scores for one or two hops. Longer walks need the memory engine."""
        with progress.task("Following walks"):
            self._walks = walks.walks(self._db, hops, self._classes, self.profile.edges)
        return self._walks

    def concentration(self, operator: str) -> float:
        return walks.concentration(self._db, operator, self._walks.strict[operator].rows)

    def twins(self, least: float) -> list[Twins]:
        with progress.task("Looking for twins"):
            return twins.find_twins(self._db, self.profile, least, has_splits=self.has_splits)

    def splits(self) -> list[SplitSummary]:
        return self._splits if self.has_splits else []

    @cached_property
    def _splits(self) -> list[SplitSummary]:
        with progress.task("Reading splits"):
            return splits.summarise(self._db, self._split_count, self._classes)

    def components(self) -> Components:
        with progress.task("Finding components"):
            return components.find_components(self._db, self.profile)

    def unlabelled(self) -> Ids:
        return ids_where(self._db, "class < 0")

    def isolated(self) -> Ids:
        self.summary()  # it creates {degrees}
        measured = "SELECT 1 FROM {degrees} WHERE centre = node"
        return ids_where(self._db, f"class >= 0 AND NOT EXISTS ({measured})")

    def members(self, classes: list[int]) -> Ids:
        return ids_where(self._db, f"class IN ({', '.join(map(str, classes))})")

    def self_loops(self) -> Rows:
        looped = ids_where(self._db, "node IN (SELECT low FROM {pairs} WHERE low = high)")
        return Rows(looped, looped)

    def repeats(self) -> Rows:
        return repeated_rows(self._db, shared=self._is_shared)
