"""Progress and notices. The library stays silent unless a front end installs a listener."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[float], None]


class Listener:
    """Receives progress. This one ignores it."""

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Advance]:
        yield lambda amount: None

    def notice(self, text: str) -> None:
        pass


_listeners = [Listener()]


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Advance]:
    """Announce a piece of work; call the yielded function with each amount done."""
    with _listeners[-1].task(description, total) as advance:
        yield advance


def notice(text: str) -> None:
    _listeners[-1].notice(text)
