"""Errors and caveats for options that do not apply to a source, so that none is ignored."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import TypeVar

from graphaudit.errors import UsageError, listed, quoted, suggestion
from graphaudit.model.dataset import Dataset, View
from graphaudit.model.graph import Caveat, Graph
from graphaudit.model.links import SharedNeighbours
from graphaudit.options.declared import DECLARED_KINDS, OPTION_SPECS
from graphaudit.sources.source import Source

Result = TypeVar("Result")


class InapplicableOption(UsageError):
    """The source lacks what the option `key` requires."""

    key = ""


def checked_options(source: Source) -> list[str]:
    """Return the options that must apply: the user's, and those of the user's own card."""
    keys = set(source.typed)
    if source.card and not source.card.benchmark:
        keys |= source.card.options.given().keys() - DECLARED_KINDS  # they would read features
    return sorted(keys & source.all_options.given().keys())


def caveats_of_view(source: Source, dataset: Dataset, view: View) -> tuple[Caveat, ...]:
    """Refuse the user's options that do not apply, and give a caveat for any others.

    A stored card must keep opening, so one of its own options is never refused here.
    """
    unmet, tables = (
        dict.fromkeys(dataset.unmet_options, ""),
        [r.steps[0] for r in view.routes.values()],
    )
    # Weights are of no use in a relation that is left out.
    if "weight_col" in checked_options(source) and not any(table.weighted for table in tables):
        unmet["weight_col"] = _weight_hint(source, view)
    return tuple(_refuse_or_caveat(source, key, hint) for key, hint in unmet.items())


def check_built_graph(source: Source, graph: Graph) -> None:
    """Refuse `--projection` for a loaded or prepared graph that has no shared nodes.

    It is the only option that such a graph accepts but may have no use for.
    """
    is_projected = "projection" in graph.origin.options
    is_shared = any(isinstance(part.links, SharedNeighbours) for part in graph.each_relation())
    if "projection" in source.typed and not (is_shared or is_projected):
        _refuse_or_caveat(source, "projection", "")


def _weight_hint(source: Source, view: View) -> str:
    columns = dict.fromkeys(
        column
        for route in view.routes.values()
        if not route.is_shared
        for position, column in enumerate(route.steps[0].table.columns)
        if position not in (route.steps[0].source, route.steps[0].target)
    )
    if not columns:
        return ""
    wanted = source.all_options.weight_col or ""
    return suggestion(wanted, columns, f"give one of {listed(columns, 20)}, or leave it out")


def _refuse_or_caveat(source: Source, key: str, hint: str) -> Caveat:
    """Raise an error for an option that does not apply, or return a caveat if it is excused.

    An option is excused if it comes from a card, or if it may apply to another source.
    """
    flag, value = "--" + key.replace("_", "-"), getattr(source.all_options, key)
    shown = (
        ""
        if value is True
        else " " + quoted(",".join(value) if OPTION_SPECS[key].repeatable else value)
    )
    reason = f"it needs {OPTION_SPECS[key].requires}"
    if key not in source.typed:
        return Caveat(f"The card's {key}{shown} is not applied: {reason}.")
    if key in source.excused:
        return Caveat(f"{flag}{shown} is not applied to {source.name}: {reason}.")
    error = InapplicableOption(
        f"{flag}{shown} does not apply to {source.name}: {reason}.", hint or f"leave out {flag}"
    )
    error.key = key
    raise error


class SharedOptions:
    """Options that are given once for several sources, and must apply to at least one."""

    def __init__(self, withheld: Iterable[Collection[str]]) -> None:
        """`withheld` has, for each source in turn, the options that it is not given."""
        self._withheld = list(withheld)
        self._unapplied: set[str] | None = None  # to every source so far

    def run(self, work: Callable[[Source], Result], source: Source, position: int) -> Result:
        """Return the result of `work`, without the options that do not apply to this source.

        An option is refused before any rows are read, so trying again costs little.
        """
        excused = set(self._withheld[position])
        later = self._withheld[position + 1 :]
        while True:
            try:
                result = work(replace(source, excused=source.excused | excused))
            except InapplicableOption as error:
                applied_before = self._unapplied is not None and error.key not in self._unapplied
                may_apply_later = any(error.key not in keys for keys in later)
                if error.key in excused or not (may_apply_later or applied_before):
                    raise
                excused.add(error.key)
            else:
                self._unapplied = excused if self._unapplied is None else self._unapplied & excused
                return result


def for_each(work: Callable[[Source], Result], sources: Iterable[Source]) -> list[Result]:
    """Return the result of `work` for each source. Each option must apply to at least one."""
    sources = list(sources)
    shared = SharedOptions(() for _ in sources)
    return [shared.run(work, source, position) for position, source in enumerate(sources)]
