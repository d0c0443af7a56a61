"""The commands that a refusal offers.

The code that refuses only proposes candidates, best first. Each is tried here as if the user had
typed it, and only those that are accepted become commands.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

from graphaudit import progress
from graphaudit.errors import MAX_CHOICES, Candidate, GraphAuditError, UsageError
from graphaudit.model.card import command_arguments
from graphaudit.options import ReadOptions
from graphaudit.readers.files import File, Folder
from graphaudit.sources.locating import locate_path
from graphaudit.sources.source import Source

_MAX_TRIALS = 16  # each runs inference again, so this bounds the time that a refusal takes


@contextmanager
def offering_commands(source: Source, trial: Callable[[Source], None]) -> Iterator[None]:
    """Give a refusal in the block the candidates that `trial` accepts, as commands.

    `trial` raises a GraphAuditError for a source that the job would refuse.
    """
    try:
        yield
    except GraphAuditError as error:
        if error.candidates and can_be_retried(source):
            with progress.listening(progress.Listener()):
                accepted = _Search(trial).accepted(source, error)
                error.choices = tuple(map(_arguments, islice(accepted, MAX_CHOICES)))
        raise


def can_be_retried(source: Source) -> bool:
    """Return whether a command can name the source. Objects and pipes cannot be typed again."""
    are_files = all(isinstance(given, File | Folder) for given in source.inputs.values())
    return source.path is not None and are_files and not source.stdin_roles


class _Search:
    """A depth-first search, since a candidate may be refused with candidates of its own."""

    def __init__(self, trial: Callable[[Source], None]) -> None:
        self._trial, self._trials_left = trial, _MAX_TRIALS

    def accepted(self, source: Source, refusal: GraphAuditError) -> Iterator[Source]:
        for candidate in refusal.candidates:
            if not self._trials_left:
                return
            self._trials_left -= 1
            changed = source
            try:
                changed = _with_candidate(source, candidate)
                self._trial(changed)
            except UsageError as error:  # a choice of relation: the best one stands for the rest
                yield from islice(self.accepted(changed, error), 1)
            except GraphAuditError as error:
                further = filter(_is_refinement, error.candidates)
                yield from self.accepted(changed, error.offering(further))
            else:
                yield changed


def _is_refinement(candidate: Candidate) -> bool:
    """Return whether it may follow another candidate. A guess at files or endpoints may not."""
    return not candidate.files and not {"source_col", "id_col"} & candidate.options.keys()


def _with_candidate(source: Source, candidate: Candidate) -> Source:
    files = {role: locate_path(name, source.offline) for role, name in candidate.files.items()}
    return replace(
        source,
        path=candidate.files.get("edges", source.path),
        inputs={**source.inputs, **files},
        options=ReadOptions.parse(candidate.options).over(source.options),
        typed=source.typed.union(candidate.options),
    )


def _arguments(source: Source) -> str:
    assert source.path is not None
    files = {role: given.name for role, given in source.inputs.items()} | {"edges": source.path}
    cleared = dict.fromkeys(sorted(source.options.cleared), "")
    return command_arguments(files, cleared | source.options.given())
