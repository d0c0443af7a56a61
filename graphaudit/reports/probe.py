"""The result of `probe`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean, stdev
from typing import Any

from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.errors import import_extra
from graphaudit.learn import plan
from graphaudit.learn.plan import DIRECTED_MODELS, Run, Settings
from graphaudit.learn.verdict import Answer, Sample, compare, sample_of
from graphaudit.model.graph import Graph
from graphaudit.render.document import Block, Cell, Document, Heading, Paragraph, Table, shown
from graphaudit.reports.base import SCHEMA, Report, plural
from graphaudit.reports.directed import compute_directed
from graphaudit.reports.stats import compute_stats, origin_notes


@dataclass(frozen=True)
class Scores:
    """One model's runs. `mean` and `spread` are of the test score."""

    runs: Sequence[Run]

    @property
    def mean(self) -> float:
        return fmean(run.test for run in self.runs)

    @property
    def spread(self) -> float | None:
        return stdev(run.test for run in self.runs) if len(self.runs) > 1 else None

    @property
    def validation(self) -> float:
        return fmean(run.validation for run in self.runs)


def _answer(
    models: Mapping[str, Scores], challengers: Sequence[str], holders: Sequence[str], sample: Sample
) -> Answer:
    """Compare each side's best model on validation nodes."""
    one, other = (
        max(
            (name for name in side if name in models),
            key=lambda name: models[name].validation,
            default=None,
        )
        for side in (challengers, holders)
    )
    if one is None or other is None:
        return Answer(None, "Not tested.")
    ours, theirs = ([run.test for run in models[name].runs] for name in (one, other))
    return compare((one, other), ours, theirs, sample)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Probe(Report):
    """Test scores of small models, beside the measures that should predict them."""

    name: str
    metric: str  # "accuracy" or "roc_auc"
    models: Mapping[str, Scores]
    measures: Mapping[str, float | None]  # h_adj, li_edge and the strict directed_gain
    settings: Settings
    splits: str
    sample: Sample
    device: str
    notes: tuple[str, ...]

    @property
    def graph_helps(self) -> Answer:
        return _answer(self.models, plan.MODELS[1:], ["MLP"], self.sample)

    @property
    def direction_helps(self) -> Answer:
        return _answer(
            self.models,
            DIRECTED_MODELS,
            plan.MODELS[:3] if {"GCN", "GraphSAGE"} & set(self.models) else (),
            self.sample,
        )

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

    def records(self) -> Table:
        rows = [
            [self.name, name, self.metric, s.mean, s.spread, s.validation, *self.measures.values()]
            for name, s in self.models.items()
        ]
        return Table(
            ["name", "model", "metric", "mean", "spread", "validation", *self.measures], rows
        )

    def paper_table(self) -> tuple[Table, list[str]]:
        rows: list[list[Cell]] = [
            [
                name,
                *(
                    None if value is None else 100 * value
                    for value in (s.mean, s.spread, s.validation)
                ),
            ]
            for name, s in self.models.items()
        ]
        metric = "ROC AUC" if self.metric == "roc_auc" else "accuracy"
        return Table(["model", f"test {metric} %", "spread", "validation %"], rows), list(
            self.notes
        )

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
            f"{plural(settings.steps, 'step')} at learning rate {settings.learning_rate:g}, "
            f"on the {'GPU' if self.device == 'cuda' else 'CPU'}. "
            "Steps and models are chosen on validation nodes."
        )
        blocks: list[Block] = [
            Heading("Does the graph help?"),
            Paragraph(self.graph_helps.text),
            Heading("Does direction help?"),
            Paragraph(self.direction_helps.text),
            table,
            *(Paragraph(note, "note") for note in (method, *notes)),
        ]
        return Document(f"{self.name}: {', '.join(figures)}", blocks, digits)


def require_torch() -> None:
    import_extra("torch_geometric", "pyg", "probe")


def compute_probe(graph: Graph, wanted: list[str], settings: Settings) -> Probe:
    from graphaudit.learn import fitting

    models, (device, room) = plan.choose_models(graph, wanted), fitting.device()
    plan.check_room(graph, 0, settings, room)
    splits, split_origin = plan.splits(graph, settings)
    features, made_up = plan.inputs(graph, settings.seed)
    plan.check_room(graph, features.shape[1], settings, room)
    engine, directed = MemoryEngine(graph), plan.has_direction(graph)
    stats = compute_stats(engine)
    direction = compute_directed(engine, 2) if directed else None
    notes = [made_up] if made_up else []
    notes += (
        direction.notes
        if direction
        else ["The edges have no direction, so no directed model was trained."]
    )
    if graph.edges.weights is not None:
        notes.append("The models ignore the edge weights.")
    trained = fitting.train(graph, features, models, splits, settings, scale=made_up is None)
    return Probe(
        name=graph.name,
        metric="roc_auc" if len(graph.classes) == 2 else "accuracy",
        models={name: Scores(runs) for name, runs in trained},
        measures={
            "h_adj": stats["h_adj"],
            "li_edge": stats["li_edge"],
            "directed_gain": direction.strict.gain if direction else None,
        },
        settings=settings,
        splits=split_origin,
        sample=sample_of(graph, [test for _, _, test in splits]),
        device=device,
        notes=(*notes, *origin_notes(graph.origin)),
    )
