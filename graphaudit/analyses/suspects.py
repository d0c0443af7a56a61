"""`suspects`."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from graphaudit.analyses import costs, signal
from graphaudit.analyses.request import Request, public
from graphaudit.analyses.types import LabelsLike, SourceLike
from graphaudit.checks import twins
from graphaudit.checks.evidence import Defects, NotRun
from graphaudit.checks.settings import Thresholds
from graphaudit.engines.choice import engine_for
from graphaudit.errors import DownloadError
from graphaudit.kernels import arrays
from graphaudit.kernels.runs import split_keys
from graphaudit.kernels.types import Array
from graphaudit.learn import links, noise, plan
from graphaudit.learn.model_error import NOISY_SHARE
from graphaudit.model.findings import Defect
from graphaudit.model.graph import UNLABELLED, Graph
from graphaudit.options import Options
from graphaudit.reports.parts import origin_notes
from graphaudit.reports.suspects import Suspects

_FEWEST_LABELS = 50


NEEDS = replace(signal.NEEDS, cost=costs.suspects, graph_for="suspects", one_label_for="suspects")


@public
def suspects(
    source: SourceLike, labels: LabelsLike | None = None, **options: Unpack[Options]
) -> Suspects:
    """Find the nodes whose label is probably wrong, and estimate how many there are.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.suspects("cora").can_tell
    True
    """
    request = Request(labels, options)
    return compute_suspects(request.graph(request.source(source), NEEDS))


def compute_suspects(graph: Graph) -> Suspects:
    plan.need_classes(graph)
    if (count := np.count_nonzero(graph.labels != UNLABELLED)) < _FEWEST_LABELS:
        raise plan.CannotFit(
            f"{graph.name} has only {count} labelled nodes to learn from.",
            f"suspects takes at least {_FEWEST_LABELS}",
        )
    directed, notes = signal.directions(graph)[0], origin_notes(graph.origin)
    try:
        found = noise.estimate(graph, directed)
    except DownloadError as error:
        notes = [f"The features could not be fetched, so none were used. {error.message}", *notes]
        found = noise.estimate(replace(graph, features=None), directed)
    obstacle = _obstacle(graph, found)
    at = np.flatnonzero((found.scores > 0.5) & (found.is_significant and obstacle is None))
    at = at[np.argsort(-found.scores[at], kind="stable")]
    nodes, suggested = found.nodes[at], found.suggested[at]
    agreeing, neighbours = _neighbours(graph, nodes, suggested)
    share, margin = (found.share, found.margin) if found.is_significant else (0.0, NOISY_SHARE)
    return Suspects(
        name=graph.name,
        subject=graph.origin.subject,
        classes=graph.classes,
        labelled=len(found.nodes),
        estimated_share=None if obstacle else share,
        margin=margin,
        obstacle=obstacle,
        nodes=nodes,
        ids=arrays.take(graph.ids, nodes),
        labels=graph.labels[nodes],
        suggested=suggested,
        scores=found.scores[at],
        agreeing=agreeing,
        neighbours=neighbours,
        by_features=None if found.by_features is None else found.by_features[at],
        notes=tuple(notes),
    )


def _obstacle(graph: Graph, found: noise.Noise) -> str | None:
    """Why the data cannot tell, if it cannot."""
    if found.skill < noise.LEAST_SKILL:
        return (
            f"held-out models avoid only {max(found.skill, 0):.0%} of the error of the "
            "majority-class baseline"
        )
    each = (replace(one, splits=None) for one in graph.each_relation() if one.shared is None)
    if any(twins.leaks(engine_for(one), Thresholds().twin_share) for one in each):
        return "twins make the models too sure, until graphaudit fix removes them"
    if not found.is_significant and not found.is_clean:
        return (
            "the models' own error could explain the labels that they contradict, but so could "
            f"{NOISY_SHARE:.0%} or more of wrong labels"
        )
    return None


def _neighbours(graph: Graph, nodes: Array, suggested: Array) -> tuple[Array, Array]:
    """Each node's labelled neighbours in all relations: of the suggested class, and all."""
    counts = np.zeros((len(nodes), len(graph.classes)), np.int64)
    place = np.full(graph.nodes, -1)
    place[nodes] = np.arange(len(nodes))
    for one in graph.each_relation(chains=False):
        if one.shared is not None:
            far, members = split_keys(one.shared.keys)
            known = graph.labels[members] != UNLABELLED
            counts += links.through(
                far[known], members[known], graph.labels, nodes, counts.shape[1]
            )
        ends = one.edges.pairs()
        for near, other in (ends, ends[::-1]):
            at = np.flatnonzero(place[near] >= 0)
            at = at[graph.labels[other[at]] != UNLABELLED]
            np.add.at(counts, (place[near[at]], graph.labels[other[at]]), 1)
    return counts[np.arange(len(nodes)), suggested], counts.sum(axis=1)


def label_noise(graph: Graph) -> Defects:
    """The rule of that name."""
    try:
        return noise_defects(compute_suspects(graph))
    except plan.CannotFit as error:
        return noise_defects(error.message.removesuffix("."))


def noise_defects(found: Suspects | str) -> Defects:
    """The rule's defect, given the suspects or the reason why there are none."""
    if isinstance(found, str):
        raise NotRun(found)
    if found.estimated_share is None:
        raise NotRun("the data cannot tell wrong labels from hard ones")
    if found.estimated_share > max(NOISY_SHARE, 1.5 * found.margin):
        yield Defect(found.summary, found.ids)
