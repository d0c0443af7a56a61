"""Process blocks of arrays in threads, within the CPUs that the process may use.

NumPy and Arrow release the GIL, so threads scale.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from itertools import chain, islice, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from graphaudit import cgroups

# The CPUs on which the process may run, and how many of them its cgroup quota lets it keep busy.
VISIBLE = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
USABLE = min(VISIBLE, cgroups.cpu_quota() or VISIBLE)

# Arrow, torch, OpenBLAS and MKL all size their pools by this variable when they start.
_POOL_SIZE_VARIABLE = "OMP_NUM_THREADS"


@contextmanager
def pools_within_quota() -> Iterator[None]:
    """Shrink the pools of Arrow, BLAS, OpenMP and torch, which count the visible CPUs.

    A pool that is smaller already is left alone, and those that exist are restored afterwards.
    """
    with ExitStack() as stack:
        if USABLE < VISIBLE:
            if _POOL_SIZE_VARIABLE not in os.environ:
                os.environ[_POOL_SIZE_VARIABLE] = str(USABLE)
                stack.callback(os.environ.pop, _POOL_SIZE_VARIABLE, None)
            for size, resize in _loaded_pools():
                if size > USABLE:
                    resize(USABLE)
                    stack.callback(resize, size)
        yield


def _loaded_pools() -> list[tuple[int, Callable[[int], object]]]:
    """Return the size of each loaded library's thread pool, and a function that resizes it."""
    from threadpoolctl import ThreadpoolController

    libraries = ThreadpoolController().lib_controllers
    pools = [(library.num_threads, library.set_num_threads) for library in libraries]
    if arrow := sys.modules.get("pyarrow"):
        pools.append((arrow.cpu_count(), arrow.set_cpu_count))
    if torch := sys.modules.get("torch"):
        pools.append((torch.get_num_threads(), torch.set_num_threads))
    return pools


Item = TypeVar("Item")
Result = TypeVar("Result")

# Rows per block: small enough that temporaries stay in cache, large enough to hide the GIL.
BLOCK = 1 << 16

THREADS = min(USABLE, 8)


def ordered_map(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, but in threads. Only a few items are read ahead, so a stream is never held."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or THREADS == 1:
        yield from map(work, chain(first, items))
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(THREADS)
    try:
        # Popped, so that the list does not keep two large items alive to the end.
        for item in chain((first.pop(0) for _ in range(2)), items):
            pending.append(pool.submit(copy_context().run, work, item))
            if len(pending) > 2 * THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def for_each(work: Callable[[Item], object], items: Iterable[Item]) -> None:
    """Call `work` on each item in threads, for its side effects."""
    for _ in ordered_map(work, items):
        pass


def blocks(length: int, size: int | None = None) -> list[slice]:
    """Split `range(length)` into consecutive slices of `size`, or by default `BLOCK`, rows."""
    size = size or BLOCK
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def blocks_of_work(work: NDArray[Any], most: float) -> list[slice]:
    """Split rows into consecutive slices whose total `work` is about `most` each."""
    done = work.cumsum(dtype=np.float64)
    cuts = done.searchsorted(np.arange(most, done.max(initial=0), most)).tolist()
    return [slice(start, stop) for start, stop in pairwise([0, *cuts, len(work)]) if start < stop]


def aligned_blocks(keys: NDArray[Any], shift: int, size: int | None = None) -> list[slice]:
    """Split sorted keys into slices, keeping each run of equal `key >> shift` in one slice."""
    lowest_of_run = (keys[:: size or BLOCK] >> shift) << shift
    cuts = keys.searchsorted(lowest_of_run).tolist()
    return [slice(start, stop) for start, stop in pairwise([*cuts, len(keys)]) if start < stop]


def sort(keys: NDArray[Any]) -> None:
    """Sort in place, by partitioning around medians until each thread has a part to sort."""

    def halve(part: NDArray[Any]) -> list[NDArray[Any]]:
        middle = len(part) // 2
        part.partition(middle)
        return [part[:middle], part[middle:]]

    parts = [keys]
    while len(parts) < THREADS and len(parts[0]) > BLOCK:
        parts = list(chain.from_iterable(ordered_map(halve, parts)))
    for_each(lambda part: part.sort(), parts)


def sort_with_order(keys: NDArray[Any]) -> NDArray[Any]:
    """Sort int64 keys in place, and return the permutation that `argsort` would give.

    Sorting is several times faster than `argsort`, so each row number is packed into the low bits
    of its key. Keys that are too wide for that are sorted by their high bits, and a second pass
    sorts the short runs that remain.
    """
    if not len(keys):
        return np.empty(0, np.int64)
    low, row_bits = int(keys.min()), len(keys).bit_length()
    dropped_bits = max(0, (int(keys.max()) - low).bit_length() + row_bits - 63)
    order = np.empty(len(keys), np.int64)

    def pack(block: slice) -> None:
        high = ((keys[block] - low) >> dropped_bits) << row_bits
        order[block] = high | np.arange(block.start, block.stop)

    for_each(pack, blocks(len(keys)))
    sort(order)
    source = keys.copy() if dropped_bits else keys

    def unpack(block: slice) -> None:
        rows = order[block] & ((1 << row_bits) - 1)
        if dropped_bits:
            full_keys = source.take(rows)
            run_order = full_keys.argsort(kind="stable")
            keys[block], order[block] = full_keys.take(run_order), rows.take(run_order)
        else:
            keys[block], order[block] = (order[block] >> row_bits) + low, rows

    for_each(unpack, aligned_blocks(order, row_bits) if dropped_bits else blocks(len(keys)))
    return order
