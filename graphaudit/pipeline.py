"""The steps from a source to a graph or an engine, in the order in which they run.

    resolve     a name, path or object, and the options  ->  Source
    read        locate the files, infer a Card, load it  ->  Dataset, and a View of it
    choose      what the job needs, and the data's size  ->  the memory engine, DuckDB or Spark
    build       View                                     ->  Graph, or tables in the database

A loaded Graph, or the prepared copy of a benchmark, takes the place of reading and building.
`Pipeline._run` is the whole flow, and the functions below it are its steps.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from graphaudit import budget, footprint, hints, memory_claims, progress, sql_engines
from graphaudit.build import selection
from graphaudit.build.features import JoinedFeatures
from graphaudit.build.graph import build_graph
from graphaudit.build.joining import Join
from graphaudit.build.load import load
from graphaudit.build.selection import PREPARATIONS
from graphaudit.engines.base import Engine
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.errors import DownloadError, InputError
from graphaudit.infer import other_tasks
from graphaudit.infer.cards import infer
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Ids
from graphaudit.model.dataset import Dataset, NodeTable, View
from graphaudit.model.features import FeatureMatrix, Features
from graphaudit.model.graph import OVER_MEMORY_LIMIT, Graph
from graphaudit.model.side_tables import UnfetchedFeatures, UninspectedFeatures
from graphaudit.needs import IN_MEMORY, Needs, apply_needs, check_needs, choose_engine
from graphaudit.options import ParsedOptions, ReadOptions
from graphaudit.readers.files import File, Folder
from graphaudit.readers.inputs import protected
from graphaudit.sources import applicability, count_checks, prepared
from graphaudit.sources.locating import locate, locate_path
from graphaudit.sources.resolving import resolve
from graphaudit.sources.source import Source

_MAX_TRIAL_ROWS = 1_000_000  # a graph of this size is built in a fraction of a second


class _InMemory(NamedTuple):
    """A graph in memory, and the dataset if the graph was built from one in this call."""

    graph: Graph
    dataset: Dataset | None


class _InDatabase(NamedTuple):
    """A view for a SQL engine to load."""

    source: Source
    view: View
    engine_name: str


class Pipeline:
    """Opens sources with the labels and the shared keyword options of one call.

    The options are validated on construction, before any work is done.
    """

    def __init__(self, labels: object, options: Mapping[str, Any]) -> None:
        given = ParsedOptions.parse(options)
        self._side_inputs = {"labels": labels, "features": given.features, "splits": given.splits}
        self._read_options, self._offline = given.read_options, given.offline
        self._master = given.engine.master
        self._engine_name = "spark" if self._master else given.engine.engine

    @property
    def given(self) -> set[str]:
        """The keys of the reading options and the side inputs that the caller gave."""
        roles = {role for role, value in self._side_inputs.items() if value is not None}
        return roles | self._read_options.given().keys()

    def source(
        self, source: object, name: str | None = None, *, without: Collection[str] = ()
    ) -> Source:
        """Resolve a benchmark's name, a path or an object. No table is read yet.

        `without` has the keys of the options and side inputs that are not meant for this source.
        """
        options = ReadOptions.parse({"name": name or None}).over(
            self._read_options.without(without)
        )
        inputs = {role: value for role, value in self._side_inputs.items() if role not in without}
        return resolve(source, inputs, options, offline=self._offline)

    def locate_input(self, path: str | os.PathLike[str]) -> File | Folder:
        """Locate a further input, such as predictions, and protect it from being overwritten."""
        return protected(locate_path(path, self._offline))

    @contextmanager
    def engines(self, source: Source, needs: Needs) -> Iterator[Iterator[Engine]]:
        """Provide an engine for each relation. Each is valid until the next one is taken."""
        match self._run(source, needs):
            case _InMemory(graph, _):
                yield (
                    MemoryEngine(relation, graph)
                    for relation in graph.each_relation()
                    if needs.measures_columns or not relation.origin.is_optional_column
                )
            case _InDatabase(source, view, engine_name):
                skipped = () if needs.measures_columns else view.origin.optional_columns
                with sql_engines.connect(
                    source, view, engine_name, self._master, skipped
                ) as engines:
                    yield engines

    @contextmanager
    def engine(self, source: Source, needs: Needs) -> Iterator[Engine]:
        """Provide the engine of a job that takes a single relation."""
        with self.engines(source, needs) as engines:
            yield next(engines)

    def graph(self, source: Source, needs: Needs, *, collect: bool = False) -> Graph:
        """Return the whole graph in memory, for a job that declares `Needs.graph_for`.

        Spark DataFrames are refused, unless `collect` allows bringing them into memory.
        """
        return self._whole_graph(source, needs, collect=collect).graph

    def graph_and_dataset(self, source: Source, needs: Needs) -> tuple[Graph, Dataset | None]:
        """Return the whole graph and the tables that it was built from.

        There is no dataset for a loaded Graph, or for a card that prepares a part of its tables.
        """
        if source.card and source.card.prepare:
            return self.graph(source, needs), None
        return self._whole_graph(replace(source, afresh=True), needs)

    def _whole_graph(self, source: Source, needs: Needs, *, collect: bool = False) -> _InMemory:
        if needs.graph_for is None:
            raise ValueError("A job that takes the whole graph must declare graph_for.")
        outcome = self._run(source, needs, collect=collect)
        assert isinstance(outcome, _InMemory)  # `graph_for` rules out the SQL engines
        return outcome

    def _run(
        self, source: Source, needs: Needs, *, collect: bool = False
    ) -> _InMemory | _InDatabase:
        """Read the source, choose the engine, and build the graph if it belongs in memory."""
        source, needs = apply_needs(source, needs, self._engine_name)
        existing = _existing_graph(source)
        with hints.offering_commands(source, partial(_try_reading, needs=needs)):
            dataset, data = (None, existing) if existing else _read(source)
            needs = check_needs(source, data, needs)
        name = choose_engine("memory" if collect else self._engine_name, data, needs)
        if name in IN_MEMORY:
            try:
                return _InMemory(_graph_in_memory(source, data, needs), dataset)
            except budget.OverLimit as error:
                if name == "memory" or needs.graph_for or error.needed < footprint.DUCKDB_FLOOR:
                    raise
                progress.notice(f"{error.clause}: using DuckDB.")
                name = "duckdb"
        view = data if isinstance(data, View) else _read(source)[1]
        unused = dict.fromkeys(view.attribute_names, "the edges are not in memory")
        view = replace(view, origin=view.origin.with_attributes((), unused))
        return _InDatabase(source, view, name)


# Reading


def read_dataset(source: Source) -> Dataset:
    """Download what the source lacks, work out how to read it, and open its tables."""
    files = locate(source)
    card = infer(files, source.all_options)
    return load(card)


def _read(source: Source) -> tuple[Dataset, View]:
    """Read the dataset, apply --split and --relation, and refuse options that do not apply."""
    with count_checks.rejecting_bad_files(source):
        dataset = read_dataset(source)
        if split := _chosen_split(source):
            dataset = selection.dataset_with_split(dataset, split)
        view = dataset.view(source.all_options.relation, source.reach)
        caveats = applicability.caveats_of_view(source, dataset, view)
        caveats += other_tasks.check_view(view)
    origin = replace(view.origin, notes=caveats + view.origin.notes)
    if origin.column_use:
        origin = replace(
            origin, column_use=replace(origin.column_use, relations=tuple(view.routes))
        )
    return dataset, replace(view, origin=origin)


def _try_reading(source: Source, needs: Needs) -> None:
    """Raise the error with which a job would refuse a source. Only a small graph is built."""
    _, view = _read(source)
    check_needs(source, view, needs)
    steps = [step for route in view.routes.values() for step in route.steps]
    tables = [view.nodes.table, *(step.table for step in steps)]
    is_on_spark = any(table.is_on_spark for table in tables)
    if not is_on_spark and sum(table.rows for table in tables) <= _MAX_TRIAL_ROWS:
        build_graph(view, source.all_options)


def _existing_graph(source: Source) -> Graph | None:
    """Return the caller's loaded Graph or a benchmark's prepared copy, if there is one."""
    if source.loaded is not None:
        graph, relation = source.loaded, source.options.relation
        if (wider := graph.with_columns) and (
            relation in wider.origin.optional_columns or (source.wants_columns and not relation)
        ):
            graph = wider
        applicability.check_built_graph(source, graph)
        graph = selection.select_relations(graph, relation, source.reach)
    elif not source.afresh and (copy := prepared.load(source)):
        graph, has_features = copy
        applicability.check_built_graph(source, graph)
        features = _UnlocatedFeatures(source, graph.ids) if has_features else None
        graph = replace(graph, origin=replace(graph.origin, name=source.name))
        graph = graph.with_features(features)
    else:
        return None
    split = _chosen_split(source)
    return selection.graph_with_split(graph, split) if split else graph


def _chosen_split(source: Source) -> int | None:
    """Return the number of the split to keep. A card's choice is ignored if no split is read."""
    return source.all_options.split if source.wants_splits else None


