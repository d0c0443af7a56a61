"""What a file or an object may hold, besides one table."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from graphaudit.kernels.types import Column
from graphaudit.model import names
from graphaudit.model.table import Table


@dataclass(frozen=True, kw_only=True, eq=False)
class Network:
    """A graph whose format says which nodes there are, and where each edge begins and ends."""

    edges: Table  # source, target, then the edges' attributes
    nodes: Table  # id, then the nodes' attributes
    directed: bool | None = None  # None: the format does not vouch for the direction
    is_matrix: bool = False  # the ids are row numbers, and the one attribute is the entries
    # What else a label table may call the nodes, and the same network under such ids.
    aliases: tuple[Column, ...] = ()
    renamed: Callable[[Column], "Network"] | None = None
    by_position: bool = False  # a node is its place in the file, so row i of the labels is its own


@dataclass(frozen=True, eq=False)
class Bundle:
    """Named arrays, which is what .npz, .mat, PyG's Data and OGB's dicts are."""

    name: str
    arrays: Mapping[str, Callable[[], Any]]  # whatever the file holds, read when it is needed
    streams: Mapping[str, Callable[..., Table]] = field(default_factory=dict)  # arrays as edges
    maps: Mapping[str, Callable[[], Any]] = field(default_factory=dict)  # arrays left on disk
    check_nodes: Callable[[int], None] = lambda nodes: None

    def find(self, spellings: Iterable[str]) -> str | None:
        return next((self._titles[key] for key in spellings if key in self._titles), None)

    @cached_property
    def _titles(self) -> dict[str, str]:
        return {names.key(title): title for title in self.arrays}
