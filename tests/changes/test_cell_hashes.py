"""Cells are equal when their values are, whatever their type."""

import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest

from graphaudit.changes.diff.cell_hashes import cell_hashes
from graphaudit.changes.diff.matching import Cells

UUIDS = [uuid.UUID(int=number) for number in (1, 2)]
LONG = "12345678901234567890.12345678901234567"
# A typed column of two different values, and how a text file has them.
TYPED_AND_TEXT = [
    (pa.array([0.1, 0.2], pa.float32()), ["0.1", "0.20000000298023224"]),
    (pa.array([2**64 - 1, 2**64 - 2], pa.uint64()), [str(2**64 - 1), str(2**64 - 2)]),
    (pa.array([Decimal(f"{LONG}0"), Decimal(f"{LONG}1")]), [LONG, f"{LONG}1"]),
    (pa.array([0, None]), ["0.0", ""]),
    (pa.array([float("inf"), float("nan")]), ["inf", "NaN"]),
    (pa.array([True, False]), ["TRUE", "0"]),
    (pa.array([date(2024, 1, 31), date(1, 1, 1)]), ["2024-01-31", "0001-01-01 00:00:00"]),
    (
        pa.array([1, 2], pa.timestamp("ns", "UTC")),
        ["1970-01-01T01:00:00.000000001+01:00", "1970-01-01 00:00:00.000000002Z"],
    ),
    (pa.array([time(1, 2, 30), time(1, 2, 30, 500)]), ["01:02:30", "01:02:30.0005"]),
    (pa.array([one.bytes for one in UUIDS], pa.uuid()), list(map(str, UUIDS))),
    (pa.array([[1, 2], [2, 1]]), ["[1, 2]", "[2.0, 1.0]"]),
    (pa.array(["1.10", "1.1"]).dictionary_encode(), ["1.10", "1.1"]),
    (pa.array(["NA", None]), ["NA", ""]),
    (pa.array([b"\xff", b"\xfe"]), None),
    (pa.array([{"a": 1, "b": "x"}, {"a": 1, "b": "y"}]), None),
    (pa.array([[("k", 1)], [("k", 2)]], pa.map_(pa.string(), pa.int8())), None),
    (pa.array([timedelta(1), timedelta(2)]), None),
    (pa.array([(1, 0, 0), (0, 30, 0)], pa.month_day_nano_interval()), None),
    (pa.array([datetime(2024, 1, 1), None]), ["2024-01-01", ""]),
]


@pytest.mark.parametrize(("typed", "texts"), TYPED_AND_TEXT)
def test_cells_of_each_type_equal_only_their_own_value(typed, texts):
    others = [Cells(typed)] + ([Cells(pa.array(texts), is_untyped=True)] if texts else [])
    for other in others:
        ours, theirs = cell_hashes(Cells(typed), other)
        assert (ours[:, None] == theirs).tolist() == [[True, False], [False, True]]


def test_duckdbs_wide_integers_equal_the_same_numbers_in_another_format():
    hugeint = pa.opaque(pa.binary(16), "hugeint", "DuckDB")
    stored = [number.to_bytes(16, "little", signed=True) for number in (-5, 7)]
    wide = pa.ExtensionArray.from_storage(hugeint, pa.array(stored, pa.binary(16)))
    old, new = cell_hashes(Cells(wide), Cells(pa.array([-5, 8])))
    assert (old == new).tolist() == [True, False]
