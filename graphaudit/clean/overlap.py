"""Matching the ids that are left over in two files by their numeric value."""

import numpy as np

from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Arrow, Column, Ids

# Ways to write a whole number: 7, 007, 7.0, R's 1e+05, NumPy's 7.000e+00. SQL engines use it too.
WHOLE_NUMBER = r"^[+-]?([0-9]{1,27}(\.0*)?|[0-9](\.[0-9]{1,20}[eE]\+?|[eE]\+)[01]?[0-9])$"
AS_THEY_ARE = "--exact-ids takes the ids as they are"


def same_number(name: str, first: str, second: str) -> InputError:
    return InputError(
        f"{name} has both {quoted(first)} and {quoted(second)}, so its ids cannot be matched to "
        "the other file's by their numeric value.",
        f"write ids alike in both files; {AS_THEY_ARE}",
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
