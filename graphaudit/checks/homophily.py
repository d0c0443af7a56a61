"""Rules about what neighbours' labels show."""

from graphaudit.checks.evidence import Defects, Evidence, NotRun
from graphaudit.measures.catalogue import ONE_LABEL
from graphaudit.measures.judgement import FEWEST_EDGES, Judgement
from graphaudit.model.findings import Defect


def _judgement(evidence: Evidence) -> Judgement:
    if evidence.engine.profile.has_sets:
        raise NotRun(ONE_LABEL)
    if evidence.judgement is None:
        raise NotRun(evidence.undefined["h_adj"])
    if (edges := evidence.count("measured_edges")) < FEWEST_EDGES:
        raise NotRun(f"the measured edges, {edges}, are too few to tell")
    return evidence.judgement


def misleading_homophily(evidence: Evidence) -> Defects:
    if _judgement(evidence).misleads:
        h_edge, h_adj = evidence.figures["h_edge"], evidence.figures["h_adj"]
        yield Defect(
            f"h_edge is {h_edge:.2f}, but corrected for chance, h_adj is only {h_adj:z.2f}."
        )


def uninformative_graph(evidence: Evidence) -> Defects:
    found = _judgement(evidence)
    is_plain = found.homophily in ("none", "unknown") and not found.lift and found.times is None
    if is_plain and found.information in ("none", "unknown"):
        chance = evidence.chance["li_edge"]
        yield Defect(
            f"On average, neighbours' labels show next to nothing beyond chance: LI is "
            f"{evidence.figures['li_edge']:.3f}, and shuffled labels give up to {chance.high:.3f}. "
            "This says nothing of neighbours' features.",
        )
