"""`--split K`: keeping one of a dataset's splits, before any engine or command sees them."""

from dataclasses import replace

from graphaudit.errors import UsageError
from graphaudit.model.dataset import Dataset
from graphaudit.model.graph import Graph, Origin, Splits


def dataset_with_split(dataset: Dataset, number: int) -> Dataset:
    """The dataset with only its split `number`, counted from 1 across its split files."""
    node_type, nodes = next(iter(dataset.nodes.items()))
    tables = nodes.splits() if nodes.splits else ()
    splits = [(rows, index) for rows in tables for index in range(len(rows.masks.train))]
    origin = _checked_origin(dataset.origin, number, len(splits))
    rows, index = splits[number - 1]
    chosen = [replace(rows, masks=_only(rows.masks, index))]
    nodes = replace(nodes, splits=lambda: chosen)
    return replace(dataset, nodes={**dataset.nodes, node_type: nodes}, origin=origin)


def graph_with_split(graph: Graph, number: int) -> Graph:
    """The same for a graph that is built already."""
    origin = _checked_origin(graph.origin, number, len(graph.splits.train) if graph.splits else 0)
    assert graph.splits is not None
    return replace(graph, origin=origin).with_splits(_only(graph.splits, number - 1))


def _only(splits: Splits, index: int) -> Splits:
    return splits.map(lambda masks: masks[[index]])


def _checked_origin(origin: Origin, number: int, count: int) -> Origin:
    """Refuse a split that does not exist, and otherwise record the choice."""
    if count == 0:
        raise UsageError(
            f"--split {number} was given, and {origin.name} has no splits.",
            "leave out --split, or give the splits with --splits FILE",
        )
    if number > count:
        raise UsageError(
            f"{origin.name} has no split {number}; it has {count}.",
            "give --split 1" if count == 1 else f"give --split a number from 1 to {count}",
        )
    if count == 1:
        return origin
    return replace(
        origin,
        options={**origin.options, "split": number},
        notes=(*origin.notes, f"Only split {number} of {count} is kept."),
    )
