"""A generated graph, the folder that it is saved as, and checks of model parameters."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from graphaudit import budget, footprint, limits, manifest
from graphaudit.build.graph import build_graph
from graphaudit.errors import UsageError
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Column, Matrix
from graphaudit.model.dataset import EdgeTable, NodeTable, View
from graphaudit.model.graph import Graph, Origin, Splits
from graphaudit.model.side_tables import FeatureRows, SplitRows
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions

_MAX_CLASSES = 1000  # the models hold a dense matrix of classes by classes
_CARD_HEADER = "# Written by graphaudit synth."
# The labels are known to be classes, whatever they look original.
_READ_OPTIONS = {
    "missing": "none",
    "label_type": "classes",
    "label_case": "keep",
    "exact_ids": True,
}


@dataclass(frozen=True, kw_only=True, eq=False)
class SyntheticGraph:
    """The edge list and labels that a model generated, by node number."""

    source: Array
    target: Array
    labels: Array
    directed: bool = False
    features: Matrix | None = None
    splits: Splits | None = None
    original: Graph | None = None  # the graph whose ids and class names it keeps

    def _columns(self) -> tuple[Column, Column, Column, Column]:
        """Return the edge sources, edge targets, node ids and labels as they are written."""
        if self.original is None:
            return self.source, self.target, np.arange(len(self.labels)), self.labels
        ids, names = self.original.ids, arrays.text_array([*self.original.classes, ""])
        labels = arrays.take(
            names, np.where(self.labels < 0, len(names) - 1, self.labels.astype(np.int64))
        )
        return arrays.take(ids, self.source), arrays.take(ids, self.target), ids, labels

    def graph(self, name: str) -> Graph:
        source, target, ids, labels = self._columns()
        features, splits = self.features, self.splits
        nodes = NodeTable(
            table=Table.of(name, {"id": ids, "label": labels}),
            id=0,
            label=1,
            splits=() if splits is None else (SplitRows(name, None, splits),),
            features=None if features is None else FeatureRows(name, None, features),
        )
        edges = EdgeTable(table=Table.of(name, {"source": source, "target": target}))
        rows = View.plain(nodes, edges, Origin(name=name, directed=self.directed))
        return build_graph(rows, ReadOptions.parse(_READ_OPTIONS))

    def with_features_from(self, donor: Graph, random: np.random.Generator) -> "SyntheticGraph":
        """Give each class feature rows sampled from one of the donor's largest classes."""
        sizes, classes = np.bincount(donor.labels[donor.labels >= 0]), int(self.labels.max()) + 1
        if donor.task.download_error:
            raise donor.task.download_error
        if donor.features is None or len(donor.classes) < classes:
            problem = (
                "has no features" if donor.features is None else f"has fewer than {classes} classes"
            )
            raise UsageError(f"{donor.name} {problem}.", "try --features-from cora")
        rows = random.integers(donor.nodes, size=len(self.labels))
        for label, donor_class in enumerate(np.argsort(-sizes, kind="stable")[:classes]):
            members = self.labels == label
            rows[members] = random.choice(
                np.flatnonzero(donor.labels == donor_class), members.sum()
            )
        return replace(self, features=donor.features()[rows])

    def write(self, folder: Path, description: str, name: str | None) -> None:
        """Save the graph as a folder of parquet and NumPy files with a card."""
        import pyarrow as pa
        from pyarrow import parquet

        source, target, ids, labels = map(arrays.to_arrow, self._columns())
        card: dict[str, Any] = {
            "description": description,
            "directed": self.directed,
            **_READ_OPTIONS,
        }
        card |= {"name": name} if name else {}
        with manifest.replacing_folder(folder) as temporary:
            tables = {
                "edges": {"src": source, "dst": target},
                "labels": {"id": ids, "label": labels},
            }
            for role, columns in tables.items():
                card[role] = f"{role}.parquet"
                table = pa.table(list(columns.values()), list(columns))
                parquet.write_table(table, temporary / card[role], use_dictionary=["label"])
            if isinstance(self.features, np.ndarray):
                card["features"] = "features.npy"
                np.save(temporary / card["features"], self.features)
            elif self.features is not None:
                from scipy import sparse

                card["features"] = "features.npz"
                sparse.save_npz(temporary / card["features"], sparse.csr_array(self.features))
            if self.splits:
                card["splits"] = "splits.npz"
                np.savez_compressed(temporary / card["splits"], **vars(self.splits))
            lines = [_CARD_HEADER, *(f"{key}: {json.dumps(value)}" for key, value in card.items())]
            (temporary / "card.yaml").write_text("\n".join(lines) + "\n")


def require(holds: bool, name: str, value: float, wanted: str) -> None:
    """Raise a usage error about the option `--name` unless the condition holds."""
    if not holds:
        raise UsageError(f"--{name} cannot be {value:g}.", f"give {wanted}")


def require_share(name: str, value: float) -> None:
    require(0 <= value <= 1, name, value, "a share from 0 to 1")


def require_memory(nodes: int, edges: float) -> None:
    budget.claim(footprint.generated_graph(nodes, edges), "That graph", how="about")
    require(nodes <= limits.NODES, "nodes", nodes, f"at most {limits.NODES:,}")


def require_classes(classes: int, nodes: int) -> None:
    require(2 <= classes <= _MAX_CLASSES, "classes", classes, f"a number from 2 to {_MAX_CLASSES}")
    require(nodes >= 2 * classes, "nodes", nodes, f"at least {2 * classes}")
