"""Holding a graph to its card's counts, and distrusting cached files that fail them."""

from collections.abc import Iterator
from contextlib import contextmanager

from graphaudit.errors import InputError, VerificationError
from graphaudit.sources import cache
from graphaudit.sources.cards import Card, FileSpec
from graphaudit.sources.source import Source


def check_counts(source: Source, *, nodes: int, edges: int, classes: int) -> None:
    if source.card is None or not source.is_as_carded:
        return
    found = {"nodes": nodes, "edges": edges, "classes": classes}
    for key, count in source.card.counts.items():
        if found[key] != count:
            raise VerificationError(
                f"{source.name} has {found[key]} {key} where {count} are expected.",
                "its files are cut short or of another version; fetch them again",
            )


@contextmanager
def distrusting(source: Source) -> Iterator[None]:
    """If a graph does not come out as described, put the files at fault out of reach.

    Those are unhashed files in the cache, which only the graph's counts can vouch for.
    """
    try:
        yield
    except (InputError, VerificationError) as error:
        card = source.card
        if card and card.counts and source.is_only_the_card and not cache.lacking(card):
            for spec in _suspects(card, error.message):
                if spec in card.needed and not spec.hashed:
                    cache.set_aside(cache.path_of(card, spec))
        raise


def _suspects(card: Card, message: str) -> list[FileSpec]:
    """The files that an error names, or all of them where it names none."""
    specs = list(card.files.values())
    named = [spec for spec in specs if (spec.path or str(cache.path_of(card, spec))) in message]
    return named or specs
