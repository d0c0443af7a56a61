"""Which column dates the nodes, and which dates a relation's rows, where no option says so."""

import re
from collections.abc import Collection, Iterable, Iterator

import numpy as np
from msgspec import Struct

from graphaudit.errors import GraphAuditError, InputError, quoted
from graphaudit.infer.profiles import ColumnProfile, TableProfile, read_keys
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array
from graphaudit.model import epochs, missing_values, names
from graphaudit.model.card import TimeColumn
from graphaudit.readers.inputs import Input

# These patterns match names as `names.key` normalises them.
_TIME = "date|time|timestamp|datetime|timestep|ts|dt"
_START = (
    "created?|creation|signup|signedup|registered|registration|reg|join|joined|enrol+ed|enrol+ment"
    "|open|opened|opening|start|started|hired?|founded|published|publication|posted|released?"
    "|submitted|submission|inserted|added|onboarded|firstseen|since"
)
_SUBJECT = "account|user|customer|member|client|node|event|transaction|txn?"
# This one matches the beginning of a word. Such a date is not when the row came to exist.
_OTHER_EVENT = re.compile(
    r"\b(birth|born|dob\b|death|died|clos|end(s|ed|date|time)?\b|expir|updat|modif|chang|edit|last"
    r"|latest|delet|remov|cancel|churn|terminat|label|resolv|due\b|until|export|extract|snapshot"
    r"|load|ingest|sync|etl\b)"
)
_STEP_NAMES = ("timestamp", "timestep")  # any numbers under these names are times
_LOOKS_LIKE_DATE = re.compile(r"\d{4}[-/.]\d{1,2}([-/.]\d|$)|\d{1,2}[-/.]\d{1,2}[-/.]\d{4}")
_SAMPLE_CELLS = 20  # enough to tell which columns are worth reading in full

# Edges start at a node date if nearly no node has an earlier edge, and the usual wait for the
# first edge is short beside the interquartile range of the dates. Both limits are judgements.
_MAX_EARLY_SHARE = 0.05
_MAX_RELATIVE_WAIT = 0.5
_SECONDS_PER_DAY = 86_400


class DatedEndpoints(Struct, frozen=True, eq=False):
    """A relation's rows, their times, and the columns that hold the labelled nodes' ids."""

    rows: TableProfile
    time: TimeColumn
    endpoints: tuple[int, ...]


class TimeChoice(Struct, frozen=True):
    """The chosen column, or else notes on the columns that could not be read as times."""

    time: TimeColumn | None = None
    notes: tuple[str, ...] = ()


def describe_times(table: TableProfile, position: int) -> TimeColumn:
    """Return the format of a column of times."""
    from graphaudit.build.times import COMPACT_DATE

    texts = _present_texts(table[position])
    with_commas = [text for text in texts if "," in text]
    if with_commas and all(re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) for text in with_commas):
        raise InputError(
            f"In the times of {table.name}, the comma of {quoted(with_commas[0])} may mark "
            "thousands or a fraction.",
            "write the numbers without it, or with a point",
        ).about(table.name)
    if 10 * sum(bool(re.fullmatch(COMPACT_DATE, text)) for text in texts) > 9 * len(texts):
        return TimeColumn(position=position, format="compact date")
    is_date = 2 * sum(map(names.is_number, texts)) < len(texts)
    return TimeColumn(position=position, format="date" if is_date else "number")


def infer_edge_time(source: Input, rows: TableProfile, taken: Collection[int | None]) -> TimeChoice:
    """Choose the column that dates a relation's rows, preferring a name such as created_at."""
    candidates = _candidates(rows, taken)
    named = [column for column in candidates if _names_start(rows, column)]
    return source.cached(_earliest, rows, tuple(named or candidates))  # relations may share rows


def infer_node_time(
    table: TableProfile,
    id_column: int | None,
    taken: Collection[int | None],
    relations: Collection[DatedEndpoints],
) -> TimeChoice:
    """Choose the column whose name says that the nodes start at it, or at which the edges start."""
    candidates = _candidates(table, [id_column, *taken])
    if named := [column for column in candidates if _names_start(table, column)]:
        return _earliest(table, named)
    if id_column is None or not relations or not candidates:
        return TimeChoice()
    try:
        first_edges = _first_edge_times(read_keys(table.table, [id_column])[0], relations)
    except GraphAuditError:  # an error in the ids is reported when the graph is built
        return TimeChoice()
    waits = {
        time: wait
        for time in (_earliest(table, [column]).time for column in candidates)
        if time and (wait := _wait_for_edges(_read_times(table, time), first_edges)) is not None
    }
    return TimeChoice(min(waits, key=waits.__getitem__, default=None))


def _present_texts(column: ColumnProfile) -> list[str]:
    texts = map(str.strip, column.texts)
    return [text for text in texts if text.casefold() not in missing_values.IN_TIMES]


