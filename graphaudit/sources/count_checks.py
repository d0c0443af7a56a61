"""Check a graph against its card's counts, and reject the cached files of one that fails."""

from collections.abc import Iterator
from contextlib import contextmanager

from graphaudit.errors import InputError, VerificationError
from graphaudit.sources import cache
from graphaudit.sources.cards import CardFile, FileSpec
from graphaudit.sources.source import Source


def check_counts(source: Source, *, nodes: int, edges: int, classes: int) -> None:
    """Raise if the graph was read as its card describes, but has other counts than the card."""
    if source.card is None or not source.is_as_carded:
        return
    actual = {"nodes": nodes, "edges": edges, "classes": classes}
    for key, count in source.card.counts.items():
        if actual[key] != count:
            raise VerificationError(
                f"{source.name} has {actual[key]} {key} where {count} are expected.",
                "its files are truncated or from another version; fetch them again",
            )


@contextmanager
def rejecting_bad_files(source: Source) -> Iterator[None]:
    """If the block fails to read or verify the graph, move the cached files at fault aside.

    This applies only to files without a hash, which nothing but the graph's counts can verify.
    """
    try:
        yield
    except (InputError, VerificationError) as error:
        card = source.card
        if card and card.counts and source.is_only_the_card and not cache.missing_files(card):
            for spec in _files_at_fault(card, error):
                if spec in card.needed and not spec.hashed:
                    cache.set_aside(cache.cached_path(card, spec))
        raise


def _files_at_fault(card: CardFile, error: InputError | VerificationError) -> list[FileSpec]:
    """Return the files that an error is attributed to, or else all of the card's files."""
    input_names = error.input_names if isinstance(error, InputError) else ()

    def is_at_fault(spec: FileSpec) -> bool:
        # The name of an archive's member, an array or a table begins with the path of its file.
        path = spec.path or str(cache.cached_path(card, spec))
        return any(name.startswith(path) for name in input_names)

    specs = list(card.files.values())
    return list(filter(is_at_fault, specs)) or specs
