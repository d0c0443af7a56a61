"""The docstrings' examples are tests too, except those that need an extra that is not there."""

import os
from importlib.util import find_spec

# Parallel test workers already fill the cores, and BLAS threads would only spin beside them.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

# Doctest collection imports every module, so those that need an absent extra are left out.
_REQUIREMENTS = {
    "learn/gnn.py": "torch_geometric",
    "commands/probe.py": "torch_geometric",
    "readers/lakes/delta.py": "deltalake",
    "readers/lakes/iceberg.py": "pyiceberg",
}

collect_ignore = [
    f"graphaudit/{path}" for path, module in _REQUIREMENTS.items() if not find_spec(module)
]
