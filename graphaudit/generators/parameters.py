"""Refusing parameters that no model can meet."""

from graphaudit import limits
from graphaudit.errors import UsageError
from graphaudit.machine import available_memory

_BYTES_PER_EDGE, _BYTES_PER_NODE = 56, 80
_MOST_CLASSES = 1000


def require(holds: bool, name: str, value: float, wanted: str) -> None:
    if not holds:
        raise UsageError(f"--{name} cannot be {value:g}.", f"give {wanted}")


def require_share(name: str, value: float) -> None:
    require(0 <= value <= 1, name, value, "a share from 0 to 1")


def require_room(nodes: int, edges: float) -> None:
    needed = edges * _BYTES_PER_EDGE + nodes * _BYTES_PER_NODE
    if nodes > limits.NODES or (needed > 1e8 and needed > available_memory()):
        raise UsageError(
            f"That graph needs about {needed / 1e9:.0f} GB of memory.", "make a smaller one"
        )


def require_classes(classes: int, nodes: int) -> None:
    require(
        2 <= classes <= _MOST_CLASSES, "classes", classes, f"a number from 2 to {_MOST_CLASSES}"
    )
    require(nodes >= 2 * classes, "nodes", nodes, f"at least {2 * classes}")
