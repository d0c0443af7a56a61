"""`probe`.

The result of `probe`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Unpack

import numpy as np

from graphaudit import footprint
from graphaudit.commands.directed import compute_directed
from graphaudit.commands.request import LabelsLike, SourceLike, public
from graphaudit.commands.result import SCHEMA, Report, plural
from graphaudit.commands.sections import origin_notes
from graphaudit.commands.stats import compute_stats
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.errors import UsageError, import_extra
from graphaudit.learn import plan
from graphaudit.learn.canonical import canonical
from graphaudit.learn.comparison import too_few
from graphaudit.learn.gnn_verdicts import Contest, Scores
from graphaudit.learn.metrics import chance_score, metric_for
from graphaudit.learn.plan import DIR_GNN, PAPER, Training
from graphaudit.model.graph import Graph
from graphaudit.model.targets import Classification
from graphaudit.model.verdict import Verdict
from graphaudit.options import Options
from graphaudit.pipeline import Needs, Pipeline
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
    graph_helps: Verdict
    direction_helps: Verdict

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
            "graph_helps": {"helps": self.graph_helps.helps, "text": self.graph_helps.text},
            "direction_helps": {
                "helps": self.direction_helps.helps,
                "text": self.direction_helps.text,
            },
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


# For the graph alone: `plan.check_room` allows for training, once the features are known.
NEEDS = Needs(
    cost=footprint.directed,
    features=True,
    graph_for="probe",
    splits=True,
    reach="relations",
    one_relation_for="probe",
    edges_for="probe",
    one_label_for="probe",
)


@public
def probe(
    source: SourceLike,
    labels: LabelsLike | None = None,
    *,
    models: str | Sequence[str] | None = None,
    paper: bool = False,
    dir_gnn: bool = False,
    width: int | None = None,
    layers: int | None = None,
    steps: int | None = None,
    learning_rate: float | None = None,
    dropout: float | None = None,
    runs: int | None = None,
    seed: int | None = None,
    random_splits: bool | None = None,
    **options: Unpack[Options],
) -> Probe:
    """Train small models, to see whether the graph and its direction help. Needs the pyg extra.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        models: Some of MLP, GCN, GraphSAGE, Dir-GCN and Dir-SAGE. Default: all that apply.
        paper: Start from the settings of Platonov et al., which the keywords below overrule.
        dir_gnn: Start from the network and settings that Rossi et al. use on chameleon.
        width: Hidden units. Default: 64.
        layers: Message-passing layers. Default: 2.
        steps: Training steps. Default: 100.
        learning_rate: For Adam. Default: 0.003.
        dropout: Default: 0.2.
        runs: Runs of each model. Default: 3.
        seed: For weights and splits. Default: 0.
        random_splits: Ignore the dataset's own splits.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graph = graphaudit.synth("uniform", homophily=0.9, nodes=200)
    >>> list(graphaudit.probe(graph, models="GCN", steps=2, runs=1).models)
    ['GCN']
    """
    if paper and dir_gnn:
        raise UsageError("--paper and --dir-gnn are two presets.", "give one of them")
    training = Training.of(
        PAPER if paper else DIR_GNN if dir_gnn else None,
        width=width,
        layers=layers,
        steps=steps,
        learning_rate=learning_rate,
        dropout=dropout,
        runs=runs,
        seed=seed,
        random_splits=random_splits,
    )
    pipeline = Pipeline(labels, options)
    import_extra("torch_geometric", "pyg", "probe")
    wanted = models.replace(",", " ").split() if isinstance(models, str) else list(models or ())
    (graph,) = pipeline.graph(pipeline.source(source), NEEDS).each_relation()
    return compute_probe(graph, wanted, training)


def _in_canonical_order(graph: Graph, training: Training) -> Graph:
    """Initial weights, dropout and random features follow the order of nodes, columns and classes.

    Labels that are only ever tested are hidden from the ordering, so they cannot affect training.
    """
    if graph.splits is None or training.random_splits:
        return canonical(graph).graph
    is_known = np.asarray((graph.splits.train | graph.splits.validation).any(axis=0))
    target = graph.target
    assert isinstance(target, Classification)
    ordered = canonical(graph.with_target(target.masked(is_known)))
    return ordered.graph.with_target(target.take(ordered.nodes).take_columns(ordered.classes))


def compute_probe(graph: Graph, wanted: list[str], training: Training) -> Probe:
    from graphaudit.learn import gnn_training  # it imports torch

    models, (device, room) = plan.choose_models(graph, wanted), gnn_training.device()
    plan.check_room(graph, 0, training, room)
    engine, directed = MemoryEngine(graph), plan.has_direction(graph)
    graph = _in_canonical_order(graph, training)
    splits, split_origin = plan.splits(graph, training, repeat=True)
    features, made_up = plan.inputs(graph, training.seed)
    plan.check_room(graph, features.shape[1], training, room)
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
    metric, tests = metric_for(graph), [test for _, _, test in splits]
    scores, tested = {}, {}
    for name, runs, on_test in gnn_training.train(
        graph, features, models, splits, training, scale=made_up is None
    ):
        scores[name], tested[name] = Scores(runs), on_test
    tested["chance"] = [chance_score(graph, test) for test in tests]
    contest = Contest(models=scores, tested=tested, tests=tests, too_few=too_few(graph, tests))
    return Probe(
        name=graph.name,
        subject=graph.origin.subject,
        metric=metric.key,
        models=scores,
        measures={
            "h_adj": stats["h_adj"],
            "li_edge": stats["li_edge"],
            "directed_gain": direction.strict.gain if direction else None,
        },
        settings=training,
        splits=split_origin.description,
        graph_helps=contest.graph_helps(),
        direction_helps=contest.direction_helps(),
        device=device,
        notes=(*notes, *origin_notes(graph.origin)),
    )
