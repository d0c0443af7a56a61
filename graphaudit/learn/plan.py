"""The settings of a training run, and the checks that a graph allows one. Nothing needs torch."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from graphaudit import budget, footprint
from graphaudit.errors import InputError, UsageError, listed, quoted, suggestion
from graphaudit.measures.catalogue import NO_CLASSES
from graphaudit.model.graph import Graph
from graphaudit.model.links import Edges
from graphaudit.model.targets import numeric_values

UNDIRECTED_GNNS = ("GCN", "GraphSAGE")
DIRECTED_GNNS = ("Dir-GCN", "Dir-SAGE")
MODELS = ("MLP", *UNDIRECTED_GNNS, *DIRECTED_GNNS)

# From Platonov et al., appendix E.
PLATONOV_PRESET: dict[str, Any] = {"width": 512, "steps": 1000, "learning_rate": 3e-5, "runs": 10}
# From best_hyperparams.yml in the repository of Rossi et al., for chameleon. Squirrel has 4 layers
# and a learning rate of 0.01.
ROSSI_PRESET: dict[str, Any] = {
    "network": "rossi",
    "width": 128,
    "layers": 5,
    "steps": 10_000,
    "patience": 400,
    "learning_rate": 0.005,
    "dropout": 0.0,
}
_MAX_SETTING = 10**7  # a larger width or count is surely a mistake


class CannotFit(InputError):
    """The graph is sound, but its labels or splits do not allow models to be fitted and scored."""


@dataclass(frozen=True, kw_only=True)
class Training:
    """The hyperparameters of `probe`. `signal` uses only `runs`, `seed` and `random_splits`."""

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
    def from_options(cls, preset: dict[str, Any] | None = None, **options: Any) -> "Training":
        """Return a preset's settings, overridden by the options that are not None."""
        given = {name: value for name, value in options.items() if value is not None}
        return cls(**(preset or {}) | given)

    def __post_init__(self) -> None:
        for name in ("width", "layers", "steps", "runs", "learning_rate"):
            if not 0 < getattr(self, name) < _MAX_SETTING:
                raise UsageError(
                    f"{name} cannot be {getattr(self, name)}.", "give a number above 0"
                )
        if not 0 <= self.dropout < 1 or not 0 <= self.seed < 2**32:
            raise UsageError(
                "dropout or seed is out of range.",
                "give dropout from 0 to below 1, and a seed from 0 to 4294967295",
            )


def has_direction(graph: Graph) -> bool:
    """Return whether some edge runs one way only, in a graph that is not declared undirected."""
    edges = graph.links
    has_one_way_edges = isinstance(edges, Edges) and edges.counts.reciprocal_pairs < len(edges)
    return has_one_way_edges and graph.origin.directed is not False


def require_classes(graph: Graph) -> None:
    """Raise `CannotFit` unless the target has at least two classes."""
    if len(graph.classes) < 2:
        hint = NO_CLASSES if numeric_values(graph.target) is not None else "check the label column"
        raise CannotFit(f"{graph.name} has fewer than two classes.", hint)


def require_relation(graph: Graph, excluded: Collection[str]) -> None:
    """Raise `CannotFit` if no relation remains after the leaks in `excluded` were left out."""
    if not graph.each_relation():
        raise CannotFit(
            f"{graph.name} has no relation left without its suspected leaks: {listed(excluded)}.",
            "graphaudit check shows the evidence, and a waiver in its settings keeps a leak in",
        )


def require_labels(graph: Graph, count: int, minimum: int, purpose: str) -> None:
    """Raise `CannotFit` if `count` labelled nodes are fewer than `purpose` needs."""
    if count < minimum:
        raise CannotFit(
            f"{graph.name} has only {count} labelled nodes to learn from.",
            f"{purpose} takes at least {minimum}",
        )


def choose_models(graph: Graph, requested: list[str]) -> list[str]:
    """Return the standard names of the requested models, or of all that suit the graph."""
    require_classes(graph)
    possible = [model for model in MODELS if has_direction(graph) or model not in DIRECTED_GNNS]
    spellings = {model.lower(): model for model in MODELS} | {"sage": "GraphSAGE"}
    for name in requested:
        if name.lower() not in spellings:
            raise UsageError(
                f"{quoted(name)} is not a model.",
                suggestion(name, MODELS, f"use {', '.join(MODELS)}"),
            )
        if spellings[name.lower()] not in possible:
            raise UsageError(
                f"{graph.name} has no direction for {name} to use.", "leave that model out"
            )
    chosen = {spellings[name.lower()] for name in requested}
    return [model for model in possible if model in chosen or not requested]


def check_memory(graph: Graph, columns: int, training: Training, gpu_bytes: int | None) -> None:
    """Refuse to train a GNN that would not fit in memory, or in the GPU's free `gpu_bytes`."""
    needed = footprint.gnn_training(
        graph, feature_columns=columns, width=training.width, layers=training.layers
    )
    if gpu_bytes is None:
        budget.claim(needed, f"Training on {graph.name}", why="A smaller --width needs less.")
    elif needed > gpu_bytes:
        raise UsageError(
            f"Training on {graph.name} needs about {needed / 1e9:.1f} GB, "
            f"and {gpu_bytes / 1e9:.1f} GB of the GPU is free.",
            "give a smaller --width, or probe a subgraph",
        )
