"""From a source to its view and its Graph, reading each at most once."""

from dataclasses import dataclass, replace
from functools import cached_property

from graphaudit.build.graph import build_graph
from graphaudit.build.memberships import TooManyPairs, as_pairs
from graphaudit.build.subgraphs import PREPARATIONS
from graphaudit.engines.split_choice import dataset_with_split, graph_with_split
from graphaudit.infer import other_tasks
from graphaudit.model.dataset import EDGES, Dataset, View, evident, no_such_relation, with_choice
from graphaudit.model.features import FeatureMatrix, Features
from graphaudit.model.graph import Graph, route_text
from graphaudit.model.links import Edges, Relations, SharedNeighbours
from graphaudit.pipeline import read_dataset
from graphaudit.sources import applicability, prepared, trust
from graphaudit.sources.source import Source


@dataclass(frozen=True, eq=False)
class Builder:
    source: Source

    @property
    def _split(self) -> int | None:
        """The split to keep. A card's choice does not make a command read splits needlessly."""
        return self.source.all_options.split if self.source.wants_splits else None

    @cached_property
    def dataset(self) -> Dataset:
        dataset = read_dataset(self.source)
        return dataset_with_split(dataset, self._split) if self._split else dataset

    @cached_property
    def view(self) -> View:
        view = self.dataset.view(self.source.all_options.relation, self.source.reach)
        caveats = applicability.caveats_of_view(self.source, self.dataset, view)
        caveats += other_tasks.of_view(view)
        return replace(view, origin=replace(view.origin, notes=caveats + view.origin.notes))

    @cached_property
    def ready(self) -> Graph | None:
        """The graph, if it is there without parsing: loaded, or as a prepared copy."""
        source = self.source
        if source.loaded is not None:
            applicability.check_built_graph(source, source.loaded)
            return self._with_split(_chosen(source.loaded, source))
        card = prepared.card_of(source)
        if card is None or source.afresh or (found := prepared.load(card)) is None:
            return None
        graph, has_features = found
        applicability.check_built_graph(source, graph)
        origin = replace(graph.origin, name=source.name)
        features = Features(self._features) if has_features else None
        return self._with_split(replace(graph, origin=origin).with_features(features))

    def _with_split(self, graph: Graph) -> Graph:
        return graph_with_split(graph, self._split) if self._split else graph

    def graph(self) -> Graph:
        graph = self.ready or self._checked()
        return projected(graph) if self.source.all_options.projection == "pairs" else graph

    def _checked(self) -> Graph:
        with trust.distrusting(self.source):
            graph = self._build()
            trust.check_counts(
                self.source, nodes=graph.nodes, edges=graph.link_count, classes=len(graph.classes)
            )
        # A copy has every split, and serves runs with other options.
        if (card := prepared.card_of(self.source)) and not (self._split or graph.origin.caveats):
            prepared.save(card, graph)
        return graph

    def _build(self) -> Graph:
        card, graph = self.source.card, build_graph(self.view, self.source.all_options)
        return PREPARATIONS[card.prepare](graph) if card and card.prepare else graph

    def _features(self) -> FeatureMatrix:
        """A prepared copy holds no features, so they come from the files."""
        features = self._build().features
        assert features is not None
        return features.read()


def _chosen(graph: Graph, source: Source) -> Graph:
    """Of a loaded graph's relations, those that a view of its dataset would have."""
    wanted, relations = source.options.relation, graph.relations
    if wanted is not None and wanted not in (*relations, graph.origin.relation):
        raise no_such_relation(wanted, relations or {graph.origin.relation or EDGES: None})
    if not isinstance(links := graph.links, Relations):
        return graph
    single = links.without_chains()
    if wanted is None and source.reach != "one":
        return graph if source.reach == "chains" else replace(graph, links=single)
    is_shared = {
        name: isinstance(relation, SharedNeighbours) for name, relation in single.by_name.items()
    }
    name = wanted or evident(graph.name, is_shared)
    origin = with_choice(graph.origin, name, route_text(links.route_types[name]), single.by_name)
    return replace(graph, origin=origin).along(name)


def projected(graph: Graph) -> Graph:
    """Return the graph with a direct edge between every two nodes that share a neighbour."""
    match graph.links:
        case Edges():
            return graph
        case SharedNeighbours() as shared:
            edges = as_pairs(shared, graph.nodes, graph.origin.route or graph.name)
            return replace(graph, origin=replace(graph.origin, directed=False), links=edges)
        case Relations(by_name, route_types):
            kept, refusals = {}, []
            for name in by_name:
                try:
                    kept[name] = projected(graph.along(name)).relation
                except TooManyPairs as error:
                    refusals.append(error)
            if refusals and not kept:
                raise refusals[-1]
            notes = tuple(f"{error.message} It is left out." for error in refusals)
            origin = replace(graph.origin, notes=graph.origin.notes + notes)
            return replace(graph, origin=origin, links=Relations(kept, route_types))
