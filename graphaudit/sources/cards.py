"""Reading and writing YAML cards. An entry of datasets.yaml has the form of a user's own card."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Any, Literal
from urllib.parse import unquote, urlsplit

import yaml

from graphaudit import limits
from graphaudit.database_urls import is_postgres_url, without_password
from graphaudit.errors import GraphAuditError, InputError, UsageError, quoted
from graphaudit.model import booleans
from graphaudit.model.card import NODE_TABLE, RELATION, Layout
from graphaudit.model.graph import Origin
from graphaudit.options import OPTION_NAMES, ReadOptions
from graphaudit.options.declared import OPTION_SPECS, OPTION_TYPES
from graphaudit.options.validation import base_type, check_keys, validate_value
from graphaudit.readers.files import URI, File, reading
from graphaudit.readers.formats.lines import read_settings_text

_MAIN_ROLES = ("edges", "labels", "features", "splits")  # these may stand outside `files`
_PLANETOID_ROLES = ("graph", "ally", "ty", "test_index", "y", "allx", "tx")
ROLES = (*_MAIN_ROLES, *_PLANETOID_ROLES)
LISTED_SPLIT = "splits/"  # begins the role of each file where a card lists several
FEATURE_ROLES = ("features", "allx", "tx")  # fetched only when something reads them

Preparation = Literal["labelled-largest-component", "no-isolated-nodes"]
_Texts = tuple[str, ...]

# The keys of each part of a card, with their types.
_FILE_KEYS = {
    "path": str,
    "url": str,
    "fallbacks": _Texts,
    "name": str,
    "aliases": _Texts,
    "member": str,
    "size": int,
    "about": int,
    "sha256": str,
    "git_blob": str,
}
_COUNT_KEYS = {"nodes": int, "edges": int, "classes": int}
_OPTION_KEYS = {
    key: _Texts if OPTION_SPECS[key].repeatable else OPTION_TYPES[key] for key in OPTION_NAMES
}
_OPTION_KEYS |= {"since": str, "until": str}
_RELATION_KEYS = {
    "edges": Any,
    **dict.fromkeys(("from", "to", "source_col", "target_col", "weight_col", "time_col"), str),
    **dict.fromkeys(("source_key", "target_key"), str),
}
_NODE_TABLE_KEYS = {"table": Any, "id_col": str}
_OWN_KEYS = {
    **dict.fromkeys(_MAIN_ROLES, Any),
    "files": Any,
    "relations": Any,
    "node_tables": Any,
    "reader": Layout,
    "prepare": Preparation,
    "counts": Any,
    "published": Any,
    "published_fill": int,
    "first_test_step": int,
    "description": str,
    "licence": str,
    "citation": str,
    "url": str,
    "creator": _Texts,
    "date_published": str,
    "show_ids": bool,
    "cite": _Texts,
    "tested_on": str,
    "manual": str,
    "store": str,
}


@dataclass(frozen=True, kw_only=True)
class FileSpec:
    """Where one of a card's files comes from, and the size and hash that it must have."""

    filename: str
    path: str | None = None  # a local file; otherwise it lives in the cache
    urls: tuple[str, ...] = ()  # the first, then fallbacks with the same bytes
    aliases: tuple[str, ...] = ()  # other names under which `fetch --from` finds it
    member: str | None = None  # a file or folder inside a zip archive
    size: int | None = None
    about: int | None = None  # the rough size, where the exact one is not known
    sha256: str | None = None
    git_blob: str | None = None

    @property
    def hashed(self) -> bool:
        return bool(self.sha256 or self.git_blob)


@dataclass(frozen=True, kw_only=True)
class CardFile:
    """A parsed YAML card: a dataset's files, reading options and metadata."""

    name: str
    files: Mapping[str, FileSpec]
    options: ReadOptions
    address: str  # how a user names it on the command line
    store: str  # its folder in the cache
    relations: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # their other keys
    node_tables: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # the same
    benchmark: bool = False
    reader: Layout = "auto"
    prepare: Preparation | None = None
    counts: Mapping[str, int] = field(default_factory=dict)
    published: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    published_fill: int | None = None
    first_test_step: int | None = None  # see `infer.splits.split_by_time_step`
    description: str = ""
    licence: str = "unknown"
    citation: str = ""
    url: str = ""  # the dataset's web page
    creator: tuple[str, ...] = ()
    date_published: str = ""
    show_ids: bool = False
    cite: tuple[str, ...] = ()
    tested_on: str = ""
    manual: str | None = None  # what to get by hand, where a download may not work

    @property
    def directed(self) -> bool | None:
        return self.options.directed

    @property
    def needed(self) -> list[FileSpec]:
        """The distinct files that edges and labels need from the cache."""
        specs = (
            spec
            for role, spec in self.files.items()
            if not (spec.path or role in FEATURE_ROLES or role.startswith(LISTED_SPLIT))
        )
        return list({spec.filename: spec for spec in specs}.values())

    @property
    def listed_splits(self) -> dict[str, FileSpec]:
        """The split files that the card lists. Only a command that uses splits fetches them."""
        return {role: spec for role, spec in self.files.items() if role.startswith(LISTED_SPLIT)}


