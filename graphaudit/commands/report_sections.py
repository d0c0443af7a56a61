"""The parts of `report`'s page that no other command has: answers, direction and charts."""

from collections.abc import Iterator, Sequence

import numpy as np

from graphaudit.commands.check import NEAR_PERFECT, Check
from graphaudit.commands.command_line import CommandLine
from graphaudit.commands.directed import Directed
from graphaudit.commands.signal_result import Signal
from graphaudit.commands.stats import Stats
from graphaudit.commands.stats_full import PerNodeMeasures
from graphaudit.errors import quoted
from graphaudit.kernels.types import Array
from graphaudit.leaks.quick_models import describe_score
from graphaudit.leaks.results import ERROR_RULES, NEAR_PERFECT_SCORE
from graphaudit.measures.direction import to_nested_lists
from graphaudit.model.findings import Finding
from graphaudit.model.summaries import Summary
from graphaudit.privacy import public_text
from graphaudit.render.document import Answer, Chart, HeatMap, LineChart

# By rule: how labels leak.
_LEAKS = {
    "twin-leakage": "through copies of nodes",
    "duplicate-features": "through copies of features",
    "feature-leakage": "through a feature",
    "relation-leakage": "through a relation",
    "neighbour-label-leakage": "through a column made from neighbours' labels",
    "time-leakage": "from the future",
    "split-overlap": "between overlapping splits",
}
_SUSPECTED_LEAKS = ("suspicious-feature", NEAR_PERFECT)
# By rule: the options with which `fix` repairs it.
_FIX_OPTIONS = {
    **dict.fromkeys(("twin-leakage", "duplicate-features", "split-overlap"), ""),
    **dict.fromkeys(ERROR_RULES, " --drop-leaks"),
    "time-leakage": " --resplit time",
    "empty-split": " --resplit random",
}
# Warnings that make test scores unreliable. The others describe the graph.
_SCORE_WARNINGS = (
    *_SUSPECTED_LEAKS,
    *("duplicate-features", "label-noise", "small-test-set", "class-missing-from-train"),
    *("split-shift", "order-leakage", "bad-features", "edges-before-nodes", "tiny-class"),
    "split-coverage",
)
_SCORED_INPUTS = {"features": "own features", "graph": "the labels of training neighbours"}
_MAX_HEADLINES = 3  # more would push the other answers off the first screen
_MAX_HEATMAP_CLASSES = 20  # more would not be legible
_MIN_NODES_PER_BIN = 10


def _unwaived(check: Check, severity: str) -> list[Finding]:
    return [finding for finding in check.findings if finding.level == severity]


def _score_warnings(check: Check) -> list[Finding]:
    return [finding for finding in _unwaived(check, "warning") if finding.rule in _SCORE_WARNINGS]


def _rule_list(findings: Sequence[Finding]) -> str:
    return ", ".join(dict.fromkeys(finding.rule for finding in findings))


def answer_checks(check: Check, signal: Signal | None) -> Answer:
    """Answer "What did the checks find?", with what they tested and could not test."""
    verdict, tone, sentences = _summarise_findings(check)
    if score := _near_perfect_score(check, signal):
        if tone == "error":
            sentences = [score, verdict, *sentences]
        else:
            sentences = [score, "Suspect a leak until you can explain it.", *_concerns(check)]
        verdict, tone = "A score is near-perfect.", "error" if tone == "error" else "warning"
    notes = check.coverage.sentences()
    return Answer("What did the checks find?", verdict, " ".join(sentences), tone, notes=notes)


def _summarise_findings(check: Check) -> tuple[str, str, list[str]]:
    """Return a verdict, its tone and its details, from the most severe findings."""
    errors, warnings = _unwaived(check, "error"), _unwaived(check, "warning")
    if leaks := [finding for finding in errors if finding.rule in _LEAKS]:
        ways = " and ".join(dict.fromkeys(_LEAKS[finding.rule] for finding in leaks))
        return f"Labels leak {ways}.", "error", _headlines(leaks)
    if failing := errors or [finding for finding in warnings if check.fails(finding)]:
        return f"It fails {_rule_list(failing)}.", "error", _headlines(failing)
    if concerns := _concerns(check):
        return "Read the scores with care.", "warning", concerns
    rest = [f"Warnings: {_rule_list(warnings)}."] if warnings else []
    coverage = check.coverage
    if coverage.has_gaps or not coverage.leak_scope:
        return "No rule found an error, but not everything was tested.", "", rest
    return f"No leak was found in {coverage.leak_scope}.", "good", rest


