"""The first screen of `report`: three questions, and their answers in a few sentences.

One statement about direction, from what `signal` and `directed` found.
"""

import re
from collections.abc import Sequence

from msgspec import Struct

from graphaudit.commands.check import Check
from graphaudit.commands.directed import Directed
from graphaudit.commands.signal_result import Signal
from graphaudit.errors import quoted
from graphaudit.model.findings import Finding
from graphaudit.privacy import public_text
from graphaudit.render.document import Answer

_LEAKS = {
    "twin-leakage": "through copies of nodes",
    "duplicate-features": "through copies of features",
    "feature-leakage": "through a feature",
    "time-leakage": "from the future",
    "split-overlap": "between overlapping splits",
}
_SUBJECTS = {"split-overlap": "splits", "feature-leakage": "features", "time-leakage": "node dates"}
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


class Typed(Struct, frozen=True):
    """Words of a command, as a shell takes them."""

    source: str | None  # with its reading options; None for objects in memory
    config: str = ""  # for the commands that take it
    has_baseline: bool = False


def _open(check: Check, severity: str) -> list[Finding]:
    return [one for one in check.findings if one.severity == severity and not one.waived]


def _doubts(check: Check) -> list[Finding]:
    return [one for one in _open(check, "warning") if one.rule in _DOUBTS]


def _first_sentence(text: str) -> str:
    """A full stop within quotes is part of a name."""
    found = re.match(r"(?:'[^']*'|.)*?\.(?= |$)", text)
    return found[0] if found else text


def _rules(findings: Sequence[Finding]) -> str:
    return ", ".join(dict.fromkeys(one.rule for one in findings))


def trust(check: Check) -> Answer:
    def answer(verdict: str, tone: str, *sentences: str) -> Answer:
        return Answer("Can this dataset be trusted?", verdict, " ".join(sentences), tone)

    errors, warnings = _open(check, "error"), _open(check, "warning")
    if leaks := [one for one in errors if one.rule in _LEAKS]:
        ways = " and ".join(dict.fromkeys(_LEAKS[one.rule] for one in leaks))
        return answer(f"No: labels leak {ways}.", "error", _first_sentence(leaks[0].message))
    if failing := errors or [one for one in warnings if check.fails(one)]:
        return answer(
            f"No: it fails {_rules(failing)}.", "error", _first_sentence(failing[0].message)
        )
    unseen = [word for rule, word in _SUBJECTS.items() if rule in check.not_run]
    lack = [f"Not checked: {', '.join(unseen)}."] if unseen else []
    if waived := [one for one in check.findings if one.severity == "error"]:
        reasons = (f"The error {one.rule} is waived: {quoted(one.waived)}." for one in waived)
        return answer("With care.", "warning", *reasons, *lack)
    if doubts := _doubts(check):
        said = (f"No leak was found, but see {_rules(doubts)}.", _first_sentence(doubts[0].message))
        return answer("With care.", "warning", *said, *lack)
    rest = [f"Warnings: {_rules(warnings)}."] if warnings else []
    return answer("Yes, as far as it was checked.", "good", "No rule found an error.", *rest, *lack)


def _has_leak(check: Check) -> bool:
    return any(one.rule in _LEAKS and one.severity == "error" for one in check.findings)


def gain(check: Check, signal: Signal | None, why_not: str) -> Answer:
    question = "Does the graph help?"
    if signal is None:
        return Answer(question, "Not tested.", f"{why_not}.", "warning")
    if _has_leak(check):
        score = signal.gain_clause()
        return Answer(
            question, "The leak distorts the answer.", f"{score}, leak included.", "warning"
        )
    verdicts = {"yes": ("Yes.", "good"), "no": ("No.", ""), "unclear": ("Unclear.", "warning")}
    verdict, tone = verdicts[signal.graph_helps]
    return Answer(
        question, verdict, " ".join([signal.graph_text(), *map(public_text, signal.caveats)]), tone
    )


def next_step(check: Check, signal: Signal | None, typed: Typed, *, can_probe: bool) -> Answer:
    def step(verdict: str, text: str, *commands: str) -> Answer:
        return Answer("What next?", verdict, text, "", [f"graphaudit {one}" for one in commands])

    source, errors, doubts = typed.source or "SOURCE", _open(check, "error"), _doubts(check)
    gate = f"check {source}{typed.config}"
    if flags := {_FIXES[one.rule] for one in errors if one.rule in _FIXES}:
        flags -= {_FIXES["empty-split"]} if _FIXES["time-leakage"] in flags else set()
        fix = f"fix {source}{typed.config}{''.join(sorted(flags))} -o cleaned"
        again = f"report cleaned{typed.config} -o cleaned.html"
        return step("Clean it.", "Then judge the copy.", fix, again)
    if to_mend := errors or (doubts if signal is None else []):
        return step(f"See to {to_mend[0].rule}:", f"{to_mend[0].remedy}. Then check again.", gate)
    if _has_leak(check):
        return step("Read the waiver.", "Trust the scores only if its reason holds.", gate)
    if any(one.rule == "label-noise" for one in doubts):
        return step("Review the doubtful labels.", "", f"suspects {source} -o suspects.csv")
    if signal and not signal.graph_verdict.was_tested and signal.split_origin.source == "dataset":
        return step(
            "Test on more nodes.",
            "Random splits may have enough.",
            f"signal {source} --random-splits",
        )
    if signal is None or signal.graph_helps == "no":
        verdict = "Gate it in CI." if signal is None else "Start with a model without the graph."
        gate += "" if typed.has_baseline else " --baseline baseline.json --update-baseline"
        return step(verdict, "A baseline notices changes to the data.", gate)
    if can_probe:
        verdict = (
            "See what a GNN makes of it." if signal.graph_helps == "yes" else "Settle it with GNNs."
        )
        return step(verdict, "This trains small ones beside an MLP.", f"probe {source}")
    text = "Save its held-out answers as predictions.csv, with the columns id and prediction."
    return step("Measure your own model.", text, f"signal {source} --predictions predictions.csv")


def direction_statement(signal: Signal | None, directed: Directed | None) -> str | None:
    """The models' held-out gain gives the answer, and effective homophily explains it.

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
