"""The rules, with their stable ids, and running them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphaudit import parallel
from graphaudit.checks import splits
from graphaudit.checks.baseline import drifted, figure
from graphaudit.checks.evidence import Defects, Evidence, share
from graphaudit.engines.base import CannotServe, NodeKind
from graphaudit.errors import listed
from graphaudit.measures import judgement
from graphaudit.summaries import Twins

_NEIGHBOURS = {"out": "out-neighbours", "in": "in-neighbours", "undirected": "neighbours"}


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


def _twin_leakage(evidence: Evidence) -> Defects:
    profile = evidence.engine.profile
    many = evidence.settings.thresholds.twin_share * profile.nodes
    if (
        profile.regression
        and (found := max(evidence.engine.twins(), key=lambda t: t.nodes)).nodes > many
    ):
        yield (
            f"{found.nodes} nodes ({share(found.nodes, profile.nodes)}) have a twin, and whether "
            "twins share their target can only be tested on classes; give --bins K.",
            found.examples,
        )
    if len(profile.classes) < 2:
        return
    chance = float(np.square(profile.sizes / profile.labelled).sum())

    def leak(twins: Twins) -> bool:
        """Labels agree at least halfway from chance to always, and not by luck."""
        if twins.nodes <= many or not twins.compared:
            return False
        luck = 3 * math.sqrt(chance * (1 - chance) / (twins.compared - twins.groups))
        return twins.agreement / twins.compared - chance > max((1 - chance) / 2, luck)

    if worst := max(filter(leak, evidence.engine.twins()), key=lambda t: t.nodes, default=None):
        message = (
            f"{worst.nodes} nodes ({share(worst.nodes, profile.nodes)}) have a twin with exactly "
            f"the same {_NEIGHBOURS[worst.neighbours]}, and twins share their label "
            f"{share(worst.agreement, worst.compared)} of the time ({chance:.0%} by chance)."
        )
        if worst.copyable:
            answered, asked = worst.copyable
            message += f" Copying a training twin answers {answered} of {asked} test nodes."
        yield message, worst.examples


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
    for requirement in evidence.settings.require:
        key = requirement.key
        if not requirement.holds(value := evidence.figures.get(key)):
            reason = f" ({evidence.undefined[key]})" if key in evidence.undefined else ""
            yield f"{requirement} does not hold: {key} is {figure(value)}{reason}.", ()


def _drift(evidence: Evidence) -> Defects:
    if evidence.baseline is None:
        return
    tolerance = evidence.settings.tolerance
    if (before := evidence.baseline.get(evidence.engine.profile.origin.name)) is None:
        yield f"The baseline lacks this graph; it has {listed(evidence.baseline) or 'none'}.", ()
    elif changes := list(drifted(before, evidence.figures, tolerance)):
        yield f"Past the tolerance of {tolerance:g}: {'; '.join(changes)}.", ()


def _tiny_class(evidence: Evidence) -> Defects:
    profile, least = evidence.engine.profile, evidence.settings.thresholds.tiny_class
    if profile.classes and (tiny := np.flatnonzero(profile.sizes < least).tolist()):
        sizes = ", ".join(
            f"{listed([profile.classes[at]])} has {profile.sizes[at]}" for at in tiny[:5]
        )
        more = f", and {len(tiny) - 5} more" * (len(tiny) > 5)
        yield (
            f"Classes with fewer than {least} nodes: {sizes}{more}.",
            evidence.engine.members(tiny[:1000]),
        )


def _counted(key: str, whole: str, kind: NodeKind, what: str) -> Callable[[Evidence], Defects]:
    def find(evidence: Evidence) -> Defects:
        if count := evidence.count(key):
            total = evidence.count(whole)
            part = f"{count} of {total} {whole} ({share(count, total)})"
            yield f"{what}: {part}.", evidence.engine.examples(kind)

    return find


def _fragmented(evidence: Evidence) -> Defects:
    nodes = evidence.engine.profile.nodes
    found = evidence.engine.components()
    if found.largest < evidence.settings.thresholds.largest_component * nodes:
        largest = f"the largest has {share(found.largest, nodes)} of the nodes"
        yield f"The graph has {found.count} components, and {largest}.", found.outside


def _misleading_homophily(evidence: Evidence) -> Defects:
    h_edge, h_adj = evidence.figures["h_edge"], evidence.figures["h_adj"]
    if h_edge is not None and h_adj is not None and judgement.misleads(h_edge, h_adj):
        yield f"h_edge is {h_edge:.2f}, but corrected for chance, h_adj is only {h_adj:z.2f}.", ()


def _uninformative_graph(evidence: Evidence) -> Defects:
    li_edge, chance = evidence.figures["li_edge"], evidence.chance.get("li_edge")
    if li_edge is not None and chance and not judgement.information_above_chance(li_edge, chance):
        yield f"LI is {li_edge:.3f}, hardly more than random wiring gives ({chance.mean:.3f}).", ()


RULES = {
    "twin-leakage": Rule(
        "error",
        _twin_leakage,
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
        "drop the repeats, or turn them into weights",
    ),
    "isolated-nodes": Rule(
        "warning",
        _counted(
            "isolated_nodes", "nodes", "isolated", "Labelled nodes without a labelled neighbour"
        ),
        "drop them, or say how you score them",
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
        "warning", _misleading_homophily, "report h_adj in place of h_edge"
    ),
    "uninformative-graph": Rule(
        "warning",
        _uninformative_graph,
        "compare with a model that ignores the edges, as graphaudit probe does",
    ),
    "split-shift": Rule(
        "warning", splits.shift, "stratify the split, or say that the shift is meant"
    ),
}


def run_rules(evidence: Evidence) -> list[Finding]:
    name = evidence.engine.profile.origin.name
    waivers = {w.rule: w.reason for w in evidence.settings.waive if w.graph in (None, name)}

    def run(key: str) -> list[Finding]:
        severity, remedy = RULES[key].severity, RULES[key].remedy
        try:
            defects = list(RULES[key].find(evidence))
        except CannotServe as refusal:  # a check that cannot run does not pass
            defects = [(f"This rule could not run. {refusal.message}", ())]
            severity, remedy = "error", f"{refusal.hint}, or waive the rule"
        return [
            Finding(
                rule=key,
                severity=severity,
                message=message,
                examples=examples,
                remedy=remedy,
                waived=waivers.get(key),
            )
            for message, examples in defects
        ]

    # The two slow rules go first, side by side; a SQL engine takes one query at a time.
    slow = ["twin-leakage", "fragmented"] if evidence.engine.name == "memory" else []
    early = dict(zip(slow, parallel.ordered_map(run, slow), strict=True))
    return [finding for key in RULES for finding in (early[key] if key in early else run(key))]
