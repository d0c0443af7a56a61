"""The shared options once they are checked, in the form that the later stages read."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from graphaudit.budget import SMALLEST_LIMIT
from graphaudit.errors import UsageError, quoted
from graphaudit.options.declared import ABOUT, KINDS, EngineName
from graphaudit.options.validation import check_keys, converted, plain_type, unwrapped

_UNKNOWN = "is not an option"
_POWERS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How a source is read. What is left at its default is worked out from the data, or asked for.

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
    category_cols: tuple[str, ...] = ()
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
    time_col: str | None = None
    node_time_col: str | None = None
    since: str | None = None
    until: str | None = None
    # Options given as "" or as their default. They hold the default, and overrule a card with it.
    cleared: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "ReadOptions":
        """Check options as people type them: a column by position, one missing value or many."""
        check_keys(given, OPTION_NAMES, _UNKNOWN)
        values = {key: _parsed(key, value) for key, value in given.items() if value is not None}
        cleared = frozenset(key for key, value in values.items() if _is_default(key, value))
        return cls(**{key: values[key] for key in values.keys() - cleared}, cleared=cleared)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = {key: getattr(self, key) for key in OPTION_NAMES}
        return {key: value for key, value in values.items() if not _is_default(key, value)}

    def over(self, card: "ReadOptions") -> "ReadOptions":
        """A card's options, with these in place wherever one was given."""
        return replace(card, **{key: getattr(self, key) for key in {*self.given(), *self.cleared}})

    def has_header(self, role: str) -> bool | None:
        """Whether the "edges" or "labels" file has a header; None if the user did not say."""
        return None if self.header is None else self.header in ("both", role)


_DEFAULTS = {one.name: one.default for one in fields(ReadOptions) if one.name != "cleared"}
OPTION_NAMES = tuple(_DEFAULTS)


def _is_default(key: str, value: Any) -> bool:
    return value in (_DEFAULTS[key], "")


def _parsed(key: str, value: Any) -> Any:
    if key in ("since", "until"):
        return str(value)  # a date, a number or NumPy's datetime64
    value = unwrapped(value)
    if ABOUT[key].repeatable:
        is_many = isinstance(value, Collection) and not isinstance(value, str | bytes)
        return tuple(str(unwrapped(one)) for one in value) if is_many else (str(value),)
    if plain_type(KINDS[key]) is str and isinstance(value, str | int):
        value = str(value)
    return converted(key, value, KINDS[key])


@dataclass(frozen=True, kw_only=True)
class EngineOptions:
    engine: str = "auto"
    memory_limit: str | int | None = None
    master: str | None = None

    def __post_init__(self) -> None:
        converted("engine", self.engine, EngineName)
        converted("master", self.master, KINDS["master"])
        if self.master and self.engine not in ("auto", "spark"):
            raise UsageError("--master is for Spark.", "give --engine spark, or leave it out")
        self.limit()

    def limit(self) -> float | None:
        """In bytes. None leaves it to the free memory, which `--engine memory` may overrule."""
        if self.memory_limit is None:
            return math.inf if self.engine == "memory" else None
        size = _bytes_in(str(self.memory_limit))
        if size is None or size < SMALLEST_LIMIT:
            raise UsageError(
                f"{quoted(self.memory_limit)} is not a usable memory limit.",
                "give a size of at least 64MB, such as 2GB or 512MiB",
            )
        return size


def _bytes_in(size: str) -> int | None:
    match = re.fullmatch(r"\s*(\d+\.?\d*)\s*([kmgt]?)(i?)b?\s*", size.lower())
    if match is None:
        return None
    number, prefix, binary = match.groups()
    base = 1024 if binary else 1000
    return int(float(number) * base ** _POWERS[prefix])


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
        check_keys(rest, KINDS, _UNKNOWN)
        engine = {
            key: unwrapped(rest.pop(key)) for key in EngineOptions.__annotations__ if key in rest
        }
        return cls(
            features=rest.pop("features", None),
            splits=rest.pop("splits", None),
            offline=converted("offline", rest.pop("offline", False), bool),
            engine=EngineOptions(**engine),
            reading=ReadOptions.parse(rest),
        )
