"""Rules on a graph's metrics: user requirements, drift from the baseline, and homophily."""

from graphaudit.checks.baseline import (
    Metrics,
    Owner,
    changed_fingerprints,
    changed_metrics,
    format_metric,
)
from graphaudit.checks.evidence import Defects, Evidence, NotRequested, NotRun
from graphaudit.errors import listed
from graphaudit.measures.catalogue import MULTI_LABEL_REASON
from graphaudit.measures.judgement import MIN_EDGES, Judgement
from graphaudit.model import names
from graphaudit.model.columns import RawColumns
from graphaudit.model.dataset import EDGES
from graphaudit.model.features import FeatureMatrix
from graphaudit.model.findings import Defect


def requirement(evidence: Evidence) -> Defects:
    """Report each `--require` condition that does not hold."""
    if not evidence.settings.require:
        raise NotRequested("nothing is required")
    for condition in evidence.settings.require:
        key = condition.key
        if not condition.holds(value := evidence.metrics.get(key)):
            reason = f" ({evidence.undefined[key]})" if key in evidence.undefined else ""
            yield Defect(f"{condition} does not hold: {key} is {format_metric(value)}{reason}.")


def drift(evidence: Evidence) -> Defects:
    """Report the metrics and fingerprints that differ from the baseline beyond the tolerance."""
    if evidence.baseline is None:
        raise NotRequested("no baseline is compared")
    tolerance, graphs = evidence.settings.tolerance, evidence.baseline.graphs
    name = evidence.engine.profile.origin.name
    if (entry := evidence.baseline.key_of(evidence.entry)) is None:
        has_graph_entry = evidence.baseline.key_of(Owner(name, EDGES)) is not None
        if has_graph_entry and not evidence.baseline.relations_of(name):
            raise NotRun("the baseline has no relations")
        is_column = evidence.entry.relation in evidence.engine.profile.origin.column_relations
        if is_column and evidence.baseline.relations_of(name):
            raise NotRun("the baseline does not have this column as a relation")
        yield Defect(f"This graph is not in the baseline, which has {listed(graphs) or 'none'}.")
        return
    accepted = dict(graphs[entry])
    if name not in evidence.baseline.revisions and _may_be_recounted(accepted, evidence):
        del accepted["features"]
    changes = list(changed_metrics(accepted, evidence.metrics, tolerance))
    descriptions = [f"{key} went from {old} to {new}" for key, old, new in changes]
    if evidence.is_first and (old := evidence.baseline.fingerprints.get(name)):
        try:
            sketch_changes = list(changed_fingerprints(old, evidence.nodes.fingerprints, tolerance))
        except NotRun as reason:
            if not changes:
                raise NotRun(f"the metrics match the baseline, but {reason}") from None
            sketch_changes = []
        changes += [(key, "as accepted", change) for key, change in sketch_changes]
        descriptions += [f"{key}: {change}" for key, change in sketch_changes]
    if changes:
        message = f"These changes exceed the tolerance of {tolerance:g}: {'; '.join(descriptions)}."
        yield Defect(message, changes=tuple(changes))


def _may_be_recounted(accepted: Metrics, evidence: Evidence) -> bool:
    """Return whether the same data may have had an older baseline's number of features.

    Earlier releases took no node column by default. From the columns of `--feature-cols rest` or a
    table, they left out texts that hardly repeat, and those named like a row index or a split.
    """
    origin = evidence.engine.profile.origin
    if "features" not in accepted or origin.column_use is None:
        return False
    old, new = accepted["features"], evidence.metrics["features"]
    if old is None or new is None:
        return old is None or origin.column_use.is_default
    features = evidence.nodes.features_or_error
    raw = features.raw if isinstance(features, FeatureMatrix) else RawColumns()
    if new < old:
        return old - new <= len(raw.unexamined)
    newly_used = sum(
        column.kind in ("text", "date")
        or column.is_identifier
        or column.spellings is not None
        or names.is_index(column.name)
        or names.key(column.name) in names.PART_OF_MASK
        for column in raw.columns
    )
    return (origin.column_use.is_default and old == 0) or new - old <= newly_used


def _judgement(evidence: Evidence) -> Judgement:
    """Return the interpretation of the homophily measures, or raise `NotRun`."""
    if evidence.engine.profile.is_multilabel:
        raise NotRun(MULTI_LABEL_REASON)
    if evidence.judgement is None:
        raise NotRun(evidence.undefined["h_adj"])
    if (edges := evidence.count("measured_edges")) < MIN_EDGES:
        raise NotRun(f"there are too few measured edges ({edges}) to tell")
    return evidence.judgement


def misleading_homophily(evidence: Evidence) -> Defects:
    if _judgement(evidence).misleads:
        h_edge, h_adj = evidence.metrics["h_edge"], evidence.metrics["h_adj"]
        yield Defect(
            f"h_edge is {h_edge:.2f}, but corrected for chance, h_adj is only {h_adj:z.2f}."
        )


def uninformative_graph(evidence: Evidence) -> Defects:
    """Report a graph that shows neither homophily, heterophily nor label informativeness.

    A graph passes if a rare class links to itself beyond chance (`lift`), or if h_edge differs
    from its chance level although h_adj is near 0 (`times`).
    """
    judgement = _judgement(evidence)
    has_no_pattern = (
        judgement.homophily in ("none", "unknown")
        and not judgement.lift
        and judgement.times is None
    )
    if has_no_pattern and judgement.information in ("none", "unknown"):
        chance = evidence.chance["li_edge"]
        headline = (
            f"On average, neighbours' labels are hardly more informative than chance: LI is "
            f"{evidence.metrics['li_edge']:.3f}, and shuffled labels give up to {chance.high:.3f}."
        )
        yield Defect(
            f"{headline} Neighbours' features may still be informative.", first_sentence=headline
        )
