"""Validate keys and values against type annotations, with errors that a user can act on."""

from collections.abc import Collection, Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from graphaudit.errors import UsageError, quoted, suggestion

_TYPE_DESCRIPTIONS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    tuple: "text, or a list of texts",
    dict: "a table of keys and values",
}


def to_python_scalar(value: Any) -> Any:
    """Return a NumPy scalar or a 0-d array or tensor as a Python value, and others unchanged."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def validate_value(key: str, value: Any, annotation: Any) -> Any:
    """Return the value as the annotated type, or raise a UsageError that names `key`."""
    try:
        return msgspec.convert(to_python_scalar(value), annotation)
    except msgspec.ValidationError:
        raise UsageError(
            f"{key} cannot be {quoted(value)}.", f"give {_describe_type(annotation)}"
        ) from None


def check_keys(table: Mapping[Any, Any], known: Collection[str], complaint: str) -> None:
    """Raise a UsageError for the first unknown key. `complaint` ends the error's sentence."""
    for key in table:
        if key not in known:
            hint = suggestion(str(key), known, f"use {', '.join(known)}")
            raise UsageError(f"{quoted(key)} {complaint}.", hint)


def base_type(annotation: Any) -> Any:
    """Return the base type of an annotation, such as `int` for `Annotated[int, ...] | None`."""
    annotation = _first_alternative(annotation)
    if get_origin(annotation) is Annotated:
        return base_type(get_args(annotation)[0])
    if allowed := choices(annotation):
        return type(allowed[0])
    return get_origin(annotation) or annotation


def choices(annotation: Any) -> tuple[Any, ...]:
    """Return the values of a `Literal` annotation, or an empty tuple for any other."""
    annotation = _first_alternative(annotation)
    return get_args(annotation) if get_origin(annotation) is Literal else ()


def _first_alternative(annotation: Any) -> Any:
    """Return the first member of a union other than None, or else the annotation itself."""
    if get_origin(annotation) in (Union, UnionType):
        return next(member for member in get_args(annotation) if member is not NoneType)
    return annotation


def _describe_type(annotation: Any) -> str:
    """Describe the values that an annotation allows, as in "a number from 0 to 1"."""
    if allowed := choices(annotation):
        return f"one of {', '.join(map(str, allowed))}"
    noun = _TYPE_DESCRIPTIONS[base_type(annotation)]
    for limits in get_args(_first_alternative(annotation)):
        if isinstance(limits, msgspec.Meta):
            if limits.le is None:
                return f"{noun} of at least {limits.ge}"
            return f"{noun} from {limits.ge} to {limits.le}"
    return noun
