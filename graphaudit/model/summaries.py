"""The small summaries that engines compute, and that every measure and rule is derived from.

A measured edge joins two labelled nodes. Each edge has two edge ends, one seen from each endpoint.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from graphaudit.kernels.types import Array, Ids
from graphaudit.model.graph import Origin
from graphaudit.model.links import RowCounts

_DENSE_CELLS = 1 << 20  # a class-by-class table of up to this many cells is always dense
MATRIX_CLASSES = 256  # reports leave out class-by-class matrices above this size
CORE_NODES = 200  # the largest size of the core (see `EdgeStatistics`)
# In a graph of more than CORE_NODES nodes, a core node has more than this share of the edge ends.
CORE_SHARE = 1 / 2003
TWIN_NEIGHBOURS = 3  # twins have at least this many neighbours, so that leaves do not count
# A set of neighbours is unlikely if a class is expected to have it less often than this.
TWIN_EXPECTED_COUNT = 0.01
# Twins that outnumber the rest of their class this many times are typical of it.
TWIN_TYPICAL_RATIO = 10
HUB_SHARE, HUB_LINKS = 0.05, 30  # a hub has at least this share, and this number, of the links
ONE_WAY = 0.9  # if this share of the edges follows an order of the nodes, direction is suspect
EXAMPLES = 5  # the number of ids that a message lists


class Profile(Struct, frozen=True, kw_only=True, eq=False):
    """The size and the variants of a graph, which are known before its edges are summarised."""

    origin: Origin
    nodes: int
    edges: int
    counts: RowCounts
    classes: tuple[str, ...]
    sizes: Array  # labelled nodes in each class; with a regression target, one count of them all
    weighted: bool = False
    regression: bool = False  # the target is a regression target, without bins
    shared: bool = False  # nodes are linked by shared neighbours, and `edges` counts memberships
    dated: bool = False  # the edges have times
    is_multilabel: bool = False  # the target is multi-label, so there are no classes

    @property
    def labelled(self) -> int:
        return int(self.sizes.sum())


class EdgeStatistics(Struct, frozen=True, kw_only=True, eq=False):
    """The statistics of the measured edges that chance levels need. They ignore the classes.

    The core is the few nodes of greatest degree, or the whole of a small graph. Its nodes are in
    the order of their ids as text, so that every engine gives the same result.
    """

    weight_squares: float  # the sum of the squared edge weights
    degree_squares: float  # the sum of the squared degrees
    degrees: Array  # of the core's nodes
    low: Array  # the endpoints of the edges within the core, by position in `degrees`
    high: Array
    weights: Array
    hubs: tuple[tuple[str, float], ...] = ()  # each hub's id and share of the links


def largest_hubs(hubs: Iterable[tuple[str, float]]) -> tuple[tuple[str, float], ...]:
    """Return the few largest hubs. Shares are rounded, so that all engines break ties alike."""
    rounded = ((name, round(float(share), 9)) for name, share in hubs)
    return tuple(sorted(rounded, key=lambda hub: (-hub[1], hub[0]))[:EXAMPLES])


def find_hubs(
    ids: Iterable[str], degrees: Array, degree_sum: float, edges: int
) -> list[tuple[str, float]]:
    """Return the id and the share of the edges of each hub among some nodes.

    `degree_sum` and `edges` are those of the whole graph.
    """
    least = max(HUB_SHARE, HUB_LINKS / max(edges, 1))
    shares = zip(ids, 2 * degrees / (degree_sum or 1), strict=True)
    return [(name, share) for name, share in shares if share >= least]


def core_threshold(degrees: Array, most: int = CORE_NODES) -> float:
    """Return a degree that at most `most` nodes exceed, as the cut-off for the core.

    It has a relative margin of 1e-9, so that degrees tied up to rounding are left out together.
    """
    return float(np.sort(degrees)[-most - 1]) * (1 + 1e-9) if len(degrees) > most else 0.0


class Cells(NamedTuple):
    """Some cells of the symmetric class-by-class table of edge ends."""

    first: Array  # the class of the node
    second: Array  # the class of its neighbour
    ends: Array  # the number of edge ends, or their weight
    shares: Array  # the same sum, with each edge end divided by its node's degree


class ClassTable(Struct, frozen=True, kw_only=True, eq=False):
    """The sums of the class-by-class table that the measures need.

    The table itself is not kept, since with many classes it has as many cells as there are edges.
    """

    class_ends: Array  # the edge ends of each class
    own_ends: Array  # those of them that lead to the same class
    crossing_ends: float  # the total of those that lead to another class
    neighbour_shares: Array  # `Cells.shares`, summed by the neighbour's class
    own_shares: float  # `Cells.shares`, summed over the diagonal
    filled: int  # the number of non-zero cells
    ends_entropy: float  # the joint entropy of the table of edge ends
    shares_entropy: float  # the joint entropy of the table of shares
    largest: Array  # the MATRIX_CLASSES largest classes, in the order of their indices
    matrix: Array  # the table of edge ends among those classes


class Summary(Struct, frozen=True, kw_only=True, eq=False):
    """All that the homophily measures and their chance levels need of one relation."""

    sizes: Array  # labelled nodes in each class
    connected: Array  # those of them that have a measured edge
    table: ClassTable
    measured_edges: int
    edge_statistics: EdgeStatistics
    target_moments: tuple[float, float] | None = None  # covariance across edges, and variance

    @property
    def isolated(self) -> int:
        """The number of labelled nodes without a measured edge."""
        return int(self.sizes.sum() - self.connected.sum())


class MultiLabelSummary(Struct, frozen=True, kw_only=True, eq=False):
    """The summary for a multi-label target. Each array has an entry for each label."""

    names: tuple[str, ...]
    sizes: Array  # the number of nodes that have the label
    ends: Array  # the weight of the edge ends whose node has it
    both: Array  # the weight of the edges whose endpoints both have it
    # The weighted sum over edges of the Jaccard index of the endpoints' labels. It is None for
    # shared neighbours, whose pairs are never listed.
    jaccard: float | None
    weight: float  # the total weight of the measured edges
    measured_edges: int
    connected: int  # the number of nodes that have a measured edge


def prefers_dense_table(classes: int, edges: int) -> bool:
    """Return whether edges are counted by class pair in a dense table, and not by sorting."""
    return classes**2 <= max(_DENSE_CELLS, edges // 4)


def operators(hops: int) -> dict[str, tuple[str, ...]]:
    """Return the name and the factors of each operator of up to `hops` steps.

    "U" is the undirected adjacency matrix, "A" the directed one and "At" its transpose, so "AtA"
    has the factors ("At", "A").
    """
    undirected = [("U",) * length for length in range(1, hops + 1)]
    directed = [
        factors for length in range(1, hops + 1) for factors in product(("A", "At"), repeat=length)
    ]
    directed.sort(key=lambda factors: (len(factors), len(set(factors)), factors[-1] == "At"))
    return {"".join(factors): factors for factors in undirected + directed}


@dataclass(frozen=True)
class RowShares:
    """Statistics of the share of a row's weight that is on its own class, for one operator."""

    rows: int  # the number of rows that have any weight; only these count
    mean: float
    variance: float
    on_self: float  # the mean share that is on the row's own node


