"""Tables whose ids are changed as they are read, on request."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs

from graphaudit.infer import reshaping
from graphaudit.kernels import arrays, text
from graphaudit.kernels.types import Array, Arrow, Column
from graphaudit.model.id_equality import PANDAS_FLOAT
from graphaudit.model.row_accounts import SKIPPED_ID
from graphaudit.model.table import Batch, Part, Parts, Table
from graphaudit.options import ReadOptions
from graphaudit.privacy import Private


def as_asked(table: Table, ids: Sequence[int], options: ReadOptions) -> Table:
    """Apply --skip-id and --id-case fold to these columns."""
    if options.skip_id and ids:
        table = reshaping.filtered(table, ids, partial(_has_none_of, options.skip_id), SKIPPED_ID)
    return _changed(table, ids, text.folded) if options.id_case == "fold" else table


def whole_numbers(table: Table, ids: Sequence[int]) -> Table:
    """pandas writes a key that has gaps as 138.0, while other tables have 138."""

    def is_floats(at: int) -> bool:
        cells = [cell for cell in table.sample(at) if cell and isinstance(cell, str)]
        return bool(cells) and all(re.fullmatch(PANDAS_FLOAT, cell) for cell in cells)

    def without_zero(texts: Arrow) -> Arrow:
        from pyarrow import compute

        return compute.replace_substring_regex(texts, PANDAS_FLOAT, r"\1")

    floats = list(filter(is_floats, ids))
    return _changed(table, floats, without_zero) if floats else table


def notes(options: ReadOptions) -> tuple[str, ...]:
    return tuple(
        Private(
            f"Rows with the id '{skipped}' are left out.",
            "Rows with one id are left out (--skip-id).",
        )
        for skipped in options.skip_id
    )


def _changed(table: Table, ids: Sequence[int], change: Callable[[Arrow], Arrow]) -> Table:
    def batch(part: Part, wanted: Sequence[int]) -> Batch:
        read = part()
        columns = [
            change(arrays.to_text(arrays.plain(column))) if at in ids else column
            for at, column in zip(wanted, read.columns, strict=True)
        ]
        return structs.replace(read, columns=columns)

    def parts(wanted: Sequence[int]) -> Parts:
        return (partial(batch, part, wanted) for part in table.parts(wanted))

    return replace(table, parts=parts, native=None)


def _has_none_of(skipped: Sequence[str], ids: list[Column]) -> Array:
    return ~np.any([text.is_among(arrays.to_text(column), skipped) for column in ids], axis=0)
