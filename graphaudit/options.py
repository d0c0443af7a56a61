"""How a source is to be read. The CLI, the Python API and dataset cards share these names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypedDict

from graphaudit.errors import UsageError, listed, quoted, suggestion
from graphaudit.machine import SMALLEST_LIMIT, available_memory

CHOICES = {
    "header": ("both", "edges", "labels", "none"),
    "label_type": ("classes", "quantity"),
    "label_case": ("keep", "fold"),
}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Everything left at its default is worked out from the data, or asked for."""

    name: str | None = None
    source_col: str | None = None
    target_col: str | None = None
    weight_col: str | None = None
    id_col: str | None = None
    label_col: str | None = None
    header: str | None = None
    missing: tuple[str, ...] = ()
    label_type: str | None = None
    label_case: str | None = None
    bins: int | None = None
    exact_ids: bool = False
    literal_quotes: bool = False
    # Options given as False, [] or "". They hold their default, and overrule a card with it.
    cleared: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "ReadOptions":
        """Check options as people type them: a column by position, one missing value or many."""
        values: dict[str, Any] = {}
        for key, value in given.items():
            if key not in OPTION_NAMES:
                hint = suggestion(str(key), OPTION_NAMES, f"use {', '.join(OPTION_NAMES)}")
                raise UsageError(f"{quoted(key)} is not an option.", hint)
            if value is not None:
                values[key] = _parsed(key, value)
        cleared = frozenset(key for key, value in values.items() if not value)
        return cls(**{key: values[key] for key in values.keys() - cleared}, cleared=cleared)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {key: value for key in OPTION_NAMES if (value := getattr(self, key))}

    def over(self, card: "ReadOptions") -> "ReadOptions":
        """A card's options, with these in place wherever one was given."""
        return replace(card, **{key: getattr(self, key) for key in {*self.given(), *self.cleared}})

    def has_header(self, role: str) -> bool | None:
        """Whether the "edges" or "labels" file has a header; None if the user did not say."""
        return None if self.header is None else self.header in ("both", role)


OPTION_NAMES = tuple(option.name for option in fields(ReadOptions) if option.name != "cleared")


def _parsed(key: str, value: Any) -> Any:
    def refuse(wanted: str) -> UsageError:
        return UsageError(f"{key} cannot be {quoted(value)}.", f"give {wanted}")

    if key == "missing":
        return tuple(map(str, value if isinstance(value, list | tuple | set) else [value]))
    if key == "bins":
        if type(value) is not int or not 2 <= value <= 10**6:
            raise refuse("a whole number from 2 to 1000000")
        return value
    if key in ("exact_ids", "literal_quotes"):
        if not isinstance(value, bool):
            raise refuse("true or false")
        return value
    if key in CHOICES and value not in CHOICES[key]:
        raise refuse(f"one of {listed(CHOICES[key])}")
    if not isinstance(value, str | int):
        raise refuse("text")
    return str(value)


ENGINES = ("auto", "memory", "duckdb", "spark")
_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


@dataclass(frozen=True, kw_only=True)
class EngineOptions:
    engine: str = "auto"
    memory_limit: str | int | None = None
    master: str | None = None

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise UsageError(
                f"{quoted(self.engine)} is not an engine.", f"use {', '.join(ENGINES)}"
            )
        if self.master and self.engine not in ("auto", "spark"):
            raise UsageError("--master is for Spark.", "give --engine spark, or leave it out")
        if self.memory_limit is not None:
            self.limit()

    def limit(self) -> int:
        if self.memory_limit is None:
            return int(0.8 * available_memory())
        text = str(self.memory_limit).lower()
        match = re.fullmatch(r"\s*(\d+\.?\d*)\s*([kmgt]?)(i?)b?\s*", text)
        size = match and int(float(match[1]) * (1024 if match[3] else 1000) ** _UNITS[match[2]])
        if not size or size < SMALLEST_LIMIT:
            raise UsageError(
                f"{quoted(self.memory_limit)} is not a usable memory limit.",
                "give a size of at least 64MB, such as 2GB or 512MiB",
            )
        return size


class Options(TypedDict, total=False):
    """The keyword options that every public function takes."""

    name: str | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Given:
    """The shared keyword options of one call, checked before any work is done."""

    reading: ReadOptions
    engine: EngineOptions
    features: Any
    splits: Any
    offline: bool

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> "Given":
        rest = {key: value for key, value in options.items() if value is not None}
        engine = {key: rest.pop(key) for key in EngineOptions.__annotations__ if key in rest}
        return cls(
            features=rest.pop("features", None),
            splits=rest.pop("splits", None),
            offline=bool(rest.pop("offline", False)),
            engine=EngineOptions(**engine),
            reading=ReadOptions.parse(rest),
        )
