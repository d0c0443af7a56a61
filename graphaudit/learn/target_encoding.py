"""Out-of-fold target encoding: a category is replaced by the mean target of its training nodes."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from graphaudit.kernels.types import Array

_FOLDS = 5  # as in scikit-learn's TargetEncoder
_PRIOR_NODES = 5  # a category's mean is shrunk as if so many more nodes had the overall mean


def encode(codes: Array, targets: Array, train: Array, nodes: Array) -> Array:
    """Return the encoding of `nodes`, with a column for each column of `targets`.

    `codes` numbers every node's category from 0, and `targets` has a centred row for every node.
    Only the targets of `train` are read. `nodes` is divided into folds by position, and no node's
    encoding uses a target from its own fold.
    """
    categories = int(codes.max()) + 1
    sums, counts = _totals(codes[train], targets[train], categories)
    encoding = np.empty((len(nodes), targets.shape[1]), np.float32)
    for fold in _folds(np.isin(nodes, train)):
        left_out = np.intersect1d(nodes[fold], train, assume_unique=True)
        fold_sums, fold_counts = _totals(codes[left_out], targets[left_out], categories)
        means = (sums - fold_sums) / (counts - fold_counts + _PRIOR_NODES)
        encoding[fold] = means[codes[nodes[fold]]]
    return encoding


def _folds(is_train: Array) -> Iterator[Array]:
    """Yield the positions of each fold of training nodes, and then those of all other nodes."""
    positions = np.flatnonzero(is_train)
    yield from (positions[fold::_FOLDS] for fold in range(_FOLDS))
    yield np.flatnonzero(~is_train)


def _totals(codes: Array, targets: Array, categories: int) -> tuple[Array, Array]:
    """Return each category's sum of targets, and its number of rows as a column."""
    rows = len(codes)
    members = sparse.csr_array((np.ones(rows), (codes, np.arange(rows))), (categories, rows))
    return members @ targets, np.bincount(codes, minlength=categories)[:, None]
