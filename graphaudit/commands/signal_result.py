"""The results of `signal` for one graph and for several, with their text and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from graphaudit.aggregates.columns import Column
from graphaudit.commands.result import SCHEMA, Report, ResultTable
from graphaudit.commands.sections import NAME, failure_notes
from graphaudit.errors import listed, quoted
from graphaudit.leaks.exclusion import Exclusion
from graphaudit.leaks.results import NEAR_PERFECT_SCORE
from graphaudit.learn.comparison import Estimate, RarerClass
from graphaudit.learn.splitting import SplitOrigin
from graphaudit.learn.user_model import GroupScores
from graphaudit.model.graph import Origin
from graphaudit.model.verdict import Answer, Verdict
from graphaudit.render.document import (
    Bar,
    BarChart,
    Block,
    Cell,
    Document,
    Heading,
    Paragraph,
    TableBlock,
    as_notes,
)

# How reports name the models, by their keys in `scores`.
_USER_MODEL_NAMES = {
    "predictions": "your model",
    "stacked_features": "your model, stacked without the graph",
    "stacked_all": "your model, stacked with the graph",
}
MODEL_NAMES = {
    "chance": "chance",
    "features": "own features",
    "structure": "degrees",
    "neighbour_labels": "neighbours' labels",
    "neighbour_features": "own and neighbours' features",
    "undirected": "all of these",
    "all": "all, with direction",
    **_USER_MODEL_NAMES,
}
# The models without and with the graph, whose scores on a rare class are shown.
_MAIN_MODEL_NAMES = {
    "chance": "chance",
    "features": "own features",
    "all": "with the graph",
    **_USER_MODEL_NAMES,
}
METRIC_NAMES = {
    "accuracy": "accuracy",
    "roc_auc": "ROC AUC",
    "r2": "R²",
    "mean_average_precision": "mean average precision",
}
_GROUP_SCORE_MEANINGS = {
    "accuracy": "the share that is predicted right",
    "roc_auc": "the share of the other class against which its nodes are ranked right",
    "mean_average_precision": "what the score would roughly be if all nodes were like its own",
    "r2": "one minus its squared error over the variance of all test nodes",
}
# How reports name the source of a gain.
_SOURCE_NAMES = MODEL_NAMES | {
    "neighbour_features": "neighbours' features",
    "attributes": "the attributes of edges or shared nodes",
}
_OPENINGS = {"yes": "helps", "no": "does not help", "unclear": "may or may not help"}
_STACKED_OPENINGS = {
    "helps": "adds to your model",
    "does not help": "does not add to your model",
    "may or may not help": "may or may not add to your model",
    "helps too little to matter": "adds too little to your model to matter",
}
_NEGLIGIBLE_GAIN = 0.05  # over chance
_ROUNDING_ERROR = 0.0005  # a score this close to 1 is shown as 100.0%
_MAX_LISTED_CLASSES = 8
_RARE_SHARE = 0.2  # below this share, ROC AUC says little about the highest-ranked nodes
_COLUMNS_IN_ANSWER = 3
_HINDSIGHT = "The edges' dates were ignored, so the gain may include hindsight."
_NEXT_STEP = "Next, `graphaudit features` writes the graph's features as columns for your model."


@dataclass(frozen=True)
class RelationGain:
    """The gain from adding one relation to own features."""

    name: str
    path: str
    gain: Estimate
    helps: Answer


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Signal(Report):
    """The test scores of simple models that each see a different part of the data."""

    name: str
    origin: Origin
    metric: str  # a key of `METRIC_NAMES`
    estimates: Mapping[str, Estimate]  # by model
    rarer_class: RarerClass | None  # where there are two classes
    gain_estimate: Estimate
    direction_estimate: Estimate | None  # None for the reason in `no_direction`
    no_direction: str
    baseline: str  # the model that the gain is measured from
    source: str  # the model that gives most of the gain
    source_gain: float  # what it gives; for "all", what direction adds
    column_gains: Mapping[Column, float]  # as in `SplitFit`, the best first; only with a "yes"
    beyond_aggregates: Estimate | None  # a clear gain that aggregates miss, which speaks for a GNN
    relations: Sequence[RelationGain]  # where there are several, the best first
    exclusion: Exclusion
    has_dated_edges: bool  # the models use every edge, whatever its date
    graph_verdict: Verdict
    direction_verdict: Verdict
    user_gain: Estimate | None  # of the user's predictions over `all`
    why_not_stacked: str | None  # where the user's predictions could not be stacked
    breakdown: Sequence[GroupScores]
    test_nodes: int
    test_classes: Mapping[str, int]  # the test nodes of each class, where one is rare
    runs: int
    split_origin: SplitOrigin
    caveats: tuple[str, ...]  # those of the notes without which the gain would mislead
    notes: tuple[str, ...]

    @property
    def scores(self) -> dict[str, float | None]:
        """Each model's mean test score. A model is None if it needs features and there are none."""
        absent = {model: None for model in MODEL_NAMES if model not in _USER_MODEL_NAMES}
        return absent | {model: estimate.value for model, estimate in self.estimates.items()}

    @property
    def precisions(self) -> Mapping[str, float]:
        """Each model's average precision for the rarer of two classes."""
        return self.rarer_class.precisions if self.rarer_class else {}

    @property
    def is_stacked(self) -> bool:
        """Whether the answers are about what the graph adds to the user's model."""
        return "stacked_all" in self.estimates

    @property
    def _graph_model(self) -> str:
        """The model whose lead over the baseline is the gain."""
        return "stacked_all" if self.is_stacked else "all"

    @property
    def excluded(self) -> tuple[str, ...]:
        """The columns and relations that were left out as suspected leaks."""
        return self.exclusion.names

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

    def _clause(self, verdict: Verdict, gain: Estimate, what: str, over: str) -> str:
        """State a verdict and its estimate, as a sentence without its full stop."""
        if verdict.outcome == "not tested":
            return f"{what.capitalize()} was not tested: {verdict.reason}"
        if not verdict.was_tested:
            return f"Too few to tell whether {what} helps: {verdict.reason}"
        low, _ = gain.interval
        opening = _OPENINGS[verdict.answer]
        if verdict.answer == "no" and low > 0:
            opening = "helps too little to matter"
        if self.is_stacked:
            opening = _STACKED_OPENINGS[opening]
        return (
            f"{what.capitalize()} {opening}: {_signed_points(gain.value)} points of "
            f"{METRIC_NAMES[self.metric]} ({_interval_text(gain)}) over {over}"
        )

    def _source_text(self) -> str:
        """Return a sentence, without its full stop, on where most of the gain comes from."""
        part, total = format_points(self.source_gain), format_points(self.gain)
        if self.source == "all":
            text = f"Most of it comes from direction ({part} of {total} points)"
            return text if self.direction_helps == "yes" else f"{text}, though that is uncertain"
        if self.source == "undirected":
            return "No single input gives most of it"
        inputs = _SOURCE_NAMES[self.source]
        beside = " beside own features" if "features" in self.estimates else " alone"
        return f"Most of it comes from {inputs} ({part} points{beside})"

    def gain_clause(self) -> str:
        """State whether the graph helps and by how much, without a full stop."""
        baseline = MODEL_NAMES[self.baseline]
        if self.baseline == "stacked_features":
            baseline = "stacking it without the graph"
        return self._clause(self.graph_verdict, self.gain_estimate, "the graph", baseline)

    def near_perfect_text(self) -> str | None:
        """State the score of the first model that is almost never wrong, if there is one."""
        chance = self.estimates["chance"].value
        tolerated_error = max((1 - NEAR_PERFECT_SCORE) * (1 - chance), _ROUNDING_ERROR)
        for model, estimate in self.estimates.items():
            if estimate.value > chance and 1 - estimate.value <= tolerated_error:
                return (
                    f"The model {quoted(MODEL_NAMES[model])} scores {estimate.value:.1%} in "
                    f"{METRIC_NAMES[self.metric]}, where chance gives {chance:z.1%}."
                )
        return None

    def _hindsight_sentences(self) -> list[str]:
        return [_HINDSIGHT] if self.has_dated_edges and self.graph_verdict.was_tested else []

    def qualifications(self) -> list[str]:
        """Return the sentences on dates and leaks that must go wherever the gain is quoted."""
        return [*self._hindsight_sentences(), *self.exclusion.sentences()]

    def graph_text(self) -> str:
        """Return whether the graph helps, after any near-perfect score and before the leaks."""
        sentences = [self._verdict_text(), *self._hindsight_sentences()]
        if self.graph_helps == "yes":
            sentences += self._gain_sentences()
        sentences += self.exclusion.sentences()
        if self.why_not_stacked and self.graph_verdict.was_tested:
            if self.baseline == "predictions":
                sentences.append("Your model is the baseline, as it beats the graph-free one.")
            sentences.append(
                f"Your model was not stacked with the graph, as {self.why_not_stacked}. To see "
                "what the graph adds to it, give held-out predictions for the validation and test "
                "nodes of one split."
            )
        if self.graph_verdict.outcome != "too few" and (score := self.near_perfect_text()):
            sentences[:0] = [score, "That is near-perfect: the task is easy, or the label leaks."]
        return " ".join(sentences)

    def _verdict_text(self) -> str:
        """Return whether the graph helps, and the reason if a suspicious column decides that."""
        text = f"{self.gain_clause()}."
        if self.graph_verdict.was_tested and self.graph_verdict.reason:
            return (
                f"{text} That is because {self.graph_verdict.reason}. If it leaks, give "
                "--ignore-cols; if not, waive suspicious-feature."
            )
        return text

    def _gain_sentences(self) -> list[str]:
        """Say where a clear gain comes from, and what to do next."""
        source, where = self.source, self._source_text()
        labels, chance = self.estimates["neighbour_labels"], self.estimates["chance"]
        if (
            source == "neighbour_features"
            and labels.value + labels.margin < chance.value + _NEGLIGIBLE_GAIN
        ):
            where += "; their training labels carry almost no signal"
        if best := [relation.name for relation in self.relations if relation.helps == "yes"]:
            where += (
                f". The relations that help are {listed(best)}"
                if best[1:]
                else f". The relation that helps is {listed(best)}"
            )
        sentences = [*self._rare_class_sentences(), f"{where}.", *self._column_sentences()]
        sentences.append(_NEXT_STEP)
        if (beyond := self.beyond_aggregates) is not None:
            sentences.append(
                "Also try a GNN: models that go beyond fixed aggregates add "
                f"{format_points(beyond.value)} of these points ({_interval_text(beyond)})."
            )
        return sentences

    def _column_sentences(self) -> list[str]:
        """Name the best aggregates. `report` is shared, so a category of a column becomes `*`."""
        masked = (
            column
            if column.category is None or column.group == "neighbour_labels"
            else structs.replace(column, category="*")
            for column in self.column_gains
        )
        names = list(dict.fromkeys(column.name for column in masked))[:_COLUMNS_IN_ANSWER]
        subject = "features are" if names[1:] else "feature is"
        return [f"The most useful graph {subject} {listed(names)}."] if names else []

    def _column_blocks(self) -> list[Block]:
        """Return a table of the aggregates that carry the gain, if there are any."""
        rows: list[list[Cell]] = [
            [column.name, format_points(gain)] for column, gain in self.column_gains.items()
        ]
        meaning = (
            "Each removes this share of the graph-free model's squared error on validation nodes. "
            "Of several features that say the same, only one is listed."
        )
        table = TableBlock(["feature", "error removed %"], rows)
        return [Heading("Graph features"), table, Paragraph(meaning, "note")] if rows else []

    def _rare_class_sentences(self) -> list[str]:
        """State what the graph changes among the highest-ranked nodes, if a class is rare."""
        if (rare := self.rarer_class) is None or rare.share >= _RARE_SHARE:
            return []

        def change(values: Mapping[str, float]) -> str:
            return f"from {values[self.baseline]:.1%} to {values[self._graph_model]:.1%}"

        top = max(rare.recalls)
        return [
            f"For the rare class {quoted(rare.name)}, average precision goes "
            f"{change(rare.precisions)}, and recall in the top {top:.0%} "
            f"{change(rare.recalls[top])}."
        ]

    def _rare_class_blocks(self) -> list[Block]:
        """Return a table of the ranking metrics without and with the graph, if a class is rare."""
        if (rare := self.rarer_class) is None or rare.share >= _RARE_SHARE:
            return []
        columns = {
            "ROC AUC %": self.scores,
            "AP %": rare.precisions,
            **{f"top {top:.0%}": recalls for top, recalls in rare.recalls.items()},
        }
        rows: list[list[Cell]] = [
            [name, *(format_points(values[model]) for values in columns.values())]
            for model, name in _MAIN_MODEL_NAMES.items()
            if model in self.estimates
        ]
        return [
            Heading(f"The rare class {quoted(rare.name)} ({rare.share:.1%} of the test nodes)"),
            TableBlock(["model", *columns], rows),
            Paragraph(
                "AP is average precision. The last two columns are the recall, in percent, among "
                "the highest-ranked nodes.",
                "note",
            ),
        ]

    def direction_text(self) -> str:
        """Return whether the direction of the edges helps."""
        if self.direction_estimate is None:
            return self.no_direction
        verdict, estimate = self.direction_verdict, self.direction_estimate
        return f"{self._clause(verdict, estimate, 'direction', 'ignoring it')}."

    def _user_model_text(self, gain: Estimate) -> str:
        """Return how the user's model compares with the best simple model."""
        low, high = gain.interval
        comparison = "ahead of" if low > 0 else "behind" if high < 0 else "not clearly apart from"
        if self.graph_verdict.outcome == "too few":
            return f"Too few to tell how your model compares: {self.graph_verdict.reason}."
        return (
            f"Your model is {comparison} the best simple model: {_signed_points(gain.value)} "
            f"points ({_interval_text(gain)})."
        )

    def _user_model_entry(self) -> dict[str, Any]:
        """Return the JSON entry for the user's predictions, or nothing if there are none."""
        if (gain := self.user_gain) is None:
            return {}
        groups = [
            {
                "by": group.by,
                "group": group.name,
                "nodes": group.nodes,
                "predictions": group.predictions,
                "all": group.simple,
            }
            for group in self.breakdown
        ]
        entry = {"lead": gain.value, "lead_interval": list(gain.interval), "breakdown": groups}
        return {
            "predictions": {
                **entry,
                "stacked": self.is_stacked,
                "text": self._user_model_text(gain),
            }
        }

    def _rarer_class_entry(self) -> dict[str, Any] | None:
        if (rare := self.rarer_class) is None:
            return None
        recalls = {
            f"recall_top_{100 * top:g}_percent": dict(by_model)
            for top, by_model in rare.recalls.items()
        }
        return {"name": rare.name, "share": rare.share, **recalls}

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "name": self.name,
            "metric": self.metric,
            "scores": self.scores,
            "intervals": {
                model: list(estimate.interval) for model, estimate in self.estimates.items()
            },
            "average_precision": dict(self.precisions) or None,
            "rarer_class": self._rarer_class_entry(),
            "baseline": self.baseline,
            "gain": self.gain,
            "gain_interval": list(self.gain_interval),
            "excluded": list(self.excluded),
            "test_nodes": self.test_nodes,
            "graph_helps": {"answer": self.graph_helps, "text": self.graph_text()},
            "direction_helps": {"answer": self.direction_helps, "text": self.direction_text()},
            "top_features": [
                {"name": column.name, "error_removed": gain}
                for column, gain in self.column_gains.items()
            ],
            "try_gnn": self.beyond_aggregates is not None,
            "test_classes": dict(self.test_classes) or None,
            "relations": [
                {
                    "name": relation.name,
                    "path": relation.path,
                    "gain": relation.gain.value,
                    "gain_interval": list(relation.gain.interval),
                    "helps": relation.helps,
                }
                for relation in self.relations
            ],
            **self._user_model_entry(),
            "runs": self.runs,
            "splits": self.splits,
            "notes": list(self.notes),
        }

    def records(self) -> TableBlock:
        rows: list[list[Cell]] = [
            [self.name, model, self.metric, estimate.value, *estimate.interval]
            for model, estimate in self.estimates.items()
        ]
        return TableBlock(["name", "rung", "metric", "score", "low", "high"], rows)

    def _bars(self) -> BarChart:
        """Return the chart of the scores. Without direction, "all" would repeat "undirected"."""
        hidden = "all" if self.direction_estimate is None else None
        bars = [
            Bar(MODEL_NAMES[model], estimate.value, estimate.margin)
            for model, estimate in self.estimates.items()
            if model != hidden
        ]
        return BarChart("signal", "What the model sees", f"{METRIC_NAMES[self.metric]} %", bars)

    def paper_table(self) -> tuple[TableBlock, list[str]]:
        return self._bars().table(), self._notes()

    def _notes(self) -> list[str]:
        """Return the notes on the method and the classes, followed by those on the input."""
        opening = "Scores on one split" if self.runs == 1 else f"Means over {self.runs:,} splits"
        notes = [
            f"{opening} ({self.splits}) of {self.test_nodes:,} test "
            "nodes, with 95% intervals. Models are chosen on validation nodes."
        ]
        if self.precisions:
            listing = "; ".join(
                f"{name} {self.precisions[model]:.1%}"
                for model, name in _MAIN_MODEL_NAMES.items()
                if model in self.precisions
            )
            notes.append(f"Average precision for the rarer class: {listing}.")
        by_size = sorted(self.test_classes.items(), key=lambda pair: pair[1])
        if rarest := by_size[:_MAX_LISTED_CLASSES]:
            listing = ", ".join(f"{quoted(name)} {count:,}" for name, count in rarest)
            notes.append(f"Test nodes by class, the rarest first: {listing}.")
        return [*notes, *self.notes]

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        answers = [Paragraph(self.graph_text()), Paragraph(self.direction_text())]
        return Document(
            f"{self.origin.subject}: does the graph help?",
            [*answers, *self.details(), *self._column_blocks()],
            digits,
        )

    def details(self) -> list[Block]:
        """Return the scores behind the two answers."""
        blocks: list[Block] = [self._bars(), *as_notes(self._notes()), *self._rare_class_blocks()]
        if self.relations:
            gains = [
                [
                    row.name,
                    row.path,
                    _signed_points(row.gain.value),
                    format_points(row.gain.margin),
                    row.helps,
                ]
                for row in self.relations
            ]
            blocks += [
                Heading("Each relation alone"),
                TableBlock(["relation", "path", "gain", "±", "helps"], gains),
            ]
        if self.user_gain is not None:
            rows: list[list[Cell]] = [
                [
                    group.by,
                    group.name,
                    group.nodes,
                    *map(format_points, (group.predictions, group.simple)),
                ]
                for group in self.breakdown
            ]
            blocks += [
                Heading("Your model"),
                Paragraph(self._user_model_text(self.user_gain)),
                TableBlock(["by", "group", "nodes", "yours %", "simple %"], rows),
                Paragraph(f"A group's score is {_GROUP_SCORE_MEANINGS[self.metric]}.", "note"),
            ]
        return blocks


