"""Convert Arrow's less common types to the common ones that the rest of the package uses."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from graphaudit.kernels.arrow_buffers import number_array, text_array

EXACT_IN_A_FLOAT = 2**53  # a 64-bit float holds every integer up to this one
_MICROSECONDS_A_DAY = 86_400 * 10**6
_LARGEST_ZONE_OFFSET = 16 * 3600 - 1  # seconds; DuckDB stores a TIMETZ's offset relative to this


def decoded(column: Any) -> Any:
    """Return the same values without an extension, view or run-end type."""
    dtype = column.type
    if isinstance(dtype, pa.BaseExtensionType):
        return _decode_extension(column)
    if pa.types.is_string_view(dtype):
        return column.cast(pa.large_string())
    if pa.types.is_binary_view(dtype):
        return column.cast(pa.large_binary())
    if pa.types.is_run_end_encoded(dtype):
        from pyarrow import compute

        return decoded(compute.run_end_decode(column))
    return column


def simplified(column: Any) -> Any:
    """Return the column decoded, without unions or list views, and with null for infinite times."""
    column = decoded(column)
    dtype = column.type
    if pa.types.is_union(dtype):
        return from_mixed_values(python_values(column))
    if pa.types.is_timestamp(dtype) or pa.types.is_date32(dtype):
        return _without_infinities(column)
    if isinstance(column, pa.ListViewArray | pa.LargeListViewArray) or (
        isinstance(column, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray)
        and _is_encoded(column.values.type)
    ):
        return _as_plain_lists(column)
    return column


def _is_encoded(dtype: Any) -> bool:
    """Return whether values of this type need decoding before they can be used."""
    is_extension = isinstance(dtype, pa.BaseExtensionType)
    return is_extension or pa.types.is_dictionary(dtype) or pa.types.is_string_view(dtype)


def _as_plain_lists(lists: Any) -> Any:
    """Convert any list layout to a large list whose values are simplified."""
    from pyarrow import compute

    lengths = lists.value_lengths().cast(pa.int64()).fill_null(0)
    offsets = compute.cumulative_sum(pa.concat_arrays([pa.array([0]), lengths]))
    values = lists.flatten()
    if pa.types.is_dictionary(values.type):
        values = simplified(values.dictionary).take(values.indices)
    return pa.LargeListArray.from_arrays(offsets, simplified(values), mask=lists.is_null())


def _without_infinities(times: Any) -> Any:
    """Replace infinite times with null. DuckDB and PostgreSQL store them as extreme integers."""
    width = times.type.bit_width
    ticks = np.frombuffer(times.buffers()[1] or b"", f"int{width}")[times.offset :][: len(times)]
    largest = 2 ** (width - 1) - 1
    if not (is_infinite := (ticks == largest) | (ticks <= -largest)).any():
        return times
    return times.take(pa.array(np.arange(len(times)), mask=is_infinite))


def _decode_extension(column: Any) -> Any:
    """Decode a column of an extension type, or fall back on its storage."""
    if column.type == pa.bool8():
        return column.storage.cast(pa.bool_())
    name = getattr(column.type, "type_name", column.type.extension_name)
    if (decode := _DECODERS.get(name)) is None:
        return decoded(column.storage)
    stored = column.storage.to_pylist()
    return from_mixed_values([None if cell is None else decode(cell) for cell in stored])


def _decode_big_integer(cell: bytes) -> int:
    """Decode a DuckDB BIGNUM: three bytes of sign and length, then the magnitude.

    A negative number has all its bits inverted.
    """
    if cell[0] & 0x80:
        return int.from_bytes(cell[3:])
    return -int.from_bytes(bytes(byte ^ 0xFF for byte in cell[3:]))


def _decode_time_with_zone(cell: bytes) -> str:
    """Decode a DuckDB TIMETZ: microseconds in the high 40 bits, and the offset in the low 24."""
    from datetime import datetime, timedelta, timezone

    microseconds, offset = divmod(int.from_bytes(cell, "little"), 1 << 24)
    zone = timezone(timedelta(seconds=_LARGEST_ZONE_OFFSET - offset))
    midnight = datetime(2000, 1, 1, tzinfo=zone)
    text = (midnight + timedelta(microseconds=microseconds)).timetz().isoformat()
    return "24" + text[2:] if microseconds == _MICROSECONDS_A_DAY else text


# Arrow's UUID, and the types that DuckDB exports as their bytes.
_DECODERS: dict[str, Callable[[bytes], Any]] = {
    "arrow.uuid": lambda cell: str(uuid.UUID(bytes=cell)),
    "hugeint": lambda cell: int.from_bytes(cell, "little", signed=True),
    "uhugeint": lambda cell: int.from_bytes(cell, "little"),
    "bignum": _decode_big_integer,
    "time_tz": _decode_time_with_zone,
    "bit": lambda cell: "".join(f"{byte:08b}" for byte in cell[1:])[cell[0] :],  # after padding
}


def from_mixed_values(values: Sequence[Any]) -> Any:
    """Return Python values as an array of numbers if no digit is lost, and otherwise as text."""
    types = set(map(type, values))
    if type(None) in types:
        cells = np.fromiter(values, object, len(values))
        is_present = np.not_equal(cells, np.array(None))
        present = from_mixed_values(cells[is_present].tolist())
        validity = pa.py_buffer(np.packbits(is_present, bitorder="little"))
        positions = pa.py_buffer(is_present.cumsum(dtype=np.int64) - 1)
        return present.take(pa.Array.from_buffers(pa.int64(), len(values), [validity, positions]))
    if types <= {int}:
        with suppress(OverflowError):
            return number_array(np.fromiter(values, np.int64, len(values)))
    elif types == {float} or (
        types == {int, float}
        and all(abs(value) <= EXACT_IN_A_FLOAT for value in values if isinstance(value, int))
    ):
        return number_array(np.fromiter(values, np.float64, len(values)))
    return text_array(values if types == {str} else list(map(_format_value, values)))


def _format_value(value: Any) -> str:
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, float) and value.is_integer():  # 1.0 equals 1 in SQLite
        return str(int(value))
    return str(value)


def as_text(column: Any) -> Any:
    """Convert a column of scalars to text. Lists and structs raise an ArrowException."""
    dtype = column.type
    if pa.types.is_decimal(dtype):
        return _decimals_as_text(column)
    if pa.types.is_interval(dtype):
        return _format_cells(column, lambda span: f"P{span.months}M{span.days}DT{_seconds(span)}S")
    if pa.types.is_fixed_size_binary(dtype):  # such as hashes
        return as_hexadecimal(column)
    try:
        return column.cast(pa.large_string())
    except pa.ArrowInvalid:
        if pa.types.is_binary(dtype) or pa.types.is_large_binary(dtype):
            return _format_cells(column, _decoded_or_hexadecimal)
        raise


def any_as_text(column: Any) -> Any:
    """Like `as_text`, but it also converts lists, structs and unions, as Python prints them."""
    try:
        return as_text(column)
    except pa.ArrowException:
        return _format_cells(column, str)


def as_hexadecimal(column: Any) -> Any:
    """Convert a column of bytes to hexadecimal text."""
    return _format_cells(column, bytes.hex)


def _format_cells(column: Any, write: Callable[[Any], str]) -> Any:
    """Format each non-null cell in Python with `write`."""
    cells = [None if cell is None else write(cell) for cell in python_values(column)]
    return pa.array(cells, pa.large_string())


def _seconds(span: Any) -> str:
    """Format the sub-day part of an interval as a decimal number of seconds."""
    return format(Decimal(span.nanoseconds).scaleb(-9).normalize(), "f")


def _decoded_or_hexadecimal(cell: bytes) -> str:
    try:
        return cell.decode()
    except UnicodeDecodeError:
        return cell.hex()


def _decimals_as_text(column: Any) -> Any:
    """Format decimals without an exponent (Arrow writes 0E-10) or a fraction that is all zeros."""
    from pyarrow import compute

    texts = column.cast(pa.large_string())
    texts = compute.replace_substring_regex(texts, r"^0E[-+]\d+$", "0")
    if compute.any(compute.match_substring(texts, "E")).as_py():
        texts = _format_cells(column, lambda number: format(number, "f"))
    return compute.replace_substring_regex(texts, r"\.0+$", "")


def python_values(column: Any) -> list[Any]:
    """Like `to_pylist`, but it never fails: a value that Python cannot hold becomes text."""
    if pa.types.is_timestamp(column.type) and column.type.unit == "ns":  # these would need pandas
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    with suppress(ValueError, OverflowError, KeyError, pa.ArrowException):
        return list(column.to_pylist())
    return [_python_value(column[row : row + 1]) for row in range(len(column))]


def _python_value(cell: Any) -> Any:
    """Convert a one-row array to a Python value, or to text if Python cannot hold it."""
    with suppress(ValueError, OverflowError, KeyError, pa.ArrowException):
        return cell.to_pylist()[0]
    if pa.types.is_list(cell.type) or pa.types.is_large_list(cell.type):
        return python_values(cell.flatten())
    return cell.to_string(skip_new_lines=True).strip("[]")
