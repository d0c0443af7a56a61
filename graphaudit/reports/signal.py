"""The result of `signal`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from graphaudit.learn.gains import Estimate
from graphaudit.learn.verdict import Word
from graphaudit.render.document import Block, Cell, Document, Grid, Paragraph
from graphaudit.reports.base import SCHEMA, Report, plural

RUNGS = {
    "chance": "chance",
    "features": "own features",
    "structure": "degrees",
    "neighbour_labels": "neighbours' labels",
    "neighbour_features": "own and neighbours' features",
    "undirected": "all of these",
    "all": "all, with direction",
}
_METRICS = {"accuracy": "accuracy", "roc_auc": "ROC AUC", "r2": "R²"}
_BAR = 24  # characters for a perfect score
_ENOUGH = 0.75  # of the gain, for one view to be named as its source
_MODELS = {
    "structure": "Degrees as extra columns of any model should do",
    "neighbour_labels": "Try label propagation, or neighbours' labels as extra columns",
    "neighbour_features": "Try a GNN such as GraphSAGE, or neighbours' means as extra columns",
    "undirected": "Try a GNN that also sees degrees and the training labels",
    "all": "Try a GNN that keeps in- and out-neighbours apart, such as Dir-GNN",
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Signal(Report):
    """Held-out scores of simple models, each given one more view of the data."""

    name: str
    metric: str  # "accuracy", "roc_auc" or "r2"
    estimates: Mapping[str, Estimate]
    gain_estimate: Estimate
    direction_estimate: Estimate | None  # None: the edges have no direction
    graph_helps: Word
    direction_helps: Word
    too_few: str | None
    test_nodes: int
    runs: int
    splits: str
    notes: tuple[str, ...]

    @property
    def scores(self) -> dict[str, float | None]:
        """By rung; those of features are None where the graph has none."""
        return {
            rung: self.estimates[rung].value if rung in self.estimates else None for rung in RUNGS
        }

    @property
    def gain(self) -> float:
        return self.gain_estimate.value

    @property
    def gain_interval(self) -> tuple[float, float]:
        return self.gain_estimate.interval

    def _answer(self, word: Word, found: Estimate, what: str, over: str) -> str:
        if self.too_few:
            return f"Too few to tell whether {what} helps: {self.too_few}."
        low, high = (100 * end for end in found.interval)
        opening = {"yes": "helps", "no": "does not help", "unclear": "may or may not help"}[word]
        return (
            f"{what.capitalize()} {opening}: {100 * found.value:+z.1f} points of "
            f"{_METRICS[self.metric]} ({low:+z.1f} to {high:+z.1f}) over {over}."
        )

    def _graph_text(self) -> str:
        base = "features" if "features" in self.estimates else "chance"
        text = self._answer(self.graph_helps, self.gain_estimate, "the graph", RUNGS[base])
        if self.graph_helps != "yes":
            return text
        enough = self.estimates[base].value + _ENOUGH * self.gain
        values = {rung: self.estimates[rung].value for rung in _MODELS if rung in self.estimates}
        source = next(rung for rung, value in values.items() if value >= enough)
        where = {
            "undirected": "No one view gives most of it",
            "all": "Much of it comes from direction",
        }.get(source, f"Most of it comes from {RUNGS[source].removeprefix('own and ')}")
        labels, chance = self.estimates["neighbour_labels"], self.estimates["chance"]
        if source == "neighbour_features" and labels.interval[0] <= chance.value:
            where += "; their labels tell nothing"
        return f"{text} {where}. {_MODELS['all' if self.direction_helps == 'yes' else source]}."

    def _direction_text(self) -> str:
        if self.direction_estimate is None:
            return "The edges have no direction."
        return self._answer(
            self.direction_helps, self.direction_estimate, "direction", "ignoring it"
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "name": self.name,
            "metric": self.metric,
            "scores": self.scores,
            "intervals": {rung: list(found.interval) for rung, found in self.estimates.items()},
            "gain": self.gain,
            "gain_interval": list(self.gain_interval),
            "test_nodes": self.test_nodes,
            "graph_helps": {"answer": self.graph_helps, "text": self._graph_text()},
            "direction_helps": {"answer": self.direction_helps, "text": self._direction_text()},
            "runs": self.runs,
            "splits": self.splits,
            "notes": list(self.notes),
        }

    def records(self) -> Grid:
        rows: list[list[Cell]] = [
            [self.name, rung, self.metric, found.value, *found.interval]
            for rung, found in self.estimates.items()
        ]
        return Grid(["name", "rung", "metric", "score", "low", "high"], rows)

    def _shown(self) -> dict[str, Estimate]:
        hidden = "all" if self.direction_estimate is None else None
        return {RUNGS[rung]: found for rung, found in self.estimates.items() if rung != hidden}

    def paper_table(self) -> tuple[Grid, list[str]]:
        rows: list[list[Cell]] = [
            [seen, f"{100 * found.value:z.1f}", f"{100 * found.margin:.1f}"]
            for seen, found in self._shown().items()
        ]
        return Grid(["the model sees", f"{_METRICS[self.metric]} %", "±"], rows), list(self.notes)

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        table, notes = self.paper_table()
        bars = map(_bar, self._shown().values())
        rows = [[*row, bar] for row, bar in zip(table.rows, bars, strict=True)]
        method = (
            f"Means over {plural(self.runs, 'split')} ({self.splits}) of {self.test_nodes:,} test "
            "nodes, with 95% intervals. Models are chosen on validation nodes."
        )
        blocks: list[Block] = [
            Paragraph(self._graph_text()),
            Paragraph(self._direction_text()),
            Grid([*table.header, ""], rows),
            *(Paragraph(note, "note") for note in (method, *notes)),
        ]
        return Document(f"{self.name}: does the graph help?", blocks, digits)


def _bar(found: Estimate) -> str:
    """Solid up to the interval, and shaded across it."""
    low, high = (round(_BAR * min(max(end, 0), 1)) for end in found.interval)
    return "█" * low + "░" * (high - low)
