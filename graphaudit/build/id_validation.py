"""The check after reading: whether the edges and the labels speak of the same nodes.

Every engine describes its ids as `Leftovers`, and the rules here see only that.
"""

from collections.abc import Callable
from shlex import quote

import numpy as np
from msgspec import Struct

from graphaudit.build.ids import AS_THEY_ARE
from graphaudit.errors import InputError, listed, quoted
from graphaudit.kernels import arrays, text
from graphaudit.kernels.types import Array, Arrow, Ids
from graphaudit.model import missing_values
from graphaudit.model.dataset import View
from graphaudit.model.id_equality import WHOLE_NUMBER, as_integers
from graphaudit.model.ids import least_ids
from graphaudit.options import ReadOptions

MOST_IDS = 2 * 10**6  # of each kind, whose spelling is looked at
_BARELY = 0.1
_FEW = 0.01
# In lower case these may be nodes of a graph of words.
_TOTALS = ("Total", "TOTAL", "Totals", "Grand Total", "Grand total", "Subtotal", "Sum", "SUM")
# A spreadsheet shows an id of over 11 digits in this way, and saves what it shows.
_ROUNDED = r"^\d[.,]\d{1,9}E\+(1[1-9]|[2-9]\d)$"

Span = tuple[int, int]  # the least and the greatest id, if all are integers


class Leftovers(Struct, frozen=True, kw_only=True, eq=False):
    """Strays are only in the edges, and idle ids only in the labels."""

    shared: int
    strays: int
    idle: int
    stray_ids: Ids  # up to MOST_IDS of each
    idle_ids: Ids
    label_ids: Ids
    label_span: Span | None
    edge_span: Span | None


def leftovers(ids: Ids, in_edges: Array, known: int) -> Leftovers:
    """Of nodes in memory, the first `known` of which come from the labels."""
    idle, label_span = np.flatnonzero(~in_edges[:known]), _span(ids[:known])
    return Leftovers(
        shared=known - len(idle),
        strays=len(ids) - known,
        idle=len(idle),
        stray_ids=ids[known:][:MOST_IDS],
        idle_ids=arrays.take(ids, idle[:MOST_IDS]),
        label_ids=ids[:known][:MOST_IDS],
        label_span=label_span,
        edge_span=_span(arrays.take(ids, np.flatnonzero(in_edges))) if label_span else None,
    )


def _span(ids: Ids) -> Span | None:
    numbers = as_integers(ids)
    return None if numbers is None or not len(ids) else (int(numbers.min()), int(numbers.max()))


def may_hold_stand_ins(ids: Ids) -> bool:
    """A quick look, which saves finding the idle ids where there are no strays."""
    return not arrays.is_numpy(ids) and (_stand_in(ids, ids, len(ids)) or _rounded(ids)) is not None


def check_fit(
    found: Leftovers, view: View, options: ReadOptions, place_of: Callable[[str], str]
) -> None:
    """Stop on the mistakes that would otherwise give wrong figures without a word."""
    edges, labels = view.edges.name, view.nodes.name
    strays, idle, label_ids = found.stray_ids, found.idle_ids, found.label_ids
    if not (arrays.is_numpy(strays) or arrays.is_numpy(idle) or arrays.is_numpy(label_ids)):
        for ids, name in ((strays, edges), (label_ids, labels)):
            if (rounded := _rounded(ids)) is not None:
                raise InputError(
                    f"{name} has the id {quoted(rounded)}, which a spreadsheet has rounded.",
                    f"export the ids again, as text; {AS_THEY_ARE}",
                )
        for ids, place in ((strays, place_of), (idle, lambda word: labels)):
            if (word := _stand_in(ids, label_ids, found.shared)) is not None:
                raise InputError(
                    f"{place(word)} has {quoted(word)} where a node id belongs.",
                    f"mend the row, or leave it out with --skip-id {quote(word)}; {AS_THEY_ARE}",
                )
        if found.strays and options.id_case is None:
            _check_near_misses(strays, label_ids, place_of, labels)
    if found.strays:
        _check_numbering(found, view)
        if found.idle and found.shared < _BARELY * (found.shared + min(found.strays, found.idle)):
            raise InputError(
                f"The ids in {edges} ({listed(least_ids(strays, 3))}) and in {labels} "
                f"({listed(least_ids(idle, 3))}) barely overlap: {found.shared:,} are in both.",
                f"check --id-col, --source-col and --target-col; {AS_THEY_ARE}",
            )
    elif (
        view.nodes.header_in_doubt
        and found.edge_span
        and found.edge_span[1] == found.shared + found.idle - 2
    ):
        raise InputError(
            f"{labels} has one label more than the edges have nodes, and its first line, 0, may be "
            "the header that pandas writes.",
            "give --header both if it is, or --header edges if it is not"
            if view.edges.table.has_header
            else "give --header labels if it is, or --header none if it is not",
        )


