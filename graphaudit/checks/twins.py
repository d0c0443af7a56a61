"""The rule about twins: nodes whose copies give their label away."""

import math

from graphaudit.checks.evidence import Defects, Evidence, NotRun, share
from graphaudit.model.findings import Defect, number_groups
from graphaudit.model.summaries import Twins

_NEIGHBOURS = {"out": "out-neighbours", "in": "in-neighbours", "undirected": "neighbours"}
_LUCK = 0.016  # for each of the three kinds of neighbour


def twin_leakage(evidence: Evidence) -> Defects:
    profile = evidence.engine.profile
    if not profile.regression and len(profile.classes) < 2:
        raise NotRun("there are fewer than two classes")
    many = evidence.settings.thresholds.twin_share * profile.labelled
    leaks = [twins for twins in evidence.engine.twins(many) if _leaks(twins, many)]
    if not leaks:
        return
    worst = max(leaks, key=lambda twins: twins.nodes)
    label = "side of the mean target" if profile.regression else "label"
    message = (
        f"{worst.nodes} nodes ({share(worst.nodes, profile.labelled)}) of the labelled ones have a "
        f"twin with the same {label} and the same unlikely set of {_NEIGHBOURS[worst.neighbours]}. "
        f"Twins agree {share(worst.agreement, worst.compared)} of the time ({worst.chance:.0%} by "
        f"chance{'; --bins K compares finer classes' if profile.regression else ''})."
    )
    if worst.copyable:
        answered, asked = worst.copyable
        message += (
            f" Copying a training twin answers {answered} of {asked} test nodes."
            if answered
            else " Some validation nodes have a twin in another part of the split."
        )
    yield Defect(message, worst.ids, groups=number_groups(worst.ids, worst.cells))


def _leaks(twins: Twins, many: float) -> bool:
    """Twins with random labels also agree at times, so only agreement beyond that counts."""
    if twins.nodes <= many or (twins.copyable and not twins.crossing):
        return False
    agreed, chance = min(twins.agreement / twins.compared, 1), twins.chance
    if (agreed - chance) * twins.compared <= (1 - chance) * many / 2 or chance >= 1:
        return False
    # Chernoff's bound for independent pairs; larger groups vary less (Hoeffding 1963).
    outcomes = (agreed, chance), (1 - agreed, 1 - chance)
    divergence = sum(real * math.log(real / random) for real, random in outcomes if real > 0)
    return math.exp(-divergence * twins.compared / 2) < _LUCK
