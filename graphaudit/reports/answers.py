"""The first screen of `report`: three questions, and their answers in a few sentences."""

from collections.abc import Sequence

from graphaudit.model.findings import Finding
from graphaudit.render.document import Answer
from graphaudit.reports.base import plural
from graphaudit.reports.check import Check
from graphaudit.reports.signal import Signal

_LEAKS = {
    "twin-leakage": "through copies of nodes",
    "duplicate-features": "through copies of features",
    "feature-leakage": "through a feature",
    "time-leakage": "from the future",
    "split-overlap": "between overlapping splits",
}
# By rule: the options with which `fix` mends it.
_FIXES = {
    **dict.fromkeys(("twin-leakage", "duplicate-features", "split-overlap"), ""),
    "feature-leakage": " --drop-leaks",
    "time-leakage": " --resplit time",
    "empty-split": " --resplit random",
}
# Warnings that bear on whether a score can be believed. The others describe the graph.
_DOUBTS = (
    *("duplicate-features", "label-noise", "small-test-set", "class-missing-from-train"),
    *("split-shift", "order-leakage", "bad-features", "edges-before-nodes", "tiny-class"),
)


def _open(check: Check, severity: str) -> list[Finding]:
    return [one for one in check.findings if one.severity == severity and not one.waived]


def _first_sentence(finding: Finding) -> str:
    return finding.message.split(". ")[0].removesuffix(".") + "."


def _rules(findings: Sequence[Finding]) -> str:
    return ", ".join(dict.fromkeys(one.rule for one in findings))


def trust(check: Check) -> Answer:
    question, errors, warnings = (
        "Can this dataset be trusted?",
        _open(check, "error"),
        _open(check, "warning"),
    )
    if leaks := [one for one in errors if one.rule in _LEAKS]:
        ways = " and ".join(dict.fromkeys(_LEAKS[one.rule] for one in leaks))
        return Answer(question, f"No: labels leak {ways}.", _first_sentence(leaks[0]), "error")
    if errors:
        return Answer(
            question, f"No: it fails {_rules(errors)}.", _first_sentence(errors[0]), "error"
        )
    rules = {"split-overlap": "splits", "feature-leakage": "features", "time-leakage": "dates"}
    unseen = [word for rule, word in rules.items() if rule in check.not_run]
    lack = f" Not checked: {', '.join(unseen)}." if unseen else ""
    if doubts := [one for one in warnings if one.rule in _DOUBTS]:
        text = f"No leak was found, but see {_rules(doubts)}. {_first_sentence(doubts[0])}{lack}"
        return Answer(question, "With care.", text, "warning")
    rest = f" It has {plural(len(warnings), 'warning')}: {_rules(warnings)}." if warnings else ""
    return Answer(
        question, "Yes, as far as it was checked.", f"No rule found an error.{rest}{lack}", "good"
    )


def gain(check: Check, signal: Signal | None, why_not: str) -> Answer:
    question = "Does the graph help?"
    if signal is None:
        return Answer(question, "Not tested.", f"{why_not}.", "warning")
    text = signal.graph_text()
    if any(one.rule in _LEAKS for one in _open(check, "error")):
        score = text.split(". ")[0].removesuffix(".")
        return Answer(
            question, "The leak distorts the answer.", f"{score}, leak included.", "warning"
        )
    verdicts = {"yes": ("Yes.", "good"), "no": ("No.", ""), "unclear": ("Unclear.", "warning")}
    verdict, tone = verdicts[signal.graph_helps]
    return Answer(question, verdict, text, tone)


def next_step(check: Check, signal: Signal | None, source: str, can_probe: bool) -> Answer:
    """`source` is the dataset as it is typed in a command."""

    def step(verdict: str, text: str, *commands: str) -> Answer:
        return Answer("What next?", verdict, text, "", [f"graphaudit {one}" for one in commands])

    errors, warned = _open(check, "error"), {one.rule for one in _open(check, "warning")}
    if flags := [_FIXES[one.rule] for one in errors if one.rule in _FIXES]:
        # Of two ways to split, the later option counts.
        options = "".join(sorted(set(flags)))
        commands = f"fix {source}{options} -o cleaned", "report cleaned -o cleaned.html"
        return step("Clean it.", "Then judge the copy.", *commands)
    if errors:
        return step("Mend the error.", f"To do so, {errors[0].remedy}.", f"check {source}")
    if "label-noise" in warned:
        return step("Review the doubtful labels.", "", f"suspects {source} -o suspects.csv")
    if signal is not None and signal.too_few and signal.splits == "the dataset's own":
        return step(
            "Test on more nodes.",
            "Random splits may have enough.",
            f"signal {source} --random-splits",
        )
    gate = f"check {source} --baseline baseline.json --update-baseline"
    if signal is None or signal.graph_helps == "no":
        text = "Store a baseline, so that CI notices changes."
        return step(
            "Keep it so." if signal is None else "Start with a model without the graph.", text, gate
        )
    if can_probe:
        verdict = "Try a GNN." if signal.graph_helps == "yes" else "Settle it with GNNs."
        return step(verdict, "This trains small ones beside an MLP.", f"probe {source}")
    return step(
        "Measure your own model.",
        "Set it beside the simple ones.",
        f"signal {source} --predictions predictions.csv",
    )
