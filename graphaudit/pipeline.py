"""The steps from a source to a graph or an engine, in the order in which they run.

    resolve     a name, path or object, and the options  ->  Source
    read        locate the files, infer a Card, load it  ->  Dataset, and a View of it
    choose      what the job needs, and the data's size  ->  the memory engine, DuckDB or Spark
    build       View                                     ->  Graph, or tables in the database

A loaded Graph, or the prepared copy of a benchmark, takes the place of reading and building.
`Pipeline.engines` is the whole flow, and the functions below it are its steps.
"""

import os
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from graphaudit import budget, footprint, progress
from graphaudit.build import selection
from graphaudit.build.edges import TooManyNodes
from graphaudit.build.features import JoinedFeatures
from graphaudit.build.graph import build_graph
from graphaudit.build.joining import Join
from graphaudit.build.load import load
from graphaudit.build.memberships import TooManyPairs
from graphaudit.build.selection import PREPARATIONS
from graphaudit.engines.base import CannotServe, Engine
from graphaudit.engines.memory.engine import MemoryEngine
from graphaudit.errors import DownloadError, InputError, UsageError
from graphaudit.footprint import Size
from graphaudit.infer import other_tasks
from graphaudit.infer.cards import infer
from graphaudit.kernels import arrays
from graphaudit.kernels.types import Ids
from graphaudit.model.dataset import EDGES, Dataset, NodeTable, Reach, View
from graphaudit.model.features import FeatureMatrix, Features
from graphaudit.model.graph import Graph
from graphaudit.model.links import SharedNeighbours
from graphaudit.model.side_tables import UnfetchedFeatures, UninspectedFeatures
from graphaudit.model.targets import MultiLabel
from graphaudit.options import ParsedOptions, ReadOptions
from graphaudit.readers.files import File, Folder
from graphaudit.readers.inputs import protected
from graphaudit.sources import applicability, count_checks, prepared
from graphaudit.sources.locating import locate, locate_path
from graphaudit.sources.resolving import resolve
from graphaudit.sources.source import Source


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a job requires of the data and of the engine.

    A field that ends in `_for` is None if the job has no such requirement. Otherwise it is the
    command or option that an error should name, such as "--full".
    """

    cost: Callable[[Size], float]  # the job's estimate in `footprint`
    features: bool = False  # whether the job reads the features
    splits: bool = False  # whether it reads the splits
    reach: Reach = "one"  # which relations it takes if --relation is not given
    graph_for: str | None = None  # it needs the whole graph in memory
    edges_for: str | None = None  # it needs edges, and cannot use shared neighbours
    one_label_for: str | None = None  # it cannot use a multi-label target
    one_relation_for: str | None = None  # it must be told which of several relations to use
    sets_need_edges: bool = True  # it computes h_jaccard on a multi-label target, which needs edges

    def also(self, cost: Callable[[Size], float]) -> "Needs":
        """Return the needs with room for another job, which runs after this one."""
        return replace(self, cost=lambda size: max(self.cost(size), cost(size)))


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

    @contextmanager
    def engines(self, source: Source, needs: Needs) -> Iterator[Iterator[Engine]]:
        """Provide an engine for each relation. Each is valid until the next one is taken."""
        source, needs = _start(source, needs, self._engine_name)
        data = _existing_graph(source) or _read_view(source)
        needs = _check_needs(source, data, needs)
        name = _choose_engine(self._engine_name, data, needs)
        if name in _IN_MEMORY:
            try:
                graph = _graph_within_limit(source, data, needs)
            except budget.OverLimit as error:
                if name == "memory" or needs.graph_for or error.needed < footprint.DUCKDB_FLOOR:
                    raise
                progress.notice(f"{error.clause}: using DuckDB.")
                name = "duckdb"
            else:
                yield map(MemoryEngine, graph.each_relation())
                return
        view = data if isinstance(data, View) else _read_view(source)
        with _sql_engines(source, view, name, self._master) as engines:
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
        if needs.graph_for is None:
            raise ValueError("A job that takes the whole graph must declare graph_for.")
        source, needs = _start(source, needs, self._engine_name)
        data = _existing_graph(source) or _read_view(source)
        needs = _check_needs(source, data, needs)
        _choose_engine("memory" if collect else self._engine_name, data, needs)
        return _graph_within_limit(source, data, needs)

    def graph_and_dataset(self, source: Source, needs: Needs) -> tuple[Graph, Dataset | None]:
        """Return the whole graph and the tables that it was built from.

        There is no dataset for a loaded Graph, or for a card that prepares a part of its tables.
        """
        if source.loaded is not None or (source.card and source.card.prepare):
            return self.graph(source, needs), None
        source, needs = _start(source, needs, self._engine_name)
        with count_checks.rejecting_bad_files(source):
            dataset = read_dataset(source)
            dataset, view = _select(source, dataset)
        needs = _check_needs(source, view, needs)
        _choose_engine(self._engine_name, view, needs)
        return _graph_within_limit(source, view, needs), dataset

    def locate_input(self, path: str | os.PathLike[str]) -> File | Folder:
        """Locate a further input, such as predictions, and protect it from being overwritten."""
        return protected(locate_path(path, self._offline))


def _start(source: Source, needs: Needs, engine_name: str) -> tuple[Source, Needs]:
    """Tell the source what the job reads, and refuse an unfit engine before anything is read."""
    if source.loaded is not None:
        needs = replace(needs, graph_for="A loaded Graph")
    elif source.card and source.card.prepare:
        needs = replace(needs, graph_for=f"The preparation of {source.name}")
    _refuse_sql_engine(engine_name, needs)
    wants_splits = needs.splits or source.options.split is not None
    source = replace(source, wants_splits=wants_splits, wants_features=needs.features)
    return replace(source, reach=needs.reach), needs


# Reading


def _existing_graph(source: Source) -> Graph | None:
    """Return the caller's loaded Graph or a benchmark's prepared copy, if there is one."""
    if source.loaded is not None:
        applicability.check_built_graph(source, source.loaded)
        graph = selection.select_relations(source.loaded, source.options.relation, source.reach)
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


def _read_view(source: Source) -> View:
    """Read the source's dataset, and return the part of it that the job takes."""
    with count_checks.rejecting_bad_files(source):
        return _select(source, read_dataset(source))[1]


