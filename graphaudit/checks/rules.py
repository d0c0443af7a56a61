"""The rules, with their stable ids, and running them."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

import numpy as np

from graphaudit.checks import splits, times, twins
from graphaudit.checks.baseline import figure
from graphaudit.checks.drift import drift
from graphaudit.checks.evidence import Defects, Evidence, NotRun, share
from graphaudit.checks.order_leakage import order_leakage
from graphaudit.errors import listed
from graphaudit.kernels import parallel
from graphaudit.measures.catalogue import ONE_LABEL
from graphaudit.measures.judgement import FEWEST_EDGES, Judgement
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


def _single_class(evidence: Evidence) -> Defects:
    profile = evidence.engine.profile
    if not profile.labelled:
        yield Defect("No node has a label.", evidence.engine.unlabelled())
    elif "target_assortativity" in evidence.undefined and evidence.count("measured_edges"):
        yield Defect("Every node with an edge has the same target.", evidence.engine.members([0]))
    elif len(profile.classes) == 1:
        yield Defect(
            f"Every labelled node has the class {listed(profile.classes)}.",
            evidence.engine.members([0]),
        )


def _no_edges(evidence: Evidence) -> Defects:
    if not evidence.count("measured_edges"):
        yield Defect("No edge joins two labelled nodes.", evidence.engine.isolated())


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
        if evidence.nodes.read_features is None:
            raise NotRun("the graph has no features")
        rule: Callable[[Evidence], Defects] = getattr(
            import_module(f"graphaudit.checks.{name}"), name
        )
        return rule(evidence)

    return find


def _tiny_class(evidence: Evidence) -> Defects:
    profile, least = evidence.engine.profile, evidence.settings.thresholds.tiny_class
    if not profile.classes:
        raise NotRun("there are no classes")
    if tiny := np.flatnonzero(profile.sizes < least).tolist():
        sizes = ", ".join(
            f"{listed([profile.classes[at]])} has {profile.sizes[at]}" for at in tiny[:5]
        )
        more = f", and {len(tiny) - 5} more" if len(tiny) > 5 else ""
        yield Defect(
            f"Classes with fewer than {least} nodes: {sizes}{more}.",
            evidence.engine.members(tiny),
        )


def _part(count: int, total: int, whole: str) -> str:
    return f"{count:,} of {total:,} {whole} ({share(count, total)})"


def _self_loops(evidence: Evidence) -> Defects:
    evidence.need_edges()
    if count := evidence.count("self_loops"):
        part = _part(count, evidence.count("rows"), "rows")
        yield Defect(f"Rows with equal ends: {part}.", rows=evidence.engine.self_loops())


def _duplicate_edges(evidence: Evidence) -> Defects:
    if not evidence.count("duplicate_rows"):
        return
    is_dated = evidence.engine.profile.dated
    if rows := times.repeated_events(evidence) if is_dated else evidence.engine.repeats():
        part = _part(len(rows), evidence.count("rows"), "rows")
        when = " at the same time" if is_dated else ""
        yield Defect(f"Rows that repeat an earlier one{when}: {part}.", rows=rows)


def _isolated_nodes(evidence: Evidence) -> Defects:
    if count := evidence.count("isolated_nodes"):
        part = _part(count, evidence.engine.profile.labelled, "labelled nodes")
        yield Defect(f"Nodes without a labelled neighbour: {part}.", evidence.engine.isolated())


def _unlabelled_nodes(evidence: Evidence) -> Defects:
    if count := evidence.count("unlabelled_nodes"):
        part = _part(count, evidence.count("nodes"), "nodes")
        yield Defect(f"Nodes without a label: {part}.", evidence.engine.unlabelled())


def _fragmented(evidence: Evidence) -> Defects:
    evidence.need_edges()
    nodes = evidence.engine.profile.nodes
    found = evidence.engine.components()
    if found.largest < evidence.settings.thresholds.largest_component * nodes:
        largest = f"the largest has {share(found.largest, nodes)} of the nodes"
        yield Defect(f"The graph has {found.count:,} components, and {largest}.", found.outside)


def _judgement(evidence: Evidence) -> Judgement:
    if evidence.engine.profile.has_sets:
        raise NotRun(ONE_LABEL)
    if evidence.judgement is None:
        raise NotRun(evidence.undefined["h_adj"])
    if (edges := evidence.count("measured_edges")) < FEWEST_EDGES:
        raise NotRun(f"the measured edges, {edges}, are too few to tell")
    return evidence.judgement


def _misleading_homophily(evidence: Evidence) -> Defects:
    if _judgement(evidence).misleads:
        h_edge, h_adj = evidence.figures["h_edge"], evidence.figures["h_adj"]
        yield Defect(
            f"h_edge is {h_edge:.2f}, but corrected for chance, h_adj is only {h_adj:z.2f}."
        )


def _uninformative_graph(evidence: Evidence) -> Defects:
    found = _judgement(evidence)
    is_plain = found.homophily in ("none", "unknown") and not found.lift and found.times is None
    if is_plain and found.information in ("none", "unknown"):
        chance = evidence.chance["li_edge"]
        yield Defect(
            f"On average, neighbours' labels show next to nothing beyond chance: LI is "
            f"{evidence.figures['li_edge']:.3f}, and shuffled labels give up to {chance.high:.3f}. "
            "This says nothing of neighbours' features.",
        )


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
        "error", _single_class, "check the label column and what counts as missing"
    ),
    "no-edges": Rule(
        "error", _no_edges, "check that the edges and the labels use the same ids", "each"
    ),
    "requirement": Rule("error", _requirement, "mend the data, or change the requirement", "each"),
    "drift": Rule("error", drift, "if the change is meant, run with --update-baseline", "each"),
    "tiny-class": Rule("warning", _tiny_class, "merge or drop these classes, or label more nodes"),
    "class-missing-from-train": Rule(
        "warning", splits.class_missing_from_train, "stratify the split by class"
    ),
    "self-loops": Rule(
        "warning",
        _self_loops,
        "remove rows whose two ends are equal",
        "each",
    ),
    "duplicate-edges": Rule(
        "warning",
        _duplicate_edges,
        "drop the repeats, or merge them into one row with a weight",
        "each",
    ),
    "isolated-nodes": Rule(
        "warning",
        _isolated_nodes,
        "drop them, or waive this rule and say how you score them",
        "all",
    ),
    "unlabelled-nodes": Rule(
        "warning",
        _unlabelled_nodes,
        "label them, or waive this rule if that is by design",
    ),
    "fragmented": Rule(
        "warning",
        _fragmented,
        "look for lost edges, or keep the largest component",
        "all",
        is_slow=True,
    ),
    "misleading-homophily": Rule(
        "warning",
        _misleading_homophily,
        "report h_adj in place of h_edge, and waive this rule",
        "each",
    ),
    "uninformative-graph": Rule(
        "warning",
        _uninformative_graph,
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
        "keep one node of each group, or keep each group in one split and waive this rule",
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


def lost_relations(evidence: Evidence, entries: set[str]) -> tuple[Finding, ...]:
    """Those that the baseline has for this dataset, and that are not among its `entries` now."""
    name = evidence.engine.profile.origin.name
    known = evidence.baseline.graphs if evidence.baseline else ()
    lost = [key for key in known if key.startswith(f"{name} (") and key not in entries]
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
