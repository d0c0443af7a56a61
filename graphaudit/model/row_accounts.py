"""What became of every row of an input table: it was used, merged with another, or dropped."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

# Why reading leaves a row out. The first two are also rules in the ledger of `fix`.
BLANK_KEY, SKIPPED_ID = "blank-key", "skip-id"
NO_TIME, OUTSIDE_WINDOW, OTHER_RELATION = "no-time", "outside-window", "other-relation"
# Why a row that was read is no edge.
SELF_LOOP, ZERO_WEIGHT = "self-loop", "zero-weight"


@dataclass
class RowTally:
    """The rows of a table so far, as it is read in batches."""

    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)

    def add(self, kept: int, dropped: Mapping[str, int]) -> None:
        self.kept += kept
        self.dropped.update(dropped)


@dataclass(frozen=True, kw_only=True)
class RowAccount:
    """The rows of the node table, or those of the table behind one step of a relation."""

    table: Literal["nodes", "edges", "memberships"]
    relation: str | None = None  # None for the node table
    step: int | None = None  # 1 or 2 in a chain of two relations
    used: int
    merged: int  # rows that repeat a used one, in either direction
    dropped: Mapping[str, int]  # by reason; no count is 0

    @property
    def rows(self) -> int:
        return self.used + self.merged + sum(self.dropped.values())
