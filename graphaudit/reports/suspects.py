"""The result of `suspects`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from msgspec import Struct, structs

from graphaudit.kernels.types import Array, Ids
from graphaudit.render.document import Block, Document, Grid, Paragraph, as_notes
from graphaudit.reports.base import SCHEMA, Report, plural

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
    obstacle: str | None  # why the data cannot tell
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
            return f"The data cannot tell wrong labels from hard ones: {self.obstacle}."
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
