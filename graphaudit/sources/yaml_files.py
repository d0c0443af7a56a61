"""Reading YAML as plain text, lists and mappings."""

from typing import Any

import yaml

from graphaudit import limits
from graphaudit.errors import quoted
from graphaudit.readers.files import File, reading
from graphaudit.readers.formats.lines import settings_text

# Every scalar stays text, so that a column called "no" or a label "010" arrives as written.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MOST_KEYS = 1000


def load_yaml(file: File) -> Any:
    with reading(file.name, "a YAML card"):
        text = settings_text(file)
        try:
            _check_shape(text)
            return yaml.load(text, _LOADER)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise ValueError(f"line {line}: {error.problem}") from error


def _check_shape(text: str) -> None:
    """Refuse what could expand without limit, and keys that would hide one another."""
    # For each open collection: a mapping's keys and values so far, in turn, or None for a list.
    nesting: list[list[Any] | None] = []
    for event in yaml.parse(text, _LOADER):
        line = f"line {event.start_mark.line + 1 if event.start_mark else 1}"
        if isinstance(event, yaml.AliasEvent):
            raise ValueError(f"{line} uses an alias; write the value out")
        items = nesting[-1] if nesting else None
        if isinstance(event, yaml.NodeEvent) and items is not None:
            value = getattr(event, "value", None)
            is_key, keys = len(items) % 2 == 0, items[::2]
            if is_key and value in keys:
                raise ValueError(f"{line} repeats the key {quoted(value)}")
            if is_key and len(keys) == _MOST_KEYS:
                raise ValueError(f"{line} is past {_MOST_KEYS} keys")
            items.append(value)
        if isinstance(event, yaml.CollectionStartEvent):
            nesting.append([] if isinstance(event, yaml.MappingStartEvent) else None)
        elif isinstance(event, yaml.CollectionEndEvent):
            nesting.pop()
        if len(nesting) > limits.YAML_DEPTH:
            raise ValueError(f"{line} is past {limits.YAML_DEPTH} levels")


def parse_trusted(text: str) -> Any:
    return yaml.load(text, _LOADER)
