"""Baselines: each graph's figures as they were once accepted.

Short records of who has which label and part, whatever the order of the rows.

Each is a count sketch (Charikar, Chen and Farach-Colton 2002): every fact adds 1 or -1 to one of
128 sums. The squared distance between two sketches then estimates how many facts differ.
"""

import json
import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from graphaudit import storage
from graphaudit.errors import InputError, UsageError
from graphaudit.kernels.hashing import scramble, text_hashes
from graphaudit.kernels.types import Array
from graphaudit.measures.catalogue import CHECK_COUNTS, INPUT, SIZES
from graphaudit.model.dataset import EDGES
from graphaudit.model.graph import Graph
from graphaudit.readers.files import File, local, reading
from graphaudit.readers.formats.lines import whole_text

Prints = Mapping[str, str]
_SUMS = 128


def take(graph: Graph) -> dict[str, str]:
    ids, labelled = text_hashes(graph.ids), graph.target.labelled
    found = {"labels": _sketch(scramble(ids ^ graph.target.hashes())[labelled])}
    if graph.classes:
        members = np.zeros(len(graph.classes), np.uint64)
        np.add.at(members, graph.labels[labelled], ids[labelled])
        found["classes"] = f"{scramble(members).sum():016x}"  # their members, under any names
    masks = [] if graph.splits is None else zip(*vars(graph.splits).values(), strict=True)
    parts = [mask for split in masks for mask in split]
    facts = [scramble(ids[mask & labelled] + np.uint64(at)) for at, mask in enumerate(parts, 1)]
    return found | {"splits": _sketch(np.concatenate([ids[:0], *facts]))}


def _sketch(facts: Array) -> str:
    """The number of facts, and then the sums."""
    counts = np.bincount((facts % np.uint64(2 * _SUMS)).astype(np.int64), minlength=2 * _SUMS)
    return " ".join(map(str, [len(facts), *(counts[:_SUMS] - counts[_SUMS:]).tolist()]))


def parsed(sketch: str) -> tuple[int, Array]:
    count, *sums = map(int, sketch.split())
    return count, np.array(sums, float).reshape(_SUMS)


def changes(before: Prints, now: Prints, tolerance: float) -> Iterator[tuple[str, str]]:
    """What has changed for more than the tolerance's share of the nodes, and how."""
    for key in (key for key in ("labels", "splits") if key in before):
        (old, old_sums), (new, new_sums) = parsed(before[key]), parsed(now[key])
        changed = min(np.square(new_sums - old_sums).sum() / max(old + new, 1), 1)
        if changed and key == "labels" and before.get("classes", "") == now.get("classes"):
            yield key, "classes were renamed or swapped"
        elif changed > tolerance:
            yield key, f"about {changed:.0%} differ" if changed >= 0.01 else "a few differ"


FORMAT = 1
_LOCK_SECONDS = 60
Figures = Mapping[str, float | None]


class Owner(NamedTuple):
    """The graph and the relation that an entry describes."""

    graph: str
    relation: str

    def __str__(self) -> str:
        return self.graph if self.relation == EDGES else f"{self.graph} ({self.relation})"


class Baseline(Struct, frozen=True):
    """An entry's key is only for display, since `shop (v2)` may be a graph or a relation."""

    graphs: dict[str, Figures]  # by key
    fingerprints: dict[str, Prints]  # by graph; older files have none
    owners: dict[str, Owner] = {}  # by key; unknown for some entries of older files

    def key_of(self, owner: Owner) -> str | None:
        """The key of this graph and relation, if the baseline has an entry for them."""
        key = str(owner)
        if self.owners.get(key) == owner:
            return key
        for other_key, recorded in self.owners.items():
            if recorded == owner:
                return other_key
        return key if key in self.graphs and key not in self.owners else None

    def relations_of(self, graph: str) -> list[str]:
        """The named relations that are recorded for a graph."""
        owned = (owner.relation for owner in self.owners.values() if owner.graph == graph)
        return [relation for relation in owned if relation != EDGES]

    def with_entries(self, entries: Mapping[Owner, Figures]) -> "Baseline":
        """A copy in which these entries are added or replaced."""
        updated = Baseline(dict(self.graphs), self.fingerprints, dict(self.owners))
        for owner, figures in entries.items():
            if (key := updated.key_of(owner)) is None:
                key = str(owner)
                while key in updated.graphs:
                    key += "'"
            updated.graphs[key], updated.owners[key] = figures, owner
        return updated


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
        graphs = content["graphs"]
        if "owners" not in content:
            return Baseline(graphs, prints, _evident_owners(graphs, prints))
        owners = {key: Owner(**owner) for key, owner in content["owners"].items() if key in graphs}
        return Baseline(graphs, prints, owners)


def _evident_owners(
    entries: Mapping[str, Figures], graph_names: Collection[str]
) -> dict[str, Owner]:
    """The owners in a file from before they were recorded, as far as its fingerprints show them.

    Fingerprints are stored under each graph's exact name. An entry that they do not explain has
    no owner: it is still compared under its key, and no other graph's update removes it.
    """
    owners = {}
    for key, figures in entries.items():
        if key in graph_names:
            owners[key] = Owner(key, EDGES)
        elif key.endswith(")") and (
            candidates := [name for name in graph_names if key.startswith(f"{name} (")]
        ):
            graph = max(candidates, key=len)
            # The relations of one graph have the same nodes.
            if entries.get(graph, figures).get("nodes") == figures.get("nodes"):
                owners[key] = Owner(graph, key.removeprefix(f"{graph} (").removesuffix(")"))
    return owners


def update_baseline(
    path: Path,
    entries: Mapping[Owner, Figures],
    fingerprints: Mapping[str, Prints],
    whole: Collection[str] = (),
) -> None:
    """Other graphs keep their entries. Those checked `whole` lose the relations that are gone."""
    with _locked(path), storage.replacing(path, even_input=True) as temporary:
        old = read_baseline(path) if path.exists() else Baseline({}, {})
        new = old.with_entries(entries)
        for key, owner in list(new.owners.items()):
            if owner.graph in whole and owner.relation != EDGES and owner not in entries:
                del new.graphs[key], new.owners[key]
        prints = {name: one for name, one in {**old.fingerprints, **fingerprints}.items() if one}
        content = {
            "baseline": FORMAT,
            "graphs": dict(sorted(new.graphs.items())),
            "fingerprints": dict(sorted(prints.items())),
            "owners": {key: owner._asdict() for key, owner in sorted(new.owners.items())},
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
