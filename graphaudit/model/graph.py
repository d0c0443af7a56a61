"""The frozen Graph: cleaned edges, labels, and an account of what cleaning changed.

Nodes are numbered from 0, and edges are the sorted, unique keys of `kernels.keys`. Self-loops are
kept apart, and a weight of 0 is no edge.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from msgspec import Struct

from graphaudit.kernels import arrays
from graphaudit.kernels.keys import BACKWARD, FORWARD, unpack
from graphaudit.kernels.runs import split_keys
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.features import Features, HeldFeatures
from graphaudit.model.row_accounts import RowAccount

UNLABELLED = -1


@dataclass(frozen=True, kw_only=True, eq=False)
class Edges:
    keys: Array
    loops: Array
    weights: Array | None = None  # per key: the forward and the backward weight
    loop_weights: Array | None = None
    # The key of each row that repeats an earlier one.
    repeated: Array = field(default_factory=lambda: np.empty(0, np.int64))
    # The nodes that a projection pairs with themselves. Only --as-published counts them.
    self_pairs: Array | None = None

    def __len__(self) -> int:
        return len(self.keys)

    def pairs(self, block: slice | Array = slice(None)) -> tuple[Array, Array]:
        """The simple undirected edges, smaller node first."""
        return unpack(self.keys[block])

    def pair_weights(self, block: slice | Array = slice(None)) -> Array | None:
        """The undirected weight of each pair: both directions added up."""
        return None if self.weights is None else self.weights[block, 0] + self.weights[block, 1]

    def arcs(self, block: slice = slice(None)) -> tuple[Array, Array, Array | None]:
        """Source, target and weight of the directed edges, without self-loops."""
        low, high = self.pairs(block)
        forward, backward = (self.keys[block] & bit != 0 for bit in (FORWARD, BACKWARD))
        weights = self.weights
        if weights is not None:
            weights = np.concatenate([weights[block, 0][forward], weights[block, 1][backward]])
        source = np.concatenate([low[forward], high[backward]])
        return source, np.concatenate([high[forward], low[backward]]), weights


@dataclass(frozen=True, kw_only=True)
class RowCounts:
    """What became of the edge rows: `rows` is the simple edges plus the other four."""

    rows: int
    self_loops: int
    duplicate_rows: int
    reciprocal_pairs: int
    zero_weight_rows: int = 0


class Memberships(Struct, frozen=True, eq=False):
    """Which far nodes, of another type, each node has. Nodes are linked by sharing one."""

    keys: Array  # of `runs.pair_keys`, sorted and unique: the far node, then the member
    far_ids: Ids
    repeated: Array  # the key of each row that repeats an earlier one


class DatedRows(Struct, frozen=True, eq=False):
    """Edge rows before they are merged, with the keys of `Edges` or of `Memberships`."""

    keys: Array
    weights: Array | None
    times: Array  # NaN where there is none
    is_date: bool  # then times are seconds from 1970, in UTC


class Times(Struct, frozen=True, eq=False):
    values: Array  # for each node, as in `DatedRows`
    is_date: bool


class LabelSets(Struct, frozen=True, eq=False):
    names: tuple[str, ...]
    words: Array  # for each node, a set of `kernels.bits`


class Relation(Struct, frozen=True, kw_only=True, eq=False):
    """One of several ways in which a graph's nodes are linked."""

    route_types: tuple[str, ...]  # as in `Origin`
    edges: Edges  # none where neighbours are shared
    counts: RowCounts
    shared: Memberships | None = None
    dated: DatedRows | None = None
    is_chain: bool = False

    @property
    def path(self) -> str:
        return route_text(self.route_types)


def route_text(node_types: tuple[str, ...]) -> str:
    """Such as user-device-user. It is only for display, since a type may contain hyphens."""
    return "-".join(node_types)


def no_edges() -> Edges:
    return Edges(keys=np.empty(0, np.int64), loops=np.empty(0, np.int64))


@dataclass(frozen=True, kw_only=True, eq=False)
class Splits:
    """Boolean masks of shape (splits, nodes)."""

    train: Array
    validation: Array
    test: Array

    def map(self, change: Callable[[Array], Array]) -> Splits:
        return Splits(**{part: change(masks) for part, masks in vars(self).items()})


