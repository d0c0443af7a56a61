"""How many CPUs the process may use, and keeping other libraries' thread pools to that number."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from graphaudit import cgroups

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
    """The size of each pool whose library is loaded, and the function that resizes it."""
    from threadpoolctl import ThreadpoolController

    libraries = ThreadpoolController().lib_controllers
    pools = [(library.num_threads, library.set_num_threads) for library in libraries]
    if arrow := sys.modules.get("pyarrow"):
        pools.append((arrow.cpu_count(), arrow.set_cpu_count))
    if torch := sys.modules.get("torch"):
        pools.append((torch.get_num_threads(), torch.set_num_threads))
    return pools
