"""`probe`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from graphaudit.analyses import costs
from graphaudit.analyses.directed import compute_directed
from graphaudit.analyses.request import Request, public
from graphaudit.analyses.stats import compute_stats
from graphaudit.analyses.types import LabelsLike, SourceLike
from graphaudit.engines.base import Needs
from graphaudit.engines.choice import engine_for
from graphaudit.errors import UsageError, import_extra
from graphaudit.learn import plan
from graphaudit.learn.answers import Contest, Scores
from graphaudit.learn.canonical import canonical
from graphaudit.learn.metrics import chance_score, metric_for
from graphaudit.learn.plan import DIR_GNN, PAPER, Training
from graphaudit.learn.renumbering import inverse
from graphaudit.learn.verdict import too_few
from graphaudit.model.graph import UNLABELLED, Graph
from graphaudit.options import Options
from graphaudit.reports.parts import origin_notes
from graphaudit.reports.probe import Probe

# For the graph alone: `plan.check_room` allows for training, once the features are known.
NEEDS = Needs(
    cost=costs.directed,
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
    request = Request(labels, options)
    import_extra("torch_geometric", "pyg", "probe")
    wanted = models.replace(",", " ").split() if isinstance(models, str) else list(models or ())
    (graph,) = request.graph(request.source(source), NEEDS).each_relation()
    return compute_probe(graph, wanted, training)


def _in_canonical_order(graph: Graph, training: Training) -> Graph:
    """Initial weights, dropout and random features follow the order of nodes, columns and classes.

    Labels that are only ever tested are hidden from the ordering, so they cannot affect training.
    """
    if graph.splits is None or training.random_splits:
        return canonical(graph).graph
    is_known = (graph.splits.train | graph.splits.validation).any(axis=0)
    ordered = canonical(replace(graph, labels=np.where(is_known, graph.labels, UNLABELLED)))
    class_numbers = np.append(inverse(ordered.classes), UNLABELLED).astype(graph.labels.dtype)
    return replace(ordered.graph, labels=class_numbers[graph.labels[ordered.nodes]])


def compute_probe(graph: Graph, wanted: list[str], training: Training) -> Probe:
    from graphaudit.learn import fitting  # it imports torch

    models, (device, room) = plan.choose_models(graph, wanted), fitting.device()
    plan.check_room(graph, 0, training, room)
    engine, directed = engine_for(graph), plan.has_direction(graph)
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
    for name, runs, on_test in fitting.train(
        graph, features, models, splits, training, scale=made_up is None
    ):
        scores[name], tested[name] = Scores(runs), on_test
    tested["chance"] = [chance_score(graph, test) for test in tests]
    contest = Contest(models=scores, tested=tested, tests=tests, too_few=too_few(graph, tests))
    return Probe(
        name=graph.name,
        subject=graph.origin.subject,
        metric=metric.__name__,
        models=scores,
        measures={
            "h_adj": stats["h_adj"],
            "li_edge": stats["li_edge"],
            "directed_gain": direction.strict.gain if direction else None,
        },
        settings=training,
        splits=split_origin,
        graph_helps=contest.graph_helps(),
        direction_helps=contest.direction_helps(),
        device=device,
        notes=(*notes, *origin_notes(graph.origin)),
    )