def read_dataset(source: Source) -> Dataset:
    """Download what the source lacks, work out how to read it, and open its tables."""
    files = locate(source)
    card = infer(files, source.all_options)
    return load(card)


def _select(source: Source, dataset: Dataset) -> tuple[Dataset, View]:
    """Apply --split and --relation, and refuse the options that have nothing to act on."""
    if split := _chosen_split(source):
        dataset = selection.dataset_with_split(dataset, split)
    view = dataset.view(source.all_options.relation, source.reach)
    caveats = applicability.caveats_of_view(source, dataset, view)
    caveats += other_tasks.check_view(view)
    return dataset, replace(view, origin=replace(view.origin, notes=caveats + view.origin.notes))


def _chosen_split(source: Source) -> int | None:
    """Return the number of the split to keep. A card's choice is ignored if no split is read."""
    return source.all_options.split if source.wants_splits else None


# Choosing the engine

_IN_MEMORY = ("auto", "memory")  # "auto" moves to DuckDB if the graph does not fit


def _check_needs(source: Source, data: Graph | View, needs: Needs) -> Needs:
    """Refuse data that the job cannot use, and set `graph_for` if the data must be in memory."""
    if isinstance(data, View):
        is_shared = {name: route.is_shared for name, route in data.routes.items()}
        is_multi_label = data.nodes.is_multilabel
    else:
        relations = data.relations or {EDGES: data.relation}
        is_shared = {name: isinstance(links, SharedNeighbours) for name, links in relations.items()}
        is_multi_label = isinstance(data.target, MultiLabel)
    has_shared = any(is_shared.values())
    if needs.one_relation_for and len(is_shared) > 1:
        choices = (
            f"--relation {shlex.quote(name)}{' --projection pairs' if shared else ''}"
            for name, shared in is_shared.items()
        )
        raise UsageError(
            f"{source.name} has several relations, and {needs.one_relation_for} uses only one.",
            f"give {', or '.join(choices)}; graphaudit signal uses them all",
        )
    if is_multi_label and needs.one_label_for:
        raise UsageError(
            f"{needs.one_label_for} needs one label for each node, and these nodes have sets.",
            "use stats, table, signal or check, or choose one label with --label-col",
        )
    is_projected = has_shared and source.all_options.projection == "pairs"
    edges_for = needs.edges_for or (is_multi_label and needs.sets_need_edges and "h_jaccard")
    if has_shared and not is_projected and edges_for:
        raise UsageError(
            f"{edges_for} needs edges, and these nodes are linked by sharing neighbours.",
            "give --projection pairs, or choose another --relation",
        )
    if needs.graph_for or not (is_multi_label or is_projected):
        return needs
    return replace(needs, graph_for="A set of labels" if is_multi_label else "--projection pairs")


def _choose_engine(requested: str, data: Graph | View, needs: Needs) -> str:
    """Return the engine's name, which is still "auto" if it depends on the graph's size."""
    name = requested
    if requested == "auto" and isinstance(data, View):
        scans = (data.edges.scan, data.nodes.scan)
        name = "spark" if any(scan and scan.is_on_spark for scan in scans) else "auto"
    _refuse_sql_engine(name, needs)
    return name


def _refuse_sql_engine(name: str, needs: Needs) -> None:
    if name not in _IN_MEMORY and needs.graph_for:
        raise CannotServe(needs.graph_for, name)


