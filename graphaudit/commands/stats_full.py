"""What `stats --full` adds: classes, neighbourhoods, uncertainty and structure."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from graphaudit.commands.sections import metric_table
from graphaudit.engines.memory.full import compute_full_measures
from graphaudit.kernels import arrays
from graphaudit.kernels.hashing import text_hashes
from graphaudit.kernels.keys import upper_matrix
from graphaudit.kernels.types import Array, Ids
from graphaudit.learn.canonical import refined
from graphaudit.measures.catalogue import NEIGHBOURHOODS, STRUCTURE
from graphaudit.measures.chance import Chance
from graphaudit.measures.direction import ClassMatrix, row_shares, to_nested_lists
from graphaudit.measures.full import ClassRow
from graphaudit.measures.neighbourhoods import aggregation_chance
from graphaudit.model import booleans
from graphaudit.model.graph import Graph
from graphaudit.model.summaries import Summary
from graphaudit.model.targets import Classification, numeric_values
from graphaudit.render.document import (
    Block,
    Heading,
    HeatMap,
    Histogram,
    Paragraph,
    TableBlock,
    format_cell,
)

_LISTED_CLASSES = 50  # in the report; JSON has every class
_Z_95 = 1.96  # the standard normal quantile of a 95% interval


def full_stats(graph: Graph, summary: Summary) -> FullStats:
    """Compute the extra measures, given the summary that the standard ones came from."""
    measures = compute_full_measures(graph, summary)
    is_weighted = graph.edges.weights is not None
    h_agg = measures.figures.values["h_agg"]
    return FullStats(
        figures=measures.figures.values,
        undefined=measures.figures.undefined,
        chance={} if h_agg is None else {"h_agg": _h_agg_chance(graph, summary, h_agg)},
        estimated=measures.estimated,
        classes=graph.classes,
        per_class=measures.per_class,
        compatibility=row_shares(measures.class_ends),
        similarity=to_nested_lists(measures.similarity),
        local_homophily=measures.histogram(),
        nodes=PerNodeMeasures(
            ids=graph.ids,
            labels=graph.labels,
            spellings=graph.target.spellings if isinstance(graph.target, Classification) else None,
            targets=numeric_values(graph.target),
            degrees=measures.degrees if is_weighted else measures.degrees.astype(np.int64),
            local_homophily=measures.local_homophily,
        ),
    )


def _h_agg_chance(graph: Graph, summary: Summary, h_agg: float) -> Chance:
    """Return the distribution of h_agg when the labels are shuffled."""
    is_labelled = graph.target.labelled
    # Shuffles must not depend on row order, so order nodes by structure and then by hashed id.
    keys = refined(graph, is_labelled.astype(np.uint64), directed=False)
    order = np.lexsort((text_hashes(graph.ids)[is_labelled], keys[is_labelled]))
    upper = upper_matrix(graph.edges.keys, graph.nodes)
    if (weights := graph.edges.pair_weights()) is not None:
        upper.data = weights
    if not is_labelled.all():
        upper = upper[is_labelled][:, is_labelled]
    return aggregation_chance(upper, summary.sizes, order, h_agg)


@dataclass(frozen=True, kw_only=True, eq=False)
class PerNodeMeasures:
    """Each node's id, label, degree and local homophily, by node number."""

    ids: Ids
    labels: Array
    spellings: tuple[str, ...] | None  # of the classes, if the labels were stored as text
    targets: Array | None
    degrees: Array
    local_homophily: Array


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FullStats:
    figures: Mapping[str, float | None]
    undefined: Mapping[str, str]
    chance: Mapping[str, Chance]  # of h_agg, if it is defined
    estimated: tuple[str, ...]  # the keys of the values that are not exact
    classes: tuple[str, ...]
    per_class: list[ClassRow]
    compatibility: ClassMatrix | None
    similarity: ClassMatrix | None
    local_homophily: list[int]  # a histogram of nodes in ten bins
    nodes: PerNodeMeasures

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

    def blocks(
        self,
        name: str,
        measures: Mapping[str, float | None],
        chance: Mapping[str, Chance],
        digits: int,
    ) -> list[Block]:
        """Return the report's extra sections, given the standard measures and chance levels."""
        blocks: list[Block] = []
        if chance:
            measures = {**measures, **self.figures}
            rows = [[key, measures[key], c.mean, c.low, c.high] for key, c in chance.items()]
            blocks += [
                Heading("Against shuffled labels"),
                TableBlock(["measure", "value", "chance", "95% from", "to"], rows, compared="rows"),
            ]
        h_adj, error = measures["h_adj"], self.figures["h_adj_se"]
        if h_adj is not None and error is not None:
            low, high = (
                format_cell(min(max(h_adj + z * error, -1.0), 1.0), digits + 1)
                for z in (-_Z_95, _Z_95)
            )
            blocks.append(
                Paragraph(f"With the nodes as a sample, h_adj is {low} to {high} (95%, jackknife).")
            )
        if self.per_class:
            largest = sorted(self.per_class, key=lambda row: -row.nodes)[:_LISTED_CLASSES]
            listed = self.per_class if len(self.per_class) <= _LISTED_CLASSES else largest
            title = "Classes" if listed is self.per_class else f"The {len(listed)} largest classes"
            header = ["class", "nodes", "degree share", "homophily"]
            blocks += [
                Heading(title),
                TableBlock(header, [list(vars(row).values()) for row in listed]),
            ]
        if self.compatibility and self.similarity:
            axes = "a node's class", "its neighbour's class"
            blocks.append(
                HeatMap("compatibility", "Compatibility", self.classes, self.compatibility, axes)
            )
            axes = "one node's class", "another's class"
            title = "Cross-class neighbourhood similarity"
            blocks.append(
                HeatMap("neighbourhood-similarity", title, self.classes, self.similarity, axes)
            )
        if any(self.local_homophily):
            blocks.append(
                Histogram("local-homophily", "Nodes by local homophily", self.local_homophily)
            )
        values: dict[str, Any] = dict(self.figures)
        values |= {key: f"~{format_cell(values[key], digits)}" for key in self.estimated}
        if (error := values["h_adj_se"]) is not None:
            values["h_adj_se"] = format_cell(error, digits + 1)
        for title, keys in (("Neighbourhoods", NEIGHBOURHOODS), ("Structure", STRUCTURE)):
            blocks += [
                Heading(title),
                metric_table({key: values[key] for key in keys}, self.undefined),
            ]
            if "h_agg" in keys and (level := self.chance.get("h_agg")):
                note = f"Shuffled labels give an h_agg of {format_cell(level.mean, digits)}."
                blocks.append(Paragraph(note, "note"))
        return blocks + [Paragraph(f"~ {note}", "note") for note in self.estimate_notes(name)]

    def per_node(self) -> Any:
        import pyarrow as pa

        nodes, unlabelled = self.nodes, self.nodes.labels < 0
        columns: dict[str, Any] = {"id": arrays.to_arrow(nodes.ids)}
        codes = pa.array(nodes.labels, mask=unlabelled)
        if nodes.targets is None:
            texts = nodes.spellings
            values = _class_values(self.classes) if texts is None else arrays.text_array(texts)
            columns["label"] = values.take(codes)
        else:
            columns["label"] = pa.array(nodes.targets, mask=unlabelled)
            if self.classes:
                columns["bin"] = arrays.text_array(self.classes).take(codes)
        columns["degree"] = nodes.degrees
        columns["local_homophily"] = pa.array(nodes.local_homophily, from_pandas=True)
        return pa.table(columns)


def _class_values(classes: tuple[str, ...]) -> Any:
    """Return class names as an Arrow array of numbers or booleans if that loses nothing."""
    for parse, dtype in ((int, np.int64), (float, np.float64)):
        with suppress(ValueError, OverflowError):
            numbers = [parse(name) for name in classes]
            if tuple(map(str, numbers)) == classes and all(map(math.isfinite, numbers)):
                return arrays.to_arrow(np.array(numbers, dtype))
    words = [name.lower() for name in classes]
    if words and len(set(words)) == len(words) and set(words) <= set(booleans.LITERALS):
        return arrays.to_arrow(np.array([booleans.LITERALS[word] for word in words]))
    return arrays.text_array(classes)
