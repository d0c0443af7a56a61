"""The rule about twins: nodes whose copies give their label away."""

import math

from graphaudit.checks.evidence import Defects, Evidence, NotRun, share
from graphaudit.engines.base import Engine
from graphaudit.measures.catalogue import ONE_LABEL
from graphaudit.model.findings import Defect, number_groups
from graphaudit.model.summaries import Twins

_NEIGHBOURS = {"out": "out-neighbours", "in": "in-neighbours", "undirected": "neighbours"}
_FEWEST_ANSWERS = 10
_LUCK = 0.016  # for each of the three kinds of neighbour


def twin_leakage(evidence: Evidence) -> Defects:
    profile = evidence.engine.profile
    evidence.need_edges()
    if not profile.regression and len(profile.classes) < 2:
        raise NotRun(ONE_LABEL if profile.has_sets else "there are fewer than two classes")
    if not profile.edges:
        raise NotRun("there are no edges")
    if not (found := leaks(evidence.engine, evidence.settings.thresholds.twin_share)):
        return
    worst = found[0]
    label = "side of the median target" if profile.regression else "label"
    message = (
        f"{worst.nodes:,} nodes ({share(worst.nodes, profile.labelled)}) of the labelled ones have "
        f"a twin with the same {label} and the same unlikely set of "
        f"{_NEIGHBOURS[worst.neighbours]}. "
        f"Twins agree {share(worst.agreement, worst.compared)} of the time ({worst.chance:.0%} by "
        f"chance{'; --bins K compares finer classes' if profile.regression else ''})."
    )
    if worst.copyable and worst.crossing:
        answered, asked = worst.copyable
        message += (
            f" Copying a training twin answers {answered:,} of {asked:,} test nodes."
            if answered
            else " Some validation nodes have a twin in another part of the split."
        )
    yield Defect(message, worst.ids, groups=number_groups(worst.ids, worst.cells))


def leaks(engine: Engine, limit: float) -> list[Twins]:
    """The worst first."""
    many = limit * engine.profile.labelled
    # A split with one part cannot keep twins together or apart.
    splits = [s for s in engine.splits() if sum(map(bool, s.nodes.values())) > 1]
    tests = (limit * split.sizes["test"].sum() for split in splits if split.sizes["test"].any())
    found = [
        twins
        for twins in engine.twins(min([many, *tests]))
        if (twins.crossing or not splits) and _beyond_chance(twins, _allowed(twins, many, limit))
    ]
    return sorted(found, key=lambda twins: -twins.nodes)


def _allowed(twins: Twins, many: float, limit: float) -> float:
    """How many twins may pass. Few are too many if they are much of the test set."""
    answered, asked = twins.copyable or (0, 0)
    return min(many, limit * asked) if answered > max(2 * limit * asked, _FEWEST_ANSWERS) else many


def _beyond_chance(twins: Twins, many: float) -> bool:
    """Twins with random labels also agree at times, so only agreement beyond that counts."""
    if twins.nodes <= many:
        return False
    agreed, chance = min(twins.agreement / twins.compared, 1), twins.chance
    if (agreed - chance) * twins.compared <= (1 - chance) * many / 2 or chance >= 1:
        return False
    # Chernoff's bound for independent pairs; larger groups vary less (Hoeffding 1963).
    outcomes = (agreed, chance), (1 - agreed, 1 - chance)
    divergence = sum(real * math.log(real / random) for real, random in outcomes if real > 0)
    return math.exp(-divergence * twins.compared / 2) < _LUCK
