"""The shared options after validation, as the frozen records that the later stages take."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from graphaudit.budget import SMALLEST_LIMIT
from graphaudit.errors import UsageError, quoted
from graphaudit.options.declared import OPTION_SPECS, OPTION_TYPES, EngineName
from graphaudit.options.validation import base_type, check_keys, to_python_scalar, validate_value

NO_COLUMN = "none"  # as the value of a time option, it turns inference off
_UNKNOWN_KEY = "is not an option"
_PREFIX_EXPONENTS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a source. A field left at its default is inferred from the data.

    Each field is declared in `Options`, and is also a key of cards.
    """

    name: str | None = None
    split: int | None = None
    source_col: str | None = None
    target_col: str | None = None
    weight_col: str | None = None
    id_col: str | None = None
    label_col: str | None = None
    feature_cols: tuple[str, ...] = ()
    ignore_cols: tuple[str, ...] = ()
    category_cols: tuple[str, ...] = ()
    text_cols: tuple[str, ...] = ()
    header: str | None = None
    missing: tuple[str, ...] = ()
    label_type: str | None = None
    label_case: str | None = None
    bins: int | None = None
    first_id: int | None = None
    id_case: str | None = None
    skip_id: tuple[str, ...] = ()
    exact_ids: bool = False
    literal_quotes: bool = False
    directed: bool | None = None
    relation: str | None = None
    via: str | None = None
    type_col: str | None = None
    node_type: str | None = None
    projection: str | None = None
    time_col: tuple[str, ...] = ()
    node_time_col: str | None = None
    since: str | None = None
    until: str | None = None
    # Options given as "" or as their default. They reset a card's value to the default.
    cleared: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "ReadOptions":
        """Validate options as users give them, such as a column's position or a single value."""
        check_keys(given, OPTION_NAMES, _UNKNOWN_KEY)
        values = {
            key: _parse_value(key, value) for key, value in given.items() if value is not None
        }
        cleared = frozenset(key for key, value in values.items() if _is_default(key, value))
        return cls(**{key: values[key] for key in values.keys() - cleared}, cleared=cleared)

    def given(self) -> dict[str, Any]:
        """Return the options that differ from their defaults."""
        values = {key: getattr(self, key) for key in OPTION_NAMES}
        return {key: value for key, value in values.items() if not _is_default(key, value)}

    def over(self, card: "ReadOptions") -> "ReadOptions":
        """Return a card's options, overridden by those that were given here."""
        return replace(card, **{key: getattr(self, key) for key in {*self.given(), *self.cleared}})

    def without(self, keys: Collection[str]) -> "ReadOptions":
        """Return these options as if `keys` had not been given."""
        defaults: dict[str, Any] = {key: _DEFAULTS[key] for key in keys if key in _DEFAULTS}
        return replace(self, **defaults, cleared=self.cleared.difference(keys))

    @property
    def edge_time_columns(self) -> tuple[str, ...]:
        """The names that `time_col` may give to columns, with or without a relation before them."""
        after_relation = (value.partition("=")[2].strip() for value in self.time_col)
        return tuple(
            name for name in (*self.time_col, *after_relation) if name not in ("", NO_COLUMN)
        )

    @property
    def node_time_column(self) -> str | None:
        """The column that `node_time_col` names, unless it says "none"."""
        return None if self.node_time_col == NO_COLUMN else self.node_time_col

    def has_header(self, role: str) -> bool | None:
        """Return whether the "edges" or "labels" file has a header, or None to infer it."""
        return None if self.header is None else self.header in ("both", role)


_DEFAULTS = {
    option.name: option.default for option in fields(ReadOptions) if option.name != "cleared"
}
OPTION_NAMES = tuple(_DEFAULTS)


def _is_default(key: str, value: Any) -> bool:
    return value in (_DEFAULTS[key], "")


def _parse_value(key: str, value: Any) -> Any:
    """Validate one option's value, and convert it to the type of its `ReadOptions` field."""
    if key in ("since", "until"):
        return str(value)  # a date, a number or NumPy's datetime64
    value = to_python_scalar(value)
    if key == "time_col" and isinstance(value, Mapping):
        value = [f"{relation}={column}" for relation, column in value.items()]
    elif key == "time_col" and isinstance(value, str) and not value:
        value = ()
    if OPTION_SPECS[key].repeatable:
        is_collection = isinstance(value, Collection) and not isinstance(value, str | bytes)
        return (
            tuple(str(to_python_scalar(element)) for element in value)
            if is_collection
            else (str(value),)
        )
    if base_type(OPTION_TYPES[key]) is str and isinstance(value, str | int):
        value = str(value)
    return validate_value(key, value, OPTION_TYPES[key])


@dataclass(frozen=True, kw_only=True)
class EngineOptions:
    """Which engine computes, and within how much memory. It is validated on creation."""

    engine: str = "auto"
    memory_limit: str | int | None = None
    master: str | None = None

    def __post_init__(self) -> None:
        validate_value("engine", self.engine, EngineName)
        validate_value("master", self.master, OPTION_TYPES["master"])
        if self.master and self.engine not in ("auto", "spark"):
            raise UsageError("--master is for Spark.", "give --engine spark, or leave it out")
        self.limit()

    def limit(self) -> float | None:
        """Return the memory limit in bytes, or None for the default share of free memory.

        `--engine memory` lifts the default, so the limit is then infinite.
        """
        if self.memory_limit is None:
            return math.inf if self.engine == "memory" else None
        size = _parse_size(str(self.memory_limit))
        if size is None or size < SMALLEST_LIMIT:
            raise UsageError(
                f"{quoted(self.memory_limit)} is not a usable memory limit.",
                "give a size of at least 64MB, such as 2GB or 512MiB",
            )
        return size


def _parse_size(size: str) -> int | None:
    """Return the bytes in a size such as "2GB" or "512MiB", or None if it is not a size."""
    match = re.fullmatch(r"\s*(\d+\.?\d*)\s*([kmgt]?)(i?)b?\s*", size.lower())
    if match is None:
        return None
    number, prefix, binary = match.groups()
    base = 1024 if binary else 1000
    return int(float(number) * base ** _PREFIX_EXPONENTS[prefix])


@dataclass(frozen=True, kw_only=True, eq=False)
class ParsedOptions:
    """All the shared options of one call, validated before any work is done."""

    read_options: ReadOptions
    engine: EngineOptions
    features: Any  # a path, or any array or table in memory
    splits: Any  # likewise
    offline: bool

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> "ParsedOptions":
        """Validate the keyword options of an API function, and group them by stage."""
        remaining = {key: value for key, value in options.items() if value is not None}
        check_keys(remaining, OPTION_TYPES, _UNKNOWN_KEY)
        engine = {
            key: to_python_scalar(remaining.pop(key))
            for key in EngineOptions.__annotations__
            if key in remaining
        }
        return cls(
            features=remaining.pop("features", None),
            splits=remaining.pop("splits", None),
            offline=validate_value("offline", remaining.pop("offline", False), bool),
            engine=EngineOptions(**engine),
            read_options=ReadOptions.parse(remaining),
        )