def _concerns(check: Check) -> list[str]:
    """Describe the waived leaks and errors, and the warnings that make scores unreliable."""
    waived = [
        f"The {finding.severity} {finding.rule} is waived: {quoted(finding.waived)}."
        for finding in check.findings
        if finding.waived and (finding.severity == "error" or finding.rule in _SUSPECTED_LEAKS)
    ]
    warnings = [finding for finding in _score_warnings(check) if finding.rule != NEAR_PERFECT]
    see = [f"See {_rule_list(warnings)}."] if warnings else []
    return [*dict.fromkeys(waived), *_headlines(warnings), *see]


def _headlines(findings: Sequence[Finding]) -> list[str]:
    more = len(findings) - _MAX_HEADLINES
    rest = [f"There are {more:,} more such findings."] if more > 1 else []
    return [f.headline for f in (findings[:_MAX_HEADLINES] if rest else findings)] + rest


def _near_perfect_score(check: Check, signal: Signal | None) -> str | None:
    """State a near-perfect score, from `check`'s quick model or else from those of `signal`."""
    for finding in check.findings:
        if finding.rule == NEAR_PERFECT:
            return finding.headline
    # The rule is silent if a reported leak explains the score, and `signal` leaves that leak out.
    for inputs, score in check.leak_audit.scores.items():
        if score >= NEAR_PERFECT_SCORE:
            return describe_score(f"{_SCORED_INPUTS[inputs]}, suspected leaks included,", score)
    return None if signal is None else signal.near_perfect_text()


def _has_leak(check: Check) -> bool:
    return any(finding.rule in _LEAKS and finding.severity == "error" for finding in check.findings)


def answer_graph_gain(check: Check, signal: Signal | None, reason_not_run: str) -> Answer:
    """Answer "Does the graph help?" with the verdict of `signal`, unless labels leak."""
    question = "Does the graph help?"
    if signal is None:
        return Answer(question, "Not tested.", f"{reason_not_run}.", "warning")
    # `signal` leaves out the leaking columns and relations that are not waived, but no other leak.
    errors = {finding.rule for finding in check.findings if finding.severity == "error"}
    if signal.exclusion.waived or errors & (_LEAKS.keys() - ERROR_RULES):
        sentences = [f"{signal.gain_clause()}, leak included.", *signal.qualifications()]
        return Answer(question, "The leak distorts the answer.", " ".join(sentences), "warning")
    verdicts = {"yes": ("Yes.", "good"), "no": ("No.", ""), "unclear": ("Unclear.", "warning")}
    verdict, tone = verdicts[signal.graph_helps]
    if signal.graph_verdict.outcome == "not tested":
        verdict = "Not tested."
    return Answer(
        question, verdict, " ".join([signal.graph_text(), *map(public_text, signal.caveats)]), tone
    )


def answer_next_step(
    check: Check, signal: Signal | None, command_line: CommandLine, *, can_probe: bool
) -> Answer:
    """Answer "What next?" with the most urgent step and its commands."""

    def step(verdict: str, text: str, *commands: str) -> Answer:
        return Answer("What next?", verdict, text, "", [f"graphaudit {line}" for line in commands])

    source = command_line.source or "SOURCE"
    errors, concerns = _unwaived(check, "error"), _score_warnings(check)
    check_command = f"check {source}{command_line.config}"
    if flags := {_FIX_OPTIONS[finding.rule] for finding in errors if finding.rule in _FIX_OPTIONS}:
        flags -= {_FIX_OPTIONS["empty-split"]} if _FIX_OPTIONS["time-leakage"] in flags else set()
        fix = f"fix {source}{command_line.config}{''.join(sorted(flags))} -o cleaned"
        again = f"report cleaned{command_line.config} -o cleaned.html"
        return step("Clean it.", "Then audit the copy.", fix, again)
    if to_fix := errors or (concerns if signal is None else []):
        return step(
            f"Fix {to_fix[0].rule}:", f"{to_fix[0].remedy}. Then check again.", check_command
        )
    if _has_leak(check):
        return step("Read the waiver.", "Trust the scores only if its reason holds.", check_command)
    if _near_perfect_score(check, signal) or any(f.rule in _SUSPECTED_LEAKS for f in concerns):
        text = "Leave out any column or relation that is not known when a node is scored."
        return step("Look for a leak.", text, check_command)
    if any(finding.rule == "label-noise" for finding in concerns):
        return step("Review the suspect labels.", "", f"suspects {source} -o suspects.csv")
    if signal and not signal.graph_verdict.was_tested and signal.split_origin.source == "dataset":
        return step(
            "Test on more nodes.",
            "Random splits may have enough.",
            f"signal {source} --random-splits",
        )
    if signal is None or signal.graph_helps == "no":
        verdict = "Gate it in CI." if signal is None else "Start with a model without the graph."
        check_command += (
            "" if command_line.has_baseline else " --baseline baseline.json --update-baseline"
        )
        return step(verdict, "A baseline detects changes to the data.", check_command)
    if signal.graph_helps == "yes":
        text = "This writes them as columns, with a row for each node."
        commands = [f"features {source}{command_line.config} -o features.parquet"]
        if can_probe and signal.beyond_aggregates is not None:
            text += " They miss part of the gain, so also train small GNNs."
            commands.append(f"probe {source}")
        return step("Add the graph's features to your model.", text, *commands)
    text = "Save its held-out predictions as predictions.csv, with the columns id and prediction."
    return step("Measure your own model.", text, f"signal {source} --predictions predictions.csv")