# Building the graph in memory


def _graph_within_limit(source: Source, data: Graph | View, needs: Needs) -> Graph:
    """Return the graph, or raise OverLimit if it and the job would not fit in memory.

    The estimate is refined three times: before reading, on the graph, and on its features.
    """
    claim = partial(_claim, source.name, needs)
    graph = _build_within_limit(source, data, needs, claim) if isinstance(data, View) else data
    if source.all_options.projection == "pairs":
        graph = selection.projected(graph)
    size = Size.of(graph)
    is_prepared = isinstance(data, Graph) and source.loaded is None
    unread = graph.edges.keys.nbytes if is_prepared else 0  # memory-mapped, so not yet resident
    claim(needs.cost(size) + unread, how="about")
    if not needs.features or graph.features is None:
        return graph
    try:
        features = graph.features.located()
    except DownloadError as error:
        return replace(graph, task=replace(graph.task, features=None, download_error=error))
    return graph.with_features(_BudgetedFeatures(features, size, budget.held(), needs, source.name))


def _claim(name: str, needs: Needs, size: float, **wording: str) -> None:
    why = f"{needs.graph_for} cannot run on DuckDB." if needs.graph_for else ""
    budget.claim(size, what=name, why=why, **wording)


def _build_within_limit(
    source: Source, view: View, needs: Needs, claim: Callable[..., None]
) -> Graph:
    """Claim the memory for reading and for the job, and then build and verify the graph."""
    with count_checks.rejecting_bad_files(source):
        size = Size.before_reading(view)
    arrays.release_memory()
    claim(footprint.read_and_run(view, size, needs.cost(size)))
    try:
        return _build_and_verify(source, view)
    except TooManyNodes as error:
        size, refusal = replace(size, nodes=error.nodes), (error.message, error.hint)
    # The edges name more nodes than were expected. Outside the handler, the rows read are freed.
    claim(footprint.read_and_run(view, size, needs.cost(size)), how="up to")
    raise budget.OverLimit(*refusal)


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


class _BudgetedFeatures(Features, frozen=True, eq=False):
    """Features whose reading claims the memory for the job, now that their size is known."""

    features: Features
    size: Size  # of the graph
    held_before: float  # the process's memory before the features were read
    needs: Needs
    source_name: str

    def read(self) -> FeatureMatrix:
        features = self.features.read()
        size = self.size.with_features(features.matrix)
        peak = self.held_before + size.feature_bytes - size.mapped_bytes + self.needs.cost(size)
        _claim(self.source_name, self.needs, peak - budget.held(), how="about")
        return features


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
        graph = _build(source, _read_view(source))
        if graph.task.download_error:
            raise graph.task.download_error
        has_same_nodes = np.array_equal(np.asarray(graph.ids), np.asarray(self.ids))
        if graph.features is None or not has_same_nodes:
            raise InputError(f"{source.name} has changed since it was loaded.", "load it again")
        return graph.features

    def read(self) -> FeatureMatrix:
        return self.located().read()


# Starting a SQL engine


@contextmanager
def _sql_engines(
    source: Source, view: View, name: str, master: str | None
) -> Iterator[Iterator[Engine]]:
    """Connect to DuckDB or Spark, and provide an engine for each relation in turn."""
    from graphaudit.engines.sql import duck, spark
    from graphaudit.engines.sql.backend import Backend
    from graphaudit.engines.sql.engine import SqlEngine

    def start(backend: Backend, relation: View) -> Engine:
        with count_checks.rejecting_bad_files(source):
            if name == "duckdb":
                _verify_page_checksums(relation)
            engine = SqlEngine(backend, relation, source.all_options)
            profile = engine.profile
            count_checks.check_counts(
                source, nodes=profile.nodes, edges=profile.edges, classes=len(profile.classes)
            )
        return engine

    def start_each(backend: Backend) -> Iterator[Engine]:
        if len(view.routes) == 1:
            yield start(backend, view)
            return
        for relation in view.routes:
            try:
                yield start(backend, view.along(relation))
            except TooManyPairs as error:
                progress.notice(f"{error.message} It is left out.")

    with duck.connect() if name == "duckdb" else spark.connect(master) as backend:
        yield start_each(backend)


def _verify_page_checksums(view: View) -> None:
    """Refuse damaged parquet files that DuckDB would read directly, since it ignores checksums."""
    from graphaudit.readers.formats.columnar import verify_checksums

    scans = [step.scan for step in view.route.steps]
    if (
        view.nodes.target_columns
    ):  # the labels are in the edge rows; a node table goes through readers
        scans.append(view.nodes.scan)
    for scan in scans:
        if scan and not scan.is_on_spark:
            for path in scan.table:
                verify_checksums(Path(path), scan.columns.values())
