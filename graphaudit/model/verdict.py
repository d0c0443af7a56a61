"""The answer to a yes-or-no question about a dataset, such as whether the graph helps."""

from dataclasses import dataclass
from typing import Literal

# "unclear" means that the question was tested without a conclusion. "too few" means that the data
# are too small for the test, and "not tested" that the test does not apply or was not run.
Outcome = Literal["yes", "no", "unclear", "too few", "not tested"]
# The three answers that `signal` reports.
Answer = Literal["yes", "no", "unclear"]

_HEADLINES: dict[Outcome, str] = {
    "yes": "Yes",
    "no": "No",
    "unclear": "Not clearly",
    "too few": "Too few to tell",
    "not tested": "Not tested",
}


@dataclass(frozen=True)
class Verdict:
    """The outcome of a test, with the evidence or the obstacle behind it.

    >>> verdict = Verdict("too few", "a test set has 8 of the nodes")
    >>> verdict.answer, verdict.helps, verdict.text
    ('unclear', None, 'Too few to tell: a test set has 8 of the nodes.')
    """

    outcome: Outcome
    reason: str = ""  # without a full stop, so that it fits into a sentence

    @property
    def is_yes(self) -> bool:
        return self.outcome == "yes"

    @property
    def was_tested(self) -> bool:
        return self.outcome not in ("too few", "not tested")

    @property
    def answer(self) -> Answer:
        """The outcome in three values: whatever is neither "yes" nor "no" is "unclear"."""
        return "yes" if self.is_yes else "no" if self.outcome == "no" else "unclear"

    @property
    def helps(self) -> bool | None:
        """Whether a benefit was shown, or None if there was no test."""
        return self.is_yes if self.was_tested else None

    @property
    def text(self) -> str:
        """The outcome and its reason as a sentence."""
        headline = _HEADLINES[self.outcome]
        return f"{headline}: {self.reason}." if self.reason else f"{headline}."
