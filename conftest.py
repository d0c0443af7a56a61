"""The docstrings' examples are tests too, except those that need an extra that is not there."""

import os
from importlib.util import find_spec

# Parallel test workers already fill the cores, and BLAS threads would only spin beside them.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

_NEED_TORCH = ["learn/gnn.py", "commands/probe.py"]

collect_ignore = [f"graphaudit/{path}" for path in _NEED_TORCH if not find_spec("torch_geometric")]
