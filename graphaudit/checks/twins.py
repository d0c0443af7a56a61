"""The `twin-leakage` rule. Twins are labelled nodes with exactly the same neighbours."""

import math

from graphaudit.checks.evidence import Defects, Evidence, NotRun, format_share
from graphaudit.engines.base import Engine
from graphaudit.measures.catalogue import MULTI_LABEL_REASON
from graphaudit.model.findings import Defect, number_groups
from graphaudit.model.summaries import Twins

_NEIGHBOURS = {"out": "out-neighbours", "in": "in-neighbours", "undirected": "neighbours"}
_MIN_LEAKED_TEST_NODES = 10
_SIGNIFICANCE = 0.016  # 0.05, shared among out-, in- and undirected neighbours


def twin_leakage(evidence: Evidence) -> Defects:
    profile = evidence.engine.profile
    evidence.require_edges()
    if not profile.regression and len(profile.classes) < 2:
        raise NotRun(
            MULTI_LABEL_REASON if profile.is_multilabel else "there are fewer than two classes"
        )
    if not profile.edges:
        raise NotRun("there are no edges")
    if not (
        leaking := find_leaking_twins(evidence.engine, evidence.settings.thresholds.twin_share)
    ):
        return
    worst = leaking[0]
    label = "side of the median target" if profile.regression else "label"
    headline = (
        f"{worst.nodes:,} labelled nodes ({format_share(worst.nodes, profile.labelled)}) "
        f"have a twin with the same {label} and the same unlikely set of "
        f"{_NEIGHBOURS[worst.neighbours]}."
    )
    message = (
        f"{headline} Twins agree "
        f"{format_share(worst.agreement, worst.compared)} of the time ({worst.chance:.0%} by "
        f"chance{'; --bins K compares finer classes' if profile.regression else ''})."
    )
    if worst.training_twin_leak and worst.crossing:
        leaked, test_nodes = worst.training_twin_leak
        message += (
            f" {leaked:,} of {test_nodes:,} test nodes have a same-label twin in the training set."
            if leaked
            else " Some validation nodes have a twin in another part of the split."
        )
    groups = number_groups(worst.ids, worst.cells)
    yield Defect(message, worst.ids, groups=groups, first_sentence=headline)


def find_leaking_twins(engine: Engine, max_share: float) -> list[Twins]:
    """Return the twins that leak labels, for each direction of neighbours, the most nodes first."""
    max_twins = max_share * engine.profile.labelled
    # A split with one part cannot keep twins together or apart.
    splits = [split for split in engine.splits() if sum(map(bool, split.nodes.values())) > 1]
    test_sizes = (split.sizes["test"].sum() for split in splits)
    test_limits = [max_share * size for size in test_sizes if size]
    leaking = [
        twins
        for twins in engine.twins(min([max_twins, *test_limits]))
        if (twins.crossing or not splits)
        and _is_significant(twins, _tolerated_twins(twins, max_twins, max_share))
    ]
    return sorted(leaking, key=lambda twins: -twins.nodes)


def _tolerated_twins(twins: Twins, max_twins: float, max_share: float) -> float:
    """Return how many twins are tolerated, which is fewer if they leak much of the test set."""
    leaked, test_nodes = twins.training_twin_leak or (0, 0)
    return (
        min(max_twins, max_share * test_nodes)
        if leaked > max(2 * max_share * test_nodes, _MIN_LEAKED_TEST_NODES)
        else max_twins
    )


def _is_significant(twins: Twins, max_twins: float) -> bool:
    """Return whether there are too many twins, and they agree more than random labels would."""
    if twins.nodes <= max_twins:
        return False
    agreement, chance = min(twins.agreement / twins.compared, 1), twins.chance
    if (agreement - chance) * twins.compared <= (1 - chance) * max_twins / 2 or chance >= 1:
        return False
    # Chernoff's bound for independent pairs; larger groups vary less (Hoeffding 1963).
    outcomes = (agreement, chance), (1 - agreement, 1 - chance)
    divergence = sum(p * math.log(p / q) for p, q in outcomes if p > 0)  # Kullback-Leibler
    return math.exp(-divergence * twins.compared / 2) < _SIGNIFICANCE
