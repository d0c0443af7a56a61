"""The table of rules by their stable ids, and the functions that run them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import Literal

from graphaudit.checks import counts, graph_leakage, leakage, metrics, splits, times, twins
from graphaudit.checks.bad_features import bad_features
from graphaudit.checks.baseline import Owner
from graphaudit.checks.duplicate_features import duplicate_features
from graphaudit.checks.evidence import Defects, Evidence, NotRequested, NotRun
from graphaudit.errors import listed, quoted
from graphaudit.kernels import parallel
from graphaudit.model.findings import Defect, Finding


@dataclass(frozen=True)
class Rule:
    severity: str
    find: Callable[[Evidence], Defects]
    remedy: str
    # With several relations, a rule runs once on the "nodes", is reported for "each" relation, is
    # reported only if it fires in "all" of them, or is reported for the "isolated" nodes of all.
    scope: Literal["nodes", "each", "all", "isolated"] = "nodes"
    is_slow: bool = False  # slow rules run in parallel


@dataclass(frozen=True)
class Outcome:
    """The findings of the rules on one relation, or on a whole dataset."""

    findings: tuple[Finding, ...]
    not_run: dict[str, NotRun]  # the reason, by rule id
    rules: tuple[str, ...]  # the ids of the rules that were tried
    has_shared_nodes: bool = False  # the relation has rows, which lead to nodes of another type


def _label_noise(evidence: Evidence) -> Defects:
    if evidence.wrong_labels is None:
        raise NotRequested("--label-noise is not given")
    return evidence.wrong_labels()


RULES = {
    "twin-leakage": Rule(
        "error",
        twins.twin_leakage,
        "keep one node of each group of twins, or keep each group in one part of the split",
        "each",
        is_slow=True,
    ),
    "split-overlap": Rule(
        "error", splits.overlap, "put each node in at most one of train, validation and test"
    ),
    "feature-leakage": Rule(
        "error",
        leakage.feature_leakage,
        "leave these columns out, or waive this rule if they are known before the label is",
    ),
    "relation-leakage": Rule(
        "error",
        graph_leakage.relation_leakage,
        "leave this relation or table out, or waive this rule if its rows exist before the label",
    ),
    "neighbour-label-leakage": Rule(
        "error",
        graph_leakage.neighbour_label_leakage,
        "leave this column out, or compute it from training labels or earlier labels only",
    ),
    "empty-split": Rule(
        "error", splits.empty, "give each split training nodes, and test nodes of every class"
    ),
    "time-leakage": Rule(
        "error",
        times.time_leakage,
        "split by date, or waive this rule if the model will not predict the future",
    ),
    "single-class": Rule(
        "error", counts.single_class, "check the label column and what counts as missing"
    ),
    "no-edges": Rule(
        "error", counts.no_edges, "check that the edges and the labels use the same ids", "each"
    ),
    "requirement": Rule(
        "error", metrics.requirement, "fix the data, or change the requirement", "each"
    ),
    "drift": Rule(
        "error", metrics.drift, "if the change is intended, run with --update-baseline", "each"
    ),
    "suspicious-feature": Rule(
        "warning",
        leakage.suspicious_feature,
        "check when these columns become known, and leave them out or waive this rule",
    ),
    "near-perfect-score": Rule(
        "warning",
        graph_leakage.near_perfect_score,
        "look for inputs that were made from the label, or waive this rule if the task is easy",
    ),
    "tiny-class": Rule(
        "warning", counts.tiny_class, "merge or drop these classes, or label more nodes"
    ),
    "class-missing-from-train": Rule(
        "warning", splits.class_missing_from_train, "stratify the split by class"
    ),
    "self-loops": Rule(
        "warning", counts.self_loops, "remove the rows whose source and target are equal", "each"
    ),
    "duplicate-edges": Rule(
        "warning",
        counts.duplicate_edges,
        "drop the repeats, or merge them into one row with a weight",
        "each",
    ),
    "isolated-nodes": Rule(
        "info",
        counts.isolated_nodes,
        "drop them, or say how you score them",
        "isolated",
    ),
    "unlabelled-nodes": Rule(
        "info", counts.unlabelled_nodes, "label them, unless that is by design"
    ),
    "fragmented": Rule(
        "warning",
        counts.fragmented,
        "look for lost edges, or keep the largest component",
        "all",
        is_slow=True,
    ),
    "misleading-homophily": Rule(
        "info",
        metrics.misleading_homophily,
        "report h_adj instead of h_edge",
        "each",
    ),
    "uninformative-graph": Rule(
        "info",
        metrics.uninformative_graph,
        "check that the labels belong to these edges; if so, run graphaudit signal to see whether "
        "the graph helps",
        "all",
    ),
    "split-shift": Rule(
        "warning", splits.shift, "stratify the split, or waive this rule if the shift is intended"
    ),
    "split-coverage": Rule(
        "warning",
        splits.coverage,
        "put each labelled node, and no other, in one part of the split, or waive this rule",
    ),
    "small-test-set": Rule(
        "warning",
        splits.small_test_set,
        "test on more nodes, or waive this rule and report intervals",
    ),
    "duplicate-features": Rule(
        "warning",
        duplicate_features,
        "keep each group in one part of the split, as graphaudit fix does, and waive this rule;"
        " delete only exact duplicates",
    ),
    "bad-features": Rule(
        "warning",
        bad_features,
        "fix or leave out any such columns, and give each labelled node a row",
    ),
    "order-leakage": Rule(
        "warning",
        leakage.order_leakage,
        "shuffle the ids and rows, or waive this rule if no model or split sees them",
    ),
    "edges-before-nodes": Rule(
        "warning", times.edges_before_nodes, "fix the dates, or drop these rows", "each"
    ),
    "label-noise": Rule(
        "warning",
        _label_noise,
        "review the nodes that graphaudit suspects lists, or waive this rule",
    ),
}


def _finding(key: str, defect: Defect, evidence: Evidence) -> Finding:
    """Return a defect with its rule's id, severity, remedy and waiver."""
    origin = evidence.engine.profile.origin
    if RULES[key].scope == "each" and origin.relation and not defect.relations:
        defect = replace(defect, relations=(origin.relation,))
    return Finding(
        **{field.name: getattr(defect, field.name) for field in fields(Defect)},
        rule=key,
        severity="error" if defect.is_error else RULES[key].severity,
        remedy=RULES[key].remedy,
        waived=evidence.settings.waiver_reason(origin.name, key, defect.columns, defect.relations),
    )


