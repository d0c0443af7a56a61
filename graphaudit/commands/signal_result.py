"""The result of `signal`.

The result of `signal` for several graphs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from graphaudit.commands.result import SCHEMA, Report, Several, plural
from graphaudit.commands.sections import NAME, failure_notes
from graphaudit.errors import listed, quoted
from graphaudit.learn.comparison import Estimate
from graphaudit.learn.plan import SplitOrigin
from graphaudit.learn.user_model import Group
from graphaudit.model.graph import Origin
from graphaudit.model.verdict import Answer, Verdict
from graphaudit.render.document import (
    Bar,
    Bars,
    Block,
    Cell,
    Document,
    Grid,
    Heading,
    Paragraph,
    as_notes,
)

RUNGS = {
    "chance": "chance",
    "features": "own features",
    "structure": "degrees",
    "neighbour_labels": "neighbours' labels",
    "neighbour_features": "own and neighbours' features",
    "undirected": "all of these",
    "all": "all, with direction",
    "predictions": "your model",
}
METRICS = {
    "accuracy": "accuracy",
    "roc_auc": "ROC AUC",
    "r2": "R²",
    "mean_average_precision": "mean average precision",
}
_MERITS = {
    "accuracy": "the share that is predicted right",
    "roc_auc": "the share of the other class against which its nodes are ranked right",
    "mean_average_precision": "what the score would roughly be if all nodes were like its own",
    "r2": "one less its squared error over the variance of all test nodes",
}
# What each view of the graph adds to a node's own features.
_VIEWS = RUNGS | {"neighbour_features": "neighbours' features"}
_LITTLE = 0.05
_MODELS = {
    "structure": "Try degrees as extra columns of any model",
    "neighbour_labels": "Try label propagation, or neighbours' labels as extra columns",
    "neighbour_features": "Try a GNN such as GraphSAGE, or neighbours' means as extra columns",
    "undirected": "Try a GNN that also sees degrees and the training labels",
    "all": "Try a GNN that keeps in- and out-neighbours apart, such as Dir-GNN",
}


@dataclass(frozen=True)
class Share:
    """What one relation alone adds."""

    name: str
    path: str
    gain: Estimate
    helps: Answer


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Signal(Report):
    """Held-out scores of simple models, each given one more view of the data."""

    name: str
    origin: Origin
    metric: str  # "accuracy", "roc_auc" or "r2"
    estimates: Mapping[str, Estimate]
    precisions: Mapping[str, float]  # with two classes: the rarer one's average precision, by rung
    gain_estimate: Estimate
    direction_estimate: Estimate | None  # None for the reason in `no_direction`
    no_direction: str
    baseline: str  # the model that the gain is measured from: "features" or "chance"
    source: str  # the rung that gives most of the gain
    source_gain: float  # what it gives; for "all", what direction adds
    relations: Sequence[Share]  # where there are several, the best first
    graph_verdict: Verdict
    direction_verdict: Verdict
    rival_lead: Estimate | None  # of the user's predictions over `all`
    breakdown: Sequence[Group]
    test_nodes: int
    test_classes: Mapping[str, int]  # the test nodes of each class, where one is rare
    runs: int
    split_origin: SplitOrigin
    caveats: tuple[str, ...]  # those of the notes without which the gain would mislead
    notes: tuple[str, ...]

    @property
    def scores(self) -> dict[str, float | None]:
        """By rung; those of features are None where the graph has none."""
        absent = {rung: None for rung in RUNGS if rung != "predictions"}
        return absent | {rung: found.value for rung, found in self.estimates.items()}

    @property
    def graph_helps(self) -> Answer:
        return self.graph_verdict.answer

    @property
    def direction_helps(self) -> Answer:
        return self.direction_verdict.answer

    @property
    def splits(self) -> str:
        """Where the splits come from, in words."""
        return self.split_origin.description

    @property
    def gain(self) -> float:
        return self.gain_estimate.value

    @property
    def gain_interval(self) -> tuple[float, float]:
        return self.gain_estimate.interval

    def _clause(self, verdict: Verdict, found: Estimate, what: str, over: str) -> str:
        """State a verdict and its estimate, as a sentence without its full stop."""
        if not verdict.was_tested:
            return f"Too few to tell whether {what} helps: {verdict.reason}"
        word = verdict.answer
        low, high = (100 * end for end in found.interval)
        opening = {"yes": "helps", "no": "does not help", "unclear": "may or may not help"}[word]
        if word == "no" and low > 0:
            opening = "helps too little to matter"
        return (
            f"{what.capitalize()} {opening}: {100 * found.value:+z.1f} points of "
            f"{METRICS[self.metric]} ({low:+z.1f} to {high:+z.1f}) over {over}"
        )

    def _source_text(self) -> str:
        """Where the gain comes from, with the points that show it."""
        gives, total = points(self.source_gain), points(self.gain)
        if self.source == "all":
            text = f"Most of it comes from direction ({gives} of {total} points)"
            return text if self.direction_helps == "yes" else f"{text}, though that is uncertain"
        if self.source == "undirected":
            return "No one view gives most of it"
        view = _VIEWS[self.source]
        beside = " beside own features" if "features" in self.estimates else " alone"
        return f"Most of it comes from {view} ({gives} points{beside})"

    def gain_clause(self) -> str:
        """State whether the graph helps and by how much, without a full stop."""
        baseline = RUNGS[self.baseline]
        return self._clause(self.graph_verdict, self.gain_estimate, "the graph", baseline)

    def graph_text(self) -> str:
        text = f"{self.gain_clause()}."
        if self.graph_helps != "yes":
            return text
        source, where = self.source, self._source_text()
        labels, chance = self.estimates["neighbour_labels"], self.estimates["chance"]
        if source == "neighbour_features" and labels.value + labels.margin < chance.value + _LITTLE:
            where += "; their training labels tell next to nothing"
        if best := [one.name for one in self.relations if one.helps == "yes"]:
            where += (
                f". The relations that help are {listed(best)}"
                if best[1:]
                else f". The relation that helps is {listed(best)}"
            )
        advice = _MODELS[source]
        if self.direction_helps == "yes" and source != "all":
            advice += ", with in- and out-neighbours apart"
        return f"{text} {where}. {advice}."

    def direction_text(self) -> str:
        if self.direction_estimate is None:
            return self.no_direction
        verdict, estimate = self.direction_verdict, self.direction_estimate
        return f"{self._clause(verdict, estimate, 'direction', 'ignoring it')}."

    def _rival_text(self, lead: Estimate) -> str:
        low, high = (100 * end for end in lead.interval)
        place = "ahead of" if low > 0 else "behind" if high < 0 else "not clearly apart from"
        if not self.graph_verdict.was_tested:
            return f"Too few to tell how your model compares: {self.graph_verdict.reason}."
        return (
            f"Your model is {place} the best simple model: {100 * lead.value:+z.1f} points "
            f"({low:+z.1f} to {high:+z.1f})."
        )

    def _rival_keys(self) -> dict[str, Any]:
        if (lead := self.rival_lead) is None:
            return {}
        groups = [
            {
                "by": g.by,
                "group": g.name,
                "nodes": g.nodes,
                "predictions": g.predictions,
                "all": g.simple,
            }
            for g in self.breakdown
        ]
        found = {"lead": lead.value, "lead_interval": list(lead.interval), "breakdown": groups}
        return {"predictions": {**found, "text": self._rival_text(lead)}}

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "name": self.name,
            "metric": self.metric,
            "scores": self.scores,
            "intervals": {rung: list(found.interval) for rung, found in self.estimates.items()},
            "average_precision": dict(self.precisions) or None,
            "baseline": self.baseline,
            "gain": self.gain,
            "gain_interval": list(self.gain_interval),
            "test_nodes": self.test_nodes,
            "graph_helps": {"answer": self.graph_helps, "text": self.graph_text()},
            "direction_helps": {"answer": self.direction_helps, "text": self.direction_text()},
            "test_classes": dict(self.test_classes) or None,
            "relations": [
                {
                    "name": one.name,
                    "path": one.path,
                    "gain": one.gain.value,
                    "gain_interval": list(one.gain.interval),
                    "helps": one.helps,
                }
                for one in self.relations
            ],
            **self._rival_keys(),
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

    def _bars(self) -> Bars:
        hidden = "all" if self.direction_estimate is None else None
        bars = [Bar(RUNGS[r], e.value, e.margin) for r, e in self.estimates.items() if r != hidden]
        return Bars("signal", "What the model sees", f"{METRICS[self.metric]} %", bars)

    def paper_table(self) -> tuple[Grid, list[str]]:
        return self._bars().table(), self._notes()

    def _notes(self) -> list[str]:
        notes = [
            f"Means over {plural(self.runs, 'split')} ({self.splits}) of {self.test_nodes:,} test "
            "nodes, with 95% intervals. Models are chosen on validation nodes."
        ]
        if self.precisions:
            shown = [
                r for r in ("chance", "features", "all", "predictions") if r in self.precisions
            ]
            names = RUNGS | {"all": "all"}
            each = ", ".join(f"{names[rung]} {self.precisions[rung]:.1%}" for rung in shown)
            notes.append(f"Average precision for the rarer class: {each}.")
        if rarest := sorted(self.test_classes.items(), key=lambda pair: pair[1])[:8]:
            each = ", ".join(f"{quoted(name)} {count:,}" for name, count in rarest)
            notes.append(f"Test nodes by class, the rarest first: {each}.")
        return [*notes, *self.notes]

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        answers = [Paragraph(self.graph_text()), Paragraph(self.direction_text())]
        return Document(
            f"{self.origin.subject}: does the graph help?", [*answers, *self.details()], digits
        )

    def details(self) -> list[Block]:
        """The scores behind the two answers."""
        blocks: list[Block] = [self._bars(), *as_notes(self._notes())]
        if self.relations:
            shares = [
                [s.name, s.path, f"{100 * s.gain.value:+z.1f}", points(s.gain.margin), s.helps]
                for s in self.relations
            ]
            blocks += [
                Heading("Each relation alone"),
                Grid(["relation", "path", "gain", "±", "helps"], shares),
            ]
        if self.rival_lead is not None:
            rows: list[list[Cell]] = [
                [g.by, g.name, g.nodes, f"{100 * g.predictions:z.1f}", f"{100 * g.simple:z.1f}"]
                for g in self.breakdown
            ]
            blocks += [
                Heading("Your model"),
                Paragraph(self._rival_text(self.rival_lead)),
                Grid(["by", "group", "nodes", "yours %", "simple %"], rows),
                Paragraph(f"A group's score is {_MERITS[self.metric]}.", "note"),
            ]
        return blocks


def points(score: float | None) -> str | None:
    return None if score is None else f"{100 * score:z.1f}"


class SignalTable(Several[Signal]):
    """A sequence of `Signal`. `failures` has the sources that could not be read."""

    def records(self) -> Grid:
        rungs = [rung for rung in RUNGS if rung != "predictions"]
        rows: list[list[Cell]] = [
            [
                *(row.name, row.metric, *row.scores.values(), row.gain, *row.gain_interval),
                *(row.graph_helps, row.direction_helps),
            ]
            for row in self.rows
        ]
        answers = ["gain", "gain_low", "gain_high", "graph_helps", "direction_helps"]
        return Grid([NAME, "metric", *rungs, *answers], rows)

    def paper_table(self) -> tuple[Grid, list[str]]:
        rows: list[list[Cell]] = [
            [
                *(row.name, METRICS[row.metric]),
                *(points(row.scores[rung]) for rung in ("chance", "features", "all")),
                *(f"{100 * row.gain:+z.1f}", points(row.gain_estimate.margin)),
                *(row.graph_helps, row.direction_helps),
            ]
            for row in self.rows
        ]
        header = ["metric", "chance", "features", "all", "gain", "±", "graph", "direction"]
        notes = ["Scores are in percent. The last two columns say whether each helps."]
        notes += [f"{row.name}: " + note for row in self.rows for note in row.caveats]
        untested = [row for row in self.rows if not row.graph_verdict.was_tested]
        notes += [f"{row.name}: {row.graph_text()}" for row in untested]
        return Grid([NAME, *header], rows), notes

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        table, notes = self.paper_table()
        blocks: list[Block] = [table, *as_notes(notes)]
        if pictures and self.rows:
            bars = [Bar(row.name, row.gain, row.gain_estimate.margin) for row in self.rows]
            blocks.append(Bars("gains", "Gain from the graph", "gain in points", bars))
        return Document("", [*blocks, *(failure_notes(self.failures) if pictures else ())], digits)
