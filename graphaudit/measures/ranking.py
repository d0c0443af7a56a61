"""How much a relation tells of the labels, and whether that may be luck."""

from math import log

from graphaudit.measures.against_chance import AgainstChance
from graphaudit.measures.chance import Chance
from graphaudit.measures.judgement import SIGNIFICANCE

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
