"""Audit node-classification graphs: homophily, label informativeness, direction and leakage.

    import graphaudit
    graphaudit.stats("cora").h_adj

Names are imported on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphaudit.version import __version__ as __version__

if TYPE_CHECKING:
    from graphaudit.api.auditing import check as check
    from graphaudit.api.auditing import check_table as check_table
    from graphaudit.api.direction import directed as directed
    from graphaudit.api.direction import directed_table as directed_table
    from graphaudit.api.direction import verify_directed as verify_directed
    from graphaudit.api.experiments import probe as probe
    from graphaudit.api.experiments import synth as synth
    from graphaudit.api.fetching import benchmarks as benchmarks
    from graphaudit.api.fetching import cite as cite
    from graphaudit.api.fetching import fetch as fetch
    from graphaudit.api.measuring import stats as stats
    from graphaudit.api.measuring import table as table
    from graphaudit.api.measuring import verify as verify
    from graphaudit.api.opening import load as load
    from graphaudit.errors import GraphAuditError as GraphAuditError
    from graphaudit.model.graph import Graph as Graph
    from graphaudit.reports.check import Check as Check
    from graphaudit.reports.directed import Directed as Directed
    from graphaudit.reports.probe import Probe as Probe
    from graphaudit.reports.stats import Stats as Stats

_MODULES = {
    "api.auditing": ("check", "check_table"),
    "api.direction": ("directed", "directed_table", "verify_directed"),
    "api.experiments": ("probe", "synth"),
    "api.fetching": ("benchmarks", "cite", "fetch"),
    "api.measuring": ("stats", "table", "verify"),
    "api.opening": ("load",),
    "errors": ("GraphAuditError",),
    "model.graph": ("Graph",),
    "reports.check": ("Check",),
    "reports.directed": ("Directed",),
    "reports.probe": ("Probe",),
    "reports.stats": ("Stats",),
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"graphaudit.{module}"), name)
    raise AttributeError(f"module 'graphaudit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
