"""The result of `probe`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from graphaudit.learn.answers import Answer, Scores
from graphaudit.learn.plan import Training
from graphaudit.render.document import (
    Block,
    Cell,
    Document,
    Grid,
    Heading,
    Paragraph,
    as_notes,
    shown,
)
from graphaudit.reports.base import SCHEMA, Report, plural


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Probe(Report):
    """Test scores of small models, beside the measures that should predict them."""

    name: str
    subject: str  # the name, with the relation if only one of several was used
    metric: str  # "accuracy" or "roc_auc"
    models: Mapping[str, Scores]
    measures: Mapping[str, float | None]  # h_adj, li_edge and the strict directed_gain
    settings: Training
    splits: str
    device: str
    notes: tuple[str, ...]
    graph_helps: Answer
    direction_helps: Answer

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "name": self.name,
            "metric": self.metric,
            "models": {
                name: {
                    "mean": s.mean,
                    "spread": s.spread,
                    "validation": s.validation,
                    "runs": list(map(asdict, s.runs)),
                }
                for name, s in self.models.items()
            },
            "measures": dict(self.measures),
            "graph_helps": asdict(self.graph_helps),
            "direction_helps": asdict(self.direction_helps),
            "settings": asdict(self.settings),
            "splits": self.splits,
            "device": self.device,
            "notes": list(self.notes),
        }

    def records(self) -> Grid:
        rows = [
            [self.name, name, self.metric, s.mean, s.spread, s.validation, *self.measures.values()]
            for name, s in self.models.items()
        ]
        return Grid(
            ["name", "model", "metric", "mean", "spread", "validation", *self.measures], rows
        )

    def paper_table(self) -> tuple[Grid, list[str]]:
        rows: list[list[Cell]] = [
            [name, *(None if v is None else 100 * v for v in (s.mean, s.spread, s.validation))]
            for name, s in self.models.items()
        ]
        metric = "ROC AUC" if self.metric == "roc_auc" else "accuracy"
        return Grid(["model", f"test {metric} %", "spread", "validation %"], rows), list(self.notes)

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        settings, (table, notes) = self.settings, self.paper_table()
        figures = [
            f"h_adj {shown(self.measures['h_adj'], digits)}",
            f"LI {shown(self.measures['li_edge'], digits)}",
        ]
        if (gain := self.measures["directed_gain"]) is not None:
            figures.append(f"directed gain {gain:+z.1%} (strict)")
        method = (
            f"Mean and standard deviation of {plural(settings.runs, 'run')} on {self.splits} "
            f"splits: {plural(settings.layers, 'layer')} of width {settings.width}, "
            f"{'up to ' if settings.patience else ''}{plural(settings.steps, 'step')} "
            f"at learning rate {settings.learning_rate:g}, "
            f"on the {'GPU' if self.device == 'cuda' else 'CPU'}. "
            "Steps and models are chosen on validation nodes."
        )
        blocks: list[Block] = [
            Heading("Does the graph help?"),
            Paragraph(self.graph_helps.text),
            Heading("Does direction help?"),
            Paragraph(self.direction_helps.text),
            table,
            *as_notes((method, *notes)),
        ]
        return Document(f"{self.subject}: {', '.join(figures)}", blocks, digits)
