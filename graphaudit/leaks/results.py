"""The results of the leak tests: what was found, what was tested, and what could not be."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

COLUMN_RULE, SUSPICION_RULE = "feature-leakage", "suspicious-feature"
RELATION_RULE = "relation-leakage"
# The rules whose findings are errors. The leaks of any other rule are only suspected.
ERROR_RULES = frozenset({COLUMN_RULE, RELATION_RULE, "neighbour-label-leakage"})
NEAR_PERFECT_SCORE = 0.98  # the share of the error of a constant prediction that a model removes


class Leak(Struct, frozen=True, kw_only=True):
    """Columns or relations that give the label away."""

    rule: str  # the id of the rule of `check` that reports it
    message: str  # a `privacy.Private` string if it quotes a cell that could identify someone
    strength: float  # from 0 to 1, such as the share of a class that is given away
    columns: tuple[str, ...] = ()
    relations: tuple[str, ...] = ()
    revision: int = 2  # the first revision of the rules that finds it; see `checks.revisions`

    @property
    def is_error(self) -> bool:
        return self.rule in ERROR_RULES


class LeakAudit(Struct, frozen=True, kw_only=True):
    """The leaks of a graph, and how far the search for them went."""

    leaks: tuple[Leak, ...] = ()
    columns: tuple[str, ...] = ()  # that were tested
    relations: tuple[str, ...] = ()  # that were tested
    untested: Mapping[str, str] = {}  # the reason, by the name of a column or relation
    not_run: Mapping[str, str] = {}  # the reason, by the id of a rule that could not run at all
    # The share of a constant prediction's error that a quick model removes, on "features" and on
    # the "graph" alone. Leaking columns and relations are included.
    scores: Mapping[str, float] = {}

    def of_rule(self, rule: str) -> list[Leak]:
        return [leak for leak in self.leaks if leak.rule == rule]


def combine(audits: Iterable[LeakAudit]) -> LeakAudit:
    """Return the union of several audits of one graph."""
    parts = list(audits)
    return LeakAudit(
        leaks=tuple(leak for part in parts for leak in part.leaks),
        columns=tuple(dict.fromkeys(name for part in parts for name in part.columns)),
        relations=tuple(dict.fromkeys(name for part in parts for name in part.relations)),
        untested={name: reason for part in parts for name, reason in part.untested.items()},
        not_run={rule: reason for part in parts for rule, reason in part.not_run.items()},
        scores={inputs: score for part in parts for inputs, score in part.scores.items()},
    )
