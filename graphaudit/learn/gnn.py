"""The networks of `probe`, after Platonov et al. and Rossi et al., and their training loop."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
import torch
from msgspec import Struct
from scipy import sparse
from torch import nn
from torch_geometric.nn import GCNConv, SAGEConv

from graphaudit import progress
from graphaudit.kernels.types import Matrix, Sparse
from graphaudit.learn.comparison import ModelRuns, Run
from graphaudit.learn.metrics import Score, accuracy, metric_for
from graphaudit.learn.plan import Training
from graphaudit.learn.preprocessing import scale_features
from graphaudit.learn.splitting import Split
from graphaudit.model.graph import Graph

_VALIDATE_EVERY = 2  # steps


class _Architecture(Struct, frozen=True):
    convolution: Literal["gcn", "sage"] | None  # None for a model that ignores the graph
    is_directed: bool = False


_ARCHITECTURES = {
    "MLP": _Architecture(None),
    "GCN": _Architecture("gcn"),
    "GraphSAGE": _Architecture("sage"),
    "Dir-GCN": _Architecture("gcn", is_directed=True),
    "Dir-SAGE": _Architecture("sage", is_directed=True),
}


def _gcn_normalise(matrix: Sparse) -> Sparse:
    """Return D_out^(-1/2) A D_in^(-1/2).

    PyG's `DirGNNConv` around `GCNConv` differs: it uses one kind of degree on both sides.
    """
    rows, columns = (
        np.where(sums > 0, sums, 1) ** -0.5 for sums in (matrix.sum(axis=1), matrix.sum(axis=0))
    )
    return sparse.csr_array(sparse.diags_array(rows) @ matrix @ sparse.diags_array(columns))


def propagation_matrices(graph: Graph, model: str, network: str = "platonov") -> list[Sparse]:
    """Return, for each direction of a layer, the matrix whose row i holds what node i receives."""
    architecture = _ARCHITECTURES[model]
    if architecture.convolution is None:
        return []
    source, target, _ = graph.edges.arcs()
    arcs = sparse.csr_array((np.ones(len(source)), (source, target)), shape=(graph.nodes,) * 2)
    if architecture.is_directed:
        matrix = _gcn_normalise(arcs) if architecture.convolution == "gcn" else arcs
        return [matrix, matrix.T.tocsr()]
    undirected = arcs.maximum(arcs.T)
    if architecture.convolution == "sage":
        return [undirected]
    if network != "rossi":  # their GCNConv has add_self_loops=False
        undirected = undirected + sparse.eye_array(graph.nodes)
    return [_gcn_normalise(undirected)]


def to_tensor(matrix: Matrix, device: Any) -> Any:
    """Convert a dense or sparse matrix to a dense or CSR tensor of 32-bit floats."""
    if not sparse.issparse(matrix):
        return torch.tensor(matrix, dtype=torch.float32, device=device)
    rows = sparse.csr_array(matrix).astype(np.float32)
    rows.sum_duplicates()
    parts = rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data
    with warnings.catch_warnings(action="ignore"):  # torch calls its CSR support a beta
        return torch.sparse_csr_tensor(*map(torch.from_numpy, parts), rows.shape, device=device)


class _ResidualBlock(nn.Module):
    """Computes x + feed_forward(aggregate(norm(x))), with separate weights for each direction."""

    def __init__(self, model: str, directions: int, width: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.convolutions = nn.ModuleList(
            GCNConv(width, width, normalize=False)
            if _ARCHITECTURES[model].convolution == "gcn"
            else SAGEConv(width, width, root_weight=direction == 0)
            for direction in range(directions)
        )
        self.linear = None if directions else nn.Linear(width, width)  # the MLP's, in their place
        self.feed_forward = nn.Sequential(nn.GELU(), nn.Linear(width, width), nn.Dropout(dropout))

    def forward(self, x: Any, matrices: list[Any]) -> Any:
        normed = self.norm(x)
        if self.linear:
            return x + self.feed_forward(self.linear(normed))
        pairs = zip(self.convolutions, matrices, strict=True)
        return x + self.feed_forward(sum(layer(normed, matrix) for layer, matrix in pairs))


class _PlatonovNetwork(nn.Module):
    """A stack of residual blocks between a linear encoder and a linear classifier."""

    def __init__(
        self, model: str, directions: int, features: int, classes: int, training: Training
    ) -> None:
        super().__init__()
        width, dropout = training.width, training.dropout
        self.encoder = nn.Sequential(nn.Linear(features, width), nn.Dropout(dropout), nn.GELU())
        self.layers = nn.ModuleList(
            _ResidualBlock(model, directions, width, dropout) for _ in range(training.layers)
        )
        self.classifier = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, classes))

    def forward(self, x: Any, matrices: list[Any]) -> Any:
        x = self.encoder(x)
        for layer in self.layers:
            x = layer(x, matrices)
        return self.classifier(x)


class _RossiNetwork(nn.Module):
    """A network with L2-normalised layers, no skip connections and max jumping knowledge.

    A directed model follows out-neighbours only, which is their alpha of 1.
    """

    def __init__(self, model: str, features: int, classes: int, training: Training) -> None:
        super().__init__()
        input_sizes = [features, *[training.width] * (training.layers - 1)]
        self.layers = nn.ModuleList(nn.Linear(size, training.width) for size in input_sizes)
        self.roots = nn.ModuleList(  # GraphSAGE's weights for a node's own state
            nn.Linear(size, training.width)
            for size in input_sizes
            if _ARCHITECTURES[model].convolution == "sage"
        )
        self.activation = nn.Sequential(nn.ReLU(), nn.Dropout(training.dropout))
        self.classifier = nn.Linear(training.width, classes)

    def forward(self, x: Any, matrices: list[Any]) -> Any:
        outputs = []
        for depth, layer in enumerate(self.layers):
            hidden = nn.functional.linear(x, layer.weight)
            if self.roots:
                degrees = matrices[0].crow_indices().diff().clamp(min=1)
                hidden = matrices[0] @ hidden / degrees[:, None] + self.roots[depth](x)
            elif matrices:
                hidden = matrices[0] @ hidden
            x = nn.functional.normalize(self.activation(hidden + layer.bias))
            outputs.append(x)
        return self.classifier(torch.stack(outputs).amax(dim=0))


def build_network(
    model: str, directions: int, features: int, classes: int, training: Training
) -> Any:
    """Return an untrained network, given the numbers of its input and output columns."""
    if training.network == "rossi":
        return _RossiNetwork(model, features, classes, training)
    return _PlatonovNetwork(model, directions, features, classes, training)


def choose_device() -> tuple[str, int | None]:
    """Return the device to train on, and its free bytes if it is a GPU."""
    return ("cuda", torch.cuda.mem_get_info()[0]) if torch.cuda.is_available() else ("cpu", None)


def train_models(
    graph: Graph,
    features: Matrix,
    models: list[str],
    splits: Sequence[Split],
    training: Training,
    *,
    scale: bool,
) -> Iterator[tuple[str, ModelRuns, list[Score]]]:
    """Train each model on each split, and yield its name, its runs and their test scores."""
    device, classes = choose_device()[0], len(graph.classes)
    with progress.task("Training", len(models) * len(splits) * training.steps) as advance:
        for model in models:
            matrices = [
                to_tensor(matrix, device)
                for matrix in propagation_matrices(graph, model, training.network)
            ]
            results = []
            for run, split in enumerate(splits):
                x = to_tensor(scale_features(features, split.train) if scale else features, device)
                with torch.random.fork_rng():  # the caller's random state is left as it was
                    torch.manual_seed(training.seed + run)
                    network = build_network(model, len(matrices), x.shape[1], classes, training)
                    results.append(
                        _fit(network.to(device), x, matrices, graph, split, training, advance)
                    )
            yield model, ModelRuns([run for run, _ in results]), [score for _, score in results]


def _fit(
    network: Any,
    x: Any,
    matrices: list[Any],
    graph: Graph,
    split: Split,
    training: Training,
    advance: progress.Advance,
) -> tuple[Run, Score]:
    """Train a network full-batch, and score the test nodes at the best validation step."""
    train, validation, test = split
    labels, scorer = graph.labels.astype(np.int64), metric_for(graph).score
    rows, y = (torch.tensor(values, device=x.device) for values in (train, labels[train]))
    optimiser = torch.optim.Adam(network.parameters(), lr=training.learning_rate, fused=True)
    best_score, best_logits = -1.0, np.zeros((graph.nodes, len(graph.classes)), np.float32)
    remaining_at_best = training.steps
    for remaining in reversed(range(training.steps)):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network.train()(x, matrices)[rows], y).backward()
        optimiser.step()
        if remaining % _VALIDATE_EVERY == 0:
            with torch.no_grad():
                logits = np.nan_to_num(network.eval()(x, matrices).cpu().numpy())
            if (score := scorer(logits[validation], labels[validation]).value) > best_score:
                best_score, best_logits, remaining_at_best = score, logits, remaining
        advance(1)
        if training.patience and remaining_at_best - remaining >= training.patience:
            advance(remaining)
            break
    test_score = scorer(best_logits[test], labels[test])
    test_accuracy = accuracy(best_logits[test], labels[test]).value
    return Run(validation=best_score, test=test_score.value, accuracy=test_accuracy), test_score
