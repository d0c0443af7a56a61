"""From a source to its view and its Graph, reading each at most once."""

from dataclasses import dataclass, replace
from functools import cached_property

from msgspec import structs

from graphaudit.build.graph import build_graph
from graphaudit.build.memberships import TooManyPairs, as_pairs
from graphaudit.build.subgraphs import PREPARATIONS
from graphaudit.engines.split_choice import dataset_with_split, graph_with_split
from graphaudit.infer import other_tasks
from graphaudit.model.dataset import EDGES, Dataset, View, evident, no_such_relation, with_choice
from graphaudit.model.features import FeatureMatrix, Features
from graphaudit.model.graph import Graph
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
        return self._with_split(replace(graph, origin=origin, features=features))

    def _with_split(self, graph: Graph) -> Graph:
        return graph_with_split(graph, self._split) if self._split else graph

    def graph(self) -> Graph:
        graph = self.ready or self._checked()
        return projected(graph) if self.source.all_options.projection == "pairs" else graph

    def _checked(self) -> Graph:
        with trust.distrusting(self.source):
            graph = self._build()
            trust.check_counts(
                self.source, nodes=graph.nodes, edges=graph.links, classes=len(graph.classes)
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
    single = {name: one for name, one in relations.items() if not one.is_chain}
    if not relations or (wanted is None and source.reach != "one"):
        return graph if source.reach == "chains" else replace(graph, relations=single)
    name = wanted or evident(graph.name, {n: one.shared is not None for n, one in single.items()})
    origin = with_choice(graph.origin, name, relations[name].path, single)
    return replace(graph, origin=origin).along(name)


def projected(graph: Graph) -> Graph:
    if graph.shared is not None:
        edges, counts = as_pairs(graph.shared, graph.nodes, graph.origin.route or graph.name)
        origin = replace(graph.origin, directed=False)
        return replace(graph, origin=origin, edges=edges, counts=counts, shared=None, dated=None)
    relations, notes = {}, graph.origin.notes
    for name, one in graph.relations.items():
        try:
            part = projected(graph.along(name))
        except TooManyPairs as error:
            notes += (f"{error.message} It is left out.",)
            refusal = error
        else:
            links = {key: getattr(part, key) for key in ("edges", "counts", "shared", "dated")}
            relations[name] = structs.replace(one, **links)
    if graph.relations and not relations:
        raise refusal
    return replace(graph, relations=relations, origin=replace(graph.origin, notes=notes))
