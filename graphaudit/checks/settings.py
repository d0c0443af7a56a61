"""Settings of `check`, from graphaudit.toml or [tool.graphaudit] in pyproject.toml."""

import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from graphaudit.checks.requirements import Requirement
from graphaudit.errors import InputError, quoted, suggestion
from graphaudit.readers.files import reading
from graphaudit.readers.formats.lines import settings_text


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    twin_share: float = 0.1  # of the labelled nodes
    tiny_class: int = 5  # a class needs this many nodes
    largest_component: float = 0.9  # of all nodes
    split_shift: float = 0.1  # total variation between the classes of train and test


@dataclass(frozen=True, kw_only=True)
class Waiver:
    rule: str
    reason: str
    graph: str | None = None  # None: every graph


@dataclass(frozen=True, kw_only=True)
class Settings:
    strict: bool = False
    require: tuple[Requirement, ...] = ()
    baseline: Path | None = None
    tolerance: float = 0.01
    thresholds: Thresholds = field(default_factory=Thresholds)
    waive: tuple[Waiver, ...] = ()


def load_settings(path: Path | None, rules: Collection[str]) -> Settings:
    """From that file, or else from the nearest one at or above the working folder."""
    if path is not None:
        if (table := _table(path)) is None:
            raise InputError(f"{path} has no [tool.graphaudit] table.", "add it, or drop --config")
        return _parse(path, table, rules)
    for folder in (Path.cwd(), *Path.cwd().parents):
        for file in (folder / "graphaudit.toml", folder / "pyproject.toml"):
            if file.is_file() and (table := _table(file)) is not None:
                return _parse(file, table, rules)
        if (folder / ".git").exists():
            break
    return Settings()


def _table(path: Path) -> Any:
    with reading(str(path), "TOML"):
        content = tomllib.loads(settings_text(path))
        nested = path.name == "pyproject.toml" or set(content) == {"tool"}
        return content.get("tool", {}).get("graphaudit") if nested else content


def _checked(path: Path, table: Any, kinds: dict[str, type]) -> dict[str, Any]:
    """A table's values under their Python names; - and _ are the same in a key."""
    if not isinstance(table, dict):
        raise InputError(f"{path} has {quoted(table)} where a table belongs.", "see docs/check.md")
    found = {key.replace("-", "_"): value for key, value in table.items()}
    for key, value in found.items():
        if key not in kinds:
            hint = suggestion(key, kinds, f"use {', '.join(kinds)}")
            raise InputError(f"{path} has the unknown key {quoted(key)}.", hint)
        number = type(value) in (int, float)
        if (type(value) is not kinds[key] and not (number and kinds[key] is float)) or (
            number and not value >= 0
        ):
            wanted = {bool: "true or false", str: "text", list: "a list", dict: "a table"}
            hint = f"give {wanted.get(kinds[key], 'a number of at least 0')}"
            raise InputError(f"In {path}, {key} cannot be {quoted(value)}.", hint)
    return found


def _parse(path: Path, table: Any, rules: Collection[str]) -> Settings:
    kinds = {
        "strict": bool,
        "require": list,
        "baseline": str,
        "tolerance": float,
        "thresholds": dict,
        "waive": list,
    }
    found = _checked(path, table, kinds)
    limits = {one.name: type(one.default) for one in fields(Thresholds)}
    found["thresholds"] = Thresholds(**_checked(path, found.get("thresholds", {}), limits))
    for key, kind in limits.items():
        if kind is float and (value := getattr(found["thresholds"], key)) > 1:
            raise InputError(f"In {path}, {key} cannot be {value}.", "give a share from 0 to 1")
    found["require"] = tuple(Requirement.parse(str(text)) for text in found.get("require", ()))
    found["baseline"] = path.parent / found["baseline"] if "baseline" in found else None
    found["waive"] = tuple(_waiver(path, entry, rules) for entry in found.get("waive", ()))
    return Settings(**found)


def _waiver(path: Path, entry: Any, rules: Collection[str]) -> Waiver:
    found = _checked(path, entry, {"rule": str, "reason": str, "graph": str})
    if (rule := found.get("rule", "")) not in rules:
        hint = suggestion(rule, rules, f"use {', '.join(rules)}")
        raise InputError(f"{path} waives {quoted(rule)}, which is not a rule.", hint)
    if not found.get("reason", "").strip():
        raise InputError(f"{path} waives {rule} without a reason.", 'add reason = "..."')
    return Waiver(**found)
