"""Plain numbers that count from 1970."""

_SECONDS = (3e8, 5e9)  # from 1979 to 2128


def ticks_per_second(time: float) -> float | None:
    """For seconds, or their thousandths, millionths or billionths; None for other numbers."""
    low, high = _SECONDS
    return next((ticks for ticks in (1, 1e3, 1e6, 1e9) if low <= time / ticks < high), None)
