"""The `suspects` command, which lists probably wrong labels, and the rule `label-noise`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, ClassVar, Unpack

import numpy as np
from msgspec import Struct, structs

from graphaudit import footprint
from graphaudit.checks import twins
from graphaudit.checks.evidence import Defects, NotRun
from graphaudit.checks.settings import Settings, Thresholds
from graphaudit.commands import signal
from graphaudit.commands.request import LabelsLike, PathLike, SourceLike, public
from graphaudit.commands.result import SCHEMA, Report, plural
from graphaudit.commands.sections import origin_notes
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Ids
from graphaudit.leaks.exclusion import Exclusion
from graphaudit.learn import plan
from graphaudit.learn.label_noise import (
    MIN_SKILL,
    NOISY_SHARE,
    NoiseEstimate,
    estimate_noise,
    neighbours_predict_label,
)
from graphaudit.learn.propagation import neighbour_class_counts
from graphaudit.model.features import missing_row_notes
from graphaudit.model.findings import Defect
from graphaudit.model.graph import Graph
from graphaudit.model.links import Edges
from graphaudit.model.verdict import Verdict
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline
from graphaudit.render.document import Block, Document, Paragraph, TableBlock, as_notes

_MAX_SHOWN = 20
_MIN_LABELLED = 50
_MAX_UNSTATED_MARGIN = 0.02  # a wider margin of the estimated share is printed
# The rule fires only if the share is 1.5 margins, or about three standard errors, above 0.
_MIN_SHARE_IN_MARGINS = 1.5


class Suspect(Struct, frozen=True):
    """A node whose label is probably wrong."""

    id: str
    label: str
    suggested: str
    score: float  # the estimated probability that the label is wrong
    evidence: str


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Suspects(Report):
    """A sequence of `Suspect`, the likeliest first. The arrays have an entry for each."""

    lists_ids: ClassVar[bool] = True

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
    agreeing: Array  # those of `neighbours` that have the suggested class
    neighbours: Array  # labelled neighbours, in the relations that predict the label
    by_features: Array | None  # the class that own features suggest, if they predict the label
    excluded: tuple[str, ...]  # the columns and relations left out as suspected leaks
    notes: tuple[str, ...]

    @property
    def can_tell(self) -> bool:
        return self.estimated_share is not None

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[Suspect]:
        for row, node in enumerate(self.ids.tolist()):
            label, suggested = self.classes[self.labels[row]], self.classes[self.suggested[row]]
            yield Suspect(str(node), label, suggested, float(self.scores[row]), self._evidence(row))

    def _evidence(self, row: int) -> str:
        """Return what supports the suggested label of one suspect."""
        evidence = []
        if 2 * self.agreeing[row] >= self.neighbours[row] > 0:
            evidence.append(f"{self.agreeing[row]} of {plural(self.neighbours[row], 'neighbour')}")
        if self.by_features is not None and self.by_features[row] == self.suggested[row]:
            evidence.append("its features")
        return "; ".join(evidence) or "the combined models"

    @property
    def summary(self) -> str:
        """The conclusion, in a sentence or two."""
        if self.estimated_share is None:
            return f"The data cannot tell wrong labels from hard ones: {self.verdict.reason}."
        if self.estimated_share == 0:
            return (
                "No node is a suspect: the models' own error explains the labels that they "
                f"contradict. Up to {self.margin:.0%} of the {self.labelled:,} labels could still "
                "be wrong."
            )
        upper = self.estimated_share + self.margin
        bound = f" (up to {upper:.1%})" if self.margin > _MAX_UNSTATED_MARGIN else ""
        return (
            f"About {self.estimated_share:.1%}{bound} of the {self.labelled:,} labels look wrong, "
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
            "excluded": list(self.excluded),
            "notes": list(self.notes),
        }

    def records(self, limit: int | None = None) -> TableBlock:
        return TableBlock(
            Suspect.__struct_fields__, list(map(structs.astuple, islice(self, limit)))
        )

    def blocks(self, limit: int, command_for_all: str) -> list[Block]:
        """Return the summary and a table of up to `limit` suspects."""
        if not len(self):
            return [Paragraph(self.summary)]
        note = (
            "The score is the models' estimate of the probability that the label is wrong, and the "
            "evidence supports the suggested label. A correct label that the models fit badly "
            "scores high too, so review the list before you remove nodes."
        )
        note += f" {command_for_all} lists all." if len(self) > limit else ""
        return [Paragraph(self.summary), self.records(limit), Paragraph(note, "note")]

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        blocks = self.blocks(_MAX_SHOWN, "--format csv") + as_notes(self.notes)
        return Document(self.subject, blocks, digits)


NEEDS = replace(
    signal.NEEDS,
    cost=footprint.suspects,
    attributes=False,
    graph_for="suspects",
    one_label_for="suspects",
)


@public
def suspects(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    config: PathLike | None = None,
    **options: Unpack[Options],
) -> Suspects:
    """Find the nodes whose label is probably wrong, and estimate how many there are.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        config: The settings of `check`, whose waivers keep a suspected leak in.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graphaudit.suspects("cora").can_tell
    True
    """
    pipeline, settings = Pipeline(labels, options), signal.find_settings(config)
    graph = pipeline.graph(pipeline.source(source), NEEDS)
    return compute_suspects(*signal.without_leaks(graph, settings))


def compute_suspects(graph: Graph, exclusion: Exclusion) -> Suspects:
    """Estimate a graph's label noise and, if it is significant, list the nodes that it affects.

    The leaks in `exclusion` have been left out of the graph, since they repeat its wrong labels.
    """
    plan.require_classes(graph)
    plan.require_relation(graph, exclusion.names)
    plan.require_labels(graph, int(graph.target.labelled.sum()), _MIN_LABELLED, "suspects")
    directed, notes = signal.directed_relations(graph)[0], origin_notes(graph.origin)
    if error := graph.task.download_error:
        notes = [f"The features could not be fetched, so none were used. {error.message}", *notes]
    noise = estimate_noise(graph, directed)
    notes = [*missing_row_notes(noise.lacks_feature_row, graph.target.labelled), *notes]
    verdict = _noise_verdict(graph, noise)
    rows = np.flatnonzero((noise.scores > 0.5) & verdict.is_yes)
    rows = rows[np.argsort(-noise.scores[rows], kind="stable")]
    nodes, suggested = noise.nodes[rows], noise.suggested[rows]
    counts = np.zeros((len(nodes), len(graph.classes)), np.int64)
    for relation in graph.each_relation(chains=False):
        if len(nodes) and neighbours_predict_label(relation, noise.nodes):
            counts += neighbour_class_counts(relation, nodes)[:, :-1]
    share, margin = (noise.share, noise.margin) if noise.is_significant else (0.0, NOISY_SHARE)
    return Suspects(
        name=graph.name,
        subject=graph.origin.subject,
        classes=graph.classes,
        labelled=len(noise.nodes),
        estimated_share=None if verdict.outcome == "unclear" else share,
        margin=margin,
        verdict=verdict,
        nodes=nodes,
        ids=arrays.take(graph.ids, nodes),
        labels=graph.labels[nodes],
        suggested=suggested,
        scores=noise.scores[rows],
        agreeing=counts[np.arange(len(nodes)), suggested],
        neighbours=counts.sum(axis=1),
        by_features=None if noise.by_features is None else noise.by_features[rows],
        excluded=exclusion.names,
        notes=(*exclusion.sentences(), *notes),
    )


def _noise_verdict(graph: Graph, noise: NoiseEstimate) -> Verdict:
    """Return whether some labels are wrong, or why the data cannot tell."""
    if noise.skill < MIN_SKILL:
        return Verdict(
            "unclear",
            f"held-out models avoid only {max(noise.skill, 0):.0%} of the error of the "
            "majority-class baseline",
        )
    for relation in graph.with_splits(None).each_relation():
        has_edges = isinstance(relation.links, Edges)
        if has_edges and twins.find_leaking_twins(MemoryEngine(relation), Thresholds().twin_share):
            reason = "twins make the models overconfident, until graphaudit fix removes them"
            return Verdict("unclear", reason)
    if not noise.is_significant and not noise.is_clean:
        return Verdict(
            "unclear",
            "the models' own error could explain the labels that they contradict, but so could "
            f"{NOISY_SHARE:.0%} or more of wrong labels",
        )
    return Verdict("yes" if noise.is_significant else "no")


def label_noise(graph: Graph, settings: Settings) -> Defects:
    """Run the rule `label-noise` of `check`."""
    try:
        return noise_defects(compute_suspects(*signal.without_leaks(graph, settings)))
    except plan.CannotFit as error:
        raise NotRun(error.clause) from error


def noise_defects(result: Suspects) -> Defects:
    """Yield the defect of the rule `label-noise`, if enough labels look wrong."""
    if result.estimated_share is None:
        raise NotRun("the data cannot tell wrong labels from hard ones")
    if result.estimated_share > max(NOISY_SHARE, _MIN_SHARE_IN_MARGINS * result.margin):
        yield Defect(result.summary, result.ids)
