"""The interpretation of the measures against their chance levels.

The summary of `stats`, the rules of `check` and the ranking of `relations` all use it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Literal

from msgspec import Struct

from graphaudit.measures.chance import Chance, Chances, Lift, chances
from graphaudit.measures.formulas import Mixing

HOMOPHILOUS = 0.3  # the h_adj that separates the two groups in Platonov et al.'s Table 1
NEGLIGIBLE_HOMOPHILY = 0.05
NEGLIGIBLE_INFORMATION = 0.01  # of the way from LI's chance level to 1
INFORMATIVE = 0.1  # on the same scale
MIN_LIFT = 2
MIN_EDGES = 20
# Four claims can be made (homophily, heterophily, LI and lift), so together they err under 5%.
SIGNIFICANCE = 0.008

Homophily = Literal["homophilous", "weak", "none", "heterophilous", "unknown"]
Information = Literal["informative", "little", "none", "unknown"]


class Judgement(Struct, frozen=True, kw_only=True):
    """A graph's homophily and informativeness in words; "unknown" where chance varies too much."""

    homophily: Homophily
    information: Information
    lift: Lift | None  # if a rare class links to itself significantly more than chance
    times: float | None  # h_edge over its chance level, where that differs though h_adj is near 0
    misleads: bool  # most edges are within a class, yet the graph is not homophilous


def judge(
    *, h_edge: float, h_adj: float, li_edge: float, edges: int, chances: Chances
) -> Judgement:
    """Classify a graph's homophily and informativeness, given their chance levels."""
    if edges < MIN_EDGES:
        return Judgement(
            homophily="unknown", information="unknown", lift=None, times=None, misleads=False
        )
    lift, level = chances.lift, chances.levels["h_edge"]
    homophily = _classify_homophily(h_adj, chances)
    times = h_edge / level.mean if level.mean else 1.0
    differs = (
        min(level.p_above, level.p_below) <= SIGNIFICANCE and not 1 / MIN_LIFT < times < MIN_LIFT
    )
    is_lifted = lift and lift.times >= MIN_LIFT and lift.p_value <= SIGNIFICANCE
    return Judgement(
        homophily=homophily,
        times=times if differs and homophily == "none" else None,
        information=_classify_information(li_edge, chances),
        lift=lift if is_lifted else None,
        misleads=h_edge >= 0.5 and h_adj < HOMOPHILOUS,
    )


def _classify_homophily(h_adj: float, chances: Chances) -> Homophily:
    chance = chances.levels["h_adj"]
    if h_adj >= NEGLIGIBLE_HOMOPHILY and chance.p_above <= SIGNIFICANCE:
        return "homophilous" if h_adj >= HOMOPHILOUS else "weak"
    if h_adj <= -NEGLIGIBLE_HOMOPHILY and chance.p_below <= SIGNIFICANCE:
        return "heterophilous"
    is_precise = chance.high - chance.low <= HOMOPHILOUS
    return "none" if abs(h_adj) < NEGLIGIBLE_HOMOPHILY and is_precise else "unknown"


def _classify_information(li_edge: float, chances: Chances) -> Information:
    chance = chances.levels["li_edge"]
    headroom = 1 - chance.mean
    excess = li_edge - chance.mean
    if chance.p_above <= SIGNIFICANCE and excess >= NEGLIGIBLE_INFORMATION * headroom:
        return "informative" if excess >= INFORMATIVE * headroom else "little"
    return "none" if max(chance.high, li_edge) - chance.mean < INFORMATIVE * headroom else "unknown"


@dataclass(frozen=True, eq=False)
class AgainstChance:
    """A graph's measures with their chance levels, which are computed on first use (5 ms)."""

    mixing: Mixing
    measures: Mapping[str, float | None]

    @cached_property
    def chances(self) -> Chances:
        return chances(self.mixing)

    @cached_property
    def judgement(self) -> Judgement | None:
        """The interpretation of the measures, or None where h_adj is undefined."""
        h_edge, h_adj, li_edge = (self.measures[key] for key in ("h_edge", "h_adj", "li_edge"))
        if h_edge is None or h_adj is None or li_edge is None:
            return None
        edges = self.mixing.summary.measured_edges
        return judge(h_edge=h_edge, h_adj=h_adj, li_edge=li_edge, edges=edges, chances=self.chances)


_MIN_P_VALUE = 0.002  # the smallest that 499 shuffles can give
# With n relations, the excess must be _MARGIN + _MARGIN_SLOPE log(n) times the distance from the
# mean to the interval's limit, as an exponential tail needs.
_MARGIN, _MARGIN_SLOPE = 1.35, 0.37


def relation_score(measured: AgainstChance, coverage: float) -> float:
    """Return a relation's score: LI corrected for chance, times the share of nodes it covers."""
    if (li_edge := measured.measures["li_edge"]) is None or not measured.chances.levels:
        return 0.0
    level = measured.chances.levels["li_edge"].mean
    return coverage * max(li_edge - level, 0) / max(1 - level, 1e-9)


def is_beyond_chance(measured: AgainstChance, relations: int) -> bool:
    """Return whether a relation's homophily, LI or lift is significant among `relations` tried.

    There are too few shuffles for a Bonferroni-corrected p-value, so a measure must instead exceed
    its chance interval by a margin that grows with the number of relations.
    """
    if (judged := measured.judgement) is None:
        return False

    def exceeds_margin(key: str) -> bool:
        level: Chance = measured.chances.levels[key]
        excess = (measured.measures[key] or 0) - level.mean
        spread = level.high - level.mean if excess > 0 else level.mean - level.low
        return relations == 1 or abs(excess) >= (_MARGIN + _MARGIN_SLOPE * log(relations)) * spread

    return bool(
        (judged.homophily not in ("none", "unknown") and exceeds_margin("h_adj"))
        or (judged.information in ("informative", "little") and exceeds_margin("li_edge"))
        or (judged.lift and judged.lift.p_value <= max(SIGNIFICANCE / relations, _MIN_P_VALUE))
    )