class Caveat(str):
    """A note on something that the input has and the report does not cover. It is shown first."""

    __slots__ = ()


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where a graph came from, and how it was read."""

    name: str
    benchmark: bool = False
    has_user_inputs: bool = False  # labels, features or splits were given besides its card
    directed: bool | None = None  # None: nobody has said whether the rows' direction is real
    files: Mapping[str, str] = field(default_factory=dict)  # by role, as a user would type them
    passed_over: tuple[str, ...] = ()  # the other files of its folder
    columns: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)  # that give this reading outright
    no_card: str | None = None  # why `files` and `options` cannot stand as a card
    notes: tuple[str, ...] = ()
    published: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    published_fill: int | None = None  # the class that papers give to unlabelled nodes
    path: str | None = None
    relations: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # as a card has them
    relation: str | None = None  # the one that this is, unless the dataset is a plain graph
    description: str = ""  # these four only as a card states them
    licence: str = ""
    citation: str = ""
    cite: tuple[str, ...] = ()  # keys of the registry
    route_types: tuple[str, ...] = ()  # the node types along its path, from end to end
    other_relations: tuple[str, ...] = ()  # those that choosing `relation` left out
    row_accounts: tuple[RowAccount, ...] = ()  # once the rows are read

    @property
    def subject(self) -> str:
        """What a headline is about: the graph's name, with its relation if it has others."""
        if not self.other_relations or self.name.endswith(f" ({self.relation})"):
            return self.name
        return f"{self.name} (relation {self.relation} only)"

    @property
    def route(self) -> str | None:
        return route_text(self.route_types) or None

    @property
    def is_chain(self) -> bool:
        """Whether its path is longer than a step to a shared node and a step back."""
        return len(self.route_types[1:-1]) > 1

    @property
    def first_split(self) -> int:
        """The dataset's number for the graph's first split: 1, unless `--split` chose another."""
        return self.options.get("split", 1)

    @property
    def caveats(self) -> list[Caveat]:
        return [note for note in self.notes if isinstance(note, Caveat)]

    def with_rows_of(self, origins: Iterable[Origin]) -> Origin:
        """With the row accounts of these origins, which are those of its graph's relations."""
        accounts = {
            (account.relation, account.step): account
            for origin in origins
            for account in origin.row_accounts
        }
        return replace(self, row_accounts=tuple(accounts.values()))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Graph:
    """A cleaned, labelled graph. Get one from `graphaudit.load`.

    Pickling it reads its features and stores them, so that the copy needs none of its files.
    """

    origin: Origin
    ids: Ids
    labels: Array  # each node's index into `classes`, or UNLABELLED
    classes: tuple[str, ...]
    edges: Edges
    counts: RowCounts
    targets: Array | None = None  # a regression target per node; NaN where there is none
    splits: Splits | None = None
    features: Features | None = None
    spellings: tuple[str, ...] | None = None  # of each class, if the user's labels are typed text
    label_rows: Array | None = None  # the node of each row of the node table
    label_sets: LabelSets | None = None  # then there are no classes, and `labels` is 0 or none
    times: Times | None = None
    shared: Memberships | None = None  # in place of edges
    dated: DatedRows | None = None
    relations: Mapping[str, Relation] = field(default_factory=dict)  # several, in place of edges

    def along(self, name: str) -> Graph:
        """The graph of one of its relations."""
        one = self.relations[name]
        accounts = (
            account for account in self.origin.row_accounts if account.relation in (None, name)
        )
        origin = replace(
            self.origin, relation=name, route_types=one.route_types, row_accounts=tuple(accounts)
        )
        linked = replace(
            self, edges=one.edges, counts=one.counts, shared=one.shared, dated=one.dated
        )
        return replace(linked, origin=origin, relations={})

    def each_relation(self, *, chains: bool = True) -> list[Graph]:
        names = [name for name, one in self.relations.items() if chains or not one.is_chain]
        return [self.along(name) for name in names] or [self]

    @property
    def name(self) -> str:
        return self.origin.name

    @property
    def nodes(self) -> int:
        return len(self.labels)

    @property
    def links(self) -> int:
        """Its edges, or its memberships."""
        return len(self.edges if self.shared is None else self.shared.keys)

    @property
    def listing(self) -> Array | None:
        """`label_rows`, if the node table lists every node."""
        rows = self.label_rows
        return rows if rows is not None and np.bincount(rows, minlength=self.nodes).all() else None

    def ends_of(self, keys: Array) -> tuple[Array, Array]:
        """The source and the target, or the member and the far node, of some rows' keys."""
        if self.shared is not None:
            return split_keys(keys)[::-1]
        low, high = (np.where(keys < 0, ~keys, end) for end in unpack(keys))
        is_forward = keys & FORWARD != 0
        return np.where(is_forward, low, high), np.where(is_forward, high, low)

    def ids_of(self, keys: Array) -> tuple[Ids, Ids]:
        """The same, by the user's ids."""
        source, target = self.ends_of(keys)
        far_ids = self.ids if self.shared is None else self.shared.far_ids
        return arrays.take(self.ids, source), arrays.take(far_ids, target)

    def coarse_labels(self) -> Array:
        """The classes, or for a quantity the side of its median."""
        known = self.labels != UNLABELLED
        if self.classes or self.targets is None or not known.any():
            return self.labels
        median = np.quantile(self.targets[known], 0.5, method="inverted_cdf")
        return np.where(known, self.targets > median, UNLABELLED)

    def label_hashes(self) -> Array:
        """For each node, 64 bits of its class's name, its target or its set; 0 without one."""
        from graphaudit.kernels import bits, hashing

        names = self.label_sets.names if self.label_sets else self.classes
        of_name = hashing.text_hashes(arrays.text_array(names))
        if self.label_sets:
            return np.einsum("ij,j", bits.unpacked(self.label_sets.words, len(names)), of_name)
        if self.targets is not None and not names:
            found = hashing.scramble(~(self.targets.astype(np.float64) + 0.0).view(np.uint64))
            return np.where(self.labels == UNLABELLED, np.uint64(0), found)
        return np.append(of_name, np.uint64(0))[self.labels]

    def names(self, nodes: Array) -> list[str]:
        """The user's own ids for some node numbers."""
        return [str(self.ids[int(node)]) for node in nodes]

    def __getstate__(self) -> dict[str, Any]:
        features = None if self.features is None else HeldFeatures.of(self.features)
        return {**vars(self), "features": features}

    def __setstate__(self, state: dict[str, Any]) -> None:
        held = state["features"]
        vars(self).update(state, features=None if held is None else Features(held.read))

    def __repr__(self) -> str:
        links = f"relations={list(self.relations)}" if self.relations else f"edges={self.links}"
        return f"Graph({self.name!r}, nodes={self.nodes}, {links}, classes={len(self.classes)})"


def label_type(classes: int) -> np.dtype[Any]:
    """The smallest signed type that holds a class index, so that labels stay in cache."""
    return np.min_scalar_type(-max(classes, 1) - 1)
