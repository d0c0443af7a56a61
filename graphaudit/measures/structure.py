"""Clustering and diameter of the simple undirected graph, given as a symmetric CSR matrix."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from graphaudit import limits
from graphaudit.kernels import parallel
from graphaudit.kernels.types import Array, Sparse

# Past these amounts of work a metric is estimated.
_EXACT_PATHS = 3 * 10**8
_BLOCK_PATHS = 10**6
_SAMPLES = 250_000  # gives a standard error of at most 0.001
_SEARCH_BUDGET, _MAX_SEARCHES, _MIN_SEARCHES = 10**8, 500, 2


def clustering(adjacency: Sparse) -> tuple[float | None, float, bool]:
    """Return the global and the mean local clustering coefficient, and whether they are exact.

        global = sum of t[i] / sum of k[i]    (Newman 2003)
        local = mean of t[i] / k[i]           (Watts and Strogatz 1998)

    t[i] counts the triangles at node i, and k[i] the pairs of its neighbours. A node with fewer
    than two neighbours has local clustering 0. Global clustering is None if no node has two.
    A triangle with a tail has t = [1, 1, 1, 0] and k = [1, 1, 3, 0]:

    >>> graph = sparse.csr_array([[0.0, 1, 1, 0], [1, 0, 1, 0], [1, 1, 0, 1], [0, 0, 1, 0]])
    >>> overall, local, exact = clustering(graph)
    >>> overall, round(local, 4), exact  # 3 / 5, and (1 + 1 + 1/3 + 0) / 4
    (0.6, 0.5833, True)
    """
    degrees = np.diff(adjacency.indptr).astype(np.int64)
    paths = degrees * (degrees - 1) / 2
    if not paths.any():
        return None, 0.0, True
    if (triangles := _triangles(adjacency, degrees)) is not None:
        local = (triangles / np.maximum(paths, 1)).mean()
        return float(triangles.sum() / paths.sum()), float(local), True
    random = np.random.default_rng(0)
    by_paths, by_nodes = (
        _closed_share(adjacency, random, weights)
        for weights in (paths, np.where(paths > 0, 1.0, 0.0))
    )
    return by_paths, by_nodes * float((paths > 0).mean()), False


def _triangles(adjacency: Sparse, degrees: Array) -> Array | None:
    """Return the triangles at each node, or None if an exact count would cost too much.

    Edges point to the endpoint of higher degree, so hubs cost little.
    """
    if adjacency.nnz > 2 * limits.EXACT_TRIANGLE_EDGES:
        return None
    order = degrees.argsort(kind="stable")
    up = _oriented(adjacency, order)
    down = up.T.tocsr()
    ups = np.diff(up.indptr).astype(np.float64)
    work = up @ ups + down @ ups
    if work.sum() > _EXACT_PATHS:
        return None

    blocks = parallel.blocks_of_work(work, max(_BLOCK_PATHS, len(order)))

    def closed_paths(first: Sparse, second: Sparse) -> Iterator[Sparse]:
        """Count the two-step paths between each edge's endpoints, by blocks of rows."""
        return parallel.ordered_map(lambda block: up[block] * (first[block] @ second), blocks)

    # A triangle a < b < c is counted once on its edge (a, c), and once on its edge (b, c). The
    # second count follows only the edges (a, c) that the first one found in a triangle.
    outer = sparse.vstack(list(closed_paths(up, up)), format="csr")
    as_first_or_last = outer.sum(axis=1) + outer.sum(axis=0)
    outer.data[:] = 1
    as_middle = np.concatenate([counts.sum(axis=1) for counts in closed_paths(down, outer)])
    triangles = np.empty(len(order))
    triangles[order] = as_first_or_last + as_middle
    return triangles


def _oriented(adjacency: Sparse, order: Array) -> Sparse:
    """Return the adjacency matrix renumbered by `order`, with only its upper triangle."""
    rank = order.argsort().astype(np.int32)
    first, second = rank.repeat(np.diff(adjacency.indptr)), rank.take(adjacency.indices)
    ends = first[first < second], second[first < second]
    return sparse.csr_array((np.ones(len(ends[0]), np.int32), ends), adjacency.shape)


def _closed_share(adjacency: Sparse, random: np.random.Generator, weights: Array) -> float:
    """Estimate the share of two-step paths that close, drawing middle nodes by `weights`."""
    cumulative, starts, neighbours = weights.cumsum(), adjacency.indptr, adjacency.indices
    middle = cumulative.searchsorted(np.sort(random.random(_SAMPLES)) * cumulative[-1], "right")
    degrees = starts[middle + 1] - starts[middle]
    first = random.integers(degrees)
    second = (first + random.integers(1, degrees)) % degrees
    node, wanted = neighbours[starts[middle] + first], neighbours[starts[middle] + second]
    low, high = starts[node].astype(np.int64), starts[node + 1].astype(np.int64) - 1
    while len(active := np.flatnonzero(low < high)):  # a binary search in each row at once
        half = (low[active] + high[active]) // 2
        before = neighbours[half] < wanted[active]
        low[active[before]], high[active[~before]] = half[before] + 1, half[~before]
    return float((neighbours[low] == wanted).mean())


def diameter(adjacency: Sparse, members: Array) -> tuple[int, bool]:
    """Return the diameter of one component, and whether it is exact or only a lower bound.

        diameter = max of e[i],  e[i] = max over j of distance(i, j)

    A search from s bounds every node's eccentricity from both sides (Takes and Kosters 2011):

        max(distance(s, i), e[s] - distance(s, i)) <= e[i] <= e[s] + distance(s, i)

    >>> path = sparse.csr_array([[0.0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 0]])
    >>> diameter(path, members=np.ones(4, bool))
    (3, True)
    """
    degrees = np.diff(adjacency.indptr)
    member_degrees = degrees[members]
    if member_degrees.max() <= 2:  # a path or a ring, along which a search is slowest
        size = len(member_degrees)
        return size - 1 if member_degrees.min() < 2 else size // 2, True
    lower, upper = np.zeros(len(degrees), np.int32), np.where(members, np.int32(2**31 - 1), 0)
    allowed = _SEARCH_BUDGET // (adjacency.nnz + 30 * len(degrees))
    longest, start = 0, int(np.where(members, degrees, 0).argmax())
    for search in range(min(max(allowed, _MIN_SEARCHES), _MAX_SEARCHES)):
        distances = _distances(adjacency, start)
        farthest = int(distances.max())
        longest = max(longest, farthest)
        np.maximum(lower, np.maximum(distances, farthest - distances), out=lower)
        np.minimum(upper, farthest + distances, out=upper)
        if upper.max() <= longest:
            return longest, True
        # Alternate between the nodes that may be the most remote and the most central.
        central = np.where(upper > lower, degrees / (degrees.max() + 1) - lower, -np.inf)
        start = int((central if search % 2 else upper).argmax())
    return longest, False


def _distances(adjacency: Sparse, start: int) -> Array:
    """Return each node's distance from `start`, or 0 if it is unreachable."""
    order, parents = breadth_first_order(adjacency, start)
    result = np.zeros(len(parents), np.int32)
    result[order] = np.arange(len(order))
    # In the order of the search, a level ends after the last child of the level before it.
    children = np.bincount(result.take(parents.take(order[1:])), minlength=len(order))
    end_of_children, ends = (children.cumsum() + 1).data, [0, 1]
    while ends[-1] < len(order):
        ends.append(end_of_children[ends[-1] - 1])
    result[order] = np.arange(len(ends) - 1, dtype=np.int32).repeat(np.diff(ends))
    return result
