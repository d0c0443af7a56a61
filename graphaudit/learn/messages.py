"""One round of learnt message passing, with boosted trees as the message function.

An aggregate summarises one column at a time, so it cannot count the neighbours that meet several
conditions at once. Here trees predict a node's target from a single neighbour: from its features,
and from the known labels around it. A second model then combines a node's messages.
"""

from typing import Any

import numpy as np
from msgspec import Struct
from scipy import sparse

from graphaudit.kernels.types import Array, Sparse
from graphaudit.learn import boosting, estimators, screening
from graphaudit.learn.estimators import KnownTargets
from graphaudit.learn.split_models import SplitModels

# These bound the time. Each link of a sampled node gets a message, and few train the trees.
_MAX_LINKS, _MAX_TRAINING_LINKS, _MAX_VALIDATION_LINKS = 400_000, 30_000, 10_000
_MAX_TREES = 30


class Senders(Struct, frozen=True, eq=False):
    """The neighbours of the sampled nodes."""

    nodes: Array  # sorted
    features: Array  # a row for each of `nodes`


def find_senders(adjacency: Sparse, rows: Array, features: Array) -> Senders | None:
    """Return the neighbours of the nodes `rows`, unless they have too many links."""
    if not 0 < np.diff(adjacency.indptr)[rows].sum() <= _MAX_LINKS:
        return None
    nodes = np.unique(adjacency[rows].indices)
    return Senders(nodes, features[nodes])


def fit_messages(
    models: SplitModels, adjacency: Sparse, senders: Senders, residuals: KnownTargets
) -> list[Array]:
    """Predict the residuals of the held-out nodes, for a regression target or two classes."""
    links = adjacency[models.nodes]
    degrees, sender = np.diff(links.indptr), senders.nodes.searchsorted(links.indices)
    receiver = np.repeat(np.arange(len(degrees)), degrees)
    targets = np.vstack([residuals.train, residuals.validation])[:, :1]
    ends = links.indptr[[len(residuals.train), len(targets)]]
    train = _evenly_spaced(0, ends[0], _MAX_TRAINING_LINKS)
    validation = _evenly_spaced(ends[0], ends[1], _MAX_VALIDATION_LINKS)
    if len(train) < boosting.MIN_TRAINING_ROWS:
        return []
    known = KnownTargets(targets[receiver[train]], targets[receiver[validation]])
    screened = senders.features[sender[np.concatenate([train, validation])]]
    if not (columns := screening.select_columns(screened, known).columns):
        return []
    x = np.hstack(
        [
            senders.features[:, columns][sender],
            _other_labels(models, adjacency[senders.nodes], sender, models.nodes[receiver]),
        ]
    )
    x = np.vstack([x[train], x[validation], x])  # all links follow as test rows, to be predicted
    fitted = boosting.boosted_trees(x, known, "regression", _MAX_TREES)
    if not fitted:
        return []
    pooled = _pool(fitted[0][len(validation) :, 0], links.indptr)
    scaled = estimators.stack_and_scale(pooled, np.arange(len(degrees)), residuals)
    return [estimators.ridge(scaled, residuals), estimators.rbf_ridge(scaled, residuals)]


def _evenly_spaced(start: int, stop: int, limit: int) -> Array:
    """Return at most `limit` positions from the whole range.

    The first links would not do, as a sample that favours a rare class has most of it at the end.
    """
    return np.linspace(start, stop, min(stop - start, limit), endpoint=False, dtype=np.int64)


def _other_labels(models: SplitModels, rows: Sparse, sender: Array, receivers: Array) -> Array:
    """Return, for each link, the number of the sender's unlabelled neighbours and its labels' sum.

    The receiver counts as unlabelled, so its own label never reaches it. `rows` are the senders'
    rows of the adjacency matrix.
    """
    is_known = np.zeros(rows.shape[1])
    is_known[models.train] = 1
    labels: Array = models.train_targets[:, -1].astype(np.float64)
    if models.task == "classification":  # exact counts, in which rounding leaves no trace
        labels = 1.0 * (labels > 0)
    pattern: Any = sparse.csr_array(
        (np.ones(rows.nnz), rows.indices, rows.indptr), shape=rows.shape
    )
    unlabelled = (pattern @ (1 - is_known))[sender] + is_known[receivers]
    sums = (pattern @ labels)[sender] - labels[receivers]
    return np.column_stack([unlabelled, sums]).astype(np.float32)


def _pool(messages: Array, indptr: Array) -> list[Array]:
    """Return the sum, mean, maximum and minimum of each node's messages, or 0 without any."""
    degrees = np.diff(indptr)
    starts, pooled = indptr[:-1][degrees > 0], np.zeros((3, len(degrees), 1), np.float32)
    for block, reduction in zip(pooled, (np.add, np.maximum, np.minimum), strict=True):
        block[degrees > 0, 0] = reduction.reduceat(messages, starts)
    return [pooled[0] / np.maximum(degrees, 1)[:, None], *pooled]
