"""Baselines: each graph's figures as they were once accepted."""

import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path

from graphaudit import storage
from graphaudit.errors import InputError
from graphaudit.measures.catalogue import INPUT, SIZES
from graphaudit.readers.files import reading
from graphaudit.readers.lines import settings_text

FORMAT = 1
Figures = Mapping[str, float | None]


def read_baseline(path: Path) -> dict[str, Figures]:
    if not path.exists():
        raise InputError(f"The baseline {path} does not exist.", "write it with --update-baseline")
    with reading(str(path), "a baseline"):
        content = json.loads(settings_text(path))
        if not isinstance(content, dict) or content.get("baseline") != FORMAT:
            raise ValueError("it was not written by --update-baseline, or by a newer graphaudit")
        for figures in content["graphs"].values():
            if not figures or not all(v is None or math.isfinite(v) for v in figures.values()):
                raise ValueError("a graph's figures are missing or not numbers")
        return content["graphs"]


def update_baseline(path: Path, graphs: Mapping[str, Figures]) -> None:
    """Graphs that were not checked this time keep their entries."""
    kept = read_baseline(path) if path.exists() else {}
    content = {"baseline": FORMAT, "graphs": dict(sorted({**kept, **graphs}.items()))}
    storage.write_text(path, json.dumps(content, indent=2) + "\n", even_input=True)
    storage.protect(path)


def drifted(before: Figures, now: Figures, tolerance: float) -> Iterator[str]:
    """Measures may move by the tolerance, and counts by that share of themselves."""
    for key, old in before.items():
        new = now.get(key)
        allowed = tolerance * (abs(old or 0) if key in SIZES or key in INPUT else 1) + 1e-9
        if old != new and (old is None or new is None or abs(new - old) > allowed):
            yield f"{key} went from {figure(old)} to {figure(new)}"


def figure(value: float | None) -> str:
    return (
        "undefined" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
    )
