"""What the rules need to know about one split."""

from collections.abc import Mapping
from itertools import combinations

from msgspec import Struct

from graphaudit.kernels.types import Array, Ids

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
