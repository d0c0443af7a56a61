"""Findings as CI systems read them: JUnit XML and GitHub annotations."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphaudit.render.text import visible

_TAGS = {
    "failed": "failure",
    "unreadable": "error",
    "waived": "skipped",
    "not run": "skipped",
    "warned": "system-out",
}


@dataclass(frozen=True, kw_only=True)
class Case:
    """One rule on one graph."""

    graph: str
    path: str | None
    rule: str
    outcome: str  # "passed", "failed", "warned", "waived", "not run" or "unreadable"
    message: str = ""


def as_junit(cases: Sequence[Case]) -> str:
    from xml.etree import ElementTree as xml

    root = xml.Element("testsuites", name="graphaudit")
    for graph in dict.fromkeys(case.graph for case in cases):
        own = [case for case in cases if case.graph == graph]
        tags = [_TAGS.get(case.outcome) for case in own]
        counted = {"failures": "failure", "errors": "error", "skipped": "skipped"}
        totals = {key: str(tags.count(tag)) for key, tag in counted.items()}
        suite = xml.SubElement(root, "testsuite", totals, name=visible(graph), tests=str(len(own)))
        for case in own:
            test = xml.SubElement(suite, "testcase", classname=visible(graph), name=case.rule)
            if case.outcome in _TAGS:
                detail = xml.SubElement(test, _TAGS[case.outcome])
                detail.text = visible(case.message)
                detail.attrib = {} if case.outcome == "warned" else {"message": detail.text}
    xml.indent(root)
    return xml.tostring(root, encoding="unicode", xml_declaration=True) + "\n"


def as_annotations(cases: Sequence[Case]) -> str:
    def data(text: str) -> str:
        return visible(text).replace("%", "%25")

    def field(text: str) -> str:
        return data(text).replace(":", "%3A").replace(",", "%2C")

    levels = {"failed": "error", "unreadable": "error", "warned": "warning", "waived": "notice"}
    return "".join(
        f"::{levels[case.outcome]} {f'file={field(case.path)},' if case.path else ''}"
        f"title={field(f'{case.graph}: {case.rule}')}::{data(case.message)}\n"
        for case in cases
        if case.outcome in levels
    )
