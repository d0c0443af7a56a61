"""Columns of any kind as a matrix of numbers, and the filling of its missing cells."""

import json
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute
from scipy import sparse

from graphaudit import budget
from graphaudit.errors import InputError, quoted
from graphaudit.kernels import arrays, parallel
from graphaudit.kernels.arrays import dense
from graphaudit.kernels.types import Array, Arrow, Column, Matrix
from graphaudit.model import booleans, missing_values, names

MOST_CATEGORIES = 100  # columns for one source, the pool of the rarer ones among them
_WIDEST_DENSE = 256
_LARGEST_INDEX = 1 << 24
_FEWEST_NAMES = 10
_LISTED_BYTES = 24  # for each value in a list
_SECONDS_A_DAY = 86400


def encode(
    name: str, columns: Iterable[tuple[str, Sequence[Column]]], codes: Collection[str] = ()
) -> tuple[Matrix, tuple[str, ...], dict[str, list[str]]]:
    """Titled columns, each in pieces, as one matrix, the title behind each of its columns, and the
    categories of the titles that have any. A missing number is NaN, which `filled` replaces.
    """
    titled = [
        (title, *_block(f"Column {quoted(title)} of {name}", cells, is_code=title in codes))
        for title, cells in columns
    ]
    arrays.release_memory()
    blocks = [block for _, block, _ in titled]
    sources = tuple(title for title, block, _ in titled for _ in range(block.shape[1]))
    categories = {title: words for title, _, words in titled if words}
    sparse_width = sum(block.shape[1] for block in blocks if sparse.issparse(block))
    if sparse_width > _WIDEST_DENSE:
        return sparse.hstack(list(map(sparse.csr_array, blocks)), format="csr"), sources, categories
    budget.claim(4 * blocks[0].shape[0] * len(sources), f"Reading {name}")
    matrix = np.empty((blocks[0].shape[0], len(sources)), np.float32)

    def fill(rows: slice) -> None:  # a few rows at a time stay in cache
        np.concatenate([dense(block[rows]) for block in blocks], axis=1, out=matrix[rows])

    parallel.for_each(fill, parallel.blocks(len(matrix), 4096))
    return matrix, sources, categories


def filled(matrix: Matrix, sources: Sequence[str]) -> tuple[Matrix, tuple[str, ...]]:
    """Medians in place of NaN, and for each source that had any, a last column that says where."""
    if arrays.is_numpy(matrix):
        holed = np.flatnonzero(np.isnan(matrix).any(axis=0))
    else:
        holed = np.unique(matrix.indices[np.isnan(matrix.data)])
    medians = np.zeros(matrix.shape[1], np.float32)
    marks: dict[str, Array] = {}
    by_column: Any = matrix if arrays.is_numpy(matrix) else matrix.tocsc()
    for at in holed.tolist():
        values = dense(by_column[:, [at]])[:, 0]
        missing = np.isnan(values)
        medians[at] = 0 if missing.all() else np.median(values[~missing])
        marks[sources[at]] = marks.get(sources[at], False) | missing
    flags = np.column_stack(list(marks.values())).astype(np.float32)
    if arrays.is_numpy(matrix):
        return np.hstack([np.where(np.isnan(matrix), medians, matrix), flags]), (*sources, *marks)
    whole = matrix.copy()
    whole.data = np.where(np.isnan(whole.data), medians[whole.indices], whole.data)
    return sparse.hstack([whole, sparse.csr_array(flags)], format="csr"), (*sources, *marks)


def is_id_like(sample: Sequence[Any]) -> bool:
    """Whether these are words that nearly never repeat, such as names or e-mail addresses."""
    words = [value for value in sample if isinstance(value, str) and not names.is_numeric(value)]
    filled_in = sum(value not in (None, "") for value in sample)
    if len(words) < max(_FEWEST_NAMES, filled_in / 2) or len(set(words)) <= 0.9 * len(words):
        return False
    cells = _without_blanks(arrays.text_array(words))
    return _parsed(cells) is None and _parsed_lists(cells) is None


def column_from(values: Sequence[Any]) -> Arrow:
    """Python values, which may be lists, as a column."""
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):
        return arrays.to_arrow(arrays.column_of(values))


def _block(place: str, pieces: Sequence[Column], *, is_code: bool) -> tuple[Matrix, list[str]]:
    column: Any = arrays.to_arrow(arrays.concatenate(pieces))
    if is_code:
        column = arrays.to_text(column)
    elif arrays.is_text(column):
        column = _typed(place, column)
    kind = column.type
    if hasattr(column, "value_lengths"):
        return _of_lists(place, column), []
    if arrays.is_text(column):
        return _one_hot(column.fill_null(""), np.arange(len(column)), len(column))
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        seconds = column.cast(pa.timestamp("s"), safe=False).cast("int64")
        column = compute.divide(seconds.cast("float64", safe=False), _SECONDS_A_DAY)
    elif pa.types.is_temporal(kind) and not pa.types.is_interval(kind):
        column = column.view(f"int{kind.bit_width}")
    return _numbers(place, column)[:, None], []


