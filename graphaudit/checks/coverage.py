"""What a run of the rules tested and could not test, in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graphaudit.errors import listed
from graphaudit.leaks.results import LeakAudit
from graphaudit.model.graph import Origin
from graphaudit.privacy import public_text

BLIND_SPOT = "No test can show that a column was merely recorded after the outcome."
# The rules that look for leaks in columns and relations.
_COLUMN_RULES = ("feature-leakage", "suspicious-feature", "neighbour-label-leakage")
_RELATION_RULES = ("relation-leakage",)
# The rules on each subject. Rules that only describe the graph belong to none.
_SUBJECTS = {
    "columns": _COLUMN_RULES,
    "relations": _RELATION_RULES,
    "near-perfect scores": ("near-perfect-score",),
    "twins": ("twin-leakage",),
    "duplicate features": ("duplicate-features",),
    "row order": ("order-leakage",),
    "splits": (
        *("split-overlap", "empty-split", "split-coverage", "class-missing-from-train"),
        *("split-shift", "small-test-set"),
    ),
    "dates": ("time-leakage", "edges-before-nodes"),
    "classes": ("single-class", "tiny-class"),
    "edge rows": ("no-edges", "duplicate-edges"),
    "requirements": ("requirement",),
    "drift": ("drift",),
    "label noise": ("label-noise",),
}


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """How far a check went, which bounds any reassurance that it gives."""

    leak_scope: str  # such as "7 columns and 2 relations"; empty if neither was tested for leaks
    subjects: tuple[str, ...]  # what else was tested
    untested: tuple[str, ...]  # each with its reason
    has_gaps: bool  # a part of the input was skipped, and could hide a leak

    @property
    def tested(self) -> tuple[str, ...]:
        return (f"leaks in {self.leak_scope}", *self.subjects) if self.leak_scope else self.subjects

    def sentences(self, *, brief: bool = False) -> list[str]:
        """Say what was tested, what was not, and what no test can show.

        With `brief`, the subjects that were tested besides leaks are not named.
        """
        tested = "; ".join(self.tested)
        if brief and self.leak_scope:
            tested = f"{self.tested[0]}; the other rules that apply"
        untested = [f"Not tested: {'; '.join(self.untested)}."] if self.untested else []
        return [f"Tested: {tested}.", *untested, BLIND_SPOT]


def describe_coverage(
    ran: Sequence[str],
    not_run: Mapping[str, str],
    audit: LeakAudit,
    origin: Origin,
    *,
    has_features: bool,
) -> Coverage:
    """Summarise the rules that `ran`, and those that were wanted but are in `not_run`."""
    counts = {"column": len(audit.columns), "relation": len(audit.relations)}
    scope = [f"{n:,} {noun}{'s' if n > 1 else ''}" for noun, n in counts.items() if n]
    subjects = [
        subject
        for subject, rules in _SUBJECTS.items()
        if rules not in (_COLUMN_RULES, _RELATION_RULES) and not set(rules).isdisjoint(ran)
    ]
    skipped = dict.fromkeys(() if origin.benchmark else origin.passed_over, "no role was found")
    skipped = {name: why for name, why in skipped.items() if name not in origin.covered_tables}
    skipped |= {**origin.unexamined_columns, **origin.unused_attributes, **audit.untested}
    leak_rules = {"relation-leakage", "feature-leakage"} if has_features else {"relation-leakage"}
    untested = [
        *(f"{listed(names)}, as {why}" for why, names in _by_reason(skipped).items()),
        *(
            f"{_joined(names)}, as {why}"
            for why, names in _by_reason(_untested_subjects(ran, not_run)).items()
        ),
    ]
    return Coverage(
        leak_scope=" and ".join(scope),
        subjects=tuple(subjects),
        untested=tuple(untested),
        has_gaps=bool(skipped or origin.caveats or leak_rules & not_run.keys()),
    )


def _untested_subjects(ran: Sequence[str], not_run: Mapping[str, str]) -> dict[str, str]:
    """Return the reason for each untested subject, and for each rule that has another reason."""
    subjects, single_rules = dict[str, str](), dict[str, str]()
    for subject, rules in _SUBJECTS.items():
        skipped = {rule: not_run[rule] for rule in rules if rule in not_run}
        if skipped and set(rules).isdisjoint(ran):
            subjects[subject] = next(iter(skipped.values()))
        else:
            single_rules |= skipped
    stated = set(subjects.values())
    return subjects | {rule: why for rule, why in single_rules.items() if why not in stated}


def _by_reason(reasons: Mapping[str, str]) -> dict[str, list[str]]:
    """Group names by their reason, in the form that a shared page may show."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(public_text(reason), []).append(name)
    return names


def _joined(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if words[1:] else words[0]
