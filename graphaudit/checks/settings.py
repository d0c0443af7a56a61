"""The settings of `check`, from graphaudit.toml or [tool.graphaudit] in pyproject.toml."""

import operator
import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from graphaudit.errors import InputError, UsageError, quoted, suggestion
from graphaudit.measures.catalogue import CHECK_COUNTS, check_metric_keys
from graphaudit.options.validation import check_keys, validate_value
from graphaudit.readers.files import reading
from graphaudit.readers.formats.lines import read_settings_text

_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
# The rules that can be waived for one column or relation.
_NAMED_WAIVER_RULES = (
    "feature-leakage",
    "suspicious-feature",
    "relation-leakage",
    "neighbour-label-leakage",
)
_NUMBER = r"[-+]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"


@dataclass(frozen=True)
class Requirement:
    """A condition such as `h_adj < 0.2`. It is parsed, never evaluated as code."""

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
        check_metric_keys([match[1].lower()], "The requirement", CHECK_COUNTS)
        return cls(match[1].lower(), match[2], float(match[3]))

    def holds(self, value: float | None) -> bool:
        """Return whether a value satisfies the condition, ignoring the engines' rounding errors."""
        return value is not None and _COMPARISONS[self.comparison](round(value, 12), self.bound)

    def __str__(self) -> str:
        return f"{self.key} {self.comparison} {self.bound:.12g}"


Share = Annotated[float, Meta(ge=0, le=1)]
_SETTING_TYPES = {
    "strict": bool,
    "require": list[str],
    "baseline": str,
    "tolerance": Annotated[float, Meta(ge=0)],
    "thresholds": dict,
    "waive": list,
}


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    twin_share: Share = 0.1  # of the labelled nodes
    copy_share: Share = 0.02  # of the labelled nodes
    tiny_class: Annotated[int, Meta(ge=0)] = 5  # a class needs this many nodes
    largest_component: Share = 0.9  # of all nodes
    split_shift: Share = 0.1  # total variation between the classes of train and test


@dataclass(frozen=True, kw_only=True)
class Waiver:
    """An accepted finding: the rule still reports it, but the check does not fail."""

    rule: str
    reason: str
    graph: str | None = None  # None: every graph
    column: str | None = None  # with neither of these, every finding of the rule
    relation: str | None = None


@dataclass(frozen=True, kw_only=True)
class Settings:
    strict: bool = False
    require: tuple[Requirement, ...] = ()
    baseline: Path | None = None
    tolerance: float = 0.01
    thresholds: Thresholds = field(default_factory=Thresholds)
    waive: tuple[Waiver, ...] = ()
    one_relation: bool = False  # under --relation, absent relations are not drift

    def waivers(self, graph: str) -> dict[str, str]:
        """Return the reason for each rule that is waived as a whole for this graph."""
        reasons = {waiver.rule: self.waiver_reason(graph, waiver.rule) for waiver in self.waive}
        return {rule: reason for rule, reason in reasons.items() if reason}

    def waiver_reason(
        self, graph: str, rule: str, columns: Sequence[str] = (), relations: Sequence[str] = ()
    ) -> str | None:
        """Return why a finding about these columns or relations is waived, or None if it is not.

        Waivers that name something must cover all of its columns, or all of its relations.
        """
        waivers = [w for w in self.waive if w.rule == rule and w.graph in (None, graph)]
        by_column = {w.column: w.reason for w in waivers if w.column is not None}
        by_relation = {w.relation: w.reason for w in waivers if w.relation is not None}
        for names, reasons in (columns, by_column), (relations, by_relation):
            if names and all(name in reasons for name in names):
                return "; ".join(dict.fromkeys(reasons[name] for name in names))
        general = [w.reason for w in waivers if w.column is None and w.relation is None]
        return general[-1] if general else None


def load_settings(path: Path | None, rules: Collection[str]) -> Settings:
    """Read the settings from `path`, or from the nearest file at or above the working folder."""
    if path is not None:
        if (table := _read_table(path)) is None:
            raise InputError(f"{path} has no [tool.graphaudit] table.", "add it, or drop --config")
        return _parse_settings(path, table, rules)
    for folder in (Path.cwd(), *Path.cwd().parents):
        for file in (folder / "graphaudit.toml", folder / "pyproject.toml"):
            if file.is_file() and (table := _read_table(file)) is not None:
                return _parse_settings(file, table, rules)
        if (folder / ".git").exists():
            break
    return Settings()


def _read_table(path: Path) -> Any:
    """Return graphaudit's table in a TOML file, or None if it has none."""
    with reading(str(path), "TOML"):
        content = tomllib.loads(read_settings_text(path))
        nested = path.name == "pyproject.toml" or set(content) == {"tool"}
        return content.get("tool", {}).get("graphaudit") if nested else content


def _validate_table(path: Path, table: Any, types: Mapping[str, Any]) -> dict[str, Any]:
    """Validate a TOML table against the types of its keys, in which - and _ are the same."""
    if not isinstance(table, dict):
        raise InputError(f"{path} has {quoted(table)} where a table belongs.", "see docs/check.md")
    values = {key.replace("-", "_"): value for key, value in table.items()}
    try:
        check_keys(values, types, "is an unknown key")
        return {key: validate_value(key, value, types[key]) for key, value in values.items()}
    except UsageError as error:
        raise InputError(f"In {path}, {error.message}", error.hint) from None


def _parse_settings(path: Path, table: Any, rules: Collection[str]) -> Settings:
    values = _validate_table(path, table, _SETTING_TYPES)
    thresholds = _validate_table(path, values.pop("thresholds", {}), Thresholds.__annotations__)
    return Settings(
        thresholds=Thresholds(**thresholds),
        require=tuple(map(Requirement.parse, values.pop("require", ()))),
        baseline=path.parent / values.pop("baseline") if "baseline" in values else None,
        waive=tuple(_parse_waiver(path, entry, rules) for entry in values.pop("waive", ())),
        **values,
    )


def _parse_waiver(path: Path, entry: Any, rules: Collection[str]) -> Waiver:
    values = _validate_table(path, entry, Waiver.__annotations__)
    if (rule := values.get("rule", "")) not in rules:
        hint = suggestion(rule, rules, f"use {', '.join(rules)}")
        raise InputError(f"{path} waives {quoted(rule)}, which is not a rule.", hint)
    if not values.get("reason", "").strip():
        raise InputError(f"{path} waives {rule} without a reason.", 'add reason = "..."')
    if ("column" in values or "relation" in values) and rule not in _NAMED_WAIVER_RULES:
        raise InputError(
            f"{path} names a column or relation in a waiver of {rule}, which takes neither.",
            f"leave it out; only {', '.join(_NAMED_WAIVER_RULES)} take one",
        )
    return Waiver(**values)
