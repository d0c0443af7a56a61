"""The small summaries that engines make and that every measure and rule is computed from.

What the rules need to know about one split.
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
CORE_NODES = 200
CORE_SHARE = 1 / 2003  # of all edge ends; in a larger graph, a node with less is not in the core
TWIN_NEIGHBOURS = 3
TWIN_ODDS = 0.01  # a set of neighbours is unlikely if a class is expected to have it less often
TWIN_HABIT = 10  # times as many twins as the rest of their class: then the set is the class's habit
HUB_SHARE, HUB_LINKS = 0.05, 30  # a hub has at least this share of the links, and so many
ONE_WAY = 0.9
EXAMPLES = 5


class Profile(Struct, frozen=True, kw_only=True, eq=False):
    """What is known about a graph before its edges are reduced."""

    origin: Origin
    nodes: int
    edges: int
    counts: RowCounts
    classes: tuple[str, ...]
    sizes: Array  # labelled nodes in each class; with a regression target, one count of them all
    weighted: bool = False
    regression: bool = False  # there is a target and no classes
    shared: bool = False  # nodes are linked by shared neighbours, and `edges` counts memberships
    dated: bool = False  # the edges have times
    has_sets: bool = False  # of labels; there are then no classes

    @property
    def labelled(self) -> int:
        return int(self.sizes.sum())


class Wiring(Struct, frozen=True, kw_only=True, eq=False):
    """What chance levels need of the measured edges, whatever the labels.

    The core is the few nodes of greatest degree, in the order of their ids as text, so that every
    engine gives the same one. It is the whole of a small graph.
    """

    weight_squares: float  # summed over edges
    degree_squares: float  # summed over nodes
    degrees: Array  # of the core's nodes
    low: Array  # the edges within the core, by position in `degrees`
    high: Array
    weights: Array
    hubs: tuple[tuple[str, float], ...] = ()  # their ids, and their shares of the links


def largest_hubs(hubs: Iterable[tuple[str, float]]) -> tuple[tuple[str, float], ...]:
    rounded = ((name, round(float(share), 9)) for name, share in hubs)
    return tuple(sorted(rounded, key=lambda hub: (-hub[1], hub[0]))[:EXAMPLES])


def hubs_of(ids: Iterable[str], degrees: Array, ends: float, edges: int) -> list[tuple[str, float]]:
    """Among a graph's own nodes."""
    least = max(HUB_SHARE, HUB_LINKS / max(edges, 1))
    shares = zip(ids, 2 * degrees / (ends or 1), strict=True)
    return [(name, share) for name, share in shares if share >= least]


def core_cut(degrees: Array, most: int = CORE_NODES) -> float:
    """The degree above which at most `most` nodes lie. Equal degrees fall on the same side."""
    return float(np.sort(degrees)[-most - 1]) * (1 + 1e-9) if len(degrees) > most else 0.0


class Cells(NamedTuple):
    """Some cells of the table of edge ends between classes, which has each pair both ways."""

    first: Array  # the class at the near end
    second: Array  # the class at the far end
    ends: Array  # how many edge ends, or their weight
    shares: Array  # the same, each divided by the degree of its near node


class ClassTable(Struct, frozen=True, kw_only=True, eq=False):
    """What is kept of those cells. With many classes they are as many as the edges."""

    class_ends: Array  # by near class
    own_ends: Array  # those of them whose far end is in the same class
    crossing_ends: float  # all the others
    far_shares: Array  # by far class
    own_shares: float
    filled: int  # how many cells are not 0
    ends_entropy: float
    shares_entropy: float
    largest: Array  # up to MATRIX_CLASSES classes, in order
    matrix: Array  # the ends among them


class Summary(Struct, frozen=True, kw_only=True, eq=False):
    sizes: Array  # labelled nodes in each class
    connected: Array  # those of them that have a measured edge
    table: ClassTable
    measured_edges: int
    wiring: Wiring
    target_moments: tuple[float, float] | None = None  # covariance across edges, and variance

    @property
    def isolated(self) -> int:
        return int(self.sizes.sum() - self.connected.sum())


class SetSummary(Struct, frozen=True, kw_only=True, eq=False):
    """For label sets. The arrays have an entry for each label."""

    names: tuple[str, ...]
    sizes: Array  # the nodes that have it
    ends: Array  # the weight of the edge ends that have it
    both: Array  # the weight of the edges whose ends both have it
    jaccard: float  # the index of the two ends' sets, summed over edges by their weight
    weight: float
    measured_edges: int
    connected: int


def prefers_dense_table(classes: int, edges: int) -> bool:
    """Return whether edges are counted by class pair in a dense table, and not by sorting."""
    return classes**2 <= max(_DENSE_CELLS, edges // 4)


def operators(hops: int) -> dict[str, tuple[str, ...]]:
    """Each operator's name and factors: "AtA" is ("At", "A")."""
    undirected = [("U",) * length for length in range(1, hops + 1)]
    directed = [f for length in range(1, hops + 1) for f in product(("A", "At"), repeat=length)]
    directed.sort(key=lambda factors: (len(factors), len(set(factors)), factors[-1] == "At"))
    return {"".join(factors): factors for factors in undirected + directed}


@dataclass(frozen=True)
class RowShares:
    """One operator's rows that have any weight, and the share of it on the row's own label."""

    rows: int
    mean: float
    variance: float
    on_self: float  # the mean share that is on the row's own node


class Walks(Struct, frozen=True, kw_only=True, eq=False):
    published: Mapping[str, RowShares]
    strict: Mapping[str, RowShares]
    arcs: Array | None  # weight of edges from class to class, if there are few classes
    one_way: bool  # ONE_WAY of the edges run from the earlier node to the later, in some order


class Twins(Struct, frozen=True, kw_only=True, eq=False):
    """Labelled nodes that share a set of neighbours which is unlikely for their class.

    With g such nodes in a class of n, of which c[j] link to j, the others are expected to have
    the set (n - g) * product of (c[j] - g + 1/2) / (n - g + 1) times. A quantity has two classes
    here: up to its median, and above.
    """

    neighbours: str  # "out", "in" or "undirected"
    nodes: int  # twins that have a twin in their own class
    compared: int  # those, and the ones whose twins are all in other classes
    agreement: float  # summed over them: the share of their twins with their class
    chance: float  # that two labelled nodes have the same class
    ids: Ids  # of the `nodes`
    cells: Array  # for each of them, a key that it shares with its twins of the same class
    crossing: bool = False  # in some split, twins of one class stand in different parts
    copyable: tuple[int, int] | None = None  # test nodes that a training twin answers, of how many


class Components(Struct, frozen=True, kw_only=True, eq=False):
    count: int
    largest: int
    outside: Ids  # the nodes that are not in the largest; of equals, that has the least id


PARTS = ("train", "validation", "test")
PAIRS = tuple(combinations(PARTS, 2))


class SharedNodes(Struct, frozen=True, eq=False):
    """The nodes that are in two parts at once."""

    parts: tuple[str, str]
    ids: Ids


class SplitSummary(Struct, frozen=True, kw_only=True, eq=False):
    nodes: Mapping[str, int]  # for each part, its nodes, with or without a label
    sizes: Mapping[str, Array]  # for each part, its labelled nodes in each class
    shared: tuple[SharedNodes, ...]  # only the pairs of parts that overlap
