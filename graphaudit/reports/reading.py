"""The plain-language reading of a graph's measures."""

from collections.abc import Mapping

from graphaudit.measures import judgement
from graphaudit.measures.chance import Chance


def plain_reading(
    measures: Mapping[str, float | None], undefined: Mapping[str, str], chance: Mapping[str, Chance]
) -> list[str]:
    h_adj, li_edge, h_edge = (measures[key] for key in ("h_adj", "li_edge", "h_edge"))
    if h_adj is None or li_edge is None or h_edge is None or not chance:
        if (target := measures.get("target_assortativity")) is not None:
            return [f"The target's correlation across edges is {target:z.2f}."]
        reason = undefined.get("h_adj", "one class has all the weight")
        return [f"Homophily says nothing here: {reason}."]
    found = [_homophily(h_adj, chance["h_adj"]), _information(li_edge, h_adj, chance["li_edge"])]
    if judgement.misleads(h_edge, h_adj):
        found.append(
            f"h_edge ({h_edge:.2f}) misleads here: random wiring would already give "
            f"{chance['h_edge'].mean:.2f}."
        )
    return found


def _homophily(h_adj: float, chance: Chance) -> str:
    figure = f"(h_adj {h_adj:z.2f})"
    if abs(h_adj) < judgement.NEGLIGIBLE_HOMOPHILY:
        return f"Not homophilous {figure}: edges join like nodes about as often as at random."
    if chance.low <= h_adj <= chance.high:
        interval = f"{chance.low:z.2f} to {chance.high:z.2f}"
        return f"Too few edges to tell {figure}: random wiring gives {interval}."
    if h_adj < 0:
        return f"Heterophilous {figure}: edges join unlike nodes more often than at random."
    if h_adj < judgement.HOMOPHILOUS:
        return f"Weakly homophilous {figure}: like nodes link a little more often than at random."
    return f"Homophilous {figure}: edges join like nodes much more often than at random."


def _information(li_edge: float, h_adj: float, chance: Chance) -> str:
    excess = judgement.information_above_chance(li_edge, chance)
    level = f", where chance gives {chance.mean:.2f}" if chance.mean >= 0.005 else ""
    figure = f"(LI {li_edge:.2f}{level})"
    if not excess:
        return f"A neighbour's label tells next to nothing beyond chance {figure}."
    if excess < judgement.INFORMATIVE:
        return f"A neighbour's label tells little about a node's {figure}."
    if h_adj < judgement.HOMOPHILOUS:
        return f"Yet a neighbour's label is informative {figure}: classes link in a pattern."
    return f"A neighbour's label is informative {figure}."
