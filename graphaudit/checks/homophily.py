"""Rules about what neighbours' labels show."""

from graphaudit.checks.evidence import Defects, Evidence, NotRun
from graphaudit.measures.catalogue import ONE_LABEL
from graphaudit.measures.judgement import FEWEST_EDGES, Judgement
from graphaudit.model.findings import Defect


def _judgement(evidence: Evidence) -> Judgement:
    """Return the interpretation of the homophily measures, or raise `NotRun`."""
    if evidence.engine.profile.has_sets:
        raise NotRun(ONE_LABEL)
    if evidence.judgement is None:
        raise NotRun(evidence.undefined["h_adj"])
    if (edges := evidence.count("measured_edges")) < FEWEST_EDGES:
        raise NotRun(f"there are too few measured edges ({edges}) to tell")
    return evidence.judgement


def misleading_homophily(evidence: Evidence) -> Defects:
    if _judgement(evidence).misleads:
        h_edge, h_adj = evidence.metrics["h_edge"], evidence.metrics["h_adj"]
        yield Defect(
            f"h_edge is {h_edge:.2f}, but corrected for chance, h_adj is only {h_adj:z.2f}."
        )


def uninformative_graph(evidence: Evidence) -> Defects:
    judgement = _judgement(evidence)
    has_no_pattern = judgement.homophily in ("none", "unknown") and not judgement.lift and judgement.times is None
    if has_no_pattern and judgement.information in ("none", "unknown"):
        chance = evidence.chance["li_edge"]
        yield Defect(
            f"On average, neighbours' labels are hardly more informative than chance: LI is "
            f"{evidence.metrics['li_edge']:.3f}, and shuffled labels give up to {chance.high:.3f}. "
            "Neighbours' features may still be informative.",
        )
