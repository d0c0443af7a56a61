"""The equality and the order of node ids, which every engine shares.

Tables are joined by the exact text of their ids first. Among the ids that are left over, 7, "7",
"007" and "7.0" are equal (`WHOLE_NUMBER`, `numeric_values`). Inference uses the same rule,
as texts (`canonical_texts`) or as integers (`id_keys`).

Numbers are ordered by value, and text by length and then by bytes. So n9 comes before n10, and 9
before 10 whether they are stored as numbers or as text.
"""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Any, Literal

import numpy as np

from graphaudit.kernels import arrays, matrices
from graphaudit.kernels.hashing import fingerprints
from graphaudit.kernels.runs import distinct_values
from graphaudit.kernels.types import Array, Arrow, Column, Ids

# Ways to write a whole number: 7, 007, 7.0, R's 1e+05 and NumPy's 7.000e+00. The limits on digits
# keep every match within the decimal type of `numeric_values`.
WHOLE_NUMBER = r"^[+-]?([0-9]{1,27}(\.0*)?|[0-9](\.[0-9]{1,20}[eE]\+?|[eE]\+)[01]?[0-9])$"
# The same test of a column `id`, as a template that a SQL backend fills in.
SQL_IS_WHOLE_NUMBER = "{matches}(id, {whole_number})"
# The integer that a text column `id` spells exactly, or NULL: `as_integers` in SQL.
SQL_AS_INTEGER = (
    "CASE WHEN CAST(try_cast(id AS BIGINT) AS STRING) = id THEN try_cast(id AS BIGINT) END"
)
# pandas writes an integer column that has gaps as floats, such as 138.0.
PANDAS_FLOAT = r"^(\d+)\.0$"
# The key of a cell that cannot be an id, such as 7.5.
NO_ID = np.iinfo(np.int64).min
_PLAIN_INTEGER = r"^(0|-?[1-9][0-9]*)$"
# Any other number with a point or a signed exponent. A text such as 12e3 may be a hexadecimal id.
_OTHER_NUMBER = r"^[+-]?([0-9]*\.[0-9]+([eE][-+]?[0-9]+)?|[0-9]+[eE][-+][0-9]+)$"
_LARGEST_KEY = str(np.iinfo(np.int64).max)


def numeric_values(texts: Arrow) -> Arrow:
    """Return the exact values of ids that match `WHOLE_NUMBER`."""
    import pyarrow as pa

    return texts.cast(pa.decimal256(50, 20))


def as_integers(ids: Ids) -> Array | None:
    """Return the ids as integers, or None unless writing each integer gives its id back."""
    if arrays.is_numpy(ids):
        return ids
    import pyarrow as pa

    try:
        ids[:16].cast("int64")  # Fail early: Arrow formats an error for every bad value.
        numbers = ids.cast("int64")
    except pa.ArrowInvalid:
        return None
    return arrays.to_numpy(numbers) if numbers.cast(ids.type).equals(ids) else None


def id_keys(column: Column) -> Array:
    """Return an int64 key for each cell: a whole number's value, or a hash of other text.

    A number with a fraction gets `NO_ID`. Nulls among text are left out.
    """
    if arrays.is_numpy(column := arrays.plain(column)):
        if column.dtype.kind in "iub" and column.ndim == 1:
            return column.astype(np.int64, copy=False)
        if column.dtype.kind != "f" or column.ndim > 1:
            return np.full(len(column), NO_ID)
        is_whole = (np.abs(column) < 2.0**63) & (column == np.floor(column))
        return np.where(is_whole, column, NO_ID).astype(np.int64)
    import pyarrow as pa
    from pyarrow import compute

    texts = arrays.text_array([])
    with suppress(pa.ArrowException):
        texts = canonical_texts(column).drop_null()
    keys = fingerprints(texts)[:, 0].view(np.int64).copy()
    keys[arrays.to_numpy(compute.match_substring_regex(texts, _OTHER_NUMBER))] = NO_ID
    is_integer = _fits_int64(texts)
    keys[arrays.to_numpy(is_integer)] = arrays.to_numpy(texts.filter(is_integer).cast("int64"))
    return keys


def _fits_int64(texts: Arrow) -> Arrow:
    """Return a mask of the texts that are plain integers within the range of int64."""
    from pyarrow import compute

    width, largest = len(_LARGEST_KEY), arrays.text_array([_LARGEST_KEY]).cast(texts.type)[0]
    digits = compute.ascii_lpad(compute.ascii_ltrim(texts, "-"), width, "0")
    is_integer = compute.match_substring_regex(texts, rf"^(0|-?[1-9][0-9]{{0,{width - 1}}})$")
    return compute.and_(is_integer, compute.less_equal(digits, largest))


def canonical_texts(column: Column) -> Arrow:
    """Return the values as trimmed text, with every spelling of 7, such as "007", as "7"."""
    from pyarrow import compute

    texts = arrays.contiguous(compute.utf8_trim_whitespace(arrays.to_text(arrays.to_arrow(column))))
    is_respelt = compute.and_not(
        compute.match_substring_regex(texts, WHOLE_NUMBER),
        compute.match_substring_regex(texts, _PLAIN_INTEGER),
    )
    if not is_respelt.true_count:
        return texts
    decimals = numeric_values(texts.filter(is_respelt)).cast(texts.type)
    # Arrow writes all 20 decimal places, and zero as 0E-20.
    plain = compute.replace_substring_regex(decimals, r"\.0+$|^(0)E-20$", r"\1")
    return compute.replace_with_mask(texts, is_respelt, plain)


def canonical_label(value: object) -> str:
    """Return one label as trimmed lower-case text, with every spelling of 7 as "7"."""
    text = str(value).strip().casefold()
    if re.match(WHOLE_NUMBER, text) and (number := Decimal(text)) == int(number):
        return str(int(number))
    return text


_TEXT_ORDER: list[tuple[str, Literal["ascending", "descending"]]] = [
    ("length", "ascending"),
    ("id", "ascending"),
]


def id_order(ids: Ids) -> Array:
    """Return the indices that sort the ids, like `np.argsort`."""
    if arrays.is_numpy(ids):
        return np.argsort(ids)
    from pyarrow import compute

    return arrays.to_numpy(compute.sort_indices(_with_lengths(ids), sort_keys=_TEXT_ORDER))


def smallest_ids(ids: Ids, most: int) -> tuple[str, ...]:
    """Return the first `most` distinct ids in sorted order, as text."""
    if not len(ids):
        return ()
    if arrays.is_numpy(ids):
        smallest_by_block = matrices.map_row_blocks(
            lambda block: distinct_values(block)[:most], ids
        )
        return tuple(
            map(str, distinct_values(np.concatenate(list(smallest_by_block)))[:most].tolist())
        )
    from pyarrow import compute

    distinct = compute.unique(ids)
    smallest = compute.select_k_unstable(_with_lengths(distinct), most, sort_keys=_TEXT_ORDER)
    return tuple(map(str, distinct.take(smallest).to_pylist()))


def _with_lengths(ids: Ids) -> Any:
    """Return an Arrow table of each id's length in bytes and its text, to sort by."""
    import pyarrow as pa
    from pyarrow import compute

    text = arrays.to_text(ids)
    return pa.Table.from_arrays([compute.binary_length(text), text], ["length", "id"])
