"""What a job requires of the data, and which engines can meet those requirements."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from graphaudit.engines.base import CannotServe
from graphaudit.errors import MAX_CHOICES, Candidate, UsageError
from graphaudit.footprint import Size
from graphaudit.model.card import command_arguments
from graphaudit.model.dataset import EDGES, Reach, View
from graphaudit.model.graph import Graph
from graphaudit.model.links import SharedNeighbours
from graphaudit.model.targets import MultiLabel
from graphaudit.sources.source import Source

IN_MEMORY = ("auto", "memory")  # "auto" moves to DuckDB if the graph does not fit


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a job requires of the data and of the engine.

    A field that ends in `_for` is None if the job has no such requirement. Otherwise it is the
    command or option that an error should name, such as "--full".
    """

    cost: Callable[[Size], float]  # the job's estimate in `footprint`
    features: bool = False  # whether the job reads the features
    default_features: bool = False  # whether a user's node columns are its features by default
    attributes: bool = False  # whether it reads the attributes of edges and shared nodes
    splits: bool = False  # whether it reads the splits
    reach: Reach = "one"  # which relations it takes if --relation is not given
    columns: bool = False  # whether it takes every id-like column of the node table as a relation
    measures_columns: bool = True  # whether those that only `columns` adds get an engine too
    graph_for: str | None = None  # it needs the whole graph in memory
    edges_for: str | None = None  # it needs edges, and cannot use shared neighbours
    takes_projection: bool = True  # whether the undirected edges of --projection pairs will do
    one_label_for: str | None = None  # it cannot use a multi-label target
    one_relation_for: str | None = None  # it must be told which of several relations to use

    def also(self, cost: Callable[[Size], float]) -> "Needs":
        """Return the needs with room for another job, which runs after this one."""
        return replace(self, cost=lambda size: max(self.cost(size), cost(size)))


def apply_needs(source: Source, needs: Needs, engine_name: str) -> tuple[Source, Needs]:
    """Tell the source what the job reads, and refuse an unfit engine before anything is read."""
    if source.loaded is not None:
        needs = replace(needs, graph_for="A loaded Graph")
    elif source.card and source.card.prepare:
        needs = replace(needs, graph_for=f"The preparation of {source.name}")
    _refuse_sql_engine(engine_name, needs)
    wants_splits = needs.splits or source.options.split is not None
    source = replace(source, wants_splits=wants_splits, wants_features=needs.features)
    source = replace(source, wants_default_features=needs.default_features)
    source = replace(source, wants_attributes=needs.attributes)
    return replace(source, reach=needs.reach, wants_columns=needs.columns), needs


def check_needs(source: Source, data: Graph | View, needs: Needs) -> Needs:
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
        candidates = [
            Candidate({"relation": name} | ({"projection": "pairs"} if is_shared[name] else {}))
            for name in sorted(is_shared, key=is_shared.__getitem__)
        ]
        choices = (command_arguments({}, choice.options) for choice in candidates[:MAX_CHOICES])
        raise UsageError(
            f"{source.name} has several relations, and {needs.one_relation_for} uses only one.",
            f"give {', or '.join(choices)}; graphaudit signal uses them all",
        ).offering(candidates)
    if is_multi_label and needs.one_label_for:
        has_columns = "label" in data.origin.columns
        other_labels = "choose one label with --label-col" if has_columns else "give other --labels"
        raise UsageError(
            f"{needs.one_label_for} needs one label for each node, and these nodes have sets.",
            f"use stats, table, signal or check, or {other_labels}",
        )
    is_projected = has_shared and source.all_options.projection == "pairs"
    if has_shared and needs.edges_for and not (is_projected and needs.takes_projection):
        message = (
            f"{needs.edges_for} needs edges, and these nodes are linked by sharing neighbours."
        )
        if not needs.takes_projection:
            raise UsageError(message, "use stats, or choose a --relation that has direct edges")
        raise UsageError(message, "give --projection pairs, or choose another --relation").offering(
            [Candidate({"projection": "pairs"})]
        )
    if needs.graph_for or not (is_multi_label or is_projected):
        return needs
    return replace(needs, graph_for="A set of labels" if is_multi_label else "--projection pairs")


def choose_engine(requested: str, data: Graph | View, needs: Needs) -> str:
    """Return the engine's name, which is still "auto" if it depends on the graph's size."""
    name = requested
    if requested == "auto" and isinstance(data, View):
        scans = (data.edges.scan, data.nodes.scan)
        name = "spark" if any(scan and scan.is_on_spark for scan in scans) else "auto"
    _refuse_sql_engine(name, needs)
    return name


def _refuse_sql_engine(name: str, needs: Needs) -> None:
    if name not in IN_MEMORY and needs.graph_for:
        raise CannotServe(needs.graph_for, name)
