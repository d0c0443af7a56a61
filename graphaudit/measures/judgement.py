"""The thresholds behind the plain reading of a graph. The CI rules use the same ones."""

from graphaudit.measures.chance import Chance

HOMOPHILOUS = 0.3  # the line through Platonov et al.'s Table 1, in h_adj
NEGLIGIBLE_HOMOPHILY = 0.05
NEGLIGIBLE_INFORMATION = 0.01
INFORMATIVE = 0.1


def misleads(h_edge: float, h_adj: float) -> bool:
    """Most edges join like nodes, yet the graph is not homophilous."""
    return h_edge >= 0.5 and h_adj < HOMOPHILOUS


def information_above_chance(li_edge: float, chance: Chance) -> float:
    """The share of the way from LI's chance level to 1; 0 if that is luck or negligible."""
    # Half as far again as the 95% interval, so that few random graphs pass.
    if li_edge <= chance.mean + 1.5 * (chance.high - chance.mean) + 1e-9:
        return 0.0
    excess = (li_edge - chance.mean) / (1 - chance.mean)
    return excess if excess >= NEGLIGIBLE_INFORMATION else 0.0
