"""Train, validation and test splits: the dataset's own, and the random ones of every command.

A random split depends on the nodes' ids, on which of them share a class, and on the seed. It does
not depend on the order of rows, or on the names of the classes.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from graphaudit.kernels.hashing import scramble, text_hashes
from graphaudit.kernels.runs import first_of_group
from graphaudit.kernels.types import Array
from graphaudit.learn.plan import CannotFit, Training, require_labels
from graphaudit.model.graph import Graph, Splits
from graphaudit.model.targets import UNLABELLED

CUTS = (0.5, 0.75)  # the shares of the nodes at which validation and test begin
NO_PART = -1
# Classes take turns at rounding in favour of each quarter, so that even classes of one or two
# nodes fill the three parts in proportion.
_ROUNDING_OFFSETS = np.array([0.375, 0.875, 0.125, 0.625])
_SEED_BITS = 32
_MIN_LABELLED = 12  # three for each quarter
_MIN_TRAINING_NODES = 2  # the fewest whose labels can differ
_FALLBACK_VALIDATION_SHARE = 0.25  # of the training nodes, where a split lacks validation nodes


class Split(NamedTuple):
    """The labelled nodes of one split, by number."""

    train: Array
    validation: Array
    test: Array


class SplitOrigin(Struct, frozen=True):
    """Where the splits come from: a seeded draw, the dataset, or the predicted nodes."""

    source: Literal["random", "dataset", "predictions"]
    description: str


RANDOM_SPLITS = SplitOrigin("random", "seeded 50/25/25")
DATASET_SPLITS = SplitOrigin("dataset", "the dataset's own")


def choose_splits(
    graph: Graph, training: Training, *, repeat: bool
) -> tuple[list[Split], SplitOrigin]:
    """Return a split for each run, and where they come from.

    With `repeat`, the dataset's splits are used again if there are more runs than splits. That
    suits models with random initial weights.
    """
    if not graph.splits or training.random_splits:
        return random_splits(graph, training), RANDOM_SPLITS
    splits = dataset_splits(graph)
    return list(islice(cycle(splits) if repeat else splits, training.runs)), DATASET_SPLITS


def dataset_splits(graph: Graph) -> Iterator[Split]:
    """Yield the dataset's own splits, and raise `CannotFit` on reaching an unusable one.

    If the validation nodes lack two classes, a quarter of the training nodes join them.
    """

    def has_enough_labels(nodes: Array) -> bool:
        return len(np.unique(graph.labels[nodes])) > (1 if graph.classes else 0)

    all_parts = zip(*vars(graph.splits).values(), strict=True)
    for number, parts in enumerate(all_parts, graph.origin.first_split):
        masks = np.stack(parts) & graph.target.labelled
        train, validation, test = map(np.flatnonzero, masks)
        problems = {
            "puts a node in two parts": (masks.sum(axis=0) > 1).any(),
            "has no labelled test node": not len(test),
            "has too few training labels to tell apart": not has_enough_labels(train),
        }
        for problem, applies in problems.items():
            if applies:
                raise CannotFit(
                    f"Split {number} of {graph.name} {problem}.",
                    "correct the split, or give --random-splits",
                )
        if not has_enough_labels(validation):
            train, held_out = hold_out(graph, train, _FALLBACK_VALIDATION_SHARE)
            validation = np.append(validation, held_out)
        yield Split(train, validation, test)


def split_for_features(graph: Graph, training: Training) -> tuple[Split, SplitOrigin]:
    """Return one split that does not depend on the labels' values, and where it comes from.

    In a stratified split, changing one label moves other nodes between the parts. So a random
    split is stratified only if `training.random_splits` asks for that of the other commands.
    The dataset's test nodes may be unlabelled, as they are in a competition.
    """
    if training.random_splits:
        return random_splits(graph, training)[0], RANDOM_SPLITS
    labelled, shares = graph.target.labelled, random_keys(graph, training.seed) / 2.0**64
    if graph.splits:
        origin, (train, validation, test) = DATASET_SPLITS, _first_masks(graph, graph.splits)
    else:
        origin, parts = RANDOM_SPLITS, np.searchsorted(CUTS, shares, "right")
        require_labels(graph, int(labelled.sum()), _MIN_LABELLED, "training")
        train, validation, test = ((parts == part) & labelled for part in range(3))
    train, validation = train & labelled, validation & labelled
    if not validation.any():
        validation = train & (shares < _FALLBACK_VALIDATION_SHARE)
        train &= ~validation
    require_labels(graph, int(train.sum()), _MIN_TRAINING_NODES, "training")
    return Split(*map(np.flatnonzero, (train, validation, test))), origin


def _first_masks(graph: Graph, splits: Splits) -> Array:
    """Return the three masks of the dataset's first split, and refuse any overlap among them."""
    masks = np.stack([splits.train[0], splits.validation[0], splits.test[0]])
    if (masks.sum(axis=0) > 1).any():
        raise CannotFit(
            f"Split {graph.origin.first_split} of {graph.name} puts a node in two parts.",
            "correct the split, or give --random-splits",
        )
    return masks


