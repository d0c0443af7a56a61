"""Checking, once they are read, that the edges and the labels refer to the same nodes.

Every engine summarises its ids as an `IdOverlap`, so all engines apply the same rules.
"""

from collections.abc import Callable
from shlex import quote

import numpy as np
from msgspec import Struct

from graphaudit.build.ids import EXACT_IDS_HINT
from graphaudit.errors import InputError, listed, quoted
from graphaudit.kernels import arrays, text
from graphaudit.kernels.types import Array, Arrow, Ids
from graphaudit.model import missing_values
from graphaudit.model.dataset import View
from graphaudit.model.ids import WHOLE_NUMBER, as_integers, smallest_ids
from graphaudit.options import ReadOptions

MAX_COMPARED_IDS = 2 * 10**6  # limits the cost of comparing spellings
_MIN_OVERLAP = 0.1  # the share of the smaller set of ids that must also be in the other
_MAX_WORD_SHARE = 0.01  # words among numeric ids are suspicious if they are this rare
_SAMPLE_SIZE = 1000  # the ids that decide whether ids are numeric
# In lower case these may be nodes of a graph of words.
_TOTALS = ("Total", "TOTAL", "Totals", "Grand Total", "Grand total", "Subtotal", "Sum", "SUM")
# A spreadsheet shows an id of over 11 digits in this way, and saves what it shows.
_SCIENTIFIC_NOTATION = r"^\d[.,]\d{1,9}E\+(1[1-9]|[2-9]\d)$"


class IdOverlap(Struct, frozen=True, kw_only=True, eq=False):
    """How many ids are in both the edges and the labels or only in one, with samples of them."""

    shared: int
    edge_only: int
    label_only: int
    edge_only_ids: Ids  # each sample has at most MAX_COMPARED_IDS ids
    label_only_ids: Ids
    label_ids: Ids
    label_range: tuple[int, int] | None  # the smallest and largest id, if all are integers
    edge_range: tuple[int, int] | None


def measure_overlap(ids: Ids, in_edges: Array, table_nodes: int) -> IdOverlap:
    """Summarise ids in memory, of which the first `table_nodes` come from the node table."""
    label_ids, label_only = ids[:table_nodes], np.flatnonzero(~in_edges[:table_nodes])
    label_range = _id_range(label_ids)
    return IdOverlap(
        shared=table_nodes - len(label_only),
        edge_only=len(ids) - table_nodes,
        label_only=len(label_only),
        edge_only_ids=ids[table_nodes:][:MAX_COMPARED_IDS],
        label_only_ids=arrays.take(ids, label_only[:MAX_COMPARED_IDS]),
        label_ids=label_ids[:MAX_COMPARED_IDS],
        label_range=label_range,
        edge_range=_id_range(arrays.take(ids, np.flatnonzero(in_edges))) if label_range else None,
    )


def _id_range(ids: Ids) -> tuple[int, int] | None:
    numbers = as_integers(ids)
    return None if numbers is None or not len(ids) else (int(numbers.min()), int(numbers.max()))


def may_have_invalid_ids(ids: Ids) -> bool:
    """Return whether an id looks rounded or like a placeholder, without measuring the overlap."""
    return not arrays.is_numpy(ids) and (
        (_find_placeholder(ids, ids, len(ids)) or _find_rounded(ids)) is not None
    )


def validate_ids(
    overlap: IdOverlap, view: View, options: ReadOptions, locate: Callable[[str], str]
) -> None:
    """Raise an error for a mismatch of ids that would otherwise silently change the results.

    `locate` returns the location of an id in the edges, for the message.
    """
    edges, labels = view.edges.name, view.nodes.name
    edge_only, label_only = overlap.edge_only_ids, overlap.label_only_ids
    label_ids = overlap.label_ids
    if not (
        arrays.is_numpy(edge_only) or arrays.is_numpy(label_only) or arrays.is_numpy(label_ids)
    ):
        for ids, name in ((edge_only, edges), (label_ids, labels)):
            if (rounded := _find_rounded(ids)) is not None:
                raise InputError(
                    f"{name} has the id {quoted(rounded)}, which a spreadsheet has rounded.",
                    f"export the ids again, as text; {EXACT_IDS_HINT}",
                ).about(name)
        for ids, name, location in (
            (edge_only, edges, locate),
            (label_only, labels, lambda word: labels),
        ):
            if (word := _find_placeholder(ids, label_ids, overlap.shared)) is not None:
                raise InputError(
                    f"{location(word)} has {quoted(word)} where a node id belongs.",
                    f"fix the row, or leave it out with --skip-id {quote(word)}; {EXACT_IDS_HINT}",
                ).about(name)
        if overlap.edge_only and options.id_case is None:
            _check_spelling(edge_only, label_ids, locate, labels)
    if overlap.edge_only:
        _check_numbering(overlap, view)
        smaller_side = overlap.shared + min(overlap.edge_only, overlap.label_only)
        if overlap.label_only and overlap.shared < _MIN_OVERLAP * smaller_side:
            raise InputError(
                f"The ids in {edges} ({listed(smallest_ids(edge_only, 3))}) and in {labels} "
                f"({listed(smallest_ids(label_only, 3))}) barely overlap: "
                f"{overlap.shared:,} are in both.",
                f"check --id-col, --source-col and --target-col; {EXACT_IDS_HINT}",
            )
    elif (
        view.nodes.header_in_doubt
        and overlap.edge_range
        and overlap.edge_range[1] == overlap.shared + overlap.label_only - 2
    ):
        raise InputError(
            f"{labels} has one label more than the edges have nodes, and its first line, 0, may be "
            "the header that pandas writes.",
            "give --header both if it is, or --header edges if it is not"
            if view.edges.table.has_header
            else "give --header labels if it is, or --header none if it is not",
        ).about(labels)


