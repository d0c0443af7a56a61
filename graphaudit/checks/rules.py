"""The rules, with their stable ids, and running them.

The findings of several relations as those of one dataset.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Literal

from graphaudit.checks import counts, homophily, splits, times, twins
from graphaudit.checks.baseline import Owner, figure
from graphaudit.checks.drift import drift
from graphaudit.checks.evidence import Defects, Evidence, NotRun
from graphaudit.checks.order_leakage import order_leakage
from graphaudit.errors import listed, quoted
from graphaudit.kernels import parallel
from graphaudit.model.findings import Defect, Finding


@dataclass(frozen=True)
class Rule:
    severity: str
    find: Callable[[Evidence], Defects]
    remedy: str
    # Of several relations it looks at none, at each, or fires only if it does so in all.
    scope: Literal["nodes", "each", "all"] = "nodes"
    is_slow: bool = False  # worth running beside the other slow rules


@dataclass(frozen=True)
class Outcome:
    findings: tuple[Finding, ...]
    not_run: dict[str, str]  # why a rule had nothing to look at
    rules: tuple[str, ...]  # those that were tried


def _requirement(evidence: Evidence) -> Defects:
    if not evidence.settings.require:
        raise NotRun("nothing is required")
    for requirement in evidence.settings.require:
        key = requirement.key
        if not requirement.holds(value := evidence.figures.get(key)):
            reason = f" ({evidence.undefined[key]})" if key in evidence.undefined else ""
            yield Defect(f"{requirement} does not hold: {key} is {figure(value)}{reason}.")


def _label_noise(evidence: Evidence) -> Defects:
    if evidence.wrong_labels is None:
        raise NotRun("--label-noise is not given")
    return evidence.wrong_labels()


def _of_features(name: str) -> Callable[[Evidence], Defects]:
    """The rule in the module of that name, which imports SciPy only if there are features."""

    def find(evidence: Evidence) -> Defects:
        if evidence.nodes.read_features is None and not evidence.nodes.graph().task.download_error:
            raise NotRun("the graph has no features")
        rule: Callable[[Evidence], Defects] = getattr(
            import_module(f"graphaudit.checks.{name}"), name
        )
        return rule(evidence)

    return find


RULES = {
    "twin-leakage": Rule(
        "error",
        twins.twin_leakage,
        "keep one node of each group of twins, or keep each group in one split",
        "each",
        is_slow=True,
    ),
    "split-overlap": Rule(
        "error", splits.overlap, "put each node in at most one of train, validation and test"
    ),
    "feature-leakage": Rule(
        "error",
        _of_features("feature_leakage"),
        "leave these columns out, or waive this rule if they are known before the label is",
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
    "requirement": Rule("error", _requirement, "mend the data, or change the requirement", "each"),
    "drift": Rule("error", drift, "if the change is meant, run with --update-baseline", "each"),
    "tiny-class": Rule(
        "warning", counts.tiny_class, "merge or drop these classes, or label more nodes"
    ),
    "class-missing-from-train": Rule(
        "warning", splits.class_missing_from_train, "stratify the split by class"
    ),
    "self-loops": Rule(
        "warning", counts.self_loops, "remove rows whose two ends are equal", "each"
    ),
    "duplicate-edges": Rule(
        "warning",
        counts.duplicate_edges,
        "drop the repeats, or merge them into one row with a weight",
        "each",
    ),
    "isolated-nodes": Rule(
        "warning",
        counts.isolated_nodes,
        "drop them, or waive this rule and say how you score them",
        "all",
    ),
    "unlabelled-nodes": Rule(
        "warning", counts.unlabelled_nodes, "label them, or waive this rule if that is by design"
    ),
    "fragmented": Rule(
        "warning",
        counts.fragmented,
        "look for lost edges, or keep the largest component",
        "all",
        is_slow=True,
    ),
    "misleading-homophily": Rule(
        "warning",
        homophily.misleading_homophily,
        "report h_adj in place of h_edge, and waive this rule",
        "each",
    ),
    "uninformative-graph": Rule(
        "warning",
        homophily.uninformative_graph,
        "check that the labels belong to these edges; if so, see with graphaudit signal whether "
        "the graph helps, and waive this rule",
        "all",
    ),
    "split-shift": Rule(
        "warning", splits.shift, "stratify the split, or waive this rule if the shift is meant"
    ),
    "small-test-set": Rule(
        "warning",
        splits.small_test_set,
        "test on more nodes, or waive this rule and report intervals",
    ),
    "duplicate-features": Rule(
        "warning",
        _of_features("duplicate_features"),
        "keep each group in one part of the split, as graphaudit fix does, and waive this rule;"
        " delete only exact duplicates",
    ),
    "bad-features": Rule(
        "warning", _of_features("bad_features"), "mend these columns, or leave them out"
    ),
    "order-leakage": Rule(
        "warning",
        order_leakage,
        "shuffle the ids and rows, or waive this rule if no model or split sees them",
    ),
    "edges-before-nodes": Rule(
        "warning", times.edges_before_nodes, "mend the dates, or drop these rows", "each"
    ),
    "label-noise": Rule(
        "warning",
        _label_noise,
        "review the nodes that graphaudit suspects lists, or waive this rule",
    ),
}


def _finding(key: str, defect: Defect, evidence: Evidence) -> Finding:
    waivers = evidence.settings.waivers(evidence.engine.profile.origin.name)
    return Finding(
        defect.message,
        defect.nodes,
        groups=defect.groups,
        rows=defect.rows,
        rule=key,
        columns=defect.columns,
        changes=defect.changes,
        severity="error" if defect.is_grave else RULES[key].severity,
        remedy=RULES[key].remedy,
        waived=waivers.get(key),
    )


def lost_relations(evidence: Evidence, present: set[str]) -> tuple[Finding, ...]:
    """Report the relations that the baseline has for this dataset and that are not `present`."""
    name = evidence.entry.graph
    known = evidence.baseline.relations_of(name) if evidence.baseline else []
    lost = [Owner(name, relation) for relation in known if relation not in present]
    if not lost or evidence.settings.one_relation:
        return ()
    return (
        _finding("drift", Defect(f"The baseline has {listed(lost)}, which is gone."), evidence),
    )


def run_rules(evidence: Evidence) -> Outcome:
    keys = [key for key, rule in RULES.items() if evidence.is_first or rule.scope != "nodes"]
    not_run = {}

    def run(key: str) -> list[Finding]:
        try:
            defects = list(RULES[key].find(evidence))
        except NotRun as reason:
            not_run[key], defects = str(reason), []
        return [_finding(key, defect, evidence) for defect in defects]

    slow = [key for key in keys if RULES[key].is_slow and evidence.engine.is_concurrent]
    early = dict(zip(slow, parallel.ordered_map(run, slow), strict=True))
    findings = [found for key in keys for found in (early[key] if key in early else run(key))]
    return Outcome(
        tuple(findings), {key: not_run[key] for key in keys if key in not_run}, tuple(keys)
    )


def merge(each: Mapping[str, Outcome]) -> Outcome:
    """A rule is not run only if it ran on no relation."""
    findings, not_run = list[Finding](), {}
    for key, rule in RULES.items():
        ran = {
            name: one for name, one in each.items() if key in one.rules and key not in one.not_run
        }
        found = {name: [f for f in one.findings if f.rule == key] for name, one in ran.items()}
        if not ran:
            not_run[key] = next(iter(each.values())).not_run[key]
        elif rule.scope == "nodes":
            findings += next(iter(found.values()))
        elif rule.scope == "each":
            findings += [_said(f"In {quoted(n)}: ", f) for n, own in found.items() for f in own]
        elif all(found.values()):
            name = min(found, key=lambda name: found[name][0].count)
            where = (
                "every relation" if len(ran) == len(each) else "every relation that it applies to"
            )
            findings.append(_said(f"This holds in {where}. In {quoted(name)}: ", found[name][0]))
    return Outcome(tuple(findings), not_run, tuple(RULES))


def _said(opening: str, finding: Finding) -> Finding:
    return replace(finding, message=opening + finding.message)
