"""Conditions such as `h_adj < 0.2`. They are parsed, never evaluated as code."""

import operator
import re
from dataclasses import dataclass

from graphaudit.errors import UsageError, quoted
from graphaudit.measures.catalogue import CHECK_COUNTS, check_keys

_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_NUMBER = r"[-+]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"


@dataclass(frozen=True)
class Requirement:
    key: str
    comparison: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        match = re.fullmatch(rf"\s*(\w+)\s*({'|'.join(_COMPARISONS)})\s*({_NUMBER})\s*", text)
        if match is None:
            raise UsageError(
                f"{quoted(text)} is not a requirement.",
                "write a key, a comparison and a number in quotes, as in --require 'h_adj < 0.2'",
            )
        check_keys([match[1].lower()], "The requirement", CHECK_COUNTS)
        return cls(match[1].lower(), match[2], float(match[3]))

    def holds(self, value: float | None) -> bool:
        """Rounding in the last digits, which differs between engines, does not decide."""
        return value is not None and _COMPARISONS[self.comparison](round(value, 12), self.bound)

    def __str__(self) -> str:
        return f"{self.key} {self.comparison} {self.bound:.12g}"
