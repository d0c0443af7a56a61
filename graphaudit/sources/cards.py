"""Dataset cards. An entry of datasets.yaml and a user's own card have the same form."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from graphaudit.clean.subgraphs import PREPARATIONS
from graphaudit.errors import GraphAuditError, InputError, quoted, suggestion
from graphaudit.options import OPTION_NAMES, ReadOptions
from graphaudit.readers.files import URI, File
from graphaudit.schema.datasets import READERS
from graphaudit.schema.folders import PLANETOID_PARTS

ROLES = ("edges", "labels", "features", "splits", *PLANETOID_PARTS)
FEATURE_ROLES = ("features", "allx", "tx")  # fetched only when something reads them
_FILE_KEYS = (
    "path",
    "url",
    "fallbacks",
    "name",
    "aliases",
    "member",
    "size",
    "about",
    "sha256",
    "git_blob",
)
_KEYS = (
    *("files", "reader", "directed", "prepare", "counts", "published", "published_fill"),
    *("description", "licence", "cite", "tested_on", "manual", "store"),
)


@dataclass(frozen=True, kw_only=True)
class FileSpec:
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
class Card:
    name: str
    files: Mapping[str, FileSpec]
    options: ReadOptions
    address: str  # how a user names it on the command line
    store: str  # its folder in the cache
    benchmark: bool = False
    reader: str = "auto"
    directed: bool | None = None
    prepare: str | None = None
    counts: Mapping[str, int] = field(default_factory=dict)
    published: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    published_fill: int | None = None
    description: str = ""
    licence: str = "unknown"
    cite: tuple[str, ...] = ()
    tested_on: str = ""
    manual: str | None = None  # what to get by hand, where a download may not work

    @property
    def needed(self) -> list[FileSpec]:
        """The distinct files that edges and labels need from the cache."""
        specs = (s for role, s in self.files.items() if role not in FEATURE_ROLES and not s.path)
        return list({spec.filename: spec for spec in specs}.values())


def read_card(file: File) -> Card:
    """A user's card: one entry, with or without its name above it."""
    from graphaudit.sources.yaml_files import load_yaml

    entry = load_yaml(file)
    folder = file.path.parent if file.path else Path()
    name = folder.resolve().name if file.stem == "card" else PurePosixPath(file.name).stem
    if isinstance(entry, dict) and len(entry) == 1 and not set(entry) & {*_KEYS, *ROLES}:
        name, entry = next(iter(entry.items()))
    try:
        return replace(parse_card(name, entry, folder, benchmark=False), address=file.name)
    except GraphAuditError as error:
        raise InputError(f"{file.name}: {error.message}", error.hint) from error


def _mapping(value: Any, what: str, keys: tuple[str, ...] | None = None) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{what} is not a set of keys and values.", "write lines of key: value")
    for key in value if keys else ():
        if keys and key not in keys:
            hint = suggestion(key, keys, f"use {', '.join(keys)}")
            raise InputError(f"{quoted(key)} is not a key of {what}.", hint)
    return value


