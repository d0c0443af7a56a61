"""What the figures allow one to say of a graph. The plain reading and the CI rules share it.

A graph's measures set against shuffled labels, worked out when they are first asked for.

How much a relation tells of the labels, and whether that may be luck.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Literal

from msgspec import Struct

from graphaudit.measures.chance import Chance, Chances, Lift, chances
from graphaudit.measures.formulas import Mixing

HOMOPHILOUS = 0.3  # the line through Platonov et al.'s Table 1, in h_adj
NEGLIGIBLE_HOMOPHILY = 0.05
NEGLIGIBLE_INFORMATION = 0.01  # of the way from LI's chance level to 1
INFORMATIVE = 0.1
LEAST_LIFT = 2
FEWEST_EDGES = 20
# Four claims can be made (homophily, heterophily, LI and lift), so together they err under 5%.
SIGNIFICANCE = 0.008

Homophily = Literal["homophilous", "weak", "none", "heterophilous", "unknown"]
Information = Literal["informative", "little", "none", "unknown"]


class Judgement(Struct, frozen=True, kw_only=True):
    """Where shuffled labels vary too much for a figure to tell, its word is "unknown"."""

    homophily: Homophily
    information: Information
    lift: Lift | None  # if a rare class keeps to itself beyond chance
    times: float | None  # h_edge over its chance level, where that differs though h_adj is near 0
    misleads: bool  # most edges join like nodes, yet the graph is not homophilous


def judge(
    *, h_edge: float, h_adj: float, li_edge: float, edges: int, chances: Chances
) -> Judgement:
    if edges < FEWEST_EDGES:
        return Judgement(
            homophily="unknown", information="unknown", lift=None, times=None, misleads=False
        )
    lift, homophily, level = chances.lift, _homophily(h_adj, chances), chances.levels["h_edge"]
    times = h_edge / level.mean if level.mean else 1.0
    differs = (
        min(level.p_above, level.p_below) <= SIGNIFICANCE
        and not 1 / LEAST_LIFT < times < LEAST_LIFT
    )
    is_lifted = lift and lift.times >= LEAST_LIFT and lift.p_value <= SIGNIFICANCE
    return Judgement(
        homophily=homophily,
        times=times if differs and homophily == "none" else None,
        information=_information(li_edge, chances),
        lift=lift if is_lifted else None,
        misleads=h_edge >= 0.5 and h_adj < HOMOPHILOUS,
    )


def _homophily(h_adj: float, chances: Chances) -> Homophily:
    chance = chances.levels["h_adj"]
    if h_adj >= NEGLIGIBLE_HOMOPHILY and chance.p_above <= SIGNIFICANCE:
        return "homophilous" if h_adj >= HOMOPHILOUS else "weak"
    if h_adj <= -NEGLIGIBLE_HOMOPHILY and chance.p_below <= SIGNIFICANCE:
        return "heterophilous"
    is_precise = chance.high - chance.low <= HOMOPHILOUS
    return "none" if abs(h_adj) < NEGLIGIBLE_HOMOPHILY and is_precise else "unknown"


def _information(li_edge: float, chances: Chances) -> Information:
    chance = chances.levels["li_edge"]
    room = 1 - chance.mean
    excess = li_edge - chance.mean
    if chance.p_above <= SIGNIFICANCE and excess >= NEGLIGIBLE_INFORMATION * room:
        return "informative" if excess >= INFORMATIVE * room else "little"
    return "none" if max(chance.high, li_edge) - chance.mean < INFORMATIVE * room else "unknown"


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


_LEAST_P = 0.002  # that the shuffles can give


def worth(found: AgainstChance, coverage: float) -> float:
    """LI beyond its chance level, which credits any pattern, times the share of nodes reached."""
    if (li_edge := found.measures["li_edge"]) is None or not found.chances.levels:
        return 0.0
    level = found.chances.levels["li_edge"].mean
    return coverage * max(li_edge - level, 0) / max(1 - level, 1e-9)


def is_beyond_chance(found: AgainstChance, rivals: int) -> bool:
    """By the plain reading's claims, which get harder to make the more relations are tried.

    The shuffles are too few for a p-value divided by `rivals`. So a figure must also pass its
    interval by as much as an exponential tail would then need.
    """
    if (judged := found.judgement) is None:
        return False

    def stands_out(key: str) -> bool:
        level: Chance = found.chances.levels[key]
        excess = (found.measures[key] or 0) - level.mean
        spread = level.high - level.mean if excess > 0 else level.mean - level.low
        return rivals == 1 or abs(excess) >= (1.35 + 0.37 * log(rivals)) * spread

    return bool(
        (judged.homophily not in ("none", "unknown") and stands_out("h_adj"))
        or (judged.information in ("informative", "little") and stands_out("li_edge"))
        or (judged.lift and judged.lift.p_value <= max(SIGNIFICANCE / rivals, _LEAST_P))
    )
