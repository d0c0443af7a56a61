"""A cleaned copy as files.

Reading a written copy back, to confirm that it is the graph that `fix` meant to write.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from graphaudit.budget import OverLimit
from graphaudit.changes.copying import Copy
from graphaudit.changes.sheets import Sheet
from graphaudit.errors import GraphAuditError, InputError
from graphaudit.kernels.types import Array
from graphaudit.model.graph import Graph
from graphaudit.model.links import Edges
from graphaudit.render.table_files import UnsuitableFormatError, write_scratch_table


def write_copy(copy: Copy, folder: Path) -> tuple[Path, tuple[str, ...]]:
    """Gives the card, and notes."""
    files = {stem: _write(sheet, folder / stem) for stem, sheet in copy.tables.items()}
    is_text = any(sheet.is_text for sheet in copy.tables.values())
    _write(Sheet(copy.ledger.table(), {}, is_text), folder / "ledger" / "changes")
    for stem, sheet in copy.ledger.removed.items():
        _write(sheet, folder / "ledger" / f"removed-{stem}")
    for name, content in copy.arrays.items():
        _save(content, folder / name)
    card, path = _with_files(copy.card, files), folder / "card.yaml"
    if "relations" in card:
        card["relations"] = {n: _with_files(one, files) for n, one in card["relations"].items()}
    path.write_text(yaml.safe_dump(card, sort_keys=False, allow_unicode=True), encoding="utf-8")
    return path, tuple(
        f"{name} is parquet, since a spreadsheet would act on one of its cells in CSV."
        for stem, name in files.items()
        if copy.tables[stem].is_text and not name.endswith(".csv")
    )


def _with_files(keys: Mapping[str, Any], files: Mapping[str, str]) -> dict[str, Any]:
    found = {key: value for key, value in keys.items() if value not in (None, [])}
    roles = [key for key in ("edges", "labels", "features") if found.get(key) in files]
    return found | {key: files[found[key]] for key in roles}


def _write(sheet: Sheet, stem: Path) -> str:
    """As CSV if it was text, unless a spreadsheet would then act on a cell."""
    stem.parent.mkdir(exist_ok=True)
    rows = sheet.rows
    try:
        write_scratch_table(rows, path := stem.with_suffix(".csv" if sheet.is_text else ".parquet"))
    except UnsuitableFormatError:
        write_scratch_table(rows, path := stem.with_suffix(".parquet"))
    return path.name


def _save(content: Any, path: Path) -> None:
    from scipy import sparse

    if isinstance(content, dict):
        np.savez_compressed(path, **content)
    elif isinstance(content, np.ndarray):
        np.save(path, content)
    else:
        sparse.save_npz(path, content)


_HINT = "nothing was written; export the tables as parquet with plain ids and labels, and try again"


def graph_counts(graph: Graph, is_kept: Array | None = None) -> dict[str, int]:
    """What a copy must reproduce. The nodes outside `is_kept` have no labels or links."""
    counts: dict[str, Any] = {
        "nodes": graph.nodes if is_kept is None else np.count_nonzero(is_kept),
        "labelled nodes": np.count_nonzero(graph.target.labelled),
        "edges": 0,
        "memberships": 0,
    }
    for relation in graph.each_relation(chains=False):
        counts["edges" if isinstance(relation.links, Edges) else "memberships"] += (
            relation.link_count
        )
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
