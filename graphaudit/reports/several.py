"""What the results for several graphs have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from graphaudit.reports.base import Failures, Report

Row = TypeVar("Row", bound=Report)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Several(Report, Generic[Row]):
    rows: Sequence[Row]
    failures: Failures = ()

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def to_dict(self) -> list[dict[str, Any]]:
        return [row.to_dict() for row in self.rows]
