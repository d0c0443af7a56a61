"""Progress and notices. The library stays silent unless a front end installs a listener."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[float], None]


class Listener:
    """The receiver of progress and notices. This base class ignores them."""

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Advance]:
        yield lambda amount: None

    def notice(self, text: str) -> None:
        pass


_listeners = [Listener()]


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send progress and notices to `listener` while the block runs."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Advance]:
    """Report a task while the block runs. Call the yielded function with each amount completed."""
    with _listeners[-1].task(description, total) as advance:
        yield advance


def notice(text: str) -> None:
    """Report one sentence that is not part of the result, such as a change of engine."""
    _listeners[-1].notice(text)