def format_points(score: float | None) -> str | None:
    """Format a share in percentage points."""
    return None if score is None else f"{100 * score:z.1f}"


def _signed_points(gain: float) -> str:
    return f"{100 * gain:+z.1f}"


def _interval_text(gain: Estimate) -> str:
    return " to ".join(map(_signed_points, gain.interval))


class SignalTable(ResultTable[Signal]):
    """A sequence of `Signal`. `failures` has the sources that could not be read."""

    def records(self) -> TableBlock:
        models = [model for model in MODEL_NAMES if model not in _USER_MODEL_NAMES]
        rows: list[list[Cell]] = [
            [
                *(row.name, row.metric, *row.scores.values(), row.gain, *row.gain_interval),
                *(row.graph_helps, row.direction_helps),
            ]
            for row in self.rows
        ]
        answers = ["gain", "gain_low", "gain_high", "graph_helps", "direction_helps"]
        return TableBlock([NAME, "metric", *models, *answers], rows)

    def paper_table(self) -> tuple[TableBlock, list[str]]:
        rows: list[list[Cell]] = [
            [
                *(row.name, METRIC_NAMES[row.metric]),
                *(format_points(row.scores[model]) for model in ("chance", "features", "all")),
                *(_signed_points(row.gain), format_points(row.gain_estimate.margin)),
                *(row.graph_helps, row.direction_helps),
            ]
            for row in self.rows
        ]
        header = ["metric", "chance", "features", "all", "gain", "±", "graph", "direction"]
        notes = ["Scores are in percent. The last two columns say whether each helps."]
        notes += [f"{row.name}: " + note for row in self.rows for note in row.caveats]
        notes += [
            f"{row.name}: {row.graph_text()}"
            for row in self.rows
            if row.graph_verdict.reason or row.qualifications()
        ]
        return TableBlock([NAME, *header], rows), notes

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        table, notes = self.paper_table()
        blocks: list[Block] = [table, *as_notes(notes)]
        if pictures and self.rows:
            bars = [Bar(row.name, row.gain, row.gain_estimate.margin) for row in self.rows]
            blocks.append(BarChart("gains", "Gain from the graph", "gain in points", bars))
        return Document("", [*blocks, *(failure_notes(self.failures) if pictures else ())], digits)