def direction_statement(signal: Signal | None, directed: Directed | None) -> str | None:
    """Say whether edge direction helps, by the models' test scores and effective homophily.

    The two can differ, because effective homophily only asks whether linked nodes share a label.
    """
    if signal is None:
        return None if directed is None else directed.conclusion
    if directed is None:
        return signal.direction_text()
    if signal.direction_estimate is None or not signal.direction_verdict.was_tested:
        return directed.conclusion
    if directed.comparison is None:
        return signal.direction_text()
    if signal.direction_helps == "yes" and directed.verdict.gain:
        link = "It also raises effective homophily"
    elif signal.direction_helps == "yes":
        link = (
            "The models use it in other ways than through neighbours with the same label, since "
            "it does not clearly raise effective homophily"
        )
    elif directed.verdict.gain:
        link = "It does raise effective homophily, but the models made no clear use of that"
    else:
        link = "It does not clearly raise effective homophily"
    relation = directed.origin.relation if signal.relations else None
    scope = f" (in {relation})" if relation else ""
    return f"{signal.direction_text()} {link}{scope}: at best, {directed.comparison}."


def mixing_charts(stats: Stats) -> Iterator[Chart]:
    """Yield the charts of class mixing and of local homophily by degree, where they apply."""
    summary = stats.summary
    if stats.judgement is None or stats.by_label is not None:
        return
    yield _mixing_heatmap(summary, stats.class_names)
    if (
        stats.full is not None
        and len((chart := _homophily_by_degree(stats.full.nodes, summary)).steps) > 1
    ):
        yield chart


def _mixing_heatmap(summary: Summary, classes: tuple[str, ...]) -> HeatMap:
    """Plot the edges between each two classes, divided by the configuration-model expectation."""
    table = summary.table
    totals = table.class_ends[table.largest]
    kept = np.sort(
        np.argsort(-totals, kind="stable")[: min(_MAX_HEATMAP_CLASSES, np.count_nonzero(totals))]
    )
    expected = np.outer(totals[kept], totals[kept]) / table.class_ends.sum()
    shown, ratios = table.largest[kept], table.matrix[np.ix_(kept, kept)] / expected
    scope = f", among the {len(shown)} with the most edges" if len(shown) < len(classes) else ""
    return HeatMap(
        "mixing",
        f"Edges between classes, as a multiple of chance{scope}",
        [classes[label] for label in shown],
        to_nested_lists(ratios) or [],
        ("a node's class", "its neighbour's class"),
        is_ratio=True,
    )


def _homophily_by_degree(nodes: PerNodeMeasures, summary: Summary) -> LineChart:
    """Plot mean local homophily and its chance level against degree, in bins that double."""
    known = ~np.isnan(nodes.local_homophily) & (nodes.degrees > 0)
    powers = np.floor(np.log2(nodes.degrees[known])).astype(np.int64)
    bins, first = powers - powers.min(initial=0), int(powers.min(initial=0))
    counts = np.bincount(bins)
    kept = np.flatnonzero(counts >= _MIN_NODES_PER_BIN).tolist()

    def means(values: Array) -> list[float | None]:
        return list((np.bincount(bins, values)[kept] / counts[kept]).tolist())

    chance = (summary.table.class_ends / summary.table.class_ends.sum())[nodes.labels[known]]
    steps = [(float(index), f"{2.0 ** (first + index):,g}") for index in kept]
    series = {"own class": means(nodes.local_homophily[known]), "by chance": means(chance)}
    return LineChart(
        "degree", "Share of neighbours in a node's class, by its degree", steps, series
    )
