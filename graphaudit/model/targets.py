"""What is predicted for each node: a class, a regression target, or several labels.

The three variants of `Target` have the same attributes and methods, which `Classification`
describes, so most code need not know which one it has.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from msgspec import Struct, structs

from graphaudit.kernels import arrays, bits, parallel
from graphaudit.kernels.hashing import scramble, text_hashes
from graphaudit.kernels.types import Array

UNLABELLED = -1

_BLOCK_CELLS = 1 << 20  # of a multi-label indicator matrix, which is unpacked a block at a time


class Classification(Struct, frozen=True, eq=False):
    """At most one class for each node. The classes may be the bins of a numeric target."""

    labels: Array  # each node's index into `names`, or UNLABELLED
    names: tuple[str, ...]
    spellings: tuple[str, ...] | None = None  # of each class, if the user's labels are typed text
    values: Array | None = None  # each node's number before it was binned; NaN if it has none

    @property
    def labelled(self) -> Array:
        """The mask of the nodes that have a target."""
        return np.asarray(self.labels != UNLABELLED)

    @property
    def width(self) -> int:
        """The number of columns of a prediction."""
        return max(len(self.names), 1)

    def strata(self) -> Array:
        """Return the groups to stratify by, with UNLABELLED for a node without a target."""
        return self.labels

    def hashes(self) -> Array:
        """Return 64 bits of each node's target, whatever the classes' order, or 0 without one."""
        return np.append(_name_hashes(self.names), np.uint64(0))[self.labels]

    def truth(self, nodes: Array) -> Array:
        """Return the targets of some nodes as metrics take them, like scikit-learn's `y_true`."""
        return self.labels[nodes]

    def perfect_predictions(self, nodes: Array) -> Array:
        """Return what a perfect model predicts for some nodes, in rows of `width` columns."""
        return np.equal.outer(self.labels[nodes], np.arange(len(self.names))).astype(np.float32)

    def text(self, node: int) -> str:
        """Return the target of a labelled node, for display."""
        return self.names[int(self.labels[node])]

    def take(self, nodes: Array) -> Classification:
        """Return the target whose node `i` is node `nodes[i]` of this one."""
        values = None if self.values is None else self.values[nodes]
        return structs.replace(self, labels=self.labels[nodes], values=values)

    def masked(self, keep: Array) -> Classification:
        """Return the target in which the nodes outside the mask `keep` are unlabelled."""
        labels = np.where(keep, self.labels, UNLABELLED).astype(self.labels.dtype)
        values = None if self.values is None else np.where(keep, self.values, np.nan)
        return structs.replace(self, labels=labels, values=values)

    def take_columns(self, columns: Array) -> Classification:
        """Return the target whose class `i` is class `columns[i]` of this one."""
        numbers = np.full(len(self.names) + 1, UNLABELLED, self.labels.dtype)
        numbers[columns] = np.arange(len(columns))
        return Classification(
            labels=numbers[self.labels],
            names=tuple(self.names[column] for column in columns),
            spellings=self.spellings and tuple(self.spellings[column] for column in columns),
            values=self.values,
        )


class Regression(Struct, frozen=True, eq=False, dict=True):
    """A number for each node."""

    values: Array  # NaN for an unlabelled node

    names: ClassVar[tuple[str, ...]] = ()
    width: ClassVar[int] = 1

    @property
    def labelled(self) -> Array:
        return np.asarray(~np.isnan(self.values))

    @cached_property
    def labels(self) -> Array:
        return _as_one_class(self.labelled)

    def strata(self) -> Array:
        """Return 1 for the nodes above the median, and 0 for the other labelled nodes."""
        if not (labelled := self.labelled).any():
            return self.labels
        median = np.quantile(self.values[labelled], 0.5, method="inverted_cdf")
        return np.where(labelled, self.values > median, UNLABELLED)

    def hashes(self) -> Array:
        # Adding 0 turns -0 into 0, and inverting the bits keeps 0 from hashing to 0.
        hashes = scramble(~(self.values.astype(np.float64) + 0.0).view(np.uint64))
        return np.where(self.labelled, hashes, np.uint64(0))

    def truth(self, nodes: Array) -> Array:
        return self.values[nodes]

    def perfect_predictions(self, nodes: Array) -> Array:
        return self.values[nodes, None]

    def text(self, node: int) -> str:
        return f"{self.values[node]:.15g}"

    def take(self, nodes: Array) -> Regression:
        return Regression(self.values[nodes])

    def masked(self, keep: Array) -> Regression:
        return Regression(np.where(keep, self.values, np.nan))


class MultiLabel(Struct, frozen=True, eq=False, dict=True):
    """A set of labels for each node. A node whose set is empty is unlabelled."""

    names: tuple[str, ...]
    bitsets: Array  # a row for each node, in the form of `kernels.bits`

    @property
    def labelled(self) -> Array:
        return np.asarray(self.bitsets.any(axis=1))

    @cached_property
    def labels(self) -> Array:
        return _as_one_class(self.labelled)

    @property
    def width(self) -> int:
        return max(len(self.names), 1)

    @property
    def blocks(self) -> list[slice]:
        """Ranges of nodes whose rows of `truth` take little memory."""
        return parallel.blocks(len(self.bitsets), _BLOCK_CELLS // self.width + 1)

    def strata(self) -> Array:
        return self.labels

    def hashes(self) -> Array:
        return np.asarray(np.einsum("ij,j", self.truth(slice(None)), _name_hashes(self.names)))

    def truth(self, nodes: Array | slice) -> Array:
        """Return the rows of the binary indicator matrix for some nodes."""
        return bits.unpacked(self.bitsets[nodes], len(self.names))

    def perfect_predictions(self, nodes: Array) -> Array:
        return self.truth(nodes).astype(np.float32)

    def text(self, node: int) -> str:
        (indicators,) = self.truth(slice(node, node + 1))
        return "+".join(self.names[label] for label in np.flatnonzero(indicators))

    def take(self, nodes: Array) -> MultiLabel:
        return MultiLabel(self.names, self.bitsets[nodes])

    def masked(self, keep: Array) -> MultiLabel:
        return MultiLabel(self.names, np.where(keep[:, None], self.bitsets, np.uint64(0)))

    def take_columns(self, columns: Array) -> MultiLabel:
        bitsets = np.vstack([bits.packed(self.truth(block)[:, columns]) for block in self.blocks])
        return MultiLabel(tuple(self.names[column] for column in columns), bitsets)


Target = Classification | Regression | MultiLabel


def numeric_values(target: Target) -> Array | None:
    """Return each node's number for a regression target, whether or not it is binned."""
    return None if isinstance(target, MultiLabel) else target.values


def label_type(classes: int) -> np.dtype[Any]:
    """Return the smallest signed dtype that holds a class index, so that labels stay in cache."""
    return np.min_scalar_type(-max(classes, 1) - 1)


def _as_one_class(labelled: Array) -> Array:
    """Return the `labels` of a target without classes, whose labelled nodes are all in class 0."""
    return np.where(labelled, np.int8(0), np.int8(UNLABELLED))


def _name_hashes(names: tuple[str, ...]) -> Array:
    return text_hashes(arrays.text_array(names))
