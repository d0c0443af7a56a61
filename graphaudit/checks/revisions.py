"""Findings that the release which wrote a baseline could not have made.

An upgrade must not fail a check of data that has not changed. Such findings are therefore shown,
but waived, until the data drifts or the baseline is updated.
"""

from dataclasses import replace

from graphaudit.checks.baseline import Baseline, Metrics, Owner
from graphaudit.checks.rules import Outcome
from graphaudit.model.dataset import EDGES
from graphaudit.model.findings import Finding
from graphaudit.model.graph import Origin

# The revision in which each rule appeared, for those that came after the first.
_RULE_REVISIONS = dict.fromkeys(
    (
        *("suspicious-feature", "relation-leakage", "neighbour-label-leakage"),
        *("near-perfect-score", "split-coverage"),
    ),
    2,
)
_DEFAULTS_REVISION = 2  # before it, features and dates were read only on request
_FEATURE_RULES = ("feature-leakage", "duplicate-features", "bad-features")
_OPTIONS_OF_DATE_RULES = {
    "time-leakage": {"node_time_col"},
    "edges-before-nodes": {"node_time_col", "time_col"},
}
_REASON = (
    "The baseline is from a release that could not find this. It shows no drift, but records no "
    "columns, so this may be new. It counts once the data drifts or the baseline is updated."
)


def waive_new_findings(outcome: Outcome, baseline: Baseline, origin: Origin) -> Outcome:
    """Waive the findings that are newer than the baseline, if the data matches the baseline."""
    entries = [Owner(origin.name, name) for name in baseline.relations_of(origin.name)]
    key = baseline.key_of(next(iter(entries), Owner(origin.name, EDGES)))
    has_drifted = any(
        finding.rule == "drift" and not finding.waived for finding in outcome.findings
    )
    if key is None or has_drifted:
        return outcome
    accepted_revision = baseline.revisions.get(origin.name, 1)
    findings = tuple(
        replace(finding, waived=_REASON)
        if finding.level in ("error", "warning")
        and _first_revision(finding, baseline.graphs[key], origin) > accepted_revision
        else finding
        for finding in outcome.findings
    )
    return replace(outcome, findings=findings)


def _first_revision(finding: Finding, accepted: Metrics, origin: Origin) -> int:
    """Return the first revision of the rules that makes this finding with the same options."""
    stated = set(origin.options).union(*origin.relations.values())
    needs_default_dates = not _OPTIONS_OF_DATE_RULES.get(finding.rule, set()) <= stated
    has_stated_features = accepted.get("features") != 0 or "feature_cols" in stated
    needs_default_features = finding.rule in _FEATURE_RULES and not has_stated_features
    return max(
        finding.revision,
        _RULE_REVISIONS.get(finding.rule, 1),
        _DEFAULTS_REVISION if needs_default_dates or needs_default_features else 1,
    )
