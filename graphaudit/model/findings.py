"""The result of a rule of `check`: a message, and every node or row that it is about."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.ids import id_order, smallest_ids
from graphaudit.model.summaries import EXAMPLES
from graphaudit.privacy import public_text


@dataclass(frozen=True, eq=False)
class Rows:
    """Some edge rows, given by the user's ids of their endpoints."""

    source: Ids
    target: Ids

    def __len__(self) -> int:
        return len(self.source)


@dataclass(frozen=True)
class Defect:
    """A problem in the data, with the nodes, rows or feature columns that have it.

    Ids are the user's, in a NumPy array if they are numbers and an Arrow array if they are text.
    Their order depends on the engine, but the examples and the group numbers do not.
    """

    message: str
    nodes: Ids = field(default_factory=lambda: np.empty(0, np.int64), compare=False, repr=False)
    groups: Array | None = field(default=None, compare=False, repr=False)  # of each node
    rows: Rows | None = field(default=None, compare=False, repr=False)
    columns: tuple[str, ...] = ()  # of the features
    relations: tuple[str, ...] = ()  # or tables
    changes: tuple[tuple[str, str, str], ...] = ()  # since a baseline: what, before and now
    first_sentence: str = ""  # of a message that has several
    is_error: bool = False  # if so, it is an error even if its rule only warns
    revision: int = 1  # the first revision of its rule that finds it; see `checks.revisions`

    @property
    def headline(self) -> str:
        """The one sentence that states the problem, without the details that follow it."""
        return self.first_sentence or self.message

    @property
    def count(self) -> int:
        """The number of rows that it is about, or else the number of nodes."""
        return len(self.nodes if self.rows is None else self.rows)

    @cached_property
    def examples(self) -> tuple[str, ...]:
        """The few smallest ids among the rows' sources, the largest group, or else all nodes."""
        ids = self.nodes
        if self.rows is not None:
            ids = self.rows.source
        elif self.groups is not None:
            ids = arrays.take(ids, np.flatnonzero(self.groups == 0))
        return smallest_ids(ids, EXAMPLES)


@dataclass(frozen=True, kw_only=True)
class Finding(Defect):
    """A defect, with the rule that found it."""

    rule: str
    severity: str  # "error", "warning", or "info" for a property that is not a defect
    remedy: str
    waived: str | None = None  # the reason, if the settings waive the rule

    @property
    def level(self) -> str:
        """Its severity as reports count it: "error", "warning", "info" or "waived"."""
        return "waived" if self.waived else self.severity

    @property
    def tone(self) -> str:
        """The tone in which a document shows it."""
        return self.level if self.level in ("error", "warning") else ""

    def without_ids(self) -> "Finding":
        """Return a copy that is safe to share, since it names no node and quotes no cell."""
        return replace(
            self,
            message=public_text(self.message),
            first_sentence=public_text(self.first_sentence),
            nodes=np.empty(0, np.int64),
            groups=None,
            rows=None,
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the finding as it appears in JSON output."""
        return {
            "rule": self.rule,
            "severity": self.severity,
            "message": self.message,
            "count": self.count,
            "examples": list(self.examples),
            "remedy": self.remedy,
            "waived": self.waived,
            **({"columns": list(self.columns)} if self.columns else {}),
            **({"relations": list(self.relations)} if self.relations else {}),
            **({"changes": list(map(list, self.changes))} if self.changes else {}),
        }


def number_groups(nodes: Ids, keys: Array) -> Array:
    """Return each node's group number, where nodes with equal keys form a group.

    Groups are numbered from 0, the largest first, and ties go to the smallest id.
    """
    order = id_order(nodes)
    _, first, group, sizes = np.unique(
        keys[order], return_index=True, return_inverse=True, return_counts=True
    )
    numbers = np.empty(len(keys), np.int64)
    numbers[order] = np.lexsort((first, -sizes)).argsort()[group]
    return numbers
