"""The findings of several relations as those of one dataset."""

from collections.abc import Mapping
from dataclasses import replace

from graphaudit.checks.rules import RULES, Outcome
from graphaudit.errors import quoted
from graphaudit.model.findings import Finding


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
