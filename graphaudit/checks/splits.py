"""Rules about train, validation and test sets."""

from collections.abc import Sequence

import numpy as np

from graphaudit.checks.evidence import Defects, Evidence, NotRun, absence_reason, format_share
from graphaudit.errors import listed
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.model.findings import Defect
from graphaudit.model.summaries import PARTS, SplitSummary

_MIN_TEST_NODES = 30
# Planetoid samples 20 training nodes per class. These limits leave room for its variants.
_MAX_SAMPLED_PER_CLASS, _MAX_SAMPLED_SHARE = 100, 0.25
_PERMUTATIONS = 200  # times the number of splits, so at most 1 graph in 200 is a false positive
_PERMUTATION_BATCH = 50
_MAX_POPULATION = 10**9 - 1  # the limit of NumPy's multivariate_hypergeometric


def each_split(evidence: Evidence) -> list[tuple[str, SplitSummary]]:
    """Return each split with the words that begin a finding about it, or raise `NotRun`."""
    if not evidence.engine.has_splits:
        raise NotRun(absence_reason("splits", evidence.engine.profile.origin))
    splits = evidence.engine.splits()
    if len(splits) == 1:
        return [("In the split, ", splits[0])]
    return [(f"In split {n} of {len(splits)}, ", split) for n, split in enumerate(splits, 1)]


def _require_classes(evidence: Evidence) -> tuple[str, ...]:
    if not evidence.engine.profile.classes:
        raise NotRun("the graph has no classes")
    return evidence.engine.profile.classes


def overlap(evidence: Evidence) -> Defects:
    """Report the first split in which two parts share nodes."""
    splits = each_split(evidence)
    if all(sum(map(bool, split.nodes.values())) < 2 for _, split in splits):
        raise NotRun("no split has nodes in two of train, validation and test")
    for prefix, split in splits:
        for shared in split.shared:
            first, second = shared.parts
            message = f"{prefix}{first} and {second} share {len(shared.ids):,} of their nodes."
            yield Defect(message, shared.ids)
            return


def empty(evidence: Evidence) -> Defects:
    """Report the first split without training or test nodes, or with only one test class."""
    for prefix, split in each_split(evidence):
        tested = np.flatnonzero(split.sizes["test"])
        if missing := [part for part in ("train", "test") if not split.nodes[part]]:
            yield Defect(f"{prefix}there is no {' and no '.join(missing)} node.")
            return
        if len(tested) == 1 and len(classes := evidence.engine.profile.classes) > 1:
            only = evidence.engine.profile.origin.describe_class(classes[tested[0]])
            yield Defect(f"{prefix}every test node has {only}.")
            return


def coverage(evidence: Evidence) -> Defects:
    """Report the first split that leaves labelled nodes out, or that holds unlabelled nodes."""
    splits, graph = each_split(evidence), evidence.nodes.graph()
    assert graph.splits is not None
    labelled = graph.target.labelled
    total = int(labelled.sum())
    for index, (prefix, split) in enumerate(splits):
        if _samples_per_class(split.sizes["train"], total):
            continue
        in_split = np.any([masks[index] for masks in vars(graph.splits).values()], axis=0)
        problems = []
        if left_out := int((labelled & ~in_split).sum()):
            share = format_share(left_out, total)
            problems.append(f"{left_out:,} of {total:,} labelled nodes ({share}) are in no part")
        for part, masks in vars(graph.splits).items():
            if count := np.count_nonzero(masks[index] & ~labelled):
                size = np.count_nonzero(masks[index])
                problems.append(f"{count:,} of {size:,} {part} nodes have no label")
        if problems:
            nodes = arrays.take(graph.ids, np.flatnonzero(labelled != in_split))
            yield Defect(f"{prefix}{', and '.join(problems)}.", nodes)
            return


def _samples_per_class(train_sizes: Array, labelled: int) -> bool:
    """Return whether training takes the same few nodes from every class that has so many."""
    if len(train_sizes) < 2:
        return False
    per_class = train_sizes.max()
    is_few = (
        per_class <= _MAX_SAMPLED_PER_CLASS and train_sizes.sum() <= _MAX_SAMPLED_SHARE * labelled
    )
    return bool(is_few and 2 * np.count_nonzero(train_sizes == per_class) > len(train_sizes))


