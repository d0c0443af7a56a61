"""Short records of who has which label and part, whatever the order of the rows.

Each is a count sketch (Charikar, Chen and Farach-Colton 2002): every fact adds 1 or -1 to one of
128 sums. The squared distance between two sketches then estimates how many facts differ.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from graphaudit.kernels.hashing import scramble, text_hashes
from graphaudit.kernels.types import Array
from graphaudit.model.graph import UNLABELLED, Graph

Prints = Mapping[str, str]
_SUMS = 128


def take(graph: Graph) -> dict[str, str]:
    ids, labelled = text_hashes(graph.ids), graph.labels != UNLABELLED
    found = {"labels": _sketch(scramble(ids ^ graph.label_hashes())[labelled])}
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
