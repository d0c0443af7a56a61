"""A SOURCE of any kind, ready to be read."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from graphaudit import storage
from graphaudit.clean.assemble import build_graph
from graphaudit.clean.subgraphs import PREPARATIONS
from graphaudit.errors import InputError, UsageError, VerificationError, listed, quoted
from graphaudit.kernels.types import Matrix
from graphaudit.model.dataset import View
from graphaudit.model.graph import Graph
from graphaudit.options import ReadOptions
from graphaudit.readers.files import URI, File, Folder, local, locate, unzipped
from graphaudit.readers.formats import objects
from graphaudit.schema import datasets, folders
from graphaudit.sources import libraries, prepared, registry, store
from graphaudit.sources.cards import FEATURE_ROLES, Card, FileSpec, read_card

BENCHMARK = "benchmark:"  # forces a name to mean the benchmark, and not a file of that name
_NAMELESS = ("edges", "edge", "edgelist", "out1_graph_edges", "raw", "ind", "")


@dataclass(frozen=True, kw_only=True, eq=False)
class Source:
    name: str
    options: ReadOptions  # the user's
    inputs: Mapping[str, Any] = field(default_factory=dict)  # the user's files and objects
    card: Card | None = None
    path: str | None = None
    offline: bool = False
    any_size: bool = False  # downloads over 1 GB are allowed
    afresh: bool = False  # read the files even where there is a prepared copy
    loaded: Graph | None = None

    @property
    def _as_carded(self) -> bool:
        """Whether this is the very graph that the card describes."""
        if self.card is None or not set(self.inputs) <= {"features", "splits"}:
            return False
        return replace(self.all_options, name=None) == self.card.options

    @cached_property
    def all_options(self) -> ReadOptions:
        return self.options.over(self.card.options) if self.card else self.options

    @cached_property
    def raw(self) -> View:
        card, inputs = self.card, dict(self.inputs)
        reader = card.reader if card else "auto"
        if card:
            size = store.size_of(store.lacking(card))
            if size > store.UNASKED_BYTES and not self.any_size:
                raise store.too_large(card, size)
            inputs = {role: self._place(role, spec) for role, spec in card.files.items()} | inputs
        edges = inputs.get("edges")
        if reader == "auto" and isinstance(edges, Folder) and (found := folders.find_layout(edges)):
            del inputs["edges"]
            reader, inputs = found[0], found[1] | inputs
        for place in inputs.values():
            for file in place.files.values() if isinstance(place, Folder) else [place]:
                if isinstance(file, File) and file.path:
                    storage.protect(file.path)
        raw = datasets.read(reader, inputs, self.all_options).view()
        origin = replace(raw.origin, name=self.name, path=self.path)
        if card:
            directed = origin.directed if card.directed is None else card.directed
            origin = replace(origin, directed=directed, benchmark=card.benchmark)
        if card and self._as_carded:
            origin = replace(origin, published=card.published, published_fill=card.published_fill)
        return replace(raw, origin=origin)

    def _place(self, role: str, spec: FileSpec) -> File | Folder:
        card = self.card
        assert card is not None

        def obtained() -> Path:
            return store.obtain(card, spec, offline=self.offline, any_size=self.any_size)

        if spec.path:
            is_checked = spec.hashed or spec.size is not None
            if is_checked and Path(spec.path).is_file():
                store.verify(Path(spec.path), spec, spec.path)
            place = _locate(spec.path, self.offline)
            if spec.hashed and not Path(spec.path).is_file():
                raise UsageError(
                    f"{spec.path} is not one local file, so its hash cannot be checked.",
                    "name one file, or take the hash out of the card",
                )
        elif role in FEATURE_ROLES and not spec.member:
            return File(
                spec.filename, spec.size or store.UNASKED_BYTES, lambda: obtained().open("rb")
            )
        else:
            place = unzipped(local(obtained()))
        if spec.member is None or isinstance(place, File):
            return place
        if isinstance(inside := place.child(spec.member), Folder) and not inside.files:
            raise InputError(
                f"{place.name} has no {quoted(spec.member)}; it has {listed(place.files)}.",
                "check that it is the archive that the card describes",
            )
        return inside

    @cached_property
    def ready(self) -> Graph | None:
        """The graph, if it is there without parsing."""
        if self.loaded is not None or self.afresh or not self._is_preparable:
            return self.loaded
        assert self.card is not None
        if (found := prepared.load(self.card)) is None:
            return None
        graph, has_features = found
        origin = replace(graph.origin, name=self.name)
        return replace(graph, origin=origin, features=self._features if has_features else None)

    @property
    def _is_preparable(self) -> bool:
        card = self.card
        return bool(card and card.benchmark and card.needed and self._as_carded and not self.inputs)

    def _features(self) -> Matrix:
        features = self._build().features
        assert features is not None
        return features()

    def _build(self) -> Graph:
        graph = build_graph(self.raw, self.all_options)
        return PREPARATIONS[self.card.prepare](graph) if self.card and self.card.prepare else graph

    def graph(self) -> Graph:
        if self.ready is not None:
            return self.ready
        with self.distrusting():
            graph = self._build()
            self.check_counts(graph.nodes, len(graph.edges), len(graph.classes))
        if self.card and self._is_preparable:
            prepared.save(self.card, graph)
        return graph

    def check_counts(self, nodes: int, edges: int, classes: int) -> None:
        found = {"nodes": nodes, "edges": edges, "classes": classes}
        for key, count in self.card.counts.items() if self.card and self._as_carded else ():
            if found[key] != count:
                raise VerificationError(
                    f"{self.name} has {found[key]} {key} where {count} are expected.",
                    "its files are cut short or of another version; fetch them again",
                )

    @contextmanager
    def distrusting(self) -> Iterator[None]:
        """If a graph does not come out as described, put the files at fault out of reach.

        Those are unhashed files in the cache, which only the graph's counts can vouch for.
        """
        try:
            yield
        except (InputError, VerificationError) as error:
            card = self.card
            its_own = self._as_carded and not self.inputs
            if card and card.counts and its_own and not store.lacking(card):
                for spec in _suspects(card, error.message):
                    if spec in card.needed and not spec.hashed:
                        store.set_aside(store.path_of(card, spec))
            raise


def _suspects(card: Card, message: str) -> list[FileSpec]:
    """The files that an error names, or all of them where it names none."""
    specs = list(card.files.values())
    named = [spec for spec in specs if (spec.path or str(store.path_of(card, spec))) in message]
    return named or specs


def resolve(
    source: Any, others: Mapping[str, Any], options: ReadOptions, *, offline: bool = False
) -> Source:
    """`others` has the labels, features and splits that were given apart from the source."""
    inputs = {role: thing for role, thing in others.items() if thing is not None}
    if isinstance(source, Graph):
        if inputs or set(options.given()) - {"name"}:
            raise UsageError("A Graph is already read.", "give labels and options to load()")
        name = options.name or source.name
        return Source(
            name=name,
            options=options,
            loaded=replace(source, origin=replace(source.origin, name=name)),
        )
    labels = inputs.get("labels")
    if objects.is_network(source) and isinstance(labels, str) and not Path(labels).exists():
        options = replace(options, label_col=inputs.pop("labels"))
    inputs = {role: _locate(it, offline) if _is_path(it) else it for role, it in inputs.items()}
    card, path, name = None, None, "graph"
    if not _is_path(source):
        inputs["edges"] = source
    elif (text := os.fspath(source)).startswith("pyg:"):
        inputs["edges"], name = libraries.pyg_dataset(text, offline=offline), text
    elif (card := _named_card(source)) is None:
        place, path = _locate(text, offline), text
        if isinstance(place, File) and place.suffix in (".yaml", ".yml"):
            card = read_card(place)
        elif isinstance(place, Folder) and (file := place.find("card.yaml")):
            card = read_card(file)
        else:
            inputs["edges"], name = place, _name_of(text)
    name = options.name or (card.name if card else name)
    return Source(name=name, options=options, inputs=inputs, card=card, path=path, offline=offline)


def _locate(path: str | os.PathLike[str], offline: bool) -> File | Folder:
    if offline and URI.match(text := os.fspath(path)) and not text.startswith("file:"):
        raise UsageError(f"{text} is remote.", "leave out --offline")
    return locate(path)


def _is_path(thing: Any) -> bool:
    return isinstance(thing, str | os.PathLike)


def _named_card(source: Any) -> Card | None:
    if not isinstance(source, str):
        return None
    if source.startswith("ogb:"):
        return libraries.ogb_card(source)
    if source.startswith(BENCHMARK):
        return registry.card(source.removeprefix(BENCHMARK))
    if not source.replace("-", "").replace("_", "").isalnum():
        return None
    card, exists = registry.find(source), os.path.exists(source)  # noqa: PTH110
    if card and exists:
        raise UsageError(
            f"{quoted(source)} is both a benchmark and a file or folder here.",
            f"write ./{source} for yours, or {BENCHMARK}{source} for the benchmark",
        )
    if not card and not exists:
        raise UsageError(
            f"{quoted(source)} is neither a benchmark nor a file.", registry.unknown(source)
        )
    return card


def _name_of(path: str) -> str:
    """The last part of the path that says something: data/shop/edges/*.csv is "shop"."""
    if path == "-":
        return "stdin"
    whole = path if URI.match(path) else os.path.abspath(path)  # noqa: PTH100
    parts = PurePosixPath(whole.replace(os.sep, "/")).parts
    for position, part in enumerate(reversed(parts)):
        if position == 0 and not os.path.isdir(whole):  # noqa: PTH112
            part = re.sub(r"(\.[a-zA-Z]\w*)?(\.(gz|bz2|xz|zst|zip))?$", "", part, count=1)
        if part.casefold() not in _NAMELESS and not set(part) & set("*?"):
            return part
    return "graph"
