"""The bytes that each job takes at its peak, beside the graph and any features in memory.

The factors are upper bounds, fitted to the peaks that `benchmarks/memory.py` measures.
"""

from collections.abc import Callable

from graphaudit.engines.sizes import Size

Cost = Callable[[Size], float]
MB = 10**6


def nothing(size: Size) -> float:
    return 0


def largest(*costs: Cost) -> Cost:
    """Of jobs that run in turn."""
    return lambda size: max(cost(size) for cost in costs)


stats = full = periods = directed = long_walks = check = diff = fix = signal = suspects = report = (
    synth
) = nothing
