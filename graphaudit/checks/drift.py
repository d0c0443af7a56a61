"""The rule that compares a graph with its baseline."""

from graphaudit.checks import baseline
from graphaudit.checks.baseline import Owner, drifted
from graphaudit.checks.evidence import Defects, Evidence, NotRun
from graphaudit.errors import listed
from graphaudit.model.dataset import EDGES
from graphaudit.model.findings import Defect


def drift(evidence: Evidence) -> Defects:
    if evidence.baseline is None:
        raise NotRun("no baseline is compared")
    tolerance, graphs = evidence.settings.tolerance, evidence.baseline.graphs
    name = evidence.engine.profile.origin.name
    if (entry := evidence.baseline.key_of(evidence.entry)) is None:
        has_plain_entry = evidence.baseline.key_of(Owner(name, EDGES)) is not None
        if has_plain_entry and not evidence.baseline.relations_of(name):
            raise NotRun("the baseline has no relations")
        yield Defect(f"The baseline lacks this graph; it has {listed(graphs) or 'none'}.")
        return
    changes = list(drifted(graphs[entry], evidence.figures, tolerance))
    said = [f"{key} went from {old} to {new}" for key, old, new in changes]
    if evidence.is_first and (old := evidence.baseline.fingerprints.get(name)):
        try:
            others = list(baseline.changes(old, evidence.nodes.fingerprints, tolerance))
        except NotRun as reason:
            if not changes:
                raise NotRun(f"the figures hold, but {reason}") from None
            others = []
        changes += [(key, "as accepted", how) for key, how in others]
        said += [f"{key}: {how}" for key, how in others]
    if changes:
        message = f"Past the tolerance of {tolerance:g}: {'; '.join(said)}."
        yield Defect(message, changes=tuple(changes))