def _scalar(entry: Mapping[str, Any], key: str, kind: Any = str) -> Any:
    """One value, read as `kind`: a type, or a tuple of the words that are allowed."""
    value = entry.get(key, "")
    if value == "":
        return None
    truths = {"true": True, "yes": True, "false": False, "no": False}
    try:
        if not isinstance(value, str) or (isinstance(kind, tuple) and value not in kind):
            raise ValueError
        return (
            truths[value.lower()]
            if kind is bool
            else value
            if isinstance(kind, tuple)
            else kind(value)
        )
    except (ValueError, KeyError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
        hint = f"give {wanted.get(kind) or 'one of ' + ', '.join(kind)}"
        raise InputError(f"{key} cannot be {quoted(value)}.", hint) from None


def _texts(entry: Mapping[str, Any], key: str) -> tuple[str, ...]:
    value = entry.get(key, [])
    items = value if isinstance(value, list) else [value]
    return tuple(_scalar({key: item}, key) or "" for item in items)


def _numbers(
    value: Any, what: str, kind: type, keys: tuple[str, ...] | None = None
) -> dict[str, Any]:
    return {key: _scalar(value, key, kind) for key in _mapping(value, what, keys) if value[key]}


def _file(role: str, entry: Any, folder: Path) -> FileSpec:
    if isinstance(entry, str):
        entry = {"url" if entry.startswith(("http://", "https://")) else "path": entry}
    _mapping(entry, f"the {role} file", _FILE_KEYS)
    path, url = _scalar(entry, "path"), _scalar(entry, "url")
    name = _scalar(entry, "name") or path or unquote(urlsplit(url or "").path)
    filename = PurePosixPath(name.replace("\\", "/")).name
    if filename in ("", "..") and not path:
        raise InputError(f"The {role} file has no name.", "give it a path, or a url and a name")
    if path and not URI.match(path):
        path = str(folder / Path(path).expanduser())
    return FileSpec(
        filename=filename,
        path=path,
        urls=(url, *_texts(entry, "fallbacks")) if url else (),
        aliases=_texts(entry, "aliases"),
        member=_scalar(entry, "member"),
        size=_scalar(entry, "size", int),
        about=_scalar(entry, "about", int),
        sha256=_scalar(entry, "sha256"),
        git_blob=_scalar(entry, "git_blob"),
    )


def parse_card(name: str, entry: Any, folder: Path, *, benchmark: bool) -> Card:
    _mapping(entry, "a card", (*_KEYS, *OPTION_NAMES, *ROLES[:4]))
    listed = _mapping(entry.get("files", {}), "files", ROLES)
    listed = {**listed, **{role: entry[role] for role in ROLES[:4] if role in entry}}
    files = {role: _file(role, value, folder) for role, value in listed.items()}
    reader = _scalar(entry, "reader", READERS) or "auto"
    if "edges" not in files and reader != "planetoid":
        raise InputError("The card names no edge file.", "add a line such as edges: edges.csv")
    kinds = {"bins": int, "exact_ids": bool, "literal_quotes": bool}
    options = {
        key: _scalar(entry, key, kinds.get(key, str)) for key in OPTION_NAMES if key != "missing"
    }
    name = options.pop("name") or name
    published = _mapping(entry.get("published", {}), "published")
    return Card(
        name=name,
        address=name,
        files=files,
        options=ReadOptions.parse({**options, "missing": _texts(entry, "missing")}),
        store=(_scalar(entry, "store") or name)
        if benchmark
        else _store_of(files, folder.resolve() / name),
        benchmark=benchmark,
        reader=reader,
        directed=_scalar(entry, "directed", bool),
        prepare=_scalar(entry, "prepare", tuple(PREPARATIONS)),
        counts=_numbers(entry.get("counts", {}), "counts", int, ("nodes", "edges", "classes")),
        published={paper: _numbers(row, paper, float) for paper, row in published.items()},
        published_fill=_scalar(entry, "published_fill", int),
        description=_scalar(entry, "description") or "",
        licence=_scalar(entry, "licence") or "unknown",
        cite=_texts(entry, "cite"),
        tested_on=_scalar(entry, "tested_on") or "",
        manual=_scalar(entry, "manual"),
    )


def _store_of(files: Mapping[str, FileSpec], place: Path) -> str:
    """A user's card gets a folder of its own, so that it cannot touch another's files."""
    import hashlib

    remote = {spec.urls[0]: spec.filename for spec in files.values() if spec.urls}
    if len(set(remote.values())) < len(remote):
        raise InputError("Two of the card's urls end in the same name.", "give each file a name")
    by_hand = any(not spec.urls and not spec.path for spec in files.values())
    identity = [*sorted(remote), str(place)] if by_hand else sorted(remote)
    return "card-" + hashlib.sha256(" ".join(identity).encode(errors="replace")).hexdigest()[:16]
