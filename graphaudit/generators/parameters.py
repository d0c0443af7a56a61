"""Refusing parameters that no model can meet."""

from graphaudit import budget, limits
from graphaudit.errors import UsageError

_BYTES_PER_EDGE, _BYTES_PER_NODE = 56, 80
_MOST_CLASSES = 1000


def require(holds: bool, name: str, value: float, wanted: str) -> None:
    if not holds:
        raise UsageError(f"--{name} cannot be {value:g}.", f"give {wanted}")


def require_share(name: str, value: float) -> None:
    require(0 <= value <= 1, name, value, "a share from 0 to 1")


def require_room(nodes: int, edges: float) -> None:
    budget.claim(edges * _BYTES_PER_EDGE + nodes * _BYTES_PER_NODE, "That graph", how="about")
    require(nodes <= limits.NODES, "nodes", nodes, f"at most {limits.NODES:,}")


def require_classes(classes: int, nodes: int) -> None:
    require(
        2 <= classes <= _MOST_CLASSES, "classes", classes, f"a number from 2 to {_MOST_CLASSES}"
    )
    require(nodes >= 2 * classes, "nodes", nodes, f"at least {2 * classes}")