def lost_relations(evidence: Evidence, present: set[str]) -> tuple[Finding, ...]:
    """Report the relations that the baseline has for this dataset and that are not `present`."""
    name = evidence.entry.graph
    known = evidence.baseline.relations_of(name) if evidence.baseline else []
    present = present | {copy.relation for copy in evidence.engine.profile.origin.label_copies}
    lost = [Owner(name, relation) for relation in known if relation not in present]
    if not lost or evidence.settings.one_relation:
        return ()
    defect = Defect(f"The baseline has {listed(lost)}, which is gone.")
    return (_finding("drift", defect, evidence),)


def run_rules(evidence: Evidence) -> Outcome:
    """Run the rules on one relation. Those on nodes run only with the first relation."""
    keys = [key for key, rule in RULES.items() if evidence.is_first or rule.scope != "nodes"]
    not_run = {}

    def run(key: str) -> list[Finding]:
        try:
            defects = list(RULES[key].find(evidence))
        except NotRun as reason:
            not_run[key], defects = reason.with_traceback(None), []
        return [_finding(key, defect, evidence) for defect in defects]

    slow = [key for key in keys if RULES[key].is_slow and evidence.engine.is_concurrent]
    slow_findings = dict(zip(slow, parallel.ordered_map(run, slow), strict=True))
    findings = chain(*(slow_findings[key] if key in slow else run(key) for key in keys))
    return Outcome(
        tuple(findings),
        {key: not_run[key] for key in keys if key in not_run},
        tuple(keys),
        has_shared_nodes=bool(evidence.engine.profile.shared and evidence.count("rows")),
    )


def merge(outcomes: Mapping[str, Outcome], evidence: Evidence) -> Outcome:
    """Combine the outcomes of a dataset's relations, according to each rule's `scope`."""
    findings, not_run = list[Finding](), {}
    for key, rule in RULES.items():
        by_relation = {
            name: [finding for finding in outcome.findings if finding.rule == key]
            for name, outcome in outcomes.items()
            if key in outcome.rules and key not in outcome.not_run
        }
        if key == "no-edges" and not all(by_relation.values()):
            # That no two customers share an address is no defect if something else links them.
            by_relation = {
                name: own
                for name, own in by_relation.items()
                if not (own and outcomes[name].has_shared_nodes)
            }
        if not by_relation:
            not_run[key] = next(iter(outcomes.values())).not_run[key]
        elif rule.scope == "nodes":
            findings += next(iter(by_relation.values()))
        elif rule.scope == "each":
            for name, own in by_relation.items():
                findings += [_prefixed(f"In {quoted(name)}: ", finding) for finding in own]
        elif not all(by_relation.values()):
            continue
        elif len(by_relation) < len(outcomes):  # a relation that was skipped may overturn it
            not_run[key] = next(o.not_run[key] for o in outcomes.values() if key in o.not_run)
        elif rule.scope == "isolated":
            isolated = [own[0].nodes for own in by_relation.values()]
            defects = counts.isolated_in_all(evidence, isolated)
            findings += [_finding(key, defect, evidence) for defect in defects]
        else:
            name = min(by_relation, key=lambda name: by_relation[name][0].count)
            prefix = f"This holds in each of {listed(by_relation)}. In {quoted(name)}: "
            findings.append(_prefixed(prefix, by_relation[name][0]))
    return Outcome(tuple(findings), not_run, tuple(RULES))


def _prefixed(prefix: str, finding: Finding) -> Finding:
    return replace(
        finding, message=prefix + finding.message, first_sentence=prefix + finding.headline
    )
