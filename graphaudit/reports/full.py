"""The part of a `stats` result that `--full` adds."""

import math
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from graphaudit import storage
from graphaudit.kernels import arrays
from graphaudit.measures.catalogue import NEIGHBOURHOODS, STRUCTURE
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import Summary
from graphaudit.render.document import Block, Heading, HeatMap, Histogram, Paragraph, Table, shown
from graphaudit.render.table_files import write_table
from graphaudit.reports.matrices import nested, row_shares

if TYPE_CHECKING:
    from graphaudit.reports.stats import Stats

_LISTED_CLASSES = 50


def _class_values(classes: tuple[str, ...]) -> Any:
    """The classes as integers, floats or booleans where that loses nothing; otherwise as text."""
    for kind, dtype in ((int, np.int64), (float, np.float64)):
        with suppress(ValueError, OverflowError):
            numbers = [kind(name) for name in classes]
            if tuple(map(str, numbers)) == classes and all(map(math.isfinite, numbers)):
                return arrays.to_arrow(np.array(numbers, dtype))
    words = [name.lower() for name in classes]
    if sorted(words) in (["false"], ["true"], ["false", "true"]):
        return arrays.to_arrow(np.array(words) == "true")
    return arrays.text_array(classes)


class FullStats:
    def __init__(self, graph: Graph, summary: Summary) -> None:
        from graphaudit.measures.full import measure_fully

        self._ids, self._labels, self._classes = graph.ids, graph.labels, graph.classes
        self._targets, self._inputs = graph.targets, storage.inputs()
        self._weighted = graph.edges.weights is not None
        self._found = found = measure_fully(graph, summary)
        self.figures, self.undefined = found.figures.values, found.figures.undefined
        self.estimated, self.per_class = found.estimated, found.per_class
        self.compatibility, self.similarity = row_shares(found.class_ends), nested(found.similarity)
        self.local_homophily = found.histogram()

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.figures,
            "estimated": list(self.estimated),
            "per_class": list(map(asdict, self.per_class)),
            "compatibility": self.compatibility,
            "neighbourhood_similarity": self.similarity,
            "local_homophily": self.local_homophily,
        }

    def estimate_notes(self, name: str) -> list[str]:
        notes = {
            "local_clustering": f"{name}: clustering is estimated by sampling.",
            "diameter": f"{name}: the diameter is an estimate from below.",
        }
        return [note for key, note in notes.items() if key in self.estimated]

    def blocks(self, stats: "Stats", digits: int) -> list[Block]:
        from graphaudit.reports.stats import figure_table

        blocks: list[Block] = []
        if stats.chance:
            rows = [[key, stats[key], c.mean, c.low, c.high] for key, c in stats.chance.items()]
            blocks += [
                Heading("Against shuffled labels"),
                Table(["measure", "value", "chance", "95% from", "to"], rows),
            ]
        h_adj, error = stats["h_adj"], self.figures["h_adj_se"]
        if h_adj is not None and error is not None:
            low, high = (
                shown(min(max(h_adj + z * error, -1.0), 1.0), digits + 1) for z in (-1.96, 1.96)
            )
            blocks.append(
                Paragraph(f"With the nodes as a sample, h_adj is {low} to {high} (95%, jackknife).")
            )
        if self.per_class:
            largest = sorted(self.per_class, key=lambda row: -row.nodes)[:_LISTED_CLASSES]
            chosen = self.per_class if len(self.per_class) <= _LISTED_CLASSES else largest
            title = "Classes" if chosen is self.per_class else f"The {len(chosen)} largest classes"
            header = ["class", "nodes", "degree share", "homophily"]
            blocks += [Heading(title), Table(header, [list(vars(row).values()) for row in chosen])]
        if self.compatibility and self.similarity:
            axes = "a node's class", "its neighbour's class"
            blocks.append(
                HeatMap("compatibility", "Compatibility", self._classes, self.compatibility, axes)
            )
            axes = "one node's class", "another's class"
            title = "Cross-class neighbourhood similarity"
            blocks.append(
                HeatMap("neighbourhood-similarity", title, self._classes, self.similarity, axes)
            )
        if any(self.local_homophily):
            blocks.append(
                Histogram("local-homophily", "Nodes by local homophily", self.local_homophily)
            )
        values: dict[str, Any] = dict(self.figures)
        values |= {key: f"~{shown(values[key], digits)}" for key in self.estimated}
        if (error := values["h_adj_se"]) is not None:
            values["h_adj_se"] = shown(error, digits + 1)
        for title, keys in (("Neighbourhoods", NEIGHBOURHOODS), ("Structure", STRUCTURE)):
            blocks += [
                Heading(title),
                figure_table({key: values[key] for key in keys}, self.undefined),
            ]
        return blocks + [Paragraph(f"~ {note}", "note") for note in self.estimate_notes(stats.name)]

    def per_node(self) -> Any:
        import pyarrow as pa

        found, unlabelled = self._found, self._labels < 0
        columns = {"id": arrays.to_arrow(self._ids)}
        codes = pa.array(self._labels, mask=unlabelled)
        if self._targets is None:
            columns["label"] = _class_values(self._classes).take(codes)
        else:
            columns["label"] = pa.array(self._targets, mask=unlabelled)
            if self._classes:
                columns["bin"] = arrays.text_array(self._classes).take(codes)
        columns["degree"] = found.degrees if self._weighted else found.degrees.astype(np.int64)
        columns["local_homophily"] = pa.array(found.local_homophily, from_pandas=True)
        return pa.table(columns)

    def save_per_node(self, path: Path) -> None:
        with storage.protecting(self._inputs):
            write_table(self.per_node(), path)