# Building the graph in memory


def _graph_in_memory(source: Source, data: Graph | View, needs: Needs) -> Graph:
    """Return the graph, ready for the job, or raise OverLimit if the two would not fit."""
    if isinstance(data, View):
        graph = memory_claims.build_within_limit(source, data, needs, _build_and_verify)
    else:
        graph = data
    if source.all_options.projection == "pairs":
        graph = selection.projected(graph)
    is_prepared = isinstance(data, Graph) and source.loaded is None
    if not needs.attributes:  # a loaded graph has them all the same
        graph = graph.without_attributes()
    else:
        origin = graph.origin.with_attributes(graph.attribute_names, graph.origin.unused_attributes)
        graph = replace(graph, origin=origin)
        if graph.attribute_names and not budget.fits(needs.cost(footprint.Size.of(graph))):
            graph = graph.without_attributes(OVER_MEMORY_LIMIT)
            arrays.release_memory()
    size = memory_claims.claim_job(source, graph, needs, is_mapped=is_prepared)
    if not needs.features or graph.features is None:
        return graph
    try:
        features = graph.features.located()
    except DownloadError as error:
        return replace(graph, task=replace(graph.task, features=None, download_error=error))
    features = memory_claims.BudgetedFeatures(features, size, budget.held(), needs, source.name)
    if (use := graph.origin.column_use) is None or not use.is_default:
        return graph.with_features(features)
    try:
        return graph.with_features(features.held())
    except budget.OverLimit:  # nobody asked for these features, so the job goes on without them
        unexamined = dict(graph.origin.unexamined_columns)
        unexamined |= dict.fromkeys(use.features, OVER_MEMORY_LIMIT)
        origin = replace(
            graph.origin, column_use=replace(use, features=()), unexamined_columns=unexamined
        )
        return replace(graph, origin=origin).with_features(None)


