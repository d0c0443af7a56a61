"""The docstrings' examples are tests too, except those that need an extra that is not there."""

from importlib.util import find_spec

_NEED_TORCH = ["learn/fitting.py", "learn/models.py", "analyses/probe.py"]

collect_ignore = [f"graphaudit/{path}" for path in _NEED_TORCH if not find_spec("torch_geometric")]
