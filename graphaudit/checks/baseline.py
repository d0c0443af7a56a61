"""The baseline file, which stores each graph's accepted metrics and fingerprints.

A fingerprint records which node has which label or split part, whatever the row order. It is a
count sketch (Charikar, Chen and Farach-Colton 2002): each (node, value) pair adds 1 or -1 to one of
128 buckets. The squared distance between two sketches estimates how many pairs differ.
"""

import json
import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs

from graphaudit import storage
from graphaudit.errors import InputError, UsageError
from graphaudit.kernels.hashing import scramble, text_hashes
from graphaudit.kernels.types import Array
from graphaudit.measures.catalogue import CHECK_COUNTS, INPUT, SIZES
from graphaudit.model.dataset import EDGES
from graphaudit.model.graph import Graph
from graphaudit.readers.files import File, local_file, reading
from graphaudit.readers.formats.lines import read_whole_text

Metrics = Mapping[str, float | None]
Fingerprints = Mapping[str, str]

FORMAT_VERSION = 1
RULES_REVISION = 2  # raise it when a release finds more in the same data; see `checks.revisions`
_BUCKETS = 128
_LOCK_SECONDS = 60
_ROUNDING_ERROR = 1e-9


def compute_fingerprints(graph: Graph) -> dict[str, str]:
    """Return the fingerprints of a graph's labels, class memberships and splits."""
    ids, labelled = text_hashes(graph.ids), graph.target.labelled
    fingerprints = {"labels": _sketch(scramble(ids ^ graph.target.hashes())[labelled])}
    if graph.classes:
        members = np.zeros(len(graph.classes), np.uint64)
        np.add.at(members, graph.labels[labelled], ids[labelled])
        fingerprints["classes"] = f"{scramble(members).sum():016x}"  # ignores the class names
    masks = [] if graph.splits is None else zip(*vars(graph.splits).values(), strict=True)
    parts = [mask for split in masks for mask in split]
    hashes = [
        scramble(ids[mask & labelled] + np.uint64(number)) for number, mask in enumerate(parts, 1)
    ]
    return fingerprints | {"splits": _sketch(np.concatenate([ids[:0], *hashes]))}


def _sketch(hashes: Array) -> str:
    """Return a count sketch as text: the number of hashes, and then the bucket sums."""
    counts = np.bincount(
        (hashes % np.uint64(2 * _BUCKETS)).astype(np.int64), minlength=2 * _BUCKETS
    )
    return " ".join(map(str, [len(hashes), *(counts[:_BUCKETS] - counts[_BUCKETS:]).tolist()]))


def _parse_sketch(sketch: str) -> tuple[int, Array]:
    count, *sums = map(int, sketch.split())
    return count, np.array(sums, float).reshape(_BUCKETS)


def changed_fingerprints(
    accepted: Fingerprints, current: Fingerprints, tolerance: float
) -> Iterator[tuple[str, str]]:
    """Yield the name and a description of each fingerprint that changed beyond the tolerance."""
    for key in (key for key in ("labels", "splits") if key in accepted):
        (old, old_sums), (new, new_sums) = _parse_sketch(accepted[key]), _parse_sketch(current[key])
        changed = min(np.square(new_sums - old_sums).sum() / max(old + new, 1), 1)
        if changed and key == "labels" and accepted.get("classes", "") == current.get("classes"):
            yield key, "classes were renamed or swapped"
        elif changed > tolerance:
            yield key, f"about {changed:.0%} differ" if changed >= 0.01 else "a few differ"


class Owner(NamedTuple):
    """The graph and the relation that an entry describes."""

    graph: str
    relation: str

    def __str__(self) -> str:
        return self.graph if self.relation == EDGES else f"{self.graph} ({self.relation})"


class Baseline(Struct, frozen=True):
    """The contents of a baseline file.

    Use `key_of` to find an entry: a key such as `shop (v2)` may name a graph or a relation.
    """

    graphs: dict[str, Metrics]  # by key
    fingerprints: dict[str, Fingerprints]  # by graph; older files have none
    owners: dict[str, Owner] = {}  # by key; unknown for some entries of older files
    revisions: dict[str, int] = {}  # of the rules that accepted each graph; 1 if it is absent

    def key_of(self, owner: Owner) -> str | None:
        """Return the key of the entry for this graph and relation, or None if there is none."""
        key = str(owner)
        if self.owners.get(key) == owner:
            return key
        for other_key, recorded in self.owners.items():
            if recorded == owner:
                return other_key
        return key if key in self.graphs and key not in self.owners else None

    def relations_of(self, graph: str) -> list[str]:
        """Return the named relations that are recorded for a graph."""
        owned = (owner.relation for owner in self.owners.values() if owner.graph == graph)
        return [relation for relation in owned if relation != EDGES]

    def with_entries(self, entries: Mapping[Owner, Metrics]) -> "Baseline":
        """Return a copy in which these entries are added or replaced."""
        updated = structs.replace(self, graphs=dict(self.graphs), owners=dict(self.owners))
        for owner, metrics in entries.items():
            if (key := updated.key_of(owner)) is None:
                key = str(owner)
                while key in updated.graphs:
                    key += "'"
            updated.graphs[key], updated.owners[key] = metrics, owner
        return updated