def _build_and_verify(source: Source, view: View) -> Graph:
    """Build the graph, compare it with its card's counts, and save a benchmark's prepared copy."""
    with count_checks.rejecting_bad_files(source):
        graph = _build(source, view)
        count_checks.check_counts(
            source, nodes=graph.nodes, edges=graph.link_count, classes=len(graph.classes)
        )
    # A prepared copy serves later runs with other options, so it must have every split.
    if not (_chosen_split(source) or graph.origin.caveats):
        prepared.save(source, graph)
    return graph


def _build(source: Source, view: View) -> Graph:
    """Build the graph, and apply the preparation that its card names."""
    card, graph = source.card, build_graph(view, source.all_options)
    features = view.nodes.features
    if isinstance(features, UninspectedFeatures):
        join = structs.replace(Join.to_graph(graph), labels_name=view.nodes.name)
        graph = graph.with_features(_FeaturesToInspect(features, view.nodes, join))
    if card and card.prepare:
        graph = PREPARATIONS[card.prepare](graph)
    if isinstance(features, UnfetchedFeatures) and features.error is None:
        graph = graph.with_features(_UnlocatedFeatures(source, graph.ids))
    return graph


# Features that are read after the graph is built


class _FeaturesToInspect(Features, frozen=True, eq=False):
    """Local features of a graph from `load`, which leaves their inference until they are used."""

    features: UninspectedFeatures
    nodes: NodeTable
    join: Join

    def located(self) -> Features:
        from graphaudit.infer.features import inspect_features

        return JoinedFeatures(inspect_features(self.features, self.nodes), self.join)

    def read(self) -> FeatureMatrix:
        return self.located().read()


class _UnlocatedFeatures(Features, frozen=True, eq=False):
    """Features that a prepared copy lacks, or that `load` did not download.

    Using them runs the pipeline again, as for a job that needs the features.
    """

    source: Source
    ids: Ids  # of the graph's nodes

    def located(self) -> Features:
        source = replace(self.source, wants_features=True, wants_splits=False)
        graph = _build(source, _read(source)[1])
        if graph.task.download_error:
            raise graph.task.download_error
        has_same_nodes = np.array_equal(np.asarray(graph.ids), np.asarray(self.ids))
        if graph.features is None or not has_same_nodes:
            raise InputError(f"{source.name} has changed since it was loaded.", "load it again")
        return graph.features

    def read(self) -> FeatureMatrix:
        return self.located().read()
