"""The statistics of a source or of the known labels over one neighbourhood.

Each function returns its columns as pairs of a description and values. `column` describes the
neighbourhood, and the function fills in the source and the statistic.
"""

from collections.abc import Iterator

import numpy as np
from msgspec import structs

from graphaudit.aggregates.columns import Column, Statistic
from graphaudit.aggregates.neighbourhoods import Neighbourhood, WeightedNeighbourhood
from graphaudit.aggregates.sources import Source, as_float32
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.types import Array
from graphaudit.model.targets import Classification, MultiLabel

# These bound the number of label columns.
MAX_CLASSES = 48  # more classes or labels are pooled into this many groups
MAX_COUNTED_CLASSES = 8  # with more, the shares and the number of known labels must do
_BLOCK_CELLS = 1 << 22  # of class indicators at a time, which bounds their memory

Described = tuple[Column, Array]


def source_statistics(
    column: Column, neighbourhood: Neighbourhood, source: Source
) -> list[Described]:
    """Return the mean, maximum, minimum and spread, and for an edge attribute also the sum.

    The mean of zeros and ones implies their maximum and minimum, so those are left out.
    """
    values, is_present = source.values, ~np.isnan(source.values)
    counts = neighbourhood.counts
    if not is_present.all():
        counts = neighbourhood.sums(is_present[:, None])[:, 0]
    sums = neighbourhood.sums(np.where(is_present, values, 0)[:, None])[:, 0]
    is_category = source.category is not None
    results: dict[Statistic, Array] = {"share" if is_category else "mean": _ratio(sums, counts)}
    if column.group == "edge_attributes":
        results["count" if is_category else "sum"] = sums
    # Neither a label nor a later edge row may decide which columns there are.
    is_static = column.group in ("neighbour_features", "shared_attributes")
    if not (is_category or (is_static and arrays.is_binary(values[is_present]))):
        largest, smallest = neighbourhood.maxima(values), -neighbourhood.maxima(-values)
        results |= {"max": largest, "min": smallest, "spread": largest.astype(float) - smallest}
    column = structs.replace(column, source=source.name, category=source.category)
    return [
        (structs.replace(column, statistic=statistic), as_float32(result))
        for statistic, result in results.items()
    ]


def known_mean(
    column: Column, neighbourhood: WeightedNeighbourhood, source: Source, known: Array
) -> Described:
    """Return the weighted mean of a source, given the total weight of its `known` values."""
    sums = neighbourhood.sums(np.nan_to_num(source.values)[:, None])[:, 0]
    column = structs.replace(column, source=source.name, statistic="mean")
    return column, as_float32(_ratio(sums, known))


def class_indicators(target: Classification | MultiLabel, known: Array) -> tuple[list[str], Array]:
    """Return the classes' names, and a mask of the `known` nodes of each, as columns.

    Classes are pooled by position, since a choice by frequency would depend on a node's own label.
    """
    names = list(target.names)
    if len(names) > MAX_CLASSES:
        names = [f"group_{group + 1}" for group in range(MAX_CLASSES)]
    indicators = np.zeros((len(target.labels), len(names)), bool)
    if isinstance(target, Classification):
        indicators[known, target.labels[known].astype(np.int64) % MAX_CLASSES] = True
        return names, indicators
    for block in parallel.blocks(len(known), _BLOCK_CELLS // target.width + 1):
        nodes, labels = np.nonzero(target.truth(known[block]))
        indicators[known[block][nodes], labels % MAX_CLASSES] = True
    return names, indicators


def class_statistics(
    column: Column,
    neighbourhood: Neighbourhood | WeightedNeighbourhood,
    names: list[str],
    indicators: Array,
    known: Array,
) -> Iterator[Described]:
    """Yield each class's share of the `known` labels in a neighbourhood, and any plain count."""
    block_width = _BLOCK_CELLS // max(len(indicators), neighbourhood.held_links) + 1
    for block in parallel.blocks(len(names), block_width):
        sums = neighbourhood.sums(indicators[:, block])
        for name, counts in zip(names[block], sums.T, strict=True):
            counted = structs.replace(column, source="label", category=name, statistic="count")
            yield structs.replace(counted, statistic="share"), as_float32(_ratio(counts, known))
            if len(names) <= MAX_COUNTED_CLASSES and column.weight is None:
                yield counted, as_float32(counts)


def _ratio(sums: Array, counts: Array) -> Array:
    return np.asarray(sums / np.where(counts > 0, counts, np.nan))
