"""Rules about train, validation and test sets."""

from collections.abc import Sequence

import numpy as np

from graphaudit.checks.evidence import Defects, Evidence, NotRun
from graphaudit.errors import listed
from graphaudit.kernels.types import Array
from graphaudit.model.findings import Defect
from graphaudit.model.summaries import PARTS, SplitSummary

_FEWEST_TESTED = 30
_DEALS = 200  # for each split; chance then passes for a shift in at most 1 graph of 200
_DEALS_AT_ONCE = 50
_MOST_DEALT = 10**9 - 1  # NumPy's limit


def each_split(evidence: Evidence) -> list[tuple[str, SplitSummary]]:
    """Each split, after the words that begin a finding about it."""
    if not evidence.engine.has_splits:
        raise NotRun("the graph has no splits")
    splits = evidence.engine.splits()
    if len(splits) == 1:
        return [("In the split, ", splits[0])]
    return [(f"In split {at} of {len(splits)}, ", one) for at, one in enumerate(splits, 1)]


def _classes(evidence: Evidence) -> tuple[str, ...]:
    if not evidence.engine.profile.classes:
        raise NotRun("the graph has no classes")
    return evidence.engine.profile.classes


def overlap(evidence: Evidence) -> Defects:
    splits = each_split(evidence)
    if all(sum(map(bool, split.nodes.values())) < 2 for _, split in splits):
        raise NotRun("no split has nodes in two of train, validation and test")
    for where, split in splits:
        for shared in split.shared:
            one, other = shared.parts
            message = f"{where}{one} and {other} share {len(shared.ids):,} of their nodes."
            yield Defect(message, shared.ids)
            return


def empty(evidence: Evidence) -> Defects:
    """Test nodes whose labels are withheld are no fault."""
    for where, split in each_split(evidence):
        tested = np.flatnonzero(split.sizes["test"])
        if lacking := [part for part in ("train", "test") if not split.nodes[part]]:
            yield Defect(f"{where}there is no {' and no '.join(lacking)} node.")
            return
        if len(tested) == 1 and len(classes := evidence.engine.profile.classes) > 1:
            yield Defect(f"{where}every test node has the class {listed([classes[tested[0]]])}.")
            return


def small_test_set(evidence: Evidence) -> Defects:
    splits = each_split(evidence)
    if not any(split.nodes["test"] for _, split in splits):
        raise NotRun("no split has test nodes")
    for where, split in splits:
        sizes, classes = split.sizes["test"], evidence.engine.profile.classes
        if 0 < (count := sizes.sum() or split.nodes["test"]) < _FEWEST_TESTED:
            yield Defect(f"{where}the test set has only {count:,} nodes.")
            return
        if len(classes) == 2 and 0 < sizes.min() < _FEWEST_TESTED:
            rarer = listed([classes[sizes.argmin()]])
            yield Defect(f"{where}the test set has only {sizes.min()} nodes of the class {rarer}.")
            return


def counts(splits: Sequence[SplitSummary]) -> dict[str, int]:
    """For `--require`: of several splits, the least."""
    least = {f"{part}_nodes": min((one.nodes[part] for one in splits), default=0) for part in PARTS}
    return {"splits": len(splits), **least}


def class_missing_from_train(evidence: Evidence) -> Defects:
    splits, classes = each_split(evidence), _classes(evidence)
    lacking = [(where, split) for where, split in splits if not split.sizes["train"].all()]
    if not lacking:
        return
    where, split = lacking[0]
    absent = np.flatnonzero(split.sizes["train"] == 0).tolist()
    what = "the class" if len(absent) == 1 else f"any of {len(absent)} classes:"
    message = f"{where}no training node has {what} {listed(classes[at] for at in absent)}."
    if len(lacking) > 1:
        message += f" In all, {len(lacking)} splits train without some class."
    yield Defect(message, evidence.engine.members(absent))


def shift(evidence: Evidence) -> Defects:
    """Class shares that differ between train and test by more than sampling explains."""
    splits, classes = each_split(evidence), _classes(evidence)
    if len(classes) < 2:
        raise NotRun("the graph has one class")
    sizes = [(where, split.sizes["train"], split.sizes["test"]) for where, split in splits]
    sizes = [(where, train, test) for where, train, test in sizes if train.any() and test.any()]
    if not sizes:
        raise NotRun("no split has labelled nodes in both train and test")
    for where, train, test in sizes:
        distance = float(_distance(train, test))
        if distance <= evidence.settings.thresholds.split_shift:
            continue
        if _beyond_chance(train, test, _DEALS * len(sizes)):
            one, other = train / train.sum(), test / test.sum()
            at = int(np.abs(one - other).argmax())
            yield Defect(
                f"{where}the class shares of train and test differ by {distance:.0%}; class "
                f"{listed([classes[at]])} has {one[at]:.0%} and {other[at]:.0%}.",
                evidence.engine.members([at]),
            )
            return


def _distance(train: Array, test: Array) -> Array:
    """Total variation between class shares, along the last axis."""
    one, other = (sizes / sizes.sum(axis=-1, keepdims=True) for sizes in (train, test))
    return np.abs(one - other).sum(axis=-1) / 2


def _beyond_chance(train: Array, test: Array, deals: int) -> bool:
    """Whether no random deal of the same nodes into train and test differs as much.

    This permutation test holds for classes of any size, which chi-squared does not.
    """
    thinning = int(train.sum() + test.sum()) // _MOST_DEALT + 1
    by_size = np.lexsort((test, train))  # so that the classes' names do not change the draws
    train, test = train[by_size] // thinning, test[by_size] // thinning
    both, random = train + test, np.random.default_rng(0)
    reached = _distance(train, test) - 1e-12  # a tie counts, however it is rounded
    for _ in range(deals // _DEALS_AT_ONCE):
        dealt = random.multivariate_hypergeometric(both, int(train.sum()), _DEALS_AT_ONCE)
        if (_distance(dealt, both - dealt) >= reached).any():
            return False
    return True
