"""Build Arrow arrays from buffers, since PyArrow's own conversions import pandas."""

from collections.abc import Sequence

import numpy as np

from graphaudit.kernels.types import Array, Arrow


def number_array(column: Array) -> Arrow:
    """Return NumPy integers or floats as an Arrow array."""
    import pyarrow as pa

    data = pa.py_buffer(np.ascontiguousarray(column, column.dtype.newbyteorder("=")))
    return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), [None, data])


def text_array(values: Sequence[str]) -> Arrow:
    """Return Python strings as an Arrow array."""
    import pyarrow as pa

    joined = "".join(values)
    encoded = values if joined.isascii() else (value.encode(errors="replace") for value in values)
    offsets = np.zeros(len(values) + 1, np.int64)
    np.fromiter(map(len, encoded), np.int64, len(values)).cumsum(out=offsets[1:])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(joined.encode(errors="replace"))]
    return pa.Array.from_buffers(pa.large_string(), len(values), buffers)
