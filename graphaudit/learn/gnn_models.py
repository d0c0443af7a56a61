"""The networks of Platonov et al., around PyG's layers, and of Rossi et al."""

import warnings
from typing import Any, Literal

import numpy as np
import torch
from msgspec import Struct
from scipy import sparse
from torch import nn
from torch_geometric.nn import GCNConv, SAGEConv

from graphaudit.kernels.types import Matrix, Sparse
from graphaudit.learn.plan import Training
from graphaudit.model.graph import Graph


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


def _scaled(matrix: Sparse) -> Sparse:
    """D_out^(-1/2) A D_in^(-1/2). PyG's DirGNNConv around GCNConv uses one degree on both sides."""
    rows, columns = (
        np.where(sums > 0, sums, 1) ** -0.5 for sums in (matrix.sum(axis=1), matrix.sum(axis=0))
    )
    return sparse.csr_array(sparse.diags_array(rows) @ matrix @ sparse.diags_array(columns))


def aggregators(graph: Graph, model: str, network: str = "platonov") -> list[Sparse]:
    """For each of a layer's directions, the matrix whose row i holds what node i receives."""
    architecture = _ARCHITECTURES[model]
    if architecture.convolution is None:
        return []
    source, target, _ = graph.edges.arcs()
    arcs = sparse.csr_array((np.ones(len(source)), (source, target)), shape=(graph.nodes,) * 2)
    if architecture.is_directed:
        matrix = _scaled(arcs) if architecture.convolution == "gcn" else arcs
        return [matrix, matrix.T.tocsr()]
    union = arcs.maximum(arcs.T)
    if architecture.convolution == "sage":
        return [union]
    has_self_loops = network != "rossi"  # their GCNConv has add_self_loops=False
    return [_scaled(union + sparse.eye_array(graph.nodes) if has_self_loops else union)]


def as_tensor(matrix: Matrix, device: Any) -> Any:
    if not sparse.issparse(matrix):
        return torch.tensor(matrix, dtype=torch.float32, device=device)
    rows = sparse.csr_array(matrix).astype(np.float32)
    rows.sum_duplicates()
    parts = rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data
    with warnings.catch_warnings(action="ignore"):  # torch calls its CSR support a beta
        return torch.sparse_csr_tensor(*map(torch.from_numpy, parts), rows.shape, device=device)


class _Layer(nn.Module):
    """x + feed-forward(aggregate(norm(x))), with separate weights for each direction."""

    def __init__(self, model: str, directions: int, width: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.convolutions = nn.ModuleList(
            GCNConv(width, width, normalize=False)
            if _ARCHITECTURES[model].convolution == "gcn"
            else SAGEConv(width, width, root_weight=at == 0)
            for at in range(directions)
        )
        self.alone = None if directions else nn.Linear(width, width)
        self.after = nn.Sequential(nn.GELU(), nn.Linear(width, width), nn.Dropout(dropout))

    def forward(self, x: Any, matrices: list[Any]) -> Any:
        normed = self.norm(x)
        pairs = zip(self.convolutions, matrices, strict=True)
        mixed = (
            self.alone(normed)
            if self.alone
            else sum(layer(normed, matrix) for layer, matrix in pairs)
        )
        return x + self.after(mixed)


class _PlatonovNetwork(nn.Module):
    def __init__(
        self, model: str, directions: int, features: int, classes: int, training: Training
    ) -> None:
        super().__init__()
        width = training.width
        self.first = nn.Sequential(
            nn.Linear(features, width), nn.Dropout(training.dropout), nn.GELU()
        )
        self.layers = nn.ModuleList(
            _Layer(model, directions, width, training.dropout) for _ in range(training.layers)
        )
        self.last = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, classes))

    def forward(self, x: Any, matrices: list[Any]) -> Any:
        x = self.first(x)
        for layer in self.layers:
            x = layer(x, matrices)
        return self.last(x)


class _RossiNetwork(nn.Module):
    """No skip connections: rows are normalised, and the output sees the layers' maximum.

    A directed model follows out-neighbours only, which is their alpha of 1.
    """

    def __init__(self, model: str, features: int, classes: int, training: Training) -> None:
        super().__init__()
        inputs = [features, *[training.width] * (training.layers - 1)]
        self.layers = nn.ModuleList(nn.Linear(size, training.width) for size in inputs)
        self.roots = nn.ModuleList(
            nn.Linear(size, training.width)
            for size in inputs
            if _ARCHITECTURES[model].convolution == "sage"
        )
        self.after = nn.Sequential(nn.ReLU(), nn.Dropout(training.dropout))
        self.last = nn.Linear(training.width, classes)

    def forward(self, x: Any, matrices: list[Any]) -> Any:
        outputs = []
        for at, layer in enumerate(self.layers):
            mixed = nn.functional.linear(x, layer.weight)
            if self.roots:
                degrees = matrices[0].crow_indices().diff().clamp(min=1)
                mixed = matrices[0] @ mixed / degrees[:, None] + self.roots[at](x)
            elif matrices:
                mixed = matrices[0] @ mixed
            x = nn.functional.normalize(self.after(mixed + layer.bias))
            outputs.append(x)
        return self.last(torch.stack(outputs).amax(dim=0))


def network_for(
    model: str, directions: int, features: int, classes: int, training: Training
) -> Any:
    if training.network == "rossi":
        return _RossiNetwork(model, features, classes, training)
    return _PlatonovNetwork(model, directions, features, classes, training)
