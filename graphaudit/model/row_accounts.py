"""Counts of an input table's rows that were used, merged with another row, or dropped."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

# The reasons to drop a row while reading. The first two are also rules in the ledger of `fix`.
BLANK_KEY, SKIPPED_ID = "blank-key", "skip-id"
NO_TIME, OUTSIDE_WINDOW, OTHER_RELATION = "no-time", "outside-window", "other-relation"
REMOVED_EDGE = "removed-edge"  # a row that removes an edge, or adds one that is later removed
# The reasons that a row which was read gives no edge.
SELF_LOOP, ZERO_WEIGHT = "self-loop", "zero-weight"


@dataclass
class RowTally:
    """A running count of the kept and dropped rows of a table that is read in batches."""

    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)

    def add(self, kept: int, dropped: Mapping[str, int]) -> None:
        """Add one batch's number of kept rows, and its numbers of dropped rows by reason."""
        self.kept += kept
        self.dropped.update(dropped)


@dataclass(frozen=True, kw_only=True)
class RowAccount:
    """The final row counts of the node table, or of the table of one step of a relation."""

    table: Literal["nodes", "edges", "memberships"]
    relation: str | None = None  # None for the node table
    step: int | None = None  # 1 or 2 in a chain of two relations
    used: int
    merged: int  # rows that repeat a used one, in either direction
    dropped: Mapping[str, int]  # by reason; no count is 0

    @property
    def rows(self) -> int:
        """The number of rows in the table."""
        return self.used + self.merged + sum(self.dropped.values())