def _words(name: str) -> str:
    """Return a name such as lastLogin_at as "last login at"."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).casefold()


def _names_start(table: TableProfile, column: int) -> bool:
    """Return whether the name is like created_at, timestamp, or order_date in a table of orders."""
    table_name = table.table.name_in_database or re.split(r"[/\\]", table.name)[-1].split(".")[0]
    subject = f"{_SUBJECT}|{re.escape(names.key(table_name).removesuffix('s'))}"
    start = f"(({_TIME})(of)?)?({_START})(at|on)?({_TIME})?"
    pattern = f"({subject})?({start}|{_TIME})(utc|ms)?"
    return re.fullmatch(pattern, names.key(table.columns[column])) is not None


def _candidates(table: TableProfile, taken: Collection[int | None]) -> list[int]:
    """Return the columns whose first cells look like times, and whose names do not rule it out."""
    if not table.has_header or table.table.is_on_spark:
        return []
    free = [
        column
        for column, name in enumerate(table.columns)
        if column not in taken
        and (column in table.candidates or _names_start(table, column))
        and not _OTHER_EVENT.search(_words(name))
    ]
    return [column for column in free if _looks_like_times(table, column)]


def _looks_like_times(table: TableProfile, column: int) -> bool:
    """Return whether the cells are dates, or are numbers that the name and size mark as times."""
    from graphaudit.build.times import COMPACT_DATE

    try:
        texts = _present_texts(table[column])[:_SAMPLE_CELLS]
    except InputError:  # a column that nobody asked for need not be readable
        return False
    words, is_named = _words(table.columns[column]), _names_start(table, column)
    if not texts:
        return is_named
    if not all(map(names.is_number, texts)):
        has_dates = 2 * sum(bool(_LOOKS_LIKE_DATE.match(text)) for text in texts) > len(texts)
        return has_dates or (is_named and all(re.search(r"\d{4}", text) for text in texts))
    if names.key(words) in _STEP_NAMES:
        return True
    return bool(is_named or re.search(rf"\b({_TIME}|at)\b", words)) and all(
        re.fullmatch(COMPACT_DATE, text) or epochs.ticks_per_second(float(text.replace(",", ".")))
        for text in texts
    )


def _earliest(table: TableProfile, candidates: Iterable[int]) -> TimeChoice:
    """Choose the column that is earliest on average, among those that vary and can be read.

    Every row is parsed here, so that an inferred time cannot cause an error later.
    """
    means, notes = dict[TimeColumn, float](), list[str]()
    for column in sorted(candidates, key=table.columns.__getitem__):
        try:
            time = describe_times(table, column)
            if (mean := _mean_if_varying(_time_batches(table, time))) is not None:
                means[time] = mean
        except InputError:
            notes.append(
                f"Column {quoted(table.columns[column])} of {table.name} is not used as a time: "
                "some of its dates are unreadable or ambiguous. Write them as 2025-01-31."
            )
    if not means:
        return TimeChoice(notes=tuple(notes))
    return TimeChoice(min(means, key=lambda time: (not time.is_date, means[time])))


def _time_batches(table: TableProfile, time: TimeColumn) -> Iterator[Array]:
    from graphaudit.build.times import append_times

    dated = append_times(table.table, time, "--time-col")
    return map(arrays.to_numpy, dated.batches([len(table.columns)]))


def _read_times(table: TableProfile, time: TimeColumn) -> Array:
    return np.concatenate([np.empty(0), *_time_batches(table, time)])


def _mean_if_varying(batches: Iterable[Array]) -> float | None:
    """Return the mean of the times that are present, or None if they are all the same."""
    total, count, first, last = 0.0, 0, np.inf, -np.inf
    for batch in batches:
        times = batch[~np.isnan(batch)]
        total, count = total + times.sum(), count + len(times)
        first, last = times.min(initial=first), times.max(initial=last)
    return total / count if first < last else None


def _first_edge_times(node_keys: Array, relations: Iterable[DatedEndpoints]) -> Array:
    """Return the time of the first edge of each row of the node table, or NaN if it has none."""
    keys, row_nodes = np.unique(node_keys, return_inverse=True)
    first = np.full(len(keys), np.nan)
    for relation in relations:
        times = _read_times(relation.rows, relation.time)
        for endpoint_keys in read_keys(relation.rows.table, relation.endpoints):
            nodes = keys.searchsorted(endpoint_keys).clip(max=len(keys) - 1)
            is_known = keys[nodes] == endpoint_keys
            np.fmin.at(first, nodes[is_known], times[is_known])
    return first[row_nodes]


def _wait_for_edges(dates: Array, first_edges: Array) -> float | None:
    """Return the median wait for a first edge if the edges start at these dates, or else None."""
    waits = (first_edges - dates)[~np.isnan(first_edges - dates)]
    if 2 * len(waits) <= np.count_nonzero(~np.isnan(first_edges)):
        return None  # most nodes lack this date
    lower, upper = np.nanquantile(dates, [0.25, 0.75])
    wait = float(np.median(waits))
    are_in_order = np.mean(waits <= -_SECONDS_PER_DAY) <= _MAX_EARLY_SHARE
    return wait if are_in_order and wait <= _MAX_RELATIVE_WAIT * (upper - lower) else None
