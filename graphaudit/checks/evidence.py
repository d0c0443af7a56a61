"""What a rule looks at, and what it gives back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from graphaudit.checks.baseline import Figures
from graphaudit.checks.settings import Settings
from graphaudit.engines.base import Engine
from graphaudit.measures.chance import Chance
from graphaudit.measures.judgement import Judgement
from graphaudit.model.findings import Defect

Defects = Iterator[Defect]


class NotRun(Exception):
    """A rule has nothing to look at; the argument says what is lacking."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    engine: Engine
    figures: Figures
    undefined: Mapping[str, str]
    chance: Mapping[str, Chance]
    judgement: Judgement | None
    settings: Settings
    baseline: Mapping[str, Figures] | None
    entry: str  # its name in the baseline

    def need_edges(self) -> None:
        if self.engine.profile.shared:
            raise NotRun("the nodes are linked by shared neighbours")

    def count(self, key: str) -> int:
        return int(self.figures[key] or 0)


def share(part: float, whole: float) -> str:
    return f"{part / whole:.0%}" if part >= 0.01 * whole else "under 1%"
