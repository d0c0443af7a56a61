"""The two things that an input can hold besides a table: a graph, or named arrays."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from graphaudit.kernels.types import Column
from graphaudit.model import names
from graphaudit.model.table import Table

# The keys of `Network.views`. A mode of a two-mode network has that mode's nodes, and edges that
# lead from them to the other mode. A timeline has an edge row for each time at which it changes.
MODES = ("mode 1", "mode 2")
TIMELINE = "timeline"
TIMELINE_COLUMNS = ("start", "end", "timestamp")


@dataclass(frozen=True, kw_only=True, eq=False)
class Network:
    """A graph from a format that defines the nodes and each edge's endpoints, as GraphML does."""

    edges: Table  # source, target, then the edges' attributes
    nodes: Table  # id, then the nodes' attributes
    directed: bool | None = None  # None if the format does not reliably state it
    is_matrix: bool = False  # the ids are row numbers, and the only edge attribute is the entry
    # Other ids that a label table may use, and a function that rebuilds the network with them.
    aliases: tuple[Column, ...] = ()
    renamed: Callable[[Column], "Network"] | None = None
    by_position: bool = False  # row i of a label table belongs to the i-th node in the file
    # Returns the edges for use with the weights in this column, where a missing weight is 1.
    weighted_edges: Callable[[int], Table] | None = None
    relation_column: str | None = None  # the edge attribute that names each edge's relation
    views: Mapping[str, Callable[[], "Network"]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class NamedArrays:
    """A collection of named arrays, such as an .npz or .mat file or a PyG Data object."""

    name: str
    arrays: Mapping[str, Callable[[], Any]]  # a function that loads each array
    streams: Mapping[str, Callable[..., Table]] = field(default_factory=dict)  # as edge tables
    maps: Mapping[str, Callable[[], Any]] = field(default_factory=dict)  # as memory maps
    check_nodes: Callable[[int], None] = lambda nodes: None  # rejects an implausible node count

    def find(self, spellings: Iterable[str]) -> str | None:
        """Return the name of the first array that matches one of these normalised names."""
        return next((self._by_key[key] for key in spellings if key in self._by_key), None)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {names.key(name): name for name in self.arrays}
