"""Baselines: each graph's figures as they were once accepted."""

import json
import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from graphaudit import storage
from graphaudit.checks.fingerprints import Prints, parsed
from graphaudit.errors import InputError, UsageError
from graphaudit.measures.catalogue import CHECK_COUNTS, INPUT, SIZES
from graphaudit.model.tables import EDGES
from graphaudit.readers.files import File, local, reading
from graphaudit.readers.formats.lines import whole_text

FORMAT = 1
_LOCK_SECONDS = 60
Figures = Mapping[str, float | None]


class Baseline(Struct, frozen=True):
    graphs: dict[str, Figures]  # by `entry`
    fingerprints: dict[str, Prints]  # by graph; older files have none


def entry(graph: str, relation: str) -> str:
    return graph if relation == EDGES else f"{graph} ({relation})"


def read_baseline(path: Path) -> Baseline:
    if not path.exists():
        raise InputError(f"The baseline {path} does not exist.", "write it with --update-baseline")
    return _graphs_in(local(path))


def _graphs_in(file: File) -> Baseline:
    with reading(file.name, "a baseline"):
        content = json.loads(whole_text(file))
        if not isinstance(content, dict) or content.get("baseline") != FORMAT:
            raise ValueError("it was not written by --update-baseline, or by a newer graphaudit")
        for figures in content["graphs"].values():
            if not figures or not all(v is None or math.isfinite(v) for v in figures.values()):
                raise ValueError("a graph's figures are missing or not numbers")
        prints = content.get("fingerprints", {})
        for one in prints.values():
            parsed(one["labels"]), parsed(one["splits"])
        return Baseline(content["graphs"], prints)


def update_baseline(path: Path, new: Baseline, whole: Collection[str] = ()) -> None:
    """Other graphs keep their entries. Those checked `whole` lose the relations that are gone."""
    with _locked(path), storage.replacing(path, even_input=True) as temporary:
        old = read_baseline(path) if path.exists() else Baseline({}, {})
        starts = tuple(f"{name} (" for name in whole)
        kept = {key: figures for key, figures in old.graphs.items() if not key.startswith(starts)}
        prints = {name: one for name, one in (old.fingerprints | new.fingerprints).items() if one}
        content = {
            "baseline": FORMAT,
            "graphs": dict(sorted((kept | new.graphs).items())),
            "fingerprints": dict(sorted(prints.items())),
        }
        temporary.write_bytes(f"{json.dumps(content, indent=2)}\n".encode())
        _graphs_in(replace(local(temporary), name=str(path)))  # keep only what can be read back


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The lock lies beside the file, for every user and container to see, only while held."""
    from filelock import SoftFileLock, Timeout

    target = path.resolve()
    lock = SoftFileLock(target.with_name(f".{target.name}.lock"), timeout=_LOCK_SECONDS)
    try:
        with lock:
            yield
    except Timeout:
        raise UsageError(
            f"Another run has been updating {path} for {_LOCK_SECONDS} seconds.",
            f"if none is running, delete {lock.lock_file}",
        ) from None
    except OSError as error:
        raise storage.unwritable(path, error) from error


def drifted(before: Figures, now: Figures, tolerance: float) -> Iterator[tuple[str, str, str]]:
    """Measures may move by the tolerance, and counts by that share of themselves."""
    for key, old in before.items():
        new = now.get(key)
        allowed = (
            tolerance * (abs(old or 0) if key in (*SIZES, *INPUT, *CHECK_COUNTS) else 1) + 1e-9
        )
        if old != new and (old is None or new is None or abs(new - old) > allowed):
            yield key, figure(old), figure(new)


def figure(value: float | None) -> str:
    if value is None:
        return "undefined"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
