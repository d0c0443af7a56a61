"""What a rule found: a sentence, and every node or row that it is about."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from graphaudit.kernels import arrays
from graphaudit.kernels.types import Array, Ids
from graphaudit.model.ids import id_order, least_ids
from graphaudit.model.summaries import EXAMPLES
from graphaudit.privacy import public_text


@dataclass(frozen=True, eq=False)
class Rows:
    """Edge rows, by the user's ids."""

    source: Ids
    target: Ids

    def __len__(self) -> int:
        return len(self.source)


@dataclass(frozen=True)
class Defect:
    """Ids are the user's, in a NumPy array if they are numbers and an Arrow array if text.

    Their order depends on the engine. The examples and the groups' numbers do not.
    """

    message: str
    nodes: Ids = field(default_factory=lambda: np.empty(0, np.int64), compare=False, repr=False)
    groups: Array | None = field(default=None, compare=False, repr=False)  # of each node
    rows: Rows | None = field(default=None, compare=False, repr=False)
    columns: tuple[str, ...] = ()  # of the features
    changes: tuple[tuple[str, str, str], ...] = ()  # since a baseline: what, before and now
    is_grave: bool = False  # an error, though its rule only warns

    @property
    def count(self) -> int:
        """How many rows it is about, or else how many nodes."""
        return len(self.nodes if self.rows is None else self.rows)

    @cached_property
    def examples(self) -> tuple[str, ...]:
        """The least ids: of the rows' sources, of the largest group, or of all the nodes."""
        ids = self.nodes
        if self.rows is not None:
            ids = self.rows.source
        elif self.groups is not None:
            ids = arrays.take(ids, np.flatnonzero(self.groups == 0))
        return least_ids(ids, EXAMPLES)


@dataclass(frozen=True, kw_only=True)
class Finding(Defect):
    """A defect, with the rule that found it."""

    rule: str
    severity: str  # "error" or "warning"
    remedy: str
    waived: str | None = None  # the reason that the settings give

    def without_ids(self) -> "Finding":
        """The same finding for a shared page. It names no node and quotes no cell."""
        message, nodes = public_text(self.message), np.empty(0, np.int64)
        return replace(self, message=message, nodes=nodes, groups=None, rows=None)

    def to_dict(self) -> dict[str, Any]:
        return {
            "rule": self.rule,
            "severity": self.severity,
            "message": self.message,
            "count": self.count,
            "examples": list(self.examples),
            "remedy": self.remedy,
            "waived": self.waived,
            **({"columns": list(self.columns)} if self.columns else {}),
            **({"changes": list(map(list, self.changes))} if self.changes else {}),
        }


def number_groups(nodes: Ids, keys: Array) -> Array:
    """Number the groups of equal keys from 0: the largest first, then by their least id."""
    order = id_order(nodes)
    _, first, group, sizes = np.unique(
        keys[order], return_index=True, return_inverse=True, return_counts=True
    )
    numbers = np.empty(len(keys), np.int64)
    numbers[order] = np.lexsort((first, -sizes)).argsort()[group]
    return numbers
