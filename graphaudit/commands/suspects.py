"""`suspects`.

The result of `suspects`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Unpack

import numpy as np
from msgspec import Struct, structs

from graphaudit import footprint
from graphaudit.checks import twins
from graphaudit.checks.evidence import Defects, NotRun
from graphaudit.checks.settings import Thresholds
from graphaudit.commands import signal
from graphaudit.commands.request import LabelsLike, SourceLike, public
from graphaudit.commands.result import SCHEMA, Report, plural
from graphaudit.commands.sections import origin_notes
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Ids
from graphaudit.learn import label_noise as noise
from graphaudit.learn import plan, propagation
from graphaudit.learn.label_noise import NOISY_SHARE
from graphaudit.model.findings import Defect
from graphaudit.model.graph import Graph
from graphaudit.model.links import Edges, SharedNeighbours
from graphaudit.model.targets import UNLABELLED
from graphaudit.model.verdict import Verdict
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline
from graphaudit.render.document import Block, Document, Grid, Paragraph, as_notes

_SHOWN = 20


class Suspect(Struct, frozen=True):
    id: str
    label: str
    suggested: str
    score: float  # the chance that the label is wrong
    evidence: str


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Suspects(Report):
    """A sequence of `Suspect`, the likeliest first. The arrays have an entry for each."""

    name: str
    subject: str  # the name, with the relation if only one of several was used
    classes: tuple[str, ...]
    labelled: int
    estimated_share: float | None  # of wrong labels; None where the data cannot tell
    margin: float  # how much higher the share could be, with 95% confidence
    verdict: Verdict  # on whether some labels are wrong; "unclear" if the data cannot tell
    nodes: Array
    ids: Ids
    labels: Array
    suggested: Array
    scores: Array
    agreeing: Array  # labelled neighbours of the suggested class
    neighbours: Array
    by_features: Array | None
    notes: tuple[str, ...]

    @property
    def can_tell(self) -> bool:
        return self.estimated_share is not None

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[Suspect]:
        for at, node in enumerate(self.ids.tolist()):
            label, suggested = (self.classes[one[at]] for one in (self.labels, self.suggested))
            yield Suspect(str(node), label, suggested, float(self.scores[at]), self._evidence(at))

    def _evidence(self, at: int) -> str:
        said = []
        if 2 * self.agreeing[at] >= self.neighbours[at] > 0:
            said.append(f"{self.agreeing[at]} of {plural(self.neighbours[at], 'neighbour')}")
        if self.by_features is not None and self.by_features[at] == self.suggested[at]:
            said.append("its features")
        return "; ".join(said) or "the pattern around it"

    @property
    def summary(self) -> str:
        if self.estimated_share is None:
            return f"The data cannot tell wrong labels from hard ones: {self.verdict.reason}."
        if self.estimated_share == 0:
            return (
                "No node is a suspect: the models' own error explains the labels that they "
                f"contradict. Up to {self.margin:.0%} of the {self.labelled:,} labels could still "
                "be wrong."
            )
        spread = f" (up to {self.estimated_share + self.margin:.1%})" if self.margin > 0.02 else ""
        return (
            f"About {self.estimated_share:.1%}{spread} of the {self.labelled:,} labels look wrong, "
            f"and {plural(len(self), 'node is a suspect', 'nodes are suspects')}."
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "name": self.name,
            "can_tell": self.can_tell,
            "estimated_share": self.estimated_share,
            "labelled": self.labelled,
            "suspects": list(map(structs.asdict, self)),
            "notes": list(self.notes),
        }

    def records(self, most: int | None = None) -> Grid:
        return Grid(Suspect.__struct_fields__, list(map(structs.astuple, islice(self, most))))

    def blocks(self, most: int, for_all: str) -> list[Block]:
        if not len(self):
            return [Paragraph(self.summary)]
        note = (
            "The score is the chance that the label is wrong, and the evidence speaks for the "
            "suggested one. A right label on an unusual node looks the same."
        )
        note += f" {for_all} lists all." if len(self) > most else ""
        return [Paragraph(self.summary), self.records(most), Paragraph(note, "note")]

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        blocks = self.blocks(_SHOWN, "--format csv") + as_notes(self.notes)
        return Document(self.subject, blocks, digits)


_FEWEST_LABELS = 50


NEEDS = replace(
    signal.NEEDS, cost=footprint.suspects, graph_for="suspects", one_label_for="suspects"
)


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
    pipeline = Pipeline(labels, options)
    return compute_suspects(pipeline.graph(pipeline.source(source), NEEDS))


def compute_suspects(graph: Graph) -> Suspects:
    plan.need_classes(graph)
    if (count := np.count_nonzero(graph.target.labelled)) < _FEWEST_LABELS:
        raise plan.CannotFit(
            f"{graph.name} has only {count} labelled nodes to learn from.",
            f"suspects takes at least {_FEWEST_LABELS}",
        )
    directed, notes = signal.directions(graph)[0], origin_notes(graph.origin)
    if error := graph.task.download_error:
        notes = [f"The features could not be fetched, so none were used. {error.message}", *notes]
    found = noise.estimate(graph, directed)
    verdict = _verdict(graph, found)
    at = np.flatnonzero((found.scores > 0.5) & verdict.is_yes)
    at = at[np.argsort(-found.scores[at], kind="stable")]
    nodes, suggested = found.nodes[at], found.suggested[at]
    agreeing, neighbours = _neighbours(graph, nodes, suggested)
    share, margin = (found.share, found.margin) if found.is_significant else (0.0, NOISY_SHARE)
    return Suspects(
        name=graph.name,
        subject=graph.origin.subject,
        classes=graph.classes,
        labelled=len(found.nodes),
        estimated_share=None if verdict.outcome == "unclear" else share,
        margin=margin,
        verdict=verdict,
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


def _verdict(graph: Graph, found: noise.Noise) -> Verdict:
    """Decide whether some labels are wrong, or say why the data cannot tell."""
    if found.skill < noise.LEAST_SKILL:
        return Verdict(
            "unclear",
            f"held-out models avoid only {max(found.skill, 0):.0%} of the error of the "
            "majority-class baseline",
        )
    each = (one.with_splits(None) for one in graph.each_relation() if isinstance(one.links, Edges))
    if any(twins.leaks(MemoryEngine(one), Thresholds().twin_share) for one in each):
        return Verdict(
            "unclear", "twins make the models too sure, until graphaudit fix removes them"
        )
    if not found.is_significant and not found.is_clean:
        return Verdict(
            "unclear",
            "the models' own error could explain the labels that they contradict, but so could "
            f"{NOISY_SHARE:.0%} or more of wrong labels",
        )
    return Verdict("yes" if found.is_significant else "no")


def _neighbours(graph: Graph, nodes: Array, suggested: Array) -> tuple[Array, Array]:
    """Each node's labelled neighbours in all relations: of the suggested class, and all."""
    counts = np.zeros((len(nodes), len(graph.classes)), np.int64)
    place = np.full(graph.nodes, -1)
    place[nodes] = np.arange(len(nodes))
    for one in graph.each_relation(chains=False):
        if isinstance(one.links, SharedNeighbours):
            members, far = one.links.neighbours()
            known = graph.labels[members] != UNLABELLED
            counts += propagation.through(
                far[known], members[known], graph.labels, nodes, counts.shape[1]
            )
            continue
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
        raise NotRun(error.clause) from error


def noise_defects(found: Suspects) -> Defects:
    """Yield the defect of the rule label-noise, if enough labels look wrong."""
    if found.estimated_share is None:
        raise NotRun("the data cannot tell wrong labels from hard ones")
    if found.estimated_share > max(NOISY_SHARE, 1.5 * found.margin):
        yield Defect(found.summary, found.ids)