def small_test_set(evidence: Evidence) -> Defects:
    """Report the first split with too few test nodes, in all or in one of two classes."""
    splits = each_split(evidence)
    if not any(split.nodes["test"] for _, split in splits):
        raise NotRun("no split has test nodes")
    for prefix, split in splits:
        sizes, classes = split.sizes["test"], evidence.engine.profile.classes
        if 0 < (count := sizes.sum() or split.nodes["test"]) < _MIN_TEST_NODES:
            yield Defect(f"{prefix}the test set has only {count:,} nodes.")
            return
        if len(classes) == 2 and 0 < sizes.min() < _MIN_TEST_NODES:
            rarer = evidence.engine.profile.origin.describe_class(classes[sizes.argmin()])
            yield Defect(f"{prefix}the test set has only {sizes.min()} nodes with {rarer}.")
            return


def split_sizes(splits: Sequence[SplitSummary]) -> dict[str, int]:
    """Return the split sizes that `--require` can name, each the minimum over the splits."""
    smallest = {
        f"{part}_nodes": min((split.nodes[part] for split in splits), default=0) for part in PARTS
    }
    return {"splits": len(splits), **smallest}


def class_missing_from_train(evidence: Evidence) -> Defects:
    splits, classes = each_split(evidence), _require_classes(evidence)
    incomplete = [(prefix, split) for prefix, split in splits if not split.sizes["train"].all()]
    if not incomplete:
        return
    prefix, split = incomplete[0]
    absent = np.flatnonzero(split.sizes["train"] == 0).tolist()
    phrase = "the class" if len(absent) == 1 else f"any of {len(absent)} classes:"
    absent_names = listed(classes[label] for label in absent)
    message = headline = f"{prefix}no training node has {phrase} {absent_names}."
    if len(incomplete) > 1:
        message += f" In all, {len(incomplete)} splits have a class with no training node."
    yield Defect(message, evidence.engine.members(absent), first_sentence=headline)


def shift(evidence: Evidence) -> Defects:
    """Report the first split whose training and test class distributions differ significantly."""
    splits, classes = each_split(evidence), _require_classes(evidence)
    if len(classes) < 2:
        raise NotRun("the graph has one class")
    sizes = [(prefix, split.sizes["train"], split.sizes["test"]) for prefix, split in splits]
    sizes = [(prefix, train, test) for prefix, train, test in sizes if train.any() and test.any()]
    if not sizes:
        raise NotRun("no split has labelled nodes in both train and test")
    for prefix, train, test in sizes:
        distance = float(_total_variation(train, test))
        if distance <= evidence.settings.thresholds.split_shift:
            continue
        if _is_significant(train, test, _PERMUTATIONS * len(sizes)):
            train_shares, test_shares = train / train.sum(), test / test.sum()
            label = int(np.abs(train_shares - test_shares).argmax())
            shifted = evidence.engine.profile.origin.describe_class(classes[label])
            yield Defect(
                f"{prefix}the training and test class distributions differ by {distance:.0%}; "
                f"{shifted} has {train_shares[label]:.0%} and "
                f"{test_shares[label]:.0%} of their nodes.",
                evidence.engine.members([label]),
            )
            return


def _total_variation(train: Array, test: Array) -> Array:
    """Return the total variation distance between class distributions, along the last axis."""
    train_shares, test_shares = (
        sizes / sizes.sum(axis=-1, keepdims=True) for sizes in (train, test)
    )
    return np.abs(train_shares - test_shares).sum(axis=-1) / 2


def _is_significant(train: Array, test: Array, permutations: int) -> bool:
    """Return whether the real split differs more than every random split of the same nodes.

    This permutation test holds for classes of any size, which chi-squared does not.
    """
    thinning = int(train.sum() + test.sum()) // _MAX_POPULATION + 1
    by_size = np.lexsort((test, train))  # so that the classes' names do not change the draws
    train, test = train[by_size] // thinning, test[by_size] // thinning
    pooled, random = train + test, np.random.default_rng(0)
    observed = _total_variation(train, test) - 1e-12  # a tie counts, however it is rounded
    for _ in range(permutations // _PERMUTATION_BATCH):
        shuffled = random.multivariate_hypergeometric(pooled, int(train.sum()), _PERMUTATION_BATCH)
        if (_total_variation(shuffled, pooled - shuffled) >= observed).any():
            return False
    return True
