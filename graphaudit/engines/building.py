"""From a source to its view and its Graph, reading each at most once."""

from dataclasses import dataclass, replace
from functools import cached_property

from graphaudit.clean.assemble import build_graph
from graphaudit.clean.subgraphs import PREPARATIONS
from graphaudit.model.dataset import View
from graphaudit.model.graph import FeatureMatrix, Features, Graph
from graphaudit.sources import prepared, trust
from graphaudit.sources.placing import read_dataset
from graphaudit.sources.source import Source


@dataclass(frozen=True, eq=False)
class Builder:
    source: Source

    @cached_property
    def view(self) -> View:
        return read_dataset(self.source).view()

    @cached_property
    def ready(self) -> Graph | None:
        """The graph, if it is there without parsing: loaded, or as a prepared copy."""
        source = self.source
        if source.loaded is not None:
            return source.loaded
        card = prepared.card_of(source)
        if card is None or source.afresh or (found := prepared.load(card)) is None:
            return None
        graph, has_features = found
        origin = replace(graph.origin, name=source.name)
        features = Features(self._features) if has_features else None
        return replace(graph, origin=origin, features=features)

    def graph(self) -> Graph:
        if self.ready is not None:
            return self.ready
        with trust.distrusting(self.source):
            graph = self._build()
            trust.check_counts(
                self.source, nodes=graph.nodes, edges=len(graph.edges), classes=len(graph.classes)
            )
        if card := prepared.card_of(self.source):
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