def read_card(file: File) -> CardFile:
    """Read a user's card, which has one entry, with or without its name above it."""
    entry = _without_passwords(load_yaml(file))
    folder = file.path.parent if file.path else Path()
    name = folder.resolve().name if file.stem == "card" else PurePosixPath(file.name).stem
    if isinstance(entry, dict) and len(entry) == 1 and not set(entry) & {*_OWN_KEYS, *ROLES}:
        name, entry = next(iter(entry.items()))
    try:
        return replace(parse_card(name, entry, folder, benchmark=False), address=file.name)
    except GraphAuditError as error:
        raise InputError(f"{file.name}: {error.message}", error.hint) from error


def _without_passwords(entry: Any) -> Any:
    """Remove the password from each database URL in parsed YAML. Free text is left alone."""
    if isinstance(entry, dict):
        return {
            without_password(key): value if key in _METADATA else _without_passwords(value)
            for key, value in entry.items()
        }
    if isinstance(entry, list):
        return list(map(_without_passwords, entry))
    return without_password(entry)


def parse_card(name: str, entry: Any, folder: Path, *, benchmark: bool) -> CardFile:
    """Build a card from its YAML entry, whose paths are relative to `folder`."""
    fields = _section(entry, "a card", _OWN_KEYS | _OPTION_KEYS)
    entries = _section(fields.pop("files", {}), "files", dict.fromkeys(ROLES, Any))
    entries |= {role: fields.pop(role) for role in _MAIN_ROLES if role in fields}
    if isinstance(entries.get("splits"), list):
        entries |= {
            f"{LISTED_SPLIT}{index}": file for index, file in enumerate(entries.pop("splits"))
        }
    relations = {}
    for relation_name, relation_entry in _mapping(fields.pop("relations", {}), "relations").items():
        relation = {"edges": relation_entry} if isinstance(relation_entry, str) else relation_entry
        keys = _section(relation, f"the relation {relation_name}", _RELATION_KEYS)
        if "edges" not in keys:
            raise InputError(
                f"The relation {relation_name} names no file.", "add edges: FILE to it"
            )
        entries[RELATION + relation_name], relations[relation_name] = keys.pop("edges"), keys
    node_tables = {}
    for node_type, table in _mapping(fields.pop("node_tables", {}), "node_tables").items():
        table_entry = {"table": table} if isinstance(table, str) else table
        keys = _section(table_entry, f"the node table {node_type}", _NODE_TABLE_KEYS)
        if "table" not in keys:
            raise InputError(f"The node table {node_type} names no file.", "add table: FILE to it")
        entries[NODE_TABLE + node_type], node_tables[node_type] = keys.pop("table"), keys
    if relations and "edges" in entries:
        raise InputError("The card has both edges and relations.", "make the edges a relation")
    files = {role: _parse_file(role, value, folder) for role, value in entries.items()}
    if "edges" not in files and not relations and fields.get("reader") != "planetoid":
        raise InputError("The card names no edge file.", "add a line such as edges: edges.csv")
    if "first_test_step" in fields and "features" not in files:
        raise InputError("first_test_step needs a feature file.", "add features: FILE to the card")
    _check_date(fields.get("date_published"))
    name = fields.pop("name", name)
    options = ReadOptions.parse({key: fields.pop(key, None) for key in OPTION_NAMES})
    store = fields.pop("store", name)
    counts = _section(fields.pop("counts", {}), "counts", _COUNT_KEYS)
    papers = _mapping(fields.pop("published", {}), "published")
    return CardFile(
        name=name,
        address=name,
        files=files,
        options=options,
        relations=relations,
        node_tables=node_tables,
        store=store if benchmark else _cache_folder_name(files, folder.resolve() / name),
        benchmark=benchmark,
        counts=counts,
        published={paper: _published_metrics(row, paper) for paper, row in papers.items()},
        **fields,
    )


def _check_date(text: str | None) -> None:
    try:
        if text is not None and date.fromisoformat(text).isoformat() != text:
            raise ValueError(text)
    except ValueError:
        raise InputError(
            f"date_published is {quoted(text)}, which is not a date.", "write it as 2025-01-31"
        ) from None