def _first(ids: Arrow, mask: Array) -> str | None:
    return least_ids(arrays.take(ids, np.flatnonzero(mask)), 1)[0] if mask.any() else None


def _rounded(ids: Arrow) -> str | None:
    has_plus = (arrays.text_buffers(ids)[1] == ord("+")).any()
    return _first(ids, text.matches(ids, _ROUNDED)) if has_plus else None


def _stand_in(ids: Arrow, label_ids: Arrow, shared: int) -> str | None:
    """An id such as NA or Total, or one of very few words among numbers."""
    lengths = np.diff(arrays.text_buffers(ids)[0])
    short = arrays.to_arrow(arrays.take(ids, np.flatnonzero(lengths <= max(map(len, _TOTALS)))))
    no_ids = text.is_among(text.folded(short), missing_values.SUSPICIOUS_IDS) | text.is_among(
        short, _TOTALS
    )
    if (word := _first(short, no_ids)) is not None:
        return word
    sample = text.matches(label_ids[:1000], WHOLE_NUMBER)
    odd = np.count_nonzero(~sample)
    if odd > max(1, _FEW * len(sample)) or sample.sum() < 2 + odd:
        return None
    words = ~text.matches(ids, WHOLE_NUMBER)
    return (
        _first(ids, words)
        if words.sum() <= max(1, _FEW * shared) and words.sum() < shared
        else None
    )


def _check_near_misses(
    strays: Arrow, label_ids: Arrow, place_of: Callable[[str], str], labels: str
) -> None:
    """A stray that is a label id but for its case or a garbled letter is a slip, unless label ids
    differ from each other in that way too.
    """
    ours, theirs = text.folded(strays), text.folded(label_ids)
    how = "letter case, width, or marks that are invisible or at an end"
    hint = "give --id-case fold if they are one node, or --id-case keep if not"
    at = _partners(ours, theirs)
    if at.max() < 0 and not (text.is_ascii(strays) and text.is_ascii(label_ids)):
        how, hint = "letters outside ASCII", f"save both files as UTF-8; {AS_THEY_ARE}"
        plain = text.only_ascii(ours)
        at = np.where(
            text.matches(plain, "[a-z].|.[a-z]"),
            _partners(plain, text.only_ascii(theirs)),
            -1,
        )
        if 2 * np.count_nonzero(at >= 0) < text.matches(strays, "[^ -~]").sum():
            return
    if (stray := _first(strays, at >= 0)) is not None:
        other = label_ids[at[strays.tolist().index(stray)]]
        raise InputError(
            f"{place_of(stray)} has the id {quoted(stray)} and {labels} has {quoted(other)}, "
            f"which differ only in {how}.",
            hint,
        )


def _partners(ours: Arrow, theirs: Arrow) -> Array:
    """Where each of ours is among theirs, or -1. None is, if theirs are not distinct."""
    from pyarrow import compute

    found, at = compute.index_in(ours, theirs), np.full(len(ours), -1)
    at[~arrays.to_numpy(found.is_null())] = arrays.to_numpy(found.drop_null())
    at[np.diff(arrays.text_buffers(ours)[0]) == 0] = -1
    return at if at.max() < 0 or len(theirs.unique()) == len(theirs) else np.full(len(at), -1)


def _check_numbering(found: Leftovers, view: View) -> None:
    edges, labels = view.edges.name, view.nodes.name
    if view.nodes.by_row:
        first = int(view.nodes.is_numbered)
        raise InputError(
            f"{edges} names node {quoted(least_ids(found.stray_ids, 1)[0])}, but {labels} has "
            f"labels only for nodes {first} to {found.shared + found.idle + first - 1}.",
            "give each node a row, using -1 for no label, or add a column of ids",
        )
    if found.label_span and found.edge_span:
        (low, high), (first, last) = found.label_span, found.edge_span
        up = (low, last) == (0, high + 1) and first > 0
        down = (low, first) == (1, 0) and last < high
        if (up or down) and 2 * (found.shared + found.idle) > high:
            hint = "count from the same number in both"
            listed_ids = [] if view.nodes.id is None else view.nodes.table.sample(view.nodes.id)
            if list(map(str, listed_ids)) == [str(low + at) for at in range(len(listed_ids))]:
                hint += f", or give --id-col none --first-id {int(up)} to take the labels in order"
            raise InputError(
                f"{edges} numbers its nodes {first} to {last}, "
                f"but {labels} numbers them {low} to {high}.",
                hint,
            )
