"""Reading a written copy back, to confirm that it is the graph that `fix` meant to write."""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphaudit.budget import OverLimit
from graphaudit.errors import GraphAuditError, InputError
from graphaudit.kernels.types import Array
from graphaudit.model.graph import UNLABELLED, Graph

_HINT = "nothing was written; export the tables as parquet with plain ids and labels, and try again"


def graph_counts(graph: Graph, is_kept: Array | None = None) -> dict[str, int]:
    """What a copy must reproduce, of the nodes in `is_kept`."""
    is_kept = np.ones(graph.nodes, bool) if is_kept is None else is_kept
    counts: dict[str, Any] = {
        "nodes": np.count_nonzero(is_kept),
        "labelled nodes": np.count_nonzero(graph.labels != UNLABELLED),
        "edges": 0,
        "memberships": 0,
    }
    for relation in graph.each_relation(chains=False):
        if relation.shared is None:
            counts["edges"] += len(relation.edges)
        else:
            members = relation.ends_of(relation.shared.keys)[0]
            counts["memberships"] += np.count_nonzero(is_kept[members])
    for part, masks in vars(graph.splits).items() if graph.splits else ():
        counts[f"{part} nodes"] = np.count_nonzero(masks)
    return {name: int(count) for name, count in counts.items()}


def verify_copy(expected: dict[str, int], load: Callable[[], Graph]) -> None:
    """Raise unless the copy loads, with its features, and has the expected counts.

    `check` alone would not do: it reports features that it cannot read as a warning, and passes.
    """
    try:
        copy = load()
        if copy.features is not None:
            copy.features.read()
    except OverLimit:
        raise
    except GraphAuditError as error:
        raise InputError(f"The copy could not be read back. {error.message}", _HINT) from error
    counts = graph_counts(copy)
    for name, count in expected.items():
        if counts.get(name, 0) != count:
            raise InputError(
                f"The copy would read back with {counts.get(name, 0):,} {name}, not {count:,}.",
                _HINT,
            )
