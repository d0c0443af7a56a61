"""The rules, with their stable ids, and running them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphaudit.checks import splits, twins
from graphaudit.checks.baseline import drifted, figure
from graphaudit.checks.evidence import Defects, Evidence, NotRun, share
from graphaudit.engines.base import NodeKind
from graphaudit.errors import listed
from graphaudit.kernels import parallel
from graphaudit.measures.judgement import FEWEST_EDGES, Judgement


@dataclass(frozen=True, kw_only=True)
class Finding:
    rule: str
    severity: str  # "error" or "warning"
    message: str
    examples: tuple[str, ...]
    remedy: str
    waived: str | None = None  # the reason that the settings give


@dataclass(frozen=True)
class Rule:
    severity: str
    find: Callable[[Evidence], Defects]
    remedy: str


def _single_class(evidence: Evidence) -> Defects:
    profile = evidence.engine.profile
    if not profile.labelled:
        yield "No node has a label.", evidence.engine.examples("unlabelled")
    elif "target_assortativity" in evidence.undefined and evidence.count("measured_edges"):
        yield "Every node with an edge has the same target.", evidence.engine.members([0])
    elif len(profile.classes) == 1:
        yield (
            f"Every labelled node has the class {listed(profile.classes)}.",
            evidence.engine.members([0]),
        )


def _no_edges(evidence: Evidence) -> Defects:
    if not evidence.count("measured_edges"):
        yield "No edge joins two labelled nodes.", evidence.engine.examples("isolated")


def _requirement(evidence: Evidence) -> Defects:
    if not evidence.settings.require:
        raise NotRun("nothing is required")
    for requirement in evidence.settings.require:
        key = requirement.key
        if not requirement.holds(value := evidence.figures.get(key)):
            reason = f" ({evidence.undefined[key]})" if key in evidence.undefined else ""
            yield f"{requirement} does not hold: {key} is {figure(value)}{reason}.", ()


def _drift(evidence: Evidence) -> Defects:
    if evidence.baseline is None:
        raise NotRun("no baseline is compared")
    tolerance = evidence.settings.tolerance
    if (before := evidence.baseline.get(evidence.engine.profile.origin.name)) is None:
        yield f"The baseline lacks this graph; it has {listed(evidence.baseline) or 'none'}.", ()
    elif changes := list(drifted(before, evidence.figures, tolerance)):
        yield f"Past the tolerance of {tolerance:g}: {'; '.join(changes)}.", ()


def _tiny_class(evidence: Evidence) -> Defects:
    profile, least = evidence.engine.profile, evidence.settings.thresholds.tiny_class
    if not profile.classes:
        raise NotRun("there are no classes")
    if tiny := np.flatnonzero(profile.sizes < least).tolist():
        sizes = ", ".join(
            f"{listed([profile.classes[at]])} has {profile.sizes[at]}" for at in tiny[:5]
        )
        more = f", and {len(tiny) - 5} more" if len(tiny) > 5 else ""
        yield (
            f"Classes with fewer than {least} nodes: {sizes}{more}.",
            evidence.engine.members(tiny[:1000]),
        )


def _counted(key: str, whole: str, kind: NodeKind, what: str) -> Callable[[Evidence], Defects]:
    def find(evidence: Evidence) -> Defects:
        if count := evidence.count(key):
            profile = evidence.engine.profile
            total = profile.labelled if whole == "labelled nodes" else evidence.count(whole)
            part = f"{count} of {total} {whole} ({share(count, total)})"
            yield f"{what}: {part}.", evidence.engine.examples(kind)

    return find


def _fragmented(evidence: Evidence) -> Defects:
    nodes = evidence.engine.profile.nodes
    found = evidence.engine.components()
    if found.largest < evidence.settings.thresholds.largest_component * nodes:
        largest = f"the largest has {share(found.largest, nodes)} of the nodes"
        yield f"The graph has {found.count} components, and {largest}.", found.outside


def _judgement(evidence: Evidence) -> Judgement:
    if evidence.judgement is None:
        raise NotRun(evidence.undefined["h_adj"])
    if (edges := evidence.count("measured_edges")) < FEWEST_EDGES:
        raise NotRun(f"the measured edges, {edges}, are too few to tell")
    return evidence.judgement


def _misleading_homophily(evidence: Evidence) -> Defects:
    if _judgement(evidence).misleads:
        h_edge, h_adj = evidence.figures["h_edge"], evidence.figures["h_adj"]
        yield f"h_edge is {h_edge:.2f}, but corrected for chance, h_adj is only {h_adj:z.2f}.", ()


def _uninformative_graph(evidence: Evidence) -> Defects:
    found = _judgement(evidence)
    is_plain = found.homophily in ("none", "unknown") and found.lift is None
    if is_plain and found.information in ("none", "unknown"):
        chance = evidence.chance["li_edge"]
        yield (
            f"Neighbours' labels show next to nothing beyond chance: LI is "
            f"{evidence.figures['li_edge']:.3f}, and shuffled labels give up to {chance.high:.3f}. "
            "This says nothing of neighbours' features.",
            (),
        )


RULES = {
    "twin-leakage": Rule(
        "error",
        twins.twin_leakage,
        "keep one node of each group of twins, or keep each group in one split",
    ),
    "split-overlap": Rule(
        "error", splits.overlap, "put each node in at most one of train, validation and test"
    ),
    "single-class": Rule(
        "error", _single_class, "check the label column and what counts as missing"
    ),
    "no-edges": Rule("error", _no_edges, "check that the edges and the labels use the same ids"),
    "requirement": Rule("error", _requirement, "mend the data, or change the requirement"),
    "drift": Rule("error", _drift, "if the change is meant, run with --update-baseline"),
    "tiny-class": Rule("warning", _tiny_class, "merge or drop these classes, or label more nodes"),
    "class-missing-from-train": Rule(
        "warning", splits.class_missing_from_train, "stratify the split by class"
    ),
    "self-loops": Rule(
        "warning",
        _counted("self_loops", "rows", "self-loop", "Rows with equal ends"),
        "remove rows whose two ends are equal",
    ),
    "duplicate-edges": Rule(
        "warning",
        _counted("duplicate_rows", "rows", "repeated", "Rows that repeat an earlier one"),
        "drop the repeats, or merge them into one row with a weight",
    ),
    "isolated-nodes": Rule(
        "warning",
        _counted(
            "isolated_nodes", "labelled nodes", "isolated", "Nodes without a labelled neighbour"
        ),
        "drop them, or waive this rule and say how you score them",
    ),
    "unlabelled-nodes": Rule(
        "warning",
        _counted("unlabelled_nodes", "nodes", "unlabelled", "Nodes without a label"),
        "label them, or waive this rule if that is by design",
    ),
    "fragmented": Rule(
        "warning", _fragmented, "look for lost edges, or keep the largest component"
    ),
    "misleading-homophily": Rule(
        "warning", _misleading_homophily, "report h_adj in place of h_edge, and waive this rule"
    ),
    "uninformative-graph": Rule(
        "warning",
        _uninformative_graph,
        "check that the labels belong to these edges; if so, see with graphaudit probe whether the "
        "graph helps, and waive this rule",
    ),
    "split-shift": Rule(
        "warning", splits.shift, "stratify the split, or waive this rule if the shift is meant"
    ),
}


def run_rules(evidence: Evidence) -> tuple[tuple[Finding, ...], dict[str, str]]:
    """The findings, and for each rule that had nothing to look at, the reason."""
    name = evidence.engine.profile.origin.name
    waivers = {w.rule: w.reason for w in evidence.settings.waive if w.graph in (None, name)}
    not_run = {}

    def run(key: str) -> list[Finding]:
        try:
            defects = list(RULES[key].find(evidence))
        except NotRun as reason:
            not_run[key], defects = str(reason), []
        return [
            Finding(
                rule=key,
                severity=RULES[key].severity,
                message=message,
                examples=examples,
                remedy=RULES[key].remedy,
                waived=waivers.get(key),
            )
            for message, examples in defects
        ]

    # The two slow rules go first, side by side; a SQL engine takes one query at a time.
    slow = ["twin-leakage", "fragmented"] if evidence.engine.name == "memory" else []
    early = dict(zip(slow, parallel.ordered_map(run, slow), strict=True))
    findings = [found for key in RULES for found in (early[key] if key in early else run(key))]
    return tuple(findings), {key: not_run[key] for key in RULES if key in not_run}
