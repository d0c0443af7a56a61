"""Which columns of an edge table may be its ends, and which are its weight and its ends' labels."""

from itertools import combinations

import numpy as np

from graphaudit.errors import InputError, listed, quoted
from graphaudit.infer import evidence
from graphaudit.infer.columns import given, label_spellings, matching, only
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.model import names
from graphaudit.model.id_equality import id_keys
from graphaudit.model.table import Table
from graphaudit.options import ReadOptions

Ends = tuple[int, int]

_WIDEST_EDGE_LIST = 6  # without a header; a wider table is not read by position
_FEWEST_IDS = 6  # with fewer, any column of small numbers looks like ids
_RIVAL = 0.75  # of the ids that an end reaches


def weight_column(table: Table, options: ReadOptions) -> int | None:
    return given(table, options.weight_col, "--weight-col")


def stated_ends(table: Table, options: ReadOptions) -> Ends | None:
    """The ends, where options or names say which they are, or there is no other choice."""
    source, target = _given_ends(table, options)
    if source is not None and target is not None:
        return source, target
    named = [
        (first, second)
        for one, other in names.EDGE_PAIRS
        for first in matching(table.columns, [one])
        for second in matching(table.columns, [other])
        if {source, target} <= {None, first, second}
    ]
    if len(named) == 1:
        return _as_given(named[0], table, options)
    if len(free := _free_columns(table, options)) < 2:
        raise InputError(
            f"{table.name} has too few columns for an edge list: {listed(table.columns)}.",
            "separate each edge's two ends with a comma, semicolon, tab, pipe or spaces",
        )
    return _as_given((free[0], free[1]), table, options) if len(free) == 2 else None


def _given_ends(table: Table, options: ReadOptions) -> tuple[int | None, int | None]:
    source = given(table, options.source_col, "--source-col")
    target = given(table, options.target_col, "--target-col")
    chosen = [at for at in (source, target, weight_column(table, options)) if at is not None]
    if twice := [at for at in chosen if chosen.count(at) > 1]:
        raise InputError(
            f"Column {quoted(table.columns[twice[0]])} of {table.name} cannot play two roles.",
            "give --source-col, --target-col and --weight-col different columns",
        )
    return source, target


def _as_given(ends: Ends, table: Table, options: ReadOptions) -> Ends:
    source, target = _given_ends(table, options)
    return (ends[1], ends[0]) if source == ends[1] or target == ends[0] else ends


def _free_columns(table: Table, options: ReadOptions) -> list[int]:
    columns, fixed = table.columns, _given_ends(table, options)
    aside = {weight_column(table, options), *matching(columns, names.WEIGHTS)}
    aside.add(given(table, options.time_col, "--time-col"))
    aside.add(given(table, options.type_col, "--type-col"))
    aside |= {at for column in columns for at in _label_columns(table, column, options)}
    free = [at for at in range(len(columns)) if at not in aside or at in fixed]
    if len(free) > 2:
        free = [at for at in free if at in evidence.candidates(table) or at in fixed]
    if table.has_header and len(free) > 2:
        free = [at for at in free if not _is_filler(table, at) or at in fixed]
    return free


def _is_filler(table: Table, at: int) -> bool:
    """An index or an id of the rows, or a column with neither title nor values."""
    if names.key(table.columns[at]) == "id":  # the edge's own
        return evidence.is_distinct(table, at, 0.99)
    if table.columns[at] or at == 0:
        return names.is_index(table.columns[at])
    return not any(map(str, table.sample(at)))


def possible_ends(table: Table, options: ReadOptions, ids: Array | None) -> list[Ends]:
    """The pairs of columns that the values allow. `ids` is the nodes' keys, if they are known."""
    if (stated := stated_ends(table, options)) is not None:
        return [stated]
    free, fixed = _free_columns(table, options), set(_given_ends(table, options)) - {None}
    if ids is not None and not fixed:
        _refuse_other_shapes(table, ids)
    usual = None
    if not table.has_header and len(free) <= _WIDEST_EDGE_LIST:
        usual = free[0], free[1]
    if ids is None:
        labelled = [at for at in free if _label_columns(table, table.columns[at], options)]
        pairs = [usual] if usual else list(combinations(labelled if len(labelled) > 1 else free, 2))
    else:
        pairs = _by_values(table, free, usual, ids)
    pairs = [pair for pair in pairs if fixed <= set(pair)]
    pairs = pairs or [pair for pair in combinations(free, 2) if fixed <= set(pair)]
    return [_as_given(pair, table, options) for pair in pairs]


