"""A graph's measures set against shuffled labels, worked out when they are first asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from graphaudit.measures.chance import Chances, chances
from graphaudit.measures.formulas import Mixing
from graphaudit.measures.judgement import Judgement, judge


@dataclass(frozen=True, eq=False)
class AgainstChance:
    """The shuffles take 5 ms a graph, and a table of graphs does not show them."""

    mixing: Mixing
    measures: Mapping[str, float | None]

    @cached_property
    def chances(self) -> Chances:
        return chances(self.mixing)

    @cached_property
    def judgement(self) -> Judgement | None:
        """None where h_adj is undefined."""
        h_edge, h_adj, li_edge = (self.measures[key] for key in ("h_edge", "h_adj", "li_edge"))
        if h_edge is None or h_adj is None or li_edge is None:
            return None
        edges = self.mixing.summary.measured_edges
        return judge(h_edge=h_edge, h_adj=h_adj, li_edge=li_edge, edges=edges, chances=self.chances)
