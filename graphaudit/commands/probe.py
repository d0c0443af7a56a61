"""The `probe` command, which trains small GNNs to test whether the graph helps."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Unpack

import numpy as np

from graphaudit import footprint
from graphaudit.commands.directed import compute_directed
from graphaudit.commands.request import LabelsLike, PathLike, SourceLike, public
from graphaudit.commands.result import SCHEMA, Report, plural
from graphaudit.commands.sections import origin_notes
from graphaudit.commands.signal import find_settings, without_leaks
from graphaudit.commands.stats import compute_stats
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.errors import UsageError, import_extra
from graphaudit.kernels.types import Matrix
from graphaudit.leaks.exclusion import Exclusion
from graphaudit.learn import plan, splitting
from graphaudit.learn.canonical import CanonicalForm, canonical_form
from graphaudit.learn.comparison import GnnComparison, ModelRuns, check_test_sizes
from graphaudit.learn.metrics import chance_score, metric_for
from graphaudit.learn.plan import PLATONOV_PRESET, ROSSI_PRESET, Training
from graphaudit.model.features import missing_row_notes
from graphaudit.model.graph import Graph
from graphaudit.model.targets import Classification
from graphaudit.model.verdict import Verdict
from graphaudit.needs import Needs
from graphaudit.options import Options
from graphaudit.pipeline import Pipeline
from graphaudit.render.document import (
    Block,
    Cell,
    Document,
    Heading,
    Paragraph,
    TableBlock,
    as_notes,
    format_cell,
)

_SYNTHETIC_COLUMNS = 64  # of a graph without features
_DEGREE_SCALE = 4  # makes the log degree stand out among the random columns


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Probe(Report):
    """The test scores of small models, beside the measures that should predict them."""

    name: str
    subject: str  # the name, with the relation if only one of several was used
    metric: str  # "accuracy" or "roc_auc"
    models: Mapping[str, ModelRuns]
    measures: Mapping[str, float | None]  # h_adj, li_edge and the strict directed_gain
    settings: Training
    splits: str  # where the splits come from
    device: str
    excluded: tuple[str, ...]  # the columns left out as suspected leaks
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
                    "mean": scores.mean,
                    "spread": scores.spread,
                    "validation": scores.validation,
                    "runs": list(map(asdict, scores.runs)),
                }
                for name, scores in self.models.items()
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
            "excluded": list(self.excluded),
            "notes": list(self.notes),
        }

    def records(self) -> TableBlock:
        rows = [
            [
                self.name,
                name,
                self.metric,
                scores.mean,
                scores.spread,
                scores.validation,
                *self.measures.values(),
            ]
            for name, scores in self.models.items()
        ]
        return TableBlock(
            ["name", "model", "metric", "mean", "spread", "validation", *self.measures], rows
        )

    def paper_table(self) -> tuple[TableBlock, list[str]]:
        rows: list[list[Cell]] = [
            [
                name,
                *(
                    None if value is None else 100 * value
                    for value in (scores.mean, scores.spread, scores.validation)
                ),
            ]
            for name, scores in self.models.items()
        ]
        metric = "ROC AUC" if self.metric == "roc_auc" else "accuracy"
        return TableBlock(["model", f"test {metric} %", "spread", "validation %"], rows), list(
            self.notes
        )

    def document(self, digits: int, *, pictures: bool = False) -> Document:
        settings, (table, notes) = self.settings, self.paper_table()
        measures = [
            f"h_adj {format_cell(self.measures['h_adj'], digits)}",
            f"LI {format_cell(self.measures['li_edge'], digits)}",
        ]
        if (gain := self.measures["directed_gain"]) is not None:
            measures.append(f"directed gain {gain:+z.1%} (strict)")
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
        return Document(f"{self.subject}: {', '.join(measures)}", blocks, digits)


# The cost covers only the graph. `plan.check_memory` adds training, once the features are known.
NEEDS = Needs(
    cost=footprint.directed,
    features=True,
    default_features=True,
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
    config: PathLike | None = None,
    **options: Unpack[Options],
) -> Probe:
    """Train small models, to see whether the graph and its direction help. Needs the pyg extra.

    Args:
        source: A benchmark's name, a path, an object in memory or a loaded `Graph`.
        labels: A path or an object, where the source has no labels.
        models: Some of MLP, GCN, GraphSAGE, Dir-GCN and Dir-SAGE. Default: all that apply.
        paper: Start from the settings of Platonov et al., which the keywords below override.
        dir_gnn: Start from the network and settings that Rossi et al. use on chameleon.
        width: Hidden units. Default: 64.
        layers: Message-passing layers. Default: 2.
        steps: Training steps. Default: 100.
        learning_rate: For Adam. Default: 0.003.
        dropout: The dropout rate. Default: 0.2.
        runs: Runs of each model. Default: 3.
        seed: For weights and splits. Default: 0.
        random_splits: Ignore the dataset's own splits.
        config: The settings of `check`, whose waivers keep a suspected leak in.
        **options: How to read, and on which engine; see `graphaudit.options.Options`.

    >>> import graphaudit
    >>> graph = graphaudit.synth("uniform", homophily=0.9, nodes=200)
    >>> list(graphaudit.probe(graph, models="GCN", steps=2, runs=1).models)
    ['GCN']
    """
    if paper and dir_gnn:
        raise UsageError("--paper and --dir-gnn are two presets.", "give one of them")
    training = Training.from_options(
        PLATONOV_PRESET if paper else ROSSI_PRESET if dir_gnn else None,
        width=width,
        layers=layers,
        steps=steps,
        learning_rate=learning_rate,
        dropout=dropout,
        runs=runs,
        seed=seed,
        random_splits=random_splits,
    )
    pipeline, settings = Pipeline(labels, options), find_settings(config)
    import_extra("torch_geometric", "pyg", "probe")
    requested = models.replace(",", " ").split() if isinstance(models, str) else list(models or ())
    (graph,) = pipeline.graph(pipeline.source(source), NEEDS).each_relation()
    return compute_probe(*without_leaks(graph, settings), requested, training)


def _in_canonical_order(graph: Graph, training: Training) -> CanonicalForm:
    """Return the graph in canonical order, so that the input's order cannot change a score.

    Initial weights, dropout and random features follow the order of nodes, columns and classes.
    Labels that are only ever tested are hidden from the ordering, so they cannot affect training.
    """
    if graph.splits is None or training.random_splits:
        return canonical_form(graph)
    is_known = np.asarray((graph.splits.train | graph.splits.validation).any(axis=0))
    target = graph.target
    assert isinstance(target, Classification)
    canonical = canonical_form(graph.with_target(target.masked(is_known)))
    ordered_target = target.take(canonical.nodes).take_columns(canonical.classes)
    return replace(canonical, graph=canonical.graph.with_target(ordered_target))


def _input_features(graph: Graph, seed: int) -> tuple[Matrix, str | None]:
    """Return the graph's features, or else synthetic ones and a note that says so."""
    if graph.features is not None:
        return graph.features(), None
    reason = "The graph has no features."
    if error := graph.task.download_error:
        reason = f"The features could not be fetched. {error.message}"
    degrees = np.log1p(np.bincount(np.concatenate(graph.edges.pairs()), minlength=graph.nodes))
    shape = graph.nodes, _SYNTHETIC_COLUMNS
    features = np.random.default_rng(seed).standard_normal(shape, np.float32)
    features[:, 0] = _DEGREE_SCALE * (degrees - degrees.mean()) / (degrees.std() or 1)
    return features, (
        f"{reason} Each node got its log degree and {_SYNTHETIC_COLUMNS - 1} seeded random "
        "numbers instead."
    )


