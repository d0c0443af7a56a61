"""Render the findings of `check` for CI systems, as JUnit XML or GitHub annotations."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphaudit.render.text import visible

_JUNIT_TAGS = {
    "failed": "failure",
    "unreadable": "error",
    "waived": "skipped",
    "not run": "skipped",
    "warned": "system-out",
    "noted": "system-out",
}
_ANNOTATION_LEVELS = {
    "failed": "error",
    "unreadable": "error",
    "warned": "warning",
    "noted": "notice",
    "waived": "notice",
}


@dataclass(frozen=True, kw_only=True)
class RuleOutcome:
    """The outcome of one rule on one graph, which is one test case in JUnit."""

    graph: str
    path: str | None
    rule: str
    outcome: str  # "passed", "failed", "warned", "noted", "waived", "not run" or "unreadable"
    message: str = ""


def as_junit(cases: Sequence[RuleOutcome]) -> str:
    """Return JUnit XML with one test suite for each graph."""
    from xml.etree import ElementTree as xml

    root = xml.Element("testsuites", name="graphaudit")
    for graph in dict.fromkeys(case.graph for case in cases):
        graph_cases = [case for case in cases if case.graph == graph]
        tags = [_JUNIT_TAGS.get(case.outcome) for case in graph_cases]
        tag_by_total = {"failures": "failure", "errors": "error", "skipped": "skipped"}
        totals = {key: str(tags.count(tag)) for key, tag in tag_by_total.items()}
        suite = xml.SubElement(
            root, "testsuite", totals, name=visible(graph), tests=str(len(graph_cases))
        )
        for case in graph_cases:
            test = xml.SubElement(suite, "testcase", classname=visible(graph), name=case.rule)
            if case.outcome in _JUNIT_TAGS:
                detail = xml.SubElement(test, _JUNIT_TAGS[case.outcome])
                detail.text = visible(case.message)
                detail.attrib = {} if detail.tag == "system-out" else {"message": detail.text}
    xml.indent(root)
    return xml.tostring(root, encoding="unicode", xml_declaration=True) + "\n"


def as_annotations(cases: Sequence[RuleOutcome]) -> str:
    """Return one GitHub Actions annotation for each case that has a finding or an error."""

    def escape_message(text: str) -> str:
        return visible(text).replace("%", "%25")

    def escape_property(text: str) -> str:
        return escape_message(text).replace(":", "%3A").replace(",", "%2C")

    return "".join(
        f"::{_ANNOTATION_LEVELS[case.outcome]} "
        f"{f'file={escape_property(case.path)},' if case.path else ''}"
        f"title={escape_property(f'{case.graph}: {case.rule}')}::{escape_message(case.message)}\n"
        for case in cases
        if case.outcome in _ANNOTATION_LEVELS
    )