class Walks(Struct, frozen=True, kw_only=True, eq=False):
    """The homophily of each operator, by its name, from which `directed` is computed."""

    published: Mapping[str, RowShares]  # with self-loops and walks that return to their start
    strict: Mapping[str, RowShares]  # without either, for up to two hops
    arcs: Array | None  # weight of edges from class to class, if there are few classes
    one_way: bool  # ONE_WAY of the edges run from the earlier node to the later, in some order


class Twins(Struct, frozen=True, kw_only=True, eq=False):
    """Labelled nodes that share a set of neighbours which is unlikely for their class.

    With g such nodes in a class of n, of which c[j] link to j, the others are expected to have
    the set (n - g) * product of (c[j] - g + 1/2) / (n - g + 1) times. A regression target has two
    classes here, split at its median.
    """

    neighbours: str  # "out", "in" or "undirected"
    nodes: int  # the number of nodes that have a twin in their own class
    compared: int  # that number, plus the nodes whose twins are all in other classes
    agreement: float  # the sum, over the compared nodes, of the share of twins in their class
    chance: float  # the probability that two labelled nodes have the same class
    ids: Ids  # the ids of the nodes that `nodes` counts
    cells: Array  # for each of them, a key that it shares with its twins of the same class
    crossing: bool = False  # whether twins of one class are in different parts of some split
    # In the worst split: the test nodes with a same-label training twin, and all labelled ones.
    training_twin_leak: tuple[int, int] | None = None


class Components(Struct, frozen=True, kw_only=True, eq=False):
    """The connected components of a graph, ignoring direction."""

    count: int
    largest: int  # the size of the largest; a tie goes to the one with the smallest id
    outside: Ids  # the nodes that are not in the largest


PARTS = ("train", "validation", "test")
PAIRS = tuple(combinations(PARTS, 2))


class SplitOverlap(Struct, frozen=True, eq=False):
    """The nodes that are in two parts of one split."""

    parts: tuple[str, str]
    ids: Ids


class SplitSummary(Struct, frozen=True, kw_only=True, eq=False):
    """The sizes and overlaps of the training, validation and test parts of one split."""

    nodes: Mapping[str, int]  # for each part, its nodes, with or without a label
    sizes: Mapping[str, Array]  # for each part, its labelled nodes in each class
    shared: tuple[SplitOverlap, ...]  # only the pairs of parts that overlap
