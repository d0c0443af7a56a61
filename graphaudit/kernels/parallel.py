"""Threads over blocks of arrays. NumPy and Arrow release the GIL, so threads scale."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from itertools import chain, islice, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from graphaudit.kernels import cpus

Item = TypeVar("Item")
Result = TypeVar("Result")

# Rows per block: small enough that temporaries stay in cache, large enough to hide the GIL.
BLOCK = 1 << 16

THREADS = min(cpus.USABLE, 8)


def ordered_map(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, in threads. Only a few items are in flight, so streams stay streams."""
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
    for _ in ordered_map(work, items):
        pass


def blocks(length: int, size: int | None = None) -> list[slice]:
    size = size or BLOCK
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def blocks_of_work(work: NDArray[Any], most: float) -> list[slice]:
    """Blocks of rows whose work adds up to about `most`."""
    done = work.cumsum(dtype=np.float64)
    cuts = done.searchsorted(np.arange(most, done.max(initial=0), most)).tolist()
    return [slice(start, stop) for start, stop in pairwise([0, *cuts, len(work)]) if start < stop]


def aligned_blocks(keys: NDArray[Any], shift: int, size: int | None = None) -> list[slice]:
    """Blocks of sorted keys that never split a run of equal `key >> shift`."""
    lowest_of_run = (keys[:: size or BLOCK] >> shift) << shift
    cuts = keys.searchsorted(lowest_of_run).tolist()
    return [slice(start, stop) for start, stop in pairwise([*cuts, len(keys)]) if start < stop]


def sort(keys: NDArray[Any]) -> None:
    """Sort in place: halve around the median until each thread has a part."""

    def halve(part: NDArray[Any]) -> list[NDArray[Any]]:
        middle = len(part) // 2
        part.partition(middle)
        return [part[:middle], part[middle:]]

    parts = [keys]
    while len(parts) < THREADS and len(parts[0]) > BLOCK:
        parts = list(chain.from_iterable(ordered_map(halve, parts)))
    for_each(lambda part: part.sort(), parts)


def sort_with_order(keys: NDArray[Any]) -> NDArray[Any]:
    """Sort int64 keys in place, and return where each came from.

    Sorting is several times faster than `argsort`, so the rows ride along in the low bits. Keys
    too wide to leave room are sorted by their high bits first; that leaves short runs to mend.
    """
    if not len(keys):
        return np.empty(0, np.int64)
    low, row_bits = int(keys.min()), len(keys).bit_length()
    dropped = max(0, (int(keys.max()) - low).bit_length() + row_bits - 63)
    order = np.empty(len(keys), np.int64)

    def join(block: slice) -> None:
        high = ((keys[block] - low) >> dropped) << row_bits
        order[block] = high | np.arange(block.start, block.stop)

    for_each(join, blocks(len(keys)))
    sort(order)
    source = keys.copy() if dropped else keys

    def split(block: slice) -> None:
        rows = order[block] & ((1 << row_bits) - 1)
        if dropped:
            whole = source.take(rows)
            mended = whole.argsort(kind="stable")
            keys[block], order[block] = whole.take(mended), rows.take(mended)
        else:
            keys[block], order[block] = (order[block] >> row_bits) + low, rows

    for_each(split, aligned_blocks(order, row_bits) if dropped else blocks(len(keys)))
    return order
