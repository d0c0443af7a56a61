"""Read splits that are stored as boolean masks or as arrays of node indices."""

from collections.abc import Mapping

import numpy as np

from graphaudit import budget, footprint
from graphaudit.errors import InputError
from graphaudit.kernels.arrays import is_binary
from graphaudit.kernels.types import Array
from graphaudit.model import names
from graphaudit.model.graph import Splits


def build_splits(name: str, parts: Mapping[str, Array], nodes: int) -> Splits | None:
    """Build Splits from masks or index arrays, keyed by "train", "validation" and "test"."""
    if not parts:
        return None
    masks = {part: _to_masks(f"{name}: {part}", array, nodes) for part, array in parts.items()}
    count = max(len(mask) for mask in masks.values())
    if any(len(mask) not in (1, count) for mask in masks.values()):
        raise InputError(
            f"{name} has different numbers of train, validation and test masks.",
            "give each split all of its masks",
        )
    empty = np.zeros((1, nodes), bool)
    return Splits(
        **{part: np.broadcast_to(masks.get(part, empty), (count, nodes)) for part in names.PARTS}
    )


def no_splits_error(name: str, content: str) -> InputError:
    """Return the error for an input that was given for its splits, and has only `content`."""
    return InputError(
        f"{name} holds no splits; it has {content or 'nothing'}.",
        "give a column that holds train, valid or test, or masks or index arrays named train, "
        "val and test",
    )


def is_mask(array: Array, nodes: int) -> bool:
    return nodes in array.shape and is_binary(array)


def _to_masks(name: str, array: Array, nodes: int) -> Array:
    """Convert masks in either orientation, or node indices, to shape (splits, nodes)."""
    array = np.atleast_2d(array)
    if array.ndim == 2 and array.dtype.kind in "biuf":
        if is_mask(array, nodes):
            return (array if array.shape[1] == nodes else array.T).astype(bool, copy=False)
        if array.dtype.kind != "b" and ((array >= 0) & (array < nodes)).all():
            array = array.reshape(1, -1) if 1 in array.shape else array
            budget.claim(
                footprint.masks_from_indices(len(array), nodes, array.size), f"Reading {name}"
            )
            masks = np.zeros((len(array), nodes), bool)
            np.put_along_axis(masks, array.astype(np.int64), True, axis=1)
            return masks
    raise InputError(
        f"{name} is neither a mask over {nodes} nodes nor a list of node indices.",
        "check that the splits belong to this graph; to name nodes by id, give a table",
    )
