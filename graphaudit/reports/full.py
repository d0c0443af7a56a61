"""The part of a `stats` result that `--full` adds."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from graphaudit import storage
from graphaudit.errors import UsageError
from graphaudit.graph import Graph
from graphaudit.measures.catalogue import NEIGHBOURHOODS, STRUCTURE
from graphaudit.readers import arrays
from graphaudit.render.document import Block, Heading, HeatMap, Histogram, Paragraph, Table, shown
from graphaudit.render.spreadsheet import FORMULA
from graphaudit.reports.matrices import nested, row_shares
from graphaudit.summaries import Summary

if TYPE_CHECKING:
    from graphaudit.reports.stats import Stats

_LISTED_CLASSES = 50


def check_per_node_path(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise UsageError(f"{path} is neither CSV nor parquet.", "end its name in .csv or .parquet")


class FullStats:
    def __init__(self, graph: Graph, summary: Summary) -> None:
        from graphaudit.measures.full import measure_fully

        self._ids, self._labels, self._classes = graph.ids, graph.labels, graph.classes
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
        notes = [f"{name}: clustering is estimated by sampling."] * (
            "local_clustering" in self.estimated
        )
        return notes + [f"{name}: the diameter is an estimate from below."] * (
            "diameter" in self.estimated
        )

    def blocks(self, stats: "Stats", digits: int) -> list[Block]:
        from graphaudit.reports.stats import figure_table

        blocks: list[Block] = []
        if stats.chance:
            rows = [[key, stats[key], c.mean, c.low, c.high] for key, c in stats.chance.items()]
            blocks += [
                Heading("Against random wiring"),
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
        codes = pa.array(self._labels, mask=unlabelled | (not self._classes))
        return pa.table(
            {
                "id": arrays.to_arrow(self._ids),
                "label": arrays.text_array(self._classes).take(codes),
                "degree": found.degrees if self._weighted else found.degrees.astype(np.int64),
                "local_homophily": pa.array(found.local_homophily, from_pandas=True),
            }
        )

    def save_per_node(self, path: Path) -> None:
        from pyarrow import compute, csv, parquet

        check_per_node_path(path)
        table = self.per_node()
        with storage.replacing(path) as temporary:
            if path.suffix.lower() == ".parquet":
                return parquet.write_table(table, temporary)
            for at, name in enumerate(table.column_names):
                if arrays.is_text(table[name]):
                    inert = compute.replace_substring_regex(table[name], FORMULA, r"'\0")
                    table = table.set_column(at, name, inert)
            return csv.write_csv(table, temporary)