def _numbers(place: str, column: Any) -> Array:
    try:
        numbers = column.cast("float64", safe=False)
    except pa.ArrowException as error:
        raise InputError(
            f"{place} holds {column.type}, which cannot be a feature.", "leave the column out"
        ) from error
    return arrays.to_numpy(numbers.fill_null(np.nan)).astype(np.float32)


def _without_blanks(texts: Arrow) -> Arrow:
    blank = compute.is_in(
        compute.utf8_lower(texts), arrays.text_array(sorted(missing_values.IN_FEATURES))
    )
    return compute.if_else(blank, None, texts)


def _all_match(cells: Arrow, pattern: str) -> bool:
    return compute.all(compute.match_substring_regex(cells, f"^({pattern})$")).as_py() is not False


def _typed(place: str, texts: Arrow) -> Arrow:
    """What a column of text holds. It stays text if that is categories."""
    texts = compute.utf8_trim_whitespace(texts)
    cells = _without_blanks(texts)
    if _all_match(cells, r"\d+") and not _all_match(cells, r"0|[1-9]\d*"):  # codes, as in 02134
        return texts
    for parse in (_parsed, _parsed_lists):
        if (found := parse(cells)) is not None:
            return found
    values = cells.drop_null().unique().tolist()
    strays = [value for value in values if not names.is_number(value)]
    if len(strays) <= 0.2 * len(values):
        stray = strays[0] if strays else next((v for v in values if "," in v), values[0])
        raise InputError(
            f"{place} holds numbers, but also {quoted(stray)}.",
            "write plain numbers and leave missing cells empty, or leave the column out",
        )
    return texts


def _parsed(cells: Arrow) -> Arrow | None:
    """Numbers, truth values or ISO dates, if every cell is one."""
    has_commas = _all_match(cells, r"[-+]?\d+(,\d+)?")
    if has_commas and not _all_match(cells, r"[-+]?(\d+|[1-9]\d{0,2},\d{3})"):  # not thousands
        cells = compute.replace_substring(cells, ",", ".")
    for kind in (pa.float64(), pa.timestamp("ns"), pa.timestamp("us"), pa.timestamp("ns", "UTC")):
        with suppress(pa.ArrowException):
            return cells.cast(kind)
    if _all_match(lower := compute.utf8_lower(cells), "|".join(booleans.WORDS)):
        return compute.match_substring_regex(
            lower, "|".join(booleans.spellings(True, booleans.WORDS))
        )
    return None


def _parsed_lists(cells: Arrow) -> Arrow | None:
    if _all_match(cells, r"\[.*\]"):
        with suppress(ValueError, pa.ArrowException, OverflowError):
            return pa.array([cell and json.loads(cell) for cell in cells.tolist()])
    return None


def _ones(rows: Array, columns: Array, shape: tuple[int, int]) -> Matrix:
    found = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
    found.data[:] = 1
    return found


def _one_hot(words: Arrow, rows: Array, count: int) -> tuple[Matrix, list[str]]:
    """The commonest first; past the limit, the rest share a last column, which has no name."""
    encoded = words.dictionary_encode(null_encoding="encode")
    codes = arrays.to_numpy(encoded.indices)
    by_name = arrays.to_numpy(compute.rank(encoded.dictionary))
    order = np.lexsort((by_name, -np.bincount(codes, minlength=len(by_name))))
    columns = np.minimum(order.argsort(), MOST_CATEGORIES - 1)
    named = order if len(order) <= MOST_CATEGORIES else order[: MOST_CATEGORIES - 1]
    found = _ones(rows, columns[codes], (count, min(len(order), MOST_CATEGORIES)))
    return found, encoded.dictionary.take(named).tolist()


def _of_lists(place: str, lists: Any) -> Matrix:
    """Lists of one length are vectors. Others hold words, or the positions of a row's ones."""
    lengths = arrays.list_lengths(lists)
    budget.claim(_LISTED_BYTES * int(lengths.sum()), place)
    values, rows = lists.flatten(), np.repeat(np.arange(len(lists)), lengths)
    if arrays.is_text(values):
        return _one_hot(values.fill_null(""), rows, len(lists))[0]
    present = arrays.to_numpy(lists.is_valid())
    if len(np.unique(lengths[present])) == 1:
        matrix = np.full((len(lists), lengths.max()), np.nan, np.float32)
        matrix[present] = _numbers(place, values).reshape(present.sum(), lengths.max())
        return matrix
    if pa.types.is_integer(values.type) and len(values) and not values.null_count:
        at = arrays.to_numpy(values)
        if at.min() >= 0 and at.max() < _LARGEST_INDEX:
            found = _ones(rows, at, (len(lists), int(at.max()) + 1))
            if found.sum() > 0.8 * len(at):  # positions hardly repeat in a row; counts do
                return found
    raise InputError(
        f"{place} has lists that differ in length, and are not the positions of ones.",
        "give every node as many numbers",
    )
