"""Writing a cleaned copy, and reading it back to confirm that it is the intended graph."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from graphaudit.budget import OverLimit
from graphaudit.changes.fix.copied_tables import CopiedTable
from graphaudit.changes.fix.copying import Copy
from graphaudit.errors import GraphAuditError, InputError
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph
from graphaudit.model.links import Edges
from graphaudit.render.table_files import UnsuitableFormatError, write_scratch_table
from graphaudit.sources.cards import card_text

_HINT = "nothing was written; export the tables as parquet with plain ids and labels, and try again"


def write_copy(copy: Copy, folder: Path) -> tuple[Path, tuple[str, ...]]:
    """Write the copy's files, and return the path of its card and notes for the user."""
    files = {stem: _write_table(table, folder / stem) for stem, table in copy.tables.items()}
    is_text = any(table.is_text for table in copy.tables.values())
    _write_table(CopiedTable(copy.ledger.to_arrow(), {}, is_text), folder / "ledger" / "changes")
    for stem, table in copy.ledger.removed.items():
        _write_table(table, folder / "ledger" / f"removed-{stem}")
    for name, content in copy.arrays.items():
        _write_arrays(content, folder / name)
    paths = {stem: str(folder.absolute() / name) for stem, name in files.items()}
    paths |= {name: str(folder.absolute() / name) for name in copy.arrays}
    path = folder / "card.yaml"
    path.write_text(card_text(copy.origin(paths), folder), encoding="utf-8")
    return path, tuple(
        f"{name} is parquet, since a spreadsheet would act on one of its cells in CSV."
        for stem, name in files.items()
        if copy.tables[stem].is_text and not name.endswith(".csv")
    )


def _write_table(table: CopiedTable, stem: Path) -> str:
    """Write a table, and return its file name.

    Text becomes CSV, unless a spreadsheet would take a cell for a formula. All else is parquet.
    """
    stem.parent.mkdir(exist_ok=True)
    path = stem.with_suffix(".csv" if table.is_text else ".parquet")
    try:
        write_scratch_table(table.rows, path)
    except UnsuitableFormatError:
        write_scratch_table(table.rows, path := stem.with_suffix(".parquet"))
    return path.name


def _write_arrays(content: Any, path: Path) -> None:
    """Write a dict of arrays, a dense matrix or a sparse matrix."""
    from scipy import sparse

    if isinstance(content, dict):
        np.savez_compressed(path, **content)
    elif isinstance(content, np.ndarray):
        np.save(path, content)
    else:
        sparse.save_npz(path, content)


def graph_counts(graph: Graph, is_kept: Array | None = None) -> dict[str, int]:
    """Return the counts that a copy must reproduce. `is_kept` masks the nodes that it has."""
    counts: dict[str, Any] = {
        "nodes": graph.nodes if is_kept is None else np.count_nonzero(is_kept),
        "labelled nodes": np.count_nonzero(graph.target.labelled),
        "edges": 0,
        "memberships": 0,
    }
    for relation in graph.each_relation(chains=False):
        key = "edges" if isinstance(relation.links, Edges) else "memberships"
        counts[key] += relation.link_count
    for part, masks in vars(graph.splits).items() if graph.splits else ():
        counts[f"{part} nodes"] = np.count_nonzero(masks)
    return {name: int(count) for name, count in counts.items()}


def verify_copy(expected: dict[str, int], load: Callable[[], Graph]) -> None:
    """Raise InputError unless the copy loads, with its features, and has the expected counts.

    `check` is not enough, since it passes with a warning if it cannot read the features.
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