def _parse_file(role: str, entry: Any, folder: Path) -> FileSpec:
    """Parse the entry of one file: a path, a URL, or a mapping of `_FILE_KEYS`."""
    if isinstance(entry, str):
        entry = {"url" if entry.startswith(("http://", "https://")) else "path": entry}
    fields = _section(entry, f"the {role} file", _FILE_KEYS)
    path, url = fields.pop("path", None), fields.pop("url", None)
    if url and is_postgres_url(url):  # a database is read in place, and not downloaded
        path, url = path or url, None
    fallbacks = fields.pop("fallbacks", ())
    name = fields.pop("name", None) or path or unquote(urlsplit(url or "").path)
    filename = PurePosixPath(name.replace("\\", "/")).name
    if filename in ("", "..") and not path:
        raise InputError(f"The {role} file has no name.", "give it a path, or a url and a name")
    if path and not URI.match(path):
        path = str(folder / Path(path).expanduser())
    return FileSpec(filename=filename, path=path, urls=(url, *fallbacks) if url else (), **fields)


def _published_metrics(row: Any, paper: str) -> dict[str, float]:
    """Return the metrics that a paper reports for the dataset, as numbers."""
    return _section(row, paper, dict.fromkeys(_mapping(row, paper), float))


def _mapping(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{what} is not a set of keys and values.", "write lines of key: value")
    return value


def _section(entry: Any, what: str, types: Mapping[str, Any]) -> dict[str, Any]:
    """Return one part of a card, with each value in its key's type and blank ones left out."""
    check_keys(_mapping(entry, what), types, f"is not a key of {what}")
    values = {key: _from_text(value, base_type(types[key])) for key, value in entry.items()}
    return {
        key: validate_value(key, value, types[key])
        for key, value in values.items()
        if value is not None
    }


def _from_text(value: Any, value_type: Any) -> Any:
    """Convert a YAML scalar from text. An invalid one stays text, for validation to refuse."""
    if value_type is Any or not isinstance(value, str):
        return value
    if value_type is tuple:
        return (value,)
    if value == "":
        return None
    if value_type is bool:
        return booleans.WORDS.get(value.lower(), value)
    try:
        return value_type(value)
    except ValueError:
        return value


def _cache_folder_name(files: Mapping[str, FileSpec], card_path: Path) -> str:
    """Return a cache folder for a user's card alone, so that it cannot touch another's files."""
    import hashlib

    remote = {spec.urls[0]: spec.filename for spec in files.values() if spec.urls}
    if len(set(remote.values())) < len(remote):
        raise InputError("Two of the card's urls end in the same name.", "give each file a name")
    by_hand = any(not spec.urls and not spec.path for spec in files.values())
    identity = [*sorted(remote), str(card_path)] if by_hand else sorted(remote)
    return "card-" + hashlib.sha256(" ".join(identity).encode(errors="replace")).hexdigest()[:16]


# Every scalar stays text, so that a column called "no" or a label "010" arrives as written.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MOST_KEYS = 1000


def load_yaml(file: File) -> Any:
    """Parse an untrusted YAML file, keeping every scalar as text."""
    with reading(file.name, "a YAML card"):
        text = read_settings_text(file)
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
    """Parse the package's own YAML, without the checks of `load_yaml`."""
    return yaml.load(text, _LOADER)


_METADATA = ("description", "licence", "citation", "cite")


def card_text(origin: Origin, folder: Path) -> str:
    """Return the YAML for a Card's origin, with paths relative to its `folder`."""
    if origin.no_card:
        raise UsageError(
            f"No card is written for {origin.name}, since {origin.no_card}.",
            "give your own files or folder as the source",
        )
    files = {role: _relative(name, folder) for role in ROLES if (name := origin.files.get(role))}
    relations = {
        name: _stated({**keys, "edges": _relative(keys["edges"], folder)})
        for name, keys in origin.relations.items()
    }
    entry = {"name": origin.name, "files": files, **origin.options, "relations": relations}
    entry["node_tables"] = {
        node_type: _stated({**keys, "table": _relative(keys["table"], folder)})
        for node_type, keys in origin.node_tables.items()
    }
    entry |= {key: getattr(origin, key) for key in _METADATA}
    return yaml.safe_dump(_stated(entry), sort_keys=False, allow_unicode=True)


def _stated(keys: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys that have a value."""
    return {key: value for key, value in keys.items() if value not in (None, "", (), [], {})}


def _relative(name: str, folder: Path) -> str:
    if URI.match(name):
        return name
    path = Path(name).expanduser()
    return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