def read_baseline(path: Path) -> Baseline:
    if not path.exists():
        raise InputError(f"The baseline {path} does not exist.", "write it with --update-baseline")
    return _parse_baseline(local_file(path))


def _parse_baseline(file: File) -> Baseline:
    with reading(file.name, "a baseline"):
        content = json.loads(read_whole_text(file))
        if not isinstance(content, dict) or content.get("baseline") != FORMAT_VERSION:
            raise ValueError("it was not written by --update-baseline, or it needs a newer version")
        for metrics in content["graphs"].values():
            if not metrics or not all(v is None or math.isfinite(v) for v in metrics.values()):
                raise ValueError("a graph's metrics are missing or not numbers")
        fingerprints = content.get("fingerprints", {})
        for sketches in fingerprints.values():
            _parse_sketch(sketches["labels"])  # these raise if a sketch is malformed
            _parse_sketch(sketches["splits"])
        graphs = content["graphs"]
        if "owners" not in content:
            return Baseline(graphs, fingerprints, _infer_owners(graphs, fingerprints))
        owners = {key: Owner(**owner) for key, owner in content["owners"].items() if key in graphs}
        revisions = {name: int(number) for name, number in content.get("revisions", {}).items()}
        return Baseline(graphs, fingerprints, owners, revisions)


def _infer_owners(entries: Mapping[str, Metrics], graph_names: Collection[str]) -> dict[str, Owner]:
    """Infer the owners from the fingerprints, for a file written before owners were recorded.

    Fingerprints are stored under each graph's exact name. An entry that they do not explain has
    no owner: it is still compared under its key, and no other graph's update removes it.
    """
    owners = {}
    for key, metrics in entries.items():
        if key in graph_names:
            owners[key] = Owner(key, EDGES)
        elif key.endswith(")") and (
            candidates := [name for name in graph_names if key.startswith(f"{name} (")]
        ):
            graph = max(candidates, key=len)
            # The relations of one graph have the same nodes.
            if entries.get(graph, metrics).get("nodes") == metrics.get("nodes"):
                owners[key] = Owner(graph, key.removeprefix(f"{graph} (").removesuffix(")"))
    return owners


def update_baseline(
    path: Path,
    entries: Mapping[Owner, Metrics],
    fingerprints: Mapping[str, Fingerprints],
    complete_graphs: Collection[str] = (),
) -> None:
    """Add or replace entries in a baseline file, and keep those of other graphs.

    For the graphs in `complete_graphs`, relations that are not in `entries` are removed.
    """
    with _locked(path), storage.replacing(path, allow_input=True) as temporary:
        old = read_baseline(path) if path.exists() else Baseline({}, {})
        new = old.with_entries(entries)
        for key, owner in list(new.owners.items()):
            if owner.graph in complete_graphs and owner.relation != EDGES and owner not in entries:
                del new.graphs[key], new.owners[key]
        merged = {**old.fingerprints, **fingerprints}
        revisions = old.revisions | {owner.graph: RULES_REVISION for owner in entries}
        content = {
            "baseline": FORMAT_VERSION,
            "graphs": dict(sorted(new.graphs.items())),
            "fingerprints": {name: merged[name] for name in sorted(merged) if merged[name]},
            "owners": {key: owner._asdict() for key, owner in sorted(new.owners.items())},
            "revisions": dict(sorted(revisions.items())),
        }
        temporary.write_bytes(f"{json.dumps(content, indent=2)}\n".encode())
        _parse_baseline(
            replace(local_file(temporary), name=str(path))
        )  # raises if it cannot be read


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold a lock file beside `path`, where other users and containers can see it."""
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
        raise storage.write_error(path, error) from error


def changed_metrics(
    accepted: Metrics, current: Metrics, tolerance: float
) -> Iterator[tuple[str, str, str]]:
    """Yield (key, old, new) for each drift. The tolerance is relative for counts, else absolute."""
    for key, old in accepted.items():
        new = current.get(key)
        scale = abs(old or 0) if key in (*SIZES, *INPUT, *CHECK_COUNTS) else 1
        allowed = tolerance * scale + _ROUNDING_ERROR
        if old != new and (old is None or new is None or abs(new - old) > allowed):
            yield key, format_metric(old), format_metric(new)


def format_metric(value: float | None) -> str:
    if value is None:
        return "undefined"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