def _smallest(ids: Arrow, mask: Array) -> str | None:
    return smallest_ids(arrays.take(ids, np.flatnonzero(mask)), 1)[0] if mask.any() else None


def _find_rounded(ids: Arrow) -> str | None:
    has_plus = (arrays.text_buffers(ids)[1] == ord("+")).any()
    return _smallest(ids, text.matches(ids, _SCIENTIFIC_NOTATION)) if has_plus else None


def _find_placeholder(ids: Arrow, label_ids: Arrow, shared: int) -> str | None:
    """Return an id such as NA or Total, or one of very few words among numeric ids, if any."""
    lengths = np.diff(arrays.text_buffers(ids)[0])
    short = arrays.to_arrow(arrays.take(ids, np.flatnonzero(lengths <= max(map(len, _TOTALS)))))
    is_missing = text.is_among(text.folded(short), missing_values.SUSPICIOUS_IDS)
    if (word := _smallest(short, is_missing | text.is_among(short, _TOTALS))) is not None:
        return word
    is_number = text.matches(label_ids[:_SAMPLE_SIZE], WHOLE_NUMBER)
    label_words = np.count_nonzero(~is_number)
    if label_words > max(1, _MAX_WORD_SHARE * len(is_number)) or is_number.sum() < 2 + label_words:
        return None
    is_word = ~text.matches(ids, WHOLE_NUMBER)
    words_are_rare = is_word.sum() <= max(1, _MAX_WORD_SHARE * shared) and is_word.sum() < shared
    return _smallest(ids, is_word) if words_are_rare else None


def _check_spelling(
    edge_only: Arrow, label_ids: Arrow, locate: Callable[[str], str], labels: str
) -> None:
    """Refuse an id of the edges that differs from an id of the labels only in case or encoding."""
    folded, folded_labels = text.folded(edge_only), text.folded(label_ids)
    difference = "letter case, character width, invisible characters or outer punctuation"
    hint = "give --id-case fold if they are one node, or --id-case keep if not"
    matches = _index_in(folded, folded_labels)
    if matches.max() < 0 and not (text.is_ascii(edge_only) and text.is_ascii(label_ids)):
        difference, hint = "non-ASCII letters", f"save both files as UTF-8; {EXACT_IDS_HINT}"
        ascii_ids = text.only_ascii(folded)
        has_letters = text.matches(ascii_ids, "[a-z].|.[a-z]")
        matches = np.where(has_letters, _index_in(ascii_ids, text.only_ascii(folded_labels)), -1)
        if 2 * np.count_nonzero(matches >= 0) < text.matches(edge_only, "[^ -~]").sum():
            return  # a wrong encoding would explain most of the non-ASCII ids
    if (edge_id := _smallest(edge_only, matches >= 0)) is not None:
        label_id = label_ids[matches[edge_only.tolist().index(edge_id)]]
        raise InputError(
            f"{locate(edge_id)} has the id {quoted(edge_id)} and {labels} has {quoted(label_id)}, "
            f"which differ only in {difference}.",
            hint,
        )


def _index_in(ids: Arrow, candidates: Arrow) -> Array:
    """Return each id's index in `candidates`, or -1. Nothing matches if the candidates repeat."""
    from pyarrow import compute

    nullable, indices = compute.index_in(ids, candidates), np.full(len(ids), -1)
    indices[~arrays.to_numpy(nullable.is_null())] = arrays.to_numpy(nullable.drop_null())
    indices[np.diff(arrays.text_buffers(ids)[0]) == 0] = -1
    if indices.max() >= 0 and len(candidates.unique()) < len(candidates):
        indices[:] = -1
    return indices


def _check_numbering(overlap: IdOverlap, view: View) -> None:
    """Refuse edges beyond the last row of positional labels, and ids that are off by one."""
    edges, labels = view.edges.name, view.nodes.name
    label_count = overlap.shared + overlap.label_only
    if view.nodes.by_row:
        first = int(view.nodes.is_numbered)
        raise InputError(
            f"{edges} names node {quoted(smallest_ids(overlap.edge_only_ids, 1)[0])}, but {labels} "
            f"has labels only for nodes {first} to {label_count + first - 1}.",
            "give each node a row, using -1 for no label, or add a column of ids",
        )
    if overlap.label_range and overlap.edge_range:
        (label_min, label_max), (edge_min, edge_max) = overlap.label_range, overlap.edge_range
        edges_from_one = (label_min, edge_max) == (0, label_max + 1) and edge_min > 0
        labels_from_one = (label_min, edge_min) == (1, 0) and edge_max < label_max
        if (edges_from_one or labels_from_one) and 2 * label_count > label_max:
            hint = "count from the same number in both"
            sample = [] if view.nodes.id is None else view.nodes.table.sample(view.nodes.id)
            if list(map(str, sample)) == [str(label_min + row) for row in range(len(sample))]:
                first = int(edges_from_one)
                hint += f", or give --id-col none --first-id {first} to take the labels in order"
            raise InputError(
                f"{edges} numbers its nodes {edge_min} to {edge_max}, "
                f"but {labels} numbers them {label_min} to {label_max}.",
                hint,
            )
