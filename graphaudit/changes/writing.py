"""A cleaned copy as files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from graphaudit.changes.copying import Copy
from graphaudit.changes.sheets import Sheet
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