def _refuse_other_shapes(table: Table, ids: Array) -> None:
    """A wide table may be something else than an edge list with many attributes."""
    if len(table.columns) <= _WIDEST_EDGE_LIST:
        return
    titles = id_keys(arrays.text_array(list(table.columns)))
    cells = np.concatenate([evidence.sample(table, at)[:100] for at in evidence.candidates(table)])
    named = table.has_header and np.isin(titles, ids).mean() > 0.5
    if named or np.isin(cells, (0, 1)).mean() > 0.9:
        shape = "a matrix, but is not a square of numbers whose rows and columns are named alike"
    elif len(table.sample(0)) <= 3 and np.isin(cells, ids).mean() > 0.9:
        shape = "a row of sources above a row of targets"
    else:
        return
    raise InputError(
        f"{table.name} looks like {shape}.",
        "save one edge on each line; if it has that, give --source-col and --target-col",
    )


def _by_values(table: Table, free: list[int], usual: Ends | None, ids: Array) -> list[Ends]:
    """Small numbers, such as weights, are often node ids too. But they reach few of the nodes."""
    fits = {at: evidence.fit(table, at, ids) for at in free}
    if usual and all(fits[at].known for at in usual) and not _rivals(fits, usual):
        return [usual]
    # In rows that are sorted by an end, that end's first rows reach few nodes too.
    skewed = [at for at in free if evidence.is_skewed(table, at, ids)]
    if skewed and len({*skewed, *(at for at in free if fits[at].known)}) > 2:
        fits = evidence.whole_fits(table, free, ids)
    if usual and not _rivals(fits, usual):
        return [usual]
    share = _share_of_an_end(fits)
    fitting = [at for at in free if fits[at].known and fits[at].share >= share / 2]
    if len(fitting) > 1 and (ends := _clear_ends(table, fits, fitting, usual)):
        return [ends]
    # Where one end has no labels, as items beside users, the values cannot tell which it is.
    possible = [at for at in free if not evidence.has_fractions(table, at)]
    pairs = combinations(sorted(possible, key=lambda at: -fits[at].known), 2)
    return sorted(((min(pair), max(pair)) for pair in pairs), key=lambda pair: pair != usual)


def _share_of_an_end(fits: dict[int, evidence.Fit]) -> float:
    """How much of an end's values to expect among the ids, as not all nodes may have labels."""
    most = max(fit.known for fit in fits.values())
    return max(fit.share for fit in fits.values() if fit.known >= most / 2)


def _rivals(fits: dict[int, evidence.Fit], usual: Ends) -> bool:
    """Whether another column has as good a claim as one of the first two."""
    most = max(fit.known for fit in fits.values())
    share = _share_of_an_end(fits)
    both_fit = all(fits[at].share >= share / 2 for at in usual)
    least = _RIVAL * max(fits[at].known for at in usual) if both_fit else most / 4
    others = [fit for at, fit in fits.items() if at not in usual]
    return any(fit.known >= max(least, _FEWEST_IDS) and fit.share >= 0.9 * share for fit in others)


def _clear_ends(
    table: Table, fits: dict[int, evidence.Fit], fitting: list[int], usual: Ends | None
) -> Ends | None:
    """The two columns that reach the most nodes, if nothing else could be meant."""
    ranked = sorted(fitting, key=lambda at: -fits[at].known)
    first, second, third = [*(fits[at].known for at in ranked), 0][:3]
    low, high = sorted(ranked[:2])
    if not third and not any(names.is_number(str(table.sample(at)[0])) for at in (low, high)):
        return low, high
    # An end that is mostly a few hubs is as narrow as a weight, and ends tend to come first.
    earlier = [fits[at].known for at in fitting if at < high and at != low]
    if (usual and all(at in fitting for at in usual)) or max(earlier, default=0) >= _FEWEST_IDS:
        return None
    # These could be an end whose nodes have no labels.
    foreign = [
        at
        for at, fit in fits.items()
        if at not in fitting and fit.distinct >= _FEWEST_IDS
        if not evidence.has_fractions(table, at)
    ]
    if any(low < at < high for at in foreign) or second < first * (_RIVAL if foreign else 0.5):
        return None
    return (low, high) if third <= second * (_RIVAL if high - low == 1 else 0.25) else None


def _label_columns(table: Table, end: str, options: ReadOptions) -> list[int]:
    words = label_spellings(options.label_col)
    if not (end := names.key(end)) or not table.has_header:
        return []
    return matching(table.columns, [form for word in words for form in (end + word, word + end)])


def end_label_columns(table: Table, ends: Ends, options: ReadOptions) -> Ends | None:
    """The columns such as src_label and dst_label, where labels stand on the edge rows."""
    own = table.columns[ends[0]], table.columns[ends[1]]
    for pair in (own, *names.EDGE_PAIRS):
        first, second = (_label_columns(table, end, options) for end in pair)
        if first and second:
            return (
                only(table.name, table.columns, first, "source's label", "--label-col"),
                only(table.name, table.columns, second, "target's label", "--label-col"),
            )
    return None