def random_splits(graph: Graph, training: Training) -> list[Split]:
    """Return a different `random_split` for each run, as node numbers."""
    require_labels(graph, int(graph.target.labelled.sum()), _MIN_LABELLED, "training")
    masks = (random_split(graph, training.seed, run=run) for run in range(training.runs))
    return [Split(*map(np.flatnonzero, (m.train, m.validation, m.test))) for m in masks]


def random_keys(graph: Graph, seed: int, run: int = 0) -> Array:
    """Return a pseudo-random 64-bit key for each node, from the hash of its id."""
    return scramble(text_hashes(graph.ids) + np.uint64((seed + (run << _SEED_BITS)) % 2**64))


def random_split(graph: Graph, seed: int, *, run: int = 0, groups: Array | None = None) -> Splits:
    """Return the masks of one stratified 50/25/25 split of the labelled nodes.

    Each `run` gives another split. Nodes with the same value in `groups` stay in one part.
    """
    keys, strata = random_keys(graph, seed, run), graph.target.strata()
    return as_splits(graph, _stratified_parts(keys, strata, CUTS, groups))


def hold_out(graph: Graph, nodes: Array, share: float, seed: int = 0) -> tuple[Array, Array]:
    """Divide some labelled nodes into those that are kept and a stratified held-out `share`.

    This subdivides a split that the user gave, which renaming the ids must not change. The keys
    are therefore hashed node numbers, and `graph` should be in canonical order.
    """
    require_labels(graph, len(nodes), _MIN_LABELLED, "training")
    keys = scramble(scramble(nodes.astype(np.uint64) + np.uint64(1)) + np.uint64(seed))
    is_held_out = _stratified_parts(keys, graph.target.strata()[nodes], [1 - share]) == 1
    return nodes[~is_held_out], nodes[is_held_out]


def as_splits(graph: Graph, parts: Array) -> Splits:
    """Return the masks of one split, given each node's part: 0, 1, 2 or `NO_PART`.

    Unlabelled nodes are left out.
    """
    train, validation, test = ((parts == part) & graph.target.labelled for part in range(3))
    return Splits(train=train[None], validation=validation[None], test=test[None])


def _stratified_parts(
    keys: Array, strata: Array, cuts: Sequence[float], groups: Array | None = None
) -> Array:
    """Return each node's part, by sorting each stratum by key and cutting at the shares `cuts`.

    A group takes the key and the stratum of its member with the smallest key.
    """
    count, by_key = len(keys), keys.argsort()
    leaders = np.arange(count)
    if groups is not None:
        leaders[by_key] = by_key[first_of_group(groups[by_key])]
    strata = strata[leaders].astype(np.int64) - UNLABELLED  # the unlabelled are stratum 0
    sizes = np.bincount(strata)

    order, position = np.lexsort((keys[leaders], strata)), np.empty(count)
    position[order] = np.arange(count) - (sizes.cumsum() - sizes)[strata[order]]
    group_start = np.full(count, np.inf)
    np.minimum.at(group_start, leaders, position)

    # The classes' turns follow their smallest keys, since their numbers follow their names.
    smallest_keys = np.full(len(sizes), np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(smallest_keys, strata, keys)
    offsets = np.zeros(len(sizes))
    offsets[1 + smallest_keys[1:].argsort()] = np.resize(_ROUNDING_OFFSETS, len(sizes) - 1)
    shares = (group_start[leaders] + offsets[strata]) / sizes[strata]
    return np.searchsorted(cuts, shares, "right")
