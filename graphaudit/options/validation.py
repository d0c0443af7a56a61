"""Checking keys and values against declared types, in words that a user can act on."""

from collections.abc import Collection, Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from graphaudit.errors import UsageError, quoted, suggestion

_WORDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    tuple: "text, or a list of texts",
    dict: "a table of keys and values",
}


def unwrapped(value: Any) -> Any:
    """Python's own value for a NumPy scalar, or for an array or tensor without dimensions."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def converted(key: str, value: Any, kind: Any) -> Any:
    """The value, if it is of the declared type and within that type's limits."""
    try:
        return msgspec.convert(unwrapped(value), kind)
    except msgspec.ValidationError:
        raise UsageError(f"{key} cannot be {quoted(value)}.", f"give {_wanted(kind)}") from None


def check_keys(table: Mapping[Any, Any], known: Collection[str], complaint: str) -> None:
    """Refuse the first unknown key, with a sentence that `complaint` completes."""
    for key in table:
        if key not in known:
            hint = suggestion(str(key), known, f"use {', '.join(known)}")
            raise UsageError(f"{quoted(key)} {complaint}.", hint)


def plain_type(kind: Any) -> Any:
    """A type without its limits, items and alternatives: `int` for `Annotated[int, ...] | None`."""
    kind = _first_alternative(kind)
    if get_origin(kind) is Annotated:
        return plain_type(get_args(kind)[0])
    if words := choices(kind):
        return type(words[0])
    return get_origin(kind) or kind


def choices(kind: Any) -> tuple[Any, ...]:
    """The values of a `Literal`, and none for any other type."""
    kind = _first_alternative(kind)
    return get_args(kind) if get_origin(kind) is Literal else ()


def _first_alternative(kind: Any) -> Any:
    if get_origin(kind) in (Union, UnionType):
        return next(one for one in get_args(kind) if one is not NoneType)
    return kind


def _wanted(kind: Any) -> str:
    if words := choices(kind):
        return f"one of {', '.join(map(str, words))}"
    noun = _WORDS[plain_type(kind)]
    for limits in get_args(_first_alternative(kind)):
        if isinstance(limits, msgspec.Meta):
            if limits.le is None:
                return f"{noun} of at least {limits.ge}"
            return f"{noun} from {limits.ge} to {limits.le}"
    return noun
