"""Whether one model's test scores show it to be better than another's."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Literal

import numpy as np

from graphaudit.errors import quoted
from graphaudit.kernels.types import Array
from graphaudit.learn.gains import Estimate
from graphaudit.model.graph import Graph

Word = Literal["yes", "no", "unclear"]

_LEAST_GAIN = 0.01  # for "Yes"
_RULED_OUT_GAIN = 0.02  # for "No"
_FEWEST_TEST_NODES = 30
_FEWEST_OF_A_CLASS = 20  # for ROC AUC


@dataclass(frozen=True, kw_only=True)
class Sample:
    """What the test nodes can show."""

    trials: float  # the distinct ones; for ROC AUC, as many as give an accuracy the same variance
    guess: float  # the score of always guessing the largest class
    too_few: str | None  # the count, in words, if they cannot show anything


def sample_of(graph: Graph, tests: Sequence[Array]) -> Sample:
    """`tests` has each run's test nodes."""

    def sizes(nodes: Array) -> Array:
        return np.bincount(graph.labels[nodes], minlength=len(graph.classes))

    each, distinct = np.array(list(map(sizes, tests))), sizes(np.unique(np.concatenate(tests)))
    if len(graph.classes) == 2:
        fewest, rare = int(each.min()), graph.classes[int(each.min(axis=0).argmin())]
        count = f"class {quoted(rare)} has {fewest} of the test nodes"
        trials, guess, needed = 3 * distinct.prod() / distinct.sum(), 0.5, _FEWEST_OF_A_CLASS
    else:
        fewest = int(each.sum(axis=1).min())
        count = f"a test set has {fewest} of the nodes"
        trials, needed = distinct.sum(), _FEWEST_TEST_NODES
        guess = float((each.max(axis=1) / each.sum(axis=1)).mean())
    too_few = f"{count}, and a verdict takes {needed}" if fewest < needed else None
    return Sample(trials=float(trials), guess=guess, too_few=too_few)


@dataclass(frozen=True)
class Answer:
    helps: bool | None  # None: the models were not trained, or the test nodes are too few
    text: str


def compare(
    names: tuple[str, str], ours: Sequence[float], theirs: Sequence[float], sample: Sample
) -> Answer:
    """Whether the first model beats the second, from their test scores run by run."""
    if sample.too_few:
        return Answer(None, f"Too few to tell: {sample.too_few}.")
    scores = f"{names[0]} scores {fmean(ours):.1%} and {names[1]} {fmean(theirs):.1%}"
    lead = _lead(ours, theirs, sample.trials)
    word = judge(lead, _lead(ours, [sample.guess] * len(ours), sample.trials), sample)
    if word == "unclear" and judge(lead, lead, sample) == "yes":
        scores += f", but guessing scores {sample.guess:.1%}"
    opening = {"yes": "Yes", "no": "No", "unclear": "Not clearly"}[word]
    return Answer(word == "yes", f"{opening}: {scores}.")


def judge(lead: Estimate, over_guessing: Estimate, sample: Sample) -> Word:
    if sample.too_few:
        return "unclear"
    if lead.value + lead.margin < _RULED_OUT_GAIN:
        return "no"
    # On labels that are noise, the model that overfits less leads without having learnt anything.
    has_learnt = over_guessing.value >= over_guessing.margin
    return "yes" if has_learnt and lead.value >= max(_LEAST_GAIN, lead.margin) else "unclear"


def _lead(ours: Sequence[float], theirs: Sequence[float], trials: float) -> Estimate:
    """The mean lead, and two standard errors: over runs or over test nodes, whichever is more."""
    leads = [one - other for one, other in zip(ours, theirs, strict=True)]
    over_runs = stdev(leads) / len(leads) ** 0.5 if len(leads) > 1 else 0
    # Agresti and Caffo add a hit and a miss, so that a perfect score still has an error.
    rates = [(fmean(scores) * trials + 1) / (trials + 2) for scores in (ours, theirs)]
    over_nodes = (sum(rate * (1 - rate) for rate in rates) / (trials + 2)) ** 0.5
    return Estimate(fmean(leads), 2 * max(over_runs, over_nodes))
