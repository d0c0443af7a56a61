"""Profiling a column of a table: deciding what it holds, and keeping its exact values."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from graphaudit.kernels import arrays
from graphaudit.model.columns import MISSING_CODE, RawColumn


def profile(name: str, values: Any) -> RawColumn:
    """Return the raw column for an Arrow array of scalars."""
    if arrays.is_text(values):
        encoded = compute.if_else(compute.equal(values, ""), None, values).dictionary_encode()
        codes = arrays.to_numpy(encoded.indices.fill_null(MISSING_CODE))
        return RawColumn(name, "category", codes, encoded.dictionary)
    is_date = pa.types.is_date(values.type) or pa.types.is_timestamp(values.type)
    if is_date:
        values = values.cast(pa.timestamp("s"), safe=False)
    if pa.types.is_temporal(values.type):
        values = values.view(f"int{values.type.bit_width}")
    numbers = arrays.to_numpy(values.cast("float64", safe=False).fill_null(np.nan))
    return RawColumn(name, "date" if is_date else "number", numbers)