def compute_probe(
    graph: Graph, exclusion: Exclusion, requested: list[str], training: Training
) -> Probe:
    """Train the requested models, or all that apply, on a graph of one relation."""
    from graphaudit.learn import gnn  # it imports torch

    plan.require_relation(graph, exclusion.names)
    models, (device, gpu_bytes) = plan.choose_models(graph, requested), gnn.choose_device()
    plan.check_memory(graph, 0, training, gpu_bytes)  # fails early, before features are read
    engine, directed = MemoryEngine(graph), plan.has_direction(graph)
    canonical = _in_canonical_order(graph, training)
    notes = missing_row_notes(canonical.lacks_feature_row, graph.target.labelled)
    graph = canonical.graph
    splits, split_origin = splitting.choose_splits(graph, training, repeat=True)
    features, synthetic_note = _input_features(graph, training.seed)
    plan.check_memory(graph, features.shape[1], training, gpu_bytes)
    stats = compute_stats(engine)
    direction = compute_directed(engine, 2) if directed else None
    notes += [synthetic_note] if synthetic_note else []
    notes += (
        direction.notes
        if direction
        else ["The edges have no direction, so no directed model was trained."]
    )
    if graph.edges.weights is not None:
        notes.append("The models ignore the edge weights.")
    tests, runs, test_scores = [split.test for split in splits], {}, {}
    for name, model_runs, scores in gnn.train_models(
        graph, features, models, splits, training, scale=synthetic_note is None
    ):
        runs[name], test_scores[name] = model_runs, scores
    test_scores["chance"] = [chance_score(graph, test) for test in tests]
    too_few = check_test_sizes(graph, tests)
    comparison = GnnComparison(models=runs, test_scores=test_scores, tests=tests, too_few=too_few)
    return Probe(
        name=graph.name,
        subject=graph.origin.subject,
        metric=metric_for(graph).key,
        models=runs,
        measures={
            "h_adj": stats["h_adj"],
            "li_edge": stats["li_edge"],
            "directed_gain": direction.strict.gain if direction else None,
        },
        settings=training,
        splits=split_origin.description,
        graph_helps=comparison.graph_helps(),
        direction_helps=comparison.direction_helps(),
        device=device,
        excluded=exclusion.names,
        notes=(*exclusion.sentences(), *notes, *origin_notes(graph.origin)),
    )
