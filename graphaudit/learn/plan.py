"""What to train, on which inputs and splits, and whether it fits."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from graphaudit import budget, footprint
from graphaudit.errors import InputError, UsageError, quoted, suggestion
from graphaudit.kernels.types import Array, Matrix
from graphaudit.learn import splitting
from graphaudit.measures.catalogue import NO_CLASSES
from graphaudit.model.graph import Graph
from graphaudit.model.links import Edges
from graphaudit.model.targets import numeric_values

MODELS = ("MLP", "GCN", "GraphSAGE", "Dir-GCN", "Dir-SAGE")
DIRECTED_MODELS = MODELS[3:]
_RANDOM_FEATURES = 64
_FEWEST_LABELS = 12
_BORROWED_SHARE = 0.25  # of the training nodes, where a split lacks validation nodes


class SplitOrigin(Struct, frozen=True):
    """Where the splits come from: a seeded draw, the dataset, or the predicted nodes."""

    source: Literal["random", "dataset", "predictions"]
    description: str


RANDOM_SPLITS = SplitOrigin("random", "seeded 50/25/25")
DATASET_SPLITS = SplitOrigin("dataset", "the dataset's own")


class CannotFit(InputError):
    """The graph is sound, but its labels or splits do not allow models to be fitted and scored."""


@dataclass(frozen=True, kw_only=True)
class Training:
    width: int = 64
    layers: int = 2
    steps: int = 100
    learning_rate: float = 0.003
    dropout: float = 0.2
    runs: int = 3
    seed: int = 0
    random_splits: bool = False
    network: Literal["platonov", "rossi"] = "platonov"
    patience: int | None = None  # stop after this many steps without a better validation score

    @classmethod
    def of(cls, defaults: dict[str, Any] | None = None, **given: Any) -> "Training":
        """None leaves a setting at its default."""
        chosen = {key: value for key, value in given.items() if value is not None}
        return cls(**(defaults or {}) | chosen)

    def __post_init__(self) -> None:
        for name in ("width", "layers", "steps", "runs", "learning_rate"):
            if not 0 < getattr(self, name) < 10**7:
                raise UsageError(
                    f"{name} cannot be {getattr(self, name)}.", "give a number above 0"
                )
        if not 0 <= self.dropout < 1 or not 0 <= self.seed < 2**32:
            raise UsageError(
                "dropout or seed is out of range.",
                "give dropout from 0 to below 1, and a seed from 0 to 4294967295",
            )


@dataclass(frozen=True, kw_only=True)
class Run:
    validation: float
    test: float
    accuracy: float  # on test nodes; the same as `test` unless the metric is ROC AUC


# Platonov et al., appendix E
PAPER: dict[str, Any] = {
    "width": 512,
    "steps": 1000,
    "learning_rate": 3e-5,
    "runs": 10,
}
# Rossi et al., best_hyperparams.yml of their repository. Squirrel has 4 layers at a rate of 0.01.
DIR_GNN: dict[str, Any] = {
    "network": "rossi",
    "width": 128,
    "layers": 5,
    "steps": 10_000,
    "patience": 400,
    "learning_rate": 0.005,
    "dropout": 0.0,
}


def has_direction(graph: Graph) -> bool:
    edges = graph.links
    has_one_way_edges = isinstance(edges, Edges) and edges.counts.reciprocal_pairs < len(edges)
    return has_one_way_edges and graph.origin.directed is not False


def need_classes(graph: Graph) -> None:
    if len(graph.classes) < 2:
        hint = NO_CLASSES if numeric_values(graph.target) is not None else "check the label column"
        raise CannotFit(f"{graph.name} has fewer than two classes.", hint)


def choose_models(graph: Graph, wanted: list[str]) -> list[str]:
    need_classes(graph)
    possible = [model for model in MODELS if has_direction(graph) or model not in DIRECTED_MODELS]
    spellings = {model.lower(): model for model in MODELS} | {"sage": "GraphSAGE"}
    for name in wanted:
        if name.lower() not in spellings:
            raise UsageError(
                f"{quoted(name)} is not a model.",
                suggestion(name, MODELS, f"use {', '.join(MODELS)}"),
            )
        if spellings[name.lower()] not in possible:
            raise UsageError(
                f"{graph.name} has no direction for {name} to use.", "leave that model out"
            )
    return [
        model
        for model in possible
        if not wanted or model in (spellings[name.lower()] for name in wanted)
    ]


def inputs(graph: Graph, seed: int) -> tuple[Matrix, str | None]:
    """The features, and a note if they are made up."""
    if graph.features is not None:
        return graph.features(), None
    lack = "The graph has no features."
    if error := graph.task.download_error:
        lack = f"The features could not be fetched. {error.message}"
    degrees = np.log1p(np.bincount(np.concatenate(graph.edges.pairs()), minlength=graph.nodes))
    features = np.random.default_rng(seed).standard_normal(
        (graph.nodes, _RANDOM_FEATURES), np.float32
    )
    features[:, 0] = 4 * (degrees - degrees.mean()) / (degrees.std() or 1)
    made = f"Each node got its log degree and {_RANDOM_FEATURES - 1} seeded random numbers instead."
    return features, f"{lack} {made}"


def splits(
    graph: Graph, training: Training, *, repeat: bool
) -> tuple[list[list[Array]], SplitOrigin]:
    """For each run the train, validation and test nodes; and where they come from.

    `repeat` uses the dataset's splits again when there are more runs, for models that vary.
    """
    if not graph.splits or training.random_splits:
        return random_splits(graph, training), RANDOM_SPLITS
    own = own_splits(graph)
    return list(islice(cycle(own) if repeat else own, training.runs)), DATASET_SPLITS


def own_splits(graph: Graph) -> Iterator[list[Array]]:
    """Where the validation nodes have no two labels, a quarter of the training nodes join them."""
    labelled = graph.target.labelled

    def varies(nodes: Array) -> bool:
        return len(np.unique(graph.labels[nodes])) > (1 if graph.classes else 0)

    for at, parts in enumerate(
        zip(*vars(graph.splits).values(), strict=True), graph.origin.first_split
    ):
        masks = np.stack(parts) & labelled
        train, validation, test = map(np.flatnonzero, masks)
        faults = {
            "puts a node in two parts": (masks.sum(axis=0) > 1).any(),
            "has no labelled test node": not len(test),
            "has too few training labels to tell apart": not varies(train),
        }
        for fault in (fault for fault, is_so in faults.items() if is_so):
            raise CannotFit(
                f"Split {at} of {graph.name} {fault}.", "mend it, or give --random-splits"
            )
        if not varies(validation):
            train, borrowed = hold_out(graph, train, _BORROWED_SHARE)
            validation = np.append(validation, borrowed)
        yield [train, validation, test]


def random_splits(graph: Graph, training: Training) -> list[list[Array]]:
    _need_labels(graph, np.flatnonzero(graph.target.labelled))
    each = (splitting.random_split(graph, training.seed, run=run) for run in range(training.runs))
    return [[np.flatnonzero(mask) for mask in vars(split).values()] for split in each]


def hold_out(graph: Graph, nodes: Array, share: float, seed: int = 0) -> tuple[Array, Array]:
    """Training nodes, and a stratified `share` of validation nodes, from some labelled nodes."""
    _need_labels(graph, nodes)
    return splitting.hold_out(graph, nodes, share, seed)


def _need_labels(graph: Graph, nodes: Array) -> None:
    if len(nodes) < _FEWEST_LABELS:
        raise CannotFit(
            f"{graph.name} has only {len(nodes)} labelled nodes to learn from.",
            f"training takes at least {_FEWEST_LABELS}",
        )


def check_room(graph: Graph, columns: int, training: Training, gpu_room: int | None) -> None:
    """Refuse to train if the model would not fit in memory, or in the GPU's `gpu_room` bytes."""
    needed = footprint.gnn_training(
        graph, feature_columns=columns, width=training.width, layers=training.layers
    )
    if gpu_room is None:
        budget.claim(needed, f"Training on {graph.name}", why="A smaller --width needs less.")
    elif needed > gpu_room:
        raise UsageError(
            f"Training on {graph.name} needs about {needed / 1e9:.1f} GB, "
            f"and {gpu_room / 1e9:.1f} GB of the GPU is free.",
            "give a smaller --width, or probe a subgraph",
        )
