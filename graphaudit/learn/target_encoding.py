"""Out-of-fold target encoding: a category is replaced by the mean target of its training nodes."""

import numpy as np
from scipy import sparse

from graphaudit.kernels.types import Array

_FOLDS = 5  # as in scikit-learn's TargetEncoder
_PRIOR_NODES = 5  # a category's mean is shrunk as if so many more nodes had the overall mean


def encode(codes: Array, targets: Array, train: Array, nodes: Array) -> Array:
    """Return the encoding of `nodes`, with a column for each column of `targets`.

    `codes` has every node's category, and `targets` has a centred row for every node.
    Only the targets of `train` are read. The training nodes among `nodes` are divided into folds
    by position, and no node's encoding uses a target from its own fold.
    """
    wanted, node_codes = np.unique(codes[nodes], return_inverse=True)
    train = train[np.isin(codes[train], wanted)]  # so the tables are no longer than `nodes`
    sums, counts = _totals(wanted.searchsorted(codes[train]), targets[train], len(wanted))
    encoding = (sums / (counts + _PRIOR_NODES))[node_codes].astype(np.float32)
    train_positions = np.flatnonzero(np.isin(nodes, train, kind="table"))
    for fold in range(_FOLDS):
        positions = train_positions[fold::_FOLDS]
        fold_codes = node_codes[positions]
        fold_sums, fold_counts = _totals(fold_codes, targets[nodes[positions]], len(wanted))
        means = (sums - fold_sums) / (counts - fold_counts + _PRIOR_NODES)
        encoding[positions] = means[fold_codes]
    return encoding


def _totals(codes: Array, targets: Array, categories: int) -> tuple[Array, Array]:
    """Return each category's sum of targets, and its number of rows as a column."""
    rows = len(codes)
    members = sparse.csr_array((np.ones(rows), (codes, np.arange(rows))), (categories, rows))
    return members @ targets, np.bincount(codes, minlength=categories)[:, None]
