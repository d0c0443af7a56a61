"""Recognising Unix timestamps among plain numbers."""

_SECONDS = (3e8, 5e9)  # from 1979 to 2128


def ticks_per_second(time: float) -> float | None:
    """Guess a Unix timestamp's unit from its magnitude, and return the units in a second.

    The unit is a second, millisecond, microsecond or nanosecond. Return None if none of them gives
    a plausible date.
    """
    low, high = _SECONDS
    return next((ticks for ticks in (1, 1e3, 1e6, 1e9) if low <= time / ticks < high), None)
