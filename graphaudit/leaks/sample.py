"""The sample of labelled nodes on which leaks are tested, and the classes that they are in."""

import numpy as np

from graphaudit.errors import quoted
from graphaudit.kernels.hashing import scramble, text_hashes
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph
from graphaudit.model.targets import Classification, MultiLabel, Regression, Target

_SAMPLE_SIZE, _MIN_PER_CLASS = 8000, 300  # nodes; small classes are oversampled up to the second
_MAX_OVERSAMPLED = 24_000  # nodes, in all small classes together
_MIN_MODE_SHARE = 0.1  # a regression target's most common value is a class from this share on
_MIN_COUNT_CLASSES = 10  # this many classes with whole numbers as names may be a count
FOLDS = slice(0, None, 2), slice(1, None, 2)


class LabelSample:
    """Labelled nodes, chosen and ordered by hashed id. Rare classes are oversampled.

    Each label of a multi-label target is a class. A regression target has two classes if one value
    is common, as with an amount that is often zero, and otherwise none.
    """

    def __init__(self, graph: Graph) -> None:
        self.target, self.label_name = graph.target, graph.origin.columns.get("label")
        self._classes = _as_classes(graph.target)
        labelled = np.flatnonzero(graph.target.labelled)
        rates = _sampling_rates(graph.target, len(labelled))[labelled]
        keys = scramble(text_hashes(graph.ids))[labelled]
        chosen = np.flatnonzero(keys / 2.0**64 <= rates)
        chosen = chosen[scramble(keys[chosen]).argsort()]
        self.nodes = labelled[chosen]
        self.weights = 1 / rates[chosen]  # the number of labelled nodes that each stands for
        self.is_complete = len(chosen) == len(labelled)
        self.numbers = _numbers(graph.target, self.nodes)  # the target, if it is numeric
        # A membership is a position in `nodes` with one of its classes.
        if isinstance(self._classes, MultiLabel):
            self.member_rows, classes = self._classes.truth(self.nodes).nonzero()
        else:
            self.member_rows = np.flatnonzero(self._classes.labelled[self.nodes])
            classes = self._classes.labels[self.nodes[self.member_rows]]
        # Classes are numbered in order of appearance, so that their names break no ties.
        distinct, first_rows, codes = np.unique(classes, return_index=True, return_inverse=True)
        self.member_classes = first_rows.argsort().argsort()[codes]
        self._target_classes = distinct[first_rows.argsort()]
        self.class_count = len(distinct)
        self.class_sizes = np.bincount(self.member_classes)
        self.class_weights = np.bincount(self.member_classes, self.weights[self.member_rows])
        self.class_shares = self.class_weights / max(self.weights.sum(), 1)

    def __len__(self) -> int:
        return len(self.nodes)

    def class_text(self, label: int) -> str:
        """Return how a sentence refers to a class, such as "is_fraud = 1"."""
        name = self._classes.names[self._target_classes[label]]
        if isinstance(self.target, Regression):
            return f"{self.label_name or 'target'} {name}"
        if isinstance(self.target, MultiLabel):
            return f"label {quoted(name)}"
        shown = name if name.isdecimal() else quoted(name)
        return f"{self.label_name} = {shown}" if self.label_name else f"class {shown}"

    def class_mask(self, label: int) -> Array:
        """Return the mask of a class among all nodes of the graph."""
        column = self._target_classes[label]
        if isinstance(self._classes, MultiLabel):
            return self._classes.take_columns(np.array([column])).labelled
        return np.asarray(self._classes.labels == column)


def _numbers(target: Target, nodes: Array) -> Array | None:
    """Return a numeric target's values. A count may have been read as classes."""
    if isinstance(target, MultiLabel):
        return None
    if target.values is not None:
        return np.asarray(target.values[nodes])
    if len(target.names) < _MIN_COUNT_CLASSES or not all(map(str.isdecimal, target.names)):
        return None
    return np.asarray(np.array(target.names, np.float64)[target.labels[nodes]])


def _as_classes(target: Target) -> Classification | MultiLabel:
    if not isinstance(target, Regression):
        return target
    values, counts = np.unique(target.values[target.labelled], return_counts=True)
    if not len(values) or counts.max() < _MIN_MODE_SHARE * counts.sum():
        return Classification(np.full(len(target.values), -1, np.int8), ())
    mode = values[counts.argmax()]
    labels = (target.values != mode).astype(np.int8)
    return Classification(labels, (f"= {mode:.15g}", f"!= {mode:.15g}")).masked(target.labelled)


def _sampling_rates(target: Target, labelled_count: int) -> Array:
    """Return the probability of each node to be chosen, which is that of its rarest class."""
    if isinstance(target, MultiLabel):
        sizes = np.sum([target.truth(block).sum(axis=0) for block in target.blocks], axis=0)
    else:
        sizes = np.bincount(target.labels[target.labelled], minlength=1)
    per_class = min(_MIN_PER_CLASS, _MAX_OVERSAMPLED / max(len(sizes), 1))
    overall_rate = _SAMPLE_SIZE / max(labelled_count, 1)
    rates = np.maximum(overall_rate, per_class / np.maximum(sizes, 1)).clip(max=1)
    if isinstance(target, MultiLabel):
        blocks = (target.truth(block) * rates for block in target.blocks)
        return np.concatenate([block.max(axis=1, initial=0) for block in blocks])
    return np.asarray(rates[target.labels])
