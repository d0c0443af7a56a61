"""Whether the edge file and the label file speak of the same nodes."""

from dataclasses import dataclass

import numpy as np

from graphaudit.build.ids import as_integers
from graphaudit.errors import InputError, listed, quoted
from graphaudit.graph import Array, Ids
from graphaudit.readers import arrays

# Ways to write a whole number: 7, 007, 7.0, and NumPy's 7.000e+00. SQL engines use it too.
WHOLE_NUMBER = r"^[+-]?([0-9]{1,27}(\.0*)?|[0-9]\.[0-9]{1,20}[eE]\+?[01]?[0-9])$"
_BARELY = 0.1
_AS_THEY_ARE = "--exact-ids takes the ids as they are"


@dataclass(frozen=True, kw_only=True)
class Overlap:
    """How the two files' ids relate. Strays are only in the edges; idle ids only in the labels."""

    edge_file: str
    label_file: str
    positional: bool
    shared: int
    strays: int
    idle: int
    stray_examples: list[str]
    idle_examples: list[str]
    other_case: tuple[int, str, str]  # how many strays are an idle id in another case, and one
    label_range: tuple[int, int] | None  # set if the label ids fill a range of integers
    idle_ends: tuple[bool, bool]  # whether the first and the last of that range are idle

    def check(self) -> None:
        """Stop on the mistakes that would otherwise give wrong figures without a word."""
        edges, labels = self.edge_file, self.label_file
        if self.label_range and self.strays == 1:
            (low, high), stray = self.label_range, self.stray_examples[0]
            up = low == 0 and stray == str(high + 1) and self.idle_ends[0]
            if up or (low == 1 and stray == "0" and self.idle_ends[1]):
                shift = 1 if up else -1
                raise InputError(
                    f"{edges} numbers its nodes {low + shift} to {high + shift}, but {labels} "
                    f"numbers them {low} to {high}.",
                    f"count from the same number in both; {_AS_THEY_ARE}",
                )
        if self.positional:
            raise InputError(
                f"{edges} names node {quoted(self.stray_examples[0])}, but {labels} has labels "
                f"only for nodes 0 to {self.shared + self.idle - 1}.",
                "give each node a row, using -1 for no label, or add a column of ids",
            )
        count, stray, idle = self.other_case
        if count * 2 > min(self.strays, self.idle):
            raise InputError(
                f"{edges} has the id {quoted(stray)} and {labels} has {quoted(idle)}, which "
                "differ only in letter case.",
                f"spell ids alike in both; {_AS_THEY_ARE}",
            )
        if self.idle and self.shared < _BARELY * (self.shared + min(self.strays, self.idle)):
            raise InputError(
                f"The ids in {edges} ({listed(self.stray_examples)}) and in {labels} "
                f"({listed(self.idle_examples)}) barely overlap: {self.shared:,} are in both.",
                f"check --id-col, --source-col and --target-col; {_AS_THEY_ARE}",
            )


def same_number(name: str, first: str, second: str) -> InputError:
    return InputError(
        f"{name} has both {quoted(first)} and {quoted(second)}, so its ids cannot be matched to "
        "the other file's by their numeric value.",
        f"write ids alike in both files; {_AS_THEY_ARE}",
    )


def match_numbers(ids: Ids, in_edges: Array, known: int, files: tuple[str, str]) -> Array | None:
    """For each node, the node that it is by numeric value; None if that changes nothing.

    The first `known` nodes come from the label file.
    """
    from pyarrow import compute, decimal256

    def numeric(nodes: Array) -> tuple[Array, Ids]:
        texts = arrays.take(ids, nodes)
        fits = compute.match_substring_regex(texts, WHOLE_NUMBER)
        return nodes[arrays.to_numpy(fits)], texts.filter(fits).cast(decimal256(50, 20))

    idle, idle_values = numeric(np.flatnonzero(~in_edges[:known]))
    if not len(idle):
        return None
    strays, stray_values = numeric(np.arange(known, len(ids)))
    found = compute.index_in(stray_values, idle_values)
    if found.null_count == len(found):
        return None
    for name, members in zip(files, (np.flatnonzero(in_edges), np.arange(known)), strict=True):
        nodes, values = numeric(members)
        firsts = arrays.to_numpy(compute.index_in(values, values))
        if (row := arrays.first_true(firsts != np.arange(len(nodes)))) is not None:
            raise same_number(name, str(ids[int(nodes[firsts[row]])]), str(ids[int(nodes[row])]))
    meant = np.arange(len(ids))
    meant[strays[arrays.to_numpy(found.is_valid())]] = idle[arrays.to_numpy(found.drop_null())]
    return meant


def measure(
    ids: Ids, in_edges: Array, known: int, files: tuple[str, str], positional: bool
) -> Overlap:
    idle = np.flatnonzero(~in_edges[:known])
    stray_ids, idle_ids = ids[known:], arrays.take(ids, idle)
    other_case, label_range, idle_ends = (0, "", ""), None, (False, False)
    if not arrays.is_numpy(ids) and len(idle):
        from pyarrow import compute

        found = compute.index_in(compute.utf8_lower(stray_ids), compute.utf8_lower(idle_ids))
        if (row := arrays.first_true(found.is_valid())) is not None:
            count = len(found) - found.null_count
            other_case = count, str(stray_ids[row]), str(idle_ids[found[row].as_py()])
    numbers = as_integers(ids[:known])
    if numbers is not None and known and int(numbers.max()) - int(numbers.min()) + 1 == known:
        label_range = int(numbers.min()), int(numbers.max())
        idle_ends = not in_edges[numbers.argmin()], not in_edges[numbers.argmax()]
    return Overlap(
        edge_file=files[0],
        label_file=files[1],
        positional=positional,
        shared=known - len(idle),
        strays=len(stray_ids),
        idle=len(idle),
        stray_examples=list(map(str, stray_ids[:3].tolist())),
        idle_examples=list(map(str, idle_ids[:3].tolist())),
        other_case=other_case,
        label_range=label_range,
        idle_ends=idle_ends,
    )
