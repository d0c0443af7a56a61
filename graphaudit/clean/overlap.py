"""Whether the edge file and the label file speak of the same nodes."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from graphaudit.clean.ids import as_integers
from graphaudit.errors import InputError, listed, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Arrow, Column, Ids
from graphaudit.model import names

# Ways to write a whole number: 7, 007, 7.0, R's 1e+05, NumPy's 7.000e+00. SQL engines use it too.
WHOLE_NUMBER = r"^[+-]?([0-9]{1,27}(\.0*)?|[0-9](\.[0-9]{1,20}[eE]\+?|[eE]\+)[01]?[0-9])$"
_BARELY = 0.1
_FEW = 0.01
NO_ID = tuple(sorted({*names.NOT_A_NUMBER, *names.SPREADSHEET_ERRORS}))
_AS_THEY_ARE = "--exact-ids takes the ids as they are"


class Overlap(Struct, frozen=True, kw_only=True):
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
    label_range: tuple[int, int] | None  # the least and the greatest, if all are integers
    edge_range: tuple[int, int] | None
    no_id: str | None  # a stray such as NA, which stands for a missing end
    words: tuple[int, str]  # how many strays are no numbers, and one

    def check(self, place_of: Callable[[str], str]) -> None:
        """Stop on the mistakes that would otherwise give wrong figures without a word."""
        edges, labels = self.edge_file, self.label_file
        count, word = self.words
        slip = self.label_range and 0 < count <= max(1, _FEW * self.shared) and self.shared > count
        if (odd := self.no_id or (word if slip else None)) is not None:
            raise InputError(
                f"{place_of(odd)} has {quoted(odd)} where a node id belongs.",
                f"mend or remove the row; {_AS_THEY_ARE}",
            )
        if self.label_range and self.edge_range:
            (low, high), (first, last) = self.label_range, self.edge_range
            up, down = (
                (low, last) == (0, high + 1) and first > 0,
                (low, first) == (1, 0) and last < high,
            )
            if (up or down) and 2 * (self.shared + self.idle) > high:
                raise InputError(
                    f"{edges} numbers its nodes {first} to {last}, but {labels} numbers them "
                    f"{low} to {high}.",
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


def numeric_values(texts: Arrow) -> Arrow:
    """The exact values of ids that match WHOLE_NUMBER."""
    import pyarrow as pa

    return texts.cast(pa.decimal256(50, 20))


def match_numbers(ids: Ids, in_edges: Array, known: int, files: tuple[str, str]) -> Array | None:
    """For each node, the node that it is by numeric value; None if that changes nothing.

    The first `known` nodes come from the label file.
    """
    from pyarrow import compute

    def numeric(nodes: Array) -> tuple[Array, Column]:
        texts = arrays.to_arrow(arrays.take(ids, nodes))
        fits = compute.match_substring_regex(texts, WHOLE_NUMBER)
        return nodes[arrays.to_numpy(fits)], numeric_values(texts.filter(fits))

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


def _range(ids: Ids) -> tuple[int, int] | None:
    numbers = as_integers(ids)
    return None if numbers is None or not len(ids) else (int(numbers.min()), int(numbers.max()))


def measure(
    ids: Ids, in_edges: Array, known: int, files: tuple[str, str], positional: bool
) -> Overlap:
    idle = np.flatnonzero(~in_edges[:known])
    stray_ids, idle_ids, label_range = ids[known:], arrays.take(ids, idle), _range(ids[:known])
    other_case, no_id, words = (0, "", ""), None, (0, "")
    if not arrays.is_numpy(ids):
        from pyarrow import compute

        lower = compute.utf8_lower(stray_ids)
        if len(idle):
            found = compute.index_in(lower, compute.utf8_lower(idle_ids))
            if (row := arrays.first_true(found.is_valid())) is not None:
                count = len(found) - found.null_count
                other_case = count, str(stray_ids[row]), str(idle_ids[found[row].as_py()])
        if (row := arrays.first_true(compute.is_in(lower, arrays.text_array(NO_ID)))) is not None:
            no_id = str(stray_ids[row])
        if label_range:
            odd = ~arrays.to_numpy(compute.match_substring_regex(stray_ids, WHOLE_NUMBER))
            words = int(odd.sum()), str(stray_ids[int(odd.argmax())])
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
        edge_range=label_range and _range(arrays.take(ids, np.flatnonzero(in_edges))),
        no_id=no_id,
        words=words,
    )
