"""One statement about direction, from what `signal` and `directed` found."""

from graphaudit.reports.directed import Directed
from graphaudit.reports.signal import Signal


def direction_statement(signal: Signal | None, directed: Directed | None) -> str | None:
    """The models' held-out gain gives the answer, and effective homophily explains it.

    The two can differ, because effective homophily only asks whether linked nodes share a label.
    """
    if signal is None:
        return None if directed is None else directed.conclusion
    if directed is None:
        return signal.direction_text()
    if signal.direction_estimate is None or signal.too_few:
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
