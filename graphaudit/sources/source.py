"""A SOURCE of any kind, as plain data: nothing here reads a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from graphaudit.model.dataset import Reach
from graphaudit.model.graph import Graph
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File
from graphaudit.sources.cards import CardFile

BENCHMARK = "benchmark:"  # forces a name to mean the benchmark, and not a file of that name


@dataclass(frozen=True, kw_only=True, eq=False)
class Source:
    name: str
    options: ReadOptions  # the user's
    inputs: Mapping[str, Any] = field(default_factory=dict)  # the user's files and objects
    card: CardFile | None = None
    path: str | None = None
    name_has_relation: bool = False  # see `along`
    offline: bool = False
    any_size: bool = False  # downloads over 1 GB are allowed
    afresh: bool = False  # read the files even where there is a prepared copy
    wants_splits: bool = True  # otherwise those that were only found in its folder are not read
    wants_features: bool = False  # otherwise they are neither downloaded nor inspected
    wants_default_features: bool = False  # see `Needs.default_features`
    wants_attributes: bool = False  # see `Needs.attributes`
    wants_columns: bool = False  # see `Needs.columns`
    reach: Reach = "one"
    loaded: Graph | None = None
    typed: frozenset[str] = frozenset()  # the options that the user gave; a command may add others
    excused: frozenset[str] = (
        frozenset()
    )  # those that need not apply, as they may to another source

    @property
    def is_as_carded(self) -> bool:
        """Whether this is the very graph that the card describes."""
        if self.card is None or not set(self.inputs) <= {"features", "splits"}:
            return False
        carded = self.card.options
        options = replace(self.all_options, projection=carded.projection, split=carded.split)
        return replace(options, name=None) == carded

    @property
    def is_only_the_card(self) -> bool:
        """The same, with no features or splits of the user's either."""
        return self.is_as_carded and not self.inputs

    @property
    def has_benchmark_nodes(self) -> bool:
        """Whether the node table is a benchmark's, and not the user's."""
        return self.card is not None and self.card.benchmark and "labels" not in self.inputs

    @property
    def takes_default_features(self) -> bool:
        return self.wants_default_features and not self.has_benchmark_nodes

    @property
    def takes_attributes(self) -> bool:
        return self.wants_attributes and not (self.card and self.card.benchmark)

    @property
    def stdin_roles(self) -> list[str]:
        """The roles of the inputs that come from standard input."""
        inputs = self.inputs.items()
        return [role for role, given in inputs if isinstance(given, File) and given.is_stdin]

    @property
    def has_card_features(self) -> bool:
        """Whether the features are the card's, as the user gave no others."""
        return "features" not in self.inputs and not self.all_options.feature_cols

    @property
    def wants_time_split(self) -> bool:
        """Whether the job reads a split that the time steps in the card's feature file give."""
        has_time_steps = bool(self.card and self.card.first_test_step)
        return has_time_steps and self.wants_splits and not {"splits", "labels"} & set(self.inputs)

    @property
    def all_options(self) -> ReadOptions:
        return self.options.over(self.card.options) if self.card else self.options

    @property
    def published_fill(self) -> int | None:
        """The class that papers give to this graph's unlabelled nodes."""
        if self.loaded is not None:
            return self.loaded.origin.published_fill
        return self.card.published_fill if self.card and self.is_as_carded else None

    def along(self, relation: str) -> "Source":
        """Return this source restricted to one relation, which is added to its name."""
        name = f"{self.name} ({relation})"
        loaded = self.loaded and replace(
            self.loaded, origin=replace(self.loaded.origin, name=name, name_has_relation=True)
        )
        options = replace(self.options, relation=relation)
        return replace(self, name=name, name_has_relation=True, options=options, loaded=loaded)
